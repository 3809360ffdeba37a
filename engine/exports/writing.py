"""Put exports on the disk without harming anything that is there."""

import os
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Literal

from ridgefind.engine.errors import OptionError, StoreError
from ridgefind.engine.exports.coco import images_folder
from ridgefind.engine.exports.views import Archive, Rankings, tally
from ridgefind.engine.files import is_vacant, write_whole

Kind = Literal["csv", "html", "marked", "coco"]

SUFFIXES: dict[Kind, str] = {"csv": ".csv", "html": ".html", "marked": "", "coco": ".json"}
_MODULES = {"csv": "spreadsheet", "html": "report", "marked": "marked", "coco": "coco"}


def export_files(
    index: Archive, rankings: Rankings, kind: Kind, name: str
) -> Iterator[tuple[str, bytes]]:
    """The relative name and the content of each file of an export called `name`."""
    for path, page in tally(hit for ranking in rankings.values() for hit in ranking.hits):
        if index.snapshot().find(path, page) is None:
            raise StoreError(f"{path} has left the index since this search; search again")
    yield from import_module(f"{__package__}.{_MODULES[kind]}").files(index, rankings, name)
    if folder := _folder(kind, Path(name)):
        yield f"{folder}/.noindex", b""  # indexed, the copies would double every count


def plain_name(symbol: str) -> str:
    """A symbol's name in a form that suits any file system."""
    return re.sub(r"\W+", "-", symbol).strip("-")[:50] or "hits"


def file_name(symbol: str, kind: Kind) -> str:
    """The name to offer for an export."""
    return plain_name(symbol) + (SUFFIXES[kind] or "-marked")


def check_target(kind: Kind, target: str | os.PathLike[str]) -> None:
    """Refuse a target where an export could replace a drawing, or mix with other files."""
    if kind not in SUFFIXES:
        raise OptionError(f"an export is one of {', '.join(SUFFIXES)}")
    path, suffix = Path(target), SUFFIXES[kind]
    if suffix and (path.suffix.lower() != suffix or path.is_dir()):
        raise OptionError(f"{path}: this export needs a file name that ends in {suffix}")
    if (folder := _folder(kind, _landing(path))) and not is_vacant(folder):
        raise OptionError(
            f"{_folder(kind, path)} is in the way; remove it, or export under another name"
        )


def export(index: Archive, rankings: Rankings, kind: Kind, target: str | os.PathLike[str]) -> None:
    """Write the hits of some named rankings. `marked` fills a folder, and the others a file."""
    check_target(kind, target)
    path = _landing(Path(target))
    for name, content in export_files(index, rankings, kind, path.name):
        write_whole(path.parent / name, content)


def _landing(path: Path) -> Path:
    """Where a write would really go. A link at the very end is not followed."""
    return path.resolve() if path.name == ".." else path.parent.resolve() / path.name


def _folder(kind: Kind, path: Path) -> Path | None:
    if kind == "coco":
        return path.with_name(images_folder(path.name))
    return path if kind == "marked" else None
