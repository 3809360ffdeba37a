"""A PDF page's text layer, as labels: one for each run of words that a reader would see as one."""

import contextlib
import ctypes
import itertools
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ridgefind.engine.arrays import Box, Bytes
from ridgefind.engine.sheets.damage import parsing
from ridgefind.engine.sheets.pdf_frame import PageFrame
from ridgefind.engine.sheets.pdf_scan import is_invisible_text
from ridgefind.engine.sheets.sheet import Label

# The widest gaps, in line heights, between the words of one text object, between the words of two,
# and between two objects that spell one word. A space is about 0.3, and 0.55 on a typewriter.
_WORD_GAP, _OBJECT_GAP, _LETTER_GAP = 0.7, 0.45, 0.12
_SAME_LINE = 0.2  # of a line's height: how far two baselines may differ
_WORD = re.compile(r"[^\s\x00-\x1f\ufffe]+")
_SHX = "AutoCAD SHX Text"  # the author of the notes that spell out text drawn as strokes


class _Piece(NamedTuple):
    """Characters of one word and one text object, in user space."""

    text: str
    box: Box
    first: int  # the indices of its characters
    last: int
    holder: Any  # the text object


def read_labels(page: pdfium.PdfPage, frame: PageFrame, picture: Bytes) -> tuple[Label, ...]:
    """The text that shows in the picture, or is there to be searched. The caller has the lock."""
    with parsing():
        layer = page.get_textpage()
    runs: list[_Piece] = []
    with contextlib.closing(layer):
        pieces = list(_pieces(layer))
        for piece in itertools.compress(pieces, _on_shown_layers(page, pieces)):
            joint = _joint(layer.raw, runs[-1], piece) if runs else None
            if joint is not None:
                run = runs.pop()
                piece = piece._replace(
                    text=run.text + joint + piece.text, box=_union(run.box, piece.box)
                )
            runs.append(piece)
    labels = [
        Label(run.text, box)
        for run in runs
        if _shows(box := frame.to_sheet(run.box), frame, picture) or is_invisible_text(run.holder)
    ]
    width, height = frame.size
    return tuple(
        label
        for label in (*labels, *_stroked_text(page, frame))
        if label.box[0] < width and label.box[1] < height and min(label.box[2:]) > 0
    )


def _pieces(layer: pdfium.PdfTextPage) -> Iterator[_Piece]:
    """The words, split where the text object changes: PDFium runs neighbouring texts together."""
    count, handle = layer.count_chars(), layer.raw
    text = layer.get_text_range() if count else ""
    if len(text) != count:  # some characters were left out, so positions would be off
        codes = (raw.FPDFText_GetUnicode(handle, n) for n in range(count))
        text = "".join(chr(min(code, 0x10FFFF)) for code in codes)

    def holder_of(index: int) -> int | None:
        return _address(raw.FPDFText_GetTextObject(handle, index))

    for match in _WORD.finditer(text):
        indices = range(*match.span())
        groups = [list(indices)]
        if len(indices) > 1 and holder_of(indices[0]) != holder_of(indices[-1]):
            groups = [list(group) for _, group in itertools.groupby(indices, holder_of)]
        for first, last in ((group[0], group[-1]) for group in groups):
            box = _union(layer.get_charbox(first, loose=True), layer.get_charbox(last, loose=True))
            word = (
                text[first : last + 1].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            )
            yield _Piece(word, box, first, last, raw.FPDFText_GetTextObject(handle, first))


def _joint(layer: Any, run: _Piece, piece: _Piece) -> str | None:
    """What joins a piece to the run before it: nothing or a space. None if it starts a new run."""
    x0, y0, x1, y1 = piece.box
    apart = max(x0 - run.box[2], run.box[0] - x1, y0 - run.box[3], run.box[1] - y1)
    if apart > max(x1 - x0, y1 - y0):
        return None
    _, end, direction, height = _character(layer, run.last)
    start, _, next_direction, next_height = _character(layer, piece.first)
    if abs(direction - next_direction) > 0.05 or not 0 < height / 1.5 < next_height < height * 1.5:
        return None
    step = (start - end) / direction / height
    widest = _WORD_GAP if _address(run.holder) == _address(piece.holder) else _OBJECT_GAP
    if abs(step.imag) > _SAME_LINE or not -2 * _LETTER_GAP < step.real < widest:
        return None
    return "" if piece.first == run.last + 1 and step.real < _LETTER_GAP else " "


