"""A segment's file, memory-mapped, whose blocks are checksummed when they are first read."""

import mmap
import os
import weakref
import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np

from ridgefind.engine.arrays import Bytes, Ints
from ridgefind.engine.store.catalog import Catalog, Kind
from ridgefind.engine.store.head import damaged

# A block is one page of memory: smaller ones cost more calls, and larger ones make a search that
# wants scattered rows read more of the disk.
_BLOCK_BITS = 12
_BLOCK = 1 << _BLOCK_BITS


def checksums(data: Bytes) -> bytes:
    """A file's length, then the CRC-32 of each block."""
    view = data.data
    sums = [zlib.crc32(view[start : start + _BLOCK]) for start in range(0, len(view), _BLOCK)]
    return len(view).to_bytes(8, "little") + np.array(sums, "<u4").tobytes()


class MappedFile:
    """Read-only bytes. The file stays open, so a writer may delete it while it is in use.

    It is mapped only while someone holds its bytes, and takes no memory otherwise.
    """

    def __init__(self, path: Path, catalog: Catalog) -> None:
        self._name, self._catalog = path.name, catalog
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor).atexit = False
        self.size = os.fstat(self._descriptor).st_size
        self._unverified = np.ones(-(-self.size // _BLOCK), bool)
        self._shared: Callable[[], mmap.mmap | None] = lambda: None
        self._kept: Bytes | None = None

    def read(self, start: int = 0, stop: int | None = None) -> Bytes:
        """Check a run of bytes, or the whole file, and give it in place."""
        data, stop = self._map(), self.size if stop is None else stop
        first, last = start >> _BLOCK_BITS, (stop - 1) >> _BLOCK_BITS
        # A copy, since NumPy counts and then lists, and another thread may clear flags in between.
        self._verify(data, first + np.flatnonzero(self._unverified[first : last + 1].copy()))
        return data[start:stop]

    def matrix(self, rows: int, width: int, wanted: Ints) -> Bytes:
        """The matrix that ends the file, in place. Only the `wanted` rows have been checked.

        The file then stays mapped until `evict`.
        """
        if (data := self._kept) is None:
            data = self._kept = self._map()
        start = self.size - rows * width
        if left := np.count_nonzero(self._unverified):
            if len(wanted) >= left:  # most blocks would be touched, so save finding out which
                self.read()
            else:
                self._verify_runs(data, wanted * width + start, width)
        return data[start:].reshape(rows, width)

    def evict(self) -> None:
        """Give back the memory that reading has taken. The file stays readable."""
        self._kept = None

    def _map(self) -> Bytes:
        if (mapped := self._shared()) is None:
            if int.from_bytes(self._stored[:8], "little") != self.size:
                raise damaged(self._catalog.folder, f"{self._name} has the wrong length")
            mapped = mmap.mmap(self._descriptor, self.size, access=mmap.ACCESS_READ)
            self._shared = weakref.ref(mapped)
        return np.frombuffer(mapped, np.uint8)

    @cached_property
    def _stored(self) -> bytes:
        return self._catalog.get(Kind.CHECKSUMS.key(self._name))

    def _verify_runs(self, data: Bytes, offsets: Ints, width: int) -> None:
        touched = np.zeros_like(self._unverified)
        for step in (*range(0, width - 1, _BLOCK), width - 1):
            touched[(offsets + step) >> _BLOCK_BITS] = True
        self._verify(data, np.flatnonzero(touched & self._unverified))

    def _verify(self, data: Bytes, blocks: Ints) -> None:
        view, starts = data.data, (blocks << _BLOCK_BITS).tolist()
        found = [zlib.crc32(view[start : start + _BLOCK]) for start in starts]
        if found != np.frombuffer(self._stored, "<u4", offset=8)[blocks].tolist():
            raise damaged(self._catalog.folder, f"{self._name} fails its checksum")
        self._unverified[blocks] = False
