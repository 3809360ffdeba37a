"""The boundary between ink and paper, as short straight edges. Matching reads nothing else.

Edges suit every kind of ink alike: a line has two, which face away from each other, and a fill has
one. Each runs with the ink on its left, as seen on the page.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Flags, Floats, Ink, Ints
from ridgefind.engine.kernels import borrowing, inlined, kernel

_TOLERANCES = (0.55, 1.0)  # pixels that a contour may stray from its edges, and that a letter may
_STRAIGHT = 0.86  # the cosine of the turn, 30°, at which a line stops running on
_WIDEST_GAP = 14.0  # pixels; a line runs on across a crossing or a break of this width
_SHORTEST = 3.0  # pixels; a shorter edge has no direction to speak of
_MOST_STEPS = 48  # edges along which a line is followed


class Contours(NamedTuple):
    """Closed polygons. Row n of each array is one edge, and a polygon's edges are consecutive."""

    lines: Floats  # x0, y0, x1, y1
    polygons: Ints  # the polygon that each edge belongs to
    pixels: Ints  # the x and y of an ink pixel half way along
    pens: Bytes  # the family of the pen that drew it
    reaches: Floats  # how far the edge's line runs on from its middle: backwards, then forwards

    @property
    def lengths(self) -> Floats:
        """Each edge's length."""
        return np.hypot(*(self.lines[:, 2:] - self.lines[:, :2]).T)

    @property
    def areas(self) -> Floats:
        """The area of each polygon, which is negative for a hole."""
        x0, y0, x1, y1 = self.lines.T.astype(float)
        return np.bincount(self.polygons, (x1 * y0 - x0 * y1) / 2).astype(np.float32)


def trace_contours(
    ink: Ink, lettering: Ink | None = None, families: Bytes | None = None
) -> Contours:
    """The contours of the ink. An edge ends where the family of the pen changes."""
    found = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    points = np.concatenate([np.zeros((0, 1, 2), np.int32), *found], dtype=np.int32)[:, 0]
    starts = np.cumsum([0, *map(len, found)])
    x, y = points.T
    lettered = np.zeros(len(found), bool)
    if lettering is not None:
        lettered = lettering[y[starts[:-1]], x[starts[:-1]]] > 0
    pens = np.zeros(len(points), np.uint8) if families is None else families[y, x]
    lines, polygons, middles = _simplify(np.ascontiguousarray(points), starts, lettered, pens)
    links = _links(lines, ~lettered[polygons])
    reaches = np.empty((len(lines), 2), np.float32)
    _run_on(lines, links, reaches)
    return Contours(lines, polygons, points[middles].astype(np.int64), pens[middles], reaches)


@kernel
def _simplify(
    points: Ints, starts: Ints, lettered: Flags, pens: Bytes
) -> tuple[Floats, Ints, Ints]:
    """Smooth each contour, and split it by Douglas and Peucker's rule.

    Returns the edges, the number of each one's polygon, and the number of its middle point.
    """
    lines = np.empty((len(points), 4), np.float32)
    polygons, middles = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    smooth, kept = np.empty((len(points) + 1, 2), np.float32), np.empty(len(points) + 1, np.bool_)
    count = 0
    for polygon in range(len(starts) - 1):
        first, size = starts[polygon], starts[polygon + 1] - starts[polygon]
        if size < 4:
            continue
        for n in range(size + 1):
            at = first + (n if n < size else 0)
            before = at - 1 if at > first else first + size - 1
            after = at + 1 if at + 1 < first + size else first
            for axis in range(2):
                total = points[before, axis] + 2 * points[at, axis] + points[after, axis]
                smooth[n, axis] = total / 4 + 0.5
            kept[n] = n in (0, size) or pens[at] != pens[before]
        start = 0
        while start < size:
            stop = start + 1
            while not kept[stop]:
                stop += 1
            farthest, distance = farthest_point(smooth, start, stop)
            if distance > _TOLERANCES[1 if lettered[polygon] else 0]:
                kept[farthest] = True
                continue
            for axis in range(2):
                lines[count, axis], lines[count, 2 + axis] = smooth[start, axis], smooth[stop, axis]
            polygons[count], middles[count] = polygon, first + (start + stop) // 2
            count += lines[count, 0] != lines[count, 2] or lines[count, 1] != lines[count, 3]
            start = stop
    return lines[:count].copy(), polygons[:count].copy(), middles[:count].copy()


