"""An index's folder: the names of its files, and the head, which says how to open the rest."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from ridgefind.engine.errors import StoreError
from ridgefind.engine.files import patiently

FORMAT = 2
# The version of the rows that `engine.describe` makes. Raise it whenever they change: an index of
# an earlier version then describes its sheets again from their stored ink.
DESCRIPTORS = 1

HEAD = "index.json"
SEGMENTS = "segments"
CATALOG_FILE = re.compile(r"catalog-(\d+)\.mdb(-lock)?")
SEGMENT_FILE = re.compile(r"(\d{6,})\.(ink|\w+\.(?:records|pointers)|\w+\.\d+\.faiss)")


class Head(NamedTuple):
    """What `index.json` says."""

    format: int
    catalog: int  # the generation of the current catalog
    descriptors: int = 0
    room: int = 0  # the bytes that this catalog may grow to

    @property
    def outdated(self) -> bool:
        """Whether the index must be upgraded before it is used."""
        return (self.format, self.descriptors) < (FORMAT, DESCRIPTORS)


class NoIndexError(StoreError):
    """A folder holds no index, whatever else it may hold."""


class NewerError(StoreError):
    """An index was made by a later release, and must be left alone."""


class OutdatedError(StoreError):
    """An index is of an earlier format, or has earlier descriptors."""

    def __init__(self, folder: Path) -> None:
        super().__init__(f"the index at {folder} was made by an earlier ridgefind")
        self.folder = folder


def damaged(folder: Path, detail: object) -> StoreError:
    """The error for an index that cannot be trusted."""
    return StoreError(
        f"the index at {folder} is damaged ({detail}); restore it, or run "
        "`ridgefind index --rebuild PATH`, which keeps your saved work"
    )


def catalog_path(folder: Path, generation: int) -> Path:
    """The LMDB file. A copy of it is the next generation, so that readers can keep theirs."""
    return folder / f"catalog-{generation}.mdb"


def catalog_files(folder: Path) -> dict[Path, int]:
    """The catalogs in a folder and their lock files, with the generation of each."""
    return _numbered(folder, CATALOG_FILE)


def segment_files(folder: Path) -> dict[Path, int]:
    """The files of segments in a folder, with the number of each one's segment."""
    return _numbered(folder / SEGMENTS, SEGMENT_FILE)


def read_head(folder: Path, name: str = HEAD) -> Head:
    """The head of an index that this release can open, perhaps after an upgrade."""
    try:
        fields = json.loads(patiently((folder / name).read_bytes))
        _refuse_newer(folder, "format", fields["format"], FORMAT)
        head = Head(**{key: int(value) for key, value in fields.items()})
        _refuse_newer(folder, "descriptors of version", head.descriptors, DESCRIPTORS)
        return head
    except (FileNotFoundError, NotADirectoryError):
        if segment_files(folder):
            raise damaged(folder, f"{name} is missing") from None
    except (ValueError, KeyError, TypeError):
        if catalog_files(folder):
            raise damaged(folder, f"{name} cannot be read") from None
    raise NoIndexError(f"no index at {folder}; make one with `ridgefind index PATH`")


def _refuse_newer(folder: Path, what: str, found: int, known: int) -> None:
    if found > known:
        raise NewerError(
            f"the index at {folder} has {what} {found}, and this ridgefind reads up to {known}; "
            "upgrade ridgefind"
        )


def _numbered(folder: Path, pattern: re.Pattern[str]) -> dict[Path, int]:
    matches = {path: pattern.fullmatch(path.name) for path in folder.glob("*")}
    return {path: int(match[1]) for path, match in matches.items() if match}
