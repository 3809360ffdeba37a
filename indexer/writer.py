"""The one writer. Its changes gather in a transaction, and a commit publishes them all."""

import os
import time
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import lmdb

from ridgefind.engine.errors import StoreError
from ridgefind.engine.store.catalog import Catalog, Kind
from ridgefind.engine.store.drawing import DrawingEntry
from ridgefind.engine.store.head import HEAD, damaged, read_head, segment_files
from ridgefind.engine.store.manifest import Archive, Manifest, SegmentEntry
from ridgefind.engine.store.omissions import SkipKind
from ridgefind.engine.store.paths import stored_path
from ridgefind.indexer import segments, transaction
from ridgefind.indexer.folder import needs_creating, sweep
from ridgefind.indexer.jobs import DescribedSheet
from ridgefind.indexer.lock import locked
from ridgefind.indexer.segments import NewSheet, Weight

# More frequent commits lose less work to a crash and hold less in memory, but make more merges.
COMMIT_SECONDS = 10.0
COMMIT_BYTES = 32 << 20


@contextmanager
def writing(folder: Path, *, create: bool = False, rebuild: bool = False) -> Iterator["Writer"]:
    """Lock an index and write to it. On any failure, what was not committed is dropped.

    `create` starts an index where there is none, and `rebuild` also replaces one that is there.
    """
    folder = folder.resolve()
    with explaining_failures(folder):
        if not create:
            read_head(folder)
        elif needs_creating(folder, rebuild=rebuild):
            folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            if create and needs_creating(folder, rebuild=rebuild):
                unused = max(segment_files(folder).values(), default=-1) + 1
                transaction.create(folder, Manifest(str(folder), next_segment=unused))
            with closing(Writer(folder)) as writer:
                writer.settle_in()
                yield writer


@contextmanager
def explaining_failures(folder: Path) -> Iterator[None]:
    """Turn the errors of LMDB and of the system into ones that say what to do."""
    try:
        yield
    except (lmdb.CorruptedError, lmdb.PageNotFoundError, lmdb.BadTxnError) as error:
        raise damaged(folder, error) from error
    except (OSError, lmdb.Error) as error:
        cause = getattr(error, "strerror", None) or str(error).rpartition(": ")[2]
        remedy = "its permissions" if isinstance(error, PermissionError) else "for a full disk"
        raise StoreError(
            f"cannot write the index at {folder} ({cause.lower()}); what was committed is safe, "
            f"so check {remedy} and run again"
        ) from error


