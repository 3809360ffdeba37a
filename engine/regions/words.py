"""Which parts are letters: those that stand in a row with others of their height."""

import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Floats, Ints
from ridgefind.engine.kernels import borrowing, inlined, kernel
from ridgefind.engine.regions.parts import DIRECTIONS, Parts
from ridgefind.engine.regions.runs import join, number_sets

SLANT = 0.5  # the correlation of x and y above which a part is no upright letter

_LEAST_HEIGHT = 6.0  # pixels; anything lower is a dash or a dot
_DIGIT_HEIGHT = 32.0  # up to here, a tight row of like outlines is a number
_SMALL_HEIGHT = 48.0  # taller rows may be symbols, so they need more letters, closer set
_GREATEST_HEIGHT = 160.0
_SURE_LETTERS = 4  # what a tall or a slanting row needs
_NEVER = 1 << 30
_OVERSIZE = 1.47  # a part so many times its neighbour's size must be as black as run-on letters
_MARK = 1.33  # and one so many times smaller may be a dot or a dash beside it
_BLACK_RUN = 0.38  # the least share of its box that a run of letters inks...
_BLACK_LETTER = 0.24  # ...and that a tall letter does
# The rest are shares of the taller letter's height.
_LOWER_CASE = 0.6  # the least height of its neighbour
_BASELINE = 0.16  # how far their feet or heads may differ
_GAP, _TIGHT_GAP = 0.6, 0.3  # the widest space between them
_WIDEST_LETTER, _WIDEST_RUN = 1.4, 3.5  # a scan runs several small letters together
_BAR = 0.3  # a narrower part is a plain stroke; strokes alone make no word
_TWIN = 0.05  # parts whose outlines differ by less are copies, such as a row of terminals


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
    needed = np.full(count, _NEVER)  # letters that the part's row needs to be a word
    for large in range(count):
        reach = 1.6 * sizes[large]
        for step in (-1, 1):
            small = large + step
            while 0 <= small < count and abs(moments[small, 1] - moments[large, 1]) < reach:
                near = abs(moments[small, 2] - moments[large, 2]) < reach
                if near and sizes[small] <= sizes[large]:
                    level, follows, fewest = _relation(extents, moments, sizes, large, small)
                    if level:
                        join(rows, large, small)
                        needed[large] = min(needed[large], fewest)
                    elif follows:
                        leans_on[small] = large
                small += step
    words = number_sets(rows)
    letters, least = np.zeros(count, np.int64), np.full(count, _NEVER)
    for part in range(count):
        letters[words[part]] += 1
        least[words[part]] = min(least[words[part]], needed[part])
    lengths = np.where(letters >= least, letters, 0)[words]
    marks = lengths.copy()
    for part in range(count):
        if lengths[part] == 0 and leans_on[part] >= 0:
            marks[part] = lengths[leans_on[part]]
    return marks


@borrowing
def _relation(
    extents: Floats, moments: Doubles, sizes: Floats, large: int, small: int
) -> tuple[bool, bool, int]:
    """Whether two parts are level in a row; whether the small one is a mark beside the large one;
    and how many letters a row needs, on the evidence of these two, to be a word."""
    level, follows, needed = False, False, _NEVER
    one, other = extents[large], extents[small]
    for along in range(DIRECTIONS):
        up = (along + DIRECTIONS // 2) % DIRECTIONS
        heights, widths = (
            (_side(one, up), _side(other, up)),
            (_side(one, along), _side(other, along)),
        )
        height, tall = max(heights), max(heights) > _SMALL_HEIGHT
        gap = max(other[along, 0] - one[along, 1], one[along, 0] - other[along, 1]) / height
        widest = _WIDEST_RUN if height <= _SMALL_HEIGHT / 2 else _WIDEST_LETTER
        if not _LEAST_HEIGHT <= height <= _GREATEST_HEIGHT or max(widths) > widest * height:
            continue
        if not -0.1 <= gap <= (_TIGHT_GAP if tall else _GAP):
            continue
        foot, head = (other[up, 0] - one[up, 0]) / height, (one[up, 1] - other[up, 1]) / height
        square, ratio = along % (DIRECTIONS // 2) == 0, sizes[large] / sizes[small]
        oversize = widths[0] > _WIDEST_LETTER * heights[0] or (
            ratio > _OVERSIZE and sizes[large] > _SMALL_HEIGHT / 2
        )
        blackness = _BLACK_RUN if oversize else _BLACK_LETTER if tall else 0.0
        inky = moments[large, 0] >= blackness * widths[0] * heights[0]
        if inky and min(heights) >= _LOWER_CASE * height and min(abs(foot), abs(head)) <= _BASELINE:
            level, usual = True, square and not tall
            if _lettered(extents, moments, large, small, height):
                if _differ(extents, moments, large, small, height):
                    needed = min(needed, 2 if usual else _SURE_LETTERS)
                elif usual and gap <= _TIGHT_GAP and height <= _DIGIT_HEIGHT:
                    needed = min(needed, 3)
        follows |= square and min(foot, head) > -0.3 and ratio > _MARK
    return level, follows, needed


@inlined
def _side(extents: Floats, direction: int) -> float:
    return extents[direction, 1] - extents[direction, 0]


@inlined
def _lettered(extents: Floats, moments: Doubles, one: int, other: int, height: float) -> bool:
    """Whether either of two parts could be a letter, being neither a bar nor slanted."""
    for part in (one, other):
        narrowest = height
        for direction in range(DIRECTIONS):
            narrowest = min(narrowest, _side(extents[part], direction))
        slant = abs(moments[part, 4]) / np.sqrt(moments[part, 3] * moments[part, 5])
        if narrowest >= _BAR * height and slant < SLANT:
            return True
    return False


@inlined
def _differ(extents: Floats, moments: Doubles, one: int, other: int, height: float) -> bool:
    """Whether two neighbours are more than copies of one shape."""
    dx, dy = moments[one, 1] - moments[other, 1], moments[one, 2] - moments[other, 2]
    apart = 0.0
    for k in range(DIRECTIONS):
        shift = dx * np.cos(k * np.pi / DIRECTIONS) + dy * np.sin(k * np.pi / DIRECTIONS)
        for side in range(2):
            apart = max(apart, abs(extents[one, k, side] - extents[other, k, side] - shift))
    return apart > 0.7 + _TWIN * height or abs(np.log(moments[one, 0] / moments[other, 0])) > 0.25
