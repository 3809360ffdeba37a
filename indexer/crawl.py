"""Finding the drawings under some paths, and what cannot be reached there."""

import os
import stat
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from ridgefind.engine.sheets.read import SUFFIXES, is_drawing, refusal
from ridgefind.engine.store.manifest import stamp_of

_LEAVE_OUT = ".noindex"  # a folder that holds this file is passed over, unless it is named


class Crawl:
    """Walks folders. Links come last, and only to what was not seen, so a loop of them ends."""

    def __init__(self, roots: Sequence[str]) -> None:
        self.roots = frozenset(roots)
        self.drawings: dict[str, list[int]] = {}  # the stamp of each
        self.unsupported: dict[str, str] = {}  # the cause of each
        self.unreachable: dict[str, str] = {}
        self.empty: set[str] = set()  # folders
        self.by_real_path: dict[str, str] = {}  # the one name under which each file is taken
        self._folders: set[str] = set()  # by real path
        self._links: deque[str] = deque()
        for root in sorted(roots, key=os.path.islink):
            self._visit(root, os.path.realpath(root))
        while self._links:
            link = self._links.popleft()
            self._visit(link, os.path.realpath(link))

    def _visit(self, path: str, real: str) -> None:
        pending = [(path, real)]
        while pending:
            path, real = pending.pop()
            try:
                status = Path(path).stat()
                if not stat.S_ISDIR(status.st_mode):
                    self._add_file(path, real, status)
                elif real not in self._folders:
                    self._folders.add(real)
                    pending += reversed(self._list(path, real))
            except OSError as error:
                self.unreachable[path] = (error.strerror or str(error)).lower()

    def _list(self, path: str, real: str) -> list[tuple[str, str]]:
        with os.scandir(path) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        if not entries:
            self.empty.add(path)
        if path not in self.roots and any(entry.name == _LEAVE_OUT for entry in entries):
            return []
        children = []
        for entry in entries:
            if _is_hidden(entry):
                continue
            if entry.is_symlink():
                self._links.append(entry.path)
            elif entry.is_dir() or is_drawing(entry.name):
                children.append((entry.path, f"{real.rstrip(os.sep)}{os.sep}{entry.name}"))
        return children

    def _add_file(self, path: str, real: str, status: os.stat_result) -> None:
        if real in self.by_real_path or not (is_drawing(path) or path in self.roots):
            return
        self.by_real_path[real] = path
        if cause := refusal(Path(path).suffix.lower()):
            self.unsupported[path] = cause
        elif not stat.S_ISREG(status.st_mode):
            self.unreachable[path] = "not a regular file"
        else:
            self.drawings[path] = stamp_of(status)


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    """Folders such as .git and .snapshot, and the ._ files that macOS leaves on shares."""
    return entry.name.startswith("._") or (
        entry.name.startswith(".") and Path(entry.path).suffix.lower() not in SUFFIXES
    )
