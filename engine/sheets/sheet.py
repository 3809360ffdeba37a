"""What every reader returns."""

from dataclasses import dataclass
from typing import NamedTuple

from ridgefind.engine.arrays import Box, Bytes, Ink

DEFAULT_DPI = 300.0  # vector sheets are drawn at this, and it stands in for a missing resolution
POINTS_PER_INCH = 72
MM_PER_INCH = 25.4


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
    undrawn: tuple[str, ...] = ()  # the external references that are missing from the sheet
