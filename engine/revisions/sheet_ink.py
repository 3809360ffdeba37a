"""A sheet's ink on its own, in a form that can outlive the sheet's entry in the index."""

import struct
import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from ridgefind.engine.arrays import Doubles, Ink
from ridgefind.engine.errors import StoreError

_HEADER = struct.Struct("<4sIIdd")  # the signature, rows, columns, width and height
_SIGNATURE = b"INK1"


@dataclass(frozen=True, eq=False)
class SheetInk:
    """The ink of one sheet, and the sheet's width and height in its own unit."""

    ink: Ink
    size: tuple[float, float]

    @property
    def to_units(self) -> Doubles:
        """The 3 × 3 matrix that takes a pixel's (column, row) to its centre in the sheet's unit."""
        across, down = np.divide(self.size, self.ink.shape[::-1])
        return np.array([[across, 0, across / 2], [0, down, down / 2], [0, 0, 1]])

    def to_bytes(self) -> bytes:
        """A header and the deflated bits, which take some tens of kilobytes for a usual sheet."""
        header = _HEADER.pack(_SIGNATURE, *self.ink.shape, *self.size)
        return zlib.compress(header + np.packbits(self.ink).tobytes())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read what `to_bytes` wrote."""
        damaged = StoreError("the kept copy of a sheet is damaged")
        try:
            plain = zlib.decompress(data)
            signature, rows, columns, width, height = _HEADER.unpack_from(plain)
        except (zlib.error, struct.error) as error:
            raise damaged from error
        bits = np.frombuffer(plain, np.uint8, offset=_HEADER.size)
        if signature != _SIGNATURE or len(bits) != -(-rows * columns // 8):
            raise damaged
        return cls(np.unpackbits(bits, count=rows * columns).reshape(rows, -1), (width, height))
