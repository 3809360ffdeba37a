"""Images as horizontal runs of pixels. Sheets are mostly blank, so work goes by the run."""

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Doubles, Flags, Ink, Ints
from ridgefind.engine.kernels import inlined, kernel, put

Runs = NDArray[np.int32]  # rows of (y, first x, last x + 1), in reading order

BORDER = 8  # blank pixels on every side of a canvas, so that no kernel checks its bounds


def canvas_of(ink: Ink) -> Bytes:
    """A copy with a blank border, whose rows are a whole number of 8-byte words."""
    height, width = ink.shape
    canvas = np.zeros((height + 2 * BORDER, (width + 7) // 8 * 8 + 2 * BORDER), np.uint8)
    canvas[BORDER : BORDER + height, BORDER : BORDER + width] = ink
    return canvas


@kernel
def ink_runs(canvas: Bytes) -> Runs:
    """The runs of a canvas of 0 and 1."""
    words = canvas.view(np.uint64)
    count = 0
    for y in range(len(canvas)):
        row = canvas[y]
        for x in range(len(row) - 1):
            count += row[x + 1] > row[x]
    runs = np.empty((count, 3), np.int32)
    count = 0
    for y in range(len(canvas)):
        inside = 0
        for word in range(words.shape[1]):
            if inside or words[y, word]:
                for x in range(8 * word, 8 * word + 8):
                    if canvas[y, x] != inside:
                        runs[count, 0], runs[count, 1 + inside] = y, x
                        count += inside
                        inside = 1 - inside
    return runs


@kernel
def paper_runs(runs: Runs, height: int, width: int) -> Runs:
    """The runs of everything that `runs` leaves blank."""
    gaps = np.empty((len(runs) + height, 3), np.int32)
    run = 0
    for y in range(height):
        x = 0
        while run < len(runs) and runs[run, 0] == y:
            put(gaps, run + y, (y, x, np.int64(runs[run, 1])))
            x = runs[run, 2]
            run += 1
        put(gaps, run + y, (y, x, width))
    return gaps


@inlined
def root(parents: Ints, member: int) -> int:
    """The representative of a member's set in a union-find forest."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@inlined
def join(parents: Ints, one: int, other: int) -> None:
    """Merge two sets under the lower representative."""
    one, other = root(parents, one), root(parents, other)
    parents[max(one, other)] = min(one, other)


@kernel
def number_sets(parents: Ints) -> Ints:
    """Each member's set, numbered from 0 in order of first appearance."""
    numbers, count = np.empty(len(parents), np.int64), 0
    for member in range(len(parents)):
        first = root(parents, member)
        numbers[member] = count if first == member else numbers[first]
        count += first == member
    return numbers


@kernel
def connect(runs: Runs, diagonal: int) -> Ints:
    """Each run's connected part. `diagonal` is 1 if pixels that share only a corner touch."""
    parents, above = np.arange(len(runs)), 0
    for run in range(len(runs)):
        y, start, stop = runs[run, 0], runs[run, 1] - diagonal, runs[run, 2] + diagonal
        while runs[above, 0] < y - 1 or (runs[above, 0] == y - 1 and runs[above, 2] <= start):
            above += 1
        other = above
        while runs[other, 0] == y - 1 and runs[other, 1] < stop:
            join(parents, run, other)
            other += 1
    return number_sets(parents)


@kernel
def moments(runs: Runs, parts: Ints) -> Doubles:
    """Each part's area, its centroid's x and y, and its covariances xx, xy and yy."""
    sums = np.zeros((parts.max() + 1 if len(parts) else 0, 6))
    for run in range(len(runs)):
        length = float(runs[run, 2] - runs[run, 1])
        x, y = runs[run, 1] + length / 2, runs[run, 0] + 0.5
        for k, term in enumerate((1.0, x, y, x * x + length * length / 12, x * y, y * y + 1 / 12)):
            sums[parts[run], k] += length * term
    for part in range(len(sums)):
        area = sums[part, 0]
        x, y = sums[part, 1] / area, sums[part, 2] / area
        xx, xy, yy = sums[part, 3] / area, sums[part, 4] / area, sums[part, 5] / area
        put(sums, part, (area, x, y, xx - x * x, xy - x * y, yy - y * y))
    return sums


@kernel
def draw(canvas: Bytes, runs: Runs, chosen: Flags) -> None:
    """Set the pixels of the chosen runs."""
    for run in range(len(runs)):
        if chosen[run]:
            canvas[runs[run, 0], runs[run, 1] : runs[run, 2]] = 1


@kernel
def pixels_of(runs: Runs, width: int) -> Ints:
    """Every pixel's place in the flattened canvas."""
    pixels, count = np.empty((runs[:, 2] - runs[:, 1]).sum(), np.int64), 0
    for run in range(len(runs)):
        for x in range(runs[run, 1], runs[run, 2]):
            pixels[count] = runs[run, 0] * width + x
            count += 1
    return pixels
