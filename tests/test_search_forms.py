"""However a drawing is saved, as a sheet or as an example, it gives the hits of a clean file."""

import io
import os
import sys

import cv2
import ezdxf
import numpy as np
import pytest
from pictures import encoded, painted, pdf
from PIL import Image
from scenes import alone, assert_finds, assert_one_each, centres, grid, indexed, on, turn_between

from ridgefind.engine.demo.canvas import POINTS_PER_MM

SHEET = grid(["zener", "lamp", "zener", "diode"] * 2, 4, random=np.random.default_rng(4))
EXAMPLE = alone("zener")


def grey(scene, dpi=300):
    return scene.render(dpi)


def coloured(scene, pen, paper):
    return encoded(painted(1 - grey(scene) / 255, pen, paper), "PNG")


def saved_as(mode, form, **options):
    return lambda scene: encoded(Image.fromarray(grey(scene)).convert(mode), form, **options)


def pale_fill(scene):
    """Each symbol's closed shapes are filled in pale yellow."""
    ink = np.uint8(grey(scene) < 128)
    rims = cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    paper = cv2.fillPoly(np.full((*ink.shape, 3), 255, np.uint8), rims, (255, 255, 194))
    return coloured(scene, (132, 0, 0), paper)


def exif_turned(scene):
    exif = Image.Exif()
    exif[274] = 6
    return encoded(np.rot90(grey(scene)).copy(), "JPEG", quality=95, exif=exif)


def fax(scene):
    fine = grey(scene, 204)
    coarse = cv2.resize(fine, None, fx=1, fy=98 / 204, interpolation=cv2.INTER_AREA)
    return encoded(coarse > 170, "TIFF", compression="group3", dpi=(204, 98))


def page(scene, entries="", unit=1, shift=0, turned=False, pen=None):
    """The scene as a PDF's content: shrunk by `unit`, moved by `shift`, or laid on its side."""
    zoom = POINTS_PER_MM / unit
    width, height = scene.size.real * zoom, scene.size.imag * zoom
    matrix = f"{zoom} 0 0 {zoom} {shift} {shift}"
    if turned:
        matrix, width, height = f"0 {zoom} {-zoom} 0 {height} 0", height, width
    boxes = f"/MediaBox[0 0 {width + 3 * shift} {height + 3 * shift}]"
    boxes += f"/CropBox[{shift} {shift} {width + shift} {height + shift}]"
    strokes = "\n".join(scene.operators).replace("0.250 w", pen or "0.250 w")
    return pdf(f"{matrix} cm 1 J 1 j {strokes}", page=boxes + entries)


def svg(scene):
    width, height = scene.size.real, scene.size.imag
    paths = (" ".join(f"{p.real:.3f},{height - p.imag:.3f}" for p in s) for s in scene.strokes)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}mm" height="{height}mm" '
        f'viewBox="0 0 {width} {height}" fill="none" stroke="black" stroke-width=".25" '
        'stroke-linejoin="round">' + "".join(f'<polyline points="{p}"/>' for p in paths) + "</svg>"
    ).encode()


def dxf(scene, form="asc", unit=1, code=4):
    document = ezdxf.new(units=code)
    block = document.blocks.new("ALL")
    for points in scene.strokes:
        block.add_lwpolyline([(point.real * unit, point.imag * unit) for point in points])
    document.modelspace().add_blockref("ALL", (0, 0))
    file = io.StringIO() if form == "asc" else io.BytesIO()
    document.write(file, fmt=form)
    return file.getvalue().encode() if form == "asc" else file.getvalue()


