"""The one writer's lock. The system drops it when its holder dies, however that happens."""

import fcntl
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from ridgefind.engine.errors import StoreError

LOCK = "writer.lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold an index's lock, or say who does."""
    with (folder / LOCK).open("a+b", buffering=0) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.seek(0)
            holder = file.read().decode(errors="replace") or "another process"
            raise StoreError(
                f"the index at {folder} is being written by {holder}; wait for it to finish"
            ) from None
        file.truncate(0)
        user = f"{psutil.Process().username()}@{socket.gethostname()}"
        since = time.strftime("%Y-%m-%d %H:%M:%S")
        file.write(os.fsencode(f"process {os.getpid()} of {user}, since {since}"))
        try:
            yield
        finally:
            file.truncate(0)