class Writer:
    """Changes to an index. Every path that it takes or offers is absolute.

    `spared` are files of the folder that it must not sweep away, although it does not use them.
    """

    def __init__(self, folder: Path, head_name: str = HEAD, spared: Container[Path] = ()) -> None:
        self.folder, self._head_name, self._spared = folder, head_name, spared
        self.catalog = catalog = transaction.Transaction(folder, head_name)
        self.manifest = catalog.manifest()
        self.drawings, self.unfinished = (
            {self.locate(fields["path"]): DrawingEntry(**fields) for fields in entries}
            for entries in (catalog.drawings(), catalog.all_json(Kind.UNFINISHED))
        )
        self.skipped = {self.locate(each["path"]): each for each in catalog.all_json(Kind.SKIPPED)}
        self._sheets: list[NewSheet] = []
        self._relabelled: set[int] = set()
        self._bytes, self._committed_at = 0, time.monotonic()
        sweep(folder, catalog.head, self.manifest, spared)

    def close(self) -> None:
        """Drop what was not committed, with any files that were written for it."""
        head = read_head(self.folder, self._head_name)
        committed = Catalog(transaction.open_catalog(self.folder, head)).manifest()
        self.catalog.close()
        sweep(self.folder, head, committed, self._spared)

    def stored_path(self, path: str) -> str:
        """A path as the index keeps it."""
        return stored_path(path, self.folder)

    def locate(self, stored: str) -> str:
        """Undo `stored_path`."""
        return self.manifest.locate(self.folder, stored)

    @property
    def archives(self) -> dict[str, Archive]:
        """The folders that the drawings were indexed from."""
        return {self.locate(path): archive for path, archive in self.manifest.archives.items()}

    @archives.setter
    def archives(self, archives: dict[str, Archive]) -> None:
        stored = {self.stored_path(path): archive for path, archive in archives.items()}
        if stored != self.manifest.archives:
            self.manifest.archives = stored
            self._put_manifest()

    def add_sheet(self, path: str, entry: DrawingEntry, sheet: DescribedSheet) -> None:
        """Store a page of an unfinished drawing. No search sees it before `finish`."""
        id = entry.sheets[sheet.page - 1] = self.manifest.next_sheet
        self.manifest.next_sheet += 1
        self.manifest.waiting.add(id)
        self.unfinished[path] = entry
        facts = sheet.facts | {"path": entry.path, "digest": entry.digest}
        self.catalog.put_json(Kind.SHEET.key(id), facts)
        self.catalog.put(Kind.LABELS.key(id), sheet.labels)
        whole_only = entry.whole_only and sheet.facts["block"] is None
        self._sheets.append(NewSheet(id, whole_only, sheet.description))
        self._bytes += sheet.nbytes

    def set_lettering(self, id: int, labels: bytes) -> None:
        """Replace a sheet's labels by ones that include what was read from its ink."""
        self.catalog.put(Kind.LABELS.key(id), labels)
        self._amend_sheet(id, ocr=True)
        self._relabelled.add(id)

    def finish(self, path: str, entry: DrawingEntry) -> None:
        """Show a drawing that has been read, or has failed, in place of any earlier version."""
        if self.unfinished.get(path) is entry:
            del self.unfinished[path]
            self.catalog.delete(Kind.UNFINISHED.key(entry.path))
            self.manifest.waiting.difference_update(entry.sheets)
        self.remove(path)
        self.update(path, entry)

    def update(self, path: str, entry: DrawingEntry) -> None:
        """Write a finished drawing's entry."""
        self.drawings[path] = entry
        self.catalog.put_json(Kind.DRAWING.key(entry.path), vars(entry))

    def move(self, old: str, new: str) -> None:
        """Give a drawing's sheets another path."""
        self.remove(new)
        self.abandon(old)
        self.unskip(old)
        entry = self.drawings.pop(old)
        self.catalog.delete(Kind.DRAWING.key(entry.path))
        entry.outdated |= bool(entry.references or entry.undrawn)  # these go by where it lies
        self._rename(new, entry)

    def remove(self, path: str) -> None:
        """Forget a drawing."""
        self.abandon(path)
        self.unskip(path)
        if entry := self.drawings.pop(path, None):
            self._drop(Kind.DRAWING, entry)

    def drop_name(self, path: str) -> None:
        """Forget a drawing, unless it is still there under another of its names."""
        entry = self.drawings.get(path)
        for alias in map(self.locate, entry.aliases if entry else ()):
            if entry and alias not in self.drawings and os.path.isfile(alias):  # noqa: PTH113
                entry.aliases.remove(self.stored_path(alias))
                self.move(path, alias)
                return
        self.remove(path)

    def drop_aliases(self, doomed: Callable[[str], object]) -> None:
        """Forget some of the drawings' other names."""
        for path, entry in self.drawings.items():
            kept = [alias for alias in entry.aliases if not doomed(self.locate(alias))]
            if kept != entry.aliases:
                entry.aliases = kept
                self.update(path, entry)

    def abandon(self, path: str) -> None:
        """Forget the pages of an unfinished drawing."""
        if entry := self.unfinished.pop(path, None):
            self._drop(Kind.UNFINISHED, entry)

    def skip(self, path: str, kind: SkipKind, cause: str) -> None:
        """Record why a drawing or a folder has not been read, so that searches can say so."""
        record = {"path": self.stored_path(path), "kind": kind, "cause": cause}
        if self.skipped.get(path) != record:
            self.skipped[path] = record
            self.catalog.put_json(Kind.SKIPPED.key(record["path"]), record)

    def unskip(self, path: str) -> None:
        """Undo `skip`."""
        if record := self.skipped.pop(path, None):
            self.catalog.delete(Kind.SKIPPED.key(record["path"]))

    def commit_if_due(self) -> None:
        """Commit if enough has gathered, or enough time has passed."""
        waited = time.monotonic() - self._committed_at
        if self.catalog.changes and (self._bytes >= COMMIT_BYTES or waited >= COMMIT_SECONDS):
            self.commit(segments.merge_when_crowded)

    def commit(
        self,
        policy: Callable[[Sequence[Weight]], list[SegmentEntry]] = segments.merge_when_worthwhile,
    ) -> None:
        """Publish the changes, then make the merges that `policy` asks for."""
        if self._sheets:
            segments.write_sheets(self.catalog, self.manifest, self._sheets)
        if self._relabelled:
            segments.rewrite_words(self.catalog, self.manifest, self._relabelled)
        self._sheets, self._relabelled = [], set()
        if changed := bool(self.catalog.changes):
            self._publish()
        while chosen := policy(segments.weigh(self.catalog, self.manifest)):
            segments.merge(self.catalog, self.manifest, chosen)
            self._publish()
            sweep(self.folder, self.catalog.head, self.manifest, self._spared)
            changed = True
        if changed:
            # LMDB keeps its last two states, and damage to a header can make it open the older.
            self._publish()

    def shrink_catalog(self) -> None:
        """Replace the committed catalog by a copy without its free pages."""
        self.catalog.commit(shrink=True)

    def settle_in(self) -> None:
        """If the index has moved, give new relative paths to the drawings that stayed behind."""
        if self.manifest.home == str(self.folder):
            return
        self.archives = self.archives
        for path, entry in list(self.unfinished.items()):
            if entry.path != self.stored_path(path):
                self.abandon(path)
        skipped = self.skipped.copy()
        for path in skipped:
            self.unskip(path)
        for path, record in skipped.items():
            self.skip(path, record["kind"], record["cause"])
        stayed = {p: e for p, e in self.drawings.items() if e.path != self.stored_path(p)}
        for entry in stayed.values():
            self.catalog.delete(Kind.DRAWING.key(entry.path))
            entry.aliases = [self.stored_path(self.locate(alias)) for alias in entry.aliases]
        for path, entry in stayed.items():
            self._rename(path, entry)
        self.manifest.home = str(self.folder)
        self._put_manifest()

    def _publish(self) -> None:
        for entry in self.unfinished.values():
            self.catalog.put_json(Kind.UNFINISHED.key(entry.path), vars(entry))
        self._put_manifest()
        self.catalog.commit()
        self._bytes, self._committed_at = 0, time.monotonic()

    def _put_manifest(self) -> None:
        self.manifest.drawings = len(self.drawings)
        self.catalog.put_json(Kind.MANIFEST.key(), self.manifest.to_json())

    def _drop(self, kind: Kind, entry: DrawingEntry) -> None:
        self.catalog.delete(kind.key(entry.path))
        for id in entry.ids:
            self.catalog.delete(Kind.SHEET.key(id))
            self.catalog.delete(Kind.LABELS.key(id))
        self.manifest.waiting.difference_update(entry.ids)
        self.manifest.deleted.update(entry.ids)

    def _rename(self, path: str, entry: DrawingEntry) -> None:
        entry.path = self.stored_path(path)
        for id in entry.ids:
            self._amend_sheet(id, path=entry.path)
        self.update(path, entry)

    def _amend_sheet(self, id: int, **facts: object) -> None:
        self.catalog.put_json(Kind.SHEET.key(id), self.catalog.json(Kind.SHEET.key(id)) | facts)
