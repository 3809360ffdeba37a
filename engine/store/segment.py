"""Reading one segment: which sheets it holds, their ink, and the rows of its tables."""

import numpy as np

from ridgefind.engine.arrays import Bytes, Ints
from ridgefind.engine.store.catalog import Catalog
from ridgefind.engine.store.head import SEGMENTS
from ridgefind.engine.store.manifest import Column, Layout, Manifest, SegmentEntry
from ridgefind.engine.store.mapped import MappedFile

RECORDS = -1  # where a table's records are, after its codes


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

    `index` is the number of a FAISS index, whose file ends in its codes, or else `RECORDS`.
    """

    def __init__(
        self, catalog: Catalog, entry: SegmentEntry, name: str, layout: Layout, counts: Ints
    ) -> None:
        self.layout, self.counts, self.rows = layout, counts, entry.rows[name]
        folder = catalog.folder / SEGMENTS
        self.files = [MappedFile(folder / each, catalog) for each in entry.file_names(name, layout)]

    def view(self, index: int, run: range) -> Bytes:
        """The bytes of a run of rows, in place."""
        return self._matrix(index, run)[run.start : run.stop]

    def read(self, index: int, rows: Ints, out: Bytes | None = None) -> Bytes:
        """A copy of the bytes of some rows."""
        return np.take(self._matrix(index, rows), rows, axis=0, out=out, mode="clip")

    def _matrix(self, index: int, wanted: Ints | range) -> Bytes:
        return self.files[index].matrix(self.rows, self.layout.width(index), wanted)
