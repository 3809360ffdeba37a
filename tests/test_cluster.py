"""A real Dask scheduler and two workers index and search as one machine does, though they die."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from upkeep import (
    TESTS,
    add_inline,
    built,
    draw,
    has_ended,
    held,
    hits,
    make_readers_faulty,
    reader_of,
    wait_until,
)

from ridgefind import Index, RidgefindError, StoreError
from ridgefind.engine.store import remote

distributed = pytest.importorskip("distributed")


@contextmanager
def dask(*arguments):
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--scheduler-file", Path("scheduler.json").absolute()]
    command += ["--dashboard-address", "127.0.0.1:0"]
    paths = os.pathsep.join([os.environ["PYTHONPATH"], str(TESTS)])
    options = {"cwd": "site", "env": os.environ | {"PYTHONPATH": paths}}
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """Its processes have another working folder than this one."""
    monkeypatch.chdir(tmp_path)
    draw(Path("plant/a.png"), 0)
    draw(Path("plant/set.tif"), 1, pages=12)
    make_readers_faulty(tmp_path / "site", monkeypatch)
    with ThreadPoolExecutor() as threads, ExitStack() as stack:
        scheduler = stack.enter_context(dask("scheduler", "--port", "0"))
        machines = [
            stack.enter_context(dask("worker", "--nthreads", "1", "--no-nanny")) for _ in range(2)
        ]
        with distributed.Client(scheduler_file="scheduler.json", timeout=600) as client:
            client.wait_for_workers(2)
            address = client.scheduler.address
        machines = [psutil.Process(each.pid) for each in machines]
        yield SimpleNamespace(
            address=address, scheduler=scheduler, machines=machines, start=threads.submit
        )


def test_indexing_gives_the_hits_of_a_local_run_though_a_machine_dies(cluster):
    stall = draw(Path("plant/stall.png"), 3)
    local = built("local", "plant")
    draw(Path("plant/crash.png"), 2)
    run = cluster.start(Index("index").add, "plant", scheduler=cluster.address)
    reader, machine = map(psutil.Process, reader_of(stall))
    cluster.machines.remove(machine)
    machine.kill()
    assert [failure.path for failure in run.result().failed] == ["plant/crash.png"]
    assert cluster.machines[0].children() == []
    assert held(Index("index")) == held(local)
    assert hits(Index("index")) == hits(local)
    wait_until(lambda: has_ended(reader))

    hang = draw(Path("hang.png"), 4)
    run = cluster.start(Index("index").add, hang, scheduler=cluster.address)
    reader_of(hang)
    cluster.scheduler.kill()
    with pytest.raises(RidgefindError, match="lost the Dask scheduler"):
        run.result()
    assert held(Index("index")) == held(local)


def listing(part):
    return os.getpid(), part.sheets()


def stall_once(part, mark):
    """The first worker to take the second shard says who it is, and waits to be killed."""
    if part.sheets()[0].path == "plant/b.png" and not mark.exists():
        mark.with_suffix(".new").write_text(str(os.getpid()))
        mark.with_suffix(".new").replace(mark)
        time.sleep(600)
    return part.sheets()


def test_a_search_is_complete_though_a_worker_dies_or_else_names_the_shard(cluster, monkeypatch):
    built("one", "plant")
    built("two", [draw(Path("plant/b.png"), 2), "plant/set.tif"])
    local, mark = Index("one", "two"), Path("mark").absolute()
    with Index("one", "two", scheduler=cluster.address) as index:
        snapshot = index.snapshot()
        (first, some), (second, others) = snapshot.map(listing)
        assert {first, second} == {machine.pid for machine in cluster.machines}
        assert [pid for pid, _ in snapshot.map(listing)] == [first, second]
        assert sorted(some + others, key=lambda each: (each.path, each.page)) == local.sheets()
        assert hits(index) == hits(local)

        add_inline(Index("two"), draw(Path("plant/c.png"), 3))
        assert snapshot.map(listing)[1][1] == others
        run = cluster.start(snapshot.map, stall_once, mark)
        wait_until(mark.exists)
        psutil.Process(int(mark.read_text())).kill()
        assert run.result() == [some, others]
        assert hits(index) == hits(local)

        Index("two").remove("plant/b.png")
        with pytest.raises(StoreError, match=r"two is not the same on its worker"):
            snapshot.map(listing)
        monkeypatch.setattr(remote, "_DESERTED_SECONDS", 0.5)
        psutil.Process(first).kill()
        with pytest.raises(
            RidgefindError, match=r"one was not searched: the cluster has no worker"
        ):
            index.snapshot().map(listing)
