"""A DXF shows each symbol once, at a searchable size, whatever its unit."""

import itertools
import sys

import cv2
import ezdxf
import numpy as np
import pytest
from pictures import assert_same_ink, cover, ink_box, painted, parts
from PIL import Image

from ridgefind.engine.errors import DrawingError
from ridgefind.engine.sheets import dxf_parts
from ridgefind.engine.sheets.dxf_shapes import Recorder
from ridgefind.engine.sheets.read import count_pages, read_sheets


def schematic(unit=1.0, code=4, version="R2010"):
    """Three lamps, of 8 mm if `unit` is 1 mm in the drawing's unit."""
    document = ezdxf.new(version, units=code)
    lamp = document.blocks.new("LAMP")
    lamp.add_circle((0, 0), 4 * unit, {"color": 2})
    lamp.add_line((-4 * unit, 0), (4 * unit, 0))
    for x, y in ((0, 0), (30, 0), (60, 40)):
        document.modelspace().add_blockref("LAMP", (x * unit, y * unit))
    return document


@pytest.fixture
def read(tmp_path):
    def sheets(document, **options):
        document.saveas(tmp_path / "drawing.dxf", **options)
        found = list(read_sheets(tmp_path / "drawing.dxf"))
        assert count_pages(tmp_path / "drawing.dxf") == len(found)
        return found

    return sheets


def widths(ink):
    return cv2.connectedComponentsWithStats(ink)[2][1:, cv2.CC_STAT_WIDTH]


@pytest.mark.parametrize("form", ["asc", "bin"])
@pytest.mark.parametrize(("unit", "code"), [(1, 4), (1 / 25.4, 1), (0.001, 6), (1, 0), (1, 6)])
def test_a_drawing_is_plotted_full_size_in_its_own_unit(read, unit, code, form):
    model, block = read(schematic(unit, code), fmt=form)
    assert widths(model.ink) == pytest.approx([8.25 / 25.4 * 300] * 3, abs=1.5)
    left, top, right, bottom = ink_box(model) / unit
    assert (right - left, bottom - top) == pytest.approx((68.25, 48.25), abs=0.2)
    assert model.ink[:100, -100:].any()
    assert (model.block, block.block, block.page, parts(block.ink)) == (None, "LAMP", 2, 1)


@pytest.mark.parametrize("unit", [1e-5, 0.2, 100, 1e6])
def test_symbols_are_searchable_at_any_scale(read, unit):
    found = widths(read(schematic(unit, 0))[0].ink)
    assert len(found) == 3
    assert 40 <= found.min() <= found.max() <= 500


def test_the_oldest_version_reads_alike(read):
    assert_same_ink(read(schematic(version="R12"))[0].ink, read(schematic())[0].ink)


def test_grid_and_nested_inserts_are_drawn(read):
    document = schematic()
    pair = document.blocks.new("PAIR")
    pair.add_blockref("LAMP", (0, 0))
    pair.add_blockref("LAMP", (12, 0), {"xscale": -1, "rotation": 30})
    document.modelspace().add_blockref("PAIR", (0, 60)).grid((2, 3), (15, 30))
    sheets = read(document)
    assert [(sheet.block, parts(sheet.ink)) for sheet in sheets] == [
        (None, 15),
        ("LAMP", 1),
        ("PAIR", 2),
    ]


def test_layouts_are_sheets_and_viewports_do_not_repeat_the_model(read):
    document = schematic()
    for name in ("Legend", "View"):
        layout = document.layouts.new(name)
        layout.page_setup()
        layout.add_viewport((150, 100), (200, 150), (30, 20), 150)
    document.layout("Legend").add_blockref("LAMP", (20, 20))
    sheets = read(document)
    assert [(sheet.block, parts(sheet.ink)) for sheet in sheets] == [
        (None, 3),
        (None, 1),
        ("LAMP", 1),
    ]


