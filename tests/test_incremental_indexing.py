"""Indexing again does only what changed, and ends where a fresh build would."""

import os
import shutil

import numpy as np
import pytest
from upkeep import add_inline, built, draw, held, hits, model, script

from ridgefind import Index, OptionError, StoreError
from ridgefind.indexer import crawl, segments, writer


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("a.png", "b.png", "sub/c.png")):
        draw(tmp_path / "plant" / name, seed)
    draw(tmp_path / "plant/set.tif", 3, pages=3)
    return tmp_path


def paths(index):
    return sorted({sheet.path for sheet in index.sheets()})


def test_a_second_run_reports_each_kind_of_change(here):
    index = built("index", "plant")
    draw(here / "plant/new.png", 4)
    draw(here / "plant/a.png", 5)
    (here / "plant/set.tif").rename("plant/sub/renamed.tif")
    (here / "plant/sub/c.png").unlink()
    (here / "plant/empty.pdf").touch()
    os.utime("plant/b.png", (0, 0))
    report = add_inline(index, "plant")
    assert (report.added, report.changed) == (["plant/new.png"], ["plant/a.png"])
    assert report.moved == [("plant/set.tif", "plant/sub/renamed.tif")]
    assert report.removed == ["plant/sub/c.png"]
    assert report.failed == [("plant/empty.pdf", "the file is empty")]
    assert (report.unchanged, report.sheets) == (1, 2)
    assert held(index) == held(built("fresh", "plant"))


