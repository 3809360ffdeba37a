"""Image files and arrays."""

import contextlib
import io
from collections.abc import Iterator

import numpy as np
from PIL import Image

from ridgefind.engine.sheets.ink import find_ink
from ridgefind.engine.sheets.sheet import Sheet


class Raster:
    def __init__(self, image):
        self.image = image

    def __len__(self):
        return getattr(self.image, "n_frames", 1)

    def sheet(self, page):
        self.image.seek(page - 1)
        dpi = float(self.image.info.get("dpi", (0, 0))[0])
        ink, shade = find_ink(np.asarray(self.image.convert("L")))
        return Sheet(ink, self.image.size, dpi if dpi > 97 else 300.0, page, shade)


@contextlib.contextmanager
def open_drawing(file) -> Iterator[Raster]:
    with Image.open(file) as image:
        yield Raster(image)


def from_bytes(data):
    with open_drawing(io.BytesIO(data)) as raster:
        return raster.sheet(1)


def from_array(array):
    ink, shade = (array.astype(np.uint8), None) if array.dtype == bool else find_ink(array)
    return Sheet(np.ascontiguousarray(ink), ink.shape[::-1], shade=shade)
