"""One index as of one commit, with all its files open."""

import contextlib
import os
import sys
from functools import cached_property
from pathlib import Path

import numpy as np

from ridgefind.engine.arrays import Bytes, Ints
from ridgefind.engine.errors import StoreError
from ridgefind.engine.store.catalog import Catalog
from ridgefind.engine.store.drawing import DrawingEntry
from ridgefind.engine.store.environment import Environment
from ridgefind.engine.store.head import FORMAT, OutdatedError, catalog_path, damaged, read_head
from ridgefind.engine.store.paths import enclosing, outermost, parent_of
from ridgefind.engine.store.segment import Segment

_OPEN_FILES = 1 << 16  # a segment has about ten files, and Unix's usual allowance is 1,024


class Shard:
    """The catalog, manifest and segments of an index. `visible` flags each segment's sheets.

    An index with earlier descriptors is refused unless `any_descriptors` is given.
    """

    def __init__(self, folder: Path, *, any_descriptors: bool = False) -> None:
        self.folder = folder
        while not self._open(any_descriptors):
            pass  # a merge or a compaction came between reading the manifest and opening files
        hidden = np.array(list(self.manifest.waiting | self.manifest.deleted), np.int64)
        self.visible = [~np.isin(segment.ids, hidden) for segment in self.segments]
        self._archives: dict[str, str] = {}

    @property
    def stale(self) -> bool:
        """Whether anything has been committed since."""
        return self.catalog.stale or read_head(self.folder) != self.head

    @cached_property
    def drawings(self) -> dict[str, DrawingEntry]:
        """Every finished drawing, by absolute path."""
        entries = (DrawingEntry(**fields) for fields in self.catalog.drawings())
        return {self.locate(entry.path): entry for entry in entries}

    def locate(self, stored: str) -> str:
        """The absolute form of a stored path."""
        return self.manifest.locate(self.folder, stored)

    def ink(self, id: int) -> Bytes:
        """The bytes of a sheet's layers, in place."""
        number, position = self._places[id].tolist()
        return self.segments[number].ink(position)

    def archive_of(self, path: str) -> str:
        """The outermost indexed folder that holds a drawing, or else the drawing's own folder."""
        folder = parent_of(path)
        if folder not in self._archives:
            self._archives[folder] = outermost(folder, self._named) or folder
        return self._archives[folder]

    def archive_path(self, path: str) -> str:
        """A drawing's path from its archive, whose own name leads unless it holds the index."""
        archive = self.archive_of(path)
        start = archive if enclosing(str(self.folder), {archive}) else parent_of(archive)
        return path.removeprefix(start).lstrip(os.sep).replace(os.sep, "/")

    @cached_property
    def _named(self) -> set[str]:
        return {self.locate(path) for path, each in self.manifest.archives.items() if each.named}

    @cached_property
    def _places(self) -> Ints:
        """The segment of each sheet and its position there, by id."""
        places = np.zeros((self.manifest.next_sheet, 2), np.int64)
        for number, segment in enumerate(self.segments):
            places[segment.ids, 0], places[segment.ids, 1] = number, np.arange(len(segment.ids))
        return places

    def _open(self, any_descriptors: bool) -> bool:
        self.head = head = read_head(self.folder)
        if head.format < FORMAT or (head.outdated and not any_descriptors):
            raise OutdatedError(self.folder)
        catalog = None
        try:
            environment = Environment(catalog_path(self.folder, head.catalog), head.room)
            self.catalog = catalog = Catalog(environment)
            self.manifest = manifest = catalog.manifest()
            _allow_open_files()
            self.segments = [Segment(catalog, manifest, entry) for entry in manifest.segments]
        except (OSError, StoreError) as error:
            if head != read_head(self.folder) or (catalog and catalog.stale):
                return False
            if isinstance(error, FileNotFoundError):
                raise damaged(self.folder, f"{Path(error.filename).name} is missing") from None
            raise
        return True


def _allow_open_files() -> None:
    """Raise this process's soft limit on open files, as far as a large index needs and may."""
    if sys.platform != "win32":  # which has no such limit
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        if 0 <= soft < wanted:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
