"""Compressed ink reads back as the plain array does."""

import cv2
import numpy as np
import pytest

from ridgefind.engine import layers
from ridgefind.engine.layers import Layers
from ridgefind.engine.sheets.pens import PALETTE

SHAPES = [(1, 1), (8, 8), (7, 9), (1, 700), (700, 1), (64, 256), (131, 277), (600, 530)]
MARGIN = 20


def speckled(shape, density, seed=0):
    return np.uint8(np.random.default_rng(seed).random(shape) < density)


def boxes(shape):
    """Random boxes that are not empty, of which many reach past the image."""
    random = np.random.default_rng(1)
    for _ in range(80):
        y0, x0 = random.integers(-MARGIN, np.add(shape, MARGIN)).tolist()
        far = np.add((y0, x0), random.integers(1, random.choice([3, 12, 1000]), 2))
        y1, x1 = np.minimum(far, np.add(shape, MARGIN)).tolist()
        yield x0, y0, x1, y1


def cut(ink, x0, y0, x1, y1):
    return np.pad(ink, MARGIN)[MARGIN + y0 : MARGIN + y1, MARGIN + x0 : MARGIN + x1]


@pytest.mark.parametrize("offset", [0, 3])
@pytest.mark.parametrize("density", [0, 0.003, 0.1, 1])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_layers_come_back_from_bytes_at_any_alignment(shape, density, offset):
    ink = speckled(shape, density)
    shade = speckled(shape, 0.05, seed=1) & ~ink
    pens = ink * np.random.default_rng(2).integers(len(PALETTE), size=shape, dtype=np.uint8)
    stored = bytes(offset) + Layers.of(ink, shade, pens, b"edge").to_bytes()
    read = Layers.from_bytes(memoryview(stored)[offset:])
    assert bytes(read.edges) == b"edge"
    for image, given in zip(read.images(), (ink, shade, pens), strict=True):
        assert np.array_equal(0 * ink if image is None else image, given)
    for box in boxes(shape):
        assert np.array_equal(read.ink(box), cut(ink, *box))


def test_blank_paper_takes_little_room():
    assert 8 * len(Layers.of(np.zeros((2000, 3000), np.uint8)).to_bytes()) < 2000 * 3000 / 30


def test_a_picture_shows_each_pen_in_its_tone():
    pens = np.arange(len(PALETTE), dtype=np.uint8)[None]
    read = Layers.of(np.ones_like(pens), None, pens)
    assert np.array_equal(read.picture(read.bounds, len(PALETTE), 1, colour=True)[0], PALETTE)


def test_missing_layers_are_blank():
    ink = speckled((30, 40), 0.2)
    read = Layers.from_bytes(Layers.of(ink).to_bytes())
    assert np.array_equal(read.picture(read.bounds, 40, 30), 255 * (1 - ink))


def test_a_picture_made_in_bands_is_the_one_made_whole(monkeypatch):
    ink, shade = speckled((240, 320), 0.1), speckled((240, 320), 0.5, seed=1)
    whole = cv2.resize(layers.grey_picture(ink, shade), (80, 60), interpolation=cv2.INTER_AREA)
    monkeypatch.setattr(layers, "_BAND_PIXELS", 7000)
    assert np.array_equal(Layers.of(ink, shade).picture((0, 0, 320, 240), 80, 60), whole)
