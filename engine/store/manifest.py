"""What the catalog says about a whole index: its segments, and the folders that were indexed."""

import os
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from ridgefind.engine.store.paths import absolute_path
from ridgefind.engine.store.rows import Rows


class Column(IntEnum):
    """The columns of a segment's contents, which has a line of integers for each sheet."""

    ID = 0
    WHOLE_ONLY = 1
    INK = 2  # the bytes that the sheet takes in the segment's file of ink
    ROWS = 3  # and onwards: the sheet's number of rows in each of the segment's tables


@dataclass(frozen=True)
class Layout:
    """The shape of a table's rows."""

    record: np.dtype[Any]
    widths: tuple[int, ...]

    @classmethod
    def of(cls, rows: Rows) -> Self:
        """The layout that some rows have."""
        return cls(rows.records.dtype, tuple(codes.shape[1] for codes in rows.codes))

    def width(self, index: int) -> int:
        """The bytes of a row's code in one index or, for -1, of its record."""
        return (*self.widths, self.record.itemsize)[index]

    @property
    def row_bytes(self) -> int:
        """The size of a record and its codes."""
        return self.record.itemsize + sum(self.widths)


@dataclass(frozen=True)
class SegmentEntry:
    """A run of sheets whose rows were written together."""

    number: int
    rows: dict[str, int]  # by table, in the order of the contents' columns
    # By table, how many rows have codes that no earlier row has. Only those codes are stored.
    distinct: dict[str, int] = field(default_factory=dict)

    @property
    def ink_name(self) -> str:
        """The file that holds the sheets' layers, one after another."""
        return f"{self.number:06}.ink"

    def file_names(self, table: str, layout: Layout) -> list[str]:
        """A table's FAISS files, then its pointers into them, and its records."""
        stem = f"{self.number:06}.{table}"
        indexes = (f"{stem}.{n}.faiss" for n in range(len(layout.widths)))
        return [*indexes, f"{stem}.pointers", f"{stem}.records"]


class Archive(NamedTuple):
    """A folder that was named for indexing, or that holds a drawing which was."""

    named: bool
    device: int = 0  # with the inode, this tells the folder after it has been renamed
    inode: int = 0


@dataclass
class Manifest:
    """One committed state of an index."""

    home: str  # where the index was when it was last written
    # Sheets keep their ids for as long as this stays the same. A rebuild or an upgrade changes it.
    lineage: str = ""
    segments: list[SegmentEntry] = field(default_factory=list)
    layouts: dict[str, Layout] = field(default_factory=dict)
    waiting: set[int] = field(default_factory=set)  # sheets of drawings that are not finished
    deleted: set[int] = field(default_factory=set)  # sheets whose rows no merge has dropped yet
    archives: dict[str, Archive] = field(default_factory=dict)  # by stored path
    drawings: int = 0
    next_sheet: int = 0
    next_segment: int = 0

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        """Undo `to_json`."""
        layouts = {
            table: Layout(np.lib.format.descr_to_dtype(record), tuple(widths))
            for table, (record, widths) in fields["layouts"].items()
        }
        parsed: dict[str, Any] = {
            "segments": [SegmentEntry(**entry) for entry in fields["segments"]],
            "layouts": layouts,
            "waiting": set(fields["waiting"]),
            "deleted": set(fields["deleted"]),
            "archives": {path: Archive(*each) for path, each in fields.get("archives", {}).items()},
        }
        return cls(**fields | parsed)

    def to_json(self) -> dict[str, Any]:
        """The fields as plain lists and dicts."""
        layouts = {
            table: (np.lib.format.dtype_to_descr(layout.record), layout.widths)
            for table, layout in self.layouts.items()
        }
        return vars(self) | {
            "segments": [vars(entry) for entry in self.segments],
            "layouts": layouts,
            "waiting": sorted(self.waiting),
            "deleted": sorted(self.deleted),
        }

    def file_names(self, entry: SegmentEntry) -> list[str]:
        """All the files of a segment."""
        tables = (entry.file_names(table, self.layouts[table]) for table in entry.rows)
        return [entry.ink_name, *(name for names in tables for name in names)]

    def locate(self, folder: Path, stored: str) -> str:
        """The absolute path of a drawing, from its path relative to the index.

        A drawing is taken to have moved with the index, unless it is found only where it was.
        """
        here = absolute_path(stored, folder)
        if str(folder) == self.home or os.path.exists(here):  # noqa: PTH110 (this never raises)
            return here
        before = absolute_path(stored, self.home)
        return before if os.path.exists(before) else here  # noqa: PTH110
