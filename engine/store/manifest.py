"""What the catalog says about an index: its segments, its drawings and their sheets."""

import hashlib
import os
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any, Self

import numpy as np

from ridgefind.engine.store.rows import Rows


class Column(IntEnum):
    """The columns of a segment's contents, which has a line of integers for each sheet."""

    ID = 0
    FINGERPRINT = 1  # of the drawing's bytes and the page
    WHOLE_ONLY = 2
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

    def file_names(self, table: str, layout: Layout) -> list[str]:
        """A table's FAISS files, then its records."""
        stem = f"{self.number:06}.{table}"
        return [*(f"{stem}.{n}.faiss" for n in range(len(layout.widths))), f"{stem}.records"]


@dataclass
class Manifest:
    """One committed state of an index."""

    home: str  # where the index was when it was last written
    segments: list[SegmentEntry] = field(default_factory=list)
    layouts: dict[str, Layout] = field(default_factory=dict)
    waiting: set[int] = field(default_factory=set)  # sheets of drawings that are not finished
    deleted: set[int] = field(default_factory=set)  # sheets whose rows no merge has dropped yet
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
        return [name for each in entry.rows for name in entry.file_names(each, self.layouts[each])]

    def locate(self, folder: Path, stored: str) -> str:
        """The absolute path of a drawing, from its path relative to the index.

        A drawing is taken to have moved with the index, unless it is found only where it was.
        """
        here = os.path.normpath(f"{folder}{os.sep}{stored}")
        if str(folder) == self.home or Path(here).exists():
            return here
        before = os.path.normpath(f"{self.home}{os.sep}{stored}")
        return before if Path(before).exists() else here


@dataclass
class DrawingEntry:
    """A file as it was when it was read."""

    path: str  # relative to the index
    stamp: list[int]  # size, times of the last write and last change of status, device
    whole_only: bool = False
    digest: str = ""
    sheets: list[int | None] = field(default_factory=list)  # ids by page; None if not read yet
    failure: str | None = None

    @property
    def size(self) -> int:
        """The file's length in bytes."""
        return self.stamp[0]

    @property
    def device(self) -> int:
        """The file system that the file was on."""
        return self.stamp[3]

    @property
    def finished(self) -> bool:
        """Whether every page has been read."""
        return None not in self.sheets

    def has_stamp(self, stamp: list[int]) -> bool:
        """Whether the size and times agree. A share may get another device whenever it mounts."""
        return stamp[:3] == self.stamp[:3]

    def matches(self, path: str | os.PathLike[str]) -> bool:
        """Whether a file has this entry's bytes. It is read only if its stamp leaves a doubt."""
        stamp = stamp_of(Path(path).stat())
        return self.has_stamp(stamp) or (stamp[0] == self.size and digest_of(path) == self.digest)


def stamp_of(status: os.stat_result) -> list[int]:
    """What must be as before for a file to count as unchanged without being read."""
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_dev]


def digest_of(path: str | os.PathLike[str]) -> str:
    """The SHA-256 of a file."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def canonical(path: str | os.PathLike[str]) -> str:
    """One absolute name for a file or folder, however it was reached. A link to a file stays."""
    given = Path(path).absolute()
    if given.is_dir() or not given.exists():
        return os.path.realpath(given)
    return str(given.parent.resolve() / given.name)


def names_of(path: str | os.PathLike[str]) -> tuple[str, str]:
    """The names that the index may know a path by: through a link inside an archive, or not."""
    return os.path.normpath(Path(path).absolute()), canonical(path)


def shown_path(absolute: str) -> str:
    """A path as the user would type it: from the working folder, if it lies below that."""
    return absolute.removeprefix(f"{Path.cwd()}{os.sep}")
