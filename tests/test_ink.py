"""What counts as ink, whatever the pen, the paper and the crop."""

import cv2
import numpy as np
import pytest
from pictures import assert_same_ink, cover, encoded, painted, parts

from ridgefind.engine.sheets.read import read_image

WHITE, BLACK, YELLOW, CYAN = (255, 255, 255), (0, 0, 0), (255, 255, 0), (0, 255, 255)
SCHEMES = {
    "black": (BLACK, WHITE),
    "yellow": (YELLOW, WHITE),
    "cyan": (CYAN, WHITE),
    "pale grey": ((215, 215, 215), WHITE),
    "red on cream": ((132, 0, 0), (245, 244, 239)),
    "grey paper": (BLACK, (160, 160, 160)),
    "white on blue": (WHITE, (20, 60, 170)),
    "white on black": (WHITE, BLACK),
    "red on black": ((255, 0, 0), BLACK),
}


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("seed", range(3))
def test_any_pen_on_any_paper_gives_the_same_ink(scheme, seed):
    share = cover(seed)
    sheet = read_image(painted(share, *SCHEMES[scheme]))
    assert sheet.ink[share > 0.65].mean() > 0.995
    assert not sheet.ink[share < 0.3].any()
    assert sheet.shade is None


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_small_crop_has_the_sheets_ink(scheme):
    share = cover(1)
    picture = painted(share, *SCHEMES[scheme])
    whole = read_image(picture).ink
    places = np.argwhere(share[14:-14, 14:-14] == 1)
    for y, x in np.random.default_rng(0).choice(places, 60):
        crop = np.s_[y : y + 28, x : x + 28]
        if sum(SCHEMES[scheme][0]) > sum(SCHEMES[scheme][1]) and share[crop].mean() > 0.3:
            continue  # so much light ink may as well be paper, and is taken for it
        ink = read_image(encoded(picture[crop], "PNG")).ink
        assert_same_ink(ink[1:-1, 1:-1], whole[crop][1:-1, 1:-1])  # a cut edge has lost its slope


@pytest.mark.parametrize("pen", [YELLOW, CYAN, (200, 200, 200)])
def test_a_pale_symbol_keeps_its_solid_parts_beside_black_ink(pen):
    share = cover(2)
    picture = painted(share, pen, WHITE)
    picture[:6], share[:6] = 0, 1
    sheet = read_image(picture)
    assert_same_ink(sheet.ink, share > 0.5)
    assert sheet.shade is None


@pytest.mark.parametrize("tone", [0, 150, 226])
@pytest.mark.parametrize("slope", [0, 0.03, 0.4, 1])
def test_a_hairline_is_unbroken_and_joins_black_ink(tone, slope):
    y, x = np.mgrid[:120, :100]
    share = (1 - abs(y - 10.5 - slope * x) / np.hypot(1, slope)).clip(0)
    picture = painted(share, tone)
    picture[:, 8:12] = 0
    ink = read_image(picture).ink
    assert parts(ink) == 1
    assert 1 <= ink[:, 20:].sum(axis=0).min() <= ink[:, 20:].sum(axis=0).max() <= 3


@pytest.mark.parametrize("tone", [0, 178, 226])
def test_narrow_gaps_and_holes_stay_open(tone):
    share = np.zeros((40, 40))
    share[5:35, 5:8] = share[5:35, 10:13] = share[10:19, 20:29] = 1
    share[13:16, 23:26] = 0
    ink = read_image(painted(cv2.GaussianBlur(share, (0, 0), 0.6), tone)).ink
    assert parts(ink) == 3
    assert not ink[14, 24]


@pytest.mark.parametrize(("fill", "is_shade"), [(248, 0), (215, 0), (173, 1), (128, 1)])
def test_a_fill_behind_lines_is_paper_or_shade(fill, is_shade):
    share, paper = cover(3, (1100, 600)), np.full((600, 1100), 255)
    paper[10:110, 10:240] = fill
    sheet = read_image(painted(share, 0, paper))
    assert_same_ink(sheet.ink, share > 0.5, strays=20)
    assert (sheet.shade is not None) == is_shade
    if is_shade:
        assert_same_ink(sheet.shade, (paper < 255) & (share < 0.5), strays=200)
        assert not (sheet.shade & sheet.ink).any()


def test_a_narrow_pale_fill_between_lines_is_paper():
    picture = np.full((40, 40), 255, np.uint8)
    picture[5:35, 15:23] = 0
    picture[7:33, 17:21] = 215
    assert np.array_equal(read_image(picture).ink, picture == 0)


