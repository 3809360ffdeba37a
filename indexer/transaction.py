"""Changing a catalog. Changes gather in memory, and a commit writes them all at once."""

import json
import os
import uuid
from pathlib import Path

import lmdb

from ridgefind.engine.store.catalog import Catalog, Kind, checksum
from ridgefind.engine.store.environment import Environment
from ridgefind.engine.store.head import (
    DESCRIPTORS,
    FORMAT,
    HEAD,
    Head,
    OutdatedError,
    catalog_path,
    damaged,
    read_head,
)
from ridgefind.engine.store.manifest import Manifest
from ridgefind.indexer.folder import next_generation, publish_head

# LMDB's map cannot grow under a reader, and Windows gives the file the whole size of its map. So a
# catalog starts with this much room, and when it is full is copied to one with twice as much.
FIRST_ROOM = 2 << 20


def create(folder: Path, manifest: Manifest, head_name: str = HEAD) -> None:
    """Start a catalog of no drawings, and make it the current one."""
    head = Head(FORMAT, next_generation(folder), DESCRIPTORS, FIRST_ROOM)
    path = catalog_path(folder, head.catalog)
    path.touch()
    manifest.lineage = uuid.uuid4().hex
    _apply(Environment(path, head.room), {Kind.MANIFEST.key(): _encoded(manifest.to_json())})
    publish_head(folder, head_name, head)


def open_catalog(folder: Path, head: Head) -> Environment:
    """The catalog that a head names. The caller holds the writer's lock."""
    path = catalog_path(folder, head.catalog)
    if not path.exists() or not path.stat().st_size:
        raise damaged(folder, f"{path.name} is missing")
    return Environment(path, head.room)


class Transaction(Catalog):
    """A catalog with changes that no reader sees yet. `find` and `get` do see them."""

    def __init__(self, folder: Path, head_name: str = HEAD) -> None:
        self.head, self._head_name = read_head(folder, head_name), head_name
        if self.head.outdated:
            raise OutdatedError(folder)
        super().__init__(open_catalog(folder, self.head))
        self.environment.handle.reader_check()  # killed readers would keep old pages from reuse
        self.changes: dict[bytes, bytes | None] = {}

    def find(self, key: bytes) -> bytes | None:
        """A value, if there is one."""
        return self.changes[key] if key in self.changes else super().find(key)

    def put(self, key: bytes, payload: bytes) -> None:
        """Write a value."""
        self.changes[key] = payload

    def put_json(self, key: bytes, value: object) -> None:
        """Write a value as JSON, whose escapes keep a file name that is not UTF-8."""
        self.put(key, _encoded(value))

    def delete(self, key: bytes) -> None:
        """Delete a value, if there is one."""
        self.changes[key] = None

    def commit(self, *, shrink: bool = False) -> None:
        """Make the changes durable and visible. `shrink` also drops the file's free pages."""
        published = self.head
        self._transaction.abort()
        if shrink:
            self._copy(FIRST_ROOM)
        while True:
            try:
                _apply(self.environment, self.changes)
                break
            except lmdb.MapFullError:
                self._copy(2 * self.head.room)
        if self.head != published:
            self.environment.handle.sync(True)
            publish_head(self.folder, self._head_name, self.head)
        self.changes, self._transaction = {}, self._begin()

    def close(self) -> None:
        """Forget the changes, and let go of the file."""
        self._transaction.abort()
        del self.environment

    def _copy(self, room: int) -> None:
        """Go on in a compact copy of the committed catalog, with at least this much room."""
        generation = next_generation(self.folder)
        path = catalog_path(self.folder, generation)
        self.environment.handle.copy(os.fsencode(path), compact=True)  # type: ignore[arg-type]
        while room < 1.25 * path.stat().st_size:
            room *= 2
        self.head = self.head._replace(catalog=generation, room=room)
        self.environment = Environment(path, room)


def _encoded(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _apply(environment: Environment, changes: dict[bytes, bytes | None]) -> None:
    with environment.handle.begin(write=True) as transaction:
        for key in sorted(changes):
            if (payload := changes[key]) is None:
                transaction.delete(key)
            else:
                transaction.put(key, payload + checksum(key, payload))
