"""Making an index's folder, and changing its files so that no crash leaves half of one in use."""

import contextlib
import json
import os
import sys
from collections.abc import Container
from pathlib import Path

from ridgefind.engine.errors import StoreError
from ridgefind.engine.files import patiently, write_durably
from ridgefind.engine.store.head import (
    CATALOG_FILE,
    HEAD,
    Head,
    NewerError,
    NoIndexError,
    catalog_files,
    read_head,
    segment_files,
)
from ridgefind.engine.store.manifest import Manifest
from ridgefind.indexer.lock import HOLDER, LOCK

UPGRADE_HEAD = "upgrade.json"  # the head of an upgraded index, until that is complete

_NEW_HEAD = f"{HEAD}.new"
# What a folder may hold and still take a new index: saved work, leftovers, and the system's files.
_HARMLESS = {"queries", LOCK, HOLDER, _NEW_HEAD, "lost+found", ".DS_Store", "desktop.ini"}


def needs_creating(folder: Path, *, rebuild: bool) -> bool:
    """Whether to start a new index here. A folder that is in use for something else is refused."""
    try:
        read_head(folder)
    except NoIndexError:
        names = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
        if folder.is_file() or not all(map(CATALOG_FILE.fullmatch, names - _HARMLESS)):
            raise StoreError(
                f"{folder} is not an index and not empty; choose a new folder"
            ) from None
        return True
    except StoreError as error:
        if isinstance(error, NewerError) or not rebuild:
            raise
    return rebuild


def next_generation(folder: Path) -> int:
    """A number that no catalog in a folder has."""
    return max(catalog_files(folder).values(), default=-1) + 1


def publish_head(folder: Path, name: str, head: Head) -> None:
    """Make a catalog the current one."""
    write_durably(folder / _NEW_HEAD, json.dumps(head._asdict()).encode())
    patiently(lambda: (folder / _NEW_HEAD).replace(folder / name))
    sync_names(folder)


def sync_names(folder: Path) -> None:
    """Wait until the disk has the names in a folder. Windows has no such call."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def sweep(folder: Path, head: Head, manifest: Manifest, spared: Container[Path] = ()) -> None:
    """Delete the files that a committed index does not use. Readers keep theirs open.

    Windows refuses to delete an open file, which is then left to a later writer.
    """
    used = {name for entry in manifest.segments for name in manifest.file_names(entry)}
    unused = [folder / UPGRADE_HEAD]
    unused += [path for path, number in catalog_files(folder).items() if number != head.catalog]
    unused += [path for path in segment_files(folder) if path.name not in used]
    for path in unused:
        if path not in spared:
            with contextlib.suppress(FileNotFoundError, PermissionError):
                path.unlink()


def disk_bytes(folder: Path) -> int:
    """The size of an index."""
    total = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(FileNotFoundError):  # a writer has just swept it
            total += path.stat().st_size
    return total
