"""An index's LMDB file as of one commit. LMDB has no checksums, so each value ends in one."""

import hashlib
import json
import threading
import zlib
from enum import Enum
from pathlib import Path
from typing import Any

import lmdb
import numpy as np

from ridgefind.engine.arrays import Ints
from ridgefind.engine.errors import StoreError
from ridgefind.engine.store.environment import Environment
from ridgefind.engine.store.head import damaged
from ridgefind.engine.store.manifest import Column, Manifest, SegmentEntry

_CHECKSUM_BYTES = 4


class Kind(Enum):
    """What a value is. Its key starts with this letter."""

    CHECKSUMS = b"c"  # by file name
    DRAWING = b"d"  # by path
    UNFINISHED = b"u"  # by path: a drawing that is partly read
    SKIPPED = b"x"  # by path: why a drawing or a folder has not been read
    CONTENTS = b"g"  # by segment number
    WORDS = b"w"  # by segment number
    SHEET = b"s"  # by sheet id
    LABELS = b"t"  # by sheet id
    MANIFEST = b"m"

    def key(self, name: int | str = 0) -> bytes:
        """The key of one value. Names are hashed, since LMDB's keys are short."""
        if isinstance(name, str):
            return self.value + hashlib.sha256(name.encode("utf-8", "surrogatepass")).digest()[:16]
        return self.value + name.to_bytes(8, "big")


class Catalog:
    """Reads the values of the latest commit, whatever comes later. Threads may share it."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.folder: Path = environment.path.parent
        self._lock = threading.Lock()
        self._transaction = self._begin()

    @property
    def stale(self) -> bool:
        """Whether anything has been committed since."""
        if self.environment.replaced:
            return True
        return self.environment.handle.info()["last_txnid"] != self._transaction.id()

    def find(self, key: bytes) -> bytes | None:
        """A value, if there is one."""
        try:
            with self._lock:
                value = self._transaction.get(key)
        except lmdb.Error as error:
            raise damaged(self.folder, error) from error
        return None if value is None else self._payload(key, value)

    def get(self, key: bytes) -> bytes:
        """A value that must be there."""
        value = self.find(key)
        if value is None:
            raise damaged(self.folder, "an entry of the catalog is missing")
        return value

    def json(self, key: bytes) -> Any:
        """A value that is JSON."""
        return json.loads(self.get(key))

    def all(self, kind: Kind) -> dict[bytes, bytes]:
        """Every committed value of a kind, by its key."""
        found = {}
        try:
            with self._lock, self._transaction.cursor() as cursor:
                for key, value in cursor if cursor.set_range(kind.value) else ():
                    if not key.startswith(kind.value):
                        break
                    found[key] = self._payload(key, value)
        except lmdb.Error as error:
            raise damaged(self.folder, error) from error
        return found

    def all_json(self, kind: Kind) -> list[Any]:
        """Every committed value of a kind whose values are JSON."""
        return json.loads(b"[%s]" % b",".join(self.all(kind).values()))

    def drawings(self) -> list[dict[str, Any]]:
        """The fields of every finished drawing."""
        entries = self.all_json(Kind.DRAWING)
        if len(entries) != self.json(Kind.MANIFEST.key())["drawings"]:
            raise damaged(self.folder, "drawings are missing from the catalog")
        return entries

    def manifest(self) -> Manifest:
        """The state of the index."""
        return Manifest.from_json(self.json(Kind.MANIFEST.key()))

    def contents(self, entry: SegmentEntry) -> Ints:
        """A line for each sheet of a segment, in the order of its rows. See `Column`."""
        cells = np.frombuffer(self.get(Kind.CONTENTS.key(entry.number)), "<i8")
        return cells.reshape(-1, Column.ROWS + len(entry.rows))

    def _begin(self) -> Any:
        try:
            return self.environment.handle.begin()
        except lmdb.Error as error:
            raise StoreError(f"cannot open the index at {self.folder}: {error}") from error

    def _payload(self, key: bytes, value: bytes) -> bytes:
        payload = value[:-_CHECKSUM_BYTES]
        if value[-_CHECKSUM_BYTES:] != checksum(key, payload):
            raise damaged(self.folder, "an entry of the catalog fails its checksum")
        return payload


def checksum(key: bytes, payload: bytes) -> bytes:
    """The bytes that end a value."""
    return zlib.crc32(payload, zlib.crc32(key)).to_bytes(_CHECKSUM_BYTES, "little")
