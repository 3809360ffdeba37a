"""Working among a user's own files: which of them count as drawings, and how to write one."""

import contextlib
import os
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ridgefind.engine.errors import RidgefindError
from ridgefind.engine.sheets.read import is_drawing

T = TypeVar("T")

_PATIENCE = (0.001, 0.01, 0.1, 0.4)  # the seconds to wait before each further try


class WriteError(RidgefindError, OSError):
    """A file cannot be written."""


def is_hidden(name: str) -> bool:
    """Whether a name is passed over in a folder, as .git is, and the ._ files that macOS leaves."""
    return name.startswith("._") or (name.startswith(".") and not is_drawing(name))


def drawings_in(folder: Path) -> list[Path]:
    """The drawings that lie directly in a folder, whether or not their format can be read."""
    shown = (path for path in folder.iterdir() if not is_hidden(path.name))
    return sorted(path for path in shown if is_drawing(path.name) and not path.is_dir())


def is_vacant(folder: Path) -> bool:
    """Whether nothing is at this path but, at most, an empty folder."""
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def patiently(action: Callable[[], T]) -> T:
    """Do something to a file. Windows refuses to replace one while another process reads it."""
    for pause in _PATIENCE:
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


def write_durably(path: Path, content: bytes | memoryview) -> None:
    """Write a file, and wait until the disk has it."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file at one stroke. If it is a link, what it points to is left alone."""
    draft = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_durably(draft, content)
        patiently(lambda: draft.replace(path))
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.strerror}") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
