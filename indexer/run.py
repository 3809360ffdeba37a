"""One run of indexing: crawl, plan, hand jobs to a pool, and store what comes back."""

import contextlib
import math
import os
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ridgefind.engine.errors import OptionError
from ridgefind.engine.progress import Progress
from ridgefind.engine.store.drawing import DrawingEntry
from ridgefind.engine.store.head import HEAD
from ridgefind.engine.store.paths import PathName, canonical, enclosing, shown_path
from ridgefind.indexer.crawl import Crawl
from ridgefind.indexer.jobs import AnyJob, Fault, Job, Options, Outcome
from ridgefind.indexer.lettering import read_lettering
from ridgefind.indexer.plan import REFERRING, Plan
from ridgefind.indexer.pool import BATCHES_A_WORKER, TICK_SECONDS, Pool
from ridgefind.indexer.report import Failure, Report
from ridgefind.indexer.segments import merge_when_crowded
from ridgefind.indexer.writer import Writer, writing

# Larger jobs open a file less often and send fewer messages, but leave workers idle at the end.
_PAGES_A_JOB = 8
_FILES_A_BATCH = 32
_BYTES_A_BATCH = 1 << 17
_COUNTED_AHEAD = 64  # files whose pages are counted before any is read, for a truer total

_CHANGED = Fault("changed while it was being read; run again")


def index_paths(
    folder: Path,
    paths: Sequence[PathName],
    open_pool: Callable[[], Pool],
    progress: Progress,
    options: Options,
) -> Report:
    """Bring an index up to date with the drawings at and below some paths."""
    started, report = time.monotonic(), Report()
    roots = [canonical(path) for path in paths]
    crawl = Crawl(roots)
    mistaken = None
    for path, root in zip(paths, roots, strict=True):
        absent = crawl.unreachable.get(root) or (root in crawl.empty and "the folder is empty")
        if absent and options.rebuild:
            raise OptionError(f"{os.fspath(path)}: {absent}; the index was left as it is")
    if options.rebuild and not crawl.drawings:
        raise OptionError("found no drawings to rebuild from; the index was left as it is")
    if crawl.roots <= crawl.unreachable.keys():
        mistaken = OptionError(f"{os.fspath(paths[0])}: {crawl.unreachable[roots[0]]}")
    if mistaken and not (folder / HEAD).exists():
        raise mistaken
    with writing(folder, create=True, rebuild=options.rebuild) as writer:
        if mistaken and not any(enclosing(path, crawl.roots) for path in writer.drawings):
            raise mistaken
        plan = Plan(writer, crawl, report, options)
        if plan.to_read:
            with contextlib.closing(open_pool()) as pool:
                writer.commit(merge_when_crowded)  # so that a search can say what is not read yet
                _Reading(writer, plan, report).run(pool, progress)
        writer.commit()
        read_lettering(writer, plan.files, open_pool, progress, report)
    for names in (report.added, report.changed, report.moved, report.failed):
        names.sort()
    report.seconds = time.monotonic() - started
    return report


class _Reading:
    """The drawings that are still to be read, and the jobs that wait for a worker."""

    def __init__(self, writer: Writer, plan: Plan, report: Report) -> None:
        self._writer, self._places, self._report = writer, plan.places, report
        self._entries = entries = plan.to_read
        largest_first = sorted(entries, key=lambda path: -entries[path].stamp.size)
        self._unopened = deque(path for path in largest_first if not entries[path].sheets)
        self._pages: deque[tuple[str, range]] = deque()
        self._done, self._total = 0, len(self._unopened)  # sheets; an unopened file counts as one
        for path, entry in entries.items():
            self._total += entry.sheets.count(None)
            self._queue_pages(path, entry)

    def run(self, pool: Pool, progress: Progress) -> None:
        """Keep the pool fed until every drawing has finished or failed."""
        running = 0
        while self._entries:
            while running < BATCHES_A_WORKER * pool.workers and (jobs := self._next(pool.workers)):
                pool.submit(jobs)
                running += 1
            progress(self._done, self._total)
            if (outcomes := pool.collect(TICK_SECONDS)) is not None:
                running -= 1
                for outcome in outcomes:
                    self._store(outcome)
            if self._entries:
                self._writer.commit_if_due()
        progress(self._total, self._total)

    def _next(self, workers: int) -> list[AnyJob]:
        """The next batch. Batches shrink towards the end, so that all workers finish together."""
        fair = math.ceil((self._total - self._done) / (2 * BATCHES_A_WORKER * workers))
        while len(self._pages) > (_COUNTED_AHEAD if self._unopened else 0):
            path, pages = self._pages.popleft()
            if entry := self._entries.get(path):
                count = min(fair, _PAGES_A_JOB)
                if pages[count:]:
                    self._pages.appendleft((path, pages[count:]))
                return [Job(path, entry.whole_only, pages[:count])]
        jobs: list[AnyJob] = []
        size = 0
        while self._unopened and len(jobs) < min(fair, _FILES_A_BATCH) and size < _BYTES_A_BATCH:
            path = self._unopened.popleft()
            places = self._places if path.lower().endswith(REFERRING) else ()
            jobs.append(Job(path, self._entries[path].whole_only, places=places))
            size += self._entries[path].stamp.size
        return jobs

    def _queue_pages(self, path: str, entry: DrawingEntry) -> None:
        """Queue each run of pages that the drawing lacks."""
        start = None
        for page, id in enumerate([*entry.sheets, 0], 1):
            if id is None:
                start = start or page
            elif start:
                self._pages.append((path, range(start, page)))
                start = None

    def _store(self, outcome: Outcome) -> None:
        assert isinstance(outcome.job, Job)
        path = outcome.job.path
        if (entry := self._entries.get(path)) is None:
            return  # another of its jobs has failed
        if outcome.fault:
            self._fail(path, outcome.fault)
            return
        if outcome.survey:
            entry.digest, entry.sheets = outcome.survey.digest, [None] * outcome.survey.pages
            self._total += outcome.survey.pages - 1
        if outcome.job.pages and len(outcome.sheets) != len(outcome.job.pages):
            self._fail(path, _CHANGED)
            return
        for sheet in outcome.sheets:
            self._writer.add_sheet(path, entry, sheet)
            entry.undrawn = sorted({*entry.undrawn, *sheet.undrawn})
            entry.references |= {self._writer.stored_path(p): s for p, s in sheet.references}
        self._done += len(outcome.sheets)
        self._report.sheets += len(outcome.sheets)
        if entry.finished:
            self._finish(path, entry)
        elif outcome.survey:
            self._queue_pages(path, entry)

    def _finish(self, path: str, entry: DrawingEntry) -> None:
        if not entry.matches(path):
            self._fail(path, _CHANGED)
            return
        known = self._writer.drawings.get(path)
        names = self._report.changed if known and not known.failure else self._report.added
        names.append(shown_path(path))
        self._writer.finish(path, self._entries.pop(path))

    def _fail(self, path: str, fault: Fault) -> None:
        """A lasting fault replaces what the index held of the file. A passing one leaves it."""
        entry = self._entries.pop(path)
        self._done += entry.sheets.count(None) if entry.sheets else 1
        self._report.failed.append(Failure(shown_path(path), fault.cause))
        self._writer.abandon(path)
        if fault.lasting and entry.matches(path):
            self._writer.finish(path, replace(entry, digest="", sheets=[], failure=fault.cause))
        else:
            self._writer.skip(path, "failed", fault.cause)