def test_hidden_layers_and_construction_lines_are_not_drawn(read):
    document = schematic()
    document.layers.add("OLD").off()
    document.modelspace().add_blockref("LAMP", (15, 20), {"layer": "OLD"})
    document.modelspace().add_xline((0, 20), (1, 0))
    assert np.array_equal(read(document)[0].ink, read(schematic())[0].ink)


@pytest.mark.parametrize(("colour", "solid"), [((255, 255, 200), False), ((0, 0, 90), True)])
def test_a_pale_hatch_is_paper_and_a_dark_one_is_ink(read, colour, solid):
    document = schematic()
    hatch = document.modelspace().add_hatch()
    hatch.set_solid_fill(rgb=colour)
    hatch.paths.add_polyline_path([(10, 10), (40, 10), (40, 30), (10, 30)])
    assert parts(read(document)[0].ink) == 3 + solid


def test_a_solid_in_the_pale_colour_of_its_symbol_is_ink(read):
    document = schematic()
    document.blocks["LAMP"].add_solid([(-3, 0), (3, 0), (0, 3)], {"color": 2})
    added = read(document)[1].ink.astype(int).sum() - read(schematic())[1].ink.astype(int).sum()
    assert added == pytest.approx(9 * (300 / 25.4) ** 2, rel=0.15)


def test_a_fill_sent_to_the_back_hides_nothing(read):
    document = schematic()
    hatch = document.modelspace().add_hatch()
    hatch.set_solid_fill(rgb=(255, 255, 200))
    hatch.paths.add_polyline_path([(-9, -9), (40, -9), (40, 9), (-9, 9)])
    assert parts(read(document)[0].ink) == 1
    document.modelspace().set_redraw_order({hatch.dxf.handle: "1"})
    assert parts(read(document)[0].ink) == 3


def test_a_curve_in_tiny_pieces_does_not_inflate_the_scale(read):
    document = schematic()
    points = [(2 * np.cos(angle), 2 * np.sin(angle)) for angle in np.linspace(0, 6, 200)]
    for start, end in itertools.pairwise(points):
        document.blocks["LAMP"].add_line(start, end)
    assert read(document)[0].ink.shape == read(schematic())[0].ink.shape


def test_a_dashed_line_has_its_dashes(read):
    document = schematic()
    document.linetypes.add("LONG", [5, 4, -1])
    document.modelspace().add_line((0, 20), (49, 20), {"linetype": "LONG"})
    assert parts(read(document)[0].ink) == 3 + 10


def test_texts_and_attributes_are_labels_on_their_letters(read):
    document = ezdxf.new(units=4)
    document.modelspace().add_text("TP1", height=3).set_placement((5, 5))
    [sheet] = read(document)
    assert sheet.labels[0].box == pytest.approx(ink_box(sheet), abs=0.5)
    document = schematic()
    document.modelspace()[0].add_attrib("TAG", "H1", (0, 6), {"height": 2.5})
    document.modelspace().add_mtext("{\\C1;Main} pump", {"char_height": 2.5, "insert": (10, 30)})
    assert [label.text for label in read(document)[0].labels] == ["H1", "Main pump"]


def test_a_stray_line_far_off_does_not_shrink_the_plot(read):
    document = schematic()
    document.modelspace().add_blockref("LAMP", (0, 60)).grid((2, 3), (15, 30))
    clean = read(document)[0].ink
    document.modelspace().add_line((1e7, 1e7), (1e7 + 8, 1e7))
    assert_same_ink(read(document)[0].ink, clean)
    document.modelspace().add_blockref("LAMP", (-1e7, 0))
    main, *far = (sheet for sheet in read(document) if not sheet.block)
    assert_same_ink(main.ink, clean)
    assert [parts(sheet.ink) for sheet in far] == [1, 1]


def test_linked_images_and_drawings_are_not_opened(read, tmp_path):
    Image.fromarray(painted(cover())).save(tmp_path / "other.png")
    schematic().saveas(tmp_path / "other.dxf")
    document = schematic()
    linked = document.add_image_def(str(tmp_path / "other.png"), (480, 320))
    document.modelspace().add_image(linked, (10, 10), (30, 20))
    document.blocks["LAMP"].add_image(linked, (0, 0), (3, 2))
    document.add_xref_def(str(tmp_path / "other.dxf"), "OTHER")
    document.modelspace().add_blockref("OTHER", (0, 15))
    assert np.array_equal(read(document)[0].ink, read(schematic())[0].ink)


