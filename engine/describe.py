"""From a sheet to what the store keeps of it."""

import numpy as np

from ridgefind.engine.arrays import Flags, Ints
from ridgefind.engine.layers import Layers
from ridgefind.engine.regions.discs import MINOR_SIZE, find_discs
from ridgefind.engine.regions.mending import fragments
from ridgefind.engine.regions.parts import Parts, split
from ridgefind.engine.regions.vectors import region_rows
from ridgefind.engine.regions.words import word_lengths
from ridgefind.engine.sheets.sheet import Sheet
from ridgefind.engine.store.rows import Description, Rows
from ridgefind.engine.wholes.describe import whole_rows


def describe(sheet: Sheet, *, whole_only: bool = False) -> Description:
    """Compress the ink, and describe the whole sheet and, unless `whole_only`, its regions."""
    tables = {"wholes": whole_rows(sheet.ink)}
    if whole_only or sheet.block is not None:
        layers = Layers.of(sheet.ink, shade=sheet.shade)
    else:
        layers, tables["regions"] = describe_regions(sheet)
    return Description(layers.to_bytes(), tables)


def describe_regions(sheet: Sheet) -> tuple[Layers, Rows]:
    """The cleaned ink with its lettering set apart, and the regions of the rest."""
    parts = split(sheet.ink)
    letters = word_lengths(parts, np.ones(len(parts.moments), bool))
    figure = find_discs(parts, _searchable(parts, letters))
    if figure.worn:  # the pieces of a broken symbol also stand in rows
        letters[fragments(parts, (letters == 0) & (parts.sizes >= MINOR_SIZE))] = 0
        figure = find_discs(parts, _searchable(parts, letters))
    layers = Layers.of(parts.image(letters == 0), parts.image(letters > 0), sheet.shade)
    return layers, region_rows(figure)


def _searchable(parts: Parts, letters: Ints) -> Flags:
    """Two large parts side by side may as well be one symbol, such as a cell in a legend."""
    return (letters == 0) | ((letters == 2) & (parts.sizes >= MINOR_SIZE))
