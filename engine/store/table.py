"""One table across all segments and shards, with its rows numbered in one run."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgefind.engine.arrays import Bytes, Flags, Floats, Ints
from ridgefind.engine.cores import one_faiss_thread
from ridgefind.engine.store.manifest import Layout
from ridgefind.engine.store.segment import RECORDS, SegmentTable

# A table of more rows gives back each file's pages after use, and pays a little to map them again.
_ROWS_KEPT_MAPPED = 1_000_000
_SCAN_BYTES = 1 << 20  # `nearest` turns this many bytes of codes into floats at a time
# FAISS searches for this many rows of 32 bytes with one matrix product. For fewer it uses a loop,
# and for more it must merge results, and either is about half as quick.
_RANGE_ROWS = 4096
_CENTRE = 128  # taken from each component, so that floats hold every sum of squares exactly


class Part(NamedTuple):
    """A segment's share of a table, with each of its sheets' id and whether it may be seen."""

    table: SegmentTable
    ids: Ints
    visible: Flags


class Pairs(NamedTuple):
    """Vectors' numbers, rows, and the squared distances between them."""

    numbers: Ints
    rows: Ints
    distances: Floats

    @classmethod
    def joined(cls, several: Iterable[Self]) -> Self:
        """All of several."""
        none = np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32)
        return cls(*(np.concatenate(column) for column in zip(none, *several, strict=True)))


class _Scope(NamedTuple):
    """The rows of one part that a search may return."""

    table: SegmentTable
    first_row: int
    runs: list[range]


