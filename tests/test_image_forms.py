"""However an image is saved, it reads as the clean one does."""

import os

import cv2
import numpy as np
import pytest
from pictures import assert_same_ink, cover, encoded, only_sheet, painted, parts
from PIL import Image

from ridgefind.engine.sheets.read import count_pages, read_image, read_sheets

SHARE = cover()
INK, GREY = SHARE > 0.5, painted(SHARE)
CLEAN = Image.fromarray(GREY)


def on_glass(tone):
    """Every pixel has the pen's colour, and only the opacity draws."""
    return np.dstack([np.full_like(GREY, tone)] * 3 + [255 - GREY])


def with_palette():
    image = Image.fromarray(INK.astype(np.uint8)).convert("P")
    image.putpalette([0, 0, 0, 0, 0, 90])
    return image


FORMS = {
    "transparent.png": lambda: encoded(on_glass(0), "PNG"),
    "white on transparent.png": lambda: encoded(on_glass(255), "PNG"),
    "grey and alpha.png": lambda: encoded(on_glass(0)[..., 2:].copy(), "PNG"),
    "palette.png": lambda: encoded(CLEAN.convert("RGB").quantize(16), "PNG"),
    "transparent palette.png": lambda: encoded(with_palette(), "PNG", transparency=0),
    "16-bit.png": lambda: encoded(painted(SHARE, 30).astype(np.uint16) * 257, "PNG"),
    "12-bit.tif": lambda: encoded(painted(SHARE, 30).astype(np.uint16) * 16, "TIFF"),
    "float.tif": lambda: encoded(np.float32(1 - SHARE), "TIFF"),
    "cmyk.jpg": lambda: encoded(CLEAN.convert("CMYK"), "JPEG", quality=95),
    "progressive.jpeg": lambda: encoded(CLEAN.convert("RGB"), "JPEG", quality=95, progressive=True),
    "black is zero.tif": lambda: encoded(~INK, "TIFF", compression="group4"),
    "white is zero.tiff": lambda: encoded(~INK, "TIFF", compression="group4", tiffinfo={262: 0}),
    "negative.tif": lambda: encoded(INK, "TIFF", compression="group4"),
    "plain.bmp": lambda: encoded(GREY, "BMP"),
    "plain.gif": lambda: encoded(GREY, "GIF"),
    "animated.gif": lambda: encoded(GREY, "GIF", save_all=True, append_images=[CLEAN.rotate(9)]),
    "plain.webp": lambda: encoded(GREY, "WEBP", quality=95),
    "really a png.jpg": lambda: encoded(GREY, "PNG"),
    "UPPER [1] é 図面.PNG": lambda: encoded(GREY, "PNG"),
    os.fsdecode(b"latin \xe9.png"): lambda: encoded(GREY, "PNG"),
}


@pytest.mark.parametrize("name", FORMS, ids=ascii)
def test_every_form_gives_the_clean_ink(tmp_path, name):
    (tmp_path / name).write_bytes(FORMS[name]())
    for sheet in (only_sheet(tmp_path / name), read_image(FORMS[name]())):
        assert_same_ink(sheet.ink, INK, strays=5)
        assert (sheet.size, sheet.dpi, sheet.page) == ((480, 320), 300, 1)


