"""Between a PDF page's user space and its sheet: the crop box, /Rotate and /UserUnit."""

import contextlib
import io
import threading
from typing import TYPE_CHECKING, NamedTuple, Self

import pypdfium2 as pdfium

from ridgefind.engine.arrays import Box
from ridgefind.engine.sheets.damage import parsing

if TYPE_CHECKING:
    from pypdf import PageObject

PDFIUM_LOCK = threading.RLock()  # PDFium is not thread-safe: hold this around every use of it


class PageFrame(NamedTuple):
    """How a page's user space lies on the sheet, whose unit is the point as a viewer shows it."""

    crop: Box  # left, bottom, right, top, in user space
    rotation: int  # clockwise degrees
    unit: float  # points to one unit of user space

    @classmethod
    def of(cls, document: pdfium.PdfDocument, page: int) -> Self:
        """The frame of a page, counted from 1."""
        with PDFIUM_LOCK, contextlib.closing(document[page - 1]) as loaded:
            return cls.of_loaded(loaded, page)

    @classmethod
    def of_loaded(cls, loaded: pdfium.PdfPage, page: int) -> Self:
        """The same without parsing the page again. The caller holds the lock."""
        return cls(loaded.get_bbox(), loaded.get_rotation(), _user_unit(loaded.pdf, page))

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
    dictionary = page_dictionary(document, page, b"/UserUnit")
    unit = dictionary["/UserUnit"] if dictionary and "/UserUnit" in dictionary else 1
    return float(unit) if isinstance(unit, int | float) and unit > 0 else 1.0


def page_dictionary(document: pdfium.PdfDocument, page: int, key: bytes) -> "PageObject | None":
    """A page as pypdf sees it, for entries that PDFium has no call for. None if `key` is nowhere.

    pypdf gets PDFium's copy of the page, which is decrypted and mended, and in plain text.
    """
    saved = io.BytesIO()
    with contextlib.closing(pdfium.PdfDocument.new()) as copy, parsing():
        copy.import_pages(document, [page - 1])
        copy.save(saved)
    if key not in saved.getvalue():
        return None
    from pypdf import PdfReader  # importing it takes as long as drawing a page

    with parsing():
        return PdfReader(saved).pages[0]
