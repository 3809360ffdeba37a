"""Small drawings, and ways to build an index of them, to compare two and to make a reader fail."""

import functools
import hashlib
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from ridgefind import Index
from ridgefind.demo import draw_model
from ridgefind.indexer import pool
from ridgefind.indexer.extract import extract
from ridgefind.indexer.jobs import Outcome

SYMBOLS = ("diode", "gate-valve", "lamp", "pump", "fuse")
COMMAND = [sys.executable, "-c", "from ridgefind.cli.app import main; main()"]
TESTS = Path(__file__).parent

needs_symlinks = pytest.mark.skipif(
    sys.platform == "win32", reason="symbolic links need privileges"
)
model = functools.cache(draw_model)


def page(rng):
    """Four symbols, each turned by right angles, in the quarters of a sheet."""
    cell = max(side for name in SYMBOLS for side in model(name).shape) + 40
    grey = np.full((2 * cell, 2 * cell), 255, np.uint8)
    for corner in ((0, 0), (0, cell), (cell, 0), (cell, cell)):
        symbol = np.rot90(model(SYMBOLS[rng.integers(len(SYMBOLS))]), rng.integers(4))
        y, x = corner + rng.integers(5, 35, 2)
        grey[y : y + symbol.shape[0], x : x + symbol.shape[1]] = symbol
    return Image.fromarray(grey > 127)


def draw(path, seed, pages=1):
    """Write a drawing. One of several pages must be a TIFF."""
    rng = np.random.default_rng(seed)
    first, *rest = (page(rng) for _ in range(pages))
    path.parent.mkdir(parents=True, exist_ok=True)
    first.save(path, dpi=(300, 300), save_all=bool(rest), append_images=rest)
    return path


def held(index):
    """A digest of all that an index shows of each sheet, by path and page."""
    snapshot, digests = index.snapshot(), {}
    tables = {name: snapshot.table(name) for name in ("regions", "wholes")}
    for sheet in snapshot.sheets():
        arrays = [np.frombuffer(snapshot.layers(sheet.id).to_bytes(), np.uint8)]
        for table in tables.values():
            if rows := table.rows(sheet.id):
                arrays += [table.records(rows), table.codes(0, rows), table.codes(1, rows)]
        texts, boxes = snapshot.labels(sheet.id)
        facts = repr((sheet.size, sheet.dpi, sheet.pixels, texts, boxes.tolist())).encode()
        digest = hashlib.sha256(facts + b"".join(array.tobytes() for array in arrays))
        digests[sheet.path, sheet.page] = digest.hexdigest()
    for table in tables.values():
        assert len(table) == sum(len(table.rows(sheet.id)) for sheet in snapshot.sheets())
    return digests


def hits(index):
    """Every accepted hit of every symbol."""
    return [(name, hit) for name in SYMBOLS for hit in index.search(model(name)).hits]


class InlinePool:
    """Does jobs in this process, which saves starting a worker for each of many small runs."""

    workers = 1

    def __init__(self, *_):
        self.batches = []

    def submit(self, jobs):
        self.batches.append(jobs)

    def collect(self, _):
        return [self.run(job) for job in self.batches.pop(0)]

    def close(self):
        self.batches.clear()

    @staticmethod
    def run(job):
        outcome = Outcome(job)
        for answer in extract(job):
            outcome.take(answer)
        return outcome


def add_inline(index, paths, **options):
    """`Index.add`, without worker processes."""
    real, pool.open_pool = pool.open_pool, InlinePool
    try:
        return index.add(paths, **options)
    finally:
        pool.open_pool = real


def built(folder, paths, **options):
    """A new index of some paths."""
    index = Index(folder)
    add_inline(index, paths, **options)
    return index


FAULTY_READER = """
import faulthandler, os, sys, time
from pathlib import Path

if "import serve" in sys.orig_argv[-1]:
    import psutil
    from ridgefind.engine.sheets import read

    sound = read.read_sheets

    def faulty(path, *arguments, **options):
        name, mark = Path(path).stem, Path(f"{path}.seen")
        first_time = not mark.exists()
        if first_time:
            Path(f"{path}.new").write_text(f"{os.getpid()} {os.getppid()}")
            Path(f"{path}.new").replace(mark)
        if name == "crash":
            faulthandler._sigsegv()
        if name == "hang" or (name == "stall" and first_time):
            time.sleep(600)
        if name == "unlucky" and first_time:
            psutil.Process().kill()
        if name == "greedy":
            hoard = [(b"x" * 20_000_000, time.sleep(0.01)) for _ in range(75)]
            time.sleep(600)
        if name == "noisy":
            print("noise")
            os.write(2, b"noise")
        return sound(path, *arguments, **options)

    read.read_sheets = faulty
"""


def make_readers_faulty(folder, monkeypatch):
    """From now on, workers fail on the drawings that `FAULTY_READER` names."""
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(FAULTY_READER)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder))


def reader_of(drawing):
    """Wait until a faulty worker takes up a drawing. Gives its process id and its parent's."""
    mark = Path(f"{drawing}.seen")
    wait_until(mark.exists)
    return tuple(map(int, mark.read_text().split()))


def has_ended(process):
    """Whether a process of psutil's is dead, reaped or not."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE or not process.is_running()
    except psutil.NoSuchProcess:
        return True


def wait_until(condition):
    """Wait long enough for a cold compiler on a busy machine."""
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def script(source, *arguments, **options):
    """Start some Python that may import this module."""
    source = f"import sys; sys.path.append({str(TESTS)!r})\n{source}"
    command = [sys.executable, "-c", source, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
