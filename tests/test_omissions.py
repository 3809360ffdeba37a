"""An index says what a count leaves out, and holds only a reader's refusal against a file."""

import os
import shutil
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import ezdxf
import pytest
from commands import invoke
from upkeep import add_inline, built, draw, held

from ridgefind import Index, OptionError, StoreError
from ridgefind.engine.sheets.sheet import Label
from ridgefind.engine.store import drawing, omissions
from ridgefind.engine.store.labels import pack_labels
from ridgefind.engine.store.vocabulary import Vocabulary
from ridgefind.indexer import extract, writer


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("a.png", "b.png", "unit/c.png", "unit/d.png")):
        draw(Path("plant", name), seed)


def kinds(index):
    return {each.path: each.kind for each in index.omissions()}


def test_each_kind_is_named_until_it_is_mended():
    Path("plant/bad.pdf").write_text("no drawing")
    Path("plant/old.dgn").write_text("no reader")
    index = built("index", "plant")
    draw(Path("plant/a.png"), 9)
    os.utime("plant/b.png", (0, 0))
    shutil.rmtree("plant/unit")
    assert kinds(index) == {
        "plant/bad.pdf": "failed",
        "plant/old.dgn": "unsupported",
        "plant/a.png": "changed",
        "plant/unit": "missing",
    }
    Path("plant/bad.pdf").unlink()
    index.remove("plant/old.dgn")
    assert "unsupported" not in kinds(index).values()
    Path("plant/old.dgn").unlink()
    add_inline(index, "plant")
    assert index.omissions() == []


def test_an_interrupted_run_leaves_word_of_what_it_did_not_reach(monkeypatch):
    monkeypatch.setattr(writer, "COMMIT_SECONDS", 0)

    def interrupt(done, _):
        if done:
            raise KeyboardInterrupt

    index = Index("index")
    with pytest.raises(KeyboardInterrupt):
        add_inline(index, "plant", progress=interrupt)
    assert len(index.sheets()) == 1
    assert list(kinds(index).values()) == ["unread"] * 3
    add_inline(index, "plant")
    assert index.omissions() == []


def test_a_disk_that_hangs_is_not_waited_for(monkeypatch):
    index, over = built("index", "plant"), threading.Event()
    monkeypatch.setattr(omissions, "_LOOKING_SECONDS", 0.01)
    monkeypatch.setattr(drawing, "stamp_at", lambda path: over.wait() and None)
    try:
        assert kinds(index) == {"plant": "unchecked"}
    finally:
        over.set()


@pytest.mark.parametrize("fault", [PermissionError(13, "Read-only"), ImportError("x"), KeyError(1)])
def test_our_own_fault_is_named_and_tried_again(monkeypatch, fault):
    def fail(*_, **__):
        raise fault

    with monkeypatch.context() as patch:
        patch.setattr(extract, "describe", fail)
        index = built("index", "plant")
    assert list(kinds(index).values()) == ["failed"] * 4
    assert len(index.info().failed) == 4
    assert len(add_inline(index, "plant").added) == 4
    assert index.omissions() == []


@pytest.mark.parametrize("harm", ["none", "head", "catalog", "segments", "all but saved work"])
def test_a_rebuild_keeps_the_users_work(harm):
    expected = held(built("index", "plant"))
    Path("index/queries").mkdir()
    Path("index/queries/mine.json").write_text("{}")
    if harm in ("segments", "all but saved work"):
        shutil.rmtree("index/segments")
    if harm in ("head", "all but saved work"):
        Path("index/index.json").unlink()
    if harm == "catalog":
        Path("index/catalog-0.mdb").write_bytes(b"junk" * 5000)
    index = built("index", "plant", rebuild=harm != "all but saved work")
    assert held(index) == expected
    assert index.check().segments == len(list(Path("index/segments").glob("*.ink")))
    assert Path("index/queries/mine.json").read_text() == "{}"


def test_a_rebuild_from_drawings_that_are_offline_is_refused():
    expected = held(built("index", "plant"))
    Path("share").mkdir()
    for paths in ("share", ["plant", "share"], ["plant", "gone"]):
        with pytest.raises(OptionError, match="left as it is"):
            Index("index").add(paths, rebuild=True)
    assert held(Index("index")) == expected


@pytest.mark.parametrize("own", ["segments/road.txt", "index.json"])
def test_a_users_own_folder_is_never_called_a_damaged_index(own):
    Path("mine/segments").mkdir(parents=True)
    Path("mine", own).write_text('{"format": "mine"}')
    assert "no index at" in invoke("info", "--index", "mine").stderr
    for rebuild in (False, True):
        with pytest.raises(StoreError, match="not an index and not empty"):
            Index("mine").add("plant", rebuild=rebuild)
    assert Path("mine", own).read_text() == '{"format": "mine"}'
    assert len(list(Path("mine").rglob("*"))) == 2


def test_lettering_is_added_from_stored_ink_once_and_kept_for_revisions(monkeypatch):
    def add_lettering(labels, layers, size):
        return pack_labels([Label("TAG-7", (0, 0, *size))])

    reader = SimpleNamespace(require_ocr=lambda: None, add_lettering=add_lettering)
    monkeypatch.setitem(sys.modules, "ridgefind.engine.text.ocr", reader)
    index = built("index", "plant")
    report = add_inline(index, "plant/unit", ocr=True)
    assert (report.sheets, report.lettered) == (0, 2)
    assert add_inline(index, "plant/unit", ocr=True).lettered == 0
    draw(Path("plant/unit/c.png"), 9)
    assert add_inline(index, "plant").lettered == 1
    snapshot = index.snapshot()
    assert [sheet.ocr for sheet in snapshot.sheets()] == [False, False, True, True]
    tagged = [
        snapshot.sheet(id).path
        for words, ids, visible in snapshot.vocabularies()
        for id in ids[visible & Vocabulary(words).sheets_with(["7"])]
    ]
    assert sorted(tagged) == ["plant/unit/c.png", "plant/unit/d.png"]


def test_a_drawing_is_read_again_when_its_external_reference_comes_or_changes():
    def write_grid(radius):
        grid = ezdxf.new()
        grid.modelspace().add_circle((50, 50), radius)
        grid.saveas("shared/grid.dxf")

    host = ezdxf.new()
    host.add_xref_def("../shared/grid.dxf", "grid")
    host.modelspace().add_blockref("grid", (0, 0))
    host.modelspace().add_lwpolyline([(0, 0), (100, 0), (100, 100)])
    host.saveas("plant/host.dxf")
    Path("shared").mkdir()
    write_grid(20)
    index = built("index", "plant")
    assert index.omissions() == [("plant/host.dxf", "undrawn", "not drawn: ../shared/grid.dxf")]
    assert add_inline(index, ["plant", "shared"]).changed == ["plant/host.dxf"]
    assert index.omissions() == []
    assert not add_inline(index, "plant").changed
    write_grid(30.5)
    assert kinds(index) == {"plant/host.dxf": "changed", "shared/grid.dxf": "changed"}
    add_inline(index, ["plant", "shared"])
    assert held(index) == held(built("fresh", ["plant", "shared"]))
