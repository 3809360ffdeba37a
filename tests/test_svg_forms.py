"""An SVG reads as a browser shows it, and reaches nothing outside itself."""

import base64

import cv2
import numpy as np
import pytest
from pictures import assert_same_ink, encoded, ink_box, only_sheet, parts

from ridgefind.engine.errors import DrawingError
from ridgefind.engine.sheets import svg_render

SYMBOL = '<g fill="none" stroke="{}" stroke-width=".5"><circle cx="30" cy="20" r="10"/></g>'
METRIC = 'width="101.6mm" height="50.8mm" viewBox="0 0 100 50"'
BLACK_PNG = encoded(np.zeros((8, 8), np.uint8), "PNG")


def svg(body, size=METRIC):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"<svg {spaces} {size}>{body}</svg>"


def embedded(kind, data):
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


@pytest.fixture
def read(tmp_path):
    def sheet(text, encoding="utf-8"):
        (tmp_path / "drawing.svg").write_text(text, encoding)
        return only_sheet(tmp_path / "drawing.svg")

    return sheet


@pytest.mark.parametrize(
    "size",
    [METRIC, *(f'{side} viewBox="0 0 100 50"' for side in ('width="4in"', 'height="144pt"'))],
)
@pytest.mark.parametrize("colour", ["black", "yellow", "white"])
def test_a_physical_size_is_drawn_at_300_dpi(read, size, colour):
    sheet = read(svg(SYMBOL.format(colour), size))
    assert sheet.ink.shape == (600, 1200)
    assert sheet.size == pytest.approx((384, 192))
    assert ink_box(sheet) / 3.84 == pytest.approx((19.75, 9.75, 40.25, 30.25), abs=0.1)
    assert not sheet.ink[240, 360]


def test_a_view_box_alone_gives_the_size(read):
    sheet = read(svg(SYMBOL.format("black"), 'width="100%" viewBox="10 0 100 50"'))
    assert sheet.size == (100, 50)
    assert ink_box(sheet) == pytest.approx((9.75, 9.75, 30.25, 30.25), abs=0.4)


def test_utf16_and_a_missing_namespace_read_alike(read):
    clean = read(svg(SYMBOL.format("black"))).ink
    assert np.array_equal(read(svg(SYMBOL.format("black")), "utf-16").ink, clean)
    assert np.array_equal(read(f"<svg {METRIC}>{SYMBOL.format('black')}</svg>").ink, clean)


def test_bands_leave_no_seam(read, monkeypatch):
    whole = read(svg(SYMBOL.format("black"))).ink
    monkeypatch.setattr(svg_render, "BAND_PIXELS", 1200 * 170)
    assert_same_ink(read(svg(SYMBOL.format("black"))).ink, whole)


@pytest.mark.parametrize(
    "body",
    [
        '<text x="20" y="30" font-size="5" font-family="No Such Font">TP12 A</text>',
        '<text x="50" y="30" style="font-size:5px;text-anchor:middle">TP12 <tspan>A</tspan></text>',
        '<g font-size="2.5" transform="rotate(-90 20 40) scale(2)">'
        '<text><tspan x="10" y="20">TP12 A</tspan></text></g>',
        '<style>.tag{font: 5px sans-serif}</style><defs><text id="t" class="tag">TP12 A</text>'
        '</defs><use xlink:href="#t" x="40" y="20"/>',
    ],
)
def test_a_label_lies_on_its_letters(read, body):
    sheet = read(svg(body))
    [label] = sheet.labels
    assert label.text == "TP12 A"
    assert label.box == pytest.approx(ink_box(sheet), abs=9)


def test_embedded_images_are_drawn_and_linked_ones_are_not(read, tmp_path):
    other = tmp_path / "other.png"
    other.write_bytes(BLACK_PNG)
    image = '<image {}="{}" x="60" y="10" width="20" height="20"/>'
    inner = embedded("svg+xml", svg(image.format("href", other)).encode())
    clean = read(svg(SYMBOL.format("black"))).ink
    for name in ("href", "xlink:href"):
        for target in (other, other.name, other.as_uri(), inner):
            sheet = read(svg(SYMBOL.format("black") + image.format(name, target)))
            assert np.array_equal(sheet.ink, clean)
    assert read(svg(image.format("href", embedded("png", BLACK_PNG)))).ink[240, 840]


