"""One transaction on an index's LMDB file. LMDB has no checksums, so each value ends in one."""

import hashlib
import json
import os
import threading
import zlib
from enum import Enum
from pathlib import Path
from typing import Any

import lmdb
import numpy as np

from ridgefind.engine.arrays import Bytes, Ints
from ridgefind.engine.errors import StoreError
from ridgefind.engine.store.environment import Environment, damaged, outgrown
from ridgefind.engine.store.manifest import Column, DrawingEntry, Manifest, SegmentEntry

_CHECKSUM_BYTES = 4


class Kind(Enum):
    """What a value is. Its key starts with this letter."""

    CHECKSUMS = b"c"  # by file name
    DRAWING = b"d"  # by path
    CONTENTS = b"g"  # by segment number
    LAYERS = b"l"  # by sheet id, as are the next two
    SHEET = b"s"
    LABELS = b"t"
    MANIFEST = b"m"
    UNFINISHED = b"u"  # by path: a drawing that is partly read

    def key(self, name: int | str = 0) -> bytes:
        """The key of one value. Names are hashed, since LMDB's keys are short."""
        if isinstance(name, str):
            return self.value + hashlib.sha256(os.fsencode(name)).digest()[:16]
        return self.value + name.to_bytes(8, "big")


class _Pinned:
    """Bytes in LMDB's map. An array made of them keeps their transaction open."""

    def __init__(self, data: memoryview, catalog: "Catalog") -> None:
        self.__array_interface__ = np.frombuffer(data, np.uint8).__array_interface__
        self._catalog = catalog


class Catalog:
    """The catalog as of one moment. For reading, it may be shared between threads."""

    def __init__(self, environment: Environment, *, write: bool = False) -> None:
        self.environment = environment
        self.folder: Path = environment.path.parent
        self._lock = threading.Lock()
        self._verified: set[bytes] = set()
        try:
            self._transaction: Any = environment.handle.begin(write=write, buffers=True)
        except lmdb.MapResizedError as error:
            raise outgrown(self.folder) from error
        except lmdb.Error as error:
            raise StoreError(f"cannot open the index at {self.folder}: {error}") from error

    @property
    def stale(self) -> bool:
        """Whether anything has been committed since this transaction began."""
        latest = self.environment.handle.info()["last_txnid"]
        return latest != self._transaction.id() or self.environment.replaced

    def find(self, key: bytes) -> memoryview | None:
        """A value in place, if there is one."""
        try:
            with self._lock:
                value = self._transaction.get(key)
        except lmdb.Error as error:
            raise damaged(self.folder, error) from error
        return None if value is None else self._payload(key, value)

    def get(self, key: bytes) -> memoryview:
        """A value that must be there."""
        value = self.find(key)
        if value is None:
            raise damaged(self.folder, "an entry of the catalog is missing")
        return value

    def pinned(self, key: bytes) -> Bytes:
        """A value in place, as an array that stays valid for as long as it is held."""
        return np.asarray(_Pinned(self.get(key), self))

    def json(self, key: bytes) -> Any:
        """A value that `put_json` wrote."""
        return json.loads(bytes(self.get(key)))

    def keys(self, kind: Kind) -> list[bytes]:
        """The keys of all values of a kind."""
        found = []
        try:
            with self._lock, self._transaction.cursor() as cursor:
                more = cursor.set_range(kind.value)
                while more and cursor.key()[:1] == kind.value:
                    found.append(bytes(cursor.key()))
                    more = cursor.next()
        except lmdb.Error as error:
            raise damaged(self.folder, error) from error
        return found

    def manifest(self) -> Manifest:
        """The state of the index."""
        return Manifest.from_json(self.json(Kind.MANIFEST.key()))

    def contents(self, entry: SegmentEntry) -> Ints:
        """A line for each sheet of a segment, in the order of its rows. See `Column`."""
        cells = np.frombuffer(self.get(Kind.CONTENTS.key(entry.number)), "<i8")
        return cells.reshape(-1, Column.ROWS + len(entry.rows)).copy()

    def drawings(self, kind: Kind = Kind.DRAWING) -> list[DrawingEntry]:
        """Every finished drawing, or every unfinished one."""
        entries = [DrawingEntry(**self.json(key)) for key in self.keys(kind)]
        if kind is Kind.DRAWING and len(entries) != self.manifest().drawings:
            raise damaged(self.folder, "drawings are missing from the catalog")
        return entries

    def put(self, key: bytes, payload: bytes) -> None:
        """Write a value."""
        self._transaction.put(key, payload + _checksum(key, payload))

    def put_json(self, key: bytes, value: object) -> None:
        """Write a value as JSON, whose escapes keep a file name that is not UTF-8."""
        self.put(key, json.dumps(value, separators=(",", ":")).encode())

    def delete(self, key: bytes) -> None:
        """Delete a value, if there is one."""
        self._transaction.delete(key)

    def commit(self) -> None:
        """Make the changes durable and visible, all at once."""
        self._transaction.commit()

    def abort(self) -> None:
        """Forget the changes."""
        self._transaction.abort()

    def _payload(self, key: bytes, value: memoryview) -> memoryview:
        payload = value[:-_CHECKSUM_BYTES]
        if key not in self._verified:
            if value[-_CHECKSUM_BYTES:] != _checksum(key, payload):
                raise damaged(self.folder, "an entry of the catalog fails its checksum")
            self._verified.add(key)
        return payload


def _checksum(key: bytes, payload: bytes | memoryview) -> bytes:
    return zlib.crc32(payload, zlib.crc32(key)).to_bytes(_CHECKSUM_BYTES, "little")