class Table:
    """Rows by number, and searches for them. Row numbers hold for one snapshot only.

    Vectors are rounded to the codes' scale of whole numbers from 0 to 255. `sheets` restricts a
    search to those ids. Searches are exact, so a row is found whatever else is indexed.
    """

    def __init__(self, parts: Sequence[Part], layout: Layout | None) -> None:
        self._parts, self._layout = parts, layout
        self._part_starts = np.cumsum([0, *(part.table.rows for part in parts)])
        self._ids = _joined([part.ids for part in parts], np.int64)
        self._sheet_starts = np.cumsum(_joined([[0], *(p.table.counts for p in parts)], np.int64))

    def __len__(self) -> int:
        """The number of rows that a search can return. Their numbers may run higher."""
        return sum(len(run) for scope in self._everything for run in scope.runs)

    def nearest(
        self, vectors: ArrayLike, k: int, index: int = 0, sheets: Iterable[int] | None = None
    ) -> tuple[Floats, Ints]:
        """The squared distances and rows of each vector's k nearest, padded with inf and -1."""
        import faiss

        queries = _rounded(vectors) - _CENTRE
        best = np.full((len(queries), k), np.inf, np.float32), np.full((len(queries), k), -1)
        for scope in self._scopes(sheets) if len(queries) else ():
            step = _SCAN_BYTES // scope.table.layout.width(index)
            for rows, codes in _batches(scope, index, step):
                with one_faiss_thread():
                    distances, places = faiss.knn(queries, codes, min(k, len(rows)))
                best = _best(best, (distances, rows[places]))
            self._relieve(scope.table)
        return best

    def within(
        self, vectors: ArrayLike, squared_radius: float, sheets: Iterable[int] | None = None
    ) -> Pairs:
        """Each pair of a vector and a row within a radius in index 0, by row and then vector."""
        return Pairs.joined(self.within_segments(vectors, squared_radius, sheets))

    def within_segments(
        self, vectors: ArrayLike, squared_radius: float, sheets: Iterable[int] | None = None
    ) -> Iterator[Pairs]:
        """The same a segment at a time, so that memory does not grow with the index."""
        import faiss

        queries = _rounded(vectors) - _CENTRE
        if not len(queries):
            return
        # FAISS is quickest with the few vectors as its index and the many rows as its queries.
        probes = faiss.IndexFlatL2(queries.shape[1])
        probes.add(queries)
        limit = float(np.floor(squared_radius)) + 0.5  # distances are whole, and FAISS tests <
        for scope in self._scopes(sheets):
            found = []
            for rows, codes in _batches(scope, 0, _RANGE_ROWS):
                with one_faiss_thread():
                    ends, distances, numbers = probes.range_search(codes, limit)
                found.append(Pairs(numbers, rows.repeat(np.diff(ends.astype(np.int64))), distances))
            self._relieve(scope.table)
            yield Pairs.joined(found)

    @property
    def large(self) -> bool:
        """Whether a search should give back the pages that it has read, as it goes."""
        return bool(self._part_starts[-1] > _ROWS_KEPT_MAPPED)

    def _relieve(self, table: SegmentTable) -> None:
        if self.large:
            table.evict()

    def codes(self, index: int, rows: ArrayLike) -> Bytes:
        """The rows' codes in one index, along a new last axis."""
        width = self._layout.width(index) if self._layout else 0
        return self._read(index, rows, width).reshape(*np.shape(rows), width)

    def records(self, rows: ArrayLike) -> NDArray[Any]:
        """The rows' records."""
        record = self._layout.record if self._layout else np.dtype(np.uint8)
        return self._read(RECORDS, rows, record.itemsize).view(record).reshape(np.shape(rows))

    def sheets(self, rows: ArrayLike) -> Ints:
        """The id of each row's sheet."""
        return self._ids[np.searchsorted(self._sheet_starts, np.asarray(rows), "right") - 1]

    def rows(self, sheet: int) -> range:
        """The rows of one sheet, in the order in which they were described."""
        places = np.flatnonzero(self._ids == sheet)
        if not len(places):
            return range(0)
        return range(*self._sheet_starts[places[0] : places[0] + 2].tolist())

    @cached_property
    def _everything(self) -> list[_Scope]:
        return list(self._select(part.visible for part in self._parts))

    def _scopes(self, sheets: Iterable[int] | None) -> list[_Scope]:
        if sheets is None:
            return self._everything
        wanted = np.fromiter(sheets, np.int64)
        return list(self._select(part.visible & np.isin(part.ids, wanted) for part in self._parts))

    def _select(self, choices: Iterable[Flags]) -> Iterator[_Scope]:
        for part, start, chosen in zip(self._parts, self._part_starts, choices, strict=False):
            edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False))
            bounds = np.append(0, np.cumsum(part.table.counts))[edges].reshape(-1, 2).tolist()
            if runs := [range(first, stop) for first, stop in bounds if first < stop]:
                yield _Scope(part.table, int(start), runs)

    def _read(self, index: int, rows: ArrayLike, width: int) -> Bytes:
        wanted = np.asarray(rows, np.int64).reshape(-1)
        if not len(wanted):
            return np.zeros((0, width), np.uint8)
        if wanted.min() < 0 or wanted.max() >= self._part_starts[-1]:
            raise IndexError("no such row; -1 pads a short result")
        found = np.empty((len(wanted), width), np.uint8)
        if len(self._parts) == 1:
            return self._parts[0].table.read(index, wanted, found)
        owners = np.searchsorted(self._part_starts[1:], wanted, "right")
        if (owners[1:] < owners[:-1]).any():
            order = np.argsort(owners.astype(np.min_scalar_type(len(self._parts))), kind="stable")
            by_segment = self._read(index, wanted[order], width)
            found.view(f"V{width}")[order, 0] = by_segment.view(f"V{width}")[:, 0]
            return found
        edges = np.searchsorted(owners, np.arange(len(self._parts) + 1))
        for n in np.flatnonzero(np.diff(edges)).tolist():
            run = slice(edges[n], edges[n + 1])
            self._parts[n].table.read(index, wanted[run] - self._part_starts[n], found[run])
            self._relieve(self._parts[n].table)
        return found


def _batches(scope: _Scope, index: int, size: int) -> Iterator[tuple[Ints, Floats]]:
    """The numbers of a scope's rows and their centred codes in one index, so many at a time."""
    rows = np.concatenate([np.arange(run.start, run.stop) for run in scope.runs])
    for batch in np.split(rows, range(size, len(rows), size)):
        codes = np.subtract(scope.table.read(index, batch), _CENTRE, dtype=np.float32)
        yield batch + scope.first_row, codes


def _rounded(vectors: ArrayLike) -> Floats:
    return np.ascontiguousarray(np.atleast_2d(np.asarray(vectors, np.float32)).round().clip(0, 255))


def _joined(arrays: Sequence[ArrayLike], dtype: type[np.generic]) -> NDArray[Any]:
    return np.concatenate([np.zeros(0, dtype), *arrays])


def _best(kept: tuple[Floats, Ints], more: tuple[Floats, Ints]) -> tuple[Floats, Ints]:
    """Merge two sorted lists of neighbours for each vector, and keep the length of the first."""
    distances, rows = np.hstack([kept[0], more[0]]), np.hstack([kept[1], more[1]])
    order = np.argsort(distances, axis=1, kind="stable")[:, : kept[0].shape[1]]
    return np.take_along_axis(distances, order, 1), np.take_along_axis(rows, order, 1)
