"""`explore`, driven through a pseudo-terminal, or through a pipe where that is enough."""

import csv
import io
import re
import sys
from contextlib import suppress
from pathlib import Path

import floors
import pyte
import pytest
from commands import Terminal, holds, invoke, records
from prompt_toolkit.data_structures import Size
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output.vt100 import Vt100_Output
from upkeep import add_inline

from ridgefind import Example, Index
from ridgefind.cli.explore.explorer import Explorer
from ridgefind.cli.explore.screen import Screen
from ridgefind.session import Query, Session
from ridgefind.takeoff import Takeoff
from ridgefind.text import find_text

needs_a_pty = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminal")


def after(keys, session, text=None):
    """Type into `explore` in this process, and give the lines that are then on its screen."""
    written = io.StringIO()
    with create_pipe_input() as keyboard, suppress(KeyboardInterrupt):
        keyboard.send_text(keys + "\x03")
        screen = Screen(keyboard, Vt100_Output(written, lambda: Size(36, 100)))
        Explorer(session, screen).run(text)
    emulator = pyte.Screen(100, 36)
    pyte.Stream(emulator).feed(written.getvalue().replace("\n", "\r\n"))
    return "\n".join(line.rstrip() for line in emulator.display)


@pytest.fixture
def block_a(takeoff):
    session = Session(takeoff.index)
    session.open("Block A")
    return session


def hits(terminal):
    return int(re.search(r"(\d+) hits? on", terminal.screen.display[0])[1])


