"""A skeleton as straight strokes and the corners between them."""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Ink, Ints
from ridgefind.engine.kernels import inlined, kernel, put
from ridgefind.engine.regions.edges import farthest_point
from ridgefind.engine.regions.runs import BORDER, canvas_of, join, number_sets
from ridgefind.engine.regions.skeleton import THINNING, neighbours, steps, thin

END, BEND, JUNCTION = 1.0, 2.0, 3.0  # kinds of corner

_SPUR = 4  # pixels; a dead end no longer than this is an artefact of thinning
_STRAIGHT = 1.2  # pixels that a stroke may stray from its chord
_CHAMFER = 5.7  # pixels; a shorter stroke between two longer ones is their corner
_SHARP = 1.05  # radians; a turn this sharp is a corner however short its arms
_ELBOW = 11.0  # turn × shorter arm, in pixels: more than the chords of any smooth curve reach
_SLIGHT, _LONG_ARM = 0.19, 15.0  # the least turn and arm of a lone bend
_SAME_CORNER = 4.0  # pixels; thinning splits one crossing into junctions this close
_VISITED = 3


class Strokes(NamedTuple):
    """Coordinates are those of the canvas."""

    lines: Doubles  # x0, y0, x1, y1
    corners: Doubles  # x, y, kind
    line_pixels: Ints  # a pixel of each line, by which to look up its part
    corner_pixels: Ints


def strokes_of(ink: Ink) -> tuple[Doubles, Doubles]:
    """The lines and corners of a small image, in its own coordinates."""
    canvas = canvas_of(ink)
    lines, corners, *_ = trace(canvas, thin(canvas, np.flatnonzero(canvas)))
    return lines - BORDER, corners - (BORDER, BORDER, 0)


def free_ends(lines: Doubles, corners: Doubles) -> Doubles:
    """Each line that ends in paper, as its tip's x and y and its span towards that tip."""
    ends = lines.reshape(-1, 2, 2)
    free = np.isin(ends @ (1, 1j), corners[corners[:, 2] == END, :2] @ (1, 1j))
    return np.hstack([ends[free], (ends - ends[:, ::-1])[free]])


def trace(canvas: Bytes, pixels: Ints) -> Strokes:
    """Follow a skeleton, whose pixels are listed. Its spurs are erased from the canvas."""
    flat, width = canvas.reshape(-1), canvas.shape[1]
    pixels = _prune(flat, pixels, width)
    lines, corners = _follow_all(flat, pixels, width)
    flat[pixels] = 1
    corners = _merge(corners[np.argsort(corners[:, 0], kind="stable")])
    return Strokes(
        np.ascontiguousarray(lines[:, :4]),
        np.ascontiguousarray(corners[:, :3]),
        lines[:, 4].astype(np.int64),
        corners[:, 3].astype(np.int64),
    )


@inlined
def _degree(flat: Bytes, pixel: int, width: int) -> int:
    degree = 0
    for step in steps(width):
        degree += flat[np.uint64(pixel + step)] & 1
    return degree


@kernel
def _walk(flat: Bytes, width: int, start: int, second: int, path: Ints) -> int:
    """Fill `path` from `start` to the next end or junction, and return its length."""
    path[0], path[1], length = start, second, 2
    while length < len(path) and path[length - 1] != start:
        here, onward, ways = path[length - 1], 0, 0
        for step in steps(width):
            if flat[here + step] and here + step != path[length - 2]:
                onward, ways = here + step, ways + 1
        if ways != 1:
            break
        path[length] = onward
        length += 1
    return length


@kernel
def _prune(flat: Bytes, pixels: Ints, width: int) -> Ints:
    path, spurs, count = np.empty(_SPUR + 1, np.int64), np.empty(len(pixels), np.int64), 0
    roots, root_count = np.empty(len(pixels), np.int64), 0
    for pixel in pixels:
        if _degree(flat, pixel, width) == 1:
            for step in steps(width):
                if flat[pixel + step]:
                    length = _walk(flat, width, pixel, pixel + step, path)
                    if _degree(flat, path[length - 1], width) > 2:
                        spurs[count : count + length - 1] = path[: length - 1]
                        roots[root_count] = path[length - 1]
                        count, root_count = count + length - 1, root_count + 1
    flat[spurs[:count]] = 0
    for pixel in roots[:root_count]:
        if THINNING[neighbours(flat, pixel, width)] & 4:
            flat[pixel] = 0
    return pixels[flat[pixels] > 0]


