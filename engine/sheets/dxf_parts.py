"""Choosing the scale of a DXF's plot, and dividing a layout that is too large for one sheet.

A model space often holds many drawings side by side, at different scales. It is cut along the
blank lanes between them, and each part gets a scale of its own. A shape of a symbol's size, and
all of a block insertion of that size, belongs to exactly one part, so that it is counted once.
"""

import math
from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Box, Doubles, Flags, Ints
from ridgefind.engine.errors import DrawingError
from ridgefind.engine.sheets.dxf_shapes import Tracing, union
from ridgefind.engine.sheets.limits import MAX_PLOT_PIXELS, check_pages
from ridgefind.engine.sheets.sheet import DEFAULT_DPI, MM_PER_INCH

PIXELS_PER_MM = DEFAULT_DPI / MM_PER_INCH

# Sizes in pixels of: the smaller texts, insertions and strokes; the smallest insertion; the whole.
# The first row is a schematic's at 300 dpi: more keeps finer detail, and costs time by the square.
# Below the second row, symbols would be missed.
_WANTED = np.array([20, 60, 20, 48, 128])
_LEAST = np.array([0, 40, 4, 28, 0])
# An insertion this many times smaller than the smaller ones is a speck, and sets no scale.
_SPECK = 8
# A drawing is plotted at full size if that is within these multiples of the scale it needs.
_FULL_SIZE = (0.5, 4.0)
_BUDGET = 150e6  # pixels of one part; A0 at 300 dpi has 139 million
_BLOCK_BUDGET = 4e6  # a block definition is only ever compared whole
_LANE = 60  # pixels: a narrower blank lane may run through a symbol
_LARGEST_SYMBOL = 1 / 4  # of the side of what is being cut; only a longer shape may be cut in two


class Part(NamedTuple):
    """What one sheet shows."""

    shapes: Ints  # in the order of drawing
    window: Box
    scale: float  # pixels to a drawing unit


def block_part(tracing: Tracing, millimetres: float | None) -> Part:
    """The one sheet of a block definition."""
    shapes = np.arange(len(tracing.shapes))
    if not len(shapes):
        return Part(shapes, (0, 0, 0, 0), 1)
    window, needed = union(tracing.boxes), _Sizes(tracing).scales(shapes)[0]
    return Part(shapes, window, _scale(needed, _fitting(window, _BLOCK_BUDGET), millimetres))


def layout_parts(tracing: Tracing, millimetres: float | None) -> list[Part]:
    """The sheets of a layout, with the fullest first."""
    if not tracing.shapes:
        return [block_part(tracing, millimetres)]
    boxes, sizes = tracing.boxes, _Sizes(tracing)
    waiting, parts, crossing = [np.arange(len(boxes))], list[Part](), np.zeros(len(boxes), bool)
    while waiting:
        shapes = waiting.pop()
        window, (needed, least) = union(boxes[shapes]), sizes.scales(shapes)
        fitting = _fitting(window, _BUDGET)
        cut = _cut(tracing, shapes, needed, fitting < least) if fitting < needed else None
        if cut is None:
            parts.append(Part(shapes, window, _scale(needed, fitting, millimetres)))
        else:
            waiting += [side for side in cut[:2] if len(side)]
            crossing[cut[2]] = True
        check_pages(len(parts) + len(waiting))
    if sum(_area(part.window) * part.scale**2 for part in parts) > MAX_PLOT_PIXELS:
        raise DrawingError(
            f"too large: its plot is over the limit of {MAX_PLOT_PIXELS // 10**6:,} megapixels; "
            "split it"
        )
    parts.sort(key=lambda part: -len(part.shapes))
    return _with_crossing(parts, np.flatnonzero(crossing), boxes, sizes)


def _with_crossing(parts: list[Part], long: Ints, boxes: Doubles, sizes: "_Sizes") -> list[Part]:
    """Add the shapes that were cut to each part that they pass, and show them whole on one more."""
    if not len(long):
        return parts
    low, high = boxes[long, :2], boxes[long, 2:]
    for n, part in enumerate(parts):
        passing = ((low <= part.window[2:]) & (high >= part.window[:2])).all(axis=1)
        parts[n] = part._replace(shapes=np.union1d(part.shapes, long[passing]))
    window = union(boxes[long])
    return [*parts, Part(long, window, min(sizes.scales(long)[0], _fitting(window, _BUDGET)))]


