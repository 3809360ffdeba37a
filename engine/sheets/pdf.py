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
from ridgefind.engine.sheets.limits import check_pixels
from ridgefind.engine.sheets.pdf_frame import PDFIUM_LOCK, PageFrame
from ridgefind.engine.sheets.pdf_text import read_labels
from ridgefind.engine.sheets.picture import to_sheet
from ridgefind.engine.sheets.resolution import believed, reduction
from ridgefind.engine.sheets.sheet import DEFAULT_DPI, POINTS_PER_INCH, Sheet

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
        with PDFIUM_LOCK, contextlib.closing(self._document[page - 1]) as loaded:
            frame = PageFrame.of_loaded(loaded, page)
            drawn_at = _scan_resolution(loaded, frame) or DEFAULT_DPI
            picture = render(loaded, *(side * drawn_at / POINTS_PER_INCH for side in frame.size))
            labels = read_labels(loaded, frame)
        return to_sheet(picture, frame.size, believed(drawn_at, drawn_at)[0], page, labels)


@contextlib.contextmanager
def open_drawing(file: BinaryIO) -> Iterator[Pdf]:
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


def render(page: pdfium.PdfPage, width: float, height: float) -> Bytes:
    """The page in RGB, drawn straight into an array."""
    check_pixels(width, height)
    columns, rows = (max(1, math.ceil(side - _WHOLE)) for side in (width, height))
    picture = np.full((rows, columns, 3), 255, np.uint8)
    bitmap = raw.FPDFBitmap_CreateEx(
        columns, rows, raw.FPDFBitmap_BGR, picture.ctypes.data, 3 * columns
    )
    if not bitmap:
        raise MemoryError
    raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, columns, rows, 0, raw.FPDF_REVERSE_BYTE_ORDER)
    raw.FPDFBitmap_Destroy(bitmap)
    return picture


def _scan_resolution(page: pdfium.PdfPage, frame: PageFrame) -> float | None:
    """If the page shows just one image, the resolution to draw it at: its own, as in a TIFF."""
    images: list[pdfium.PdfImage] = []
    for item in page.get_objects(max_depth=1):
        if item.type == raw.FPDF_PAGEOBJ_IMAGE and not images:
            images.append(item)
        elif raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            return None
    if not images:
        return None
    (width, height), (a, b, c, d, _, _) = images[0].get_px_size(), images[0].get_matrix().get()
    if abs(a * d - b * c) * frame.unit**2 < math.prod(frame.size) / 2:
        return None
    dpi = max(width / math.hypot(a, b), height / math.hypot(c, d)) * POINTS_PER_INCH / frame.unit
    return dpi / reduction(dpi, width * height)
