"""A square of a sheet, unpacked round a pose so that it can be sampled freely."""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles
from ridgefind.engine.bitmap import paint
from ridgefind.engine.kernels import borrowing, inlined
from ridgefind.engine.layers import Layers
from ridgefind.engine.search.poses import X, Y

LINEWORK, LETTERING, SHADE = 1, 2, 4  # the bits of a window's pixels
INK = LINEWORK | LETTERING


class Window(NamedTuple):
    """`pixels` holds `side` rows of `side`, and starts at the sheet's pixel (left, top)."""

    pixels: Bytes
    side: int
    left: float
    top: float


@borrowing
def side_for(reach: float) -> int:
    """The side of a window that holds everything within `reach` of a pose."""
    return 8 * (int(reach / 4) + 2)


@borrowing
def cut_window(pose: Doubles, layers: Layers, pixels: Bytes, side: int) -> tuple[float, float]:
    """Unpack the sheet round a pose into `pixels`, and return where that starts."""
    column, row = int(np.rint((pose[X] - side / 2) / 8)), int(np.rint((pose[Y] - side / 2) / 8))
    for n in range(side * side):
        pixels[np.uint64(n)] = 0
    paint(layers.linework, column, row, side // 8, side // 8, LINEWORK, pixels)
    paint(layers.lettering, column, row, side // 8, side // 8, LETTERING, pixels)
    paint(layers.shade, column, row, side // 8, side // 8, SHADE, pixels)
    return 8.0 * column, 8.0 * row


@inlined
def sample(window: Window, x: float, y: float) -> int:
    """The bits at a point in the window's own coordinates; none outside it."""
    column, row, side = np.uint64(np.int64(x)), np.uint64(np.int64(y)), np.uint64(window.side)
    return window.pixels[row * side + column] if column < side and row < side else 0
