"""A worker's program: read jobs from standard input, and answer each in pickles on the output."""

import gc
import itertools
import logging
import os
import pickle
import queue
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from ridgefind.engine.describe import describe
from ridgefind.engine.errors import DrawingError, RidgefindError
from ridgefind.engine.layers import Layers
from ridgefind.engine.sheets.read import count_pages, read_sheets
from ridgefind.engine.sheets.sheet import Label, Sheet
from ridgefind.engine.store.drawing import digest_of, reference_stamp
from ridgefind.engine.store.labels import pack_labels, unpack_labels
from ridgefind.indexer import format1
from ridgefind.indexer.jobs import Answer, AnyJob, DescribedSheet, Fault, InkJob, Job, Survey

# Formats that give one page without parsing the others, so that workers can share a file.
_PAGED = frozenset({".pdf", ".tif", ".tiff"})


def extract(job: AnyJob) -> Iterator[Answer]:
    """Do a job, one sheet at a time."""
    try:
        if isinstance(job, InkJob):
            yield _with_lettering(job) if job.task == "ocr" else _described_again(job)
        elif job.pages is None:
            yield from _surveyed(job)
        else:
            yield from _described(job)
    except DrawingError as error:
        yield Fault(str(error), lasting=True)
    except RidgefindError as error:
        yield Fault(str(error))
    except OSError as error:
        yield Fault(f"cannot be opened: {(error.strerror or str(error)).lower()}")
    except MemoryError:
        yield Fault("needs more memory than there is")
    except Exception as error:  # a fault of ours, which must still cost only this file
        yield Fault(f"met a fault in ridgefind ({error!r:.200})")


def _surveyed(job: Job) -> Iterator[Survey | DescribedSheet]:
    digest = digest_of(job.path)
    pages = count_pages(job.path, job.places) if Path(job.path).suffix.lower() in _PAGED else 0
    if pages <= 1:
        for sheet in _described(job):
            pages = sheet.page
            yield sheet
    yield Survey(digest, pages)


def _described(job: Job) -> Iterator[DescribedSheet]:
    # Unlike a loop, `map` lets go of one sheet's ink before it reads the next.
    sheets = read_sheets(job.path, job.pages, job.places, enlarge=not job.whole_only)
    return map(_describe, sheets, itertools.repeat(job.whole_only))


def _describe(sheet: Sheet, whole_only: bool) -> DescribedSheet:
    facts = {
        "page": sheet.page,
        "size": [float(side) for side in sheet.size],
        "dpi": float(sheet.dpi),
        "pixels": sheet.ink.shape[::-1],
        "block": sheet.block,
    }
    references = tuple((path, reference_stamp(path)) for path in sheet.references)
    description = describe(sheet, whole_only=whole_only)
    return DescribedSheet(facts, pack_labels(sheet.labels), description, sheet.undrawn, references)


def _described_again(job: InkJob) -> DescribedSheet:
    labels = job.labels
    if job.format == 1:
        ink, shade, pens = *format1.images(job.layers), None
        texts, boxes = unpack_labels(labels)
        labels = pack_labels(map(Label, texts, boxes.tolist()))  # which tidies them
    else:
        ink, shade, pens = Layers.from_bytes(job.layers).images()
    size, dpi, page, block = (job.facts[name] for name in ("size", "dpi", "page", "block"))
    sheet = Sheet(ink, tuple(size), dpi, page, shade, block=block, pens=pens)
    return DescribedSheet(job.facts, labels, describe(sheet, whole_only=job.whole_only))


def _with_lettering(job: InkJob) -> bytes:
    from ridgefind.engine.text.ocr import add_lettering

    return add_lettering(job.labels, job.layers, tuple(job.facts["size"]))


class _Forwarder(logging.Handler):
    def __init__(self, send: Callable[[object], None]) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send(record.getMessage())


def _listen(source: BinaryIO, jobs: queue.SimpleQueue[AnyJob]) -> None:
    """Take in jobs, and die with the writer even if a reader is stuck."""
    try:
        while True:
            jobs.put(pickle.load(source))
    finally:
        os._exit(0)


def serve(questions: int, answers: int) -> None:
    """Take jobs from one file descriptor and answer on another.

    The first answer is this process's id, which says that all is set. None ends each job's answers.
    """
    gc.freeze()
    gc.enable()
    source, output = os.fdopen(questions, "rb"), os.fdopen(answers, "wb")

    def send(message: object) -> None:
        pickle.dump(message, output, pickle.HIGHEST_PROTOCOL)
        output.flush()

    send(os.getpid())
    log = logging.getLogger("ridgefind")
    log.setLevel(logging.INFO)
    log.addHandler(_Forwarder(send))
    jobs: queue.SimpleQueue[AnyJob] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, jobs), daemon=True).start()
    while True:
        for message in extract(jobs.get()):
            send(message)
        send(None)
