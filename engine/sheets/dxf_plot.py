"""Drawing one part of a DXF with PDFium, as a plotter would: dark lines on white paper."""

import contextlib
import functools
import math

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from ezdxf.math import Vec2
from ezdxf.path import Command

from ridgefind.engine.arrays import Bytes, Doubles
from ridgefind.engine.sheets.dxf_parts import PIXELS_PER_MM, Part
from ridgefind.engine.sheets.dxf_shapes import Tracing
from ridgefind.engine.sheets.pdf import render
from ridgefind.engine.sheets.pdf_frame import PDFIUM_LOCK
from ridgefind.engine.sheets.picture import to_sheet
from ridgefind.engine.sheets.sheet import DEFAULT_DPI, Label, Sheet

_MARGIN = 16  # pixels
_PENS = (2.0, 8.0)  # the thinnest and thickest, in pixels
_HATCH_PEN = 1.5  # pixels, whatever its weight, so that a fine pattern does not run together
_NEARBY = 8  # shapes drawn just before or after a fill, which may be of the same symbol
_LARGEST_PART = 250  # pixels across; a larger fill is no solid part of a symbol
_TINT = 160  # a fill with every channel this light is a tint, like the body of a component
# The palest that a coloured and a grey line are plotted, and the darkest fill behind other things.
_PALEST_COLOUR, _PALEST_GREY, _SCREENED = 100, 140, 185
_LUMINANCE = (0.299, 0.587, 0.114)


def plot(tracing: Tracing, part: Part, page: int) -> Sheet:
    """The sheet that shows a part. Its unit is the drawing's own."""
    if not len(part.shapes):
        return Sheet(np.zeros((1, 1), np.uint8), (1, 1), page=page)
    (left, bottom, right, top), scale = part.window, part.scale
    width, height = (math.ceil(side * scale) + 2 * _MARGIN for side in (right - left, top - bottom))
    x, y = left - _MARGIN / scale, top + _MARGIN / scale
    picture = _draw(tracing, part, Vec2(x, y - height / scale), width, height)
    shown = set(part.shapes.tolist())
    labels = tuple(
        Label(text, (x0 - x, y - y1, x1 - x, y - y0))
        for text, (x0, y0, x1, y1), first in tracing.texts
        if first in shown
    )
    return to_sheet(picture, (width / scale, height / scale), DEFAULT_DPI, page, labels)


def _draw(tracing: Tracing, part: Part, origin: Vec2, width: int, height: int) -> Bytes:
    with PDFIUM_LOCK, contextlib.closing(pdfium.PdfDocument.new()) as document:
        page = document.new_page(width, height)
        for n in part.shapes.tolist():
            shape = tracing.shapes[n]
            path = _path([(point - origin) * part.scale for point in shape.points], shape.commands)
            if shape.weight is None:
                colour = _fill(tracing, n, part.scale) if shape.is_area else _pen(shape.colour)
                raw.FPDFPageObj_SetFillColor(path, *colour)
                raw.FPDFPath_SetDrawMode(path, raw.FPDF_FILLMODE_ALTERNATE, False)
            else:
                pen = min(max(shape.weight * PIXELS_PER_MM, _PENS[0]), _PENS[1])
                pen = _HATCH_PEN if shape.entity == "HATCH" else pen
                raw.FPDFPageObj_SetStrokeColor(path, *_pen(shape.colour))
                raw.FPDFPageObj_SetStrokeWidth(path, pen)
                raw.FPDFPageObj_SetLineCap(path, raw.FPDF_LINECAP_ROUND)
                raw.FPDFPageObj_SetLineJoin(path, raw.FPDF_LINEJOIN_ROUND)
                raw.FPDFPath_SetDrawMode(path, raw.FPDF_FILLMODE_NONE, True)
            raw.FPDFPage_InsertObject(page, path)
        return render(page, width, height)


@functools.cache
def _pen(colour: str) -> bytes:
    """A line's RGBA on paper: a colour is darkened, a grey stays grey, and white is black."""
    rgb = np.array(list(bytes.fromhex(colour[1:7])), float)
    luminance = rgb @ _LUMINANCE
    palest = _PALEST_COLOUR if np.ptp(rgb) > 16 else _PALEST_GREY if luminance < 250 else 0
    return bytes([*(rgb * min(1, palest / max(luminance, 1))).astype(np.uint8), 255])


def _fill(tracing: Tracing, n: int, scale: float) -> bytes:
    """An area's RGBA: screened if it lies behind other things, and ink if it is a symbol's part."""
    colour, box = tracing.shapes[n].colour, tracing.boxes[n]
    *rgb, alpha = bytes.fromhex(f"{colour}ff"[1:9])
    is_small = math.dist(box[:2], box[2:]) * scale < _LARGEST_PART
    if _holds(box, tracing.insertion_boxes if is_small else tracing.boxes):
        darkness = 255 - np.array(rgb, float)
        darkness *= min(1, (255 - _SCREENED) / max(darkness @ _LUMINANCE, 1))
        return bytes([*(255 - darkness).astype(np.uint8), alpha])
    nearby = tracing.shapes[max(0, n - _NEARBY) : n + _NEARBY]
    pens = {shape.colour for shape in nearby if shape.weight is not None} - {"#ffffff"}
    is_ink = is_small and (colour in pens or (min(rgb) < _TINT and alpha == 255))
    return _pen(colour) if is_ink else bytes([*rgb, alpha])


def _holds(box: Doubles, others: Doubles) -> bool:
    """Whether any of some boxes lies inside a box, clear of its edges."""
    clear = 0.01 * (box[2:] - box[:2])
    inside = (others[:, :2] > box[:2] + clear) & (others[:, 2:] < box[2:] - clear)
    return bool(inside.all(axis=1).any())


def _path(points: list[Vec2], commands: list[int]) -> raw.FPDF_PAGEOBJECT:
    remaining = iter(points)
    here = next(remaining)
    path = raw.FPDFPageObj_CreateNewPath(*here)
    for command in commands:
        start, here = here, next(remaining)
        if command == Command.MOVE_TO:
            raw.FPDFPath_MoveTo(path, *here)
        elif command == Command.LINE_TO:
            raw.FPDFPath_LineTo(path, *here)
        elif command == Command.CURVE3_TO:  # a quadratic curve, raised to a cubic
            control, here = here, next(remaining)
            first, second = start.lerp(control, 2 / 3), here.lerp(control, 2 / 3)
            raw.FPDFPath_BezierTo(path, *first, *second, *here)
        else:
            first, second, here = here, next(remaining), next(remaining)
            raw.FPDFPath_BezierTo(path, *first, *second, *here)
    return path