@pytest.mark.skipif(os.name == "nt", reason="Windows does not say when a file's status changed")
def test_a_change_that_keeps_the_size_and_the_date_is_seen(here):
    drawing = draw(here / "plant/a.bmp", 0)
    index, before = built("index", "plant"), drawing.stat()
    os.utime(draw(drawing, 1), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert drawing.stat().st_size == before.st_size
    assert not index.snapshot().unchanged(drawing)
    assert add_inline(index, "plant").changed == ["plant/a.bmp"]
    assert index.snapshot().unchanged(drawing)


def test_an_unchanged_run_reads_nothing_writes_nothing_and_loads_no_engine(here):
    snapshot = built("index", "plant").snapshot()
    source = """
import ridgefind
opened = []
sys.addaudithook(lambda event, args: event == "open" and opened.append(str(args[0])))
report = ridgefind.Index("index").add("plant")
print(report.unchanged, {"faiss", "numba", "cv2"} & set(sys.modules))
print([name for name in opened if name.endswith((".png", ".tif"))])
"""
    assert script(source).communicate()[0].split() == ["4", "set()", "[]"]
    assert not snapshot.stale


def test_a_failure_is_named_each_time_but_read_once(here):
    (here / "plant/a.png").write_bytes((here / "plant/a.png").read_bytes()[:200])
    index = built("index", "plant")
    assert [failure.path for failure in index.info().failed] == ["plant/a.png"]
    assert "unchanged since it failed" in index.add("plant").failed[0].cause
    assert "unchanged" not in add_inline(index, "plant", retry=True).failed[0].cause
    draw(here / "plant/a.png", 0)
    assert add_inline(index, "plant").added == ["plant/a.png"]
    assert not index.info().failed


def test_a_drawing_that_changes_under_its_reader_keeps_its_old_sheets(here):
    index = built("index", "plant")
    before = held(index)
    drawing = draw(here / "plant/set.tif", 6, pages=8)

    def meddle(done, _):
        if done == 1:
            draw(drawing, 7, pages=8)

    assert "changed while" in add_inline(index, "plant", progress=meddle).failed[0].cause
    assert held(index) == before


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_unreachable_folder_is_not_taken_for_a_deleted_one(here, mount_point_stays):
    index = built("index", "plant")
    before = held(index)
    (here / "plant").rename("away")
    if mount_point_stays:
        (here / "plant").mkdir()
    report = index.add("plant")
    assert [failure.path for failure in report.unreachable] == ["plant"]
    assert held(index) == before
    assert len(index.remove("plant")) == 4
    assert not index.sheets()


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_a_share_mounted_inside_the_archive_may_go_away(here, monkeypatch, mount_point_stays):
    stamp_of, share = crawl.stamp_of, (here / "plant/sub/c.png").stat().st_ino
    with monkeypatch.context() as patch:
        patch.setattr(
            crawl, "stamp_of", lambda s: stamp_of(s)._replace(device=s.st_dev + (s.st_ino == share))
        )
        index = built("index", "plant")
    shutil.rmtree("plant/sub")
    if mount_point_stays:
        (here / "plant/sub").mkdir()
    assert [failure.path for failure in index.add("plant").unreachable] == ["plant/sub"]
    assert "plant/sub/c.png" in paths(index)


def test_a_folder_that_cannot_be_listed_keeps_its_drawings(here, monkeypatch):
    index, scandir = built("index", "plant"), os.scandir

    def refuse(path):
        if str(path).endswith("sub"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    report = index.add("plant")
    assert report.unreachable[0].cause.startswith("permission denied")
    assert not report.removed


def test_only_what_lies_under_the_given_paths_is_removed(here):
    index = built("index", "plant")
    draw(here / "plant-2/d.png", 8)
    (here / "plant/a.png").unlink()
    shutil.rmtree("plant/sub")
    assert not add_inline(index, "plant-2").removed
    assert index.add("plant").removed == ["plant/a.png", "plant/sub/c.png"]
    with pytest.raises(OptionError, match="not in the index"):
        index.remove(["plant-2", "plan"])
    assert index.remove("plant") == ["plant/b.png", "plant/set.tif"]
    assert paths(index) == ["plant-2/d.png"]


def test_a_renamed_archive_is_not_read_again(here):
    index = built("index", "plant")
    (here / "plant").rename("works")
    report = index.add("works")
    assert (len(report.moved), report.sheets, len(index.sheets())) == (4, 0, 6)


def test_an_archive_and_its_index_move_together(here, monkeypatch):
    before = held(built("plant/.ridgefind", "plant"))
    shutil.copytree("plant", "disk/plant")
    shutil.rmtree("plant")
    monkeypatch.chdir("disk")
    index = Index("plant/.ridgefind")
    assert held(index) == before
    assert index.add("plant").unchanged == 4
    assert held(index) == before


def test_an_index_that_moves_alone_still_finds_its_drawings(here):
    before = held(built("index", "plant"))
    (here / "far/off").mkdir(parents=True)
    index = Index((here / "index").rename("far/off/index"))
    assert held(index) == before
    assert index.snapshot().find("plant/set.tif", 3).page == 3
    assert index.add("plant").unchanged == 4
    assert held(index) == before


def test_search_needs_no_originals(here):
    index = built("index", "plant")
    before = hits(index)
    shutil.rmtree("plant")
    assert before
    assert hits(Index("index")) == before


def test_whole_only_sheets_are_counted_upgraded_and_never_downgraded(here):
    index = built("index", "plant", whole_only=True)
    assert index.snapshot().whole_only == 6
    assert len(add_inline(index, "plant").changed) == 4
    draw(here / "plant/a.png", 9)
    assert add_inline(index, "plant", whole_only=True).unchanged == 3
    assert held(index) == held(built("fresh", "plant"))
    assert index.snapshot().whole_only == 0


def test_shards_give_the_hits_of_one_index_even_where_they_overlap(here):
    shutil.copy("plant/a.png", "plant/copy.png")
    built("one", ["plant/sub", "plant/a.png", "plant/set.tif"])
    built("two", ["plant/b.png", "plant/copy.png", "plant/set.tif"])
    shards, whole = Index("one", "two", "one"), built("whole", "plant")
    assert held(shards) == held(whole)
    assert hits(shards) == hits(whole)
    with pytest.raises(OptionError, match="one index at a time"):
        shards.add("plant")


def test_a_snapshot_outlives_changes_merges_compaction_and_its_own_closing(here):
    reader, index = Index("index"), built("index", "plant")
    snapshot, before = reader.snapshot(), held(Index("index"))
    reader.snapshot = lambda: snapshot
    for seed in range(10, 14):
        draw(here / "plant/set.tif", seed, pages=3)
        add_inline(index, "plant")
    assert snapshot.stale
    assert held(reader) == before
    layers = snapshot.layers(snapshot.find("plant/set.tif", 1).id)
    ink = layers.ink()
    snapshot.close()
    draw(here / "plant/set.tif", 20, pages=9)
    add_inline(index, "plant")
    current = index.snapshot()
    Index("index").compact()
    assert current.stale
    assert (layers.ink() == ink).all()


def test_compact_gives_back_the_room(here):
    draw(here / "plant/long.tif", 0, pages=30)
    index = built("index", "plant")
    (here / "index/queries").mkdir()
    (here / "plant/long.tif").unlink()
    index.add("plant")
    before, after, fresh = index.info(), index.compact(), built("fresh", "plant")
    assert after.bytes < before.bytes
    assert after.bytes <= fresh.info().bytes
    assert (after.deleted, after.segments) == (0, 1)
    assert held(index) == held(fresh)
    assert (here / "index/queries").exists()


def test_growing_file_by_file_leaves_few_segments(here):
    index = Index("index")
    for seed in range(24):
        add_inline(index, draw(here / f"grown/{seed}.png", seed))
        assert index.info().segments <= 4
    assert hits(index) == hits(built("fresh", "grown"))


def test_a_folder_with_other_files_is_not_made_an_index(here):
    with pytest.raises(StoreError, match="not an index and not empty"):
        Index("plant").add("plant")
    with pytest.raises(OptionError, match="plnat: no such file"):
        Index("index").add("plnat")
    assert not (here / "index").exists()


def change_something(rng, folder, index):
    files = sorted(folder.rglob("*.tif"))
    old, new = files[rng.integers(len(files))], folder / f"{rng.integers(3)}/{rng.integers(9)}.tif"
    new.parent.mkdir(exist_ok=True)
    match rng.choice(["draw", "draw", "draw", "change", "move", "copy", "delete", "spoil", "keep"]):
        case "draw":
            draw(new, rng.integers(10**6), rng.integers(1, 5))
        case "change":
            draw(old, rng.integers(10**6), rng.integers(1, 3))
        case "move":
            old.replace(new)
        case "copy":
            new.write_bytes(old.read_bytes())
        case "delete" if len(files) > 1:
            old.unlink()
        case "spoil":
            old.write_bytes(b"II*\0")
        case "keep" if index.sheets():
            index.remove(index.sheets()[0].path)
            if rng.random() < 0.5:
                index.compact()


@pytest.mark.parametrize("seed", range(2))
def test_any_history_ends_with_the_hits_of_a_fresh_build(here, monkeypatch, seed):
    rng, index = np.random.default_rng(seed), Index("index")
    for number in range(10):
        draw(here / f"plant/first/{number}.tif", rng.integers(10**6), pages=2)
    with monkeypatch.context() as patch:
        patch.setattr(writer, "COMMIT_BYTES", 40_000)
        patch.setattr(segments, "FULL_BYTES", 150_000)
        add_inline(index, "plant")
        for _ in range(15):
            for _ in range(3):
                change_something(rng, here / "plant", index)
            add_inline(index, "plant")
            index.check()
    fresh = built("fresh", "plant")
    assert held(index) == held(fresh)
    found, expected = hits(index), hits(fresh)
    assert len(expected) > 50
    assert found == expected
    assert index.search(model("lamp"), top=7).hits == fresh.search(model("lamp"), top=7).hits


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows does not fork")
def test_a_forked_child_searches_and_leaves_its_parents_snapshot_whole(here):
    built("index", "plant")
    source = """
import faulthandler, os
from pathlib import Path
from upkeep import Index, add_inline, draw, held, hits, model
from ridgefind import Library

def answers():
    return hits(index), Library(index).similar(model("lamp"))

index = Index("index")
before, sheets, snapshot = answers(), held(index), index.snapshot()
if not (child := os.fork()):
    faulthandler.dump_traceback_later(100, exit=True)
    same = answers() == before
    for seed in range(5):
        add_inline(Index("index"), draw(Path("plant/set.tif"), seed, pages=3))
    os._exit(0 if same else 1)
index.snapshot = lambda: snapshot
print(os.waitpid(child, 0)[1], held(index) == sheets)
"""
    threaded = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    assert script(source, env=threaded).communicate()[0].split() == ["0", "True"]
