"""Upgrading an index of an earlier format, or with earlier descriptors, from its stored ink.

The new index grows beside the old one, under a head of its own, and takes the old head's name when
it is complete. So a kill at any moment leaves the old index whole, and the next upgrade resumes.
"""

import contextlib
import logging
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from ridgefind.engine.errors import StoreError
from ridgefind.engine.files import patiently
from ridgefind.engine.progress import Progress
from ridgefind.engine.store.catalog import Catalog, Kind
from ridgefind.engine.store.drawing import DrawingEntry
from ridgefind.engine.store.environment import is_writable
from ridgefind.engine.store.head import HEAD, Head, catalog_files, read_head, segment_files
from ridgefind.engine.store.manifest import Archive, Manifest
from ridgefind.engine.store.paths import parent_of, shown_path, stored_path
from ridgefind.engine.store.shard import Shard
from ridgefind.indexer import format1, transaction
from ridgefind.indexer import pool as pools
from ridgefind.indexer.folder import UPGRADE_HEAD, sync_names
from ridgefind.indexer.jobs import InkJob, Limits
from ridgefind.indexer.lock import locked
from ridgefind.indexer.pool import Pool, outcomes_of
from ridgefind.indexer.writer import Writer, explaining_failures

# Every sheet was described once already, so only a fault could take so much.
_LIMITS = Limits(seconds=3600, megabytes=65536)


def upgrade(folder: Path, open_pool: Callable[[], Pool] | None, progress: Progress) -> None:
    """Bring an index up to date with this release. No drawing is needed, and saved work stays."""
    if not is_writable(folder):
        raise StoreError(
            f"the index at {folder} was made by an earlier ridgefind, and cannot be upgraded since "
            "it is read-only; run `ridgefind info` on it once as a user who may write there, or "
            "copy it to a folder of your own"
        )
    with explaining_failures(folder), locked(folder, wait=True):
        head = read_head(folder)
        if not head.outdated:
            return  # another process has done it meanwhile
        news = "Upgrading the index at %s from its stored ink, once."
        logging.getLogger("ridgefind").info(news, shown_path(str(folder)))
        open_pool = open_pool or partial(pools.open_pool, None, None, _LIMITS)
        _write_anew(_OldIndex(folder, head), open_pool, progress)
        patiently(lambda: (folder / UPGRADE_HEAD).replace(folder / HEAD))
        sync_names(folder)
        Writer(folder).close()  # which sweeps the old files away


class _OldIndex:
    """What an upgrade needs of the index as it was."""

    def __init__(self, folder: Path, head: Head) -> None:
        self.folder, self.head = folder, head
        self._shard = Shard(folder, any_descriptors=True) if head.format > 1 else None
        self.catalog = Catalog(transaction.open_catalog(folder, head))
        self.manifest = self.catalog.manifest()
        entries = [DrawingEntry(**fields) for fields in self.catalog.drawings()]
        self.drawings = {self.manifest.locate(folder, entry.path): entry for entry in entries}

    def files(self) -> set[Path]:
        """The files that must stay until the upgrade is complete."""
        segments, catalogs = segment_files(self.folder), catalog_files(self.folder)
        return {
            self.folder / UPGRADE_HEAD,
            *(path for path, number in segments.items() if number < self.manifest.next_segment),
            *(path for path, number in catalogs.items() if number == self.head.catalog),
        }

    def archives(self) -> dict[str, Archive]:
        """Format 1 did not record its folders, so it is given the one that holds every drawing."""
        if self._shard or not self.drawings:
            return self.manifest.archives
        common = os.path.commonpath([parent_of(path) for path in self.drawings])
        return {stored_path(common, self.folder): Archive(named=True)}

    def job(self, path: str, id: int) -> InkJob:
        """The job of describing a sheet again."""
        catalog, whole_only = self.catalog, self.drawings[path].whole_only
        layers = (
            self._shard.ink(id).tobytes() if self._shard else catalog.get(format1.layers_key(id))
        )
        facts, labels = catalog.json(Kind.SHEET.key(id)), catalog.get(Kind.LABELS.key(id))
        return InkJob(path, "describe", id, facts, labels, layers, whole_only, self.head.format)


def _write_anew(old: _OldIndex, open_pool: Callable[[], Pool], progress: Progress) -> None:
    with contextlib.closing(_resumed(old)) as writer, contextlib.closing(open_pool()) as pool:
        entries = {
            path: writer.unfinished.get(path) or replace(entry, sheets=[None] * len(entry.sheets))
            for path, entry in old.drawings.items()
            if path not in writer.drawings
        }
        for path, entry in entries.items():
            entry.outdated |= old.head.format == 1  # which kept no tones, and had older readers
            if entry.finished:
                writer.finish(path, entry)
        total = sum(len(entry.sheets) for entry in old.drawings.values())
        done = total - sum(entry.sheets.count(None) for entry in entries.values())
        progress(done, total)
        for outcome in outcomes_of(pool, _jobs(old, entries)):
            path = outcome.job.path
            if outcome.fault:
                raise StoreError(
                    f"the index at {old.folder} could not be upgraded, and is as it was "
                    f"({shown_path(path)}: {outcome.fault.cause}); run again, or run "
                    "`ridgefind index --rebuild PATH`"
                )
            writer.add_sheet(path, entries[path], outcome.sheets[0])
            if entries[path].finished:
                writer.finish(path, entries[path])
            writer.commit_if_due()
            progress(done := done + 1, total)
        for record in old.catalog.all_json(Kind.SKIPPED):
            writer.skip(writer.locate(record["path"]), record["kind"], record["cause"])
        for fields in old.catalog.all_json(Kind.UNFINISHED):
            writer.skip(writer.locate(fields["path"]), "unread", "indexing did not finish it")
        writer.commit()


def _resumed(old: _OldIndex) -> Writer:
    """The writer of an earlier attempt, if that is still of use, or else of a new one.

    Whoever changes the old index first sweeps such an attempt away, so it is never out of date.
    """
    with contextlib.suppress(StoreError):
        return Writer(old.folder, UPGRADE_HEAD, old.files())
    manifest = Manifest(old.manifest.home, archives=old.archives())
    manifest.next_segment = old.manifest.next_segment
    transaction.create(old.folder, manifest, UPGRADE_HEAD)
    return Writer(old.folder, UPGRADE_HEAD, old.files())


def _jobs(old: _OldIndex, entries: dict[str, DrawingEntry]) -> Iterator[InkJob]:
    for path, entry in entries.items():
        for id, new in zip(old.drawings[path].ids, entry.sheets.copy(), strict=True):
            if new is None:
                yield old.job(path, id)
