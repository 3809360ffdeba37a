"""A segment's file, memory-mapped, whose blocks are checksummed when they are first read."""

import ctypes
import mmap
import zlib
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Ints
from ridgefind.engine.store.catalog import Catalog, Kind
from ridgefind.engine.store.environment import damaged

# A block is one page of memory: smaller ones cost more calls, and larger ones make a search that
# wants scattered rows read more of the disk.
_BLOCK_BITS = 12
_BLOCK = 1 << _BLOCK_BITS
_LIBC = ctypes.CDLL(None)


def checksums(data: Bytes) -> bytes:
    """A file's length, then the CRC-32 of each block."""
    view = data.data
    sums = [zlib.crc32(view[start : start + _BLOCK]) for start in range(0, len(view), _BLOCK)]
    return len(view).to_bytes(8, "little") + np.array(sums, "<u4").tobytes()


def evict(mapped: NDArray[Any]) -> None:
    """Give back the pages under an array that views a mapped file, and must be nothing else."""
    start = mapped.ctypes.data // mmap.PAGESIZE * mmap.PAGESIZE
    length = mapped.ctypes.data + mapped.nbytes - start
    _LIBC.madvise(ctypes.c_void_p(start), ctypes.c_size_t(length), mmap.MADV_DONTNEED)


class MappedFile:
    """Read-only bytes. Nothing may be used from `data` before `verify` has covered it."""

    def __init__(self, path: Path, catalog: Catalog) -> None:
        self._name, self._catalog = path.name, catalog
        with path.open("rb") as file:
            try:
                mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            except ValueError:
                raise damaged(catalog.folder, f"{path.name} is empty") from None
        self.data: Bytes = np.frombuffer(mapped, np.uint8)
        self._unverified = np.ones(-(-len(self.data) // _BLOCK), bool)

    def verify(self, start: int = 0, stop: int | None = None) -> None:
        """Check a run of bytes, or the whole file."""
        first, last = start >> _BLOCK_BITS, ((stop or len(self.data)) - 1) >> _BLOCK_BITS
        # A copy, since NumPy counts and then lists, and another thread may clear flags in between.
        self._verify_blocks(first + np.flatnonzero(self._unverified[first : last + 1].copy()))

    def take(self, matrix_rows: int, width: int, rows: Ints, out: Bytes) -> None:
        """Check and copy some rows of the matrix that ends the file."""
        start = len(self.data) - matrix_rows * width
        if left := np.count_nonzero(self._unverified):
            if len(rows) >= left:  # most would be touched, so save finding out which
                self.verify()
            else:
                self._verify_runs(rows * width + start, width)
        np.take(self.data[start:].reshape(-1, width), rows, axis=0, out=out, mode="clip")

    def evict(self) -> None:
        """Give back the memory that reading has taken. The file stays readable."""
        evict(self.data)

    @cached_property
    def _stored(self) -> Bytes:
        return self._catalog.pinned(Kind.CHECKSUMS.key(self._name))

    def _check_length(self) -> None:
        if int.from_bytes(self._stored[:8].tobytes(), "little") != len(self.data):
            raise damaged(self._catalog.folder, f"{self._name} has the wrong length")

    def _verify_runs(self, offsets: Ints, width: int) -> None:
        self._check_length()
        touched = np.zeros_like(self._unverified)
        for step in (*range(0, width - 1, _BLOCK), width - 1):
            touched[(offsets + step) >> _BLOCK_BITS] = True
        self._verify_blocks(np.flatnonzero(touched & self._unverified))

    def _verify_blocks(self, blocks: Ints) -> None:
        self._check_length()
        view, starts = self.data.data, (blocks << _BLOCK_BITS).tolist()
        found = [zlib.crc32(view[start : start + _BLOCK]) for start in starts]
        if found != self._stored[8:].view("<u4")[blocks].tolist():
            raise damaged(self._catalog.folder, f"{self._name} fails its checksum")
        self._unverified[blocks] = False
