"""Put exports on the disk. An export replaces an earlier one of its kind, and nothing else."""

import json
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal

from ridgefind.engine.errors import OptionError, StoreError
from ridgefind.engine.exports.coco import images_folder
from ridgefind.engine.exports.views import Archive
from ridgefind.engine.files import is_vacant, write_whole
from ridgefind.engine.search.ranking import Ranking
from ridgefind.engine.takeoff.count import Count, Split, tally

Kind = Literal["xlsx", "csv", "totals", "html", "marked", "coco"]
Counted = Count | Mapping[str, Ranking]

SUFFIXES: dict[Kind, str] = {
    "xlsx": ".xlsx",
    "csv": ".csv",
    "totals": ".csv",
    "html": ".html",
    "marked": "",
    "coco": ".json",
}
_MODULES = {"xlsx": "workbook", "csv": "spreadsheet", "totals": "spreadsheet", "html": "report"}
# Keeps a folder's copies out of the index, where they would double every count. It lists their
# checksums, by which a later export knows that nobody has added to the folder or edited a file.
_MARKER = ".noindex"


def export_files(
    index: Archive, count: Counted, kind: Kind, name: str, by: Split | None = None
) -> Iterator[tuple[str, bytes]]:
    """The relative name and the content of each file of an export called `name`."""
    count = count if isinstance(count, Count) else Count.of(count)
    for path, page in tally(count.hits):
        if index.snapshot().find(path, page) is None:
            raise StoreError(f"{path} has left the index since this search; search again")
    splits: dict[Kind, Split | None] = {"totals": by or "drawing", "xlsx": by}
    options = {"by": splits[kind]} if kind in splits else {}
    folder, checksums = _folder(kind, Path(name)), dict[str, int]()
    for path, content in _module(kind).files(index, count, name, **options):
        if folder and path.startswith(f"{folder}/"):
            if not checksums:
                yield f"{folder}/{_MARKER}", b""
            checksums[path.removeprefix(f"{folder}/")] = zlib.crc32(content)
        yield path, content
    if folder:
        yield f"{folder}/{_MARKER}", json.dumps(checksums).encode()


def plain_name(symbol: str) -> str:
    """A symbol's name in a form that suits any file system."""
    return re.sub(r"\W+", "-", symbol).strip("-")[:50] or "hits"


def file_name(symbol: str, kind: Kind) -> str:
    """The name to offer for an export."""
    return plain_name(symbol) + f"-{kind}" * (kind in ("marked", "totals")) + SUFFIXES[kind]


def check_target(kind: Kind, target: str | os.PathLike[str]) -> None:
    """Refuse a target where an export would replace, or mix with, anything but an earlier one."""
    if kind not in SUFFIXES:
        raise OptionError(f"an export is one of {', '.join(SUFFIXES)}")
    path, suffix, remedy = Path(target), SUFFIXES[kind], "remove it, or export under another name"
    if suffix and (path.suffix.lower() != suffix or path.is_dir()):
        raise OptionError(f"{path}: this export needs a file name that ends in {suffix}")
    file = _landing(path)
    if suffix and file.exists() and not (file.is_file() and _may_replace(kind, file)):
        raise OptionError(f"{path} is in the way, and is not an untouched export; {remedy}")
    if (folder := _folder(kind, file)) and _earlier_files(folder) is None:
        raise OptionError(f"{_folder(kind, path)} is in the way; {remedy}")


def export(
    index: Archive,
    count: Counted,
    kind: Kind,
    target: str | os.PathLike[str],
    by: Split | None = None,
) -> None:
    """Write a take-off's count, or some named rankings. `marked` fills a folder.

    `by` chooses the columns of `totals`, and of the first sheet of `xlsx`.
    """
    check_target(kind, target)
    path = _landing(Path(target))
    folder = _folder(kind, path)
    outdated = set((folder and _earlier_files(folder)) or ())
    for name, content in export_files(index, count, kind, path.name, by):
        write_whole(path.parent / name, content)
        outdated.discard(path.parent / name)
    for file in outdated:
        file.unlink(missing_ok=True)


def _module(kind: Kind) -> ModuleType:
    return import_module(f"{__package__}.{_MODULES.get(kind, kind)}")


def _may_replace(kind: Kind, file: Path) -> bool:
    return not file.stat().st_size or _module(kind).is_ours(file)


def _earlier_files(folder: Path) -> list[Path] | None:
    """The files of an earlier export in a folder, or None if it holds anything else."""
    if is_vacant(folder):
        return []
    with suppress(OSError, ValueError, LookupError, TypeError):
        checksums, found = json.loads((folder / _MARKER).read_bytes()), []
        for path in folder.rglob("*"):
            if path.is_symlink():
                return None
            if path.is_file() and path != folder / _MARKER:
                if checksums[path.relative_to(folder).as_posix()] != zlib.crc32(path.read_bytes()):
                    return None
                found.append(path)
        return found
    return None


def _landing(path: Path) -> Path:
    """Where a write would really go. A link at the very end is not followed."""
    return path.resolve() if path.name == ".." else path.parent.resolve() / path.name


def _folder(kind: Kind, path: Path) -> Path | None:
    if kind == "coco":
        return path.with_name(images_folder(path.name))
    return path if kind == "marked" else None
