"""OCR reads the lettering that has no text layer, and only that."""

from pathlib import Path

import numpy as np
import pytest
from lettered import scanned
from scenes import Scene, alone, indexed

from ridgefind import Index, OptionError
from ridgefind.engine.demo.symbols import line
from ridgefind.engine.sheets.read import read_image, read_sheets
from ridgefind.engine.text import ocr, recogniser
from ridgefind.text import find_text, unsearched_note

LEVEL = ["FV-103", "PT-204", "R27", "K15", "XV-9", "TP48"]
SIDEWAYS = ["LT-77", "C316", "HV-52"]


def tagged():
    """Pumps with tags under them, of which one stands on a wire, and some sideways text."""
    scene = Scene(130 + 70j)
    for n, tag in enumerate(LEVEL):
        centre = complex(18 + 30 * (n % 3), 58 - 28 * (n // 3))
        scene.stamp("pump", centre)
        scene.write(tag, centre - 8j, anchor=0.5)
    scene.stroke(line(5 + 21j, 35 + 21j))
    for n, tag in enumerate(SIDEWAYS):
        scene.operators.append(f"BT /F 2.5 Tf 0 1 -1 0 {104 + 8 * n} 30 Tm ({tag}) Tj ET")
    return scene


@pytest.mark.parametrize("quarter_turns", range(4))
def test_tags_are_read_whichever_way_up_the_scan_is(quarter_turns):
    scan, matrix = scanned(tagged(), np.random.default_rng(quarter_turns), quarter_turns)
    labels = dict(ocr.read_lettering(read_image(scan).ink, np.zeros((0, 4))))
    assert sorted(labels) == sorted(LEVEL + SIDEWAYS)
    middle = np.reshape(labels["PT-204"], (2, 2)).mean(axis=0)
    assert middle == pytest.approx(matrix @ (48, 20, 1), abs=12)


def test_a_full_text_layer_leaves_nothing_to_read(tmp_path, monkeypatch):
    (tmp_path / "plot.pdf").write_bytes(tagged().pdf())
    [sheet] = read_sheets(tmp_path / "plot.pdf")
    known = np.array([label.box for label in sheet.labels]) * sheet.dpi / 72
    assert [text for text, _ in ocr.read_lettering(sheet.ink, known[1:])] == LEVEL[:1]
    monkeypatch.setattr(recogniser, "_model", lambda: pytest.fail("the model was loaded"))
    assert ocr.read_lettering(sheet.ink, known) == []


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (200, 200)])
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_a_picture_without_lettering_has_no_labels(shape, share):
    ink = (np.random.default_rng(0).random(shape) < share).astype(np.uint8)
    assert ocr.read_lettering(ink, np.zeros((0, 4))) == []


def test_ocr_is_added_to_an_index_and_tags_its_hits(tmp_path):
    with indexed(tmp_path, {"scan.png": scanned(tagged(), np.random.default_rng(5))[0]}) as index:
        assert find_text(index, "fv-103") == []
        index.add(tmp_path / "sheets", ocr=True, workers=1)
        [label] = find_text(index, "fv-103")
        assert Path(label.path).name == "scan.png"
        assert unsearched_note(index) is None
        hits = index.search(alone("pump").render(300)).hits
        assert sorted(hit.text for hit in hits) == sorted(LEVEL)


def test_without_the_extra_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(recogniser, "find_spec", lambda name: None)
    with pytest.raises(OptionError, match=r"pip install 'ridgefind\[ocr\]'"):
        Index(tmp_path / "index").add(tmp_path, ocr=True)
