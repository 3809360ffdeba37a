"""Tables over the template's frame, from which a search reads the edge nearest to any place."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Floats
from ridgefind.engine.kernels import borrowing

BINS = 16  # directions of an edge's normal

# The columns of a point: its place, its outward normal, the chance that it is part of the symbol,
# and its kind. A lead runs out of the example's box, and a mark is a letter or a small, loose part.
X, Y, NORMAL_X, NORMAL_Y, WEIGHT, KIND = range(6)
BODY, LEAD, MARK = range(3)

_KEY_REACHES = (4.2, 2.4)  # units within which an edge is near a key point, and very near


class Field(NamedTuple):
    """Edge points, with a table of the nearest to each place and direction, or −1 for none."""

    points: Floats
    nearest: NDArray[np.int16]  # (rows, columns, BINS)
    left: float
    top: float
    cell: float
    step: float  # between neighbouring points
    busiest: int  # the most edges that a large copy and its surroundings may have


def field_of(
    points: Floats, step: float, low: complex, high: complex, reach: float, edges: int
) -> Field:
    """The field from one corner to another, in which a point is found from `reach` units away."""
    cell = reach / 5
    shape = int((high - low).imag / cell) + 1, int((high - low).real / cell) + 1, BINS
    field = Field(
        points, np.full(shape, -1, np.int16), low.real, low.imag, cell, step, 400 + 6 * edges
    )
    _fill_nearest(field, np.full(shape, reach**2, np.float32), reach)
    return field


def nearby_keys(field: Field, keys: Floats) -> NDArray[np.uint64]:
    """For each entry of a field, a bit for each of 32 points that is near, and one if very near."""
    rows, columns, _ = field.nearest.shape
    x = field.left + field.cell * (np.arange(columns, dtype=np.float32)[:, None] + 0.5) - keys[:, X]
    y = (
        field.top
        + field.cell * (np.arange(rows, dtype=np.float32)[:, None, None] + 0.5)
        - keys[:, Y]
    )
    angles = np.arange(BINS)[:, None] * 2 * np.pi / BINS
    facing = np.cos(angles) * keys[:, NORMAL_X] + np.sin(angles) * keys[:, NORMAL_Y]
    places = np.dstack([x * x + y * y < reach**2 for reach in _KEY_REACHES])
    ways = np.hstack([facing > 0.72, facing > 0.85])
    near, along = (np.packbits(each, axis=-1).view(np.uint64) for each in (places, ways))
    return near & along[:, 0]


def hull_depths(field: Field, body: Floats) -> Floats:
    """For each cell of a field, how far it lies outside the convex hull of some points."""
    corners = (body[:, :2] - (field.left, field.top)) / field.cell
    inside = np.zeros(field.nearest.shape[:2], np.uint8)
    cv2.fillConvexPoly(inside, cv2.convexHull(corners.astype(np.int32)), (1,))
    outward, inward = (cv2.distanceTransform(each, cv2.DIST_L2, 3) for each in (1 - inside, inside))
    return np.asarray((outward - inward) * field.cell, np.float32)


def closeness(field: Field, places: np.ndarray, normals: np.ndarray, tolerance: float) -> Floats:
    """From 1 for each complex place and normal that lies on one of the field's edges, down to 0."""
    rows, columns, _ = field.nearest.shape
    cells = (places - complex(field.left, field.top)) / field.cell
    facing = np.rint(np.angle(normals) * (BINS / (2 * np.pi))).astype(int) % BINS
    nearest = field.nearest[
        cells.imag.astype(int).clip(0, rows - 1),
        cells.real.astype(int).clip(0, columns - 1),
        facing,
    ]
    ends = field.points[:, :4].copy().view(np.complex64)[nearest]
    apart = (places - ends[..., 0]) * ends[..., 1].conj()
    squares = apart.real**2 + (abs(apart.imag) - 0.7 * field.step).clip(0) ** 2
    squares += 12 * (0.94 - (normals * ends[..., 1].conj()).real).clip(0)
    return (1 - squares / tolerance**2).clip(0) * (nearest >= 0)


@borrowing
def _fill_nearest(field: Field, squares: Floats, reach: float) -> None:
    """Enter each point in the cells round it. A doubtful point counts as a little farther off."""
    points, (rows, columns, _) = field.points, field.nearest.shape
    cells = int(reach / field.cell) + 1
    for point in range(len(points)):
        x, y = (
            (points[point, X] - field.left) / field.cell,
            (points[point, Y] - field.top) / field.cell,
        )
        facing = np.arctan2(points[point, NORMAL_Y], points[point, NORMAL_X]) * BINS / (2 * np.pi)
        for turn in range(round(facing) - 2, round(facing) + 3):
            handicap = (0.9 * (turn - facing)) ** 2 + 0.5 * (1 - points[point, WEIGHT])
            for row in range(max(int(y) - cells, 0), min(int(y) + cells + 1, rows)):
                for column in range(max(int(x) - cells, 0), min(int(x) + cells + 1, columns)):
                    square = ((column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2) * field.cell**2
                    if square + handicap < squares[row, column, turn % BINS]:
                        squares[row, column, turn % BINS] = square + handicap
                        field.nearest[row, column, turn % BINS] = point
