"""This process's handle to an LMDB file, which snapshots and the writer must share."""

import os
import threading
import weakref
from collections import Counter
from pathlib import Path

import lmdb
from lmdb.verify import VerifyError, verify

from ridgefind.engine.cores import after_fork
from ridgefind.engine.errors import StoreError
from ridgefind.engine.store.head import damaged

_MAX_READERS = 2048
# The tree of a catalog up to this size is checked when it opens. In a larger one that would slow
# every search.
_SMALL_BYTES = 64 << 20

_Key = tuple[int, int, int]  # the process that opened a file, and the file's device and inode
_handles: dict[_Key, lmdb.Environment] = {}
_users: Counter[_Key] = Counter()
_handles_lock = threading.RLock()


class Environment:
    """A share in the handle to a catalog. The last share to go closes the handle.

    `room` is the size of LMDB's map, which is fixed for the life of a file. With none, the file is
    opened for reading only.
    """

    def __init__(self, path: Path, room: int) -> None:
        self.path = path
        self._key = key = _key_of(path)
        with _handles_lock:
            _users[key] += 1
            weakref.finalize(self, _release, key).atexit = False
            opening = key not in _handles
            if opening:
                for inherited in [each for each in _handles if each[0] != key[0]]:
                    _handles.pop(inherited).close()  # LMDB cannot be used across a fork
                _handles[key] = _open(path, room)
            self.handle = _handles[key]
        if path.stat().st_size < self.used or (opening and self.used <= _SMALL_BYTES):
            self.verify_tree()

    @property
    def used(self) -> int:
        """The bytes of the file that LMDB has filled."""
        return (self.handle.info()["last_pgno"] + 1) * self.handle.stat()["psize"]

    @property
    def replaced(self) -> bool:
        """Whether the file has gone or another has taken its name, or the process has forked."""
        try:
            return _key_of(self.path) != self._key
        except OSError:
            return True

    def verify_tree(self) -> None:
        """Check LMDB's own pages. It trusts them, and would crash reading past the file's end."""
        with self.handle.begin() as pinned:
            try:
                problems = verify(str(self.path), subdir=False)
            except VerifyError as error:
                problems = [str(error)]
            # A commit during the walk can make it see faults where there are none.
            if problems and pinned.id() == self.handle.info()["last_txnid"]:
                raise damaged(self.path.parent, f"{self.path.name}: {problems[0]:.100}")


def is_writable(folder: Path) -> bool:
    """Whether this user may change an index."""
    return all(os.access(path, os.W_OK) for path in (folder, *folder.glob("catalog-*.mdb")))


def _key_of(path: Path) -> _Key:
    status = path.stat()
    return os.getpid(), status.st_dev, status.st_ino


def _open(path: Path, room: int) -> lmdb.Environment:
    writable = bool(room) and is_writable(path.parent)
    try:
        return lmdb.open(
            os.fsencode(path),
            subdir=False,
            lib_version=0,
            map_size=room or path.stat().st_size,
            max_readers=_MAX_READERS,
            max_spare_txns=0,
            mode=0o666,
            readonly=not writable,
            lock=writable,
        )
    except (lmdb.InvalidError, lmdb.VersionMismatchError, lmdb.CorruptedError) as error:
        raise damaged(path.parent, f"{path.name} is not a catalog") from error
    except lmdb.Error as error:
        raise StoreError(f"cannot open the index: {error}") from error


def _release(key: _Key) -> None:
    with _handles_lock:
        _users[key] -= 1
        if not _users[key] and key in _handles:
            _handles.pop(key).close()


@after_fork
def _renew_lock() -> None:
    global _handles_lock
    _handles_lock = threading.RLock()
