"""`explore`, driven through a pseudo-terminal."""

import csv
import re
import termios
from pathlib import Path

from commands import Terminal, invoke, records


def hits(terminal):
    return int(re.search(r"(\d+) hits? on", terminal.screen.display[0])[1])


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
        assert hits(terminal) < len(found)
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


def test_it_opens_examples_survives_resizing_and_restores_the_terminal(own_archive):
    with Terminal("explore") as terminal:
        terminal.press("", until="Example file or saved query")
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


def test_without_a_terminal_it_says_what_to_use(archive):
    result = invoke("explore", "examples/lamp.png", cwd=archive.folder)
    assert result.returncode == 2
    assert "use search or serve" in result.stderr
