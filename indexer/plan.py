"""Comparing a crawl with the index: settle what needs no reading, and list what does."""

import os
from collections import defaultdict
from collections.abc import Container
from pathlib import Path

from ridgefind.engine.store.manifest import DrawingEntry, digest_of, shown_path
from ridgefind.indexer.crawl import Crawl, is_drawing
from ridgefind.indexer.report import Failure, Report
from ridgefind.indexer.writer import Writer


def enclosing(path: str, places: Container[str]) -> str | None:
    """The nearest of `places` that is this path or a folder above it."""
    while path not in places:
        path, name = os.path.split(path)
        if not name:
            return None
    return path


class Plan:
    """Applies moves and removals to the writer. `to_read` has an entry for each other drawing."""

    def __init__(
        self, writer: Writer, crawl: Crawl, report: Report, *, whole_only: bool, retry: bool
    ) -> None:
        self._writer, self._crawl, self._report = writer, crawl, report
        self._whole_only, self._retry = whole_only, retry
        self._roots = set(crawl.roots)
        self.to_read: dict[str, DrawingEntry] = {}
        absent = sorted((writer.drawings.keys() | writer.unfinished.keys()) - crawl.drawings.keys())
        missing = self._without_unreachable(absent)
        self._find_moves(missing)
        for path, stamp in crawl.drawings.items():
            self._compare(path, stamp)
        for path in missing:
            if enclosing(path, self._roots) and not self._is_passed_over(path):
                if path in writer.drawings and not writer.drawings[path].failure:
                    report.removed.append(shown_path(path))
                writer.remove(path)
        report.unsupported = [Failure(shown_path(p), why) for p, why in crawl.unsupported.items()]

    def _without_unreachable(self, absent: list[str]) -> list[str]:
        """Report what is out of reach, and give the absent drawings that lie elsewhere."""
        causes = dict(self._crawl.unreachable)
        for path in absent:
            folder = enclosing(path, self._crawl.empty)
            entry = self._writer.drawings.get(path) or self._writer.unfinished[path]
            if folder and (folder in self._roots or entry.device != self._crawl.empty[folder]):
                causes[folder] = "it is empty, like a share that is not mounted"
        holders = {path: enclosing(path, causes) for path in absent}
        holding = set(holders.values())
        for path, cause in causes.items():
            if path in holding:
                cause += "; its drawings are kept until you `ridgefind remove` it"
            elif Path(path).is_symlink() and not is_drawing(path) and path not in self._roots:
                continue  # a stray link that never led to a drawing
            self._report.unreachable.append(Failure(shown_path(path), cause))
        return [path for path in absent if not holders[path]]

    def _is_passed_over(self, path: str) -> bool:
        """Whether a drawing is still there, but is found only when it is named: a hidden one."""
        root = enclosing(path, self._roots) or ""
        hidden = f"{os.sep}." in path.removeprefix(root) or not is_drawing(path)
        return hidden and os.path.lexists(path)

    def _find_moves(self, missing: list[str]) -> None:
        """A new file with the bytes of one that has gone takes over its sheets."""
        drawings = self._writer.drawings
        by_size = defaultdict(list)
        for path in missing:
            if path in drawings and drawings[path].digest:
                by_size[drawings[path].size].append(path)
        for path, stamp in self._crawl.drawings.items():
            if path in drawings or not (candidates := by_size.get(stamp[0])):
                continue
            try:
                digest = digest_of(path)
            except OSError:
                continue
            twins = [
                old
                for old in candidates
                if drawings[old].digest == digest and not os.path.lexists(old)
            ]
            if twins:
                old = max(twins, key=lambda twin: Path(twin).name == Path(path).name)
                candidates.remove(old)
                self._writer.move(old, path, stamp)
                self._report.moved.append((shown_path(old), shown_path(path)))
                self._report.unchanged -= self._suffices(drawings[path])

    def _compare(self, path: str, stamp: list[int]) -> None:
        known = self._writer.drawings.get(path)
        if known and known.failure and known.stamp == stamp and not self._retry:
            cause = f"{known.failure} (unchanged since it failed; --retry reads it again)"
            self._report.failed.append(Failure(shown_path(path), cause))
        elif known and self._suffices(known) and self._is_same(path, known, stamp):
            self._writer.abandon(path)
            if known.stamp != stamp:
                known.stamp = stamp
                self._writer.update(path, known)
            self._report.unchanged += 1
        else:
            begun = self._writer.unfinished.get(path)
            if begun and self._suffices(begun) and self._is_same(path, begun, stamp):
                begun.stamp = stamp
            else:
                self._writer.abandon(path)
                whole_only = self._whole_only and (known is None or known.whole_only)
                begun = DrawingEntry(self._writer.stored_path(path), stamp, whole_only)
            self.to_read[path] = begun

    def _suffices(self, entry: DrawingEntry) -> bool:
        return not entry.failure and (self._whole_only or not entry.whole_only)

    def _is_same(self, path: str, entry: DrawingEntry, stamp: list[int]) -> bool:
        try:
            return entry.stamp == stamp or entry.matches(path)
        except OSError:  # a worker will meet the same error, and report it
            return False
