"""The one writer. Its changes gather in an LMDB transaction, and a commit publishes them all."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import lmdb

from ridgefind.engine.errors import StoreError
from ridgefind.engine.store.catalog import Catalog, Kind
from ridgefind.engine.store.environment import (
    Environment,
    catalog_path,
    damaged,
    outgrown,
    read_generation,
)
from ridgefind.engine.store.manifest import DrawingEntry, SegmentEntry
from ridgefind.indexer import folder as files
from ridgefind.indexer import segments
from ridgefind.indexer.jobs import DescribedSheet
from ridgefind.indexer.lock import locked
from ridgefind.indexer.segments import NewSheet, Weight

# More frequent commits lose less work to a crash and hold less in memory, but make more merges.
COMMIT_SECONDS = 10.0
COMMIT_BYTES = 32 << 20

_FINGERPRINT_DIGITS = 15  # of the digest: as many as leave room in 63 bits to add a page


@contextmanager
def writing(folder: Path, *, create: bool = False) -> Iterator["Writer"]:
    """Lock an index and write to it. On any failure, what was not committed is dropped."""
    folder = folder.resolve()
    try:
        if create:
            files.make_room(folder)
        else:
            read_generation(folder)
        with locked(folder):
            if create and files.awaits_index(folder):
                files.create(folder)
            writer = Writer(folder)
            try:
                yield writer
            finally:
                writer.close()
    except (lmdb.CorruptedError, lmdb.PageNotFoundError, lmdb.BadTxnError) as error:
        raise damaged(folder, error) from error
    except lmdb.MapFullError as error:
        raise outgrown(folder) from error
    except (OSError, lmdb.Error) as error:
        cause = getattr(error, "strerror", None) or str(error).rpartition(": ")[2]
        raise StoreError(
            f"cannot write the index at {folder} ({cause.lower()}); what was committed is safe, "
            "so check for a full disk and run again"
        ) from error


class Writer:
    """Changes to an index. `drawings` and `unfinished` are keyed by absolute path."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._generation = folder, read_generation(folder)
        path = catalog_path(folder, self._generation)
        if not path.exists() or not path.stat().st_size:
            raise damaged(folder, f"{path.name} is missing")
        environment = Environment(path)
        environment.handle.reader_check()  # killed readers would keep old pages from reuse
        committed = Catalog(environment)
        self.manifest = committed.manifest()
        self.drawings = self._by_path(committed.drawings())
        self.unfinished = self._by_path(committed.drawings(Kind.UNFINISHED))
        self._catalog = Catalog(environment, write=True)
        self._sheets: list[NewSheet] = []
        self._changed, self._bytes, self._committed_at = False, 0, time.monotonic()
        files.sweep(folder, self._generation, self.manifest)
        if self.manifest.home != str(folder):
            self._settle_in()

    def close(self) -> None:
        """Drop what was not committed, with any files that were written for it."""
        self._catalog.abort()
        committed = Catalog(self._catalog.environment).manifest()
        files.sweep(self.folder, read_generation(self.folder), committed)

    def stored_path(self, path: str) -> str:
        """A drawing's path as the index keeps it, so that the two can move together."""
        return os.path.relpath(path, self.folder)

    def add_sheet(self, path: str, entry: DrawingEntry, sheet: DescribedSheet) -> None:
        """Store a page of an unfinished drawing. No search sees it before `finish`."""
        id = entry.sheets[sheet.page - 1] = self.manifest.next_sheet
        self.manifest.next_sheet += 1
        self.manifest.waiting.add(id)
        self.unfinished[path] = entry
        self._catalog.put_json(Kind.SHEET.key(id), sheet.facts | {"path": entry.path})
        self._catalog.put(Kind.LAYERS.key(id), sheet.description.layers)
        self._catalog.put(Kind.LABELS.key(id), sheet.labels)
        fingerprint = int(entry.digest[:_FINGERPRINT_DIGITS], 16) + sheet.page
        whole_only = entry.whole_only and sheet.facts["block"] is None
        self._sheets.append(NewSheet((id, fingerprint, whole_only), sheet.description.tables))
        self._bytes += sheet.nbytes
        self._changed = True

    def finish(self, path: str, entry: DrawingEntry) -> None:
        """Show a drawing that has been read, or has failed, in place of any earlier version."""
        if self.unfinished.get(path) is entry:
            del self.unfinished[path]
            self._catalog.delete(Kind.UNFINISHED.key(entry.path))
            self.manifest.waiting.difference_update(entry.sheets)
        self.remove(path)
        self.update(path, entry)

    def update(self, path: str, entry: DrawingEntry) -> None:
        """Write a finished drawing's entry."""
        self.drawings[path] = entry
        self._catalog.put_json(Kind.DRAWING.key(entry.path), vars(entry))
        self._changed = True

    def move(self, old: str, new: str) -> None:
        """Give a drawing's sheets another path."""
        self.remove(new)
        self.abandon(old)
        entry = self.drawings.pop(old)
        self._catalog.delete(Kind.DRAWING.key(entry.path))
        self._rename(new, entry)

    def remove(self, path: str) -> None:
        """Forget a drawing."""
        self.abandon(path)
        if entry := self.drawings.pop(path, None):
            self._drop(Kind.DRAWING, entry)

    def abandon(self, path: str) -> None:
        """Forget the pages of an unfinished drawing."""
        if entry := self.unfinished.pop(path, None):
            self._drop(Kind.UNFINISHED, entry)

    def commit_if_due(self) -> None:
        """Commit if enough has gathered, or enough time has passed."""
        from ridgefind.indexer.vectors import one_thread  # FAISS loads while the workers do

        waited = time.monotonic() - self._committed_at
        if self._changed and (self._bytes >= COMMIT_BYTES or waited >= COMMIT_SECONDS):
            with one_thread():
                self.commit(segments.merge_when_crowded)

    def commit(
        self,
        policy: Callable[[Sequence[Weight]], list[SegmentEntry]] = segments.merge_when_worthwhile,
    ) -> None:
        """Publish the changes, then make the merges that `policy` asks for."""
        before = self._catalog
        if self._sheets:
            segments.write_sheets(self._catalog, self.manifest, self._sheets)
            self._sheets = []
        if self._changed:
            self._publish()
        while chosen := policy(segments.weigh(self._catalog, self.manifest)):
            segments.merge(self._catalog, self.manifest, chosen)
            self._publish()
            files.sweep(self.folder, self._generation, self.manifest)
        if self._catalog is not before:
            # LMDB keeps its last two states, and damage to a header can make it open the older.
            self._publish()

    def shrink_catalog(self) -> None:
        """Copy the committed catalog without its free pages. This ends the writing."""
        self._catalog.abort()
        copy = catalog_path(self.folder, self._generation + 1)
        self._catalog.environment.handle.copy(os.fsencode(copy), compact=True)  # type: ignore[arg-type]
        files.publish_catalog(self.folder, self._generation + 1)

    def _publish(self) -> None:
        for entry in self.unfinished.values():
            self._catalog.put_json(Kind.UNFINISHED.key(entry.path), vars(entry))
        self.manifest.drawings = len(self.drawings)
        self._catalog.put_json(Kind.MANIFEST.key(), self.manifest.to_json())
        self._catalog.commit()
        self._catalog = Catalog(self._catalog.environment, write=True)
        self._changed, self._bytes, self._committed_at = False, 0, time.monotonic()

    def _by_path(self, entries: list[DrawingEntry]) -> dict[str, DrawingEntry]:
        return {self.manifest.locate(self.folder, entry.path): entry for entry in entries}

    def _drop(self, kind: Kind, entry: DrawingEntry) -> None:
        self._catalog.delete(kind.key(entry.path))
        ids = [id for id in entry.sheets if id is not None]
        for id in ids:
            for part in (Kind.SHEET, Kind.LAYERS, Kind.LABELS):
                self._catalog.delete(part.key(id))
        self.manifest.waiting.difference_update(ids)
        self.manifest.deleted.update(ids)
        self._changed = True

    def _rename(self, path: str, entry: DrawingEntry) -> None:
        entry.path = self.stored_path(path)
        for key in (Kind.SHEET.key(id) for id in entry.sheets if id is not None):
            self._catalog.put_json(key, self._catalog.json(key) | {"path": entry.path})
        self.update(path, entry)

    def _settle_in(self) -> None:
        """The index has moved: give new relative paths to the drawings that stayed behind."""
        for path, entry in list(self.unfinished.items()):
            if entry.path != self.stored_path(path):
                self.abandon(path)
        stayed = {p: e for p, e in self.drawings.items() if e.path != self.stored_path(p)}
        for entry in stayed.values():
            self._catalog.delete(Kind.DRAWING.key(entry.path))
        for path, entry in stayed.items():
            self._rename(path, entry)
        self.manifest.home, self._changed = str(self.folder), True
