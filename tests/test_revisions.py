"""Two versions of a sheet are registered, and differ exactly where they were edited."""

from itertools import pairwise

import cv2
import numpy as np
import pytest

from ridgefind import Example, StoreError
from ridgefind.demo import NAMES
from ridgefind.engine.demo.canvas import Canvas
from ridgefind.engine.revisions.changes import compare_sheets
from ridgefind.engine.revisions.sheet_ink import SheetInk

PAPER = 150 + 110j  # in millimetres, which are also the unit of these sheets
SPOTS = [complex(x, y) for y in range(20, 100, 18) for x in range(20, 140, 22)]


def layout(seed):
    """The symbol at each spot, which is off the grid by a little."""
    random = np.random.default_rng(seed)
    return {spot + complex(*random.uniform(-3, 3, 2)): random.choice(NAMES) for spot in SPOTS}


def plotted(symbols, dpi=300, degrees=0, scale=1, shift=(0, 0), scanned=False):
    """A sheet, and the matrix that takes a point of the plain plot to it."""
    canvas = Canvas(PAPER)
    for start, end in pairwise([8 + 8j, 142 + 8j, 142 + 102j, 8 + 102j, 8 + 8j]):
        canvas.stroke(np.array([start, end]))
    for spot, name in symbols.items():
        canvas.stamp(name, complex(spot.real, PAPER.imag - spot.imag))
    grey = canvas.render(dpi)
    matrix = cv2.getRotationMatrix2D((PAPER.real / 2, PAPER.imag / 2), degrees, scale)
    matrix[:, 2] += shift
    in_pixels = matrix * (1, 1, dpi / 25.4)
    grey = cv2.warpAffine(grey, in_pixels, grey.shape[::-1], borderValue=255)
    if scanned:
        random = np.random.default_rng(0)
        light = grey.astype(np.float32)
        light.flat[random.integers(light.size, size=100)] = -600
        light = 0.9 * cv2.GaussianBlur(light, (0, 0), 0.8) + random.normal(0, 7, light.shape)
        grey = light.clip(0, 255).astype(np.uint8)
    return SheetInk(Example.load(grey).ink, (PAPER.real, PAPER.imag)), matrix


def box_at(spot):
    return spot.real - 6, spot.imag - 5, spot.real + 6, spot.imag + 5


@pytest.mark.parametrize(
    "seed, how",
    list(
        enumerate(
            [
                {},
                {"shift": (4.3, -2.6)},
                {"scale": 0.71, "shift": (-9, 5)},
                {"dpi": 200, "degrees": 1.4, "scanned": True},
                {"dpi": 400, "degrees": -0.8, "scale": 0.97, "shift": (2, 1), "scanned": True},
                {"dpi": 100},
                {"degrees": 90, "scale": 0.7},
            ]
        )
    ),
)
def test_the_differences_are_exactly_the_edits(seed, how):
    before = layout(seed)
    spots = list(before)
    edits = gone, new, moved, arrived, swapped = [spots[n] for n in (3, 10, 14, 20, 25)]
    before |= {swapped: "diode", moved: "lamp"}
    after = before | {swapped: "fuse", arrived: "lamp"}
    del before[new], before[arrived], after[gone], after[moved]
    sheet, matrix = plotted(after, **how)
    changes = compare_sheets(plotted(before)[0], sheet)

    corners = np.array([[8, 8], [142, 8], [8, 102], [142, 102]])
    assert changes.points(corners) == pytest.approx(corners @ matrix.T[:2] + matrix[:, 2], abs=0.2)
    assert changes.agreement > 0.8
    assert {spot for spot in spots if not changes.same(box_at(spot))} == set(edits)
    places = changes.points([(spot.real, spot.imag) for spot in edits])
    kinds = {spot: set() for spot in edits}
    for kind, box in changes.differences:
        apart = np.hypot(*(places - np.reshape(box, (2, 2)).mean(axis=0)).T)
        assert apart.min() < 6
        kinds[edits[apart.argmin()]].add(kind)
    assert [kinds[spot] for spot in edits[:4]] == [{"removed"}, {"added"}] * 2
    assert kinds[swapped]


def test_a_tick_is_a_difference_and_the_picture_shows_it():
    symbols = layout(0)
    spot = next(iter(symbols))
    old, new = (plotted(symbols | {spot: name})[0] for name in ("diode", "zener"))
    changes = compare_sheets(old, new)
    assert not changes.same(box_at(spot))
    red, green, _ = changes.picture(box_at(spot), 120).astype(int).transpose(2, 0, 1)
    assert red.shape == (100, 120)
    assert (green > red + 100).any()
    assert np.ptp(changes.picture((40, -10, 200, 200)), axis=2).max() == 0


def test_another_sheet_in_the_same_frame_is_no_revision():
    assert compare_sheets(plotted(layout(1))[0], plotted(layout(2))[0]).agreement < 0.6


def test_ink_that_is_shifted_off_the_page_is_removed():
    changes = compare_sheets(plotted(layout(1))[0], plotted(layout(1), shift=(-30, 0))[0])
    spots = list(layout(1))
    assert not changes.same(box_at(spots[0]))
    assert changes.same(box_at(spots[3]))


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (900, 700)])
def test_a_blank_sheet_agrees_only_with_a_blank_one(shape):
    blank, drawn = SheetInk(np.zeros(shape, np.uint8), shape[::-1]), plotted(layout(0), 100)[0]
    assert compare_sheets(blank, blank).differences == []
    assert compare_sheets(blank, drawn).agreement < 0.2
    assert compare_sheets(drawn, blank).agreement < 0.2


def test_the_kept_form_is_small_and_exact_and_its_damage_is_noticed():
    sheet = plotted(layout(0))[0]
    data = sheet.to_bytes()
    again = SheetInk.from_bytes(data)
    assert np.array_equal(again.ink, sheet.ink) and again.size == sheet.size
    assert len(data) < sheet.ink.size / 100
    for damaged in (b"", data[:-9], data[:99] + bytes(9) + data[108:]):
        with pytest.raises(StoreError):
            SheetInk.from_bytes(damaged)
