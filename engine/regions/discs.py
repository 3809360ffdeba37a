"""The rules that place a region's disc, alike in an example and on a sheet whatever the pose.

A small part, such as a stray letter, is *minor*: it shows only in the discs that it anchors, so
that it spoils no neighbour's. Each stroke and corner has a group, which is 0 unless it is minor.
"""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Ints
from ridgefind.engine.kernels import kernel, put
from ridgefind.engine.regions import runs as rle
from ridgefind.engine.regions.parts import Parts
from ridgefind.engine.regions.skeleton import thin
from ridgefind.engine.regions.strokes import Strokes, trace

MINOR_SIZE = 30.0  # pixels

_LOOP_RADIUS, _PART_RADIUS = 2.3, 1.9  # × the root-mean-square radius: the shape and a little more
_NARROWEST = 0.04  # of a loop's spread, added to both its axes: room for the stubs of leads
_PAIR_RADIUS = 0.85  # × the distance between the corners
_RADII = (5.0, 1500.0)  # pixels, of loops and parts
_PAIR_DISTANCES = (9.0, 220.0)  # pixels
_BETWEEN = 1  # other corners allowed between a pair; each one more adds half again to the index
_NEIGHBOURS = 12  # how many of a corner's nearest are tried as its partner
_CORNERED_SIZE = 17.0  # pixels; a smaller part has no corners worth pairing


class Figure(NamedTuple):
    """Strokes, and the discs on them."""

    strokes: Strokes
    line_groups: Ints
    discs: Doubles  # x, y, radius, a pair's direction (or NaN), and the ellipse that shows
    anchors: Ints  # (discs, 2): the groups that each one shows


def find_discs(parts: Parts, chosen: Flags, minor: Flags) -> Figure:
    """Discs on the loops of the chosen parts, round the parts, and between their corners."""
    canvas, width = parts.drawn(chosen), parts.canvas.shape[1]
    strokes = trace(canvas, thin(canvas, rle.pixels_of(parts.runs[chosen[parts.of_run]], width)))
    starts = parts.runs[:, 0].astype(np.int64) * width + parts.runs[:, 1]
    groups = np.where(minor, np.arange(1, len(minor) + 1), 0)

    def part_at(pixels: Ints) -> Ints:
        return parts.of_run[np.searchsorted(starts, pixels, "right") - 1]

    gaps = rle.paper_runs(rle.ink_runs(canvas), *canvas.shape)
    of_gap = rle.connect(gaps, 0)
    loops = rle.moments(gaps, of_gap)[1:]  # the first is the paper outside
    first = gaps[np.flatnonzero(np.diff(np.maximum.accumulate(of_gap))) + 1].astype(np.int64)
    rims = groups[part_at(first[:, 0] * width + first[:, 1] - 1)]

    owners = part_at(strokes.corner_pixels)
    paired = np.flatnonzero(parts.sizes[owners] >= _CORNERED_SIZE)
    paired = paired[np.argsort(strokes.corners[paired, 0], kind="stable")]
    points, point_groups = strokes.corners[paired, :2], groups[owners[paired]]
    pairs = np.unique(_pairs(points, point_groups) @ (len(points), 1))
    pairs = np.stack(np.divmod(pairs, max(len(points), 1)), axis=1)
    dx, dy = (points[pairs[:, 1]] - points[pairs[:, 0]]).T

    centres = np.vstack([loops[:, 1:3], parts.moments[chosen, 1:3], points[pairs].mean(axis=1)])
    spreads = np.vstack([_LOOP_RADIUS**2 * loops, _PART_RADIUS**2 * parts.moments[chosen]])
    round_radii = np.sqrt(spreads[:, 3] + spreads[:, 5])
    radii = np.hstack([round_radii, _PAIR_RADIUS * np.hypot(dx, dy)])
    directions = np.hstack([np.full(len(round_radii), np.nan), np.arctan2(-dy, dx)])
    anchors = np.vstack(
        [np.hstack([rims, groups[chosen]])[:, None].repeat(2, 1), point_groups[pairs]]
    )
    kept = (radii >= _RADII[0]) & (radii <= _RADII[1])
    ellipses = np.vstack([_ellipses(loops), np.tile((1.0, 0.0, 1.0), (len(radii) - len(loops), 1))])
    discs = np.column_stack([centres, radii, directions, ellipses])
    return Figure(strokes, groups[part_at(strokes.line_pixels)], discs[kept], anchors[kept])


def _ellipses(loops: Doubles) -> Doubles:
    """(a, b, c) such that au² + 2buv + cv² < 1 fits each loop within its unit disc.

    A long, narrow loop would otherwise share its disc with whatever lies alongside.
    """
    xx, xy, yy = loops[:, 3:].T
    xx, yy = xx + _NARROWEST * (xx + yy), yy + _NARROWEST * (xx + yy)
    major = (xx + yy) / 2 + np.hypot((xx - yy) / 2, xy)
    return np.column_stack([yy, -xy, xx]) * (major / (xx * yy - xy * xy))[:, None]


@kernel
def _pairs(points: Doubles, groups: Ints) -> Ints:
    """Corners, given in order of x, that have few others in the circle of which they are a diameter.

    A minor part pairs only with itself and with its very nearest neighbours.
    """
    pairs, count = np.empty((2 * len(points) * _NEIGHBOURS, 2), np.int64), 0
    near, squares = np.empty(_NEIGHBOURS + 1, np.int64), np.empty(_NEIGHBOURS + 1)
    for one in range(len(points)):
        for rank in range(_nearest(points, groups, one, near, squares)):
            other, between = near[rank], 0
            for third in near[:rank]:
                to_one = points[third, 0] - points[one, 0], points[third, 1] - points[one, 1]
                to_other = points[third, 0] - points[other, 0], points[third, 1] - points[other, 1]
                # A little less than the circle, so that a rectangle's corners are surely outside.
                between += to_one[0] * to_other[0] + to_one[1] * to_other[1] < -0.05 * squares[rank]
            allowed = _BETWEEN if groups[one] == groups[other] else 0
            if between <= allowed and squares[rank] >= _PAIR_DISTANCES[0] ** 2:
                put(pairs, count, (min(one, other), max(one, other)))
                count += 1
    return pairs[:count]


@kernel
def _nearest(points: Doubles, groups: Ints, one: int, near: Ints, squares: Doubles) -> int:
    """Fill in a corner's nearest neighbours and their squared distances, and return how many."""
    found, limit = 0, _PAIR_DISTANCES[1] ** 2
    if groups[one]:
        limit = MINOR_SIZE**2
    for step in (-1, 1):
        other = one + step
        while 0 <= other < len(points) and (points[other, 0] - points[one, 0]) ** 2 < limit:
            square = (points[other, 0] - points[one, 0]) ** 2 + (
                points[other, 1] - points[one, 1]
            ) ** 2
            if square < limit and (groups[one] or not groups[other]):
                place = found
                while place and squares[place - 1] > square:
                    near[place], squares[place] = near[place - 1], squares[place - 1]
                    place -= 1
                near[place], squares[place] = other, square
                found = min(found + 1, _NEIGHBOURS)
                if found == _NEIGHBOURS:
                    limit = squares[found - 1]
            other += step
    return found
