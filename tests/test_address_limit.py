"""An index works where a process's address space is limited, as by `ulimit -v`."""

import os
import shutil

import pytest
from commands import records, run
from upkeep import add_inline, built, draw, held

from ridgefind import Index
from ridgefind.engine.store.head import read_head
from ridgefind.indexer import transaction, writer

LIMIT = 12_000_000 << 10
SHARDS = 20


def limited(*arguments, cwd):
    """The command under the limit. Each thread reserves space too, so two cores are used."""

    import resource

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


def test_a_catalog_moves_to_a_larger_file_while_a_reader_keeps_the_old(tmp_path, monkeypatch):
    monkeypatch.setattr(transaction, "FIRST_ROOM", 32 << 10)
    monkeypatch.setattr(writer, "COMMIT_SECONDS", 0)
    index = built(tmp_path / "index", draw(tmp_path / "plant/a.png", 0))
    reader, before, first = Index(tmp_path / "index"), held(index), read_head(tmp_path / "index")
    snapshot = reader.snapshot()
    reader.snapshot = lambda: snapshot
    draw(tmp_path / "plant/set.tif", 1, pages=8)
    add_inline(index, tmp_path / "plant")
    assert read_head(tmp_path / "index").room > first.room
    assert snapshot.stale
    assert held(reader) == before
    assert index.check().sheets == 9
    assert held(index) == held(built(tmp_path / "fresh", tmp_path / "plant"))
