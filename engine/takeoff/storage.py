"""Take-offs on the disk: a JSON file each, in the `queries` folder of an index or of any shard.

The name is inside the file, so any name will do, and the file stays where it is under a new one.
Beside it, a folder keeps the ink of the counted sheets, to compare their next revisions with.
"""

import json
import re
import secrets
import shutil
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from filelock import FileLock

from ridgefind.engine.errors import ExampleError, OptionError, StoreError
from ridgefind.engine.files import write_whole
from ridgefind.engine.takeoff import records
from ridgefind.engine.takeoff.plan import Sheet, free_name
from ridgefind.engine.takeoff.records import Work


class Stored(NamedTuple):
    """What a file holds. The version is new after every change that a user could see."""

    name: str
    version: str
    work: Work


class TakeoffFile:
    """The file of one take-off."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._index = path.parents[1].resolve()
        self._ink = path.with_suffix(".ink")

    @classmethod
    def new(cls, folder: Path, name: str) -> Self:
        """A file that is not written yet, under a name that suits any file system."""
        stem = re.sub(r"[^A-Za-z0-9]+", "-", name)[:40].strip("-") or "takeoff"
        return cls(folder / "queries" / f"{stem}-{secrets.token_hex(4)}.json")

    def lock(self) -> FileLock:
        """Held while a file of this folder is compared and replaced."""
        self.path.parent.mkdir(exist_ok=True)
        return FileLock(self.path.with_name(".lock"))

    def heading(self) -> tuple[str, str | None]:
        """The name and version, which are on the first line so that they are quick to read.

        A saved query has its file's name and an empty version. A file that has gone has None.
        """
        with suppress(OSError, ValueError, AttributeError), self.path.open("rb") as file:
            first = file.readline()
            is_apart = first.startswith(b'{"name": ') and first.endswith(b'",\n')
            return self._heading(json.loads(first[:-2] + b"}" if is_apart else first + file.read()))
        return self.path.stem, "" if self.path.exists() else None

    def read(self) -> Stored:
        """The whole content."""
        try:
            record = json.loads(self.path.read_bytes())
            if record["format"] > records.FORMAT:
                raise StoreError(f"{self.path} was saved by a newer ridgefind; upgrade to open it")
            name, version = self._heading(record)
            return Stored(name, version, records.from_record(record, name, self._index))
        except FileNotFoundError as error:
            raise StoreError("this take-off has been deleted") from error
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            zlib.error,
            ExampleError,
        ) as error:
            raise StoreError(f"{self.path} is damaged; restore it, or delete it") from error

    def write(self, stored: Stored) -> None:
        """Replace the file at one stroke. The caller holds the lock."""
        heading = json.dumps({"name": stored.name, "version": stored.version})
        rest = json.dumps(records.to_record(stored.work, self._index), separators=(",", ":"))
        write_whole(self.path, f"{heading[:-1]},\n{rest[1:]}".encode())

    def delete(self) -> None:
        """Remove the file, and the ink that was kept for it."""
        with self.lock():
            self.path.unlink(missing_ok=True)
            shutil.rmtree(self._ink, ignore_errors=True)

    def ink(self, sheet: Sheet) -> bytes | None:
        """The ink that was kept of a sheet."""
        path = self._ink_path(sheet)
        return path.read_bytes() if path.is_file() else None

    def keep_ink(self, sheets: Iterable[Sheet], copy: Callable[[Sheet], bytes | None]) -> None:
        """Keep the ink of just these sheets. `copy` gives what is not kept yet, if it can."""
        wanted = {self._ink_path(sheet): sheet for sheet in sheets}
        kept = set(self._ink.glob("*.ink"))
        for path in wanted.keys() - kept:
            if (content := copy(wanted[path])) is not None:
                write_whole(path, content)
        for path in kept - wanted.keys():
            path.unlink(missing_ok=True)

    def _heading(self, record: records.Record) -> tuple[str, str]:
        return str(record.get("name", self.path.stem)), str(record.get("version", ""))

    def _ink_path(self, sheet: Sheet) -> Path:
        return self._ink / f"{sheet.digest.encode().hex()[:40]}-{sheet.page:d}.ink"


def files(folders: Sequence[Path]) -> dict[str, TakeoffFile]:
    """The saved take-offs by name. Where two have one name, the later gets a number after it."""
    found: dict[str, TakeoffFile] = {}
    for folder in dict.fromkeys(folder.resolve() for folder in folders):
        for path in sorted(folder.glob("queries/*.json")):
            file = TakeoffFile(path)
            found[free_name(file.heading()[0], found)] = file
    return dict(sorted(found.items(), key=lambda item: item[0].casefold()))


def find(folders: Sequence[Path], name: str) -> TakeoffFile:
    """The file of a saved take-off."""
    saved = files(folders)
    if name not in saved:
        known = ", ".join(saved) or "none"
        raise OptionError(f"no take-off or query is saved as {name} (saved: {known})")
    return saved[name]