def nested(depth, copies):
    document, inner = schematic(), "LAMP"
    for level in range(depth - 1):
        block = document.blocks.new(f"B{level}")
        for _ in range(copies):
            block.add_blockref(inner, (0, 0))
        inner = block.name
    document.modelspace().add_blockref(inner, (0, 20))
    return document


def test_blocks_nest_up_to_the_limit(read):
    assert parts(read(nested(32, 1))[0].ink) == 4
    with pytest.raises(DrawingError, match="limit of 32 levels"):
        read(nested(33, 1))


def test_a_block_that_holds_itself_is_refused(read):
    document = schematic()
    document.blocks["LAMP"].add_blockref("LAMP", (1, 1))
    with pytest.raises(DrawingError, match="hold themselves"):
        read(document)


def test_too_many_entities_are_refused_before_they_are_expanded(read):
    grid = schematic()
    grid.modelspace()[0].grid((30000, 30000), (10, 10))
    for document in (nested(20, 10), grid):
        with pytest.raises(DrawingError, match="entities a sheet"):
            read(document)


def test_a_drawing_of_nothing_says_so(read):
    with pytest.raises(DrawingError, match="nothing is drawn"):
        read(ezdxf.new())


def lamps(sheets):
    """How many whole, lone lamps the sheets show."""
    count = 0
    for sheet in (sheet for sheet in sheets if not sheet.block):
        stats = cv2.connectedComponentsWithStats(sheet.ink)[2][1:]
        sides = stats[:, 2:4] * sheet.size[0] / sheet.ink.shape[1]
        count += ((abs(sides - 8.3) < 0.6).all(axis=1) & (stats[:, 2] >= 28)).sum()
    return count


