"""Gather glyphs into words that run across or up the page."""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ridgefind.engine.arrays import Doubles, Flags, Ints
from ridgefind.engine.text.glyphs import Glyphs

Number = TypeVar("Number", np.int64, np.float64)

# These are in heights of the sheet's usual letter.
_LEAST_LETTER, _TALLEST, _LONGEST = 0.45, 6.0, 14.0
_LONE_LETTER = (0.6, 2.5)
# These are in heights of the taller of two neighbours.
_LETTER_GAP = 0.7
_MARK_GAP = 0.5  # to a dot or a dash
_LOWER_CASE = 0.55
# A piece so many times its row's median height is no letter. The second is for one that stands
# apart from the others, or was cut from a line.
_OVERSIZE, _OVERSIZE_APART = 1.7, 1.4
_ONE_WORD = 0.72  # the least height of the lower of two pieces of one word
_BASELINE = 0.2
_SOLID = 0.7  # a lone piece that inks more of its box is a dot, a bar or an arrowhead


class Word(NamedTuple):
    """Glyphs that are read together. It runs along x if `axis` is 0, and along y if it is 1."""

    glyphs: Ints
    box: Ints
    axis: int
    letters: int  # how many of the glyphs are large enough to be letters


def find_words(glyphs: Glyphs, height: float, eligible: Flags) -> list[Word]:
    """The words among some glyphs, given the height of the usual letter."""
    boxes = glyphs.boxes
    sides = boxes[:, 2:] - boxes[:, :2]
    fits = eligible & (sides.min(axis=1) <= _TALLEST * height)
    fits &= sides.max(axis=1) <= _LONGEST * height
    tall = fits[:, None] & (sides[:, ::-1] >= _LEAST_LETTER * height)  # for each axis
    tall &= sides[:, ::-1] <= _TALLEST * height
    tall &= ~glyphs.cut[:, None] | (sides[:, ::-1] <= 1.5 * height)
    costs = np.column_stack([_row_costs(boxes, tall[:, axis], axis) for axis in (0, 1)])
    in_row = np.isfinite(costs.min(axis=1))
    axes = costs.argmin(axis=1)
    main = int(2 * axes[in_row].sum() > in_row.sum())
    oblong = (sides.max(axis=1) > 1.5 * height) & (sides.max(axis=1) > 1.3 * sides.min(axis=1))
    axes = np.where(in_row, axes, np.where(oblong, sides.argmax(axis=1), main))

    words: list[Word] = []
    taken = np.zeros(len(boxes), bool)
    for axis in (0, 1):
        members = np.flatnonzero(in_row & (axes == axis))
        rows = _rows(boxes[members], axis)[0]
        for piece in (each for run in groups(members, rows) for each in _parted(glyphs, run, axis)):
            row = _trimmed(glyphs, piece, axis)
            if len(row) > 1 or (len(row) and sides[row[0], axis] > 1.3 * sides[row[0], 1 - axis]):
                words.append(Word(row, union(boxes[row]), axis, len(row)))
                taken[row] = True
    own = sides[np.arange(len(boxes)), 1 - axes] / height
    lone = fits & ~taken & (own >= _LONE_LETTER[0]) & (own <= _LONE_LETTER[1])
    lone &= (glyphs.areas < _SOLID * sides.prod(axis=1)) | (sides.min(axis=1) < 0.3 * height)
    lone &= oblong | ~glyphs.cut
    words = _with_marks(words, glyphs, fits & ~taken, taken)
    words += [Word(np.array([n]), boxes[n], int(axes[n]), 1) for n in np.flatnonzero(lone & ~taken)]
    words = _with_marks(words, glyphs, fits & ~taken & ~lone, taken)
    # What was cut whole from a line may be a scrap of a symbol, so it joins no free word.
    cut = [word for word in words if glyphs.cut[word.glyphs].all()]
    free = [word for word in words if not glyphs.cut[word.glyphs].all()]
    return [word for each in (free, cut) for axis in (0, 1) for word in _joined(each, axis)]


def neighbours(
    boxes: Ints | Doubles, axis: int, widest_gap: float, least_ratio: float = _LOWER_CASE
) -> tuple[Ints, Doubles]:
    """The pairs of boxes that stand side by side on one line, and their gaps in text heights."""
    across = 1 - axis
    heights = boxes[:, across + 2] - boxes[:, across]
    middles = (boxes[:, across] + boxes[:, across + 2]) / 2
    ends, starts = (np.column_stack([boxes[:, side], middles]) for side in (axis + 2, axis))
    near = KDTree(starts).query_ball_point(ends, (widest_gap + 0.3) * heights / _LOWER_CASE)
    one = np.repeat(np.arange(len(boxes)), [len(each) for each in near])
    other = np.array([n for each in near for n in each], np.int64)
    height = np.maximum(heights[one], heights[other])
    gaps = (boxes[other, axis] - boxes[one, axis + 2]) / height
    head, foot = (abs(boxes[one, side] - boxes[other, side]) for side in (across, across + 2))
    level = (one != other) & (gaps > -0.35) & (gaps <= widest_gap)
    level &= np.minimum(heights[one], heights[other]) >= least_ratio * height
    level &= np.minimum(head, foot) <= _BASELINE * height
    return np.column_stack([one, other])[level], gaps[level]


