"""A worker's program: read jobs from standard input, and answer each in pickles on the output."""

import gc
import itertools
import logging
import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from ridgefind.engine.describe import describe
from ridgefind.engine.errors import DrawingError
from ridgefind.engine.sheets.read import count_pages, read_sheets
from ridgefind.engine.sheets.sheet import Sheet
from ridgefind.engine.store.labels import pack_labels
from ridgefind.engine.store.manifest import digest_of
from ridgefind.indexer.jobs import DescribedSheet, Fault, Job, Survey

# Formats that give one page without parsing the others, so that workers can share a file.
_PAGED = frozenset({".pdf", ".tif", ".tiff"})


def extract(job: Job) -> Iterator[Survey | DescribedSheet | Fault]:
    """Do a job, one sheet at a time."""
    try:
        if job.pages is not None:
            yield from _described(job)
            return
        digest = digest_of(job.path)
        pages = count_pages(job.path) if Path(job.path).suffix.lower() in _PAGED else 0
        if pages <= 1:
            for sheet in _described(job):
                pages = sheet.page
                yield sheet
        yield Survey(digest, pages)
    except DrawingError as error:
        from_system = getattr(error.__cause__, "errno", None)  # the disk's fault, not the file's
        yield Fault(str(error), lasting=not from_system)
    except OSError as error:
        yield Fault(f"cannot be opened: {(error.strerror or str(error)).lower()}", lasting=False)
    except MemoryError:
        yield Fault("needs more memory than there is", lasting=False)
    except Exception as error:  # a fault of ours, which must still cost only this file
        yield Fault(f"could not be described ({error!r:.200})", lasting=False)


def _described(job: Job) -> Iterator[DescribedSheet]:
    # Unlike a loop, `map` lets go of one sheet's ink before it reads the next.
    return map(_describe, read_sheets(job.path, job.pages), itertools.repeat(job.whole_only))


def _describe(sheet: Sheet, whole_only: bool) -> DescribedSheet:
    facts = {
        "page": sheet.page,
        "size": [float(side) for side in sheet.size],
        "dpi": float(sheet.dpi),
        "pixels": sheet.ink.shape[::-1],
        "block": sheet.block,
    }
    return DescribedSheet(facts, pack_labels(sheet.labels), describe(sheet, whole_only=whole_only))


class _Forwarder(logging.Handler):
    def __init__(self, send: Callable[[object], None]) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send(record.getMessage())


def _listen(jobs: queue.SimpleQueue[Job]) -> None:
    """Take in jobs, and die with the writer even if a reader is stuck."""
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def serve(answers: int) -> None:
    """Answer on a file descriptor. None ends each job's answers, and first says that all is set."""
    gc.freeze()
    gc.enable()
    output = os.fdopen(answers, "wb")

    def send(message: object) -> None:
        pickle.dump(message, output, pickle.HIGHEST_PROTOCOL)
        output.flush()

    log = logging.getLogger("ridgefind")
    log.setLevel(logging.INFO)
    log.addHandler(_Forwarder(send))
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    while True:
        send(None)
        for message in extract(jobs.get()):
            send(message)
