"""Which parts are letters: those that stand in a row with others of their height."""

import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Floats, Ints
from ridgefind.engine.kernels import inlined, kernel
from ridgefind.engine.regions.discs import MINOR_SIZE
from ridgefind.engine.regions.parts import DIRECTIONS, Parts
from ridgefind.engine.regions.runs import join, number_sets

_LEAST_HEIGHT = 6.0  # pixels; anything lower is a dash or a dot
_SMALL_HEIGHT = 48.0  # pixels; taller rows may be symbols, so they need more letters, closer set
_GREATEST_HEIGHT = 160.0
_SURE_LETTERS = 4  # what a tall or a slanting row needs
# The rest are shares of the taller letter's height.
_LOWER_CASE = 0.6  # the least height of its neighbour
_BASELINE = 0.16  # how far their feet or heads may differ
_GAP, _LARGE_GAP = 0.6, 0.3  # the widest space between them
_WIDEST = 3.5  # a scan runs several letters together
_BLACK_RUN, _BLACK_LETTER = 0.38, 0.24  # the least share of its box that such a part inks
_BAR = 0.3  # a narrower part is a plain stroke; strokes alone make no word
_TWIN = 0.05  # parts whose outlines differ by less are copies; copies alone make no word


def word_lengths(parts: Parts, eligible: Flags) -> Ints:
    """For each part, how many letters its word has; 0 if it is in none.

    Rows may run in any direction. Dots, dashes and accents count as part of the word they follow.
    """
    small = np.flatnonzero(eligible & (parts.sizes < 2 * _GREATEST_HEIGHT))
    order = small[np.argsort(parts.moments[small, 1], kind="stable")]
    lengths = np.zeros(len(eligible), np.int64)
    lengths[order] = _word_lengths(parts.extents[order], parts.moments[order], parts.sizes[order])
    return lengths


@kernel
def _word_lengths(extents: Floats, moments: Doubles, sizes: Floats) -> Ints:
    count = len(sizes)
    rows, leans_on = np.arange(count), np.full(count, -1)
    needed = np.full(count, count + 1)  # letters that the part's row needs to be a word
    for large in range(count):
        reach = 1.6 * sizes[large]
        for step in (-1, 1):
            small = large + step
            while 0 <= small < count and abs(moments[small, 1] - moments[large, 1]) < reach:
                near = abs(moments[small, 2] - moments[large, 2]) < reach
                if near and sizes[small] <= sizes[large]:
                    for k in range(DIRECTIONS):
                        height, follows, level = _in_row(extents[large], extents[small], k)
                        level = level and _inky(extents[large], moments[large, 0], k, sizes[large] / sizes[small])
                        square = k % (DIRECTIONS // 2) == 0
                        if level:
                            join(rows, large, small)
                            if _differ(extents, moments, large, small, height):
                                usual = square and height <= _SMALL_HEIGHT
                                needed[large] = min(needed[large], 2 if usual else _SURE_LETTERS)
                        elif follows and square and sizes[small] < 0.75 * sizes[large]:
                            leans_on[small] = large
                small += step
    words = number_sets(rows)
    letters, least = np.zeros(count, np.int64), np.full(count, count + 1)
    for part in range(count):
        letters[words[part]] += 1
        least[words[part]] = min(least[words[part]], needed[part])
    lengths = np.where(letters >= least, letters, 0)[words]
    marks = lengths.copy()
    for part in range(count):
        if lengths[part] == 0 and leans_on[part] >= 0:
            marks[part] = lengths[leans_on[part]]
    return marks


@inlined
def _in_row(one: Floats, other: Floats, along: int) -> tuple[float, bool, bool]:
    """The row's height, whether `other` follows `one` in its line, and whether they are level."""
    up = (along + DIRECTIONS // 2) % DIRECTIONS
    first, second = one[up, 1] - one[up, 0], other[up, 1] - other[up, 0]
    height = max(first, second)
    gap = max(other[along, 0] - one[along, 1], one[along, 0] - other[along, 1])
    width = max(one[along, 1] - one[along, 0], other[along, 1] - other[along, 0])
    foot, head = other[up, 0] - one[up, 0], one[up, 1] - other[up, 1]
    beside = (
        _LEAST_HEIGHT <= height <= _GREATEST_HEIGHT
        and -0.1 * height <= gap <= (_GAP if height <= _SMALL_HEIGHT else _LARGE_GAP) * height
        and width <= (_WIDEST if height <= _SMALL_HEIGHT / 2 else 1.4) * height
    )
    level = min(first, second) >= _LOWER_CASE * height and (
        min(abs(foot), abs(head)) <= _BASELINE * height
    )
    return height, beside and min(foot, head) > -0.3 * height, beside and level


@inlined
def _inky(extents: Floats, area: float, along: int, ratio: float) -> bool:
    """Whether a part is as black as a letter. A wide or tall one that is not is a symbol."""
    up = (along + DIRECTIONS // 2) % DIRECTIONS
    width, height = extents[along, 1] - extents[along, 0], extents[up, 1] - extents[up, 0]
    if width > 1.4 * height or ratio > 1 / _LOWER_CASE - 0.2 and max(width, height) > MINOR_SIZE - 6:
        return area >= _BLACK_RUN * width * height
    return height <= _SMALL_HEIGHT or area >= _BLACK_LETTER * width * height


@inlined
def _differ(extents: Floats, moments: Doubles, one: int, other: int, height: float) -> bool:
    """Whether two neighbours are more than two bars, or two copies of one shape."""
    narrowest = other_narrowest = height
    for k in range(DIRECTIONS):
        narrowest = min(narrowest, extents[one, k, 1] - extents[one, k, 0])
        other_narrowest = min(other_narrowest, extents[other, k, 1] - extents[other, k, 0])
    if max(narrowest, other_narrowest) < _BAR * height:
        return False
    dx, dy = moments[one, 1] - moments[other, 1], moments[one, 2] - moments[other, 2]
    apart = 0.0
    for k in range(DIRECTIONS):
        shift = dx * np.cos(k * np.pi / DIRECTIONS) + dy * np.sin(k * np.pi / DIRECTIONS)
        for side in range(2):
            apart = max(apart, abs(extents[one, k, side] - extents[other, k, side] - shift))
    return apart > 0.7 + _TWIN * height or abs(np.log(moments[one, 0] / moments[other, 0])) > 0.25