@needs_a_pty
def test_a_whole_job_from_the_first_page_to_the_saved_query(own_archive):
    found = records(invoke("search", "examples/diode.png", "--json"))
    with Terminal("explore", "examples/diode.png", size=(80, 24)) as terminal:
        first_page = terminal.press("", until="q quit")
        assert hits(terminal) == len(found)
        assert first_page.count(" hit ") == 7
        assert "▌" in first_page
        terminal.press("\x1b[C", until="\n2 of ")
        terminal.press(" ", until="\n9 of ")
        terminal.press("t", until=f"\n{len(found)} of ")

        terminal.press("n", until="Marked wrong")
        assert hits(terminal) == len(found) - 1
        terminal.press("u", until="Undone")
        assert hits(terminal) == len(found)
        terminal.press("gllT", until=f"threshold {min(found[2]['score'], 0.99):.2f}")
        terminal.press("u", until="threshold 0.50")
        terminal.press("++", until="threshold 0.54")
        terminal.press("gy", until="✓ right")
        terminal.press("tn", until="✓1 ✗1")
        kept = hits(terminal)

        terminal.press("x", until="weight  score")
        terminal.press("c", until="hits  page  file")
        terminal.press("\r", until="+/- zoom")
        terminal.press("\x1b", until="+/- threshold")
        terminal.press("q", until="neither saved nor exported")
        terminal.press("nec\r", until="Wrote diode.csv")
        terminal.press("ec\r", until="Replace diode.csv?")
        terminal.press("nemsheets\r", until="sheets is in the way")
        terminal.press("wmy diodex\x7fs\r", until="--saved 'my diodes'")
        assert terminal.finish("q") == 0

    with Path("diode.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == kept
    again = records(invoke("search", "--saved", "my diodes", "--json"))
    assert len(again) == kept
    assert again[0]["score"] == 1


@needs_a_pty
def test_it_opens_examples_survives_resizing_and_restores_the_terminal(own_archive):
    import termios

    with Terminal("explore") as terminal:
        terminal.press("", until="Example file, take-off or saved query")
        terminal.press("nothing.png\r", until="Sorry")
        terminal.press("oexamples/lamp.png\r", until="hits on")
        lamps = hits(terminal)
        terminal.press("ls", until="\n1 of ")
        assert hits(terminal) == lamps
        for rows, columns in ((5, 12), (1, 1), (30, 100)):
            terminal.process.setwinsize(rows, columns)
            terminal.press("\r\rxxcc", until="")
        terminal.press("?", until="mark right, mark wrong")
        assert not terminal.process.getecho()
        assert terminal.finish("\x03") == 130
        assert termios.tcgetattr(terminal.process.child_fd)[3] & termios.ECHO
    assert terminal.output.endswith("\x1b[?25h\x1b[?1049l")


def test_a_takeoff_is_checked_symbol_by_symbol_and_each_change_is_kept(block_a):
    assert "Ceiling lamp (1/4)  10 hits on 2 sheets" in after("", block_a)
    assert "Twin socket (2/4)  10 hits" in after("\t", block_a)
    given = block_a.result.candidates[0]
    assert "Gave it to Panel: 9 hits, from 10." in (screen := after("m3\r", block_a))
    assert "→ Panel" in screen
    assert re.search(r"3 +11 +\d+  Panel", after("L", block_a))
    assert "Sorry" in after("mHeater\r", block_a)
    assert re.match(r"Ceiling lamp \(1/4\)  10 hits .* ✓1 ✗0", after("\x1b[Zy", block_a))
    kept = Takeoff.open(block_a.index, "Block A")
    assert list(floors.totals(kept).values()) == [10, 9, 11, 10]
    panels = kept.count().results["Panel"].hits
    assert any(hit.path == given.path and holds(given.box, hit.box) for hit in panels)
    assert "Wrote Block-A.xlsx" in after("ex\r", block_a)


def test_hits_stay_where_they_are_until_the_list_is_sorted(block_a):
    def standings(screen):
        return re.findall(r"[01]\.\d\d (hit|✓|✗)", screen)[:4]

    assert standings(after("lly", block_a)) == ["hit", "hit", "✓", "hit"]
    assert standings(after("llyr", block_a)) == ["✓", "✓", "hit", "hit"]
    assert standings(after("n", block_a))[0] == "✗"
    assert "✓9 ✗1" in after("Y", block_a)


def test_what_marks_teach_is_offered_shown_and_taken_with_one_key(block_a):
    floors.doubt_the_lamps(block_a.takeoff)
    assert "suggest nothing" in after("a", block_a)
    screen = after("yyy", block_a)
    assert "3 hits" in screen and "7 more like these: v view, a accept" in screen
    screen = after("v", block_a)
    assert "1 of 7 suggested" in screen and screen.count("add?") == 7
    assert "Accepted: 10 hits, from 3." in after("va", block_a)
    assert "7 more like these" in after("u", block_a)


def test_it_says_what_the_count_left_out(own_archive):
    with Index() as index:
        session = Session(index)
        session.search(Query("diode", Example.load("examples/diode.png")))
        assert "Nothing was left out" in after("!", session)
        Path("sheets/torn.pdf").write_bytes(b"%PDF-1.4")
        add_inline(index, "sheets")
        screen = after("!", session)
    assert screen.startswith("! 1 left out  diode")
    assert "torn.pdf" in screen


def test_hits_are_filtered_by_tag_and_labels_are_found_without_an_example(own_archive):
    with Index() as index:
        session = Session(index)
        labels = len(find_text(index, "R1"))
        screen = after("", session, text="R1")
        assert screen.startswith(f"{labels} labels with R1") and "▶R1" in screen
        assert "no text to search" in screen
        assert "No label matches nothing-*" in after("fnothing-*\r", session, text="R1")
        session.search(Query("resistor", Example.load("examples/resistor.png")))
        tagged = [hit for hit in session.result.hits if "R1" in (hit.text or "").split()]
        assert 1 < len(tagged) < len(session.result.hits)
        assert f"resistor, tag r1  {len(tagged)} hits" in after("/r1\r", session)
        assert sum(map(int, re.findall(r"(\d+)  R1\b", after("C", session)))) == len(tagged)
        assert f"resistor  {len(session.result.hits)} hits" in after("/r1\rfR2\ry\rqq", session)


def test_without_a_terminal_it_says_what_to_use(archive):
    result = invoke("explore", "examples/lamp.png", cwd=archive.folder)
    assert result.returncode == 2
    assert "use search or serve" in result.stderr
