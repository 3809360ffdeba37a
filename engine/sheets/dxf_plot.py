"""Choosing a scale for a DXF's shapes, and drawing them at it with PDFium."""

import contextlib
import dataclasses
import math

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from ezdxf.math import BoundingBox2d, Vec2
from ezdxf.path import Command

from ridgefind.engine.arrays import Box, Bytes, Doubles
from ridgefind.engine.errors import DrawingError
from ridgefind.engine.sheets.dxf_shapes import Shape, Tracing
from ridgefind.engine.sheets.pdf import render
from ridgefind.engine.sheets.pdf_frame import PDFIUM_LOCK
from ridgefind.engine.sheets.picture import to_sheet
from ridgefind.engine.sheets.sheet import DEFAULT_DPI, MM_PER_INCH, Label, Sheet

_PIXELS_PER_MM = DEFAULT_DPI / MM_PER_INCH
# Sizes in pixels of the smaller texts, block insertions and strokes, and of the whole. The first
# are a schematic's at 300 dpi: more keeps finer detail, and costs time by the square. Below the
# second, symbols would be missed.
_WANTED = np.array([20, 60, 20, 128])
_LEAST = np.array([0, 24, 2, 0])
# A drawing is plotted at full size if that is within these multiples of the scale it needs.
_FULL_SIZE = (0.4, 4.0)
_BUDGET = 300e6  # a plot shrinks to fit this many pixels
_BLOCK_BUDGET = 4e6  # a block definition is only ever compared whole
_MOST_STRAYS = 20  # loose strokes far from all else that may be left out of an oversized plot
_NEARBY = 8  # shapes drawn just before or after a fill, which may be of the same symbol
_LARGEST_PART = 250  # pixels across; a larger fill is a background, whatever its colour
_MARGIN = 16  # pixels
_PENS = (2.0, 8.0)  # the thinnest and thickest, in pixels


def plot(tracing: Tracing, millimetres: float | None, page: int, block: str | None) -> Sheet:
    """The sheet that shows a tracing, whose unit is said to be so many millimetres."""
    if not tracing.shapes:
        return Sheet(np.zeros((1, 1), np.uint8), (1, 1), page=page, block=block)
    boxes = tracing.boxes()
    (left, bottom, right, top), scale = _frame(tracing, boxes, millimetres, block is not None)
    corner = Vec2(left - _MARGIN / scale, top + _MARGIN / scale)
    width, height = (math.ceil(side * scale) + 2 * _MARGIN for side in (right - left, top - bottom))
    picture = _draw(tracing.shapes, corner, scale, width, height)
    labels = []
    for text, shapes in tracing.texts:
        x0, y0, x1, y1 = _union(boxes[shapes])
        labels.append(Label(text, (x0 - corner.x, corner.y - y1, x1 - corner.x, corner.y - y0)))
    size = width / scale, height / scale
    return dataclasses.replace(
        to_sheet(picture, size, DEFAULT_DPI, page, tuple(labels)), block=block
    )


def _frame(
    tracing: Tracing, boxes: Doubles, millimetres: float | None, is_block: bool
) -> tuple[Box, float]:
    """The rectangle to plot, and the pixels to a drawing unit."""
    extent = _union(boxes)
    sizes = _small_sizes(tracing, boxes)
    needed = float((_WANTED / sizes).max()) or 1.0
    fitting = _fitting_scale(extent, _BLOCK_BUDGET if is_block else _BUDGET)
    if fitting < needed and not is_block:
        extent = _without_strays(tracing, boxes)
        fitting = _fitting_scale(extent, _BUDGET)
        if not fitting >= (_LEAST / sizes).max():
            raise DrawingError(
                "too large for its symbols to be seen on one sheet; "
                "delete entities that lie far off, or plot it to PDF in parts"
            )
    for unit in (millimetres, 1.0, MM_PER_INCH):  # the stated unit is often missing or wrong
        full_size = (unit or 0) * _PIXELS_PER_MM
        if _FULL_SIZE[0] * needed <= full_size <= min(fitting, _FULL_SIZE[1] * needed):
            return extent, full_size
    return extent, min(needed, fitting)


