"""Pair the symbols of an upright legend with the lines of their names."""

import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Ints
from ridgefind.engine.text.lines import groups, union

# These are in heights of a line of text.
_LEAST_SYMBOL = 0.6  # anything smaller is dust, unless it is near a symbol
_COLUMN_GAP = 1.0  # pieces that are further apart across the page are in different columns
_PIECE_GAP = 1.0  # and so far apart down the page, they are different symbols
_LINE_GAP = 0.7  # between the lines of one name

Row = tuple[Doubles, list[int]]  # a symbol's box, and its name's lines in reading order


def pair_rows(
    pieces: Doubles, lettered: Flags, lines: Doubles, rules: Doubles, height: float
) -> list[Row]:
    """Gather pieces of ink into symbols, and give each its lines, column by column.

    `pieces` and `lines` are boxes, and `lettered` flags the pieces that are letters. `rules` are
    the heights of a table's level rules. All names are taken to lie on one side of their symbols.
    """
    large = (pieces[:, 2:] - pieces[:, :2]).max(axis=1) >= _LEAST_SYMBOL * height
    drawn = pieces[large & ~lettered]
    spans = [union(drawn[each]) for each in _runs(drawn, 0, _COLUMN_GAP * height)]
    columns = [_symbols(pieces, large, span, height) for span in spans]
    # A stray mark among the names, or at the edge of the user's box, makes no column.
    most = max(map(len, columns), default=0)
    columns = [each for each in columns if len(each) > 1 or most <= 3 or each is columns[-1]]
    edges = [-np.inf, *(union(each)[side] for each in columns for side in (0, 2)), np.inf]
    middles = (lines[:, 0] + lines[:, 2]) / 2
    readings = []
    for side in (2, 0):  # names on the right, and on the left
        rows: list[Row] = []
        for n, symbols in enumerate(columns):
            low, high = edges[2 * n + side], edges[2 * n + side + 1]
            beside = np.flatnonzero((middles > low) & (middles < high))
            beside = _name_column(symbols, lines, beside, nearest_first=bool(side))
            rows += _named(symbols, lines, beside, rules, height) if len(beside) else []
        readings.append(rows)

    def worth(rows: list[Row]) -> tuple[int, float]:
        used = [line for _, own in rows for line in own]
        return sum(bool(own) for _, own in rows), float((lines[used, 2] - lines[used, 0]).sum())

    return max(readings, key=worth)


def _symbols(pieces: Doubles, large: Flags, span: Doubles, height: float) -> Doubles:
    """The boxes of a column's symbols. Pieces are one symbol if they are closer than rows are."""
    near = (pieces[:, 2] > span[0] - height / 2) & (pieces[:, 0] < span[2] + height / 2)
    own = pieces[near & large]
    bands = np.array([union(own[each]) for each in _runs(own, 1, 0)])
    gaps = bands[1:, 1] - bands[:-1, 3]
    gap = min(_PIECE_GAP * height, np.percentile(gaps, 75) / 2) if len(gaps) else 0
    symbols = np.array([union(bands[each]) for each in _runs(bands, 1, gap)])
    for dot in pieces[near & ~large]:
        apart = np.maximum(symbols[:, :2] - dot[2:], dot[:2] - symbols[:, 2:]).max(axis=1)
        if apart.min() < height / 3:
            symbols[apart.argmin()] = union(np.array([symbols[apart.argmin()], dot]))
    return symbols


def _name_column(symbols: Doubles, lines: Doubles, beside: Ints, nearest_first: bool) -> Ints:
    """Of the lines on one side of some symbols, those of the nearest well-filled column of text."""
    level = beside[(_overlaps(lines[beside], symbols) > 0).any(axis=1)]
    columns = [level[each] for each in _runs(lines[level], 0, 0)]
    filled = [(_overlaps(lines[each], symbols) > 0).any(axis=0).sum() for each in columns]
    columns = [each for each, n in zip(columns, filled, strict=True) if 2 * n > max(filled)]
    if not columns:
        return level
    span = union(lines[columns[0 if nearest_first else -1]])
    return beside[(lines[beside, 0] < span[2]) & (lines[beside, 2] > span[0])]


def _named(
    symbols: Doubles, lines: Doubles, beside: Ints, rules: Doubles, height: float
) -> list[Row]:
    """Give each symbol the lines that are level with it, and those that run on from them."""
    boxes = lines[beside]
    overlaps = _overlaps(boxes, symbols + height * np.array([0, -0.2, 0, 0.2]))
    owners = np.where(overlaps.max(axis=1) > 0, overlaps.argmax(axis=1), -1)
    cells = np.searchsorted(rules, (boxes[:, 1] + boxes[:, 3]) / 2)
    gaps = np.where(cells[:, None] == cells, -_overlaps(boxes, boxes), np.inf)
    for _ in beside:
        open_gaps = np.where((owners[:, None] < 0) & (owners >= 0), gaps, np.inf)
        line, named = np.unravel_index(open_gaps.argmin(), gaps.shape)
        if open_gaps[line, named] > _LINE_GAP * height:
            break
        owners[line] = owners[named]

    symbols, has_name = symbols.copy(), np.isin(np.arange(len(symbols)), owners)
    apart = np.where(has_name, -_overlaps(symbols, symbols), np.inf)
    loose = ~has_name & (apart.min(axis=1) < _PIECE_GAP * height)  # a piece of a named symbol
    for piece in np.flatnonzero(loose):
        symbols[apart[piece].argmin()] = union(symbols[[piece, apart[piece].argmin()]])
    thick = (symbols[:, 2:] - symbols[:, :2]).min(axis=1) >= _LEAST_SYMBOL * height
    rows = []
    for n in np.flatnonzero(has_name | (thick & ~loose)):
        own = beside[owners == n]
        shrunk = lines[own] + height * np.array([0, 0.3, 0, -0.3])
        ordered = [own[each][np.argsort(shrunk[each, 0])] for each in _runs(shrunk, 1, 0)]
        rows.append((symbols[n], [int(line) for each in ordered for line in each]))
    return rows


def _overlaps(one: Doubles, other: Doubles) -> Doubles:
    """How far each of some boxes overlaps each other down the page; negative for a gap."""
    return np.minimum(one[:, None, 3], other[:, 3]) - np.maximum(one[:, None, 1], other[:, 1])


def _runs(boxes: Doubles, axis: int, gap: float) -> list[Ints]:
    """The groups of boxes that no wider gap parts along an axis, in order."""
    order = np.argsort(boxes[:, axis], kind="stable")
    reached = np.maximum.accumulate(boxes[order, axis + 2])
    breaks = np.append(False, boxes[order[1:], axis] - reached[:-1] > gap)[: len(order)]
    return groups(order, np.cumsum(breaks))
