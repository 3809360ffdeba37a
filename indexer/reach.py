"""What a run can know: where it has looked, and whether a drawing is deleted or out of reach."""

import contextlib
import functools
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from ridgefind.engine.files import is_hidden
from ridgefind.engine.sheets.read import is_drawing
from ridgefind.engine.store.drawing import DrawingEntry, stamp_at
from ridgefind.engine.store.manifest import Archive
from ridgefind.engine.store.paths import enclosing, first_missing, parent_of
from ridgefind.indexer.crawl import Crawl

_UNMOUNTED = "empty or gone, like a share that is not mounted"


class Reach:
    """The places for which a run answers.

    These are the paths that it was given and, since a shell's `folder/*` cannot name what has gone,
    the folders round them. `unreachable` gives the cause for each place that could not be seen.
    """

    def __init__(
        self, crawl: Crawl, known: Mapping[str, DrawingEntry], archives: Mapping[str, Archive]
    ) -> None:
        self._crawl, self._known = crawl, known
        self.unreachable = _unreachable(crawl, known)
        self.beside = {parent_of(root) for root in crawl.roots if root in crawl.drawings}
        siblings = Counter(map(parent_of, crawl.roots))
        globbed = self.beside | {folder for folder, count in siblings.items() if count > 1}
        self.covered = {folder for folder in globbed if self._is_covered(folder)}
        for folder in crawl.empty & archives.keys():
            # What `*` has named is not suspect for being empty, if it is the very same folder.
            same = archives[folder].inode and archives[folder][1:] == crawl.folders[folder][3:]
            if same and parent_of(folder) in self.covered:
                self.unreachable.pop(folder, None)
        self.vacated: set[str] = set()  # folders that are known to have moved

    def has_lost(self, path: str) -> bool:
        """Whether a path that the crawl did not meet should leave the index."""
        if enclosing(path, self.vacated) and is_gone(path):
            return True
        if enclosing(path, self.unreachable):
            return False
        if root := enclosing(path, self._crawl.roots):
            return not _is_passed_over(path, root)
        if parent_of(path) in self.beside:
            return is_gone(path)
        if not (enclosing(path, self.covered) and is_gone(path)):
            return False
        return path not in self._known or self._known[path].stamp.device == device_near(path)

    def _is_covered(self, folder: str) -> bool:
        """Whether every drawing and folder in a folder was named."""
        with contextlib.suppress(OSError), os.scandir(folder) as listing:
            shown = (entry for entry in listing if not is_hidden(entry.name))
            wanted = (entry.path for entry in shown if entry.is_dir() or is_drawing(entry.name))
            return all(path in self._crawl.roots for path in wanted)
        return False


def is_gone(path: str) -> bool:
    """Whether nothing is at a path, as opposed to something that may not be looked at."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def device_near(path: str) -> int | None:
    """The file system of the nearest folder above a path that is still there."""
    stamp = stamp_at(parent_of(first_missing(path)))
    return stamp and stamp.device


def _is_passed_over(path: str, root: str) -> bool:
    """Whether a drawing is still there, but is found only when it is named, as a hidden one is."""
    hidden = any(map(is_hidden, Path(path.removeprefix(root)).parts)) or not is_drawing(path)
    return hidden and os.path.lexists(path)


def _unreachable(crawl: Crawl, known: Mapping[str, DrawingEntry]) -> dict[str, str]:
    """The places that cannot be reached, with the causes.

    A share that is not mounted gives no error: its folder is empty or gone. So suspect a named
    folder that has become empty, and a folder whose drawings lay on a device that has vanished.
    """
    causes = dict(crawl.unreachable)
    devices = {entry.stamp.device for path, entry in known.items() if path in crawl.drawings}
    remains = functools.cache(_remains)
    for path in known.keys() - crawl.drawings.keys():
        own = known[path].stamp.device
        if path in causes and os.path.islink(path):  # noqa: PTH114 (unlike Path's, this never raises)
            target = os.path.realpath(path)
            if is_gone(target) and first_missing(target) == target and device_near(target) == own:
                del causes[path]  # the link's drawing was deleted from a folder that is still there
        if not enclosing(path, crawl.roots) or enclosing(path, crawl.unreachable):
            continue
        folder, gone, device = remains(parent_of(path))
        suspect = folder if folder in crawl.empty else gone
        if suspect and (suspect in crawl.roots or (own != device and own not in devices)):
            causes[suspect] = _UNMOUNTED
    return causes


def _remains(folder: str) -> tuple[str, str | None, int | None]:
    """The nearest folder that exists, the missing one below it if any, and its device."""
    if stamp := stamp_at(folder):
        return folder, None, stamp.device
    gone = first_missing(folder)
    return parent_of(gone), gone, device_near(gone)
