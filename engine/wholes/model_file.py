"""The model file: a zip of plain NumPy arrays under a versioned JSON header. Nothing is pickled."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.errors import StoreError
from ridgefind.engine.files import write_whole
from ridgefind.engine.wholes.directions import CONTRAST, quantised

Arrays = Mapping[str, NDArray[Any]]

FORMAT = 2

# This comes first in the zip, so that even a truncated model is recognised.
_HEADER = "ridgefind-model"
_HEAD_BYTES = 64
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_SIGNS_OF_DAMAGE = (*_BAD_ZIP, LookupError, TypeError, ValueError)


def _is_model(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return head.startswith(b"PK") and _HEADER.encode() in head


def check_target(path: Path) -> None:
    """Refuse to write a model over anything but a model or an empty file."""
    if path.exists() and not (path.is_file() and path.stat().st_size == 0) and not _is_model(path):
        raise StoreError(f"{path} exists and is not a model; choose another name")


def write_model(path: Path, settings: Mapping[str, Any], arrays: Arrays) -> None:
    """Replace the file at one stroke."""
    check_target(path)
    header = np.frombuffer(json.dumps({"format": FORMAT, **settings}).encode(), np.uint8)
    content = io.BytesIO()
    np.savez_compressed(content, allow_pickle=False, **{_HEADER: header}, **arrays)
    write_whole(path, content.getvalue())


def _changes_since_format_1(arrays: Arrays) -> Arrays:
    """The arrays that a default model of format 1 lacks, or holds in another form.

    Its stroke maps had more contrast. It accepted a symbol by distance alone, with the weights that
    also chose the class. It goes on doing so, since it has no pictures to run new trials on.
    """
    return {
        "strokes": quantised(arrays["strokes"].astype(np.float32) ** (CONTRAST / 0.9)),
        "usual-gate": arrays["usual-weights"],
        "usual-contrast": np.array(0.0),
        "usual-room": np.array(2.5 * arrays["usual-spread"]),
    }


@contextmanager
def reading_model(path: Path) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """The settings and the arrays. One that is missing or misshapen counts as damage."""
    if not path.exists():
        raise StoreError(f"there is no model at {path}; make one with `ridgefind train`")
    if not _is_model(path):
        raise StoreError(f"{path} is not a model; make one with `ridgefind train`")
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            if stored.zip.testzip():  # before NumPy parses anything
                raise zipfile.BadZipFile
            settings = json.loads(stored[_HEADER].tobytes())
            if (version := settings.pop("format")) > FORMAT:
                raise StoreError(f"{path} is a model of format {version}; upgrade ridgefind")
            arrays = dict(stored)
            if version == 1 and settings["method"] is None:
                arrays |= _changes_since_format_1(arrays)
            yield settings, arrays
    except _SIGNS_OF_DAMAGE as error:
        raise StoreError(f"the model {path} is damaged; train it again") from error
