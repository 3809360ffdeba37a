"""What the catalog says about a drawing, and how to tell whether the file is still the same."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ridgefind.engine.store.paths import PathName


class Stamp(NamedTuple):
    """What the file system says of a file. Times are in nanoseconds."""

    size: int
    written: int
    touched: int  # the last change of status or, on Windows, the creation
    device: int
    inode: int = 0  # 0 if the file system has none

    def agrees(self, other: "Stamp") -> bool:
        """Whether the size and times agree. A share may get another device whenever it mounts."""
        return self[:3] == other[:3]

    @property
    def identity(self) -> tuple[int, ...] | None:
        """What all names of one file share. Size and time guard against inodes that repeat."""
        return (self.device, self.inode, self.size, self.written) if self.inode else None


@dataclass
class DrawingEntry:
    """A file as it was when it was read. Its paths are relative to the index."""

    path: str
    stamp: Stamp
    whole_only: bool = False
    digest: str = ""
    sheets: list[int | None] = field(default_factory=list)  # ids by page; None if not read yet
    failure: str | None = None  # why a reader refused it
    read_at: int = 0  # nanoseconds since 1970
    aliases: list[str] = field(default_factory=list)  # the file's other names, which are links
    target: str | None = None  # where its path really leads, if that goes through a symbolic link
    outdated: bool = False  # whether reading the same bytes again would give better sheets
    ocr: bool | None = None  # whether its lettering has been read; None if nobody asked for that
    undrawn: list[str] = field(default_factory=list)  # references and parts that its sheets lack
    # The other files that its sheets depend on, each with its size and time or, if absent, None.
    references: dict[str, list[int] | None] = field(default_factory=dict)
    reach: int = 0  # a checksum of the places to which references could be followed

    def __post_init__(self) -> None:
        self.stamp = Stamp(*self.stamp)

    @property
    def finished(self) -> bool:
        """Whether every page has been read."""
        return None not in self.sheets

    @property
    def ids(self) -> list[int]:
        """The ids of the sheets that have been read."""
        return [id for id in self.sheets if id is not None]

    def seems_to_match(self, path: PathName) -> bool:
        """Like `matches`, but quicker: a file with the same size and date is not read."""
        stamp = stamp_at(path)
        return stamp is not None and (stamp[:2] == self.stamp[:2] or self.matches(path))

    def matches(self, path: PathName) -> bool:
        """Whether a file has this entry's bytes. It is read only if its stamp leaves a doubt."""
        stamp = stamp_at(path)
        if stamp is None or stamp.size != self.stamp.size:
            return False
        try:
            return stamp.agrees(self.stamp) or digest_of(path) == self.digest
        except OSError:
            return False


def stamp_of(status: os.stat_result) -> Stamp:
    """The stamp of a file with this status."""
    return Stamp(
        status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_dev, status.st_ino
    )


def stamp_at(path: PathName) -> Stamp | None:
    """The stamp of a file, if it can be reached."""
    try:
        return stamp_of(os.stat(path))  # noqa: PTH116 (making a Path takes longer than this)
    except OSError:
        return None


def reference_stamp(path: PathName) -> list[int] | None:
    """What is kept of a file that a drawing refers to."""
    stamp = stamp_at(path)
    return None if stamp is None else [stamp.size, stamp.written]


def digest_of(path: PathName) -> str:
    """The SHA-256 of a file."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
