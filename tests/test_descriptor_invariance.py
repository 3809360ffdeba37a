"""Every named descriptor tells symbols apart, and is blind to what it claims to be."""

import cv2
import numpy as np
import pytest
from shapes import line_symbol

from ridgefind import ExampleError, OptionError, descriptors
from ridgefind.descriptors import DESCRIPTORS
from ridgefind.engine.wholes.damage import NOISES, distort, kanungo, pose

SYMBOLS = [line_symbol(seed) for seed in range(6)]
UPRIGHT_ONLY = {"size-outline", "size-profiles"}


def distances(name, inks, poses):
    descriptor = DESCRIPTORS[name]
    found = descriptor.distances(descriptor.describe(inks), descriptor.describe(SYMBOLS), poses)
    assert found.shape == (len(inks), len(SYMBOLS), len(descriptor.parts))
    assert 0 <= found.min() <= found.max() <= 1
    return found.mean(axis=-1)


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_place_and_size_do_not_matter(name):
    moved = [np.pad(pose(ink, scale=1.7), ((40, 0), (3, 90))) for ink in SYMBOLS]
    assert distances(name, moved, "upright").argmin(axis=1).tolist() == list(range(6))


@pytest.mark.parametrize("name", sorted(DESCRIPTORS.keys() - UPRIGHT_ONLY))
def test_angle_and_mirror_do_not_matter(name):
    angles = np.random.default_rng(0).uniform(0, 360, 6)
    posed = [pose(ink, angles[n], 1.3, n % 2 == 1) for n, ink in enumerate(SYMBOLS)]
    assert distances(name, posed, "any").argmin(axis=1).tolist() == list(range(6))


@pytest.mark.parametrize("name", ["ridgelets", "smoothed", "smoothed-matrices"])
def test_poses_can_be_told_apart_on_request(name):
    inks = [pose(SYMBOLS[0], 90), pose(SYMBOLS[0], 90, mirrored=True)]
    same = {
        p: (distances(name, inks, p)[:, 0] < 0.005).tolist() for p in ("any", "turned", "upright")
    }
    assert same == {"any": [True, True], "turned": [True, False], "upright": [False, False]}


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_a_dot_a_line_and_a_block_have_finite_descriptions(name):
    plain = [np.ones(shape, np.uint8) for shape in ((1, 1), (1, 900), (50, 50))]
    assert np.isfinite(distances(name, plain, "any")).all()


@pytest.mark.parametrize("centre", ["hull", "circle"])
def test_normalisation_fills_the_disc_and_ignores_speckle(centre):
    ink = np.pad(SYMBOLS[0], 60)
    patch = descriptors.normalise(ink, 64, centre)
    assert 28 < np.hypot(*(np.argwhere(patch > 0.1) - 31.5).T).max() < 32
    speckled = ink | (np.random.default_rng(0).random(ink.shape) < 0.02)
    disc = descriptors.enclosing_disc(descriptors.despeckle(speckled), centre)
    assert disc == pytest.approx(descriptors.enclosing_disc(ink, centre), abs=3)


def test_a_clean_symbol_keeps_its_dots_and_hairlines():
    ink = cv2.line(np.zeros((900, 900), np.uint8), (0, 450), (899, 450), 1)
    ink[100:102, 450:452] = 1
    assert np.array_equal(descriptors.despeckle(ink), ink)
    assert descriptors.normalise(ink, 32).any(axis=0).sum() >= 30


def test_a_blank_image_and_a_grey_picture_are_refused():
    with pytest.raises(ExampleError, match="blank"):
        descriptors.normalise(np.zeros((9, 9), bool))
    with pytest.raises(OptionError, match="ink"):
        descriptors.normalise(255 - 255 * SYMBOLS[0])


def test_a_pose_mirrors_and_then_turns_counter_clockwise():
    assert np.array_equal(pose(SYMBOLS[0], 90, 1, True)[1:-1, 1:-1], np.rot90(SYMBOLS[0][:, ::-1]))


def test_kanungo_flips_pixels_at_the_models_rates():
    ink = np.zeros((4000, 60), np.uint8)
    ink[:, 20:40] = 1
    noise = NOISES[0]._replace(eta=0.02, ink=(0.6, 0.3), paper=(0.3, 0.1))
    flipped = (kanungo(ink, np.random.default_rng(0), noise)[8:-8, 8:-8] != ink).mean(axis=0)
    depth = np.arange(1, 9)
    assert flipped[20:28] == pytest.approx(0.6 * np.exp(-0.3 * depth**2) + 0.02, abs=0.025)
    assert flipped[40:48] == pytest.approx(0.3 * np.exp(-0.1 * depth**2) + 0.02, abs=0.025)


def test_distortion_bends_lines_without_breaking_them():
    rng, original = np.random.default_rng(0), descriptors.normalise(SYMBOLS[0])
    changes = []
    for amount in (0.005, 0.03):
        bent = [distort(SYMBOLS[0], rng, amount) for _ in range(5)]
        assert all(cv2.connectedComponents(ink)[0] == 2 for ink in bent)
        changes.append(np.mean([np.abs(descriptors.normalise(ink) - original) for ink in bent]))
    assert 0 < 2 * changes[0] < changes[1]
