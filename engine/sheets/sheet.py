"""What every reader is given, and what it returns."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ridgefind.engine.arrays import Box, Bytes, Ink

Folders = Sequence[str | os.PathLike[str]]

DEFAULT_DPI = 300.0  # vector sheets are drawn at this, and it stands in for a missing resolution
POINTS_PER_INCH = 72
MM_PER_INCH = 25.4


class Options(NamedTuple):
    """What a reader is told beside the file's content."""

    path: Path = Path()
    folders: Folders = ()  # the folders and files that external references may lead to
    enlarge: bool = False  # whether a small image with thin strokes is enlarged


class Label(NamedTuple):
    """A run of text from a drawing's text layer, with its box in the sheet's own unit."""

    text: str
    box: Box


@dataclass(frozen=True, eq=False)
class Sheet:
    """One page of a drawing, upright as a viewer shows it, in square pixels.

    `size` and `ink.shape` may differ by another factor on each axis, as they do for a fax.
    """

    ink: Ink
    size: tuple[float, float]  # width and height in the sheet's own unit: pixels, points...
    dpi: float = DEFAULT_DPI  # pixels of `ink` to the inch
    page: int = 1
    shade: Ink | None = None  # mid-tone fills: not ink, though a copier may turn them black
    labels: tuple[Label, ...] = ()
    block: str | None = None  # the name of a DXF block definition, which only `similar` sees
    pens: Bytes | None = None  # each ink pixel's code in `pens.PALETTE`; None if all are black
    # What is missing from the sheet: external references, and counts such as "2 broken HATCH".
    undrawn: tuple[str, ...] = ()
    references: tuple[str, ...] = ()  # the files drawn into it, and the places where none was found
