"""Reading the lettering of indexed sheets from their stored ink, for `index --ocr`."""

import contextlib
from collections.abc import Callable, Iterable

from ridgefind.engine.progress import Progress
from ridgefind.engine.store.catalog import Kind
from ridgefind.engine.store.paths import shown_path
from ridgefind.engine.store.shard import Shard
from ridgefind.indexer.jobs import InkJob
from ridgefind.indexer.pool import Pool, outcomes_of
from ridgefind.indexer.report import Failure, Report
from ridgefind.indexer.writer import Writer


def read_lettering(
    writer: Writer,
    paths: Iterable[str],
    open_pool: Callable[[], Pool],
    progress: Progress,
    report: Report,
) -> None:
    """Read the sheets of those drawings that wait for it. Each sheet must have been committed."""
    entries = {path: entry for path in paths if (entry := writer.drawings.get(path))}
    entries = {
        p: entry for p, entry in entries.items() if entry.ocr is False and not entry.whole_only
    }
    if not entries:
        return
    facts = {id: writer.catalog.json(Kind.SHEET.key(id)) for e in entries.values() for id in e.ids}
    wanted = {id for id, each in facts.items() if not each.get("ocr") and each["block"] is None}
    sheets = [(path, id) for path, entry in entries.items() for id in entry.ids if id in wanted]
    faults: dict[str, str] = {}
    shard = Shard(writer.folder)

    def job(path: str, id: int) -> InkJob:
        labels = shard.catalog.get(Kind.LABELS.key(id))
        return InkJob(path, "ocr", id, facts[id], labels, shard.ink(id).tobytes())

    progress(0, len(sheets))
    with contextlib.closing(open_pool()) as pool:
        for done, outcome in enumerate(outcomes_of(pool, (job(*each) for each in sheets)), 1):
            assert isinstance(outcome.job, InkJob)
            if outcome.fault:
                faults[outcome.job.path] = f"its lettering was not read: {outcome.fault.cause}"
            else:
                writer.set_lettering(outcome.job.id, outcome.labels)
                report.lettered += 1
            writer.commit_if_due()
            progress(done, len(sheets))
    for path, entry in entries.items():
        if path in faults:
            report.failed.append(Failure(shown_path(path), faults[path]))
        else:
            entry.ocr = True
            writer.update(path, entry)
    writer.commit()
