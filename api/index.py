"""An index that can be built and kept up to date, as well as searched."""

import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ridgefind.engine.errors import OptionError
from ridgefind.engine.progress import Progress, unwatched
from ridgefind.indexer.report import Failure, Info, Report
from ridgefind.searcher import PathName, Searcher

if TYPE_CHECKING:
    from ridgefind.engine.store.omissions import Omission
    from ridgefind.engine.store.snapshot import Snapshot
    from ridgefind.indexer.pool import Pool

__all__ = ["Failure", "Index", "Info", "Report", "watch_upgrades"]

T = TypeVar("T")
Watcher = Callable[[str], AbstractContextManager[Progress]]

_watcher: Watcher = lambda _: nullcontext(unwatched)  # noqa: E731


def watch_upgrades(watcher: Watcher) -> None:
    """Show the progress of any upgrade, which the first use of an older index starts by itself.

    `watcher` is called with a description, and gives a context whose value takes the progress.
    """
    global _watcher
    _watcher = watcher


class Index(Searcher):
    """An archive's index. `Index(a, b)` searches two shards as one; upkeep takes one at a time.

    With the address of a Dask `scheduler`, each shard is searched on one of its workers, which must
    see the shards under the same paths as this machine does.

    An index that an earlier release made is upgraded when it is first used. Upkeep imports the
    indexer when it is called, so that a search does not wait for it.
    """

    def __init__(
        self, folder: PathName | None = None, *shards: PathName, scheduler: str | None = None
    ) -> None:
        super().__init__(folder, *shards)
        self._cluster = None
        if scheduler:
            from ridgefind.engine.store.remote import Cluster

            self._cluster = Cluster(scheduler)

    def close(self) -> None:
        """Let go of the index's files and of any scheduler. They open again on the next use."""
        super().close()
        if self._cluster:
            self._cluster.close()

    def snapshot(self) -> "Snapshot":
        """A consistent view of what is committed now. An older one lives while it is in use."""
        snapshot = _upgrading(super().snapshot)
        snapshot.spread = self._cluster
        return snapshot

    def omissions(self) -> "list[Omission]":
        """The drawings that a count leaves out, or counts in a state that they no longer have."""
        return self.snapshot().omissions()

    def add(
        self,
        paths: PathName | Iterable[PathName],
        *,
        whole_only: bool = False,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        retry: bool = False,
        ocr: bool = False,
        rebuild: bool = False,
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
        ocr: also read the lettering in the ink, for sheets that are indexed already too.
        rebuild: forget all that the index holds, even if it is damaged. Saved work is kept.
        time_limit, memory_limit: the seconds and megabytes that one sheet may take.
        """
        from ridgefind.indexer.jobs import Limits, Options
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
        if ocr and whole_only:
            raise OptionError("lettering is not read for sheets that are indexed whole only")
        if ocr:
            from ridgefind.engine.text.ocr import require_ocr

            require_ocr()
        options = Options(whole_only, retry, ocr, rebuild)
        arguments = self._writable(), _listed(paths), pool, progress or unwatched, options
        return _upgrading(partial(index_paths, *arguments), pool)

    def remove(self, paths: PathName | Iterable[PathName]) -> list[str]:
        """Forget the drawings at and below some paths, and name them. No drawing is touched."""
        from ridgefind.indexer import upkeep

        return _upgrading(partial(upkeep.remove, self._writable(), _listed(paths)))

    def info(self) -> Info:
        """What the index holds."""
        from ridgefind.indexer import upkeep

        return _upgrading(partial(upkeep.info, self._only_folder()))

    def check(self) -> Info:
        """Read the whole index, and raise `StoreError` if any of it is damaged."""
        from ridgefind.indexer import upkeep

        return _upgrading(partial(upkeep.check, self._only_folder()))

    def compact(self) -> Info:
        """Merge segments, and give back the room that removed and changed drawings took."""
        from ridgefind.indexer import upkeep

        return _upgrading(partial(upkeep.compact, self._writable()))

    def _only_folder(self) -> Path:
        if len(self.folders) > 1:
            raise OptionError("upkeep takes one index at a time, not several shards")
        return self.folders[0].resolve()

    def _writable(self) -> Path:
        with self._lock:
            self._snapshot = None  # an open one keeps LMDB from reusing the room that is freed
        return self._only_folder()


def _upgrading(action: Callable[[], T], pool: "Callable[[], Pool] | None" = None) -> T:
    """Do something, first upgrading each index that it finds to be of an earlier release."""
    from ridgefind.engine.store.head import OutdatedError

    while True:
        try:
            return action()
        except OutdatedError as error:
            folder = error.folder
        from ridgefind.indexer.upgrade import upgrade

        with _watcher("Upgrading the index") as progress:
            upgrade(folder, pool, progress)


def _listed(paths: PathName | Iterable[PathName]) -> list[PathName]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not listed or not all(map(os.fspath, listed)):
        raise OptionError("name a file or a folder")
    return listed
