"""From a sheet to what the store keeps of it."""

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Flags, Ink, Ints
from ridgefind.engine.layers import Layers
from ridgefind.engine.regions import views
from ridgefind.engine.regions.discs import MINOR_SIZE, find_discs
from ridgefind.engine.regions.edges import trace_contours
from ridgefind.engine.regions.linework import pack_linework
from ridgefind.engine.regions.mending import fragments
from ridgefind.engine.regions.parts import Parts, split
from ridgefind.engine.regions.vectors import region_rows
from ridgefind.engine.regions.words import word_lengths
from ridgefind.engine.sheets.pens import FAMILY
from ridgefind.engine.sheets.sheet import Sheet
from ridgefind.engine.store.rows import Description, Rows
from ridgefind.engine.wholes.describe import whole_rows

_LEAST_PEN = 150  # blocks of 2 × 2 pixels; a pen that draws fewer has no view of its own
_FAMILY_BITS = np.resize(
    np.array([1, 2, 4, 8, 8, 16, 32, 64, 128], np.uint8), 256
)  # yellow goes with orange


def describe(sheet: Sheet, *, whole_only: bool = False) -> Description:
    """Compress the ink, and describe the whole sheet and, unless `whole_only`, its regions."""
    tables, edges = {"wholes": whole_rows(sheet.ink)}, b""
    if not whole_only and sheet.block is None:
        edges, tables["regions"] = describe_regions(sheet.ink, sheet.pens)
    return Description(Layers.of(sheet.ink, sheet.shade, sheet.pens, edges).to_bytes(), tables)


def describe_regions(ink: Ink, pens: Bytes | None) -> tuple[bytes, Rows]:
    """The packed edges of the cleaned ink, and the regions of all of it but the lettering."""
    parts = split(ink)
    every = np.ones(len(parts.sizes), bool)
    letters = word_lengths(parts, every)
    figure = find_discs(parts, _searchable(parts, letters))
    if figure.worn:  # the pieces of a broken symbol also stand in rows
        letters[fragments(parts, (letters == 0) & (parts.sizes >= MINOR_SIZE))] = 0
        figure = find_discs(parts, _searchable(parts, letters))
    fine, searchable = region_rows(figure), _searchable(parts, letters)
    cleaned, linework = parts.image(every), parts.image(searchable)
    families = None if pens is None else np.asarray(cv2.LUT(pens, np.resize(FAMILY, 256)), np.uint8)
    contours = trace_contours(cleaned, cleaned ^ linework, families)
    own, third = parts.under(contours.pixels), views.reduced(linework, 3)
    found = [
        fine,
        views.hole_rows(contours, searchable[own], cleaned),
        *_pen_views(linework, families),
        views.view_rows(third, 3),
        views.view_rows(views.reduced(third, 3), 9),
    ]
    uneven = views.unevenness(fine)
    edges = pack_linework(
        contours, ink.shape, parts.sizes[own], letters[own] > 0, searchable[own], uneven
    )
    return edges, views.with_handicaps(views.distinct(views.joined(found)), uneven)


def _searchable(parts: Parts, letters: Ints) -> Flags:
    """Two parts side by side may as well be one symbol, such as a cell in a legend."""
    return (letters == 0) | ((letters == 2) & (parts.sizes >= MINOR_SIZE / 3))


def _pen_views(linework: Ink, families: Bytes | None) -> list[Rows]:
    """The loops and parts of each family of pens, at half resolution."""
    if families is None:
        return []
    flags: np.ndarray = cv2.LUT(families, _FAMILY_BITS)
    flags = cv2.bitwise_and(flags, flags, mask=linework)
    flags = np.pad(flags, [(0, side % 2) for side in flags.shape])
    flags = flags[::2] | flags[1::2]
    flags = flags[:, ::2] | flags[:, 1::2]
    inks = [np.minimum(flags & 1 << bit, 1) for bit in range(8)]
    used = [each for each in inks if cv2.countNonZero(each) > _LEAST_PEN]
    return [views.view_rows(each, 2, pairs=False) for each in used] if len(used) > 1 else []
