"""The kernels that compare whole images, against plain computations and as properties."""

import itertools

import numpy as np
import pytest
from shapes import line_symbol

from ridgefind.engine.descriptors.ridgelets import correlation
from ridgefind.engine.wholes import directions
from ridgefind.engine.wholes.compare import RIGID, UNBENT, Comparison, unbend
from ridgefind.engine.wholes.contours import outline_distances
from ridgefind.engine.wholes.damage import distort, pose
from ridgefind.engine.wholes.describe import unit_levels, whole_rows
from ridgefind.engine.wholes.frame import cleaned, framed
from ridgefind.engine.wholes.rotation import best_turns


def records_of(*inks):
    return np.concatenate([whole_rows(np.ascontiguousarray(ink)).records for ink in inks])


@pytest.mark.parametrize("seed", range(5))
def test_codes_hardly_move_with_the_pose(seed):
    ink, rng = line_symbol(seed, 200), np.random.default_rng(seed)
    posed = pose(ink, rng.uniform(0, 360), rng.uniform(1, 2), mirrored=True)
    codes = (whole_rows(each).codes for each in (ink, posed, line_symbol(seed + 50, 200)))
    for own, moved, other in zip(*codes, strict=True):
        own = own.astype(float)
        assert np.linalg.norm(own - moved) < np.linalg.norm(own - other) / 2


def test_the_turning_kernel_agrees_with_the_ridgelet_correlation():
    found = records_of(*map(line_symbol, range(9)))
    turns = best_turns(found["coefficients"][0], found["coefficients"], upright=False)
    assert set(turns.mirrored) == {False, True}
    steps = np.rint(turns.angles * 3600 / (2 * np.pi)).astype(int) % 3600
    for number, level in enumerate(unit_levels(found["patch"].astype(np.float32))):
        example = np.where(turns.mirrored[:, None, None], level[0].conj(), level[0])
        cosines = correlation(level, example, 3600)[np.arange(9), steps]
        assert turns.distances[:, number] == pytest.approx(1 - cosines, abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_unbending_undoes_a_bend_and_makes_no_stranger_a_copy(seed):
    ink = line_symbol(seed, 200)
    bent = pose(distort(ink, np.random.default_rng(seed), 0.02), 100, mirrored=True)
    found = records_of(bent, ink, line_symbol(seed + 50, 200))
    comparison = Comparison.of(found[0], found[1:], upright=False)
    unbend([(comparison, comparison.places)])
    before, after = (comparison.distances[:, part].mean(axis=1) for part in (RIGID, UNBENT))
    assert after[0] < before[0] / 2
    assert after[1] > 3 * after[0]


def test_an_outline_may_start_anywhere_and_runs_backwards_only_if_mirrored():
    profile = records_of(line_symbol(0))["profiles"][0, 0].copy()
    others = np.array([np.roll(profile, 11, axis=1), np.roll(profile[:, ::-1], 5, axis=1)])
    assert outline_distances(profile, others, True).tolist() == [0, 0]
    assert (outline_distances(profile, others, False) > 0).tolist() == [False, True]


def test_stroke_distances_against_brute_force():
    maps = np.zeros((2, *directions.SHAPE), np.uint8)
    maps[..., 3:-3, 3:-3] = np.random.default_rng(0).integers(0, 99, (2, 4, 10, 10))
    padded, total = np.pad(maps, ((0, 0), (0, 0), (4, 4), (4, 4))).astype(float), 0
    for (ours, theirs), y, x in itertools.product((padded, padded[::-1]), *[range(3, 19)] * 2):
        total += min(
            ((ours[:, y : y + 3, x : x + 3] - theirs[:, v : v + 3, u : u + 3]) ** 2).sum()
            for v, u in itertools.product(range(y - 2, y + 3), range(x - 2, x + 3))
        )
    assert directions.window_costs(maps[:1], maps[1:]).sum() == pytest.approx(total, rel=1e-4)


@pytest.mark.parametrize("angle, mirrored", [(90, False), (0, True), (202.5, False), (315, True)])
def test_a_posed_symbols_stroke_map_is_among_the_poses(angle, mirrored):
    ink = line_symbol(4, 200)
    poses = directions.stroke_maps(framed(cleaned(ink)), every_pose=True).astype(float)
    posed = directions.stroke_maps(framed(cleaned(pose(ink, angle, 1, mirrored))))
    apart = np.sort(((poses - posed) ** 2).sum(axis=(1, 2, 3)))
    assert apart[0] < apart[1] / 5


@pytest.mark.parametrize("shape", [(1, 1), (1, 9000), (2, 2), (700, 1), (900, 900)])
def test_the_plainest_ink_is_described_and_a_blank_is_not(shape):
    assert len(whole_rows(np.zeros(shape, np.uint8)).records) == 0
    for ink in (np.ones(shape, np.uint8), np.eye(*shape, dtype=np.uint8)):
        found = records_of(ink, line_symbol(0))
        comparison = Comparison.of(found[0], found, upright=False)
        comparison.trace_outlines()
        unbend([(comparison, comparison.places)])
        assert comparison.distances[0].max() < 0.01 < comparison.distances[1].min()
        assert directions.stroke_maps(framed(cleaned(ink))).any()
