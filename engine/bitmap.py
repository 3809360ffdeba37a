"""A compressed binary image that is read in place, so that a search never unpacks a sheet.

The image is cut into tiles of 8 × 8 pixels, each one 64-bit word with pixel (x, y) at bit 8y + x,
and blank tiles are left out. A bitmap is one array of words: its height, its width, a directory,
and the tiles in reading order. A directory word serves 32 consecutive tiles: its low half flags
those that are kept, and its high half is the position of the first.
"""

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Ink
from ridgefind.engine.kernels import borrowing, inlined

Bitmap = NDArray[np.uint64]

_HEADER = 2
_COLUMN = np.uint64(0x0101010101010101)
_ALL = np.uint64(0xFFFFFFFFFFFFFFFF)


def pack(ink: Ink) -> Bitmap:
    """Compress an image."""
    height, width = ink.shape
    rows = np.zeros((-(-height // 8) * 8, -(-width // 8)), np.uint8)
    rows[:height] = np.packbits(ink, axis=1, bitorder="little")
    tiles = np.ascontiguousarray(rows.reshape(len(rows) // 8, 8, rows.shape[1]).transpose(0, 2, 1))
    words = tiles.reshape(-1).view(np.uint64)
    kept = np.zeros(-(-len(words) // 32) * 32, bool)
    kept[: len(words)] = words != 0
    flags = np.packbits(kept, bitorder="little").view(np.uint32).astype(np.uint64)
    counts = np.bitwise_count(flags).astype(np.uint64)
    first = _HEADER + len(flags) + np.cumsum(counts) - counts
    header = np.array([height, width], np.uint64)
    bitmap = np.concatenate([header, first << np.uint64(32) | flags, words[kept[: len(words)]]])
    bitmap.flags.writeable = False  # as stored ones are: kernels then compile for one type only
    return bitmap


@inlined
def _bit_count(word: np.uint64) -> int:
    """The number of set bits, in a form that LLVM turns into one instruction."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count


@inlined
def _tile(bitmap: Bitmap, column: int, row: int) -> np.uint64:
    """The tile at a place inside the image."""
    place = np.uint64(row * ((np.int64(bitmap[1]) + 7) >> 3) + column)
    entry = bitmap[np.uint64(_HEADER) + (place >> np.uint64(5))]
    flag = np.uint64(1) << (place & np.uint64(31))
    position = (entry >> np.uint64(32)) + np.uint64(_bit_count(entry & (flag - np.uint64(1))))
    kept = np.uint64(entry & flag > 0)  # a product is quicker than a branch that is hard to guess
    return bitmap[position * kept] * kept


@inlined
def any_set(bitmap: Bitmap, x0: int, y0: int, x1: int, y1: int) -> bool:
    """Whether any pixel is set from (x0, y0) to (x1, y1), both included."""
    x0, y0 = max(x0, 0), max(y0, 0)
    x1, y1 = min(x1, int(np.int64(bitmap[1])) - 1), min(y1, int(np.int64(bitmap[0])) - 1)
    if x0 > x1 or y0 > y1:
        return False
    left, top, right, bottom = x0 >> 3, y0 >> 3, x1 >> 3, y1 >> 3
    if _part(bitmap, (left + right) >> 1, (top + bottom) >> 1, x0, y0, x1, y1):
        return True  # the usual answer
    for row in range(top, bottom + 1):
        found = np.uint64(0)
        for column in range(left, right + 1):
            found |= _part(bitmap, column, row, x0, y0, x1, y1)
        if found:
            return True
    return False


@inlined
def _part(bitmap: Bitmap, column: int, row: int, x0: int, y0: int, x1: int, y1: int) -> np.uint64:
    """What a tile holds of a box that meets it."""
    top, bottom = max(y0 - 8 * row, 0), min(y1 - 8 * row, 7)
    left, right = max(x0 - 8 * column, 0), min(x1 - 8 * column, 7)
    rows = (_ALL << np.uint64(8 * top)) & (_ALL >> np.uint64(56 - 8 * bottom))
    return (
        _tile(bitmap, column, row) & rows & np.uint64((255 << left) & (255 >> 7 - right)) * _COLUMN
    )


@inlined
def is_set(bitmap: Bitmap, x: int, y: int) -> bool:
    """Whether one pixel is set. None outside the image is."""
    if np.uint64(x) >= bitmap[1] or np.uint64(y) >= bitmap[0]:
        return False
    return bit_of(_tile(bitmap, x >> 3, y >> 3), x, y)


@inlined
def bit_of(tile: np.uint64, x: int, y: int) -> bool:
    """A pixel of the image, given the tile that it lies in."""
    return bool(tile >> np.uint64((y & 7) << 3 | x & 7) & np.uint64(1))


@borrowing
def copy_tiles(
    bitmap: Bitmap, column0: int, row0: int, across: int, down: int, tiles: Bitmap
) -> int:
    """Or a block of the image into `tiles`, which holds `down` rows of `across`.

    The block starts at tile (column0, row0), and may reach past the image. Returns how many of its
    tiles are not blank.
    """
    copied = 0
    columns, rows = int(np.int64(bitmap[1]) + 7) >> 3, int(np.int64(bitmap[0]) + 7) >> 3
    for row in range(max(row0, 0), min(row0 + down, rows)):
        place, stop = (
            row * columns + max(column0, 0),
            row * columns + min(column0 + across, columns),
        )
        shift = (row - row0) * across - row * columns - column0
        while place < stop:
            entry, skipped = bitmap[np.uint64(_HEADER + (place >> 5))], place & 31
            count = min(32 - skipped, stop - place)
            source = np.int64(entry >> np.uint64(32)) + _bit_count(entry & _low_bits(skipped))
            flags = entry >> np.uint64(skipped) & _low_bits(count)
            copied += _bit_count(flags)
            while flags:
                target = place + shift + _bit_count(~flags & (flags - np.uint64(1)))
                tiles[np.uint64(target)] |= bitmap[np.uint64(source)]
                flags &= flags - np.uint64(1)
                source += 1
            place += count
    return copied


@inlined
def _low_bits(count: int) -> np.uint64:
    return (np.uint64(1) << np.uint64(count)) - np.uint64(1)


def unpack(bitmap: Bitmap, x0: int, y0: int, x1: int, y1: int) -> Ink:
    """The pixels from (x0, y0) up to (x1, y1). Those outside the image are blank."""
    left, top = x0 % 8, y0 % 8
    down, across = (top + y1 - y0 + 7) // 8, (left + x1 - x0 + 7) // 8
    tiles = np.zeros(down * across, np.uint64)
    copy_tiles(bitmap, x0 // 8, y0 // 8, across, down, tiles)
    rows = (
        tiles.view(np.uint8).reshape(down, across, 8).transpose(0, 2, 1).reshape(8 * down, across)
    )
    pixels = np.unpackbits(rows, axis=1, bitorder="little")
    return np.ascontiguousarray(pixels[top : top + y1 - y0, left : left + x1 - x0])
