"""Finding the drawings under some paths, and what cannot be reached there."""

import os
import stat
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from ridgefind.engine.files import is_hidden
from ridgefind.engine.sheets.read import is_drawing, refusal
from ridgefind.engine.store.drawing import Stamp, stamp_of

_LEAVE_OUT = ".noindex"  # a folder that holds this file is passed over, unless it is named


class Crawl:
    """Walks folders. Links come last, and no folder is entered twice, so a loop of them ends."""

    def __init__(self, roots: Sequence[str]) -> None:
        self.roots = frozenset(roots)
        self.drawings: dict[str, Stamp] = {}  # under every name that was met
        self.real_paths: dict[str, str] = {}  # of those names
        self.folders: dict[str, Stamp] = {}
        self.unsupported: dict[str, str] = {}  # the cause of each
        self.unreachable: dict[str, str] = {}
        self.empty: set[str] = set()  # folders
        self._entered: set[str] = set()  # folders, by real path
        self._links: deque[str] = deque()
        for root in sorted(self.roots):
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
                elif real not in self._entered:
                    self._entered.add(real)
                    self.folders[path] = stamp_of(status)
                    pending += reversed(self._list(path, real))
            except OSError as error:
                self.unreachable[path] = os.strerror(error.errno or 0).lower()

    def _list(self, path: str, real: str) -> list[tuple[str, str]]:
        with os.scandir(path) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        if not entries:
            self.empty.add(path)
        if path not in self.roots and any(entry.name == _LEAVE_OUT for entry in entries):
            return []
        children = []
        for entry in entries:
            if is_hidden(entry.name):
                continue
            inside = f"{real.rstrip(os.sep)}{os.sep}{entry.name}"
            # A junction of Windows leads elsewhere too, and is not a symbolic link.
            if entry.is_symlink() or (entry.is_dir() and os.path.realpath(entry.path) != inside):
                self._links.append(entry.path)
            elif entry.is_dir() or is_drawing(entry.name):
                children.append((entry.path, inside))
        return children

    def _add_file(self, path: str, real: str, status: os.stat_result) -> None:
        if not (is_drawing(path) or path in self.roots):
            return
        if cause := refusal(Path(path).suffix.lower()):
            self.unsupported[path] = cause
        elif not stat.S_ISREG(status.st_mode):
            self.unreachable[path] = "not a regular file"
        else:
            self.drawings[path], self.real_paths[path] = stamp_of(status), real
