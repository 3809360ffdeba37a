"""The ink of an index of format 1, which is read only to upgrade that index.

A sheet's value starts with two 64-bit words that say where its second and third bitmaps begin. The
three are linework, lettering and shade. A bitmap is its height, its width, a directory, and those
of its tiles that are not blank. A tile of 8 × 8 pixels is one word, with pixel (x, y) at bit
8y + x. The low half of each word of the directory flags which of 32 tiles are kept.
"""

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Ink


def layers_key(id: int) -> bytes:
    """Where the catalog keeps a sheet's bitmaps."""
    return b"l" + id.to_bytes(8, "big")


def images(layers: bytes) -> tuple[Ink, Ink | None]:
    """A sheet's ink and shade."""
    words = np.frombuffer(layers, "<u8")
    _, *bitmaps = np.split(words, [2, int(words[0]), int(words[1])])
    ink, lettering, shade = map(_unpacked, bitmaps)
    if lettering.size:
        ink |= lettering
    return ink, shade if shade.any() else None


def _unpacked(bitmap: NDArray[np.uint64]) -> Ink:
    height, width = bitmap[:2].tolist()
    down, across = -(-height // 8), -(-width // 8)
    directory, kept = np.split(bitmap[2:], [-(-down * across // 32)])
    flags = np.unpackbits(directory.astype("<u4").view(np.uint8), bitorder="little")
    tiles = np.zeros(down * across, "<u8")
    tiles[np.flatnonzero(flags)] = kept
    rows = tiles.view(np.uint8).reshape(down, across, 8).transpose(0, 2, 1)
    return np.unpackbits(rows.reshape(8 * down, across)[:height], 1, width, "little")
