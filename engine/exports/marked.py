"""Copies of the drawings as PDF, with an annotation round each hit."""

import ctypes
import io
import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pypdfium2 as pdfium
from PIL import Image
from pypdfium2 import raw

from ridgefind.engine.exports.views import Archive, Rankings, short_names, to_utf8, whole_page
from ridgefind.engine.search.hit import Hit
from ridgefind.engine.sheets.pdf import PDFIUM_LOCK, PageFrame

if TYPE_CHECKING:
    from ridgefind.engine.store.snapshot import StoredSheet

_COLOURS = (
    (220, 38, 38),
    (37, 99, 235),
    (21, 128, 61),
    (217, 119, 6),
    (147, 51, 234),
    (8, 145, 178),
)
_PEN = 1.0  # points
_CLEARANCE = 2.0  # points from a symbol to the outside of its frame
_PAPER = 200  # a lighter pixel of stored ink is paper in a copy; a mid-tone fill just is


class _Mark(NamedTuple):
    hit: Hit
    symbol: str
    colour: tuple[int, int, int]


def files(index: Archive, rankings: Rankings, name: str) -> Iterator[tuple[str, bytes]]:
    """A PDF for each drawing with a hit, in a folder laid out like the archive."""
    marks: dict[str, dict[int, list[_Mark]]] = defaultdict(lambda: defaultdict(list))
    for (symbol, ranking), colour in zip(rankings.items(), cycle(_COLOURS), strict=False):
        for hit in ranking.hits:
            marks[hit.path][hit.page].append(_Mark(hit, symbol, colour))
    sheets = defaultdict(list)
    for sheet in index.sheets():
        if sheet.block is None:
            sheets[sheet.path].append(sheet)
    taken = set()
    for path, copy_name in short_names(sorted(marks)).items():
        saved = io.BytesIO()
        with PDFIUM_LOCK, closing(_copy(index, sheets[path])) as document:
            for page, page_marks in marks[path].items():
                _annotate_page(document, page, page_marks)
            document.save(saved)
        while not copy_name.lower().endswith(".pdf") or copy_name.lower() in taken:
            copy_name += ".pdf"
        taken.add(copy_name.lower())
        yield f"{name}/{copy_name}", saved.getvalue()


def _copy(index: Archive, sheets: "list[StoredSheet]") -> pdfium.PdfDocument:
    """The original if it is a PDF and still what was indexed, or else its stored ink."""
    path = sheets[0].path
    if path.lower().endswith(".pdf"):
        if index.snapshot().unchanged(path):
            return pdfium.PdfDocument(Path(path).read_bytes())
        message = "%s is offline or has changed, so its copy shows what was indexed"
        logging.getLogger("ridgefind").warning(message, path)
    document = pdfium.PdfDocument.new()
    for sheet in sheets:
        while len(document) < sheet.page - 1:  # a page that was not indexed keeps its number
            document.new_page(*sheet.size).close()
        picture, page = whole_page(index, sheet), io.BytesIO()
        dpi = sheet.dpi * picture.shape[1] / sheet.pixels[0]
        Image.fromarray(picture > _PAPER).save(page, "PDF", resolution=dpi)
        with closing(pdfium.PdfDocument(page.getvalue())) as single:
            document.import_pages(single)
    return document


def _annotate_page(document: pdfium.PdfDocument, number: int, marks: list[_Mark]) -> None:
    frame = PageFrame.of(document, number)
    across, down = (new / old for new, old in zip(frame.size, marks[0].hit.page_size, strict=True))
    with closing(document[number - 1]) as page:
        for mark in marks:
            x0, x1 = (x * across for x in mark.hit.box[::2])
            y0, y1 = (y * down for y in mark.hit.box[1::2])
            box = x0 - _CLEARANCE, y0 - _CLEARANCE, x1 + _CLEARANCE, y1 + _CLEARANCE
            _annotate(page, frame.to_user_space(box), _PEN / frame.unit, mark)


def _annotate(page: pdfium.PdfPage, rectangle: tuple[float, ...], pen: float, mark: _Mark) -> None:
    left, bottom, right, top = rectangle
    annotation = raw.FPDFPage_CreateAnnot(page, raw.FPDF_ANNOT_SQUARE)
    raw.FPDFAnnot_SetRect(annotation, raw.FS_RECTF(left, top, right, bottom))
    raw.FPDFAnnot_SetColor(annotation, raw.FPDFANNOT_COLORTYPE_Color, *mark.colour, 255)
    raw.FPDFAnnot_SetBorder(annotation, 0, 0, pen)
    raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_PRINT)
    comment = f"{mark.symbol}, score {mark.hit.score:.2f}"
    for key, text in ((b"T", "ridgefind"), (b"Subj", mark.symbol), (b"Contents", comment)):
        raw.FPDFAnnot_SetStringValue(annotation, key, _wide(text))
    # Some viewers and printers show only annotations that bring their own appearance.
    colour = " ".join(f"{channel / 255:.3f}" for channel in mark.colour)
    outline = left + pen / 2, bottom + pen / 2, right - left - pen, top - bottom - pen
    drawing = f"{colour} RG {pen:f} w {' '.join(f'{side:f}' for side in outline)} re S"
    raw.FPDFAnnot_SetAP(annotation, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL, _wide(drawing))
    raw.FPDFPage_CloseAnnot(annotation)


def _wide(text: str) -> Any:
    data = (to_utf8(text).decode() + "\0").encode("utf-16-le")
    return (ctypes.c_ushort * (len(data) // 2)).from_buffer_copy(data)
