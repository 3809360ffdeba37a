"""Compressed ink reads back as the plain array does."""

import cv2
import numpy as np
import pytest

from ridgefind.engine import bitmap, layers
from ridgefind.engine.layers import Layers

SHAPES = [(1, 1), (8, 8), (7, 9), (1, 700), (700, 1), (64, 256), (131, 277)]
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


@pytest.mark.parametrize("density", [0, 0.003, 0.1, 1])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_any_box_reads_as_a_slice(shape, density):
    ink = speckled(shape, density)
    packed = bitmap.pack(ink)
    assert np.array_equal(bitmap.unpack(packed, 0, 0, *shape[::-1]), ink)
    for x0, y0, x1, y1 in boxes(shape):
        expected = cut(ink, x0, y0, x1, y1)
        assert np.array_equal(bitmap.unpack(packed, x0, y0, x1, y1), expected)
        assert bitmap.any_set(packed, x0, y0, x1 - 1, y1 - 1) == expected.any()


def test_the_order_in_memory_does_not_matter():
    ink = speckled((50, 70), 0.1)
    assert np.array_equal(bitmap.pack(np.asfortranarray(ink)), bitmap.pack(ink))


def test_blank_paper_takes_a_thirtieth_of_a_bit_a_pixel():
    assert 8 * bitmap.pack(np.zeros((2000, 3000), np.uint8)).nbytes < 2000 * 3000 / 30


@pytest.mark.parametrize("offset", [0, 3])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_layers_come_back_from_bytes_at_any_alignment(shape, offset):
    linework, lettering, shade = (speckled(shape, 0.05, seed) for seed in range(3))
    stored = bytes(offset) + Layers.of(linework, lettering, shade).to_bytes()
    read = Layers.from_bytes(memoryview(stored)[offset:])
    assert np.array_equal(read.ink(), linework | lettering)
    assert np.array_equal(bitmap.unpack(read.shade, *read.bounds), shade)
    for box in boxes(shape):
        assert np.array_equal(read.ink(box), cut(linework | lettering, *box))


def test_missing_layers_are_blank():
    ink = speckled((30, 40), 0.2)
    read = Layers.from_bytes(Layers.of(ink).to_bytes())
    assert np.array_equal(read.picture(read.bounds, 40, 30), 255 * (1 - ink))


def test_a_picture_made_in_bands_is_the_one_made_whole(monkeypatch):
    ink, shade = speckled((240, 320), 0.1), speckled((240, 320), 0.5, seed=1)
    whole = cv2.resize(layers.grey_picture(ink, shade), (80, 60), interpolation=cv2.INTER_AREA)
    monkeypatch.setattr(layers, "_BAND_PIXELS", 7000)
    assert np.array_equal(Layers.of(ink, None, shade).picture((0, 0, 320, 240), 80, 60), whole)
