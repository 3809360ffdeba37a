"""Which boxes stand for the same thing on a sheet, and which lie inside a polygon."""

import math
import statistics
from collections.abc import Sequence

import cv2
import numpy as np

from ridgefind.engine.arrays import Box, Doubles, Flags

Point = tuple[float, float]

_NESTED = 2.2  # a box this many times smaller than another is a separate thing inside it
_ALIKE = 1.5  # the boxes of one symbol differ in size by less, at any angle


def centre(box: Box) -> Point:
    """The middle of a box."""
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def size(box: Box) -> float:
    """The longer side of a box."""
    return max(box[2] - box[0], box[3] - box[1])


def corners(box: Box) -> tuple[Point, ...]:
    """A box as a polygon."""
    x0, y0, x1, y1 = box
    return (x0, y0), (x1, y0), (x1, y1), (x0, y1)


def overlaps(box: Box, others: Sequence[Box] | Doubles) -> Doubles:
    """The intersection over union of a box with each other one, or 0 if that is another spot.

    Two boxes are one spot if they are of a like size and each holds the other's centre.
    """
    one, many = np.array(box), np.asarray(others, float).reshape(-1, 4)
    own, sides = one[2:] - one[:2], many[:, 2:] - many[:, :2]
    apart = np.abs(many[:, :2] + many[:, 2:] - one[:2] - one[2:])  # twice the centres' distance
    ratio = sides.max(axis=1) / own.max()
    same = (apart <= np.minimum(own, sides)).all(axis=1) & (ratio < _NESTED) & (ratio > 1 / _NESTED)
    shared = (np.minimum(one[2:], many[:, 2:]) - np.maximum(one[:2], many[:, :2])).prod(axis=1)
    return np.where(same, shared / (own.prod() + sides.prod(axis=1) - shared), 0)


def same_spot(box: Box, others: Sequence[Box] | Doubles) -> int | None:
    """Which of the other boxes is the same spot as this one, if any is."""
    shares = overlaps(box, others)
    return int(shares.argmax()) if shares.any() else None


def touches(box: Box, others: Sequence[Box]) -> bool:
    """Whether a box has any part in common with one of the others."""
    return any(
        x0 < box[2] and y0 < box[3] and box[0] < x1 and box[1] < y1 for x0, y0, x1, y1 in others
    )


def clicked(point: Point, candidates: Sequence[Box], usual: Sequence[Box]) -> Box:
    """The first candidate that a click is well inside, of those as large as the `usual` boxes.

    If there is none, it is a square round the click with their area, since the angle is not known.
    """
    length = statistics.median(map(size, usual))
    for box in candidates:
        is_near = math.dist(point, centre(box)) < size(box) / 2 and touches((*point, *point), [box])
        if is_near and 1 / _ALIKE < size(box) / length < _ALIKE:
            return box
    half = statistics.median(enclosed(corners(box)) for box in usual) ** 0.5 / 2
    return point[0] - half, point[1] - half, point[0] + half, point[1] + half


def inside(polygon: Sequence[Point], boxes: Sequence[Box]) -> Flags:
    """Whether each box has its centre in a polygon or on its edge."""
    outline = np.array(polygon, np.float32)
    return np.array([cv2.pointPolygonTest(outline, centre(box), False) >= 0 for box in boxes], bool)


def enclosed(polygon: Sequence[Point]) -> float:
    """The area of a polygon."""
    return cv2.contourArea(np.array(polygon, np.float32))


def distinct(boxes: Sequence[Box]) -> list[Box]:
    """The first box at each spot, in plain floats."""
    kept: list[Box] = []
    for x0, y0, x1, y1 in boxes:
        if same_spot((x0, y0, x1, y1), kept) is None:
            kept.append((float(x0), float(y0), float(x1), float(y1)))
    return kept
