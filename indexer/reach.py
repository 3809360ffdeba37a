"""Telling a drawing that was deleted from one that is only out of reach."""

import functools
import os
from collections.abc import Container, Mapping
from pathlib import Path

from ridgefind.engine.store.manifest import DrawingEntry
from ridgefind.indexer.crawl import Crawl

_UNMOUNTED = "empty or gone, like a share that is not mounted"


def enclosing(path: str, places: Container[str]) -> str | None:
    """The nearest of `places` that is this path or a folder above it."""
    while path not in places:
        path, name = os.path.split(path)
        if not name:
            return None
    return path


def unreachable(crawl: Crawl, known: Mapping[str, DrawingEntry]) -> dict[str, str]:
    """The places that cannot be reached, with the causes.

    A share that is not mounted gives no error: its folder is empty or gone. So suspect a named
    folder that has become empty, and a folder whose drawings lay on a device that has vanished.
    """
    causes = dict(crawl.unreachable)
    devices = {entry.device for path, entry in known.items() if path in crawl.drawings}
    remains = functools.cache(_remains)
    for path in known.keys() - crawl.drawings.keys():
        if not enclosing(path, crawl.roots) or enclosing(path, crawl.unreachable):
            continue
        folder, gone, device = remains(Path(path).parent)
        suspect = folder if folder in crawl.empty else gone
        vanished = known[path].device != device and known[path].device not in devices
        if suspect and (suspect in crawl.roots or vanished):
            causes[suspect] = _UNMOUNTED
    return causes


def _remains(folder: Path) -> tuple[str, str | None, int]:
    """The nearest folder that exists, the missing one below it if any, and its device."""
    gone = None
    while not os.path.isdir(folder):  # noqa: PTH112 (unlike Path's, this never raises)
        folder, gone = folder.parent, str(folder)
    return str(folder), gone, folder.stat().st_dev
