"""A reader that crashes, hangs or hoards memory costs only its file."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from upkeep import built, draw, held, make_readers_faulty

from ridgefind import Index, RidgefindError


@pytest.fixture(autouse=True)
def good(tmp_path, monkeypatch):
    """An index of the drawings that are sound. Building it also compiles, outside any limit."""
    monkeypatch.chdir(tmp_path)
    draw(Path("plant/noisy.png"), 0)
    draw(Path("plant/set.tif"), 1, pages=12)
    make_readers_faulty(tmp_path / "site", monkeypatch)
    return built("good", "plant")


def test_crashes_and_hoarding_cost_only_their_file(good, capfd):
    for name in ("crash", "greedy"):
        draw(Path(f"plant/{name}.png"), 2)
    before, index = psutil.Process().children(), Index("index")
    report = index.add("plant", workers=2, memory_limit=900)
    death = "status 3" if sys.platform == "win32" else "segmentation fault"
    assert dict(report.failed) == {
        "plant/crash.png": f"crashed its reader ({death})",
        "plant/greedy.png": "needed more than the limit of 900 MB of memory",
    }
    assert held(index) == held(good)
    assert psutil.Process().children() == before
    assert capfd.readouterr() == ("", "")


def test_a_hang_is_cut_short():
    report = Index("index").add(draw(Path("hang.png"), 2), time_limit=0.5)
    assert report.failed == [("hang.png", "took more than the limit of 0.5 s for one sheet")]


def test_a_worker_killed_from_outside_costs_nothing():
    assert Index("index").add(draw(Path("unlucky.png"), 2)).added == ["unlucky.png"]


def test_a_worker_that_cannot_start_is_not_blamed_on_the_files():
    Path("site/cv2.py").write_text("raise ImportError('no libGL')")
    with pytest.raises(RidgefindError, match="could not start: ImportError: no libGL"):
        Index("index").add("plant", workers=1)
    assert not Index("index").info().failed


def test_a_script_needs_no_main_guard():
    Path("job.py").write_text("import ridgefind\nprint(ridgefind.Index().add('plant').sheets)")
    assert subprocess.check_output([sys.executable, "job.py"], text=True) == "13\n"
