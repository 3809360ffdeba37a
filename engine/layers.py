"""What the index keeps of a sheet's picture: its ink, to be shown, and its edges, to be matched.

The ink is cut into square blocks that are deflated one by one, so a thumbnail reads little. A block
holds a bit a pixel for ink, the same for shade, and then a byte for the pen of each pixel of ink.
"""

import itertools
import zlib
from collections.abc import Iterator
from typing import Self

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Ink
from ridgefind.engine.sheets.pens import PALETTE

PixelBox = tuple[int, int, int, int]

_BLOCK = 512  # pixels a side
_SHADE_GREY = 205  # how a mid-tone fill is shown
_BAND_PIXELS = 1 << 23  # a large picture is reduced this many pixels at a time
_PAPER, _SHADE, _FIRST_PEN = range(3)  # the codes of unpacked pixels

_COLOURS = np.zeros((256, 1, 3), np.uint8)
_COLOURS[: _FIRST_PEN + len(PALETTE), 0] = [(255,) * 3, (_SHADE_GREY,) * 3, *PALETTE]


def grey_picture(ink: Ink, shade: Ink) -> Bytes:
    """Black ink and grey shade on white."""
    return ((255 - (255 - _SHADE_GREY) * shade) * (1 - ink)).astype(np.uint8, copy=False)


class Layers:
    """Stored bytes: the width and height, where each part ends, the edges, and the blocks."""

    def __init__(self, data: memoryview) -> None:
        self._data = data
        width, height = np.frombuffer(data, np.uint32, 2).tolist()
        self.bounds: PixelBox = 0, 0, width, height  # the whole sheet, in pixels
        self._across = -(-width // _BLOCK)
        self._ends = np.frombuffer(data, np.uint32, 2 + self._across * -(-height // _BLOCK), 8)

    @classmethod
    def of(
        cls, ink: Ink, shade: Ink | None = None, pens: Bytes | None = None, edges: bytes = b""
    ) -> Self:
        """Compress a sheet's images. `edges` is what `Linework.to_bytes` gives."""
        height, width = ink.shape
        parts = [edges]
        for y, x in itertools.product(range(0, height, _BLOCK), range(0, width, _BLOCK)):
            block = np.s_[y : y + _BLOCK, x : x + _BLOCK]
            inked = np.packbits(ink[block]).tobytes()
            shaded = bytes(len(inked)) if shade is None else np.packbits(shade[block]).tobytes()
            coloured = b"" if pens is None else pens[block][ink[block].view(bool)].tobytes()
            parts.append(zlib.compress(inked + shaded + coloured, 5))
        ends = np.cumsum([4 * (len(parts) + 3), *map(len, parts)])
        data = b"".join([np.array([width, height, *ends], np.uint32).tobytes(), *parts])
        return cls.from_bytes(data + bytes(-len(data) % 8))  # so that the next sheet is aligned

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        """View what `to_bytes` wrote, without a copy."""
        return cls(memoryview(data))

    def to_bytes(self) -> bytes:
        """All that is stored."""
        return self._data.tobytes()

    @property
    def edges(self) -> memoryview:
        """The bytes of the sheet's linework. A sheet that was indexed only as a whole has none."""
        return self._part(0)

    def ink(self, box: PixelBox | None = None) -> Ink:
        """The ink in a box of pixels, or on the whole sheet."""
        return (self._codes(box or self.bounds) >= _FIRST_PEN).view(np.uint8)

    def images(self, box: PixelBox | None = None) -> tuple[Ink, Ink | None, Bytes | None]:
        """The ink, the shade and the pens, as a reader gave them."""
        codes = self._codes(box or self.bounds)
        shade, pens = (codes == _SHADE).view(np.uint8), np.maximum(codes, _FIRST_PEN) - _FIRST_PEN
        ink = (codes >= _FIRST_PEN).view(np.uint8)
        return ink, shade if shade.any() else None, pens if pens.any() else None

    def picture(self, box: PixelBox, width: int, height: int, *, colour: bool = False) -> Bytes:
        """A box of pixels as a picture of the given size, in the sheet's tones: grey, or RGB."""
        x0, y0, x1, y1 = box
        tones = _COLOURS if colour else cv2.cvtColor(_COLOURS, cv2.COLOR_RGB2GRAY)
        method = cv2.INTER_AREA if width < x1 - x0 else cv2.INTER_LINEAR
        bands = min(height, 1 + (x1 - x0) * (y1 - y0) // _BAND_PIXELS)
        edges = np.linspace(0, height, bands + 1).astype(int)
        tops = (y0 + edges * (y1 - y0) / height).round().astype(int)
        pieces = []
        for n in range(bands):
            codes = self._codes((x0, int(tops[n]), x1, int(tops[n + 1])))
            toned = cv2.LUT(cv2.merge([codes] * 3) if colour else codes, tones)
            size = (width, int(edges[n + 1] - edges[n]))
            pieces.append(cv2.resize(toned, size, interpolation=method))
        return np.vstack(pieces).astype(np.uint8, copy=False)

    def _part(self, number: int) -> memoryview:
        return self._data[self._ends[number] : self._ends[number + 1]]

    def _codes(self, box: PixelBox) -> Bytes:
        """The pixels in a box. Those beyond the sheet are paper."""
        x0, y0, x1, y1 = box
        codes = np.zeros((y1 - y0, x1 - x0), np.uint8)
        for x, y, block in self._blocks(box):
            piece = block[max(y0 - y, 0) : y1 - y, max(x0 - x, 0) : x1 - x]
            codes[max(y - y0, 0) :, max(x - x0, 0) :][: len(piece), : piece.shape[1]] = piece
        return codes

    def _blocks(self, box: PixelBox) -> Iterator[tuple[int, int, Bytes]]:
        """The corner and the pixels of each block that meets a box."""
        (x0, y0, x1, y1), (_, _, width, height) = box, self.bounds
        for y in range(max(y0, 0) // _BLOCK * _BLOCK, min(y1, height), _BLOCK):
            for x in range(max(x0, 0) // _BLOCK * _BLOCK, min(x1, width), _BLOCK):
                number = 1 + y // _BLOCK * self._across + x // _BLOCK
                data = np.frombuffer(zlib.decompress(self._part(number)), np.uint8)
                rows, columns = min(height - y, _BLOCK), min(width - x, _BLOCK)
                plane = -(-rows * columns // 8)
                ink, codes = np.unpackbits(data[: 2 * plane].reshape(2, plane), axis=1)
                pens = data[2 * plane :]
                codes[ink.view(bool)] = _FIRST_PEN + pens if len(pens) else _FIRST_PEN
                yield x, y, codes[: rows * columns].reshape(rows, columns)
