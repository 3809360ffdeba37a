"""Centre lines, one pixel wide, so that regions do not depend on the pen."""

import numpy as np

from ridgefind.engine.arrays import Bytes, Ints
from ridgefind.engine.kernels import inlined, kernel

_OUTLINE_DEPTH = 4  # pixels; ink deeper than this is a fill, and only its outline is kept


def _thinning_table() -> Bytes:
    """For each neighbourhood, bit s is set if pass s may delete the pixel (Guo and Hall, 1989).

    Bit 2 marks the inner corner of a staircase, which leaves a line two pixels thick.
    """
    p = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool).T  # clockwise from north
    n, ne, e, se, s, sw, w, nw = p
    crossings = sum(~p[k] & (p[k + 1] | p[(k + 2) % 8]) for k in range(0, 8, 2))
    fewest = np.minimum(
        sum(p[k - 1] | p[k] for k in range(0, 8, 2)), sum(p[k] | p[k + 1] for k in range(0, 8, 2))
    )
    simple = (crossings == 1) & (fewest >= 2) & (fewest <= 3)
    first, second = simple & ~((s | sw | ~nw) & w), simple & ~((n | ne | ~se) & e)
    return (first + 2 * second + 4 * simple).astype(np.uint8)


THINNING = _thinning_table()


@inlined
def steps(width: int) -> tuple[int, int, int, int, int, int, int, int]:
    """The offsets of a pixel's neighbours in a flattened canvas, clockwise from north."""
    return -width, 1 - width, 1, width + 1, width, width - 1, -1, -width - 1


@inlined
def neighbours(flat: Bytes, pixel: int, width: int) -> int:
    """A bit for each neighbour that is ink, in the order of `steps`."""
    code = 0
    for bit, step in enumerate(steps(width)):
        code |= (flat[np.uint64(pixel + step)] & 1) << bit
    return code


@kernel
def thin(canvas: Bytes, pixels: Ints) -> Ints:
    """Hollow the fills and thin the lines, in place. Takes and returns the list of ink."""
    flat, width = canvas.reshape(-1), canvas.shape[1]
    _hollow(flat, pixels, width)
    alive = pixels[flat[pixels] > 0]
    doomed, idle, turn = np.empty(len(alive), np.int64), 0, 0
    while idle < 2:
        kept = deleted = 0
        for pixel in alive:
            goes = THINNING[neighbours(flat, pixel, width)] >> turn & 1
            alive[kept], doomed[deleted] = pixel, pixel
            kept += 1 - goes
            deleted += goes
        flat[doomed[:deleted]] = 0
        alive, idle, turn = alive[:kept], 0 if deleted else idle + 1, 1 - turn
    for pixel in alive:
        if THINNING[neighbours(flat, pixel, width)] & 4:
            flat[pixel] = 0
    return alive[flat[alive] > 0]


@kernel
def _hollow(flat: Bytes, pixels: Ints, width: int) -> None:
    """Erase what survives erosion by an octagon."""
    core = pixels
    for depth in range(_OUTLINE_DEPTH):
        needed = 0b11111111 if depth % 2 else 0b01010101
        deeper = np.empty(len(core), np.bool_)
        for n, pixel in enumerate(core):
            deeper[n] = neighbours(flat, pixel, width) & needed == needed
        flat[core[~deeper]] = 0
        core = core[deeper]
    flat[pixels] = 1
    flat[core] = 0
