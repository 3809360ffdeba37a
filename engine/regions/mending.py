"""Joining broken lines, so that a worn drawing has the loops and corners of a fresh one."""

import cv2
import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Ink, Ints
from ridgefind.engine.kernels import kernel, put
from ridgefind.engine.regions.parts import Parts
from ridgefind.engine.regions.runs import BORDER
from ridgefind.engine.regions.strokes import Strokes, free_ends

_WIDEST_BREAK = 9.0  # pixels between the tips of two centre lines
_FACING = 0.7  # the least cosine between each stroke and the bridge, unless the tips all but touch
_TOUCHING = 4.0  # pixels
_SPARSE, _SCRAP_AREA = 0.2, 50  # a letter inks more of its size squared, and more pixels
_GROWN = 6  # pixels: a wider gap parts two scraps
_WORN = 0.12  # bridges to a corner; with fewer, the gaps are taken to be meant


def mended(parts: Parts, chosen: Flags, strokes: Strokes) -> Ink | None:
    """The chosen parts with their breaks bridged, or None if they have too few to be worn."""
    tips = free_ends(strokes.lines, strokes.corners)
    tips = tips[np.argsort(tips[:, 0], kind="stable")]
    bridges = tips[_facing(tips), :2].astype(np.int32)
    if len(bridges) <= _WORN * len(strokes.corners):
        return None
    canvas = parts.drawn(chosen)
    cv2.polylines(canvas, list(bridges), False, (1,), 2)
    cv2.morphologyEx(canvas, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8), dst=canvas)
    return canvas[BORDER:, BORDER:][: parts.shape[0], : parts.shape[1]]


def fragments(parts: Parts, anchors: Flags) -> Flags:
    """The `anchors`, and the scraps of line that run on from them across small breaks."""
    area = parts.moments[:, 0]
    linear = anchors | (area < np.maximum(_SPARSE * parts.sizes**2, _SCRAP_AREA))
    grown = cv2.dilate(parts.drawn(linear), np.ones((_GROWN, _GROWN), np.uint8))
    piece = np.zeros(len(anchors), np.int64)
    piece[parts.of_run] = cv2.connectedComponents(grown)[1][parts.runs[:, 0], parts.runs[:, 1]]
    return linear & np.isin(piece, piece[anchors])


@kernel
def _facing(tips: Doubles) -> Ints:
    """Pairs of tips, given in order of x, that point at each other across a small gap."""
    pairs, count = np.empty((len(tips), 2), np.int64), 0
    for one in range(len(tips)):
        other = one + 1
        while other < len(tips) and tips[other, 0] - tips[one, 0] <= _WIDEST_BREAK:
            dx, dy = tips[other, 0] - tips[one, 0], tips[other, 1] - tips[one, 1]
            gap = np.hypot(dx, dy)
            towards = min(_along(tips[one], dx, dy), _along(tips[other], -dx, -dy))
            if gap <= _WIDEST_BREAK and towards > (_FACING if gap > _TOUCHING else 0.0) * gap:
                put(pairs, count, (one, other))
                count += 1
                break
            other += 1
    return pairs[:count]


@kernel
def _along(tip: Doubles, dx: float, dy: float) -> float:
    return (tip[2] * dx + tip[3] * dy) / max(np.hypot(tip[2], tip[3]), 1e-9)
