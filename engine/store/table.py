"""One table across all segments and shards, with its rows numbered in one run."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgefind.engine.arrays import Bytes, Flags, Floats, Ints
from ridgefind.engine.store.manifest import Layout
from ridgefind.engine.store.mapped import MappedFile
from ridgefind.engine.store.segment import RECORDS, SegmentTable

# Each segment is first asked for this many times its share of the k neighbours, and some more.
# Asking for fewer is quicker, until segments that had more to give must be asked again.
_SHARE_MARGIN = 2
_SPARE_NEIGHBOURS = 64
_ROWS_KEPT_MAPPED = (
    1_500_000  # about 250 MB with their ink; mapping pages again costs a little time
)
_SCAN_ROWS = 1 << 16  # an index without lists is scanned this many rows at a time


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
    allowed: Bytes | None  # a bit a row, or None for all
    size: int


class Table:
    """Rows by number, and searches for them. Row numbers hold for one snapshot only.

    Vectors are rounded to the codes' scale of whole numbers from 0 to 255. `sheets` restricts a
    search to those ids.
    """

    def __init__(self, parts: Sequence[Part], layout: Layout | None) -> None:
        self._parts, self._layout = parts, layout
        self._part_starts = np.cumsum([0, *(part.table.rows for part in parts)])
        self._ids = _joined([part.ids for part in parts], np.int64)
        self._sheet_starts = np.cumsum(_joined([[0], *(p.table.counts for p in parts)], np.int64))

    def __len__(self) -> int:
        """The number of rows that a search can return. Their numbers may run higher."""
        return sum(scope.size for scope in self._everything)

    def nearest(
        self, vectors: ArrayLike, k: int, index: int = 0, sheets: Iterable[int] | None = None
    ) -> tuple[Floats, Ints]:
        """The squared distances and rows of each vector's k nearest, padded with inf and -1.

        Only index 0 has inverted lists: any other is scanned in full.
        """
        queries, scopes = _rounded(vectors), self._scopes(sheets)
        total = sum(scope.size for scope in scopes)
        shares = [math.ceil(_SHARE_MARGIN * k * scope.size / total) for scope in scopes]
        found = [
            self._nearest(scope, queries, min(k, share + _SPARE_NEIGHBOURS), index)
            for scope, share in zip(scopes, shares, strict=True)
        ]
        best = _best(found, len(queries), k)
        short = [
            n
            for n, (distances, _) in enumerate(found)
            if distances.shape[1] < min(k, scopes[n].size)
            and (distances[:, -1] < best[0][:, -1]).any()
        ]
        for n in short:
            found[n] = self._nearest(scopes[n], queries, k, index)
        return _best(found, len(queries), k) if short else best

    def within(
        self, vectors: ArrayLike, squared_radius: float, sheets: Iterable[int] | None = None
    ) -> Pairs:
        """Each pair of a vector and a row that lie within a radius of each other."""
        return Pairs.joined(self.within_segments(vectors, squared_radius, sheets))

    def within_segments(
        self, vectors: ArrayLike, squared_radius: float, sheets: Iterable[int] | None = None
    ) -> Iterator[Pairs]:
        """The same a segment at a time, so that memory does not grow with the index."""
        queries = _rounded(vectors)
        for scope in self._scopes(sheets) if len(queries) else ():
            pairs = Pairs(*scope.table.coarse.within(queries, squared_radius, scope.allowed))
            np.add(pairs.rows, scope.first_row, out=pairs.rows)
            self._relieve(scope.table.files[0])
            yield pairs

    @property
    def large(self) -> bool:
        """Whether a search should give back the pages that it has read, as it goes."""
        return bool(self._part_starts[-1] > _ROWS_KEPT_MAPPED)

    def _relieve(self, file: MappedFile) -> None:
        if self.large:
            file.evict()

    def _nearest(self, scope: _Scope, queries: Floats, k: int, index: int) -> tuple[Floats, Ints]:
        found = _nearest(scope, queries, k, index)
        self._relieve(scope.table.files[index])
        return found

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
            size = int(part.table.counts[chosen].sum())
            if size == part.table.rows:
                yield _Scope(part.table, int(start), None, size)
            elif size:
                allowed = np.packbits(np.repeat(chosen, part.table.counts), bitorder="little")
                yield _Scope(part.table, int(start), allowed, size)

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
            order = np.argsort(owners.astype(np.uint16), kind="stable")
            by_segment = self._read(index, wanted[order], width)
            found.view(f"V{width}")[order, 0] = by_segment.view(f"V{width}")[:, 0]
            return found
        edges = np.searchsorted(owners, np.arange(len(self._parts) + 1))
        for n in np.flatnonzero(np.diff(edges)).tolist():
            run = slice(edges[n], edges[n + 1])
            self._parts[n].table.read(index, wanted[run] - self._part_starts[n], found[run])
            self._relieve(self._parts[n].table.files[index])
        return found


def _rounded(vectors: ArrayLike) -> Floats:
    return np.ascontiguousarray(np.atleast_2d(np.asarray(vectors, np.float32)).round().clip(0, 255))


def _joined(arrays: Sequence[ArrayLike], dtype: type[np.generic]) -> NDArray[Any]:
    return np.concatenate([np.zeros(0, dtype), *arrays])


def _nearest(scope: _Scope, queries: Floats, k: int, index: int) -> tuple[Floats, Ints]:
    k = min(k, scope.size)
    if index or not len(queries):
        distances, rows = _scan(scope, queries, k, index)
    else:
        distances, rows = scope.table.coarse.nearest(queries, k, scope.allowed, scope.size)
    missing = rows < 0
    distances[missing] = np.inf
    return distances, np.where(missing, -1, rows + scope.first_row)


def _scan(scope: _Scope, queries: Floats, k: int, index: int) -> tuple[Floats, Ints]:
    import faiss

    rows = np.arange(scope.table.rows)
    if scope.allowed is not None:
        rows = np.flatnonzero(np.unpackbits(scope.allowed, bitorder="little"))
    found = []
    for start in range(0, len(rows), _SCAN_ROWS):
        batch = rows[start : start + _SCAN_ROWS]
        codes = scope.table.read(index, batch).astype(np.float32)
        # Centred, so that the squares stay within the whole numbers that a float holds exactly.
        distances, places = faiss.knn(queries - 128, codes - 128, min(k, len(batch)))
        found.append((distances, batch[places]))
    return _best(found, len(queries), k)


def _best(found: Sequence[tuple[Floats, Ints]], queries: int, k: int) -> tuple[Floats, Ints]:
    """Merge sorted lists of neighbours into the k best."""
    padding = (queries, max(0, k - sum(rows.shape[1] for _, rows in found)))
    distances = np.hstack([*(each[0] for each in found), np.full(padding, np.inf, np.float32)])
    rows = np.hstack([*(each[1] for each in found), np.full(padding, -1)])
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, order, 1), np.take_along_axis(rows, order, 1)
