"""An example's ink as a whole: its pen, its directions and tips, and whether it is too plain."""

import cv2
import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Ink
from ridgefind.engine.regions import runs as rle
from ridgefind.engine.regions.strokes import free_ends, strokes_of

_FILL = 0.11  # of the size: ink this deep is a fill, and says nothing of the pen
_PARALLEL = np.radians(5)
_DIRECTIONS = 4  # how many of the commonest stroke directions may be the upright one
_LEAD_VOTES = 3  # further votes for a stroke that ends freely, since it may be a lead
_ROUND = 0.7  # a shape this wide for its length may be a ring, whose strokes point every way
_TEETH = 0.3  # pens of blur: more steadies the leads, and rounds the corners off
_HAIRLINE = 5  # pixels; ink that fits in so narrow a strip is a bare line, even if dashed


def distance_to(ink: Ink) -> Floats:
    """Each pixel's distance to the nearest ink; very large if there is none."""
    if not ink.any():
        return np.full(ink.shape, 1e6, np.float32)
    return np.asarray(cv2.distanceTransform((ink == 0).view(np.uint8), cv2.DIST_L2, 5), np.float32)


def morphed(ink: Ink, operation: int, shape: tuple[int, int]) -> Ink:
    """One of OpenCV's morphological operations, with a rectangle of this height and width."""
    return np.asarray(cv2.morphologyEx(ink, operation, np.ones(shape, np.uint8)), np.uint8)


def resampled(ink: Ink, matrix: Doubles, size: tuple[int, int], level: float = 0.5) -> Ink:
    """Move ink by a 2 × 3 `matrix`, keeping the pixels that are more than `level` covered."""
    grey, zoom = ink * np.uint8(255), float(np.hypot(*matrix[:, 0]))
    if zoom < 0.8:
        grey = np.asarray(cv2.GaussianBlur(grey, (0, 0), 0.35 / zoom), np.uint8)
    centred = np.column_stack([matrix[:, :2], matrix @ (0.5, 0.5, 1) - 0.5])
    return (cv2.warpAffine(grey, centred, size) > 255 * level).view(np.uint8)


def smoothed(ink: Ink, pen: float) -> Ink:
    """Without the teeth that turning leaves on an edge. Hairlines and narrow gaps are kept."""
    blurred = cv2.GaussianBlur(ink * np.uint8(255), (0, 0), _TEETH * pen)
    smooth = (blurred > 127).view(np.uint8)
    reach = 1.5 * _TEETH * pen
    return (smooth | ink & (distance_to(smooth) > reach)) & (
        ink | (distance_to(1 - smooth) <= reach)
    )


def pen_of(ink: Ink) -> float:
    """The width of the thinner strokes, from the shorter runs across and down, fills aside."""
    size = max(cv2.boundingRect(ink)[2:])
    depth = max(_FILL * size, 3)
    lines = ink & (distance_to((_depths(ink) > depth).view(np.uint8)) > depth + 1)
    runs = [rle.ink_runs(rle.canvas_of(view)) for view in (lines, lines.T)]
    lengths = np.sort(np.concatenate([each[:, 2] - each[:, 1] for each in runs]))
    outline = max(_FILL * size / 2, 1)  # a likely pen, for a shape that is nearly all fill
    if len(lengths) < size / 4:
        return outline
    pen = float(lengths[len(lengths) // 10 : len(lengths) // 2 + 1].mean())
    return pen if 4 * lines.sum() > ink.sum() else max(pen, outline)


def is_plain(ink: Ink) -> bool:
    """Whether ink is one dot, block or line: solid, and no wider than the widest disc in it."""
    points = cv2.findNonZero(ink)
    hull = cv2.convexHull(points)
    narrowest = min(cv2.minAreaRect(hull)[1]) + 1
    solid = len(points) >= 0.99 * cv2.contourArea(hull) or narrowest <= _HAIRLINE
    return bool(solid and narrowest <= 2.3 * _depths(ink).max() + 1.5)


def stroke_angles(ink: Ink) -> list[float]:
    """The commonest directions of the strokes, in degrees from −45 to 45."""
    lines, corners = strokes_of(ink)
    ending = [free_ends(lines, corners)[:, 2:]] * _LEAD_VOTES
    spans = np.vstack([lines[:, 2:] - lines[:, :2], *ending]) @ (1, -1j)
    turns, votes = (spans / abs(spans).clip(1e-9)) ** 4, abs(spans) ** 2
    longest = np.argsort(-votes, kind="stable")[:200]
    turns, votes = turns[longest], votes[longest]
    agree = (turns[:, None] * turns.conj()).real > np.cos(4 * _PARALLEL)
    directions: list[complex] = []
    while len(directions) < _DIRECTIONS and votes.any():
        members = agree[(agree @ votes).argmax()]
        directions.append(votes[members] @ turns[members])
        votes[members] = 0
    sides = cv2.minAreaRect(cv2.findNonZero(ink))[1]
    if not directions or min(sides) > _ROUND * max(sides):  # its stub sticks out farthest
        points = cv2.findNonZero(ink).reshape(-1, 2) @ (1, -1j)
        points -= points.mean()
        tip = points[abs(points) > abs(points).max() - 1.5]
        directions.append(((tip / abs(tip).clip(1e-9)) ** 4).sum())
    angles = np.angle(directions, deg=True) / 4
    return np.where(abs(angles) > 1, angles, 0).tolist()


def tips_of(ink: Ink, least: float) -> Ink:
    """The tips of the strokes, longer than `least`, that end in paper."""
    ends = free_ends(*strokes_of(ink))
    x, y = ends[np.hypot(ends[:, 2], ends[:, 3]) > least, :2].astype(int).T
    tips = np.zeros_like(ink)
    tips[y, x] = 1
    return tips


def _depths(ink: Ink) -> Floats:
    return distance_to(1 - np.pad(ink, 1))[1:-1, 1:-1]
