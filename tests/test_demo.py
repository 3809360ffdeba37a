"""The generated sheets hold what their truth says, and the demo harms nothing."""

import re

import cv2
import numpy as np
import pytest
from commands import invoke, records, run

from ridgefind import Example
from ridgefind.demo import draw_archive, draw_model, write_demo


def test_a_seed_decides_the_files(tmp_path):
    def files(name, seed):
        draw_archive(tmp_path / name, sheets=2, scans=1, seed=seed)
        return [path.read_bytes() for path in sorted((tmp_path / name).iterdir())]

    first = files("a", 3)
    assert len(first) == 2
    assert first == files("b", 3)
    assert not set(first) & set(files("c", 4))


@pytest.mark.parametrize("file", ["plant-01.pdf", "scan-01.tif", "scan-02.jpg"])
def test_a_posed_model_lies_on_the_ink_in_its_box(archive, file):
    placed = [each for each in archive.placements if (each.path.name, each.page) == (file, 1)]
    sheet = Example.load(placed[0].path)
    pixels = sheet.ink.shape[1] / placed[0].page_size[0]
    near_ink = cv2.dilate(sheet.ink, np.ones((9, 9), np.uint8))
    assert {each.mirrored for each in placed} == {True, False}
    for each in placed:
        y, x = np.nonzero(draw_model(each.name) < 128)
        points = (-x if each.mirrored else x) + 1j * y
        points *= each.scale * sheet.dpi / 300 * np.exp(-1j * np.radians(each.angle))
        x, y = (
            (along - (along.min() + along.max()) / 2 + pixels * sum(sides) / 2).astype(int)
            for along, sides in ((points.real, each.box[::2]), (points.imag, each.box[1::2]))
        )
        assert near_ink[y, x].mean() > 0.9, each


def test_the_demo_goes_beside_a_folder_that_is_in_use(tmp_path):
    mine = tmp_path / "work" / "sheets" / "plant-01.pdf"
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    (tmp_path / "work-2").write_text("mine too")
    assert write_demo(tmp_path / "work").folder.name == "work-3"
    assert [path for path in (tmp_path / "work").rglob("*") if path.is_file()] == [mine]
    assert mine.read_text() == "mine"


def test_the_demo_counts_its_symbols_and_leaves_an_index(tmp_path):
    result = run("demo", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    counts = np.array(re.findall(r"^[a-z-]+ +(\d+) +(\d+)$", result.stdout, re.MULTILINE), int)
    assert len(counts) == 12
    assert np.abs(counts[:, 0] - counts[:, 1]).sum() <= 0.1 * counts[:, 1].sum()
    assert records(invoke("search", "examples/lamp.png", "--json", cwd=tmp_path / "ridgefind-demo"))
