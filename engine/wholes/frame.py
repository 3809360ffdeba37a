"""From a whole image's ink to a square picture that is free of its place and size.

The frame follows the convex hull, which a broken or a bent line hardly moves. Its radius lies
between the farthest ink and the hull's spread, and a slim shape is widened part of the way to a
round one, so that proportions count for less. Every step turns and mirrors with the ink.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Doubles, Floats, Ink
from ridgefind.engine.wholes.speckle import despeckle

SIDE = 120  # A framed picture is this many pixels wide.
RIM = 12  # Only the tips of a spiky shape reach its outermost pixels.

_WORKING_SIDE = 768  # Larger ink is first reduced to this, which saves time but merges hairlines.
_DUST_SHARE = 0.01  # Specks to one side are dust if they hold at most this share of the ink.
_DUST_MARGIN = 0.1  # They are cut off if they add at least this share to the length.
_WIDENING = 0.35  # At 0 proportions are kept, and at 1 every hull becomes as wide as it is long.
_SLIMMEST = 0.01  # This share of the larger variance is added to both, so a line stays a line.
_REACH_SHARE = 0.5  # The farthest ink has this weight in the radius. More follows a long lead.
_SPREADS = 1.75  # A typical hull's radius is this many times its radius of gyration.
_MARGIN = 1.12  # The frame is this much larger than the symbol, to leave room for bending.


def cleaned(ink: Ink) -> Ink:
    """The ink without speckle or dust, cut to its box and at a working size. Empty if blank."""
    ink = _cropped(ink)
    factor = -(-max(ink.shape) // _WORKING_SIDE)
    if factor > 1:
        ink = _cropped(_reduced(ink, factor))
    if not ink.size:
        return ink
    if _has_lone_pixel(ink):
        ink = _cropped(despeckle(ink))
    rows, columns = (cv2.reduce(ink, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S) for axis in (1, 0))
    return _cropped(ink[_without_dust(rows.ravel()), _without_dust(columns.ravel())])


def _without_dust(counts: NDArray[Any]) -> slice:
    """The rows or columns that are left when far specks are cut off, given the ink in each."""
    margins = []
    for inward in (counts, counts[::-1]):
        before = inward.cumsum()
        gaps = np.flatnonzero(inward[: before.searchsorted(_DUST_SHARE * before[-1])] == 0)
        margins.append(gaps[-1] if len(gaps) and gaps[-1] > _DUST_MARGIN * len(counts) else 0)
    return slice(margins[0], len(counts) - margins[1])


def _cropped(ink: Ink) -> Ink:
    x, y, width, height = cv2.boundingRect(ink)
    return ink[y : y + height, x : x + width]


def _reduced(ink: Ink, factor: int) -> Ink:
    """Reduce by `factor`. A block is ink if it holds as much as a hairline across it would."""
    height, width = (-(-length // factor) for length in ink.shape)
    strips = np.zeros((height, width * factor), np.min_scalar_type(factor))
    for offset in range(factor):
        rows = ink[offset::factor]
        strips[: len(rows), : rows.shape[1]] += rows
    counts = np.zeros((height, width), np.int32)
    for offset in range(factor):
        counts += strips[:, offset::factor]
    return (counts >= max(min(factor, counts.max() // 2), 1)).view(np.uint8)


def _has_lone_pixel(ink: Ink) -> bool:
    around = cv2.boxFilter(ink, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    return bool(((around == 1).view(np.uint8) & ink).any())


def _hull(ink: Ink) -> Floats:
    """The corners (n, 2) of the convex hull of the ink's pixels, each taken as a square."""
    flags = ink.view(bool)
    rows = np.flatnonzero(flags.any(axis=1))
    ends = np.stack([flags.argmax(axis=1), ink.shape[1] - flags[:, ::-1].argmax(axis=1)])[:, rows]
    corners = np.empty((2, 2, len(rows), 2), np.float32)
    corners[..., 0], corners[0, ..., 1], corners[1, ..., 1] = ends, rows, rows + 1
    return np.asarray(cv2.convexHull(corners.reshape(-1, 2)), np.float32).reshape(-1, 2)


def second_moments(shape: Floats) -> tuple[Doubles, Doubles]:
    """The centroid and the covariance of a picture, or of a polygon given as (corners, 2)."""
    moments = cv2.moments(shape)
    x, y, xx, xy, yy = (moments[n] / moments["m00"] for n in ("m10", "m01", "mu20", "mu11", "mu02"))
    return np.array([x, y]), np.array([[xx, xy], [xy, yy]])


def widening(covariance: Doubles, share: float) -> Doubles:
    """The symmetric matrix that stretches a shape's short axis `share` of the way to its long."""
    variances, axes = np.linalg.eigh(covariance)
    stretches = ((1 + _SLIMMEST) / (variances / variances[1] + _SLIMMEST)) ** (share / 2)
    return (axes * stretches) @ axes.T


def _to_unit_disc(ink: Ink) -> tuple[Doubles, Doubles]:
    """The frame's centre, and the symmetric matrix that takes offsets from it to the unit disc."""
    hull = _hull(ink)
    centre, covariance = second_moments(hull)
    widen = widening(covariance, _WIDENING)
    reach = np.hypot(*((hull - centre) @ widen).T).max()
    spread = _SPREADS * np.trace(widen @ covariance @ widen) ** 0.5
    return centre, widen / (_MARGIN * reach**_REACH_SHARE * spread ** (1 - _REACH_SHARE))


def framed(ink: Ink) -> Bytes:
    """Cleaned ink as a (SIDE, SIDE) picture, from 0 for paper to 255 for ink."""
    ink = np.ascontiguousarray(ink)
    centre, linear = _to_unit_disc(ink)
    linear *= SIDE / 2 - RIM
    step = int(2 / np.trace(linear)) + 1  # ink pixels to average, so that no hairline is missed
    padded = cv2.copyMakeBorder(ink * np.uint8(255), *(step,) * 4, cv2.BORDER_CONSTANT)
    smooth = cv2.blur(padded, (step, step), anchor=(0, 0), borderType=cv2.BORDER_CONSTANT)
    shift = (SIDE - 1) / 2 - linear @ (centre + step / 2)
    return np.asarray(cv2.warpAffine(smooth, np.column_stack([linear, shift]), (SIDE, SIDE)))
