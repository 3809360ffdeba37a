"""Which pixels of a grey picture are ink, and which are shade.

A dark pixel is ink. Any other pixel lies on a slope that runs down to a bottom. It is ink if it
is in the lower half of that slope, and the bottom is dark or is the floor of a narrow valley: a
line of any colour. What is left of the mid-tones, where it is flat, is shade.
"""

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Ink, Ints
from ridgefind.engine.kernels import borrowing, inlined
from ridgefind.engine.sheets.paper import BLOCK, Paper
from ridgefind.engine.sheets.pen_fills import ink_pen_fills

# How far up its slope a line's edge lies. Just over half keeps both pixels of a split hairline.
_EDGE = 0.53
# A pale stroke wider than this many pixels is a fill: 1 mm at 300 dpi.
WIDEST_LINE = 12
# A slope is followed this many pixels, while each adds this share of its height so far.
_LONGEST_SLOPE = 5
_LEAST_GAIN = 0.15
# An enlarged screenshot has steps in its slopes. One this wide is crossed.
_WIDEST_LEDGE = 3
# Shade is flat for this many pixels around. Fewer takes the slopes of blurred ink for it.
_FLAT = 2
_AXES = ((0, 1), (1, 0), (1, 1), (1, -1))
_DIRECTIONS = (*_AXES, *((-dy, -dx) for dy, dx in _AXES))


def find_ink(grey: Bytes, paper: Paper) -> tuple[Ink, Ink | None]:
    """The ink of a picture that is dark on light, and its shade if it has any."""
    ink, shade = np.zeros(grey.shape, np.uint8), np.zeros(grey.shape, np.uint8)
    seeds = np.full((*paper.darkest.shape, 2), -1, np.int64)
    shaded = _mark(grey, BLOCK, paper, ink, shade, seeds)
    if len(seeds := seeds[seeds[..., 0] >= 0]):
        ink_pen_fills(grey, seeds, paper.contrast / 2, ink, shade)
    if shaded:
        cv2.subtract(shade, ink, dst=shade)
    return ink, shade if shaded and cv2.hasNonZero(shade) else None


@borrowing
def _mark(grey: Bytes, block: int, paper: Paper, ink: Ink, shade: Ink, seeds: Ints) -> bool:
    """Fill in `ink` and `shade`, and give each block a pixel of a fill, if it has one.

    Blank blocks are skipped. True if there may be shade.
    """
    height, width = grey.shape
    shaded, contrast = False, paper.contrast
    for row in range(paper.darkest.shape[0]):
        for column in range(paper.darkest.shape[1]):
            blank, dark = paper.blank[row, column], paper.dark[row, column]
            if paper.darkest[row, column] >= blank:
                continue
            light, pale = paper.light[row, column], paper.pale[row, column]
            for y in range(row * block, min(height, (row + 1) * block)):
                for x in range(column * block, min(width, (column + 1) * block)):
                    tone = grey[np.uint64(y), np.uint64(x)]
                    if tone >= blank:
                        continue
                    if tone < dark or _is_on_line(grey, y, x, dark, light, contrast, ink):
                        ink[y, x] = 1
                    elif _is_flat(grey, y, x, contrast / 2):
                        if tone < light - contrast:
                            seeds[row, column, 0], seeds[row, column, 1] = y, x
                        if tone < pale:
                            _mark_around(y, x, shade)
                            shaded = True
    return shaded


@inlined
def _is_on_line(
    grey: Bytes, y: int, x: int, dark: float, light: float, contrast: float, ink: Ink
) -> bool:
    """Whether a pixel that is not dark belongs to a pale line, or to the edge of dark ink."""
    tone = tone_at(grey, y, x)
    lowest, highest = _extremes(grey, y, x)  # the neighbours settle nearly every pixel
    if tone > lowest + _EDGE * (light - lowest) or light - lowest < 0.75 * contrast:
        return False
    if lowest < dark and tone < lowest + _EDGE * (highest - lowest):
        return True
    low_y, low_x = _follow(grey, y, x, -1, contrast / 4)
    bottom = tone_at(grey, low_y, low_x)
    if bottom < dark:
        high_y, high_x = _follow(grey, y, x, 1, 0.0)
        return tone < bottom + _EDGE * (tone_at(grey, high_y, high_x) - bottom)
    depth = _valley_depth(grey, low_y, low_x, contrast)
    if depth < contrast:
        return False
    if tone == bottom:
        _join(grey, y, x, depth, ink)
    return tone < bottom + _EDGE * depth


@inlined
def tone_at(grey: Bytes, y: int, x: int) -> int:
    """A pixel, as a signed number. Beyond the picture, the nearest one."""
    row, column = min(max(y, 0), grey.shape[0] - 1), min(max(x, 0), grey.shape[1] - 1)
    return np.int64(grey[np.uint64(row), np.uint64(column)])  # type: ignore[return-value]


