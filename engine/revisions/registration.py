"""Image registration: the affine map that lays one version of a sheet on another.

A rough map is found on reduced pictures, by phase correlation or by SIFT features, and improved by
maximising their correlation (ECC). Small patches round corners are then matched at full resolution.
They fix the map to a fraction of a pixel, and show where the paper of a scan has stretched.

Maps are 3 × 3 matrices on a pixel's (column, row).
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Doubles, Floats, Ink

_OVERVIEW = 1400  # A reduced picture is at most this long. A longer one has finer features.
_ECC_SIDES = (128, 512)  # The first size reaches far, and the second is exact.
_ECC_STEPS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-4)
_SETTLED = 0.97  # Once the correlation is this high, no other rough map is tried.
_MOST_STRETCH = 1.03  # If one axis is stretched by more, that is an edit and not a scanner's fault.
_MOST_ZOOM = 6.0  # One version may be this many times as large as the other.
_FEATURES = 3000
_DISTINCT = 0.8  # This is Lowe's ratio between a feature's best match and its second best.
_CORNERS = 300  # This many patches are matched at full resolution.
_PATCH = 96  # Each is this many pixels wide.
_SAME_PATCH = 0.75  # A patch with less correlation is taken to have been edited.
_PEAK = 0.1  # Its peak must stand out by this much, since a plain line fits all along itself.
_NEIGHBOURS = 11  # The local stretch is the median of this many patches, so an edit is outvoted.
_BAND_PIXELS = 1 << 24  # A large sheet is reduced this many pixels at a time.


class Registration(NamedTuple):
    """How the old ink lies on the new."""

    matrix: Doubles  # from old pixels to new ones
    anchors: Doubles  # (n, 2): the places on the new sheet where a patch was matched
    residuals: Doubles  # (n, 2): how far each lay from where `matrix` puts it

    def near(self, point: tuple[float, float]) -> Doubles:
        """The map that holds round one point of the new sheet."""
        if len(self.anchors) < _NEIGHBOURS:
            return self.matrix
        nearest = np.argsort(np.hypot(*(self.anchors - point).T))[:_NEIGHBOURS]
        return shift(*np.median(self.residuals[nearest], axis=0)) @ self.matrix


def shift(x: float, y: float) -> Doubles:
    """The map that moves every point by (x, y)."""
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)


def mapped(matrix: NDArray[Any], points: NDArray[Any]) -> Doubles:
    """Points (n, 2) under a map."""
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def zoom_of(matrix: Doubles) -> float:
    """The factor by which a map enlarges lengths."""
    return math.sqrt(abs(np.linalg.det(matrix[:2, :2])))


def window(ink: Ink, matrix: Doubles, left: int, top: int, side: int) -> Bytes:
    """A square of the mapped ink, from 0 for paper to 255 for ink."""
    to_window = shift(-left, -top) @ matrix
    square = np.array([[-2, -2], [side + 2, -2], [-2, side + 2], [side + 2, side + 2]])
    corners = mapped(np.linalg.inv(to_window), square)
    x0, y0 = np.maximum(np.floor(corners.min(axis=0)) - 1, 0).astype(int)
    x1, y1 = np.maximum(np.ceil(corners.max(axis=0)) + 2, 0).astype(int)
    part = ink[y0:y1, x0:x1]
    if not part.any():
        return np.zeros((side, side), np.uint8)
    if (reach := int(0.5 / zoom_of(matrix))) > 0:  # sampling alone would step over a hairline
        part = np.asarray(cv2.dilate(part, np.ones((2 * reach + 1,) * 2, np.uint8)), np.uint8)
    to_window = to_window @ shift(x0, y0)
    return np.asarray(cv2.warpAffine(part * np.uint8(255), to_window[:2], (side, side)), np.uint8)


def register(old: Ink, new: Ink, guess: Doubles | None = None) -> Registration:
    """Lay `old` on `new`, at any shift, turn and scale. A mirror is found only from a `guess`."""
    (before, from_old), (after, from_new) = _overview(old), _overview(new)
    if guess is None:
        zoom = np.clip(math.sqrt(new.size / old.size), 1 / _MOST_ZOOM, _MOST_ZOOM)
        guess = np.diag([zoom, zoom, 1])
    best, rough = -1.0, from_new @ guess @ np.linalg.inv(from_old)
    for start in _rough_maps(before, after, rough):
        correlation, improved = _by_correlation(before, after, start)
        if correlation > best:
            best, rough = correlation, improved
        if best > _SETTLED:
            break
    matrix = np.linalg.inv(from_new) @ rough @ from_old
    if max(new.shape) <= _ECC_SIDES[-1]:
        return Registration(matrix, np.empty((0, 2)), np.empty((0, 2)))
    return _by_patches(old, new, matrix, mapped(np.linalg.inv(from_new), _corners(after)))


def _overview(ink: Ink) -> tuple[Bytes, Doubles]:
    """The ink reduced by a whole factor, and the map to it. The root keeps hairlines in view."""
    factor = math.ceil(max(ink.shape) / _OVERVIEW)
    rows, bands = factor * max(_BAND_PIXELS // (factor * ink.shape[1]), 1), []
    for top in range(0, len(ink), rows):
        band = ink[top : top + rows] * np.uint8(255)
        band = np.pad(band, [(0, -length % factor) for length in band.shape])
        size = band.shape[1] // factor, band.shape[0] // factor
        bands.append(cv2.resize(band, size, interpolation=cv2.INTER_AREA))
    picture = np.sqrt(np.vstack(bands) * np.float32(255)).astype(np.uint8)
    return picture, _scaling(1 / factor, 1 / factor)


def _scaling(across: float, down: float) -> Doubles:
    """The map that `cv2.resize` applies."""
    return shift(-0.5, -0.5) @ np.diag([across, down, 1]) @ shift(0.5, 0.5)


def _rough_maps(before: Bytes, after: Bytes, guess: Doubles) -> Iterator[Doubles]:
    """Maps to start from, the cheapest first."""
    yield guess
    if min(*before.shape, *after.shape) < _PATCH:
        return
    laid = cv2.warpAffine(before, guess[:2], after.shape[::-1])
    yield shift(*cv2.phaseCorrelate(laid.astype(np.float32), after.astype(np.float32))[0]) @ guess
    sift = cv2.SIFT.create(_FEATURES)
    (ours, our_codes), (theirs, their_codes) = (
        sift.detectAndCompute(picture, None) for picture in (before, after)
    )
    if min(len(ours), len(theirs)) < 2:
        return
    pairs = [
        (ours[first.queryIdx].pt, theirs[first.trainIdx].pt)
        for first, second in cv2.BFMatcher().knnMatch(our_codes, their_codes, 2)
        if first.distance < _DISTINCT * second.distance
    ]
    if len(pairs) > 2:
        sources, targets = np.array(pairs, np.float32).swapaxes(0, 1).copy()
        found, _ = cv2.estimateAffinePartial2D(sources, targets, maxIters=10_000)
        if found is not None and 1 / _MOST_ZOOM < zoom_of(found) < _MOST_ZOOM:
            yield np.vstack([found, (0, 0, 1)])


def _softened(picture: Bytes, zoom: float) -> tuple[Floats, Doubles]:
    """A resized and blurred picture with a margin of paper, and the map to it."""
    size = [max(round(length * zoom), 1) for length in picture.shape[::-1]]
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    blurred = np.asarray(cv2.GaussianBlur(np.pad(small, 8), (0, 0), 1.5), np.float32)
    return blurred, shift(8, 8) @ _scaling(*np.divide(size, picture.shape[::-1]))


def _by_correlation(before: Bytes, after: Bytes, matrix: Doubles) -> tuple[float, Doubles]:
    """The best correlation near a map, and the map that gives it."""
    for side in _ECC_SIDES:
        zoom = min(side / max(after.shape), 1)
        moving, to_moving = _softened(before, zoom * zoom_of(matrix))
        fixed, to_fixed = _softened(after, zoom)
        back = (to_moving @ np.linalg.inv(to_fixed @ matrix))[:2].astype(np.float32)
        try:
            _, found = cv2.findTransformECC(fixed, moving, back, cv2.MOTION_AFFINE, _ECC_STEPS)
        except cv2.error:  # this is how OpenCV says that the pictures have nothing in common
            continue
        longest, shortest = np.linalg.svd(found[:, :2], compute_uv=False)
        if shortest * _MOST_STRETCH > longest and 0.8 < shortest < 1.25:
            matrix = np.linalg.inv(np.vstack([found, (0, 0, 1)]) @ to_fixed) @ to_moving
    forth = to_fixed @ matrix @ np.linalg.inv(to_moving)
    laid = cv2.warpAffine(moving, forth[:2], fixed.shape[::-1])
    return float(cv2.matchTemplate(laid, fixed, cv2.TM_CCOEFF_NORMED)[0, 0]), matrix


def _corners(picture: Bytes) -> Floats:
    """Corners (n, 2) spread over a picture."""
    spacing = math.sqrt(picture.size / _CORNERS) / 2
    found = cv2.goodFeaturesToTrack(picture, _CORNERS, 0.05, spacing, blockSize=5)
    return np.asarray([] if found is None else found, np.float32).reshape(-1, 2)


def _by_patches(old: Ink, new: Ink, matrix: Doubles, corners: Doubles) -> Registration:
    """Match a patch round each corner of `new`, and fit the map again to those that agree."""
    reach = 6 + math.ceil(max(new.shape) / _ECC_SIDES[-1])  # what the rough map may be off by
    pairs = []
    for corner in corners:
        left, top = (round(value) - _PATCH // 2 for value in corner)
        patch = window(new, np.identity(3), left, top, _PATCH)
        around = window(old, matrix, left - reach, top - reach, _PATCH + 2 * reach)
        blurred = [cv2.GaussianBlur(each, (0, 0), 1.5) for each in (around, patch)]
        scores = cv2.matchTemplate(blurred[0], blurred[1], cv2.TM_CCOEFF_NORMED)
        _, best, _, place = cv2.minMaxLoc(scores)
        rim = max(scores[[0, -1]].max(), scores[:, [0, -1]].max())
        if best > max(_SAME_PATCH, rim + _PEAK):
            pairs.append((corner + place - reach, corner))
    laid, anchors = np.reshape(pairs, (-1, 2, 2)).swapaxes(0, 1).copy()
    if len(pairs) >= _NEIGHBOURS:
        found, _ = cv2.estimateAffine2D(laid, anchors, ransacReprojThreshold=2)
        if found is not None:
            correction = np.vstack([found, (0, 0, 1)])
            matrix, laid = correction @ matrix, mapped(correction, laid)
    return Registration(matrix, anchors, anchors - laid)
