"""An index that can be built and kept up to date, as well as searched."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from ridgefind.engine.errors import OptionError
from ridgefind.engine.progress import Progress, unwatched
from ridgefind.indexer.report import Failure, Info, Report
from ridgefind.searcher import PathName, Searcher

__all__ = ["Failure", "Index", "Info", "Report"]


class Index(Searcher):
    """An archive's index. `Index(a, b)` searches two shards as one; upkeep takes one at a time.

    Upkeep imports the indexer when it is called, so that a search does not wait for it.
    """

    def add(
        self,
        paths: PathName | Iterable[PathName],
        *,
        whole_only: bool = False,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        retry: bool = False,
        time_limit: float | None = None,
        memory_limit: int | None = None,
    ) -> Report:
        """Index the drawings at and below some paths, doing only what has changed there.

        A file that cannot be read is named in the report, and stops no other.

        whole_only: index only what look-alike search needs.
        workers: how many processes read drawings; one a core by default.
        scheduler: the address of a Dask scheduler, whose workers read them instead.
        progress: called with the sheets done and the total, which grows as files are opened.
        retry: read again the files that failed before and have not changed.
        time_limit, memory_limit: the seconds and megabytes that one sheet may take.
        """
        from ridgefind.indexer.jobs import Limits
        from ridgefind.indexer.pool import open_pool
        from ridgefind.indexer.run import index_paths

        given = {"workers": workers, "the time limit": time_limit, "the memory limit": memory_limit}
        for name, value in given.items():
            if value is not None and not value > 0:
                raise OptionError(f"{name} must be above 0")
        if workers and scheduler:
            raise OptionError("give workers or a scheduler, whose workers `dask worker` starts")
        limits = Limits(time_limit or Limits().seconds, memory_limit or Limits().megabytes)
        pool = partial(open_pool, workers, scheduler, limits)
        folder = self._writable()
        return index_paths(
            folder, _listed(paths), pool, progress or unwatched, whole_only=whole_only, retry=retry
        )

    def remove(self, paths: PathName | Iterable[PathName]) -> list[str]:
        """Forget the drawings at and below some paths, and name them. No drawing is touched."""
        from ridgefind.indexer import upkeep

        return upkeep.remove(self._writable(), _listed(paths))

    def info(self) -> Info:
        """What the index holds."""
        from ridgefind.indexer import upkeep

        return upkeep.info(self._only_folder())

    def check(self) -> Info:
        """Read the whole index, and raise `StoreError` if any of it is damaged."""
        from ridgefind.indexer import upkeep

        return upkeep.check(self._only_folder())

    def compact(self) -> Info:
        """Merge segments, and give back the room that removed and changed drawings took."""
        from ridgefind.indexer import upkeep

        return upkeep.compact(self._writable())

    def _only_folder(self) -> Path:
        if len(self.folders) > 1:
            raise OptionError("upkeep takes one index at a time, not several shards")
        return self.folders[0].resolve()

    def _writable(self) -> Path:
        with self._lock:
            self._snapshot = None  # an open one keeps LMDB from reusing the room that is freed
        return self._only_folder()


def _listed(paths: PathName | Iterable[PathName]) -> list[PathName]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not listed or not all(map(os.fspath, listed)):
        raise OptionError("name a file or a folder")
    return listed