def chains(pairs: Ints, count: int) -> Ints:
    """Number the sets that some pairs link together."""
    graph = coo_array((np.ones(len(pairs), bool), pairs.T), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _rows(boxes: Ints, axis: int) -> tuple[Ints, Ints, Doubles]:
    """Each glyph's row along an axis, and the pairs and gaps that link them."""
    pairs, gaps = neighbours(boxes, axis, _LETTER_GAP)
    return chains(pairs, len(boxes)), pairs, gaps


def _row_costs(boxes: Ints, chosen: Flags, axis: int) -> Doubles:
    """How poor a word each glyph's row along an axis would make; infinite if it is in none.

    The letters of stacked lines also form rows down the page, but those are looser and uneven.
    """
    members = np.flatnonzero(chosen)
    rows, pairs, gaps = _rows(boxes[members], axis)
    one, other = boxes[members[pairs[:, 0]]], boxes[members[pairs[:, 1]]]
    heights = np.maximum(one[:, 3 - axis] - one[:, 1 - axis], 1)
    uneven = abs(one - other)[:, [1 - axis, 3 - axis]].min(axis=1) / heights
    links = np.bincount(rows[pairs[:, 0]], minlength=len(members))
    total = np.bincount(rows[pairs[:, 0]], gaps.clip(0) + uneven, len(members))
    costs = np.full(len(boxes), np.inf)
    costs[members] = np.where(links, (total + _LETTER_GAP / 2) / (links + 0.5), np.inf)[rows]
    return costs


def _parted(glyphs: Glyphs, row: Ints, axis: int) -> list[Ints]:
    """A row in order, cut at the pieces that are far taller than its letters, such as plates."""
    row = row[np.argsort(glyphs.boxes[row, axis])]
    heights = glyphs.boxes[row, 3 - axis] - glyphs.boxes[row, 1 - axis]
    usual = np.quantile(heights, 0.5, method="lower" if len(row) > 2 else "higher")
    gaps = np.pad(
        glyphs.boxes[row[1:], axis] - glyphs.boxes[row[:-1], axis + 2], 1, constant_values=usual
    )
    apart = np.minimum(gaps[:-1], gaps[1:]) > 0.35 * usual
    tall = heights > usual * np.where(glyphs.cut[row] | apart, _OVERSIZE_APART, _OVERSIZE)
    return groups(row[~tall], np.cumsum(tall)[~tall])


def _trimmed(glyphs: Glyphs, row: Ints, axis: int) -> Ints:
    """A row without the scraps of symbols at its ends.

    A piece that was cut from a line stays only if it is as tall as the word's whole letters, and
    does not lead on into a wire, as the outline of a terminal does.
    """
    boxes, whole = glyphs.boxes[row], ~glyphs.cut[row]
    if whole.all() or not whole.any():
        return row
    head, foot = union(boxes[whole])[[1 - axis, 3 - axis]]
    off = np.maximum(abs(boxes[:, 1 - axis] - head), abs(boxes[:, 3 - axis] - foot))
    letters = whole | (off <= _BASELINE * (foot - head))
    picture = glyphs.picture.T if axis else glyphs.picture
    reach = (foot - head) // 2
    middle = slice(head + reach // 2, foot - reach // 2)
    before = picture[middle, max(boxes[0, axis] - reach, 0) : boxes[0, axis]]
    after = picture[middle, boxes[-1, axis + 2] : boxes[-1, axis + 2] + reach]
    for end, beyond in ((0, before), (-1, after)):
        letters[end] &= whole[end] or not beyond[reach // 2 : -(reach // 2)].any(axis=0).all()
    kept = np.flatnonzero(letters)
    return row[kept[0] : kept[-1] + 1]


def _with_marks(words: list[Word], glyphs: Glyphs, free: Flags, taken: Flags) -> list[Word]:
    """Give each word the dots, dashes and broken-off bits in or beside it, and flag them taken."""
    boxes, marks = glyphs.boxes, np.flatnonzero(free)
    centres = (boxes[marks, :2] + boxes[marks, 2:]) / 2
    tree, grown = KDTree(centres), []
    for word in words:
        along, across = word.axis, 1 - word.axis
        height = word.box[across + 2] - word.box[across]
        reach = (word.box[along + 2] - word.box[along]) / 2 + 2 * height
        near = marks[tree.query_ball_point((word.box[:2] + word.box[2:]) / 2, reach)]
        own = boxes[near]
        gaps = np.maximum(own[:, along] - word.box[along + 2], word.box[along] - own[:, along + 2])
        beyond = np.maximum(
            word.box[across] - own[:, across], own[:, across + 2] - word.box[across + 2]
        )
        short = own[:, along + 2] - own[:, along] <= 1.3 * height
        close = gaps <= np.where(glyphs.cut[near], -0.3, _MARK_GAP) * height
        near = near[~taken[near] & short & close & (beyond <= 0.3 * height)]
        taken[near] = True
        members = np.concatenate([word.glyphs, near])
        box = word.box.copy()
        box[[along, along + 2]] = union(boxes[members])[[along, along + 2]]
        grown.append(Word(members, box, along, word.letters))
    return grown


def _joined(words: list[Word], axis: int) -> list[Word]:
    """The words along one axis, with those that only a dash or a dot had parted made one."""
    words = [word for word in words if word.axis == axis]
    boxes = np.reshape([word.box for word in words], (-1, 4))
    sets = chains(neighbours(boxes, axis, _MARK_GAP, _ONE_WORD)[0], len(words))
    return [
        Word(
            np.concatenate([words[n].glyphs for n in group]),
            union(boxes[group]),
            axis,
            sum(words[n].letters for n in group),
        )
        for group in groups(np.arange(len(words)), sets)
    ]


def groups(members: Ints, sets: Ints) -> list[Ints]:
    """The members of each set, in the order of the sets' numbers."""
    order = np.argsort(sets, kind="stable")
    return np.split(members[order], np.flatnonzero(np.diff(sets[order])) + 1) if len(sets) else []


def union(boxes: NDArray[Number]) -> NDArray[Number]:
    """The box round some boxes."""
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])
