"""A sheet's picture as the index keeps it: three bitmaps in one run of bytes."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from ridgefind.engine import bitmap
from ridgefind.engine.arrays import Bytes, Ink
from ridgefind.engine.bitmap import Bitmap

PixelBox = tuple[int, int, int, int]

_SHADE_GREY = 205  # how a mid-tone fill is shown
_BAND_PIXELS = 1 << 24  # a large picture is reduced this many pixels at a time
_BLANK = bitmap.pack(np.zeros((0, 0), np.uint8))


def grey_picture(ink: Ink, shade: Ink) -> Bytes:
    """Black ink and grey shade on white."""
    return ((255 - (255 - _SHADE_GREY) * shade) * (1 - ink)).astype(np.uint8, copy=False)


class Layers(NamedTuple):
    """Ink, split into the letters of words and everything else, and the mid-tone fills."""

    linework: Bitmap
    lettering: Bitmap
    shade: Bitmap

    @classmethod
    def of(cls, linework: Ink, lettering: Ink | None = None, shade: Ink | None = None) -> Self:
        """Compress the images. A missing one is blank."""
        images = (linework, lettering, shade)
        return cls(*(_BLANK if image is None else bitmap.pack(image) for image in images))

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        """View what `to_bytes` wrote, without a copy if it is aligned."""
        words = np.require(np.frombuffer(data, np.uint64), requirements="A")
        words.flags.writeable = False
        first, second = int(words[0]), int(words[1])
        return cls(words[2:first], words[first:second], words[second:])

    def to_bytes(self) -> bytes:
        """Where the second and third bitmaps start, then all three."""
        starts = 2 + np.cumsum([len(self.linework), len(self.lettering)])
        return np.concatenate([starts.astype(np.uint64), *self]).tobytes()

    @property
    def bounds(self) -> PixelBox:
        """The whole sheet, in pixels."""
        return 0, 0, int(self.linework[1]), int(self.linework[0])

    def ink(self, box: PixelBox | None = None) -> Ink:
        """All the ink in a box of pixels, or on the whole sheet."""
        box = box or self.bounds
        return bitmap.unpack(self.linework, *box) | bitmap.unpack(self.lettering, *box)

    def images(self) -> tuple[Ink, Ink | None, Bytes | None]:
        """The whole sheet's ink, shade and pens, from which it can be described again."""
        shade = bitmap.unpack(self.shade, *self.bounds)
        return self.ink(), shade if shade.any() else None, None

    def picture(self, box: PixelBox, width: int, height: int) -> Bytes:
        """A box of pixels as a grey picture of the given size, black on white."""
        x0, y0, x1, y1 = box
        bands = min(height, 1 + (x1 - x0) * (y1 - y0) // _BAND_PIXELS)
        edges = np.linspace(0, height, bands + 1).astype(int)
        tops = (y0 + edges * (y1 - y0) / height).round().astype(int)
        picture = np.empty((height, width), np.uint8)
        for n in range(bands):
            band = (x0, int(tops[n]), x1, int(tops[n + 1]))
            grey = grey_picture(self.ink(band), bitmap.unpack(self.shade, *band))
            method = cv2.INTER_AREA if width < x1 - x0 else cv2.INTER_LINEAR
            size = (width, int(edges[n + 1] - edges[n]))
            picture[edges[n] : edges[n + 1]] = cv2.resize(grey, size, interpolation=method)
        return picture
