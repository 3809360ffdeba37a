"""Which pen drew the ink, whatever the antialiasing, the paper and the format."""

import colorsys

import cv2
import ezdxf
import numpy as np
import pytest
from pictures import cover, encoded, only_sheet, painted, pdf

from ridgefind import Example
from ridgefind.engine.sheets.pens import FAMILY, FAMILY_NAMES, PALETTE
from ridgefind.engine.sheets.read import read_image

PENS = [
    ("grey", (128, 128, 128)),
    ("grey", (200, 200, 200)),
    ("red", (255, 0, 0)),
    ("red", (132, 0, 0)),
    ("orange", (97, 71, 48)),
    ("yellow", (255, 255, 0)),
    ("green", (0, 130, 0)),
    ("cyan", (0, 255, 255)),
    ("blue", (0, 64, 255)),
    ("magenta", (110, 54, 110)),
]


def families(sheet, where=np.s_[:]):
    pens = np.zeros_like(sheet.ink) if sheet.pens is None else sheet.pens
    assert not pens[sheet.ink == 0].any()
    return {FAMILY_NAMES[family] for family in FAMILY[pens[where][sheet.ink[where] > 0]]}


@pytest.mark.parametrize(("family", "pen"), PENS)
@pytest.mark.parametrize("paper", [(255, 255, 255), (245, 244, 239)])
def test_a_pen_has_one_code_on_the_sheet_and_in_a_crop(family, pen, paper):
    picture = painted(cover(1), pen, paper)
    picture[:4] = 0
    sheet = read_image(picture)
    assert families(sheet, np.s_[:4]) == {"black"}
    assert families(sheet, np.s_[8:]) == families(read_image(picture[15:110, 15:120])) == {family}
    assert len(np.unique(sheet.pens)) == 2


@pytest.mark.parametrize("seed", range(12))
def test_a_noisy_pen_of_any_hue_is_one_pen(seed):
    random = np.random.default_rng(seed)
    pen = 200 * np.array(colorsys.hsv_to_rgb((seed * 30 + 22.5) / 360, 1, 1))
    scan = painted(cover(seed), pen, (235, 235, 235)) + random.normal(0, 4, (320, 480, 3))
    sheet = read_image(encoded(scan.clip(0, 255).astype(np.uint8), "JPEG", quality=85))
    counts = np.bincount(FAMILY[sheet.pens[sheet.ink > 0]])
    assert counts[2:].max() > 0.98 * counts.sum()


@pytest.mark.parametrize("slope", [0, 0.03, 0.4, 1])
@pytest.mark.parametrize("paper", [(255, 255, 255), (255, 240, 120)])
def test_a_black_hairline_is_black(slope, paper):
    y, x = np.mgrid[:120, :100]
    share = (1 - abs(y - 10.5 - slope * x) / np.hypot(1, slope)).clip(0)
    assert read_image(painted(share, (0, 0, 0), paper)).pens is None


@pytest.mark.parametrize("cast", [(1, 1, 1), (1, 0.9, 0.7)])
def test_a_scan_of_one_uneven_pen_has_no_pens(cast):
    share = cv2.blur(cover(2), (2, 2)) * np.linspace(0.3, 1, 480)
    scan = painted(share, 20, 235) + np.random.default_rng(0).normal(0, 3, share.shape)
    picture = (scan[..., None] * cast).clip(0, 255).astype(np.uint8)
    assert read_image(encoded(picture, "JPEG", quality=90)).pens is None


def test_light_lines_on_dark_paper_keep_their_hue():
    assert families(read_image(painted(cover(), (255, 0, 0), (0, 0, 0)))) == {"red"}
    assert read_image(painted(cover(), (255, 255, 255), (20, 60, 170))).pens is None


@pytest.mark.parametrize("width", [0, 0.5])
def test_crossing_pens_in_a_pdf_stay_apart_and_black_is_unbroken(tmp_path, width):
    path = tmp_path / "plan.pdf"
    lines = "0 G 10 50 m 190 53 l S .5 G 40 10 m 40 90 l S 1 0 0 RG 120 10 m 125 90 l S"
    path.write_bytes(pdf(f"{width} w {lines} 0 0 1 RG 100 80 m 190 78 l S"))
    sheet = only_sheet(path)
    assert families(sheet, np.s_[:180, :300]) == {"grey"}
    assert families(sheet, np.s_[240:, 300:]) == {"red"}
    assert families(sheet, np.s_[:180, 300:]) == {"red", "blue"}
    black = (sheet.ink > 0) & (sheet.pens == 0)
    assert black[190:215, 50:400].any(axis=0).all()
    assert families(Example.load(path, box=(110, 60, 130, 90))) == {"red"}
    assert Example.load(path, box=(60, 40, 90, 60)).pens is None


def test_an_svg_and_a_dxf_keep_their_pens(tmp_path):
    (tmp_path / "a.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="60" fill="none">'
        '<circle cx="20" cy="30" r="15" stroke="lime"/><path d="M50 5L80 50" stroke="#999"/></svg>'
    )
    document = ezdxf.new()
    for colour in (2, 5, 7, 9):
        document.modelspace().add_circle((30 * colour, 0), 10, {"color": colour})
    document.saveas(tmp_path / "a.dxf")
    assert families(only_sheet(tmp_path / "a.svg")) == {"green", "grey"}
    assert families(only_sheet(tmp_path / "a.dxf")) == {"yellow", "blue", "black", "grey"}


def test_each_code_is_shown_in_a_colour_of_its_family():
    assert len(PALETTE) == len(FAMILY) <= 64
    for colour, family in zip(PALETTE, FAMILY, strict=True):
        shown = read_image(painted(cover(size=(140, 110)), colour))
        assert families(shown) == {FAMILY_NAMES[family]}
