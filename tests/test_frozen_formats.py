"""Indexes and models that earlier releases wrote still open, and still give the right answers."""

import json
import shutil
from pathlib import Path

import pytest
from upkeep import add_inline

from ridgefind import Index, Library, Model
from ridgefind.engine.store.head import FORMAT
from ridgefind.takeoff import Takeoff

FROZEN = Path(__file__).parent / "frozen"


@pytest.fixture(params=sorted(FROZEN.glob("format-*")), ids=lambda path: path.name)
def truth(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "copy"))
    return json.loads(Path("truth.json").read_text())


def is_at(hit, place):
    x0, y0, x1, y1 = place["box"]
    x, y = (hit.box[0] + hit.box[2]) / 2, (hit.box[1] + hit.box[3]) / 2
    on_sheet = (hit.path, hit.page) == (f"sheets/{place['path']}", place["page"])
    return on_sheet and x0 < x < x1 and y0 < y < y1


def assert_finds_everything(index, truth):
    """Each place is hit once, and the best hits are right. Near twins are no test of a format."""
    for name, places in truth.items():
        hits = index.search(f"examples/{name}.png").hits
        hits = [hit for hit in hits if hit.path.startswith("sheets/")]
        assert [sum(is_at(hit, place) for hit in hits) for place in places] == [1] * len(places)
        assert all(any(is_at(hit, place) for place in places) for hit in hits[:5])


def test_the_frozen_index_gives_the_right_hits_and_look_alikes(truth):
    index = Index("index")
    info = index.check()
    assert (info.format, info.sheets, len(info.failed)) == (FORMAT, 4, 1)
    assert_finds_everything(index, truth)
    tags = {hit.text for hit in index.search("examples/diode.png").hits}
    assert {"D1", "D2", "D3"} <= tags
    for name in truth:
        assert Library(index).similar(f"examples/{name}.png")[0].path == f"symbols/{name}.png"


def test_the_frozen_index_takes_new_drawings(truth):
    index = Index("index")
    Path("new.png").write_bytes(Path("examples/diode.png").read_bytes() + b"\0")
    assert add_inline(index, "new.png").added == ["new.png"]
    assert index.compact().sheets == 5
    assert_finds_everything(index, truth)


def test_the_frozen_marks_are_still_on_their_spots(truth):
    count = Takeoff.open(Index("index"), "checked diodes").count()
    (result,) = count.results.values()
    assert (sorted(result.verdicts.values()), count.unplaced) == ([False, True, True], 0)
    assert {path for path, _, _ in result.verdicts} == {"sheets/plant-01.pdf"}


def test_the_frozen_model_gives_the_right_labels(truth):
    model = Model.load("model")
    assert [model.classify(f"examples/{name}.png")[0].label for name in truth] == list(truth)
