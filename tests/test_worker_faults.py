"""A reader that crashes, hangs or hoards memory costs only its file, here or on a cluster."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest
from upkeep import built, draw, held, hits, make_readers_faulty, reader_of, wait_until

from ridgefind import Index, RidgefindError


@pytest.fixture(autouse=True)
def good(tmp_path, monkeypatch):
    """An index of the drawings that are sound. Building it also compiles, outside any limit."""
    monkeypatch.chdir(tmp_path)
    draw(Path("plant/noisy.png"), 0)
    draw(Path("plant/set.tif"), 1, pages=12)
    make_readers_faulty(tmp_path / "site", monkeypatch)
    return built("good", "plant")


def test_crashes_and_hoarding_cost_only_their_file(good, capfd):
    for name in ("crash", "greedy"):
        draw(Path(f"plant/{name}.png"), 2)
    before, index = psutil.Process().children(), Index("index")
    report = index.add("plant", workers=2, memory_limit=900)
    assert dict(report.failed) == {
        "plant/crash.png": "crashed its reader (segmentation fault)",
        "plant/greedy.png": "needed more than the limit of 900 MB of memory",
    }
    assert held(index) == held(good)
    assert psutil.Process().children() == before
    assert capfd.readouterr() == ("", "")


def test_a_hang_is_cut_short():
    report = Index("index").add(draw(Path("hang.png"), 2), time_limit=0.5)
    assert report.failed == [("hang.png", "took more than the limit of 0.5 s for one sheet")]


def test_a_worker_killed_from_outside_costs_nothing():
    assert Index("index").add(draw(Path("unlucky.png"), 2)).added == ["unlucky.png"]


def test_a_worker_that_cannot_start_is_not_blamed_on_the_files():
    Path("site/cv2.py").write_text("raise ImportError('no libGL')")
    with pytest.raises(RidgefindError, match="could not start: ImportError: no libGL"):
        Index("index").add("plant", workers=1)
    assert not Index("index").info().failed


def test_a_script_needs_no_main_guard():
    Path("job.py").write_text("import ridgefind\nprint(ridgefind.Index().add('plant').sheets)")
    assert subprocess.check_output([sys.executable, "job.py"], text=True) == "13\n"


@contextmanager
def dask(*arguments):
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--scheduler-file", "scheduler.json", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_cluster_gives_the_hits_of_a_local_run_though_a_machine_dies():
    distributed = pytest.importorskip("distributed")
    stall = draw(Path("plant/stall.png"), 3)
    local = built("local", "plant")
    draw(Path("plant/crash.png"), 2)
    with ThreadPoolExecutor() as threads, ExitStack() as stack:
        scheduler = stack.enter_context(dask("scheduler", "--port", "0"))
        machines = [
            stack.enter_context(dask("worker", "--nthreads", "1", "--no-nanny")) for _ in range(2)
        ]
        with distributed.Client(scheduler_file="scheduler.json", timeout=600) as client:
            client.wait_for_workers(2)
            address = client.scheduler.address
        run = threads.submit(Index("index").add, "plant", scheduler=address)
        reader, machine = reader_of(stall)
        assert machine in [each.pid for each in machines]
        orphan = psutil.Process(reader)
        os.kill(machine, signal.SIGKILL)
        assert [failure.path for failure in run.result().failed] == ["plant/crash.png"]
        assert held(Index("index")) == held(local)
        assert hits(Index("index")) == hits(local)
        wait_until(lambda: not orphan.is_running() or orphan.status() == psutil.STATUS_ZOMBIE)

        hang = draw(Path("hang.png"), 4)
        run = threads.submit(Index("index").add, hang, scheduler=address)
        reader_of(hang)
        scheduler.kill()
        with pytest.raises(RidgefindError, match="lost the Dask scheduler"):
            run.result()
    assert held(Index("index")) == held(local)
