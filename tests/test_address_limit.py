"""An index works where a process's address space is limited, as by `ulimit -v`."""

import gc
import os
import resource
import shutil

import pytest
from commands import records, run
from upkeep import built, draw, held

from ridgefind import Index, StoreError
from ridgefind.engine.store import environment

LIMIT = 12_000_000 << 10
SHARDS = 20


def limited(*arguments, cwd):
    """The command under the limit. Each thread reserves space too, so two cores are used."""

    def restrict():
        resource.setrlimit(resource.RLIMIT_AS, (LIMIT, LIMIT))
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

    result = run(*arguments, cwd=cwd, preexec_fn=restrict)
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux enforces the limit")
def test_an_index_grows_and_many_shards_open_under_a_limit(tmp_path):
    draw(tmp_path / "plant/a.png", 0)
    built(tmp_path / "index", tmp_path / "plant")
    draw(tmp_path / "plant/b.png", 1)
    limited("index", "plant", "--index", "index", cwd=tmp_path)
    limited("compact", "--index", "index", cwd=tmp_path)
    shards = [shutil.copytree(tmp_path / "index", tmp_path / f"shard-{n}") for n in range(SHARDS)]
    options = [f"--index={shard}" for shard in shards]
    found = records(limited("similar", "plant/b.png", "--json", *options, cwd=tmp_path))
    assert [each["path"] for each in found] == ["plant/b.png", "plant/a.png"]


def test_a_catalog_that_outgrows_its_room_says_so_and_resumes(tmp_path, monkeypatch):
    draw(tmp_path / "plant/set.tif", 1, pages=8)
    with monkeypatch.context() as patch:
        patch.setattr(environment, "_address_limit", lambda: 0)
        patch.setattr(environment, "_LEAST_ROOM_BYTES", 32 << 10)
        with pytest.raises(StoreError, match=r"outgrown .* run again"):
            built(tmp_path / "index", tmp_path / "plant")
    gc.collect()  # the error's traceback holds the catalog open
    built(tmp_path / "index", tmp_path / "plant")
    built(tmp_path / "fresh", tmp_path / "plant")
    assert held(Index(tmp_path / "index")) == held(Index(tmp_path / "fresh"))
