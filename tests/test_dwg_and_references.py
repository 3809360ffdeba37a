"""A DWG reads as its DXF does, and external references are followed only inside given folders."""

import ezdwg
import ezdxf
import numpy as np
import pytest
from pictures import assert_same_ink, parts

from ridgefind.engine.sheets.dwg import paths_in
from ridgefind.engine.sheets.read import read_sheets


def first_sheet(path, *folders):
    return next(read_sheets(path, folders=folders))


def draw(document, is_dwg):
    """The same plan through either library, whose calls are nearly alike."""

    def look(**attributes):
        return attributes if is_dwg else {"dxfattribs": attributes}

    lamp = document.blocks.new("LAMP", base_point=(1, 1, 0))
    lamp.add_circle((0, 0), 4)
    lamp.add_arc((0, 0), 2, 30, 200)
    lamp.add_solid([(1, -1, 0), (3, -1, 0), (1, -2, 0), (2, -2, 0)])
    space = document.modelspace()
    for x, turn in ((0, 0), (30, 90), (60, 30)):
        space.add_blockref("LAMP", (x, 0), **look(rotation=turn))
    space.add_ellipse((20, 25), (8, 3, 0), 0.5)
    space.add_lwpolyline([(40, 15), (60, 15), (60, 30)])
    space.add_line((0, 40), (60, 45))


def test_a_dwg_gives_the_sheets_of_its_dxf_under_either_name(tmp_path):
    dwg, dxf = ezdwg.new(), ezdxf.new(units=0)
    draw(dwg, True)
    draw(dxf, False)
    dwg.save(tmp_path / "plan.dwg")
    dxf.saveas(tmp_path / "plan.dxf")
    (tmp_path / "misnamed.dxf").write_bytes((tmp_path / "plan.dwg").read_bytes())
    for name in ("plan.dwg", "misnamed.dxf"):
        pairs = zip(read_sheets(tmp_path / name), read_sheets(tmp_path / "plan.dxf"), strict=True)
        for sheet, expected in pairs:
            assert_same_ink(sheet.ink, expected.ink)
            assert (sheet.block, sheet.undrawn) == (expected.block, ())


