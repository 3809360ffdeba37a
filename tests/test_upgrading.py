"""An index of an earlier release upgrades itself from its ink, and no kill can harm it."""

import json
import os
import shutil
import subprocess
import zlib
from contextlib import nullcontext
from pathlib import Path

import pytest
from upkeep import InlinePool, add_inline, built, draw, held, script

from ridgefind import Index, StoreError
from ridgefind import index as api
from ridgefind.engine.store.head import DESCRIPTORS, FORMAT, read_head
from ridgefind.indexer import extract, pool, writer

FROZEN = Path(__file__).parent / "frozen/format-1/index"
# The checksum of each frozen sheet's ink, by shape, as the release that wrote it unpacks it.
INKS = {(2481, 3508): 1781344855, (93, 74): 1286806875, (79, 103): 1229106991, (98, 70): 1293198483}
# Dies, as under a kill, just before the given one of the calls that change the disk.
DYING = """
import itertools, os
from upkeep import Index, InlinePool, pool
from ridgefind.indexer import transaction, writer

pool.open_pool, writer.COMMIT_SECONDS, transaction.FIRST_ROOM = InlinePool, 0, 1 << 15
steps = itertools.count()

def mortal(call):
    return lambda *given: os._exit(9) if next(steps) == int(sys.argv[1]) else call(*given)

os.replace, os.unlink, transaction._apply = map(mortal, (os.replace, os.unlink, transaction._apply))
Index("index").sheets()
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pool, "open_pool", InlinePool)


def files(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {
        path.relative_to(folder): path.read_bytes() for path in found if "lock" not in path.name
    }


def age(folder):
    """Make an index say that it has the descriptors before this release's."""
    head = read_head(Path(folder))._replace(descriptors=DESCRIPTORS - 1)
    Path(folder, "index.json").write_text(json.dumps(head._asdict()))


def test_format_1_keeps_its_ink_text_failures_and_saved_work(monkeypatch):
    shutil.copytree(FROZEN, "index")
    steps = []
    monkeypatch.setattr(api, "_watcher", lambda _: nullcontext(lambda *step: steps.append(step)))
    index = Index("index")
    snapshot = index.snapshot()
    assert steps == [(done, 4) for done in range(5)]
    sheet = snapshot.find("sheets/plant-01.pdf", 1)
    assert (sheet.archive_path, len(snapshot.labels(sheet.id).texts)) == ("sheets/plant-01.pdf", 97)
    assert index.check().failed == [("sheets/empty.png", "the file is empty")]
    assert files("index/queries") == files(FROZEN / "queries")
    assert not files("index/segments").keys() & files(FROZEN / "segments").keys()
    assert len(list(Path("index").glob("*.mdb"))) == 1


def test_the_decoder_gives_the_ink_that_format_1_stored(monkeypatch):
    shutil.copytree(FROZEN, "index")
    inks, describe = {}, extract.describe

    def noting(sheet, **options):
        inks[sheet.ink.shape] = zlib.crc32(sheet.ink.tobytes())
        return describe(sheet, **options)

    monkeypatch.setattr(extract, "describe", noting)
    Index("index").sheets()
    assert inks == INKS


def test_the_next_run_reads_the_drawings_of_format_1_again():
    shutil.copytree(FROZEN, "index")
    shutil.copytree(FROZEN.parent / "examples", "symbols")
    index = Index("index")
    report = add_inline(index, "symbols")
    assert (len(report.changed), report.removed) == (3, [])
    assert add_inline(index, "symbols").unchanged == 3
    assert len(index.sheets()) == 4


def test_new_descriptors_are_made_from_the_stored_ink_and_an_interruption_resumes(monkeypatch):
    monkeypatch.setattr(writer, "COMMIT_SECONDS", 0)
    draw(Path("plant/set.tif"), 0, pages=5)
    Path("plant/old.dgn").touch()
    with built("index", "plant") as index:
        expected, omitted = held(index), index.omissions()
    age("index")
    Path("plant").rename("offline")
    steps = []

    def progress(done, _):
        steps.append(done)
        if steps == [0, 1, 2, 3]:
            raise KeyboardInterrupt

    monkeypatch.setattr(api, "_watcher", lambda _: nullcontext(progress))
    with pytest.raises(KeyboardInterrupt):
        index.sheets()
    assert held(index) == expected
    assert steps == [0, 1, 2, 3, 3, 4, 5]
    Path("offline").rename("plant")
    assert index.omissions() == omitted
    assert add_inline(index, "plant").unchanged == 1


def test_a_kill_at_any_step_loses_nothing():
    expected, kills = held(Index(shutil.copytree(FROZEN, "whole"))), 0
    for step in (1, 2, 6, 13, 24, 40):
        shutil.rmtree("index", ignore_errors=True)
        shutil.copytree(FROZEN, "index")
        with script(DYING, step, stderr=subprocess.DEVNULL) as run:
            kills += run.wait() == 9
        if read_head(Path("index")).format < FORMAT:
            assert files(FROZEN).items() <= files("index").items()
        with Index("index") as index:
            assert held(index) == expected
            index.check()
    assert kills >= 4


def test_a_fault_or_a_read_only_folder_leaves_format_1_as_it_was(monkeypatch):
    shutil.copytree(FROZEN, "index")
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)
        with pytest.raises(StoreError, match=r"read-only; .* copy it"):
            Index("index").sheets()
    assert files("index") == files(FROZEN)
    monkeypatch.setattr(extract, "describe", lambda *_, **__: 1 / 0)
    with pytest.raises(StoreError, match="could not be upgraded, and is as it was"):
        Index("index").sheets()
    assert files(FROZEN).items() <= files("index").items()
