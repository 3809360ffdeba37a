"""What a user searches with."""

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Box, Bytes, Ink
from ridgefind.engine.errors import DrawingError, ExampleError
from ridgefind.engine.layers import PixelBox, grey_picture
from ridgefind.engine.sheets.read import count_pages, read_image, read_sheets
from ridgefind.engine.sheets.sheet import DEFAULT_DPI, Sheet

Source = str | os.PathLike[str] | NDArray[Any] | bytes


@dataclass(frozen=True, eq=False)
class Example:
    """A picture of one symbol. `ink` is 1 on its lines, and `shade` on its mid-tone fills.

    `pens` holds the code of each ink pixel's colour, or is None if all the ink is black.
    """

    ink: Ink
    name: str = "example"
    dpi: float = DEFAULT_DPI
    shade: Ink | None = None
    pens: Bytes | None = None

    def __post_init__(self) -> None:
        if not self.ink.any():
            raise ExampleError("it is blank; give a picture of a symbol, or a box round one")

    @classmethod
    def load(cls, source: "Source | Self", page: int = 1, box: Box | None = None) -> Self:
        """Read a drawing, an image file's bytes or a NumPy picture. An example passes through.

        `box` cuts the symbol out of the page. It is (x0, y0, x1, y1) in the sheet's own unit.
        """
        if isinstance(source, Example):
            return source
        try:
            if isinstance(source, np.ndarray | bytes):
                sheet, name = read_image(source), "example"
            else:
                sheet, name = _read_page(Path(source), page), os.fspath(source)
        except DrawingError as error:
            raise ExampleError(str(error)) from error
        if box is None:
            return cls(sheet.ink, name, sheet.dpi, sheet.shade, sheet.pens)
        height, width = sheet.ink.shape
        x0, y0, x1, y1 = pixel_box(box, sheet.size, (width, height))
        shade = None if sheet.shade is None else sheet.shade[y0:y1, x0:x1].copy()
        pens = None if sheet.pens is None else sheet.pens[y0:y1, x0:x1].copy()
        pens = pens if pens is not None and pens.any() else None
        return cls(sheet.ink[y0:y1, x0:x1].copy(), name, sheet.dpi, shade, pens)

    def picture(self) -> Bytes:
        """The example as a grey picture, black on white."""
        return grey_picture(self.ink, np.zeros_like(self.ink) if self.shade is None else self.shade)


def pixel_box(box: Box, size: tuple[float, float], pixels: tuple[int, int]) -> PixelBox:
    """The pixels under a box in a sheet's own unit, cut to the page."""
    x0, y0, x1, y1 = box
    if not (all(map(math.isfinite, box)) and x0 < x1 and y0 < y1):
        raise ExampleError("the box is empty; give left, top, right, bottom")
    if x1 <= 0 or y1 <= 0 or x0 >= size[0] or y0 >= size[1]:
        raise ExampleError(f"the box is off the page, which measures {size[0]:g} by {size[1]:g}")
    across, down = pixels[0] / size[0], pixels[1] / size[1]
    return (
        math.floor(max(x0, 0) * across),
        math.floor(max(y0, 0) * down),
        math.ceil(min(x1 * across, pixels[0])),
        math.ceil(min(y1 * down, pixels[1])),
    )


def _read_page(path: Path, page: int) -> Sheet:
    if page != 1 and not 1 <= page <= (pages := count_pages(path)):
        raise ExampleError(f"there is no page {page}; the pages run from 1 to {pages}")
    for sheet in read_sheets(path, range(page, page + 1)):
        return sheet
    raise ExampleError("it has no pages")
