"""An exact range search over the 8-bit codes of a flat FAISS index.

A search wants a few per cent of all rows for each of its probes, so inverted lists would skip
little. This loop reads the codes where they lie, and is over twice as quick as any range search
of FAISS.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Floats, Ints
from ridgefind.engine.kernels import borrowing

Pointers = NDArray[np.uint32]

_BLOCK = 256  # rows at a time, so that they stay in the processor's first cache
_STRIDE = 8  # components at a time
_MASK_BITS = 32  # vectors to a word of flags
_AHEAD = 2  # most rows have no more pairs than this
_CENTRE = 128  # taken from each component, so that floats hold every sum exactly


def scan(
    pieces: Iterable[tuple[int, Bytes]], vectors: Floats, squared_radius: float
) -> tuple[Ints, Ints, Floats]:
    """The vector's number, the row and the squared distance of each pair within a radius.

    Each piece is a matrix of codes, after the number of its first row. The vectors hold whole
    numbers from 0 to 255. The pairs are in the order of their rows, and then of their vectors.
    """
    count, width = vectors.shape
    weights = np.zeros((count + count % 2, -(-width // _STRIDE) * _STRIDE), np.float32)
    weights[:count, :width] = -2 * (vectors - _CENTRE)
    squares = np.square(weights[:count] / 2).sum(axis=1)
    block = np.zeros((weights.shape[1] + 1, _BLOCK), np.float32)
    sums = np.zeros((len(weights), _BLOCK), np.float32)
    masks = np.zeros((-(-count // _MASK_BITS), _BLOCK), np.uint32)
    limit, found = np.float32(np.floor(squared_radius)), 0
    pairs = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32)
    for first_row, piece in pieces:
        codes = piece.view()
        codes.flags.writeable = False  # as mapped ones are, so that one compiled form serves all
        while len(codes):
            if len(pairs[0]) - found < count * _BLOCK:
                room = 2 * found + count * (_BLOCK + len(codes) // 16)
                pairs = _grown(pairs[0], room), _grown(pairs[1], room), _grown(pairs[2], room)
            done, found = _scan(
                codes, first_row, weights, squares, limit, block, sums, masks, *pairs, found
            )
            first_row, codes = first_row + done, codes[done:]
    return pairs[0][:found], pairs[1][:found], pairs[2][:found]


def repeated(
    pairs: tuple[Ints, Ints, Floats], pieces: Sequence[tuple[int, Pointers]], codes: int
) -> tuple[Ints, Ints, Floats]:
    """Turn the pairs that a scan found for so many codes into those of the rows that have them.

    Each piece says which code each of a run of rows has, after the number of its first row.
    """
    numbers, places, distances = pairs
    starts = np.zeros(codes + 1, np.int64)
    np.cumsum(np.bincount(places, minlength=codes), out=starts[1:])
    room = sum(_count(pointers, starts) for _, pointers in pieces) + _AHEAD
    more = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.float32)
    found = 0
    for first_row, pointers in pieces if len(places) else ():
        found = _repeat(pointers, first_row, starts, numbers, distances, *more, found)
    return more[0][:found], more[1][:found], more[2][:found]


@borrowing
def _count(pointers: Pointers, starts: Ints) -> int:
    """The number of pairs that these rows have."""
    total = 0
    for code in pointers:
        total += starts[1:][code] - starts[code]
    return total


@borrowing
def _repeat(
    pointers: Pointers,
    first_row: int,
    starts: Ints,
    code_numbers: Ints,
    code_distances: Floats,
    numbers: Ints,
    rows: Ints,
    distances: Floats,
    found: int,
) -> int:
    """Give each row the pairs of its code, which begin at `starts`. Gives the pairs so far.

    Pairs are copied `_AHEAD` at a time, and the next row overwrites those that were too many.
    That is quicker than a loop whose length the processor cannot guess.
    """
    last = len(code_numbers) - 1
    for row in range(len(pointers)):
        first, stop = starts[pointers[row]], starts[1:][pointers[row]]
        shift = found - first
        while True:
            for step in range(_AHEAD):
                source, target = np.uint64(min(first + step, last)), np.uint64(first + step + shift)
                numbers[target], distances[target] = code_numbers[source], code_distances[source]
                rows[target] = first_row + row
            first += _AHEAD
            if first >= stop:
                break
        found = stop + shift
    return found


def _grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    longer = np.empty(length, array.dtype)
    longer[: len(array)] = array
    return longer


@borrowing
def _scan(
    codes: Bytes,
    first_row: int,
    weights: Floats,
    squares: Floats,
    limit: np.float32,
    block: Floats,
    sums: Floats,
    masks: NDArray[np.uint32],
    numbers: Ints,
    rows: Ints,
    distances: Floats,
    found: int,
) -> tuple[int, int]:
    """Add pairs while a block's worth is sure to fit. Gives the rows done, and the pairs so far."""
    done = 0
    while done < len(codes) and len(rows) - found >= len(squares) * _BLOCK:
        some = codes[done : done + _BLOCK]
        _load(some, block)
        _multiply(block, weights, sums)
        masks[:] = 0
        for number in range(len(squares)):
            line, mask = sums[number], masks[number // _MASK_BITS]
            bound, bit = limit - squares[number], np.uint32(1 << number % _MASK_BITS)
            for place in range(_BLOCK):
                mask[place] |= bit if line[place] <= bound else np.uint32(0)
        for place in range(len(some)):
            for word in range(len(masks)):
                flags = np.int64(masks[word, place])
                while flags:
                    number, below = word * _MASK_BITS, ~flags & (flags - 1)
                    while below:  # LLVM makes one instruction of this count of trailing zeros
                        below &= below - 1
                        number += 1
                    numbers[found], rows[found] = number, first_row + done + place
                    distances[found] = sums[number, place] + squares[number]
                    found += 1
                    flags &= flags - 1
        done += len(some)
    return done, found


@borrowing
def _load(codes: Bytes, block: Floats) -> None:
    """Put centred codes in the columns of `block`, and their squared norms in its last line."""
    norms = block[-1]
    norms[:] = 0
    for component in range(codes.shape[1]):
        line = block[component]
        for place in range(len(codes)):
            line[place] = np.float32(codes[place, component]) - np.float32(_CENTRE)
        for place in range(_BLOCK):
            norms[place] += line[place] * line[place]


@borrowing
def _multiply(block: Floats, weights: Floats, sums: Floats) -> None:
    """sums = weights @ block + norms, two lines at a time so that each load serves both."""
    norms = block[-1]
    for number in range(0, len(weights), 2):
        first, second = sums[number], sums[number + 1]
        for place in range(_BLOCK):
            first[place] = second[place] = norms[place]
        for start in range(0, weights.shape[1], _STRIDE):
            lines = block[start : start + _STRIDE]
            u, v = weights[number, start:], weights[number + 1, start:]
            ones = u[0], u[1], u[2], u[3], u[4], u[5], u[6], u[7]
            twos = v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]
            for place in range(_BLOCK):
                one, two = first[place], second[place]
                for step in range(_STRIDE):
                    one += ones[step] * lines[step, place]
                    two += twos[step] * lines[step, place]
                first[place], second[place] = one, two