def _small_sizes(tracing: Tracing, boxes: Doubles) -> Doubles:
    """The lower quartile of each kind of thing's size, or infinity where there is none."""
    strokes = boxes[[not shape.is_text for shape in tracing.shapes]]
    kinds = (
        [min(_sides(_union(boxes[shapes]))) for _, shapes in tracing.texts],
        [max(_sides(_union(boxes[shapes]))) for shapes in tracing.insertions],
        (strokes[:, 2:] - strokes[:, :2]).max(axis=1).tolist(),
        [max(_sides(_union(boxes)))],
    )
    positive = ([size for size in sizes if size > 0] for sizes in kinds)
    return np.array([np.quantile(sizes, 0.25) if sizes else math.inf for sizes in positive])


def _fitting_scale(extent: Box, budget: float) -> float:
    """The largest scale within a budget of pixels. A thin strip counts as 1 by 16."""
    short, long = sorted(_sides(extent))
    return math.sqrt(budget / long / max(short, long / 16)) if long else math.inf


def _without_strays(tracing: Tracing, boxes: Doubles) -> Box:
    """The extent without a few loose strokes that lie further off than the rest is wide."""
    spare = min(_MOST_STRAYS, len(boxes) // 10)
    ordered = np.sort(boxes, axis=0)
    low, high = ordered[spare, :2], ordered[-1 - spare, 2:]
    reach = (high - low).max()
    near = (boxes[:, :2] >= low - reach).all(axis=1) & (boxes[:, 2:] <= high + reach).all(axis=1)
    near |= np.array([shape.in_block for shape in tracing.shapes])
    return _union(boxes[near] if np.count_nonzero(~near) <= spare else boxes)


def _union(boxes: Doubles) -> Box:
    (left, bottom), (right, top) = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    return float(left), float(bottom), float(right), float(top)


def _sides(box: Box) -> tuple[float, float]:
    return box[2] - box[0], box[3] - box[1]


def _draw(shapes: list[Shape], corner: Vec2, scale: float, width: int, height: int) -> Bytes:
    """The shapes in RGB, with all lines and text dark enough to be ink."""
    origin = Vec2(corner.x, corner.y - height / scale)
    with PDFIUM_LOCK, contextlib.closing(pdfium.PdfDocument.new()) as document:
        page = document.new_page(width, height)
        for n, shape in enumerate(shapes):
            path = _path([(point - origin) * scale for point in shape.points], shape.commands)
            if shape.weight is None:
                nearby = shapes[max(0, n - _NEARBY) : n + _NEARBY]
                inked = _is_inked(shape, nearby, scale)
                colour = _pen(shape.colour) if inked else bytes.fromhex(f"{shape.colour}ff"[1:9])
                raw.FPDFPageObj_SetFillColor(path, *colour)
                raw.FPDFPath_SetDrawMode(path, raw.FPDF_FILLMODE_ALTERNATE, False)
            else:
                pen = min(max(shape.weight * _PIXELS_PER_MM, _PENS[0]), _PENS[1])
                raw.FPDFPageObj_SetStrokeColor(path, *_pen(shape.colour))
                raw.FPDFPageObj_SetStrokeWidth(path, pen)
                raw.FPDFPageObj_SetLineCap(path, raw.FPDF_LINECAP_ROUND)
                raw.FPDFPageObj_SetLineJoin(path, raw.FPDF_LINEJOIN_ROUND)
                raw.FPDFPath_SetDrawMode(path, raw.FPDF_FILLMODE_NONE, True)
            raw.FPDFPage_InsertObject(page, path)
        return render(page, width, height)


def _pen(colour: str) -> bytes:
    """A line's RGBA on paper: a colour is darkened, a grey stays grey, and white is black."""
    rgb = np.array(list(bytes.fromhex(colour[1:7])), float)
    luminance = rgb @ (0.299, 0.587, 0.114)
    palest = 100 if np.ptp(rgb) > 16 else 160 if luminance < 250 else 0
    return bytes([*(rgb * min(1, palest / max(luminance, 1))).astype(np.uint8), 255])


def _is_inked(fill: Shape, nearby: list[Shape], scale: float) -> bool:
    """Whether a fill is a letter, or a symbol's solid part: small, in the colour of its lines."""
    if fill.is_text:
        return True
    pens = {shape.colour for shape in nearby if shape.weight is not None} - {"#ffffff"}
    return fill.colour in pens and BoundingBox2d(fill.points).size.magnitude * scale < _LARGEST_PART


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
