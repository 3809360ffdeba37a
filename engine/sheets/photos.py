"""Two mends for photographs and grey scans: shadows on the paper, and faint, uneven strokes.

The rules of `ink` judge each pixel alone, which suits a plot. A pencil or ballpoint stroke is wide
and blurred, and fades along its length. It is followed here from where it is strong for as long as
it stays well above the grain and the ruling of squared paper. This is hysteresis thresholding.
"""

import itertools
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Ink

_CELL = 16  # pixels a side of the cells in which the light is measured
_GENTLE = 1.3  # the most that a shadow changes the paper across three cells; a fill's edge is sharp
_UNEVEN = 0.8  # light is evened out if some of the paper has less than this share of the brightest
_WIDEST = 21  # pixels: a wider patch is no stroke
_BLUR = 1.0  # pixels
_REACH = 7  # pixels a side of the square in which a stroke's core is looked for
# Depths are shares of the paper's brightness. The pen's is that of its strongest strokes, up to
# _BLACK. A stroke must reach _STRONG of that somewhere, and is followed while it has _WEAK of it.
_BLACK, _STRONG, _WEAK = 0.57, 0.68, 0.44
_THRESHOLDED = 0.88  # with a pen this deep, a scanner has already chosen what is ink
_ABOVE_GRAIN = 4.0  # the weakest stroke, in median depths of the paper
_FAINTEST = 0.06
_TILE, _OVERLAP = 2048, 64  # pixels; a large scan is followed in pieces


def has_flat_paper(grey: Bytes) -> bool:
    """Whether much of a picture has one exact tone, as only a computer's drawing has."""
    sample = grey[:: 1 + len(grey) // 128, :: 1 + grey.shape[1] // 128]
    return bool(np.bincount(sample.ravel()).max() > 0.3 * sample.size)


def evenly_lit(grey: Bytes) -> Bytes:
    """The picture without its shadows. A picture that has none is returned as it is.

    The paper is what can be reached from the brightest cells without crossing a sharp edge.
    """
    height, width = grey.shape
    if min(height, width) < 2 * _CELL:
        return grey
    square = np.ones((3, 3), np.uint8)
    size = (width // 4, height // 4)
    light = cv2.dilate(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.ones((5, 5)))
    light = cv2.morphologyEx(light[2::4, 2::4].copy(), cv2.MORPH_CLOSE, square)
    gentle = cv2.dilate(light, square) <= _GENTLE * cv2.erode(light, square)
    if not gentle.any():
        return grey
    labels = cv2.connectedComponents(gentle.view(np.uint8), connectivity=4)[1]
    brightest = float(light[gentle].max())
    paper = np.isin(labels, labels[gentle & (light >= 0.9 * brightest)])
    if light[paper].min() >= _UNEVEN * brightest:
        return grey
    nearest = cv2.distanceTransformWithLabels(
        (~paper).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )[1]
    field = cv2.resize(
        cv2.blur(light[paper][np.asarray(nearest, int) - 1], (3, 3)), (width, height)
    )
    return np.asarray(cv2.divide(grey, field, scale=min(brightest, 235.0)), np.uint8)


def add_faint_strokes(grey: Bytes, ink: Ink, shade: Ink | None) -> None:
    """Complete the strokes of a dark-on-light picture in `ink`, and take them from `shade`."""
    smooth = cv2.GaussianBlur(grey, (0, 0), _BLUR)
    paper = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((_WIDEST, _WIDEST), np.uint8))
    depth = cv2.divide(cv2.subtract(paper, smooth), cv2.max(paper, 32), scale=255)
    del smooth, paper
    floor, pen = _levels(depth)
    if pen > 255 * _THRESHOLDED:
        return
    pen = min(pen, 255 * _BLACK)
    weak, strong = max(floor, _WEAK * pen), max(1.5 * floor, _STRONG * pen)
    core = cv2.dilate(depth, np.ones((_REACH, _REACH), np.uint8))
    for top, left in itertools.product(*(range(0, side, _TILE) for side in grey.shape)):
        tile = np.s_[max(0, top - _OVERLAP) : top + _TILE, max(0, left - _OVERLAP) : left + _TILE]
        # Beside a dark core the edge is drawn in, so that the blur does not close narrow gaps.
        edge = np.where(core[tile] < 255 * _BLACK, core[tile] // 2, core[tile] - core[tile] // 4)
        strokes = (depth[tile] >= weak) & (depth[tile] > edge)
        # Blurring widens a thin line, so a stroke whose middle is already ink is left as it is.
        gaps = strokes & (depth[tile] >= core[tile] - core[tile] // 8) & (ink[tile] == 0)
        if not gaps.any():
            continue
        count, labels = cv2.connectedComponents(strokes.view(np.uint8))
        kept, pieces = np.zeros(count, bool), np.asarray(labels, np.int32)
        kept[pieces[strokes & (depth[tile] >= strong)]] = True
        strokes = kept[pieces]
        gaps &= strokes
        ink[tile] |= strokes & (cv2.dilate(gaps.view(np.uint8), np.ones((_WIDEST, _WIDEST))) > 0)
        if shade is not None:
            shade[tile] &= cv2.dilate(strokes.view(np.uint8), np.ones((_REACH, _REACH))) == 0


def _levels(depth: NDArray[Any]) -> tuple[float, float]:
    """The depth, out of 255, that grain stays under, and that of the strongest strokes."""
    step = 1 + max(depth.shape) // 1000
    totals = np.bincount(depth[::step, ::step].ravel(), minlength=256).cumsum()
    median = int(totals.searchsorted(totals[-1] / 2))
    floor = min(max(255 * _FAINTEST, _ABOVE_GRAIN * median), 255)
    marks = totals[-1] - totals[int(floor)]
    return floor, float(totals.searchsorted(totals[-1] - marks / 100)) if marks else 255
