"""Reading one segment: which sheets it holds, their ink, and the rows of its tables."""

import numpy as np

from ridgefind.engine.arrays import Bytes, Ints
from ridgefind.engine.store.catalog import Catalog
from ridgefind.engine.store.head import SEGMENTS
from ridgefind.engine.store.manifest import Column, Layout, Manifest, SegmentEntry
from ridgefind.engine.store.mapped import MappedFile

RECORDS = -1  # where a table's records are, after its codes and pointers
_POINTERS = -2


class Segment:
    """A segment with its files open, so that a merge may delete them while it is in use."""

    def __init__(self, catalog: Catalog, manifest: Manifest, entry: SegmentEntry) -> None:
        self.number, self.contents = entry.number, catalog.contents(entry)
        self.ids = self.contents[:, Column.ID]
        self.ink_file = MappedFile(catalog.folder / SEGMENTS / entry.ink_name, catalog)
        self._ink_starts = np.append(0, np.cumsum(self.contents[:, Column.INK]))
        self.tables = {
            name: SegmentTable(
                catalog, entry, name, manifest.layouts[name], self.contents[:, column]
            )
            for column, name in enumerate(entry.rows, Column.ROWS)
        }

    def ink(self, position: int) -> Bytes:
        """The bytes of one sheet's layers, in place."""
        return self.ink_file.read(*self._ink_starts[position : position + 2].tolist())


class SegmentTable:
    """The rows that one segment has of one table. `counts` gives each sheet's number of them.

    Plotted drawings repeat most of their regions exactly. So the FAISS indexes, whose files end in
    their codes, hold each distinct set of codes once, and every row has a pointer to its own.
    """

    def __init__(
        self, catalog: Catalog, entry: SegmentEntry, name: str, layout: Layout, counts: Ints
    ) -> None:
        self.layout, self.counts, self.rows = layout, counts, entry.rows[name]
        folder = catalog.folder / SEGMENTS
        self.files = [MappedFile(folder / each, catalog) for each in entry.file_names(name, layout)]
        self.distinct = entry.distinct[name]

    def read(self, index: int, rows: Ints, out: Bytes | None = None) -> Bytes:
        """Some rows' codes in one FAISS index or, for `RECORDS`, their records as bytes."""
        count = self.rows
        if index != RECORDS:
            pointers = self.files[_POINTERS].matrix(count, 4, rows).view("<u4")[:, 0]
            count, rows = self.distinct, pointers.take(rows).astype(np.int64)
        matrix = self.files[index].matrix(count, self.layout.width(index), rows)
        return np.take(matrix, rows, axis=0, out=out, mode="clip")

    def evict(self) -> None:
        """Give back the memory that reading has taken."""
        for file in self.files:
            file.evict()