@borrowing
def farthest_point(points: Floats | Doubles, start: int, stop: int) -> tuple[int, float]:
    """The point between two others that lies farthest from their chord, and its distance."""
    dx, dy = points[stop, 0] - points[start, 0], points[stop, 1] - points[start, 1]
    scale = 1 / max(dx * dx + dy * dy, 1e-9)
    farthest, worst = start, 0.0
    for n in range(start + 1, stop):
        x, y = points[n, 0] - points[start, 0], points[n, 1] - points[start, 1]
        along = min(max((x * dx + y * dy) * scale, 0.0), 1.0)
        squared = (x - along * dx) ** 2 + (y - along * dy) ** 2
        if squared > worst:
            farthest, worst = n, squared
    return farthest, np.sqrt(worst)


def _links(lines: Floats, followed: Flags) -> Ints:
    """For each edge, the one before it on its line and the one after it, or −1."""
    lengths = np.hypot(*(lines[:, 2:] - lines[:, :2]).T)
    long = np.flatnonzero(followed & (lengths >= _SHORTEST))
    keys = _cell_keys(lines[long, 0], lines[long, 1])
    order = np.argsort(keys, kind="stable")
    ends = _cell_keys(lines[long, 2], lines[long, 3])[:, None] + (np.arange(-1, 2) << 32)
    ranges = np.searchsorted(keys[order], ends[:, :, None] + (-1, 2))
    links = np.full((len(lines), 2), -1)
    _link(lines, long, long[order], ranges, links)
    return links


def _cell_keys(x: Floats, y: Floats) -> Ints:
    return ((y // _WIDEST_GAP).astype(np.int64) << 32) + (x // _WIDEST_GAP).astype(np.int64)


@inlined
def direction_of(lines: Floats, edge: int) -> tuple[float, float, float]:
    """An edge's unit direction, and its length."""
    dx, dy = lines[edge, 2] - lines[edge, 0], lines[edge, 3] - lines[edge, 1]
    length = np.sqrt(dx * dx + dy * dy)
    return dx / length, dy / length, length


@borrowing
def _link(lines: Floats, edges: Ints, by_start: Ints, ranges: Ints, links: Ints) -> None:
    """Join each edge to the nearest one that starts straight ahead of it and runs the same way."""
    for n in range(len(edges)):
        edge, nearest = edges[n], _WIDEST_GAP
        dx, dy, _ = direction_of(lines, edge)
        for row in range(3):
            for place in range(ranges[n, row, 0], ranges[n, row, 1]):
                other = by_start[place]
                x, y = lines[other, 0] - lines[edge, 2], lines[other, 1] - lines[edge, 3]
                ahead, aside = x * dx + y * dy, abs(x * dy - y * dx)
                if other != edge and -0.5 < ahead < nearest and aside < 1.3 + 0.15 * ahead:
                    ex, ey, _ = direction_of(lines, other)
                    if dx * ex + dy * ey > _STRAIGHT:
                        links[edge, 1], nearest = other, ahead
        if links[edge, 1] >= 0:
            links[links[edge, 1], 0] = edge


@borrowing
def _run_on(lines: Floats, links: Ints, reaches: Floats) -> None:
    """Follow each edge's line both ways until it ends or has turned aside."""
    for edge in range(len(lines)):
        dx, dy, _ = direction_of(lines, edge)
        x, y = (lines[edge, 0] + lines[edge, 2]) / 2, (lines[edge, 1] + lines[edge, 3]) / 2
        for way in range(2):
            last = edge
            for _ in range(_MOST_STEPS):
                other = links[last, way]
                if other < 0:
                    break
                ex, ey, _ = direction_of(lines, other)
                if dx * ex + dy * ey < _STRAIGHT:
                    break
                last = other
            reaches[edge, way] = np.hypot(lines[last, 2 * way] - x, lines[last, 2 * way + 1] - y)