@kernel
def _follow_all(flat: Bytes, pixels: Ints, width: int) -> tuple[Doubles, Doubles]:
    """Lines as (x0, y0, x1, y1, pixel) and corners as (x, y, kind, pixel)."""
    # In a fine mesh, each pixel is a junction with a line to each of its eight neighbours.
    lines, corners = np.empty((4 * len(pixels), 5)), np.empty((len(pixels), 4))
    path = np.empty(len(pixels) + 1, np.int64)
    line_count = corner_count = 0
    for closed in (False, True):  # what the branches leave unvisited are plain loops
        for pixel in pixels:
            if flat[pixel] == _VISITED:
                continue
            degree = _degree(flat, pixel, width)
            if (degree == 2) != closed:
                continue
            if not closed:
                kind = END if degree < 2 else JUNCTION
                put(
                    corners,
                    corner_count,
                    (pixel % width + 0.5, pixel // width + 0.5, kind, float(pixel)),
                )
                corner_count += 1
            for step in steps(width):
                if flat[pixel + step] != 1:
                    continue
                length = _walk(flat, width, pixel, pixel + step, path)
                flat[path[: length - 1]] = _VISITED
                vertices = _polygon(path[:length], width, closed)
                for n in range(len(vertices) - 1):
                    (x0, y0), (x1, y1) = vertices[n], vertices[n + 1]
                    put(lines, line_count, (x0, y0, x1, y1, float(pixel)))
                    line_count += 1
                    if (n or closed) and _is_corner(vertices, n, closed):
                        put(corners, corner_count, (x0, y0, BEND, float(pixel)))
                        corner_count += 1
    return lines[:line_count], corners[:corner_count]


@kernel
def _polygon(path: Ints, width: int, closed: bool) -> Doubles:
    """Douglas and Peucker's simplification. A loop starts at its most outlying point."""
    points = np.empty((len(path), 2))
    for n, pixel in enumerate(path):
        put(points, n, (pixel % width + 0.5, pixel // width + 0.5))
    if closed:
        x, y = points[:, 0] - points[:, 0].mean(), points[:, 1] - points[:, 1].mean()
        first = np.argmax(x * x + y * y)
        points = np.concatenate((points[first:-1], points[: first + 1]))
    kept = np.zeros(len(points), np.bool_)
    kept[0] = kept[-1] = True
    start = 0
    while start < len(points) - 1:
        stop = start + 1
        while not kept[stop]:
            stop += 1
        farthest, distance = farthest_point(points, start, stop)
        if distance > _STRAIGHT:
            kept[farthest] = True
        else:
            start = stop
    start = 0  # splitting leaves vertices on straight lines; drop those
    marks = np.flatnonzero(kept)
    for n in range(1, len(marks) - 1):
        if farthest_point(points, start, marks[n + 1])[1] <= _STRAIGHT:
            kept[marks[n]] = False
        else:
            start = marks[n]
    return _sharpen(points[kept])


@kernel
def _sharpen(vertices: Doubles) -> Doubles:
    """Where thinning has cut a corner off, run the two sides on until they meet."""
    count = n = 1
    while n < len(vertices):
        x, y = vertices[n, 0], vertices[n, 1]
        if n + 2 < len(vertices):
            ax, ay = x - vertices[count - 1, 0], y - vertices[count - 1, 1]
            cx, cy = vertices[n + 1, 0] - x, vertices[n + 1, 1] - y
            bx, by = vertices[n + 2, 0] - x - cx, vertices[n + 2, 1] - y - cy
            cut, before, after = np.hypot(cx, cy), np.hypot(ax, ay), np.hypot(bx, by)
            if cut <= _CHAMFER and min(before, after) >= 1.5 * cut:
                onward = (cx * by - cy * bx) / (ax * by - ay * bx)
                meet = 0 <= onward * before <= 1.5 * cut
                x, y = (x + onward * ax, y + onward * ay) if meet else (x + cx / 2, y + cy / 2)
                n += 1
        put(vertices, count, (x, y))
        count, n = count + 1, n + 1
    return vertices[:count]


@inlined
def _turn(vertices: Doubles, n: int, closed: bool) -> tuple[float, float]:
    """The signed turn at a vertex, and the shorter of its arms. The ends of a path have none."""
    last = len(vertices) - 1
    if not closed and not 0 < n < last:
        return 0.0, 0.0
    before, at, after = (n - 1) % last, n % last, n % last + 1
    ax, ay = vertices[at, 0] - vertices[before, 0], vertices[at, 1] - vertices[before, 1]
    bx, by = vertices[after, 0] - vertices[at, 0], vertices[after, 1] - vertices[at, 1]
    return np.arctan2(ax * by - ay * bx, ax * bx + ay * by), min(np.hypot(ax, ay), np.hypot(bx, by))


@inlined
def _is_corner(vertices: Doubles, n: int, closed: bool) -> bool:
    """A sharp turn is a corner. So is a slight one between long arms, unless it is on a curve."""
    turn, arm = _turn(vertices, n, closed)
    if abs(turn) > _SHARP or abs(turn) * arm > _ELBOW:
        return True
    if abs(turn) < _SLIGHT or arm < _LONG_ARM:
        return False
    return not (
        0.4 < _turn(vertices, n - 1, closed)[0] / turn < 2.5
        or 0.4 < _turn(vertices, n + 1, closed)[0] / turn < 2.5
    )


@kernel
def _merge(corners: Doubles) -> Doubles:
    """Replace each huddle of corners, given in order of x, by its mean. Two ends stay apart."""
    parents = np.arange(len(corners))
    for one in range(len(corners)):
        other = one + 1
        while other < len(corners) and corners[other, 0] - corners[one, 0] <= _SAME_CORNER:
            dx, dy = corners[other, 0] - corners[one, 0], corners[other, 1] - corners[one, 1]
            if dx * dx + dy * dy <= _SAME_CORNER**2 and corners[one, 2] != END != corners[other, 2]:
                join(parents, one, other)
            other += 1
    huddles = number_sets(parents)
    merged = np.zeros((huddles.max() + 1 if len(huddles) else 0, 4))
    members = np.zeros(len(merged))
    for corner, huddle in zip(corners, huddles):  # noqa: B905 (numba has no strict zip)
        members[huddle] += 1
        for axis in range(2):
            merged[huddle, axis] += (corner[axis] - merged[huddle, axis]) / members[huddle]
        merged[huddle, 2], merged[huddle, 3] = max(merged[huddle, 2], corner[2]), corner[3]
    return merged
