"""What every command owes its user: help, a quiet pipe, and names that stay text."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import typer
from commands import RIDGEFIND, Terminal, invoke, run

from ridgefind import Index
from ridgefind.cli.app import app
from ridgefind.cli.terminal import shown

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(name):
    assert re.search(rf"Example:(\n .*)*\n +ridgefind {name}\b", invoke(name, "--help").stdout)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_manual_has_every_option(name):
    manual = (Path(__file__).parents[1] / "docs" / "commands.md").read_text(encoding="utf-8")
    flags = {flag for each in COMMANDS[name].params for flag in each.opts if flag[:2] == "--"}
    assert f"## `{name}`" in manual
    assert flags <= set(re.findall(r"--[a-z-]+", manual))


def test_help_imports_nothing_heavy():
    result = run("search", "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = set(re.findall(r"\| +(\w+)$", result.stderr, re.MULTILINE))
    assert "typer" in imported
    assert not imported & {"numpy", "cv2", "faiss", "numba", "scipy"}


def test_version():
    assert invoke("--version").stdout == f"ridgefind {version('ridgefind')}\n"


@pytest.mark.parametrize(("typed", "offered"), [("sea", "search"), ("search --thr", "--threshold")])
def test_the_shell_can_complete(typed, offered):
    words = {"COMP_WORDS": f"ridgefind {typed}", "COMP_CWORD": str(len(typed.split()))}
    result = run(env=os.environ | words | {"_RIDGEFIND_COMPLETE": "complete_bash"})
    assert result.stdout.split() == [offered]


def test_a_closed_pipe_is_quiet_and_costs_no_export(archive, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    for more, said in (([], ""), (["--csv", "hits.csv"], "Wrote hits.csv\n")):
        command = [RIDGEFIND, "search", archive.folder / "examples/lamp.png", "--json", *more]
        command += ["--index", archive.folder / ".ridgefind"]
        result = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
        assert result.returncode == 0
        assert re.sub(r".*ompiling.*\n", "", result.stderr.decode()) == said
    os.close(writer)
    assert "lamp" in (tmp_path / "hits.csv").read_text(encoding="utf-8-sig")


def test_shown_text_has_no_codes_and_keeps_other_scripts():
    assert shown("a\x1b[2J\n\x9b\u202e\udcff") == r"a\x1b[2J\n\x9b\u202e\xff"
    assert shown("Étage [2] 図面.pdf") == "Étage [2] 図面.pdf"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_is_neither_markup_nor_terminal_codes(own_archive):
    name = "[red]:smile:\x1b]0;title\x07\udcff.pdf"
    shutil.move("sheets/plant-01.pdf", f"sheets/{name}")
    with Index() as index:
        index.add("sheets")
    with Terminal("search", "examples/lamp.png", "--all", size=(160, 90)) as terminal:
        assert terminal.finish() == 0
    assert r"sheets/[red]:smile:\x1b]0;title\x07\xff.pdf" in terminal.text
    assert terminal.screen.title == ""
    lines = invoke("search", "examples/lamp.png", "--json").stdout.splitlines()
    assert f"sheets/{name}" in {json.loads(line)["path"] for line in lines}


def test_a_terminal_gets_pictures_and_is_told_what_was_left_out(archive):
    arguments = "search", "examples/diode.png"
    with Terminal(*arguments, cwd=archive.folder, size=(100, 50), NO_COLOR="1") as terminal:
        assert terminal.finish() == 0
    more, total = re.search(r"and (\d+) more.*\n.*: (\d+) hits", terminal.text).groups()
    assert int(total) - int(more) == terminal.text.count("sheets/") == 20
    assert "▌" in terminal.text
    assert not re.search(r"\x1b\[(\d+;)*(3\d|4\d|9\d)[;m]", terminal.output)
