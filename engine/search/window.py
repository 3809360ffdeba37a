"""A square of a sheet's ink, laid out round a pose so that it can be sampled quickly."""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.bitmap import Bitmap, bit_of, copy_tiles, is_set
from ridgefind.engine.kernels import borrowing, inlined
from ridgefind.engine.layers import Layers


class Window(NamedTuple):
    """`tiles` holds `side` rows of `side`, and starts at the sheet's pixel (left, top)."""

    shade: Bitmap  # of the whole sheet, since it is seldom asked for
    tiles: Bitmap
    side: int
    left: int
    top: int


@borrowing
def side_for(reach: float) -> int:
    """The side, in tiles, of a window that holds everything within `reach` pixels of a point."""
    return int(reach / 4) + 2


@inlined
def corner_for(x: float, y: float, side: int) -> tuple[int, int]:
    """The column and row of the first tile of a window round a point."""
    return int(np.rint(x / 8 - side / 2)), int(np.rint(y / 8 - side / 2))


@borrowing
def cut_window(x: float, y: float, layers: Layers, tiles: Bitmap, side: int) -> tuple[int, int]:
    """Copy the ink round a point into `tiles`, and return where that starts."""
    column, row = corner_for(x, y, side)
    for n in range(side * side):
        tiles[np.uint64(n)] = 0
    copy_tiles(layers.linework, column, row, side, side, tiles)
    copy_tiles(layers.lettering, column, row, side, side, tiles)
    return 8 * column, 8 * row


@inlined
def inked(window: Window, x: float, y: float) -> bool:
    """Whether a point in the window's own coordinates is ink. None outside it is."""
    column, row, side = np.uint64(int(x) >> 3), np.uint64(int(y) >> 3), np.uint64(window.side)
    inside = bool((column < side) & (row < side))
    return inside & bit_of(window.tiles[(row * side + column) * inside], int(x), int(y))


@inlined
def mark_along(
    window: Window, x: float, y: float, dx: float, dy: float, bit: int, marks: Bytes
) -> None:
    """Set a bit in each mark whose step from (x, y) is ink. Every step must be in the window."""
    for n in range(len(marks)):
        column, row = int(np.int32(x + dx * n)), int(np.int32(y + dy * n))
        tile = window.tiles[np.uint32((row >> 3) * window.side + (column >> 3))]
        marks[n] |= bit * bit_of(tile, column, row)


@inlined
def shaded(window: Window, x: float, y: float) -> bool:
    """Whether such a point is in a mid-tone fill."""
    return is_set(window.shade, window.left + int(x), window.top + int(y))
