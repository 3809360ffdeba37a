"""Comparing a crawl with the index: settle what needs no reading, and list what does."""

import contextlib
import os
from collections import defaultdict
from pathlib import Path

from ridgefind.engine.sheets.read import is_drawing
from ridgefind.engine.store.manifest import DrawingEntry, digest_of, shown_path
from ridgefind.indexer.crawl import Crawl
from ridgefind.indexer.reach import enclosing, unreachable
from ridgefind.indexer.report import Failure, Report
from ridgefind.indexer.writer import Writer


class Plan:
    """Applies moves and removals to the writer. `to_read` has an entry for each other drawing."""

    def __init__(
        self, writer: Writer, crawl: Crawl, report: Report, *, whole_only: bool, retry: bool
    ) -> None:
        self._writer, self._crawl, self._report = writer, crawl, report
        self._whole_only, self._retry = whole_only, retry
        self.to_read: dict[str, DrawingEntry] = {}
        missing = self._missing()
        arrivals = [path for path in crawl.drawings if path not in writer.drawings]
        moves = self._find_moves(missing, arrivals)
        for new, old in moves.items():
            writer.move(old, new)
            report.moved.append((shown_path(old), shown_path(new)))
        for path, stamp in crawl.drawings.items():
            if self._compare(path, stamp) and path not in moves:
                report.unchanged += 1
        for path in missing:
            if (root := enclosing(path, crawl.roots)) and not _is_passed_over(path, root):
                if path in writer.drawings and not writer.drawings[path].failure:
                    report.removed.append(shown_path(path))
                writer.remove(path)
        report.unsupported = [Failure(shown_path(p), why) for p, why in crawl.unsupported.items()]

    def _missing(self) -> list[str]:
        """Report what is out of reach, and give the other drawings that the crawl did not meet."""
        known = self._writer.unfinished | self._writer.drawings
        causes = unreachable(self._crawl, known)
        holders = {
            p: enclosing(p, causes) for p in sorted(known.keys() - self._crawl.drawings.keys())
        }
        holding = set(holders.values())
        for path, cause in sorted(causes.items()):
            if path in holding:
                cause += "; its drawings stay in the index until you `ridgefind remove` it"
            elif os.path.islink(path) and not is_drawing(path):  # noqa: PTH114 (this never raises)
                continue  # a stray link that never led to a drawing
            self._report.unreachable.append(Failure(shown_path(path), cause))
        return [path for path, holder in holders.items() if not holder]

    def _find_moves(self, missing: list[str], arrivals: list[str]) -> dict[str, str]:
        """The old path of each arrival that is a known file, or has the bytes of a vanished one."""
        drawings, stamps = self._writer.drawings, self._crawl.drawings
        sizes, names = {stamps[new][0] for new in arrivals}, {Path(new).name for new in arrivals}
        moves: dict[str, str] = {}
        vanished: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for old in missing:
            entry = drawings.get(old)
            if entry and not entry.failure and (entry.size in sizes or Path(old).name in names):
                if not os.path.lexists(old):
                    vanished[entry.size][entry.digest].append(old)
                elif (new := self._crawl.by_real_path.get(os.path.realpath(old))) in stamps:
                    moves[new] = old  # it was indexed through a link, or is reached through one now
        for new in arrivals:
            if new not in moves and stamps[new][0] in vanished:
                with contextlib.suppress(
                    OSError
                ):  # a worker will meet the same error, and report it
                    if twins := vanished[stamps[new][0]].get(digest_of(new)):
                        moves[new] = max(twins, key=lambda twin: Path(twin).name == Path(new).name)
                        twins.remove(moves[new])
                        drawings[moves[new]].stamp = stamps[new]
        return {new: moves[new] for new in arrivals if new in moves}

    def _compare(self, path: str, stamp: list[int]) -> bool:
        """Whether the index is up to date with a drawing. If not, see to it."""
        known = self._writer.drawings.get(path)
        if known and known.failure and known.has_stamp(stamp) and not self._retry:
            cause = f"{known.failure} (unchanged since it failed; --retry reads it again)"
            self._report.failed.append(Failure(shown_path(path), cause))
            return False
        if known and self._serves(known, path, stamp):
            self._writer.abandon(path)
            if known.stamp != stamp:
                known.stamp = stamp
                self._writer.update(path, known)
            return True
        begun = self._writer.unfinished.get(path)
        if begun and self._serves(begun, path, stamp):
            begun.stamp = stamp
        else:
            self._writer.abandon(path)
            whole_only = self._whole_only and (known is None or known.whole_only)
            begun = DrawingEntry(self._writer.stored_path(path), stamp, whole_only)
        self.to_read[path] = begun
        return False

    def _serves(self, entry: DrawingEntry, path: str, stamp: list[int]) -> bool:
        """Whether an entry is of the file as it is now, and holds all that is asked for."""
        if entry.failure or (entry.whole_only and not self._whole_only):
            return False
        try:
            return entry.has_stamp(stamp) or entry.matches(path)
        except OSError:
            return False


def _is_passed_over(path: str, root: str) -> bool:
    """Whether a drawing is still there, but is found only when it is named, as a hidden one is."""
    hidden = f"{os.sep}." in path.removeprefix(root) or not is_drawing(path)
    return hidden and os.path.lexists(path)