@pytest.mark.parametrize("framed", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_large_model_space_is_read_in_parts_with_each_symbol_once(
    read, monkeypatch, seed, framed
):
    monkeypatch.setattr(dxf_parts, "_BUDGET", 1e6)
    document, random = schematic(), np.random.default_rng(seed)
    for cell in random.choice(900, 150, replace=False):
        document.modelspace().add_blockref("LAMP", 20 * np.array(divmod(cell, 30)) + 80.0)
    if framed:
        corners = [(-20, -20), (700, -20), (700, 700), (-20, 700)]
        document.modelspace().add_lwpolyline(corners, close=True)
    sheets = read(document)
    assert len(sheets) > 5
    assert lamps(sheets) == 153


def test_a_rare_small_block_among_large_ones_is_searchable(read):
    document = schematic()
    document.blocks.new("DESK").add_lwpolyline([(0, 0), (50, 0), (50, 30)], close=True)
    for n in range(30):
        document.modelspace().add_blockref("DESK", (60 * (n % 6), 60 + 40 * (n // 6)))
    assert widths(read(document)[0].ink).min() >= 48


@pytest.mark.parametrize(("state", "count"), [("freeze", 3), ("off", 4)])
def test_freezing_hides_a_whole_insertion_and_off_only_its_layer_0(read, state, count):
    document = schematic()
    getattr(document.layers.add("OLD"), state)()
    document.blocks["LAMP"][0].dxf.layer = "POWER"
    document.modelspace().add_blockref("LAMP", (15, 20), {"layer": "old"})
    assert parts(read(document)[0].ink) == count


@pytest.mark.parametrize("form", ["asc", "bin"])
def test_a_z_scale_of_zero_is_drawn(read, form):
    document = schematic()
    inner = document.blocks.new("OUTER").add_blockref("LAMP", (0, 0))
    for insertion in (inner, document.modelspace().add_blockref("OUTER", (15, 20))):
        insertion.dxf.unprotected_set("zscale", 0.0)
    sheet = read(document, fmt=form)[0]
    assert (parts(sheet.ink), sheet.undrawn) == (4, ())


def test_a_wide_polyline_in_colour_is_ink_with_its_thin_stretches(read):
    document = schematic()
    points = [(0, 20, 0, 0), (10, 20, 3, 3), (50, 20, 0, 0)]
    document.modelspace().add_lwpolyline(points, "xyse", dxfattribs={"color": 2})
    ink = read(document)[0].ink
    assert widths(ink).max() == pytest.approx(50 * 300 / 25.4, abs=5)
    assert ink[:, 500].sum() == pytest.approx(3 * 300 / 25.4, abs=5)


def test_symbols_on_a_solid_fill_stand_clear_of_it(read):
    document = schematic()
    hatch = document.modelspace().add_hatch(1)
    hatch.paths.add_polyline_path([(-9, -9), (40, -9), (40, 9), (-9, 9)])
    document.modelspace().set_redraw_order({hatch.dxf.handle: "1"})
    assert lamps(read(document)) == 3


def test_a_hatch_stays_inside_its_loops_and_is_the_same_each_time(read):
    document = ezdxf.new(units=4)
    hatch = document.modelspace().add_hatch()
    hatch.set_pattern_fill("USER", style=0, definition=[(90, (0, 0), (2, 0), [])])
    for y in (0, 20):
        hatch.paths.add_polyline_path([(1, y), (41, y), (41, y + 10), (1, y + 10)])
    ink = read(document)[0].ink
    assert parts(ink) == 40
    assert np.array_equal(ink, read(document)[0].ink)


def test_a_texts_mask_hides_nothing_and_is_no_ink(read):
    document = schematic()
    text = document.modelspace().add_mtext("{\\C1;H1}", {"char_height": 3, "insert": (1, 4)})
    plain = read(document)[0].ink
    text.set_bg_color(7, scale=2)
    assert np.array_equal(read(document)[0].ink, plain)


@pytest.mark.parametrize("form", ["asc", "bin"])
def test_constant_attributes_escapes_and_lines_of_text_are_labels(read, form):
    document = schematic(version="R2000")
    document.layers.add("OLD").freeze()
    document.blocks["LAMP"].add_attdef("KIND", (0, 5), "FC", dxfattribs={"flags": 2, "height": 2})
    document.blocks["LAMP"].add_attdef("TAG", (0, 8), "unset", dxfattribs={"height": 2})
    space, place = document.modelspace(), {"char_height": 2.5, "insert": (10, 30)}
    space.add_text("10\\U+03A9", height=2)
    space.add_text("gone", height=2, dxfattribs={"layer": "OLD"})
    space.add_mtext("P{\\C1;T} \\U+6CF5\\P101", place)
    labels = read(document, fmt=form)[0].labels
    assert [label.text for label in labels] == ["FC", "FC", "FC", "10Ω", "PT 泵", "101"]
    assert labels[-2].box[3] < labels[-1].box[1]


def test_a_broken_entity_is_reported_and_the_rest_is_drawn(read):
    document = schematic()
    document.blocks["LAMP"].add_line((0, 0), (float("inf"), 1))
    sheet = read(document, fmt="bin")[0]
    assert sheet.undrawn == ("3 broken LINE",)
    assert lamps([sheet]) == 3


def test_reading_leaves_the_standard_output_alone(read, monkeypatch):
    outputs, add = set(), Recorder._add

    def spy(*arguments, **options):
        outputs.add(sys.stdout)
        add(*arguments, **options)

    monkeypatch.setattr(Recorder, "_add", spy)
    read(schematic())
    assert outputs == {sys.stdout}


def test_a_fine_hatch_in_a_heavy_pen_does_not_run_together(read):
    document = schematic()
    hatch = document.modelspace().add_hatch(dxfattribs={"lineweight": 50})
    hatch.set_pattern_fill("USER", definition=[(90, (0, 0), (0.4, 0), [])])
    hatch.paths.add_polyline_path([(10.1, 10), (18.1, 10), (18.1, 30), (10.1, 30)])
    assert parts(read(document)[0].ink) == 3 + 20
