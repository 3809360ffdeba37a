"""PDF pages, drawn by PDFium."""

import contextlib
import math
import os
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.errors import DrawingError
from ridgefind.engine.sheets.damage import parsing
from ridgefind.engine.sheets.limits import check_pixels
from ridgefind.engine.sheets.pdf_frame import PDFIUM_LOCK, PageFrame
from ridgefind.engine.sheets.pdf_scan import scan_of
from ridgefind.engine.sheets.pdf_text import read_labels
from ridgefind.engine.sheets.picture import to_sheet
from ridgefind.engine.sheets.resolution import believed
from ridgefind.engine.sheets.sheet import DEFAULT_DPI, POINTS_PER_INCH, Options, Sheet

__all__ = ["PDFIUM_LOCK", "PageFrame", "open_drawing", "render"]

_ENCRYPTED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_DAMAGED = "not a PDF, or damaged or truncated"
_TAIL = 1024  # bytes in which the closing %%EOF stands
_WHOLE = 1e-3  # of a pixel: the rounding error in a page's size


class Pdf:
    """An open PDF file."""

    def __init__(self, document: pdfium.PdfDocument) -> None:
        self._document = document

    def __len__(self) -> int:
        with PDFIUM_LOCK:
            return len(self._document)

    def sheet(self, page: int) -> Sheet:
        """Draw one page, without its annotations."""
        with PDFIUM_LOCK, contextlib.closing(self._load(page)) as loaded:
            frame = PageFrame.of_loaded(loaded, page)
            drawn_at, is_grey = scan_of(loaded, page, frame) or (DEFAULT_DPI, False)
            width, height = (side * drawn_at / POINTS_PER_INCH for side in frame.size)
            picture = render(loaded, width, height, grey=is_grey)
            labels = read_labels(loaded, frame, picture)
        return to_sheet(picture, frame.size, believed(drawn_at, drawn_at)[0], page, labels)

    def _load(self, page: int) -> pdfium.PdfPage:
        with parsing():
            return self._document[page - 1]


@contextlib.contextmanager
def open_drawing(file: BinaryIO, options: Options) -> Iterator[Pdf]:
    """Open a PDF file."""
    try:
        with PDFIUM_LOCK:
            document = pdfium.PdfDocument(file)
    except pdfium.PdfiumError as error:
        if error.err_code in _ENCRYPTED:
            raise DrawingError("encrypted; save a copy without its password") from error
        raise DrawingError(_DAMAGED) from error
    try:
        if _is_truncated(document, file):
            raise DrawingError(_DAMAGED)
        yield Pdf(document)
    finally:
        with PDFIUM_LOCK:
            document.close()


def _is_truncated(document: pdfium.PdfDocument, file: BinaryIO) -> bool:
    """PDFium mends a cut file as best it can, and would show what is lost as blank paper."""
    with PDFIUM_LOCK:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
        ends = b"%%EOF" in file.read()
        return not (ends or raw.FPDF_DocumentHasValidCrossReferenceTable(document))


def render(page: pdfium.PdfPage, width: float, height: float, *, grey: bool = False) -> Bytes:
    """The page in RGB or grey, drawn straight into an array."""
    check_pixels(width, height)
    columns, rows = (max(1, math.ceil(side - _WHOLE)) for side in (width, height))
    picture = np.full((rows, columns) if grey else (rows, columns, 3), 255, np.uint8)
    form, flags = (
        (raw.FPDFBitmap_Gray, 0) if grey else (raw.FPDFBitmap_BGR, raw.FPDF_REVERSE_BYTE_ORDER)
    )
    bitmap = raw.FPDFBitmap_CreateEx(columns, rows, form, picture.ctypes.data, picture.strides[0])
    if not bitmap:
        raise MemoryError
    raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, columns, rows, 0, flags)
    raw.FPDFBitmap_Destroy(bitmap)
    return picture
