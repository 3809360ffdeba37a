"""Making an index's folder, and changing its files so that no crash leaves half of one in use."""

import json
import os
import re
from pathlib import Path

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.errors import StoreError
from ridgefind.engine.store.catalog import Catalog, Kind
from ridgefind.engine.store.environment import FORMAT, HEAD, SEGMENTS, Environment, catalog_path
from ridgefind.engine.store.manifest import Manifest
from ridgefind.indexer.lock import LOCK

_NEW_HEAD = f"{HEAD}.new"
_CATALOG_FILE = re.compile(r"catalog-(\d+)\.mdb(-lock)?")
_SEGMENT_FILE = re.compile(r"\d{6,}\.\w+\.(\d+\.faiss|records)")


def awaits_index(folder: Path) -> bool:
    """Whether a folder holds nothing, or only what an interrupted `create` left."""
    names = [path.name for path in folder.iterdir()] if folder.exists() else []
    ours = (LOCK, _NEW_HEAD, "lost+found", ".DS_Store")
    return all(name in ours or name.startswith(catalog_path(folder, 0).name) for name in names)


def make_room(folder: Path) -> None:
    """Make the folder for an index, unless it is in use for something else."""
    if not (folder / HEAD).exists() and not (folder / SEGMENTS).exists():
        if folder.is_file() or not awaits_index(folder):
            raise StoreError(f"{folder} is not an index and not empty; choose a new folder")
        folder.mkdir(parents=True, exist_ok=True)


def create(folder: Path) -> None:
    """Write an empty index."""
    path = catalog_path(folder, 0)
    path.write_bytes(b"")
    catalog = Catalog(Environment(path), write=True)
    catalog.put_json(Kind.MANIFEST.key(), Manifest(str(folder)).to_json())
    catalog.commit()
    publish_catalog(folder, 0)


def publish_catalog(folder: Path, generation: int) -> None:
    """Make a catalog the current one."""
    sync(catalog_path(folder, generation))
    write_durably(
        folder / _NEW_HEAD, json.dumps({"format": FORMAT, "catalog": generation}).encode()
    )
    (folder / _NEW_HEAD).replace(folder / HEAD)
    sync(folder)


def write_durably(path: Path, data: bytes | Bytes) -> None:
    """Write a file, and wait until the disk has it."""
    with path.open("wb") as file:
        file.write(data if isinstance(data, bytes) else data.data)
    sync(path)


def sync(path: Path) -> None:
    """Wait until the disk has a file, or the names in a folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sweep(folder: Path, generation: int, manifest: Manifest) -> None:
    """Delete the files that a committed manifest does not use. Readers keep theirs mapped."""
    for path in folder.iterdir():
        if (match := _CATALOG_FILE.fullmatch(path.name)) and int(match[1]) != generation:
            path.unlink()
    used = {name for entry in manifest.segments for name in manifest.file_names(entry)}
    for path in (folder / SEGMENTS).glob("*"):
        if _SEGMENT_FILE.fullmatch(path.name) and path.name not in used:
            path.unlink()


def disk_bytes(folder: Path) -> int:
    """The size of an index."""
    total = 0
    for path in folder.rglob("*"):
        try:
            total += path.stat().st_size
        except FileNotFoundError:  # a writer has just swept it
            continue
    return total