def test_an_external_entity_is_not_read(read, tmp_path):
    (tmp_path / "other.txt").write_text("words")
    doctype = f'<!DOCTYPE svg [<!ENTITY other SYSTEM "{tmp_path / "other.txt"}">]>'
    with pytest.raises(DrawingError, match="entity"):
        read(doctype + svg("<text>&other;</text>"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (svg("", ""), "no size"),
        (svg("<g>" * 5000 + "</g>" * 5000), "nested too deeply"),
        ("<html/>", "not an SVG"),
    ],
    ids=["sizeless", "nested", "html"],
)
def test_a_bad_svg_names_its_cause(read, text, cause):
    with pytest.raises(DrawingError, match=cause):
        read(text)


RING = '<circle cx="30" cy="20" r="10" fill="none" {}/>'


@pytest.mark.parametrize(
    ("rules", "paint"),
    [
        ("", 'style="stroke: light-dark(rgb(0, 0, 0), #fff)" stroke-width=".5"'),
        (":root{--pen:black;--w:.5}", 'stroke="var(--pen)" style="stroke-width:var(--w, 9)"'),
        ("svg>circle{stroke:var(--none, light-dark(#000, var(--x)));stroke-width:.5}", ""),
        ("circle{stroke:black!important}", 'style="stroke:none" stroke-width=".5"'),
        ("", 'stroke="black" stroke-width="1.92" vector-effect="non-scaling-stroke"'),
    ],
)
def test_modern_css_draws_what_a_browser_does(read, rules, paint):
    sheet = read(svg(f"<style>{rules}</style>{RING.format(paint)}"))
    assert_same_ink(sheet.ink, read(svg(SYMBOL.format("black"))).ink)
    assert sheet.pens is None


def test_a_non_scaling_stroke_keeps_its_width_in_each_use(read):
    ring = '<circle id="c" r="1" fill="none" stroke="black" vector-effect="non-scaling-stroke"/>'
    uses = (f'<use href="#c" transform="translate({5 * n} 25) scale({n})"/>' for n in (4, 14))
    assert read(svg(f"<defs>{ring}</defs>{''.join(uses)}")).ink[300].sum().item() == pytest.approx(
        14, abs=2
    )


def test_light_lines_show_on_the_roots_background(read):
    body = SYMBOL.format("white") + '<path d="M60 10h20" stroke="yellow"/>'
    assert parts(read(svg(body, f'{METRIC} style="background: #123"')).ink) == 2


@pytest.mark.parametrize(
    "size",
    [
        'width="100%" height="100%"',
        "",
        'width="20" height="10" viewBox="0 0 100 50"',
        'width="90000mm" viewBox="0 0 100 50"',
    ],
)
def test_any_size_gives_a_searchable_symbol(read, size):
    ink = read(svg(SYMBOL.format("black"), size)).ink
    _, _, width, height = cv2.boundingRect(ink)
    assert parts(ink) == 1
    assert 60 < width == pytest.approx(height, abs=2)
    assert ink.size < 10**7


def test_a_multibyte_encoding_is_read(read):
    text = '<?xml version="1.0" encoding="Shift_JIS"?>' + svg('<text x="9" y="30">弁1</text>')
    assert [label.text for label in read(text, "shift_jis").labels] == ["弁1"]


@pytest.mark.parametrize("rule", ["g>#a{font-size:40%}", "*{font-size:.3rem;letter-spacing:2px}"])
def test_a_labels_box_is_true_whatever_sets_its_size(read, rule):
    sheet = read(svg(f'<style>{rule}</style><g><text id="a" x="9" y="30">FV-101</text></g>'))
    assert sheet.labels[0].box == pytest.approx(ink_box(sheet), abs=1)


def test_each_line_and_each_use_of_displayed_text_is_a_label(read):
    body = (
        '<defs><text id="t">M</text></defs><g font-size="5"><use href="#t" x="5" y="9"/>'
        '<use href="#t" x="50" y="9"/><text x="9" y="20">P<tspan>T</tspan>'
        '<tspan x="9" dy="6">10</tspan>1</text><text x="50" y="20" opacity="0">CLEAR</text>'
        '<g style="display:none"><text x="50" y="40">OLD</text></g></g>'
    )
    assert sorted(label.text for label in read(svg(body)).labels) == [
        "101",
        "CLEAR",
        "M",
        "M",
        "PT",
    ]