class _Sizes:
    """How large a tracing's texts, insertions and strokes are, each filed under its first shape."""

    def __init__(self, tracing: Tracing) -> None:
        self._boxes = tracing.boxes
        self._texts, self._insertions = np.zeros((2, len(self._boxes)))
        self._strokes = _long_sides(self._boxes) * [not shape.is_text for shape in tracing.shapes]
        for _, (left, bottom, right, top), first in tracing.texts:
            self._texts[first] = min(right - left, top - bottom)
        for shapes, side in zip(
            tracing.insertions, _long_sides(tracing.insertion_boxes), strict=True
        ):
            self._insertions[shapes.start] = self._insertions[shapes.start] or side

    def scales(self, shapes: Ints) -> tuple[float, float]:
        """The scale that suits some shapes, and the least at which their symbols can be found."""
        kinds = [sizes[shapes] for sizes in (self._texts, self._insertions, self._strokes)]
        kinds = [sizes[sizes > 0] for sizes in kinds]
        small = [float(np.quantile(sizes, 0.25)) if len(sizes) else math.inf for sizes in kinds]
        smallest = kinds[1][kinds[1] * _SPECK >= small[1]].min(initial=math.inf)
        whole = _long_sides(np.array([union(self._boxes[shapes])]))[0] or math.inf
        sizes = np.array([*small, smallest, whole])
        return float((_WANTED / sizes).max()) or 1.0, float((_LEAST / sizes).max())


def _scale(needed: float, fitting: float, millimetres: float | None) -> float:
    """Full size at 300 dpi if that suits, since a hit's scale is then physical."""
    for unit in (millimetres, 1.0, MM_PER_INCH):  # the stated unit is often missing or wrong
        full_size = (unit or 0) * PIXELS_PER_MM
        if _FULL_SIZE[0] * needed <= full_size <= min(fitting, _FULL_SIZE[1] * needed):
            return full_size
    return min(needed, fitting)


def _cut(
    tracing: Tracing, shapes: Ints, scale: float, must: bool
) -> tuple[Ints, Ints, Ints] | None:
    """The shapes on each side of a straight cut, and the long ones that it crosses.

    It follows a blank lane. If there is none and it `must` cut, it crosses the fewest symbols.
    """
    boxes = tracing.boxes.copy()
    largest = _LARGEST_SYMBOL * _long_sides(np.array([union(boxes[shapes])]))[0]
    for members, box in zip(tracing.insertions, tracing.insertion_boxes, strict=True):
        if max(box[2:] - box[:2]) < largest:
            boxes[members] = box
    boxes = boxes[shapes]
    small = _long_sides(boxes) < largest
    lane = _lane(boxes, _LANE / scale)
    if lane is None and must and small.any():
        lane = _lane(boxes[small], _LANE / scale) or _thinnest(boxes[small], _LANE / scale)
    if lane is None:
        return None
    axis, place = lane
    crossed = ~small & (boxes[:, axis] < place) & (boxes[:, axis + 2] > place)
    before: Flags = boxes[:, axis] + boxes[:, axis + 2] < 2 * place
    sides = shapes[before & ~crossed], shapes[~before & ~crossed], shapes[crossed]
    return sides if max(map(len, sides)) < len(shapes) else None


def _lane(boxes: Doubles, width: float) -> tuple[int, float] | None:
    """The axis and middle of the best blank lane: a wide one, with many boxes on both sides."""
    best, lane = 0.0, None
    for axis in (0, 1) if len(boxes) > 1 else ():
        ordered = boxes[boxes[:, axis].argsort()]
        reached = np.maximum.accumulate(ordered[:-1, axis + 2])
        gaps, counts = ordered[1:, axis] - reached, np.arange(1, len(boxes))
        merits = gaps * (gaps >= width) * np.sqrt(np.minimum(counts, counts[::-1]))
        if merits[n := merits.argmax()] > best:
            best, lane = merits[n], (axis, float(reached[n] + gaps[n] / 2))
    return lane


def _thinnest(boxes: Doubles, width: float) -> tuple[int, float]:
    """The axis and place, in the middle third of the long side, of the lane with fewest boxes."""
    window = union(boxes)
    axis = int(window[3] - window[1] > window[2] - window[0])
    places = np.interp(np.linspace(1, 2, 1001), (0, 3), window[axis::2])
    begun = np.sort(boxes[:, axis]).searchsorted(places + width / 2)
    ended = np.sort(boxes[:, axis + 2]).searchsorted(places - width / 2)
    return axis, float(places[(begun - ended).argmin()])


def _fitting(window: Box, budget: float) -> float:
    """The largest scale within a budget of pixels. A thin strip counts as 1 by 16."""
    long = max(window[2] - window[0], window[3] - window[1])
    return math.sqrt(budget / max(_area(window), long * long / 16)) if long else math.inf


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _long_sides(boxes: Doubles) -> Doubles:
    return (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
