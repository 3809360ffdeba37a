"""The rules that place a region's disc, alike in an example and on a sheet whatever the pose.

A small part, such as a stray letter, is *minor*: it shows only in the discs that it anchors, so
that it spoils no neighbour's. Each stroke and corner has a group, which is 0 unless it is minor.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Flags, Ints
from ridgefind.engine.kernels import kernel, put
from ridgefind.engine.regions import runs as rle
from ridgefind.engine.regions.edges import Contours
from ridgefind.engine.regions.mending import mended
from ridgefind.engine.regions.parts import Parts, split
from ridgefind.engine.regions.runs import BORDER
from ridgefind.engine.regions.skeleton import thin
from ridgefind.engine.regions.strokes import Strokes, trace

MINOR_SIZE = 30.0  # pixels

_LOOP_RADIUS = 2.3  # × its root-mean-square radius: the loop and the stubs of its leads
_PART_RADIUS = 1.9  # likewise: the part and no more
_HOLE_RADIUS = 1.8  # likewise: the outline of a hole
_LEAST_HOLE = 40.0  # square pixels
_NARROWEST = 0.04  # of a loop's spread, added to both its axes: room for those stubs
_PAIR_RADIUS = 0.85  # × the distance between the corners
_RADII = (5.0, 1500.0)  # pixels
_PAIR_DISTANCES = (9.0, 220.0)  # pixels
_BETWEEN = 1  # other corners allowed between a pair; each one more adds half again to the index
_NEIGHBOURS = 12  # how many of a corner's nearest are tried as its partner
_CORNERED_SIZE = 17.0  # pixels; a smaller part has no corners worth pairing
_CIRCLE = (1.0, 0.0, 1.0)


class Figure(NamedTuple):
    """Strokes, and the discs on them, in the coordinates of a canvas."""

    lines: Doubles
    line_groups: Ints
    discs: Doubles  # x, y, radius, a pair's direction (or NaN), and the ellipse that shows
    anchors: Ints  # (discs, 2): the groups that each one shows
    worn: bool = False  # whether the lines had to be mended
    bare: bool = False  # whether each disc shows one hole's outline, and nothing else


def find_discs(parts: Parts, chosen: Flags, *, pairs: bool = True, mend: bool = True) -> Figure:
    """Discs on the loops of the chosen parts, round the parts, and between their corners."""
    skeleton = parts.drawn(chosen)
    pixels = rle.pixels_of(parts.runs[chosen[parts.of_run]], skeleton.shape[1])
    strokes = trace(skeleton, thin(skeleton, pixels))
    if mend and (ink := mended(parts, chosen, strokes)) is not None:
        parts = split(ink)
        return find_discs(parts, np.ones(len(parts.sizes), bool), pairs=pairs, mend=False)._replace(
            worn=True
        )
    minor = parts.sizes < min(MINOR_SIZE, parts.sizes.max(initial=0) / 2)
    groups = np.where(minor, np.arange(1, len(minor) + 1), 0)
    rules = [_on_loops(parts, skeleton), _round_parts(parts, chosen)]
    if pairs:
        rules.append(_between_corners(parts, strokes, groups))
    discs, anchors = (np.vstack(column) for column in zip(*rules, strict=True))
    kept = (discs[:, 2] >= _RADII[0]) & (discs[:, 2] <= _RADII[1])
    return Figure(
        strokes.lines, groups[parts.at(strokes.line_pixels)], discs[kept], groups[anchors[kept]]
    )


def hole_discs(contours: Contours, chosen: Flags, pen: float) -> Figure:
    """A disc on the convex hull of each hole among the chosen edges, blind to all else."""
    kept = np.flatnonzero(chosen & (contours.areas[contours.polygons] < -_LEAST_HOLE))
    outlines = np.split(
        contours.lines[kept, :2], np.flatnonzero(np.diff(contours.polygons[kept])) + 1
    )
    hulls = [cv2.convexHull(each)[:, 0] for each in outlines if len(each) > 2]
    counts = np.array([len(each) for each in hulls], np.int64)
    holes, corners = np.repeat(np.arange(len(hulls)), counts), np.vstack([np.zeros((0, 2)), *hulls])
    following = np.arange(len(holes)) + 1
    following[np.cumsum(counts) - 1] -= counts
    lines = np.hstack([corners, corners[following]])
    lengths = np.hypot(*(corners[following] - corners).T)
    middles = lines.view(complex).mean(axis=1)

    def mean(values: Doubles) -> Doubles:
        return np.bincount(holes, lengths * values) / np.bincount(holes, lengths)

    centres = mean(middles.real) + 1j * mean(middles.imag)
    spreads = np.sqrt(mean(abs(middles - centres[holes]) ** 2 + lengths**2 / 12))
    radii = _HOLE_RADIUS * (spreads + pen / 2)
    discs = _discs(centres[:, None].view(float) + BORDER, radii, np.nan, _CIRCLE)
    small = np.flatnonzero(radii <= _RADII[1])
    anchors = np.column_stack([small, small]) + 1
    return Figure(lines + BORDER, holes + 1, discs[small], anchors, bare=True)


def _discs(
    centres: Doubles,
    radii: Doubles,
    directions: Doubles | float,
    ellipses: Doubles | tuple[float, ...],
) -> Doubles:
    discs = np.empty((len(radii), 7))
    discs[:, :2], discs[:, 2], discs[:, 3], discs[:, 4:] = centres, radii, directions, ellipses
    return discs


def _on_loops(parts: Parts, skeleton: Bytes) -> tuple[Doubles, Ints]:
    """A narrow loop would share its disc with whatever lies alongside, so only an ellipse shows.

    That is (a, b, c) such that au² + 2buv + cv² < 1 within the unit disc.
    """
    gaps = rle.paper_runs(rle.ink_runs(skeleton), *skeleton.shape)
    of_gap = rle.connect(gaps, 0)
    loops = rle.moments(gaps, of_gap)[1:]  # the first is the paper outside
    first = gaps[np.flatnonzero(np.diff(np.maximum.accumulate(of_gap))) + 1].astype(np.int64)
    rims = parts.at(first[:, 0] * skeleton.shape[1] + first[:, 1] - 1)
    xx, xy, yy = loops[:, 3:].T
    radii = _LOOP_RADIUS * np.sqrt(xx + yy)
    xx, yy = xx + _NARROWEST * (xx + yy), yy + _NARROWEST * (xx + yy)
    major = (xx + yy) / 2 + np.hypot((xx - yy) / 2, xy)
    ellipses = np.column_stack([yy, -xy, xx]) * (major / (xx * yy - xy * xy))[:, None]
    return _discs(loops[:, 1:3], radii, np.nan, ellipses), np.column_stack([rims, rims])


def _round_parts(parts: Parts, chosen: Flags) -> tuple[Doubles, Ints]:
    moments, own = parts.moments[chosen], np.flatnonzero(chosen)
    radii = _PART_RADIUS * np.sqrt(moments[:, 3] + moments[:, 5])
    return _discs(moments[:, 1:3], radii, np.nan, _CIRCLE), np.column_stack([own, own])


def _between_corners(parts: Parts, strokes: Strokes, groups: Ints) -> tuple[Doubles, Ints]:
    owners = parts.at(strokes.corner_pixels)
    paired = np.flatnonzero(parts.sizes[owners] >= _CORNERED_SIZE)
    paired = paired[np.argsort(strokes.corners[paired, 0], kind="stable")]
    points, owners = strokes.corners[paired, :2], owners[paired]
    keys = np.unique(_pairs(points, groups[owners]) @ (len(points), 1))
    pairs = np.column_stack(np.divmod(keys, max(len(points), 1)))
    dx, dy = (points[pairs[:, 1]] - points[pairs[:, 0]]).T
    radii = _PAIR_RADIUS * np.hypot(dx, dy)
    return _discs(points[pairs].mean(axis=1), radii, np.arctan2(-dy, dx), _CIRCLE), owners[pairs]


@kernel
def _pairs(points: Doubles, groups: Ints) -> Ints:
    """Corners, given in order of x, that have few others in the circle that they span.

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
