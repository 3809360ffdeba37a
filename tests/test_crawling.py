"""Each drawing under a folder is indexed once, whatever its name and however it is linked."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from upkeep import COMMAND, add_inline, built, draw, needs_symlinks

ON_WINDOWS = sys.platform == "win32"
NAMES = ["UPPER.PNG", "two words [rev 2] (old).png", "Größe/schéma.png", "図面/чертёж.tif"]
if not ON_WINDOWS:  # which allows none of these
    NAMES += [
        os.fsdecode(b"caf\xe9/\xff\xfe.png"),
        "-dash\nnewline\x1b[31m.png",
        "/".join(["long" * 50] * 4) + ".png",
    ]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def paths(index):
    return [sheet.path for sheet in index.sheets()]


def command(*arguments):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, check=False)


def test_odd_names_come_back_as_they_can_be_opened():
    for name in NAMES:
        draw(Path("plant", name), 0)
    index = built("索引 é" if ON_WINDOWS else os.fsdecode(b"\xe9 ind\xc3\xa9x"), "plant")
    assert paths(index) == sorted(f"plant/{name}" for name in NAMES)
    assert all(index.snapshot().find(path, 1) for path in paths(index))
    assert index.add("plant").unchanged == len(NAMES)
    assert index.compact().sheets == len(NAMES)


@needs_symlinks
def test_links_are_followed_but_nothing_is_taken_twice():
    draw(Path("plant/real/a.png"), 0)
    draw(Path("elsewhere/b.png"), 1)
    links = {"real/up": "..", "alias": "real", "again.png": "real/a.png", "out": "../elsewhere"}
    for name, target in (links | {"self": "self", "stray": "nowhere"}).items():
        Path("plant", name).symlink_to(target)
    index = built("index", ["plant", "plant/real", "./plant/alias/a.png"])
    assert paths(index) == ["plant/out/b.png", "plant/real/a.png"]
    assert not index.add("plant").skipped
    draw(Path("elsewhere/b.png"), 2)
    add_inline(index, "elsewhere")
    assert paths(index) == ["elsewhere/b.png", "plant/real/a.png"]


@needs_symlinks
def test_a_link_to_a_share_that_is_away_keeps_its_drawings():
    draw(Path("share/a.png"), 0)
    Path("plant").mkdir()
    Path("plant/share").symlink_to("../share")
    index = built("index", "plant")
    Path("share").rename("away")
    assert [failure.path for failure in index.add("plant").unreachable] == ["plant/share"]
    assert paths(index) == ["plant/share/a.png"]


def test_hidden_and_marked_folders_are_indexed_only_when_named():
    for name in ("a.png", "._a.png", ".snapshot/a.png", "marked/a.png"):
        draw(Path("plant", name), 0)
    Path("plant/marked/.noindex").touch()
    index = built("index", "plant")
    assert paths(index) == ["plant/a.png"]
    add_inline(index, "plant/.snapshot")
    assert not index.add("plant").removed
    assert add_inline(index, "plant/marked").added == ["plant/marked/a.png"]


@pytest.mark.skipif(ON_WINDOWS, reason="it makes a pipe, and names that Windows does not allow")
def test_the_commands_name_what_they_skip_and_say_so_in_their_status():
    for name in NAMES:
        draw(Path("plant", name), 0)
    for name in ("old.DGN", "older.dgn", "notes.txt", "\x1b[2Jbad.pdf"):
        Path("plant", name).write_text("no drawing")
    os.mkfifo("plant/pipe.png")
    done = command("index", "plant", "--workers", "1")
    assert done.returncode == 3
    assert "7 added, 1 failed, 2 unsupported, 1 unreachable" in done.stdout
    for words in ("as DXF or PDF (2 files)", "old.DGN", "bad.pdf: ", "pipe.png: not a regular"):
        assert words in done.stderr
    assert "\x1b" not in done.stderr
    assert "notes" not in done.stderr
    again = command("index", "plant/Größe", "--json")
    assert (again.returncode, json.loads(again.stdout)["unchanged"]) == (0, 1)
    assert command("remove", "plant/Größe").stdout == "Removed 1 drawing.\n"
    assert json.loads(command("info", "--json").stdout)["sheets"] == 6
    assert "bad.pdf" in command("info").stdout
    assert "in 1 segment" in command("compact").stdout
    assert "sound: 6 sheets" in command("check").stdout
    for mistake in (["index", "plnat"], ["remove", "plnat"], ["check", "--index", "none"]):
        done = command(*mistake)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)