def test_a_dwg_has_its_splines_hatches_and_dimensions(tmp_path):
    drawing = ezdwg.new()
    space = drawing.modelspace()
    space.add_spline([(0, 0, 0), (5, 10, 0), (10, -5, 0), (20, 5, 0)])
    space.add_spline_fit([(30, 0, 0), (35, 10, 0), (40, -5, 0), (50, 5, 0)])
    space.add_polyline2d([(60, 0), (70, 0), (70, 10)], closed=True)
    space.add_hatch([[(80, 0), (90, 0), (90, 10)]])
    space.add_linear_dim((0, 40), (0, 30), (20, 30))
    drawing.save(tmp_path / "plan.dwg")
    sheet = first_sheet(tmp_path / "plan.dwg")
    assert parts(sheet.ink[len(sheet.ink) // 2 :]) == 4
    assert ([label.text for label in sheet.labels], sheet.undrawn) == (["20"], ())


def test_a_dwg_has_labels_and_is_read_afresh_when_it_changes(tmp_path):
    for tag in ("H1", "H2"):
        drawing = ezdwg.new()
        drawing.blocks.new("LAMP").add_circle((0, 0), 4)
        space = drawing.modelspace()
        space.add_attrib(space.add_blockref("LAMP"), "TAG", tag, (0, 6), 2.5)
        drawing.save(tmp_path / "plan.dwg")
        assert [label.text for label in first_sheet(tmp_path / "plan.dwg").labels] == [tag]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
@pytest.mark.parametrize("shift", range(8))
def test_a_path_is_found_at_any_bit_of_a_dwg_record(encoding, shift):
    path = "..\\Pläne\\base.DWG"
    record = b"\x04BASE\x01" + bytes([len(path)]) + path.encode(encoding) + b"\x81\x07"
    shifted = (int.from_bytes(record) << shift).to_bytes(len(record) + 1)
    assert next(paths_in(shifted)) == path


def drawing(path, circles, *references, flags=4):
    """A row of circles, and above it each (stated path, height) as an external reference."""
    document = ezdxf.new(units=4)
    document.layers.add("RINGS")
    document.blocks.new("RING").add_circle((0, 0), 4)
    for n in range(circles):
        document.modelspace().add_blockref("RING", (12 * n, 0), {"layer": "RINGS"})
    for n, (stated, y) in enumerate(references):
        document.add_xref_def(str(stated), f"X{n}", flags)
        document.modelspace().add_blockref(f"X{n}", (0, y))
    path.parent.mkdir(parents=True, exist_ok=True)
    document.saveas(path)
    return document


@pytest.mark.parametrize(
    "stated", ["../refs/base.dxf", "..\\Refs\\BASE.dwg", "P:\\jobs\\refs\\base.dwg"]
)
def test_a_reference_inside_the_folders_is_drawn_and_recorded(tmp_path, stated):
    drawing(base := tmp_path / "refs" / "base.dxf", 3)
    drawing(host := tmp_path / "sheets" / "host.dxf", 1, (stated, 20))
    sheet, block = read_sheets(host, folders=[tmp_path])
    assert (parts(sheet.ink), sheet.undrawn, block.block) == (4, (), "RING")
    assert base.samefile(sheet.references[-1])
    for folders in ((), (tmp_path / "sheets",)):
        sheet = first_sheet(host, *folders)
        assert (parts(sheet.ink), sheet.undrawn) == (1, (stated,))
        assert not any("refs" in place and "sheets" not in place for place in sheet.references)


def test_a_link_does_not_lead_a_reference_out_of_the_folders(tmp_path):
    drawing(tmp_path / "private.dxf", 3)
    drawing(
        host := tmp_path / "in" / "host.dxf", 1, ("base.dxf", 20), (tmp_path / "private.dxf", 40)
    )
    try:
        (tmp_path / "in" / "base.dxf").symlink_to(tmp_path / "private.dxf")
    except OSError:
        pytest.skip("this account may not make symbolic links")
    sheet = first_sheet(host, tmp_path / "in")
    assert (parts(sheet.ink), len(sheet.undrawn)) == (1, 2)


def test_missing_and_damaged_references_are_named_with_where_they_were_sought(tmp_path):
    drawing(host := tmp_path / "host.dxf", 1, ("gone.dwg", 20), ("bad.dxf", 40))
    (tmp_path / "bad.dxf").write_text("words")
    sheet = first_sheet(host, tmp_path)
    assert sheet.undrawn == ("gone.dwg", "bad.dxf")
    assert {str(tmp_path / name) for name in ("gone.dwg", "bad.dxf")} <= set(sheet.references)


@pytest.mark.parametrize(("flags", "count", "undrawn"), [(4, 7, ("gone.dxf",)), (12, 3, ())])
def test_nested_references_are_drawn_unless_overlaid_and_cycles_end(
    tmp_path, flags, count, undrawn
):
    drawing(tmp_path / "c.dxf", 4, ("a.dxf", 20), ("gone.dxf", 20))
    drawing(tmp_path / "b.dxf", 2, ("c.dxf", 20), flags=flags)
    drawing(tmp_path / "a.dxf", 1, ("b.dxf", 20))
    sheet = first_sheet(tmp_path / "a.dxf", tmp_path)
    assert (parts(sheet.ink), sheet.undrawn) == (count, undrawn)


def test_the_host_can_freeze_a_layer_of_its_reference(tmp_path):
    drawing(tmp_path / "base.dxf", 3)
    alone = drawing(host := tmp_path / "host.dxf", 1, ("base.dxf", 20))
    alone.layers.add("X0@RINGS").freeze()  # ezdxf refuses the bar that stands here
    alone.saveas(host)
    host.write_text(host.read_text().replace("X0@RINGS", "X0|RINGS"))
    assert np.array_equal(first_sheet(host, tmp_path).ink, first_sheet(host).ink)
