"""The solid parts of a symbol that is drawn in a pale colour, on a sheet that has dark ink too.

A cyan diode's triangle is ink, and a cyan panel is not. What tells them apart is that much of
the diode's patch of colour is already known as lines.
"""

import numpy as np

from ridgefind.engine.arrays import Bytes, Ink, Ints
from ridgefind.engine.kernels import kernel

# A patch of one tone is ink if this share of it is lines. The corners of a plain fill are less.
_LEAST_LINES = 0.2
# A patch is followed for this many pixels, nearest first: the area of a large symbol.
_LARGEST = 20_000


@kernel
def ink_pen_fills(grey: Bytes, seeds: Ints, tolerance: float, ink: Ink, shade: Ink) -> None:
    """Turn to ink the patches of one tone, around the (y, x) seeds, that lines run into."""
    seen = np.zeros((grey.shape[0], grey.shape[1] // 8 + 1), np.uint8)  # a bit for each pixel
    patch = np.empty((_LARGEST + 9, 2), np.int64)
    for n in range(len(seeds)):
        count = _flood(grey, seeds[n, 0], seeds[n, 1], tolerance, seen, patch)
        lines = 0
        for m in range(count):
            lines += ink[patch[m, 0], patch[m, 1]]
        if lines >= _LEAST_LINES * count:
            for m in range(count):
                y, x = patch[m, 0], patch[m, 1]
                ink[y, x] = 1
                shade[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2] = 0


@kernel
def _flood(grey: Bytes, y: int, x: int, tolerance: float, seen: Bytes, patch: Ints) -> int:
    """List the unseen pixels joined to a seed through its tone, and return their number."""
    if seen[y, x >> 3] >> (x & 7) & 1:
        return 0
    height, width = grey.shape
    low, high = grey[y, x] - tolerance, grey[y, x] + tolerance
    patch[0, 0], patch[0, 1] = y, x
    done, count = 0, 1
    while done < count < _LARGEST:
        y, x = patch[done, 0], patch[done, 1]
        done += 1
        for v in range(max(y - 1, 0), min(y + 2, height)):
            for u in range(max(x - 1, 0), min(x + 2, width)):
                if low < grey[v, u] < high and not seen[v, u >> 3] >> (u & 7) & 1:
                    seen[v, u >> 3] |= 1 << (u & 7)
                    patch[count, 0], patch[count, 1] = v, u
                    count += 1
    return count
