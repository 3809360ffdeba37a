"""One indexed demo archive for all the tests that only read it."""

import shutil
from contextlib import chdir

import floors
import pytest
from upkeep import add_inline, built

from ridgefind import Index
from ridgefind.demo import write_demo
from ridgefind.takeoff import Takeoff


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in ("RIDGEFIND_INDEX", "NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """The demo's `folder`, with its index in `.ridgefind`, and the `placements` on its sheets."""
    demo = write_demo(tmp_path_factory.mktemp("archive").resolve(), seed=11)
    with Index(demo.folder / ".ridgefind") as index:
        index.add(demo.folder / "sheets")
    return demo


@pytest.fixture
def own_archive(archive, tmp_path, monkeypatch):
    """A copy of that folder which a test may change. It becomes the working folder."""
    folder = shutil.copytree(archive.folder, tmp_path / "archive")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="session")
def building(tmp_path_factory):
    """A folder with two indexed floor plans in `plans`, and a take-off of them called Block A."""
    folder = tmp_path_factory.mktemp("building").resolve()
    floors.draw_building(folder)
    with chdir(folder), built(".ridgefind", "plans") as index:
        floors.started(index)
    return folder


@pytest.fixture
def takeoff(building, tmp_path, monkeypatch):
    """That take-off, in a copy of the folder which becomes the working one."""
    monkeypatch.chdir(shutil.copytree(building, tmp_path / "building"))
    with Index() as index:
        add_inline(index, "plans")  # so that it forgets where the originals are
        yield Takeoff.open(index, "Block A")