@pytest.mark.parametrize("side", [28, 1500])
def test_a_silhouette_that_fills_its_image_is_solid(side):
    picture = np.full((side, side), 255, np.uint8)
    cv2.circle(picture, (side // 2, side // 2), side // 2, 40, -1)
    assert np.array_equal(read_image(picture).ink, picture == 40)


@pytest.mark.parametrize(("pen", "paper", "margin"), [(255, 70, 255), (0, 255, 0)])
def test_a_scanners_margin_does_not_swap_ink_and_paper(pen, paper, margin):
    share = cover(0, (1400, 900))
    picture = np.pad(
        painted(share, pen, paper), (20, 20) if pen else (170, 170), constant_values=margin
    )
    inset = (len(picture) - len(share)) // 2
    assert_same_ink(read_image(picture).ink[inset:-inset, inset:-inset], share > 0.5)


@pytest.mark.parametrize("form", ["PNG", "JPEG"])
@pytest.mark.parametrize("seed", range(3))
def test_grain_and_uneven_light_are_not_ink(seed, form):
    share, random = cover(seed), np.random.default_rng(seed)
    y, x = np.mgrid[:320, :480]
    light = 205 + 40 * np.sin(x / 170 + y / 230 + seed * 2)
    scan = painted(cv2.blur(share, (2, 2)), 0.3 * light, light) + random.normal(0, 5, share.shape)
    sheet = read_image(encoded(scan.clip(0, 255).astype(np.uint8), form))
    assert_same_ink(sheet.ink, cv2.blur(share, (2, 2)) > 0.5, strays=3)
    assert sheet.shade is None


@pytest.mark.parametrize("quality", [50, 75, 90])
def test_jpeg_ringing_is_not_ink(quality):
    share = cover(4)
    ink = read_image(encoded(painted(share), "JPEG", quality=quality)).ink
    assert_same_ink(ink, share > 0.5, strays=8)


@pytest.mark.parametrize("method", [cv2.INTER_NEAREST, cv2.INTER_CUBIC])
def test_an_enlarged_screenshot_keeps_its_line_widths(method):
    picture = cv2.resize(painted(cover(5)), None, fx=3, fy=3, interpolation=method)
    assert_same_ink(read_image(picture).ink, picture < 135, strays=200)


@pytest.mark.parametrize(("tone", "grain"), [(255, 0), (0, 0), (200, 5)])
def test_a_blank_picture_has_no_ink(tone, grain):
    picture = np.random.default_rng(0).normal(tone, grain, (300, 300)).astype(np.uint8)
    assert read_image(picture).ink.sum() <= 2


def test_speckle_in_a_two_tone_picture_is_kept():
    ink = (cover() > 0.5) ^ (np.random.default_rng(0).random((320, 480)) < 0.01)
    assert np.array_equal(read_image(encoded(~ink, "PNG")).ink, ink)


def test_any_small_picture_is_read():
    random = np.random.default_rng(0)
    for _ in range(200):
        picture = random.choice(random.integers(0, 256, 4), random.integers(1, 40, 2))
        ink = read_image(picture.astype(np.uint8)).ink
        assert ink.shape == picture.shape
        assert ink.max() <= 1


def tight_crops():
    """Symbols as white on black, cropped to within two pixels."""
    for margin in (0, 2):
        for shape in ("disc", "diode", "diamond", "frame", "relay", "ring"):
            canvas = np.zeros((61, 61), np.uint8)
            if shape in ("disc", "ring"):
                cv2.circle(canvas, (30, 30), 29, 255, -1 if shape == "disc" else 3)
            elif shape == "diode":
                cv2.fillPoly(canvas, [np.array([(8, 0), (8, 60), (54, 30)])], 255)
                canvas[29:32] = canvas[:, 54:57] = 255
            elif shape == "diamond":
                cv2.fillPoly(canvas, [np.array([(0, 30), (30, 0), (60, 30), (30, 60)])], 255)
            else:
                canvas[:] = 255
                canvas[3:-3, 3 if shape == "frame" else 16 : -3] = 0
            yield pytest.param(np.pad(canvas, margin), shape, id=f"{shape}-{margin}")


@pytest.mark.parametrize(("light", "shape"), list(tight_crops()))
def test_a_tight_crop_of_either_polarity_gives_its_symbol(light, shape):
    assert np.array_equal(read_image(~light).ink, light > 0)
    if shape not in ("frame", "relay") or not light[0, 0]:  # else it is a dark block on white
        assert np.array_equal(read_image(light).ink, light > 0)


@pytest.mark.parametrize(
    ("pen", "fill", "paper"),
    [((255, 120, 120), (60, 210, 160), WHITE), ((0, 0, 255), (29, 29, 29), (29, 29, 29))],
)
def test_a_line_as_bright_as_its_fill_is_ink(pen, fill, paper):
    share, ground = np.zeros((300, 700)), np.full((300, 700, 3), paper)
    cv2.circle(share, (250, 60), 30, 1, 2)
    ground[10:110, 180:320] = fill
    picture = painted(share, pen, ground)
    picture[200:203], share[200:203] = 255 - np.array(paper), 1
    assert_same_ink(read_image(picture).ink, share > 0.5)


@pytest.mark.parametrize("seed", range(4))
def test_a_faint_stroke_in_a_shadowed_photo_is_whole_and_the_ruling_is_paper(seed):
    random, share = np.random.default_rng(seed), np.zeros((500, 900))
    for x in range(100, 900, 140):
        cv2.circle(share, (x, int(random.integers(100, 400))), 50, 1, 5)
    pressure = cv2.resize(random.uniform(0.33, 0.55, (12, 20)), (900, 500))
    ruling = np.zeros_like(share)
    ruling[::45] = ruling[1::45] = ruling[:, ::45] = ruling[:, 1::45] = 0.17
    marks = cv2.GaussianBlur(np.maximum(share * pressure, ruling), (0, 0), 1.3)
    photo = np.linspace(80, 230, 900) * (1 - marks) + random.normal(0, 2.5, share.shape)
    sheet = read_image(photo := photo.astype(np.uint8))
    assert_same_ink(sheet.ink, share > 0, strays=30)
    assert (parts(sheet.ink), sheet.shade, sheet.pens) == (6, None, None)
    x, y, width, height = cv2.boundingRect(share[:, :170].astype(np.uint8))
    crop = np.s_[y - 4 : y + height + 4, x - 4 : x + width + 4]
    assert_same_ink(read_image(photo[crop]).ink, sheet.ink[crop], strays=10)
