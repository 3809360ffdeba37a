"""One index as of one commit, with all its files open."""

import contextlib
import resource
from pathlib import Path

import numpy as np

from ridgefind.engine.errors import StoreError
from ridgefind.engine.store.catalog import Catalog
from ridgefind.engine.store.environment import Environment, catalog_path, damaged, read_generation
from ridgefind.engine.store.segment import Segment

_OPEN_FILES = 1 << 16  # each mapped file holds a descriptor, and the usual allowance is 1,024


class Shard:
    """The catalog, manifest and segments of an index. `visible` flags each segment's sheets."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        while not self._open():
            pass  # a merge or a compaction came between reading the manifest and opening files
        hidden = np.array(list(self.manifest.waiting | self.manifest.deleted), np.int64)
        self.visible = [~np.isin(segment.ids, hidden) for segment in self.segments]

    def _open(self) -> bool:
        generation, catalog = read_generation(self.folder), None
        try:
            self.catalog = catalog = Catalog(Environment(catalog_path(self.folder, generation)))
            self.manifest = manifest = catalog.manifest()
            _allow_open_files()
            self.segments = [Segment(catalog, manifest, entry) for entry in manifest.segments]
        except (FileNotFoundError, StoreError) as error:
            if generation != read_generation(self.folder):
                return False
            if isinstance(error, StoreError):
                raise
            if catalog and catalog.stale:
                return False
            raise damaged(self.folder, f"{Path(error.filename).name} is missing") from None
        return True


def _allow_open_files() -> None:
    """Raise this process's soft limit on open files, as far as a large index needs and may."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if 0 <= soft < wanted:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
