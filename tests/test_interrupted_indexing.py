"""Whenever and however a writer stops, the index opens with what was committed, and resumes."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from upkeep import (
    COMMAND,
    add_inline,
    built,
    draw,
    has_ended,
    held,
    make_readers_faulty,
    reader_of,
    script,
    wait_until,
)

from ridgefind import Index, StoreError
from ridgefind.indexer import writer

ON_WINDOWS = sys.platform == "win32"
CTRL_C = pytest.param(
    "ctrl-c", marks=pytest.mark.skipif(ON_WINDOWS, reason="Ctrl-C would reach pytest's console too")
)
CHURN = """
import itertools
from pathlib import Path
from upkeep import Index, add_inline
from ridgefind.indexer import segments, transaction, writer

writer.COMMIT_SECONDS, segments.FULL_BYTES, transaction.FIRST_ROOM = 0, 100_000, 1 << 15
index = Index("index")
add_inline(index, "plant")
for turn, drawing in enumerate(itertools.cycle(sorted(Path("plant").iterdir()))):
    index.remove(drawing)
    if turn % 2:
        index.compact()
    add_inline(index, "plant")
    print(flush=True)
"""


@pytest.fixture(autouse=True)
def complete(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(4):
        draw(Path(f"plant/{seed}.tif"), seed, pages=1 + 2 * seed)
    return held(built("complete", "plant"))


def assert_whole_drawings(found, complete):
    """Each drawing that shows at all shows in full, and rightly."""
    shown = {path for path, _ in found}
    assert found == {spot: digest for spot, digest in complete.items() if spot[0] in shown}
    return len(shown)


@pytest.mark.parametrize("stop", ["kill"] * 4 + [CTRL_C])
def test_readers_and_a_kill_at_a_random_moment_meet_a_sound_index(complete, stop, request):
    rng = np.random.default_rng(list(request.node.name.encode()))
    with script(CHURN, stderr=subprocess.DEVNULL) as churn:
        try:
            assert churn.stdout.readline()
            until = time.monotonic() + rng.uniform(0, 0.6)
            while time.monotonic() < until:
                assert assert_whole_drawings(held(Index("index")), complete) >= 3
        finally:
            assert churn.poll() is None
            churn.kill() if stop == "kill" else churn.send_signal(signal.SIGINT)
    index = Index("index")
    index.check()
    assert assert_whole_drawings(held(index), complete) >= 3
    add_inline(index, "plant")
    assert held(index) == complete
    index.add("plant")  # Windows lets a writer delete only the files that nobody has open
    segments = {path.name.split(".")[0] for path in Path("index/segments").iterdir()}
    assert len(segments) == index.check().segments
    assert len(list(Path("index").glob("*.mdb"))) == 1


@pytest.mark.parametrize("stop", ["kill", CTRL_C])
def test_the_command_holds_the_lock_until_it_dies_and_takes_its_workers_along(
    complete, tmp_path, monkeypatch, stop
):
    index, stall = built("index", "plant"), draw(Path("stall.png"), 9)
    make_readers_faulty(tmp_path / "site", monkeypatch)
    command = [*COMMAND, "index", stall, "--index", "index"]
    group = {} if stop == "kill" else {"process_group": 0}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **group) as run:
        try:
            reader = psutil.Process(reader_of(stall)[0])
            with pytest.raises(StoreError, match=f"being written by process {run.pid} of "):
                index.compact()
            assert held(index) == complete
        finally:
            run.kill() if stop == "kill" else os.killpg(run.pid, signal.SIGINT)
        assert "Traceback" not in run.stderr.read()
    assert stop == "kill" or run.returncode == 130
    wait_until(lambda: has_ended(reader))
    assert add_inline(index, stall).added == ["stall.png"]


def test_a_long_drawing_resumes_at_its_page_and_shows_its_old_sheets_meanwhile(
    complete, monkeypatch
):
    monkeypatch.setattr(writer, "COMMIT_SECONDS", 0)
    index = built("index", "plant")
    draw(Path("plant/0.tif"), 5, pages=10)

    def interrupt(done, _):
        if done >= 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        add_inline(index, "plant", progress=interrupt)
    assert index.compact().unfinished == ["plant/0.tif"]
    assert held(index) == complete
    assert 1 <= add_inline(index, "plant").sheets <= 4
    assert held(index) == held(built("fresh", "plant"))
    assert not index.check().unfinished


@pytest.mark.skipif(ON_WINDOWS, reason="Windows has no limit on the size of a process's files")
def test_a_full_disk_loses_nothing_that_was_committed(complete):
    """A limit on the size of files makes writes fail as a full disk does, at each step in turn."""
    index = Index("index")
    source = """
import resource
from upkeep import Index, add_inline
from ridgefind import StoreError
from ridgefind.indexer import writer

writer.COMMIT_SECONDS = 0
add_inline(Index("index"), "plant/0.tif")
hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
for line in sys.stdin:
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(line), hard))
    try:
        add_inline(Index("index"), "plant")
        Index("index").compact()
        print("done", flush=True)
    except StoreError as error:
        print(error, flush=True)
"""
    shown = []
    with script(source, stdin=subprocess.PIPE) as run:
        for limit in np.geomspace(10, 10**7, 60).astype(int):
            print(limit, file=run.stdin, flush=True)
            if (answer := run.stdout.readline()) == "done\n":
                break
            assert answer.startswith("cannot write the index")
            index.check()
            shown.append(assert_whole_drawings(held(index), complete))
    assert shown == sorted(shown)
    assert len(set(shown)) > 1
    assert held(index) == complete
