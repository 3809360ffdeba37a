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


def texts(path):
    return [label.text for label in only_sheet(path).labels]


def stream(entries, data):
    return f"<<{entries}/Length {len(data)}>>stream\n{data}\nendstream"


def with_resources(data, entries):
    """PDFium mends the table of offsets that this leaves wrong."""
    return data.replace(b"/Resources<<", b"/Resources<<" + entries.encode())


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([("1 0 0 1 20 50", "FV"), ("1 0 0 1 32.8 50", "-101")], ["FV-101"]),
        ([("1 0 0 1 20 50", "main"), ("1 0 0 1 44.5 50", "pump")], ["main pump"]),
        ([("1 0 0 1 20 50", "D13"), ("1 0 0 1 38 54", "D14")], ["D13", "D14"]),
        ([("1 0 0 1 20 50", "TP27"), ("1 0 0 1 51 50", "TP28")], ["TP27", "TP28"]),
        ([("0 1 -1 0 50 20", "R58"), ("0 1 -1 0 63 20", "470")], ["R58", "470"]),
        ([(".7 .7 -.7 .7 50 20", "R58 470")], ["R58 470"]),
    ],
)
def test_texts_are_one_label_only_if_they_read_as_one(saved, runs, expected):
    content = " ".join(f"BT /F 10 Tf {place} Tm ({text}) Tj ET" for place, text in runs)
    assert sorted(texts(saved(pdf(content)))) == sorted(expected)


@pytest.mark.parametrize("page", ["", f"{CROP}/Rotate 90/UserUnit 2"])
def test_text_on_a_hidden_layer_is_no_label_even_over_ink(saved, page):
    content = (
        "/OC/A BDC BT /F 9 Tf 30 20 Td (OLD) Tj ET EMC "
        "/OC/B BDC BT /F 9 Tf 31 24 Td (NEW) Tj ET EMC "
        "BT /F 9 Tf 3 Tr 30 60 Td (READ) Tj ET"
    )
    data = pdf(content, page=page, objects=["<</Type/OCG/Name(a)>>"] * 2)
    layers = b"/OCProperties<</OCGs[3 0 R 4 0 R]/D<</OFF[3 0 R]>>>>"
    data = with_resources(
        data.replace(b"/Catalog", b"/Catalog" + layers), "/Properties<</A 3 0 R/B 4 0 R>>"
    )
    assert sorted(texts(saved(data))) == ["NEW", "READ"]


def test_autocads_notes_on_stroked_text_are_labels(saved):
    notes = (
        f"<</Subtype/Square/T({author})/Contents(PT\\r101)/Rect[30 40 50 20]>>"
        for author in ("AutoCAD SHX Text", "A checker")
    )
    sheet = only_sheet(saved(pdf(BLOCK, page=f"/Annots[{''.join(notes)}]")))
    assert sheet.labels == (("PT", (30, 60, 50, 70)), ("101", (30, 70, 50, 80)))


@pytest.mark.parametrize("form", ["mask", "soft mask", "form"])
def test_a_scan_as_a_mask_or_in_a_form_is_read_at_its_own_resolution(saved, form):
    ink = cover(0, (560, 280)) > 0.5
    image = "/Subtype/Image/Filter/ASCIIHexDecode/BitsPerComponent 1"
    kind = "/ImageMask true" if form == "mask" else "/ColorSpace/DeviceGray"
    bits = np.packbits(ink if form == "soft mask" else ~ink).tobytes().hex()
    scan = stream(f"{image}{kind}/Width 560/Height 280", bits)
    key = "Mask" if form == "mask" else "SMask"
    outer = stream(f"{image}/ColorSpace/DeviceGray/Width 2/Height 2/{key} 3 0 R", "0000")
    if form == "form":
        entries = "/Subtype/Form/BBox[0 0 2 2]/Matrix[.5 0 0 .5 0 0]"
        outer = stream(f"{entries}/Resources <</XObject<</J 3 0 R>>>>", "2 0 0 2 0 0 cm /J Do")
    data = pdf("200 0 0 100 0 0 cm /I Do", objects=[scan, outer])
    assert_same_ink(only_sheet(saved(with_resources(data, "/XObject<</I 4 0 R>>"))).ink, ink)
