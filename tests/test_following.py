"""The index follows its archive through links, moves and revisions, alone or in shards."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from upkeep import add_inline, built, draw, held, hits, needs_symlinks

from ridgefind import Index


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    folder = tmp_path / "old" / "work"
    for seed, name in enumerate(("a.png", "b.png", "unit/c.png", "unit/d.png")):
        draw(folder / "sheets" / name, seed)
    monkeypatch.chdir(folder)


def paths(index):
    return [sheet.path for sheet in index.sheets()]


def revise(path, seed):
    """Save a new revision as most programs do, to another file that then takes the name."""
    draw(Path("revision.png"), seed).replace(path)


def everything_in(folder):
    return sorted(Path(folder).iterdir())


@pytest.mark.parametrize("glob", [False, True])
@pytest.mark.parametrize("how", ["rename", "copy", "empty"])
def test_a_moved_archive_takes_its_revisions_and_deletions_along(how, glob):
    index = built(".index", everything_in("sheets") if glob else "sheets")
    if how == "rename":
        Path("sheets").rename("arch")
    else:
        shutil.copytree("sheets", "arch")
        shutil.rmtree("sheets")
    if how == "empty":
        Path("sheets").mkdir()
    revise("arch/a.png", 9)
    Path("arch/unit/c.png").unlink()
    report = add_inline(index, everything_in("arch") if glob else "arch")
    assert (report.removed, report.changed) == (["sheets/unit/c.png"], ["arch/a.png"])
    assert held(index) == held(built(".fresh", "arch"))
    assert index.omissions() == []


def test_a_renamed_archive_is_known_although_no_drawing_is_as_it_was():
    index = built("index", "sheets")
    Path("sheets").rename("arch")
    shutil.rmtree("arch/unit")
    Path("arch/b.png").unlink()
    revise("arch/a.png", 9)
    add_inline(index, "arch")
    assert held(index) == held(built("fresh", "arch"))


def test_part_of_a_moved_archive_brings_the_rest_to_their_new_paths():
    index = built("index", "sheets")
    Path("sheets").rename("arch")
    assert index.add("arch/unit").sheets == 0
    assert held(index) == held(built("fresh", "arch"))


def test_naming_the_old_place_too_counts_nothing_twice():
    index = built("index", "sheets")
    Path("sheets").rename("arch")
    index.add(["sheets", "arch"])
    assert held(index) == held(built("fresh", "arch"))


def test_a_copy_from_an_archive_that_is_offline_costs_it_no_other_drawing():
    index = built("index", "sheets")
    Path("local").mkdir()
    shutil.copy("sheets/a.png", "local")
    Path("sheets").rename("offline")
    assert not index.add("local").removed
    assert len(paths(index)) == 4


def test_a_glob_drops_what_it_can_no_longer_name():
    index = built("index", everything_in("sheets"))
    Path("sheets/a.png").unlink()
    draw(Path("sheets/a-rev-b.png"), 9)
    assert add_inline(index, Path("sheets").glob("*.png")).removed == ["sheets/a.png"]
    draw(Path("sheets/other/e.png"), 5)
    add_inline(index, everything_in("sheets"))
    shutil.rmtree("sheets/unit")
    Path("sheets/other/e.png").unlink()
    add_inline(index, everything_in("sheets"))
    assert paths(index) == ["sheets/a-rev-b.png", "sheets/b.png"]


@pytest.mark.parametrize("link", [os.link, pytest.param(os.symlink, marks=needs_symlinks)])
@pytest.mark.parametrize("order", [("sheets", "view"), ("view", "sheets")])
def test_a_folder_of_links_adds_nothing_and_takes_nothing(link, order):
    Path("view").mkdir()
    for name in ("a.png", "b.png"):
        link(Path("sheets", name).absolute(), Path("view", name))
    index, expected = Index("index"), held(built("fresh", "sheets"))
    for folder in order:
        add_inline(index, folder)
    assert held(index) == expected
    Path("view/a.png").unlink()
    assert not index.add("view").removed
    assert index.remove("view") == ["view/b.png"]
    assert held(index) == expected


def test_a_drawing_lives_on_under_its_other_hard_link():
    Path("view").mkdir()
    os.link("sheets/a.png", "view/a.png")
    os.link("sheets/b.png", "view/b.png")
    index = built("index", ["sheets", "view"])
    Path("sheets/a.png").unlink()
    revise("sheets/b.png", 9)
    assert add_inline(index, "sheets").moved == [("sheets/a.png", "view/a.png")]
    assert held(index) == held(built("fresh", ["sheets", "view"]))


@pytest.mark.parametrize("offline", [False, True])
def test_shards_count_a_drawing_once_at_two_paths_and_in_two_revisions(offline):
    built("first", "sheets")
    revise("sheets/b.png", 8)
    built("second", "sheets")
    Path("sheets").rename("arch")
    revise("arch/a.png", 9)
    expected = held(built("third", "arch"))
    if offline:
        Path("arch").rename("offline")
    for order in (("first", "second", "third"), ("third", "second", "first")):
        assert held(Index(*order)) == expected
    assert offline or Index("first", "second", "third").omissions() == []


def test_the_archive_path_names_no_folder_above_the_archive():
    def archive_paths(folder, *runs):
        for paths in runs:
            add_inline(Index(folder), paths)
        return [sheet.archive_path for sheet in Index(folder).sheets()]

    inside = ["a.png", "b.png", "unit/c.png", "unit/d.png"]
    named = [f"sheets/{name}" for name in inside]
    assert archive_paths("../../far", "sheets", "sheets/unit", "sheets/a.png") == named
    assert archive_paths("inner-first", "sheets/unit", "sheets") == named
    assert archive_paths("sheets/.ridgefind", "sheets") == inside
    assert archive_paths("files", "sheets/unit/c.png") == ["unit/c.png"]


def upheave(rng, root, links):
    """Do one thing to an archive, and give the folder in which it then lies."""
    files = sorted(path for path in root.rglob("*.png") if not path.is_symlink())
    old = files[rng.integers(len(files))]
    new = root / f"part-{rng.integers(3)}" / f"{rng.integers(10**6)}.png"
    new.parent.mkdir(exist_ok=True)
    seed = rng.integers(10**6)
    match rng.choice(["add", "revise", "edit", "move", "copy", "delete", "link", "part", "whole"]):
        case "add":
            draw(new, seed)
        case "revise":
            revise(old, seed)
        case "edit":
            draw(old, seed)
        case "move":
            old.rename(new)
        case "copy":
            shutil.copy(old, new)
        case "delete" if len(files) > 3:
            old.unlink()
        case "link" if links and seed % 2:
            new.symlink_to(os.path.relpath(old, new.parent))
        case "link":
            os.link(old, new)
        case "part":
            new.parent.rename(root / f"part-{seed}")
        case "whole":
            return root.rename(f"arch-{seed}")
    return root


@pytest.mark.parametrize("links", [False, pytest.param(True, marks=needs_symlinks)])
@pytest.mark.parametrize("seed", range(2))
def test_any_upheaval_ends_with_the_hits_of_a_fresh_build_in_one_index_or_in_shards(seed, links):
    rng, root = np.random.default_rng(seed), Path("sheets")
    index, shards = built("index", root), [built(f"shard-{n}", root) for n in range(2)]
    for turn in range(6):
        for _ in range(4):
            root = upheave(rng, root, links)
        add_inline(index, root)
        fresh = built(f"fresh-{turn}", root)
        assert held(index) == held(fresh)
        for shard in shards:  # each follows the archive, and then keeps a random part of it
            add_inline(shard, root)
        drawings = paths(fresh)
        owners = rng.integers(3, size=len(drawings))
        for number, shard in enumerate(shards):
            if others := [p for p, owner in zip(drawings, owners, strict=True) if owner == number]:
                shard.remove(others)
        assert held(Index("shard-0", "shard-1")) == held(fresh)
    assert index.check().sheets == len(drawings)
    assert hits(index) == hits(fresh) == hits(Index("shard-0", "shard-1"))
