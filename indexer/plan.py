"""Comparing a crawl with the index: settle what needs no reading, and list what does."""

import os
import time
import zlib

from ridgefind.engine.sheets.read import is_drawing
from ridgefind.engine.store.drawing import DrawingEntry, reference_stamp
from ridgefind.engine.store.omissions import SkipKind
from ridgefind.engine.store.paths import enclosing, shown_path
from ridgefind.indexer.crawl import Crawl
from ridgefind.indexer.follow import File, Follower
from ridgefind.indexer.jobs import Options
from ridgefind.indexer.reach import Reach
from ridgefind.indexer.report import Failure, Report
from ridgefind.indexer.writer import Writer

REFERRING = (".dxf", ".dwg")  # the formats that have external references

_UNREAD = "indexing has not reached it; run `ridgefind index` again"


class Plan:
    """Applies moves and removals to the writer. `to_read` has an entry for each other drawing.

    `places` are the indexed folders and files, into which external references may be followed.
    """

    def __init__(self, writer: Writer, crawl: Crawl, report: Report, options: Options) -> None:
        self._writer, self._crawl, self._report, self._options = writer, crawl, report, options
        self._reach = Reach(crawl, writer.unfinished | writer.drawings, writer.archives)
        follower = Follower(writer, crawl, self._reach, report)
        self.files = follower.files
        self.places = self._places()
        self._reach_sum = zlib.crc32(ascii(sorted(map(writer.stored_path, self.places))).encode())
        self.to_read: dict[str, DrawingEntry] = {}
        for path, file in self.files.items():
            if self._compare(path, file) and path not in follower.moved:
                report.unchanged += 1
        self._note_skipped()

    def _places(self) -> tuple[str, ...]:
        folders = {path for path, archive in self._writer.archives.items() if archive.named}
        files = (p for p in (*self._writer.drawings, *self.files) if p.lower().endswith(REFERRING))
        return tuple(sorted(folders | {path for path in files if not enclosing(path, folders)}))

    def _compare(self, path: str, file: File) -> bool:
        """Whether the index is up to date with a drawing. If not, see to it."""
        writer, options = self._writer, self._options
        known, begun = writer.drawings.get(path), writer.unfinished.get(path)
        same = known and known.stamp.agrees(file.stamp) and not known.outdated
        if known and known.failure and same and not options.retry:
            cause = f"{known.failure} (unchanged since it failed; --retry reads it again)"
            self._report.failed.append(Failure(shown_path(path), cause))
            self._keep(path, known, file)
            return False
        if known and self._serves(known, path, file):
            self._keep(path, known, file)
            return True
        if not (begun and self._serves(begun, path, file)):
            writer.abandon(path)
            whole_only = options.whole_only and (known is None or known.whole_only)
            begun = DrawingEntry(writer.stored_path(path), file.stamp, whole_only)
            begun.read_at, begun.reach = time.time_ns(), self._reach_sum
            begun.ocr = None if known is None or known.ocr is None else False
        self._refresh(path, begun, file)
        self.to_read[path] = begun
        return False

    def _keep(self, path: str, entry: DrawingEntry, file: File) -> None:
        self._writer.abandon(path)
        before = vars(entry).copy()
        self._refresh(path, entry, file)
        if vars(entry) != before:
            self._writer.update(path, entry)

    def _refresh(self, path: str, entry: DrawingEntry, file: File) -> None:
        entry.stamp, entry.aliases = file.stamp, list(map(self._writer.stored_path, file.aliases))
        entry.target = None if file.real_path == path else self._writer.stored_path(file.real_path)
        if self._options.ocr and entry.ocr is None:
            entry.ocr = False

    def _serves(self, entry: DrawingEntry, path: str, file: File) -> bool:
        """Whether an entry is of the file as it is now, and holds all that is asked for."""
        if entry.failure or entry.outdated or (entry.whole_only and not self._options.whole_only):
            return False
        if entry.undrawn and entry.reach != self._reach_sum:
            return False
        references = entry.references.items()
        if any(reference_stamp(self._writer.locate(p)) != stamp for p, stamp in references):
            return False
        return entry.stamp.agrees(file.stamp) or entry.matches(path)

    def _note_skipped(self) -> None:
        """Report what cannot be read, and record it with what has not been read yet."""
        writer, causes = self._writer, self._reach.unreachable
        skipped: dict[str, tuple[SkipKind, str]] = {}
        for path, cause in self._crawl.unsupported.items():
            self._report.unsupported.append(Failure(shown_path(path), cause))
            skipped[path] = "unsupported", cause
        held = (writer.unfinished | writer.drawings).keys() - self.files.keys()
        holding = {enclosing(path, causes) for path in held}
        for path, cause in sorted(causes.items()):
            if path in holding:
                cause += "; its drawings stay in the index until you `ridgefind remove` it"
            elif path not in self._crawl.unreachable:
                continue  # it was suspected for drawings that have turned up elsewhere
            elif os.path.islink(path) and not is_drawing(path):  # noqa: PTH114 (this never raises)
                continue  # a stray link that never led to a drawing
            elif not cause.startswith("no such file"):
                skipped[path] = "unreachable", cause
            self._report.unreachable.append(Failure(shown_path(path), cause))
        for path in self.to_read:
            if path not in writer.drawings:
                skipped[path] = "unread", _UNREAD
        for path in writer.skipped.keys() - skipped.keys():
            met = path in self._crawl.drawings or path in self._crawl.folders
            if met or self._reach.has_lost(path):
                writer.unskip(path)
        for path, (kind, cause) in skipped.items():
            writer.skip(path, kind, cause)