MARKUP = "/Annots[<</Type/Annot/Subtype/Square/Rect[20 18 40 33]/C[1 0 0]/IC[0 0 1]/F 4>>]"
FORMS = {
    "transparent.png": lambda s: encoded(np.dstack([0 * grey(s), 255 - grey(s)]), "PNG"),
    "palette.png": saved_as("P", "PNG"),
    "16-bit.png": lambda s: encoded(grey(s).astype(np.uint16) * 257, "PNG"),
    "cmyk.jpg": saved_as("CMYK", "JPEG", quality=90),
    "exif.jpg": exif_turned,
    "black is zero.tif": lambda s: encoded(grey(s) > 128, "TIFF", compression="group4"),
    "white is zero.tif": lambda s: encoded(grey(s) > 128, "TIFF", tiffinfo={262: 0}),
    "fax.tif": fax,
    "no dpi.png": saved_as("L", "PNG"),
    "1 dpi.png": saved_as("L", "PNG", dpi=(1, 1)),
    "99999 dpi.tif": saved_as("L", "TIFF", dpi=(99999, 99999)),
    "plain.bmp": saved_as("RGB", "BMP", dpi=(300, 300)),
    "plain.gif": saved_as("L", "GIF"),
    "plain.webp": saved_as("RGB", "WEBP"),
    "white on blue.png": lambda s: coloured(s, 255, (20, 60, 150)),
    "white on black.png": lambda s: coloured(s, 255, 0),
    "yellow.png": lambda s: coloured(s, (255, 255, 0), 255),
    "cyan.png": lambda s: coloured(s, (0, 255, 255), 255),
    "pale fill.png": pale_fill,
    "rotate.pdf": lambda s: page(s, "/Rotate 90", turned=True),
    "crop box.pdf": lambda s: page(s, shift=31),
    "user unit.pdf": lambda s: page(s, "/UserUnit 4", unit=4),
    "hairlines.pdf": lambda s: page(s, pen="0 w"),
    "markups.pdf": lambda s: page(s, MARKUP),
    "scan inside.pdf": lambda s: encoded(grey(s, 200), "PDF", resolution=200, quality=90),
    "millimetres.svg": svg,
    "text.dxf": dxf,
    "binary.dxf": lambda s: dxf(s, "bin"),
    "inches.dxf": lambda s: dxf(s, unit=1 / 25.4, code=1),
    "UPPER [1] é 図面.PNG": saved_as("L", "PNG"),
}
if sys.platform == "linux":  # other systems refuse such a name
    FORMS[os.fsdecode(b"latin \xe9.png")] = saved_as("L", "PNG")


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    drawings = {name: write(SHEET) for name, write in FORMS.items()} | {"clean.pdf": SHEET.pdf()}
    with indexed(tmp_path_factory.mktemp("forms"), drawings) as index:
        yield index


@pytest.fixture(scope="module")
def hits(index):
    hits = index.search(grey(EXAMPLE)).hits
    assert_finds(on(hits, "clean.pdf"), SHEET, "zener")
    return hits


def box_centres(hits):
    return np.array([complex(*np.add(hit.box[:2], hit.box[2:])) / 2 for hit in hits])


def assert_same_poses(hits, clean):
    hits, clean = (sorted(each, key=lambda hit: hit.angle) for each in (hits, clean))
    for hit, expected in zip(hits, clean, strict=True):
        assert hit.mirrored == expected.mirrored
        assert turn_between(hit.angle, expected.angle) < 4
        assert hit.scale == pytest.approx(expected.scale, rel=0.08)


@pytest.mark.parametrize("name", FORMS, ids=ascii)
def test_every_form_of_sheet_gives_the_clean_hits(hits, name):
    found, clean = on(hits, name), on(hits, "clean.pdf")
    if name.endswith(".dxf"):  # a model space has no page: it is framed round what is drawn
        places = box_centres(found) * (25.4 if "inches" in name else 1)
        drawn = SHEET.middles("zener")
        assert_one_each(places - places.mean(), drawn - drawn.mean())
        assert not on(hits, name, page=2), "a block's definition is not drawn on a sheet"
    else:
        assert_finds(found, SHEET, "zener")
    assert_same_poses(found, clean)


@pytest.mark.parametrize("name", FORMS, ids=ascii)
def test_every_form_of_example_gives_the_clean_hits(index, hits, tmp_path, name):
    (tmp_path / name).write_bytes(FORMS[name](EXAMPLE))
    found = on(index.search(tmp_path / name).hits, "clean.pdf")
    assert_one_each(centres(found, SHEET), centres(on(hits, "clean.pdf"), SHEET))
    assert_same_poses(found, on(hits, "clean.pdf"))


def test_a0_at_600_dpi_gives_each_symbol_once_wherever_its_seams_lie(tmp_path):
    """The symbols overlap in x and in y, so any line across the sheet cuts one of them."""
    symbol = Image.fromarray(grey(EXAMPLE, 600) < 128)
    steps = np.arange(280)
    corners = 99 * steps + 69j * (37 * steps % 280)
    image = Image.new("1", (28087, 19866), 1)
    for corner in corners:
        image.paste(0, (int(corner.real), int(corner.imag)), symbol)
    drawing = encoded(image, "TIFF", compression="group4", dpi=(600, 600))
    del image
    with indexed(tmp_path, {"a0.tif": drawing}) as index:
        hits = index.search(grey(EXAMPLE)).hits
    assert_one_each(box_centres(hits), corners + complex(*symbol.size) / 2, within=12)
    assert [hit.scale for hit in hits] == pytest.approx([1] * len(hits), rel=0.06)
