"""The one writer's lock. The system drops it when its holder dies, however that happens."""

import contextlib
import getpass
import logging
import os
import socket
import time
from collections.abc import Iterator
from pathlib import Path

import filelock

from ridgefind.engine.errors import StoreError

LOCK = "writer.lock"
HOLDER = "writer.txt"  # says who has the lock, since Windows lets nobody read a locked file


@contextlib.contextmanager
def locked(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """Hold an index's lock. If another process has it, say which, and fail or wait."""
    lock = filelock.FileLock(folder / LOCK, preserve_lock_file=True)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        news = f"the index at {folder} is being written by {_holder(folder)}"
        if not wait:
            raise StoreError(f"{news}; wait for it to finish") from None
        logging.getLogger("ridgefind").info("Waiting, since %s.", news)
        lock.acquire()
    try:
        user = socket.gethostname()
        with contextlib.suppress(KeyError, OSError, ImportError):  # a container's user has no name
            user = f"{getpass.getuser()}@{user}"
        since = time.strftime("%Y-%m-%d %H:%M:%S")
        (folder / HOLDER).unlink(missing_ok=True)
        (folder / HOLDER).write_bytes(f"process {os.getpid()} of {user}, since {since}".encode())
        yield
    finally:
        with contextlib.suppress(OSError):
            (folder / HOLDER).unlink()
        lock.release()


def _holder(folder: Path) -> str:
    try:
        return (folder / HOLDER).read_bytes().decode(errors="replace")
    except OSError:
        return "another process"
