"""The FAISS index that proposes rows: inverted lists of exact 8-bit codes.

A small segment has a single list, which makes the search a flat scan. The lists end the file, each
as its codes and then its 64-bit row numbers, so that only those that are probed need checking.
"""

import math
from functools import cached_property
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Flags, Floats, Ints
from ridgefind.engine.store.mapped import MappedFile

_ID_BYTES = 8
_LANES = 8  # FAISS scans several times faster when a code's width is a multiple of this

# Each of these misses fewer rows as it grows, and scans more.
_PROBES = 32  # the closest lists, which every search scans
_ROWS_PER_NEIGHBOUR = 8  # `nearest` adds lists that hold so many rows for each that it wants
# `within` adds each list whose centre's squared distance exceeds the closest one's by less than
# so many squared radii. That keeps about 99% of the rows at any radius.
_REACH = 1.4


def padded(codes: NDArray[Any]) -> Floats:
    """Codes as index 0 takes them: in floating point, and filled out with zeros."""
    count, width = codes.shape
    vectors = np.zeros((count, _padded_width(width)), np.float32)
    vectors[:, :width] = codes
    return vectors


def _padded_width(width: int) -> int:
    return -(-width // _LANES) * _LANES


class CoarseIndex:
    """One segment's index 0. `allowed` is a bitmap of the rows that a search may return."""

    def __init__(self, file: MappedFile, rows: int, width: int) -> None:
        width = _padded_width(width)
        self._file, self._rows, self._width = file, rows, width
        header = len(file.data) - rows * (width + _ID_BYTES)
        file.verify(0, max(header, 1))
        reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(file.data), len(file.data))
        self.index = faiss.read_index(reader)
        self._centres = self.index.quantizer.reconstruct_n()
        lists = self.index.invlists
        self._sizes = np.array([lists.list_size(n) for n in range(self.index.nlist)])
        self._starts = header + np.append(0, np.cumsum(self._sizes)) * (width + _ID_BYTES)
        self._unverified = np.ones(self.index.nlist, bool)

    @cached_property
    def offsets(self) -> Ints:
        """Where in the file each row's code is."""
        self._file.verify()
        offsets = np.zeros(self._rows, np.int64)
        for start, size in zip(self._starts.tolist(), self._sizes.tolist(), strict=False):
            stop = start + size * self._width
            rows = self._file.data[stop : stop + size * _ID_BYTES].view("<i8")
            offsets[rows] = np.arange(start, stop, self._width)
        return offsets

    def take(self, rows: Ints, out: Bytes) -> None:
        """Copy some rows' codes."""
        runs = np.lib.stride_tricks.sliding_window_view(self._file.data, out.shape[1])
        out[:] = runs[self.offsets[rows]]

    def nearest(
        self, vectors: Floats, k: int, allowed: Bytes | None, count: int
    ) -> tuple[Floats, Ints]:
        """The k nearest of the `count` allowed rows, padded with -1."""
        vectors, probes = padded(vectors), _PROBES * self._rows / count
        probes += _ROWS_PER_NEIGHBOUR * k / count * len(self._centres)
        gaps = self._gaps(vectors)
        lists = np.ascontiguousarray(np.argsort(gaps, axis=1)[:, : math.ceil(probes)])
        distances = np.empty((len(vectors), k), np.float32)
        rows = np.empty((len(vectors), k), np.int64)
        parameters = self._prepare(lists, allowed)
        pointers = map(faiss.swig_ptr, (lists, gaps, distances, rows))
        self.index.search_preassigned_c(
            len(vectors), faiss.swig_ptr(vectors), k, *pointers, False, parameters
        )
        return distances, rows

    def within(
        self, vectors: Floats, squared_radius: float, allowed: Bytes | None
    ) -> tuple[Ints, Ints, Floats]:
        """The vector's number, the row and the squared distance of each pair within a radius."""
        vectors = padded(vectors)
        gaps = self._gaps(vectors)
        fewest = min(_PROBES, len(self._centres)) - 1
        reach = np.maximum(np.partition(gaps, fewest)[:, fewest], _REACH * squared_radius)
        lists = np.where(gaps <= reach[:, None], np.arange(len(self._centres)), -1)
        parameters = self._prepare(lists, allowed)
        result = faiss.RangeSearchResult(len(vectors))
        limit = float(np.floor(squared_radius)) + 0.5  # distances are whole, and FAISS tests <
        pointers = map(faiss.swig_ptr, (lists, gaps))
        self.index.range_search_preassigned_c(
            len(vectors), faiss.swig_ptr(vectors), limit, *pointers, result, False, parameters
        )
        ends = faiss.rev_swig_ptr(result.lims, len(vectors) + 1).astype(np.int64)
        total = int(ends[-1])
        return (
            np.repeat(np.arange(len(vectors)), np.diff(ends)),
            faiss.rev_swig_ptr(result.labels, total).copy(),
            faiss.rev_swig_ptr(result.distances, total).copy(),
        )

    def _gaps(self, vectors: Floats) -> Floats:
        """Each vector's squared distance to each list's centre, less that to the closest one."""
        squares = (
            np.einsum("ij,ij->i", self._centres, self._centres) - 2 * vectors @ self._centres.T
        )
        return squares - squares.min(axis=1, keepdims=True)

    def _prepare(self, lists: Ints, allowed: Bytes | None) -> Any:
        """Check the lists that are about to be scanned, and give the search's parameters."""
        probed: Flags = np.zeros_like(self._unverified)
        probed[lists[lists >= 0]] = True
        for number in np.flatnonzero(probed & self._unverified).tolist():
            self._file.verify(*self._starts[number : number + 2].tolist())
            self._unverified[number] = False
        if allowed is None:
            return faiss.SearchParametersIVF(nprobe=lists.shape[1])
        selector = faiss.IDSelectorBitmap(len(allowed), faiss.swig_ptr(allowed))
        return faiss.SearchParametersIVF(nprobe=lists.shape[1], sel=selector)