def _character(layer: Any, index: int) -> tuple[complex, complex, complex, float]:
    """Where a character's baseline starts and ends, its unit direction, and its line's height."""
    x, y, matrix, box = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX(), raw.FS_RECTF()
    raw.FPDFText_GetCharOrigin(layer, index, x, y)
    raw.FPDFText_GetMatrix(layer, index, matrix)
    raw.FPDFText_GetLooseCharBox(layer, index, box)
    start, direction = complex(x.value, y.value), complex(matrix.a, matrix.b) or 1
    direction /= abs(direction)
    # The box is upright, and lies round a turned rectangle of the character's advance and height.
    centre = complex(box.left + box.right, box.bottom + box.top) / 2
    advance = 2 * ((centre - start) / direction).real
    sides = (box.right - box.left + box.top - box.bottom) / (
        abs(direction.real) + abs(direction.imag)
    )
    return start, start + advance * direction, direction, sides - advance


def _on_shown_layers(page: pdfium.PdfPage, pieces: list[_Piece]) -> list[bool]:
    """Whether each piece lies on layers that are on.

    PDFium has no call for that, but it obeys layers when it draws. So each piece's marks are put
    on a black pixel, far off the page, and those pixels are drawn.
    """
    shown, name, size = [True] * len(pieces), (ctypes.c_ushort * 8)(), ctypes.c_ulong()
    marked: dict[int, list[Any]] = {}
    for n, piece in enumerate(pieces):
        for place in range(raw.FPDFPageObj_CountMarks(piece.holder)):
            mark = raw.FPDFPageObj_GetMark(piece.holder, place)
            raw.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), size)
            if bytes(name)[: size.value] == "OC\0".encode("utf-16-le"):
                marked.setdefault(n, []).append(mark)
    if not marked:
        return shown
    rotation = page.get_rotation()
    page.set_rotation(0)
    left, bottom, _, top = page.get_bbox()
    above = math.ceil(top - bottom) + 1000
    for n, marks in marked.items():
        pixel = raw.FPDFPageObj_CreateNewRect(left + n, top + above - 1, 1, 1)
        raw.FPDFPath_SetDrawMode(pixel, raw.FPDF_FILLMODE_WINDING, False)
        raw.FPDFPageObj_SetFillColor(pixel, 0, 0, 0, 255)
        for mark in marks:
            raw.FPDFPageObj_AddExistingMark(pixel, mark)
        raw.FPDFPage_InsertObject(page, pixel)
    with contextlib.closing(
        pdfium.PdfBitmap.new_native(len(pieces), 1, raw.FPDFBitmap_Gray)
    ) as row:
        row.to_numpy()[:] = 255
        window = raw.FS_RECTF(0, 0, len(pieces), 1)
        raw.FPDF_RenderPageBitmapWithMatrix(
            row, page, raw.FS_MATRIX(1, 0, 0, 1, 0, above), window, 0
        )
        tones = row.to_numpy().ravel().tolist()
    page.set_rotation(rotation)
    return [n not in marked or tones[n] < 128 for n in range(len(pieces))]


def _shows(box: Box, frame: PageFrame, picture: Bytes) -> bool:
    """Whether anything shows in a box, as it does not where text is clipped or covered."""
    scale = picture.shape[1] / frame.size[0]
    x0, y0, x1, y1 = [int(side * scale) if 0 < side < math.inf else 0 for side in box]
    pixels = picture[y0 : y1 + 1, x0 : x1 + 1].tobytes()
    return pixels[3:] != pixels[:-3]  # a patch of one colour repeats every three bytes


def _stroked_text(page: pdfium.PdfPage, frame: PageFrame) -> Iterator[Label]:
    """The lines of the notes in which AutoCAD spells out the text that it plots as strokes."""
    rectangle = raw.FS_RECTF()
    for n in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, n)
        is_text = _string(note, b"T") == _SHX and raw.FPDFAnnot_GetRect(note, rectangle)
        lines = _string(note, b"Contents").strip().splitlines() if is_text else []
        raw.FPDFPage_CloseAnnot(note)
        across, up = (
            sorted((rectangle.left, rectangle.right)),
            sorted((rectangle.bottom, rectangle.top)),
        )
        x0, y0, x1, y1 = frame.to_sheet((across[0], up[0], across[1], up[1]))
        # Lines stack downwards, or to the right if the box is tall where the text would be wide.
        is_wide = max(map(len, lines), default=0) > 2 * len(lines)
        is_sideways = (y1 - y0 > x1 - x0) and is_wide
        for row, line in enumerate(lines):
            low, high = (x0, x1) if is_sideways else (y0, y1)
            start, end = (low + (high - low) * edge / len(lines) for edge in (row, row + 1))
            if text := " ".join(line.split()):
                yield Label(text, (start, y0, end, y1) if is_sideways else (x0, start, x1, end))


def _string(note: Any, key: bytes) -> str:
    size = raw.FPDFAnnot_GetStringValue(note, key, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    raw.FPDFAnnot_GetStringValue(note, key, buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", "replace")


def _address(pointer: Any) -> int | None:
    return ctypes.cast(pointer, ctypes.c_void_p).value


def _union(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