ARRAYS = {
    "bool": INK,
    "grey": GREY,
    "one channel": GREY[..., None],
    "rgb": np.dstack([GREY] * 3),
    "rgba": on_glass(0),
    "0 to 1": 1 - SHARE,
    "int64": GREY.astype(np.int64),
    "zeros and ones": (~INK).astype(np.uint8),
    "by columns": np.asfortranarray(GREY),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_every_array_gives_the_clean_ink(name):
    ink = read_image(ARRAYS[name]).ink
    assert_same_ink(ink, INK)
    assert ink.dtype == np.uint8
    assert ink.flags.c_contiguous


STORED = {
    2: np.fliplr,
    3: lambda picture: np.rot90(picture, 2),
    4: np.flipud,
    5: np.transpose,
    6: np.rot90,
    7: lambda picture: np.rot90(picture, 2).T,
    8: lambda picture: np.rot90(picture, -1),
}


@pytest.mark.parametrize(
    ("form", "options"),
    [("JPEG", {"quality": 95}), ("PNG", {}), ("TIFF", {}), ("TIFF", {"compression": "tiff_lzw"})],
)
@pytest.mark.parametrize("orientation", STORED)
def test_an_orientation_tag_is_obeyed_with_unequal_resolutions(
    tmp_path, orientation, form, options
):
    exif = Image.Exif()
    exif[274] = orientation
    squashed = cv2.resize(GREY, (480, 160), interpolation=cv2.INTER_AREA)
    dpi = (100, 200) if orientation > 4 else (200, 100)
    stored = STORED[orientation](squashed).copy()
    (tmp_path / "a.tif").write_bytes(encoded(stored, form, exif=exif, dpi=dpi, **options))
    sheet = only_sheet(tmp_path / "a.tif")
    assert_same_ink(sheet.ink, INK, strays=20)
    assert (sheet.size, sheet.dpi) == ((480, 160), 200)


def test_a_fax_gets_square_pixels_and_keeps_its_thin_lines():
    paper = np.ones((98, 204), bool)
    paper[5::7, 10:190] = False
    sheet = read_image(encoded(paper, "TIFF", compression="group3", dpi=(204, 98)))
    assert (sheet.ink.shape, sheet.size, sheet.dpi) == ((204, 204), (204, 98), 204)
    assert parts(sheet.ink) == 14


@pytest.mark.parametrize(
    ("stated", "dpi"), [(1, 300), (72, 300), (96, 300), (99999, 300), (150, 150), (600, 600)]
)
@pytest.mark.parametrize("form", ["PNG", "TIFF"])
def test_only_a_plausible_resolution_is_believed(form, stated, dpi):
    sheet = read_image(encoded(GREY, form, dpi=(stated, stated)))
    assert (sheet.dpi, sheet.ink.shape) == (dpi, GREY.shape)


def test_a0_at_600_dpi_is_halved_without_a_seam_or_a_lost_hairline(tmp_path):
    image = Image.new("1", (28087, 19866), 1)
    image.paste(0, (1001, 10, 1002, 19850))
    for y in range(100, 19800, 99):
        image.paste(0, (2000, y, 2100, y + 1))
    image.save(tmp_path / "a0.tif", compression="group4", dpi=(600, 600))
    del image
    sheet = only_sheet(tmp_path / "a0.tif")
    assert (sheet.size, sheet.dpi, sheet.ink.shape) == ((28087, 19866), 300, (9933, 14044))
    assert parts(sheet.ink[:, :1100].copy()) == 1 + len(range(100, 19800, 99))


def test_a_tiffs_pages_are_its_frames_without_thumbnails(tmp_path):
    frames = [Image.fromarray(painted(cover(seed))) for seed in range(3)]
    thumbnail = CLEAN.resize((48, 32))
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    path = tmp_path / "pages.tif"
    frames[0].save(path, save_all=True, append_images=[thumbnail, *frames[1:]])
    assert count_pages(path) == 3
    sheets = list(read_sheets(path, range(2, 9)))
    assert [sheet.page for sheet in sheets] == [2, 3]
    assert_same_ink(sheets[1].ink, cover(2) > 0.5)


def test_a_ratio_of_resolutions_without_a_unit_is_obeyed():
    squashed = cv2.resize(GREY, (480, 160), interpolation=cv2.INTER_AREA)
    sheet = read_image(encoded(squashed, "TIFF", resolution_unit=1, x_resolution=2, y_resolution=1))
    assert_same_ink(sheet.ink, INK, strays=20)
    assert (sheet.size, sheet.dpi) == ((480, 160), 300)


@pytest.mark.parametrize("pen", [(0, 0, 0), (200, 0, 0)])
def test_a_screenshot_is_enlarged_and_keeps_its_shapes_and_its_unit(pen):
    share = cover(0, (480, 321))
    small = painted(cv2.resize(share, (160, 107), interpolation=cv2.INTER_AREA), pen, (255,) * 3)
    sheet = read_image(small, enlarge=True)
    assert (sheet.size, sheet.dpi) == ((160, 107), 900)
    assert (sheet.ink[share > 0.6].mean() > 0.97) and not sheet.ink[
        cv2.blur(share, (5, 5)) == 0
    ].any()
    assert (sheet.pens is None) if pen == (0, 0, 0) else np.array_equal(sheet.pens > 0, sheet.ink)
    assert read_image(small).ink.shape == (107, 160)
    assert read_image(GREY, enlarge=True).ink.shape == GREY.shape


def test_a_speckled_picture_is_not_enlarged():
    ink = np.zeros((120, 160), np.uint8)
    cv2.circle(ink, (80, 60), 50, 1)
    assert read_image(painted(ink), enlarge=True).ink.shape == (360, 480)
    ink ^= np.random.default_rng(0).random(ink.shape) < 0.005
    assert np.array_equal(read_image(painted(ink), enlarge=True).ink, ink)