@inlined
def _extremes(grey: Bytes, y: int, x: int) -> tuple[int, int]:
    """The darkest and lightest tone of a pixel and its neighbours."""
    lowest, highest = 255, 0
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            tone = tone_at(grey, y + dy, x + dx)
            lowest, highest = min(lowest, tone), max(highest, tone)
    return lowest, highest


@inlined
def _follow(grey: Bytes, y: int, x: int, sign: int, least_step: float) -> tuple[int, int]:
    """Where the steepest way from a pixel levels off: uphill for sign 1, downhill for -1."""
    start = level = sign * tone_at(grey, y, x)
    for step in range(_LONGEST_SLOPE):
        best, best_y, best_x = level, y, x
        for dy, dx in _DIRECTIONS:
            reach = _ledge(grey, y, x, dy, dx, 1.0) + 1 if step == 0 else 1
            neighbour = sign * tone_at(grey, y + reach * dy, x + reach * dx)
            if neighbour > best:
                best, best_y, best_x = neighbour, y + reach * dy, x + reach * dx
        if best - level <= max(least_step, _LEAST_GAIN * (level - start)):
            break
        level, y, x = best, best_y, best_x
    return y, x


@inlined
def _ledge(grey: Bytes, y: int, x: int, dy: int, dx: int, tolerance: float) -> int:
    """For how many more pixels the tone holds in one direction, up to the widest ledge."""
    tone = tone_at(grey, y, x)
    for step in range(1, _WIDEST_LEDGE):
        if abs(tone_at(grey, y + step * dy, x + step * dx) - tone) > tolerance:
            return step - 1
    return _WIDEST_LEDGE - 1


@inlined
def _join(grey: Bytes, y: int, x: int, depth: int, ink: Ink) -> None:
    """Carry a pale line on to darker ink, whose slope would otherwise take its last pixels."""
    floor = tone_at(grey, y, x)
    for v in range(max(y - 1, 0), min(y + 2, grey.shape[0])):
        for u in range(max(x - 1, 0), min(x + 2, grey.shape[1])):
            if (v == y and u == x) or depth / 8 < tone_at(grey, v, u) - floor < depth / 3:
                ink[v, u] = 1
                _extend(grey, v, u, depth / 8, ink)


@inlined
def _extend(grey: Bytes, y: int, x: int, tolerance: float, ink: Ink) -> None:
    """Mark the pixels of the same tone, as far as a ledge reaches."""
    for dy, dx in _DIRECTIONS:
        for step in range(1, _WIDEST_LEDGE + 1):
            v, u = y + step * dy, x + step * dx
            if (
                not _is_inside(grey, v, u)
                or abs(tone_at(grey, v, u) - tone_at(grey, y, x)) > tolerance
            ):
                break
            ink[v, u] = 1


@inlined
def _is_inside(grey: Bytes, y: int, x: int) -> bool:
    return 0 <= y < grey.shape[0] and 0 <= x < grey.shape[1]


@inlined
def _valley_depth(grey: Bytes, y: int, x: int, contrast: float) -> int:
    """How far a pixel lies below the lower bank of its valley; 0 in a fill or at its corner."""
    depth = wide = 0
    for dy, dx in _AXES:
        ahead, rise_ahead = _bank(grey, y, x, dy, dx, contrast)
        behind, rise_behind = _bank(grey, y, x, -dy, -dx, contrast)
        if ahead + behind <= WIDEST_LINE + 1:
            depth = max(depth, min(rise_ahead, rise_behind))
        else:
            wide += 1
            if wide > 2:
                return 0
    return depth


@inlined
def _bank(grey: Bytes, y: int, x: int, dy: int, dx: int, contrast: float) -> tuple[int, int]:
    """Walk from a pixel until its tone ends. The steps taken, and the rise of the bank there."""
    floor = tone_at(grey, y, x)
    steps, rise = WIDEST_LINE + 1, 0
    for step in range(1, WIDEST_LINE + _LONGEST_SLOPE):
        v, u = y + step * dy, x + step * dx
        if not _is_inside(grey, v, u):
            return min(steps, step), rise
        above = tone_at(grey, v, u) - floor
        if rise >= contrast and above <= rise:
            break
        if abs(above) >= contrast:
            steps = min(steps, step)
            if above < 0:
                break
        rise = max(rise, above)
    return steps, rise


@inlined
def _is_flat(grey: Bytes, y: int, x: int, tolerance: float) -> bool:
    """Whether the tone holds all around a pixel."""
    for v in range(y - _FLAT, y + _FLAT + 1):
        for u in range(x - _FLAT, x + _FLAT + 1):
            if abs(tone_at(grey, v, u) - tone_at(grey, y, x)) >= tolerance:
                return False
    return True


@inlined
def _mark_around(y: int, x: int, shade: Ink) -> None:
    """Mark a flat patch, and the rim that blends it with what lies beside it."""
    reach = _FLAT + 1
    for v in range(max(y - reach, 0), min(y + reach + 1, shade.shape[0])):
        for u in range(max(x - reach, 0), min(x + reach + 1, shade.shape[1])):
            shade[v, u] = 1
