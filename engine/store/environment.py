"""An index's folder: the file that names its format, and its LMDB environment."""

import json
import mmap
import os
import threading
import weakref
from collections import Counter
from pathlib import Path

import lmdb
from lmdb.verify import VerifyError, verify

from ridgefind.engine.errors import StoreError

FORMAT = 1
HEAD = "index.json"
SEGMENTS = "segments"

_MAP_BYTES = 1 << 38  # a catalog's limit. It takes address space only, and each shard its own
# Under `ulimit -v`, a catalog's room to grow while it is open. More lets one run index more, and
# leaves less for everything else. Each further catalog gets half as much, down to the least.
_ROOM_SHARE = 1 / 8
_LEAST_ROOM_BYTES = 64 << 20
_MAX_READERS = 2048
# The tree of a catalog up to this size is checked when it opens. In a larger one that would slow
# every search, and the tree is a thousandth of the bytes that damage can strike.
_SMALL_BYTES = 64 << 20

# LMDB allows one handle to a file in a process, so snapshots and the writer share it.
_handles: dict[tuple[int, int], lmdb.Environment] = {}
_users: Counter[tuple[int, int]] = Counter()
_handles_lock = threading.RLock()


def damaged(folder: Path, detail: object) -> StoreError:
    """The error for an index that cannot be trusted."""
    return StoreError(
        f"the index at {folder} is damaged ({detail}); restore it, or delete it and index again"
    )


def outgrown(folder: Path) -> StoreError:
    """The error for a catalog that has grown past its map."""
    if _address_limit() is None:
        return StoreError(f"the index at {folder} is full; put the rest in another shard")
    return StoreError(
        f"the index at {folder} has outgrown the room that `ulimit -v` left it; "
        "what was committed is safe, so run again"
    )


def catalog_path(folder: Path, generation: int) -> Path:
    """The LMDB file. `compact` writes the next generation, so that readers can keep theirs."""
    return folder / f"catalog-{generation}.mdb"


def read_generation(folder: Path) -> int:
    """Check the format of an index, and say which catalog is its current one."""
    try:
        head = json.loads((folder / HEAD).read_bytes())
        if head["format"] > FORMAT:
            raise StoreError(
                f"the index at {folder} has format {head['format']}, and this ridgefind reads "
                f"format {FORMAT}; upgrade ridgefind"
            )
        return int(head["catalog"])
    except (FileNotFoundError, NotADirectoryError):
        if (folder / SEGMENTS).exists():
            raise damaged(folder, f"{HEAD} is missing") from None
        raise StoreError(f"no index at {folder}; make one with `ridgefind index PATH`") from None
    except (ValueError, KeyError, TypeError):
        raise damaged(folder, f"{HEAD} cannot be read") from None


class Environment:
    """A share in this process's handle to a catalog. The last one to go closes the handle."""

    def __init__(self, path: Path) -> None:
        self.path = path
        status = path.stat()
        self._identity = identity = status.st_dev, status.st_ino
        with _handles_lock:
            _users[identity] += 1
            weakref.finalize(self, _release, identity).atexit = False
            opening = identity not in _handles
            if opening:
                _handles[identity] = _open(path)
            self.handle = _handles[identity]
        used = (self.handle.info()["last_pgno"] + 1) * self.handle.stat()["psize"]
        if path.stat().st_size < used or (opening and used <= _SMALL_BYTES):
            self.verify_tree()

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

    @property
    def replaced(self) -> bool:
        """Whether the file has gone, or another has taken its name."""
        try:
            status = self.path.stat()
        except OSError:
            return True
        return (status.st_dev, status.st_ino) != self._identity


def _address_limit() -> int | None:
    import resource  # Windows has none, and needs no index to recognise symbols

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return None if limit == resource.RLIM_INFINITY else limit


def _map_bytes(path: Path) -> int:
    """The address space to reserve. It is fixed while the catalog is open: arrays point into it."""
    if (limit := _address_limit()) is None:
        return _MAP_BYTES
    room = max(int(_ROOM_SHARE * limit) >> len(_handles), _LEAST_ROOM_BYTES)
    return min(path.stat().st_size + room, _MAP_BYTES) // mmap.PAGESIZE * mmap.PAGESIZE


def _open(path: Path) -> lmdb.Environment:
    writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    try:
        return lmdb.open(
            os.fsencode(path),
            subdir=False,
            lib_version=0,
            map_size=_map_bytes(path),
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


def _release(identity: tuple[int, int]) -> None:
    with _handles_lock:
        _users[identity] -= 1
        if not _users[identity] and identity in _handles:
            _handles.pop(identity).close()
