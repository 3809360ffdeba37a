"""The `sh` and `python` examples of each page run, in order, in the folder that the demo leaves."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest
from commands import PATIENCE, RIDGEFIND

from ridgefind import Index
from ridgefind.demo import write_demo

ROOT = Path(__file__).parents[1]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
SETTING_UP = re.compile(r"\b(pipx?|uvx?|venv|pytest)\b")  # these blocks are .ci/run's to run


def examples(page):
    """The language and the code of each block that is run."""
    return [
        (language, dedent(code))
        for language, code in FENCED.findall(page.read_text(encoding="utf-8"))
        if language == "python" or (language == "sh" and not SETTING_UP.search(code))
    ]


PAGES = list(filter(examples, [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]))


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = write_demo(tmp_path_factory.mktemp("docs").resolve()).folder
    with Index(folder / ".ridgefind") as index:
        index.add(folder / "sheets")
    return folder


def test_there_are_examples_in_both_languages():
    assert {language for page in PAGES for language, _ in examples(page)} == {"sh", "python"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, demo_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo_folder, tmp_path / "ridgefind-demo"))
    monkeypatch.setenv("PATH", str(Path(RIDGEFIND).parent), prepend=os.pathsep)
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            command = ["bash", "-e", "-o", "pipefail", "-c", code]
            result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
            assert result.returncode == 0, f"{code}\n{result.stderr}"
