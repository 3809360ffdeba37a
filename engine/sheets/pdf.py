"""PDF pages, drawn by PDFium."""

import contextlib
import io
import re
import threading
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple, Self

import numpy as np
import pypdfium2 as pdfium

from ridgefind.engine.arrays import Box
from ridgefind.engine.sheets.limits import check_pixels
from ridgefind.engine.sheets.sheet import DEFAULT_DPI, Sheet

PDFIUM_LOCK = threading.RLock()  # PDFium is not thread-safe: hold this around every use of it

_POINTS_PER_INCH = 72


class PageFrame(NamedTuple):
    """How a page's user space lies on the sheet, whose unit is the point as a viewer shows it."""

    crop: Box  # left, bottom, right, top, in user space
    rotation: int  # clockwise degrees
    unit: float  # points to one unit of user space

    @classmethod
    def of(cls, document: pdfium.PdfDocument, page: int) -> Self:
        """The frame of a page, counted from 1."""
        with PDFIUM_LOCK, contextlib.closing(document[page - 1]) as loaded:
            return cls(loaded.get_bbox(), loaded.get_rotation(), _user_unit(document, page))

    @property
    def size(self) -> tuple[float, float]:
        """The sheet's width and height in points."""
        return self.to_sheet(self.crop)[2:]

    def to_sheet(self, rectangle: Box) -> Box:
        """From (left, bottom, right, top) in user space to a box on the sheet."""
        margins = _margins(rectangle, self.crop)
        left, top, right, bottom = _turn(margins, self.rotation)
        width, height = self._extent
        x0, y0, x1, y1 = (self.unit * v for v in (left, top, width - right, height - bottom))
        return x0, y0, x1, y1

    def to_user_space(self, box: Box) -> Box:
        """From a box on the sheet to (left, bottom, right, top), as an annotation's /Rect."""
        x0, y0, x1, y1 = (v / self.unit for v in box)
        width, height = self._extent
        left, top, right, bottom = _turn((x0, y0, width - x1, height - y1), -self.rotation)
        return self.crop[0] + left, self.crop[1] + bottom, self.crop[2] - right, self.crop[3] - top

    @property
    def _extent(self) -> tuple[float, float]:
        width, height = self.crop[2] - self.crop[0], self.crop[3] - self.crop[1]
        return (height, width) if self.rotation % 180 else (width, height)


def _margins(inner: Box, outer: Box) -> Box:
    """The left, top, right and bottom margins of one user-space rectangle in another."""
    return inner[0] - outer[0], outer[3] - inner[3], outer[2] - inner[2], inner[1] - outer[1]


def _turn(margins: Box, degrees: int) -> Box:
    """The left, top, right and bottom margins after a clockwise turn of the page."""
    n = degrees // 90
    return margins[-n % 4], margins[(1 - n) % 4], margins[(2 - n) % 4], margins[(3 - n) % 4]


def _user_unit(document: pdfium.PdfDocument, page: int) -> float:
    """PDFium has no call for /UserUnit, but it writes a copied page's dictionary in plain text."""
    saved = io.BytesIO()
    with contextlib.closing(pdfium.PdfDocument.new()) as copy:
        copy.import_pages(document, [page - 1])
        copy.save(saved)
    found = re.search(rb"/UserUnit\s+([\d.]+)", saved.getbuffer())
    return float(found[1]) or 1.0 if found else 1.0


class Pdf:
    """An open PDF file."""

    def __init__(self, document: pdfium.PdfDocument) -> None:
        self._document = document

    def __len__(self) -> int:
        with PDFIUM_LOCK:
            return len(self._document)

    def sheet(self, page: int) -> Sheet:
        """Draw one page, without its annotations."""
        frame = PageFrame.of(self._document, page)
        scale = DEFAULT_DPI / _POINTS_PER_INCH
        check_pixels(frame.size[0] * scale, frame.size[1] * scale)
        with PDFIUM_LOCK, contextlib.closing(self._document[page - 1]) as loaded:
            bitmap = loaded.render(scale * frame.unit, grayscale=True, draw_annots=False)
            grey = np.array(bitmap.to_numpy())
            bitmap.close()
        ink = (grey < 180).view(np.uint8)
        return Sheet(ink, frame.size, DEFAULT_DPI, page)


@contextlib.contextmanager
def open_drawing(file: BinaryIO) -> Iterator[Pdf]:
    """Open a PDF file."""
    with PDFIUM_LOCK:
        document = pdfium.PdfDocument(file)
    try:
        yield Pdf(document)
    finally:
        with PDFIUM_LOCK:
            document.close()
