"""Reading one segment: which sheets it holds, and the rows of its tables."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ridgefind.engine.arrays import Bytes, Ints
from ridgefind.engine.store.catalog import Catalog
from ridgefind.engine.store.environment import SEGMENTS
from ridgefind.engine.store.manifest import Column, Layout, Manifest, SegmentEntry
from ridgefind.engine.store.mapped import MappedFile

if TYPE_CHECKING:
    from ridgefind.engine.store.coarse import CoarseIndex

RECORDS = -1  # where a table's records are, after its codes


class Segment:
    """A segment with its files mapped, so that a merge may delete them while it is in use."""

    def __init__(self, catalog: Catalog, manifest: Manifest, entry: SegmentEntry) -> None:
        self.contents = catalog.contents(entry)
        self.ids = self.contents[:, Column.ID]
        self.tables = {
            name: SegmentTable(
                catalog, entry, name, manifest.layouts[name], self.contents[:, column]
            )
            for column, name in enumerate(entry.rows, Column.ROWS)
        }


class SegmentTable:
    """The rows that one segment has of one table. `counts` gives each sheet's number of them."""

    def __init__(
        self, catalog: Catalog, entry: SegmentEntry, name: str, layout: Layout, counts: Ints
    ) -> None:
        self.layout, self.counts, self.rows = layout, counts, entry.rows[name]
        folder = catalog.folder / SEGMENTS
        self.files = [MappedFile(folder / each, catalog) for each in entry.file_names(name, layout)]

    @cached_property
    def coarse(self) -> "CoarseIndex":
        """The index that proposes rows."""
        from ridgefind.engine.store.coarse import CoarseIndex

        return CoarseIndex(self.files[0], self.rows, self.layout.widths[0])

    def read(self, index: int, rows: Ints, out: Bytes | None = None) -> Bytes:
        """Some rows' codes in one index or, for `RECORDS`, their records as bytes."""
        width = self.layout.width(index)
        if out is None:
            out = np.empty((len(rows), width), np.uint8)
        if index == 0:
            self.coarse.take(rows, out)
        else:  # a flat FAISS index ends in its codes
            self.files[index].take(self.rows, width, rows, out)
        return out
