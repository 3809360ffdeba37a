"""Which pixels of a grey picture are ink, and which are shade.

A dark pixel is ink. Any other pixel lies on a slope that runs down to a bottom. It is ink if it
is in the lower half of that slope, and the bottom is dark or is the floor of a narrow valley: a
line of any colour. What is left of the mid-tones, where it is flat, is shade.
"""

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Floats, Ink
from ridgefind.engine.kernels import inlined, kernel
from ridgefind.engine.sheets.paper import BLOCK, survey

# How far up its slope a line's edge lies. Just over half keeps both pixels of a split hairline.
_EDGE = 0.53
# A pale stroke wider than this many pixels is a fill: 1 mm at 300 dpi.
_WIDEST_LINE = 12
# A slope is followed this many pixels, while each adds this share of its height so far.
_LONGEST_SLOPE = 5
_LEAST_GAIN = 0.15
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


def find_ink(grey: Bytes) -> tuple[Ink, Ink | None]:
    """The ink of a picture of either polarity, and its shade if it has any."""
    grey, paper = survey(np.require(grey, requirements="CW"))
    ink, shade = np.zeros(grey.shape, np.uint8), np.zeros(grey.shape, np.uint8)
    if not _mark(grey, BLOCK, *paper, ink, shade):
        return ink, None
    cv2.subtract(shade, ink, dst=shade)
    return ink, shade if cv2.hasNonZero(shade) else None


@kernel
def _mark(
    grey: Bytes,
    block: int,
    darkest: Bytes,
    blanks: Floats,
    darks: Floats,
    pales: Floats,
    contrast: float,
    ink: Ink,
    shade: Ink,
) -> bool:
    """Fill in `ink` and `shade`, skipping blank blocks. True if there may be shade."""
    height, width = grey.shape
    shaded = False
    for row in range(darkest.shape[0]):
        for column in range(darkest.shape[1]):
            blank, dark, pale = blanks[row, column], darks[row, column], pales[row, column]
            if darkest[row, column] >= blank:
                continue
            for y in range(row * block, min(height, (row + 1) * block)):
                for x in range(column * block, min(width, (column + 1) * block)):
                    tone = grey[np.uint64(y), np.uint64(x)]
                    if tone >= blank:
                        continue
                    if tone < dark or _is_on_line(grey, y, x, dark, contrast, ink):
                        ink[y, x] = 1
                    elif tone < pale and _is_flat(grey, y, x, contrast):
                        _spread(grey, y, x, 2, pale, shade)
                        shaded = True
    return shaded


@inlined
def _is_on_line(grey: Bytes, y: int, x: int, dark: float, contrast: float, ink: Ink) -> bool:
    """Whether a pixel that is not dark belongs to a pale line, or to the edge of dark ink."""
    tone = np.int64(grey[y, x])
    low_y, low_x = _follow(grey, y, x, -1, contrast / 4)
    bottom = np.int64(grey[low_y, low_x])
    if bottom < dark:
        if tone > bottom + _EDGE * (255 - bottom):
            return False
        high_y, high_x = _follow(grey, y, x, 1, 0.0)
        return tone < bottom + _EDGE * (np.int64(grey[high_y, high_x]) - bottom)
    depth = _valley_depth(grey, low_y, low_x, contrast)
    if depth < contrast:
        return False
    if tone == bottom:  # join the line to darker ink, whose slope takes the last pixel
        _spread(grey, y, x, 1, tone + depth / 8, ink)
    return tone < bottom + _EDGE * depth


@inlined
def _follow(grey: Bytes, y: int, x: int, sign: int, least_step: float) -> tuple[int, int]:
    """Where the steepest way from a pixel levels off: uphill for sign 1, downhill for -1."""
    height, width = grey.shape
    start = level = sign * np.int64(grey[y, x])
    for _ in range(_LONGEST_SLOPE):
        best, best_y, best_x = level, y, x
        for v in (y, max(y - 1, 0), min(y + 1, height - 1)):
            for u in (x, max(x - 1, 0), min(x + 1, width - 1)):
                neighbour = sign * np.int64(grey[np.uint64(v), np.uint64(u)])
                if neighbour > best:
                    best, best_y, best_x = neighbour, v, u
        if best - level <= max(least_step, _LEAST_GAIN * (level - start)):
            break
        level, y, x = best, best_y, best_x
    return y, x


@inlined
def _valley_depth(grey: Bytes, y: int, x: int, contrast: float) -> int:
    """How far a pixel lies below the lower bank of its valley; 0 in a fill or at its corner."""
    depth = wide = 0
    for dy, dx in _DIRECTIONS:
        ahead, rise_ahead = _bank(grey, y, x, dy, dx, contrast)
        behind, rise_behind = _bank(grey, y, x, -dy, -dx, contrast)
        if ahead + behind <= _WIDEST_LINE + 1:
            depth = max(depth, min(rise_ahead, rise_behind))
        else:
            wide += 1
            if wide > 2:
                return 0
    return depth


@inlined
def _bank(grey: Bytes, y: int, x: int, dy: int, dx: int, contrast: float) -> tuple[int, int]:
    """Walk from a pixel until its tone ends. The steps taken, and the rise of the bank there."""
    height, width = grey.shape
    floor = np.int64(grey[y, x])
    steps, rise = _WIDEST_LINE + 1, 0
    for step in range(1, _WIDEST_LINE + _LONGEST_SLOPE):
        v, u = y + step * dy, x + step * dx
        if not (0 <= v < height and 0 <= u < width):
            return min(steps, step), rise
        above = np.int64(grey[np.uint64(v), np.uint64(u)]) - floor
        if rise >= contrast and above <= rise:
            break
        if abs(above) >= contrast:
            steps = min(steps, step)
            if above < 0:
                break
        rise = max(rise, above)
    return steps, rise


@inlined
def _is_flat(grey: Bytes, y: int, x: int, contrast: float) -> bool:
    """Whether the tone holds for two pixels in every direction."""
    height, width = grey.shape
    for v in range(max(y - 2, 0), min(y + 3, height)):
        for u in range(max(x - 2, 0), min(x + 3, width)):
            if abs(np.int64(grey[v, u]) - np.int64(grey[y, x])) >= contrast:
                return False
    return True


@inlined
def _spread(grey: Bytes, y: int, x: int, reach: int, below: float, marks: Ink) -> None:
    """Mark the pixels within reach that are darker than `below`."""
    height, width = grey.shape
    for v in range(max(y - reach, 0), min(y + reach + 1, height)):
        for u in range(max(x - reach, 0), min(x + reach + 1, width)):
            if grey[v, u] < below:
                marks[v, u] = 1
