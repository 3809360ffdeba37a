"""A square of a sheet's ink, laid out round a pose so that it can be sampled quickly."""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.bitmap import Bitmap, bit_of, copy_tiles, is_set
from ridgefind.engine.kernels import borrowing, inlined
from ridgefind.engine.layers import Layers


class Window(NamedTuple):
    """`tiles` holds `side` rows of `side`, and starts at the sheet's pixel (left, top)."""

    layers: Layers
    tiles: Bitmap
    side: int
    left: int
    top: int


@borrowing
def side_for(reach: float) -> int:
    """The side, in tiles, of a window that holds everything within `reach` pixels of a point."""
    return int(reach / 4) + 2


@borrowing
def cut_window(x: float, y: float, layers: Layers, tiles: Bitmap, side: int) -> tuple[int, int]:
    """Copy the ink round a point into `tiles`, and return where that starts."""
    column, row = int(np.rint(x / 8 - side / 2)), int(np.rint(y / 8 - side / 2))
    for n in range(side * side):
        tiles[np.uint64(n)] = 0
    copy_tiles(layers.linework, column, row, side, side, tiles)
    copy_tiles(layers.lettering, column, row, side, side, tiles)
    return 8 * column, 8 * row


@inlined
def inked(window: Window, x: float, y: float) -> bool:
    """Whether a point in the window's own coordinates is ink. None outside it is."""
    column, row, side = np.uint64(int(x) >> 3), np.uint64(int(y) >> 3), np.uint64(window.side)
    inside = column < side and row < side
    return inside and bit_of(window.tiles[row * side + column], int(x), int(y))


@inlined
def lettered(window: Window, x: float, y: float) -> bool:
    """Whether such a point is on a letter of a word."""
    return is_set(window.layers.lettering, window.left + int(x), window.top + int(y))


@inlined
def shaded(window: Window, x: float, y: float) -> bool:
    """Whether such a point is in a mid-tone fill."""
    return is_set(window.layers.shade, window.left + int(x), window.top + int(y))
