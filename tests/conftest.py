"""One indexed demo archive for all the tests that only read it."""

import shutil

import pytest

from ridgefind import Index
from ridgefind.demo import write_demo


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
