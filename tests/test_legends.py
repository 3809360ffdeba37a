"""A box round a legend gives each symbol's place and name."""

from pathlib import Path

import numpy as np
import pytest
from lettered import legend, scanned
from scenes import Scene, indexed

from ridgefind import ExampleError
from ridgefind.engine.text import legend as reader
from ridgefind.text import read_legend

SEEDS = range(100, 104)


@pytest.fixture(scope="module")
def legends(tmp_path_factory):
    """An index, and each file's rows as names and boxes in the sheet's unit."""
    files, truth = {"blank.pdf": Scene(50 + 50j).pdf()}, {}
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        scene, rows = legend(random)
        files[f"{seed}.pdf"] = scene.pdf()
        files[f"{seed}.png"], to_scan = scanned(scene, random, quarter_turns=seed)
        for suffix, matrix in (("pdf", np.eye(2, 3) * 72 / 25.4), ("png", to_scan)):
            truth[f"{seed}.{suffix}"] = [(n, moved(scene.box(s), matrix)) for n, s in rows]
    with indexed(tmp_path_factory.mktemp("legends"), files) as index:
        yield index, truth


def moved(box, matrix):
    corners = np.array([[x, y, 1] for x in box[::2] for y in box[1::2]]) @ matrix.T
    return np.r_[corners.min(axis=0), corners.max(axis=0)]


def read(index, name):
    [sheet] = [sheet for sheet in index.sheets() if Path(sheet.path).name == name]
    return read_legend(index, sheet.path, 1, (0, 0, *sheet.size))


def fits(row, box):
    return abs(row.box - box).max() < 0.25 * max(box[2:] - box[:2])


@pytest.mark.parametrize("suffix", ["pdf", "png"])
def test_nine_rows_in_ten_are_found_and_named(legends, suffix):
    index, truth = legends
    right = []
    for name in (f"{seed}.{suffix}" for seed in SEEDS):
        rows = read(index, name)
        assert len(rows) == len(truth[name])
        right += [any(r.name == text and fits(r, box) for r in rows) for text, box in truth[name]]
    assert np.mean(right) >= 0.9


def test_without_ocr_a_scan_gives_numbered_symbols(legends, monkeypatch):
    index, truth = legends
    monkeypatch.setattr(reader, "has_ocr", lambda: False)
    rows = read(index, "100.png")
    assert [row.name for row in rows] == [f"symbol {n + 1}" for n in range(len(truth["100.png"]))]
    assert not any(row.named for row in rows)
    assert all(fits(row, box) for row, (_, box) in zip(rows, truth["100.png"], strict=True))


def test_rows_of_one_name_get_different_names(tmp_path):
    scene = Scene(60 + 40j)
    for y, kind in ((30, "lamp"), (12, "motor")):
        scene.stamp(kind, complex(12, y))
        scene.write("Spare load", complex(24, y))
    with indexed(tmp_path, {"twice.pdf": scene.pdf()}) as index:
        assert [row.name for row in read(index, "twice.pdf")] == ["Spare load", "Spare load (2)"]


def test_a_box_round_nothing_is_refused(legends):
    with pytest.raises(ExampleError, match="no legend is there"):
        read(legends[0], "blank.pdf")
