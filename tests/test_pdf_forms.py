"""A PDF page reads as a viewer shows it, without its markups."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pypdfium2 as pdfium
import pytest
from pictures import assert_same_ink, cover, encoded, ink_box, only_sheet, painted, parts, pdf

from ridgefind.engine.sheets.pdf_frame import PageFrame
from ridgefind.engine.sheets.read import count_pages, read_sheets

BLOCK = "30 20 40 10 re f"
CROP = "/CropBox[10 5 110 85]"


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (tmp_path / "drawing.pdf").write_bytes(data)
        return tmp_path / "drawing.pdf"

    return save


@pytest.mark.parametrize(
    ("page", "size", "box"),
    [
        ("", (200, 100), (30, 70, 70, 80)),
        ("/Rotate 90", (100, 200), (20, 30, 30, 70)),
        ("/Rotate 180", (200, 100), (130, 20, 170, 30)),
        ("/Rotate -90", (100, 200), (70, 130, 80, 170)),
        (CROP, (100, 80), (20, 55, 60, 65)),
        ("/MediaBox[-100 -50 100 50]", (200, 100), (130, 20, 170, 30)),
        ("/UserUnit 2.5", (500, 250), (75, 175, 175, 200)),
        ("/UserUnit 3 0 R", (400, 200), (60, 140, 140, 160)),
        (f"{CROP}/Rotate 90/UserUnit 2", (160, 200), (30, 40, 50, 120)),
    ],
)
def test_the_page_is_framed_as_in_a_viewer_and_boxes_map_back(saved, page, size, box):
    path = saved(pdf(BLOCK, page=page, objects=["2"]))
    sheet = only_sheet(path)
    assert (sheet.size, sheet.dpi) == (size, 300)
    assert sheet.ink.shape[::-1] == pytest.approx(np.array(size) * 300 / 72, abs=1)
    assert ink_box(sheet) == pytest.approx(box, abs=0.4)
    with contextlib.closing(pdfium.PdfDocument(path)) as document:
        assert PageFrame.of(document, 1).to_user_space(box) == pytest.approx((30, 20, 70, 30))


@pytest.mark.parametrize("colour", ["0 0 0", "1 1 0", "0 1 1", ".8 .8 .8"])
def test_hairlines_of_any_colour_are_whole(saved, colour):
    lines = " ".join(f"20 {10 + 4.03 * n} m 180 {10 + 4.3 * n} l" for n in range(20))
    ink = only_sheet(saved(pdf(f"1 1 5 5 re f {colour} RG 0 w {lines} S"))).ink
    assert parts(ink) == 21
    assert ink[:, 90:740].sum(axis=0).min() >= 20


def test_old_markups_are_not_ink(saved):
    markup = "/Annots[<</Type/Annot/Subtype/Square/Rect[100 10 190 90]/C[1 0 0]/F 4>>]"
    clean = only_sheet(saved(pdf(BLOCK))).ink
    assert np.array_equal(only_sheet(saved(pdf(BLOCK, page=markup))).ink, clean)


@pytest.mark.parametrize(("stated", "dpi"), [(300, 300), (200, 200), (400, 400), (72, 300)])
def test_a_scan_inside_reads_as_the_scan_alone(saved, stated, dpi):
    sheet = only_sheet(saved(encoded(painted(cover()), "PDF", resolution=stated, quality=95)))
    assert_same_ink(sheet.ink, cover() > 0.5, strays=5)
    assert sheet.dpi == dpi
    assert sheet.size == pytest.approx((480 * 72 / stated, 320 * 72 / stated))


@pytest.mark.parametrize("page", ["", "/Rotate 90", f"{CROP}/Rotate 270/UserUnit 2"])
@pytest.mark.parametrize("turn", ["1 0 0 1", "0 1 -1 0"])
def test_a_label_lies_on_its_letters(saved, page, turn):
    sheet = only_sheet(saved(pdf(f"BT /F 10 Tf {turn} 30 20 Tm (R12 10k) Tj ET", page=page)))
    [label] = sheet.labels
    assert label.text == "R12 10k"
    assert label.box == pytest.approx(ink_box(sheet), abs=7 if "Unit" in page else 3.5)


def test_words_far_apart_are_separate_labels_and_cropped_ones_are_dropped(saved):
    text = "BT /F 8 Tf 15 50 Td (TP1) Tj 60 0 Td (TP2) Tj 90 0 Td (TP3) Tj ET"
    assert [label.text for label in only_sheet(saved(pdf(text, page=CROP))).labels] == [
        "TP1",
        "TP2",
    ]


def test_page_ranges_read_from_threads_match_the_whole(saved):
    path = saved(pdf(*(f"10 10 {10 + 5 * n} 10 re f" for n in range(24))))
    assert count_pages(path) == 24
    ranges = [range(start, start + 5) for start in range(1, 25, 5)]
    with ThreadPoolExecutor(4) as pool:
        groups = pool.map(lambda pages: list(read_sheets(path, pages)), ranges)
    sheets = [sheet for group in groups for sheet in group]
    assert [sheet.page for sheet in sheets] == list(range(1, 25))
    assert [round(ink_box(sheet)[2]) for sheet in sheets] == list(range(20, 140, 5))
