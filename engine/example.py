"""What a user searches with."""

import io
import math
import numbers
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ridgefind.engine.arrays import Box, Bytes, Ink
from ridgefind.engine.errors import DrawingError, ExampleError, ReadError
from ridgefind.engine.layers import PixelBox, grey_picture
from ridgefind.engine.sheets.pens import PALETTE
from ridgefind.engine.sheets.read import count_pages, read_image, read_sheets, suffix_of
from ridgefind.engine.sheets.sheet import DEFAULT_DPI, Sheet

Source = str | os.PathLike[str] | NDArray[Any] | bytes | Image.Image | BinaryIO


@dataclass(frozen=True, eq=False)
class Example:
    """A picture of one symbol. `ink` is 1 on its lines, and `shade` on its mid-tone fills.

    `pens` holds the code of each ink pixel's colour, or is None if all the ink is black. An `ink`
    that is not all 0 and 1 is read as a picture. The arrays are checked and copied, since the
    compiled loops that use them check nothing.
    """

    ink: Ink
    name: str = "example"
    dpi: float = DEFAULT_DPI
    shade: Ink | None = None
    pens: Bytes | None = None

    def __post_init__(self) -> None:
        ink, shade, pens = self.ink, self.shade, self.pens
        if not _holds_codes(ink, 2):
            sheet = _read(ink, 1, enlarge=False)
            ink = sheet.ink
            shade = sheet.shade if shade is None else shade
            pens = sheet.pens if pens is None else pens
        if not ink.any():
            raise ExampleError("it is blank; give a picture of a symbol, or a box round one")
        if not (isinstance(self.dpi, numbers.Real) and 0 < self.dpi < math.inf):
            raise ExampleError(f"its dpi must be a number above 0, not {self.dpi!r}")
        for field, layer, codes in (
            ("ink", ink, 2),
            ("shade", shade, 2),
            ("pens", pens, len(PALETTE)),
        ):
            if layer is None:
                continue
            if not _holds_codes(layer, codes) or layer.shape != ink.shape:
                raise ExampleError(
                    f"its {field} must be an array of its ink's shape, with whole numbers "
                    f"from 0 to {codes - 1}"
                )
            copy = np.array(layer, np.uint8, order="C")
            object.__setattr__(self, field, copy if copy.any() else None)

    @classmethod
    def load(
        cls, source: "Source | Self", page: int = 1, box: Box | None = None, *, enlarge: bool = True
    ) -> Self:
        """Read a drawing's path, bytes or open file, a PIL image or a NumPy picture.

        An example passes through. `box` cuts the symbol out of the page. It is (x0, y0, x1, y1) in
        the sheet's own unit. Unless `enlarge` is False, a small image whose strokes are one pixel
        wide, such as a screenshot, is enlarged three times.
        """
        if isinstance(source, Example):
            return source
        sheet = _read(source, page, enlarge)
        name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
        name = os.fspath(name) if isinstance(name, str | os.PathLike) else "example"
        height, width = sheet.ink.shape
        x0, y0, x1, y1 = (
            (0, 0, width, height) if box is None else pixel_box(box, sheet.size, (width, height))
        )
        shade, pens = (None if it is None else it[y0:y1, x0:x1] for it in (sheet.shade, sheet.pens))
        return cls(sheet.ink[y0:y1, x0:x1], name, sheet.dpi, shade, pens)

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


def _holds_codes(array: object, count: int) -> bool:
    """Whether something is an image of whole numbers from 0 to `count` - 1."""
    if not (isinstance(array, np.ndarray) and array.ndim == 2 and array.dtype.kind in "biuf"):
        return False
    if array.size and not 0 <= array.min() <= array.max() < count:
        return False
    return array.dtype.kind != "f" or not (array % 1).any()


def _read(source: Source, page: int, enlarge: bool) -> Sheet:
    try:
        if isinstance(source, np.ndarray | Image.Image):
            return read_image(source, enlarge=enlarge)
        if isinstance(source, str | os.PathLike):
            return _read_page(Path(source), page, enlarge)
        data = _bytes_of(source)
        if page == 1 and suffix_of(data) == ".tif":
            return read_image(data, enlarge=enlarge)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"example{suffix_of(data)}")
            path.write_bytes(data)
            return _read_page(path, page, enlarge)
    except (DrawingError, ReadError) as error:
        raise ExampleError(str(error)) from error
    except OSError as error:
        raise ExampleError(f"cannot be read: {(error.strerror or str(error)).lower()}") from error


def _bytes_of(source: object) -> bytes:
    if isinstance(source, io.TextIOBase) or getattr(source, "closed", False):
        raise ExampleError('the file must be open for reading bytes; open it with "rb"')
    data = source.read() if hasattr(source, "read") else source
    if not isinstance(data, bytes | bytearray | memoryview):
        raise ExampleError(
            f"a {type(source).__name__} is no example; "
            "give a path, bytes, an open file, a PIL image or a NumPy array"
        )
    return bytes(data)


def _read_page(path: Path, page: int, enlarge: bool) -> Sheet:
    if page != 1 and not 1 <= page <= (pages := count_pages(path)):
        raise ExampleError(f"there is no page {page}; the pages run from 1 to {pages}")
    for sheet in read_sheets(path, range(page, page + 1), enlarge=enlarge):
        return sheet
    raise ExampleError("it has no pages")
