"""The ridgelet transform against a Radon transform and then wavelets, and its invariances."""

import numpy as np
import pytest
import pywt
from scipy import ndimage

from ridgefind import descriptors
from ridgefind.engine.descriptors.ridgelets import WAVELET

SIDE = 64
RIDGELETS = descriptors.Ridgelets(SIDE, 4, (24, 32, 48))
AXIS = (np.arange(SIDE) + 0.5) * 2 / SIDE - 1
WIDTH = 0.06


def blobs(seed, turn=0.0):
    """Centres x + iy, with y upwards, of Gaussian blobs inside the disc."""
    rng = np.random.default_rng(seed)
    return 0.75 * np.sqrt(rng.random(12)) * np.exp(1j * (rng.uniform(0, 2 * np.pi, 12) + turn))


def painted(centres):
    pixels = AXIS - 1j * AXIS[:, None]
    patch = np.exp(-(np.abs(pixels[..., None] - centres) ** 2) / (2 * WIDTH**2)).sum(axis=-1)
    return patch[None].astype(np.float32)


def exact_radon(centres, t, theta):
    """(t, θ) in closed form, with θ counter-clockwise from straight up."""
    along = (centres * np.exp(-1j * (theta[:, None] + np.pi / 2))).real
    ridges = np.exp(-((t[:, None, None] - along) ** 2) / (2 * WIDTH**2))
    return ridges.sum(axis=-1) * WIDTH * np.sqrt(2 * np.pi)


def radon_then_wavelets(centres, level):
    """Half-differentiate the exact sinogram, run a filter bank along t, and Fourier-analyse θ."""
    positions, spacing = RIDGELETS.grid(level)
    depth = 4
    step = spacing / 2**depth
    t = np.arange(-round(4 / step), round(4 / step)) * step
    sinogram = exact_radon(centres, t, np.arange(128) * 2 * np.pi / 128)
    ramp = np.sqrt(np.fft.rfftfreq(len(t), step))[:, None]
    signal = np.fft.irfft(np.fft.rfft(sinogram, axis=0) * ramp, axis=0)
    bank = pywt.Wavelet(WAVELET)
    for stage in range(depth):  # à trous, with each symmetric filter centred
        taps = np.trim_zeros(np.array(bank.rec_hi if level and stage == depth - 1 else bank.rec_lo))
        holed = np.zeros((len(taps) - 1) * 2**stage + 1)
        holed[:: 2**stage] = taps * np.sign(taps[len(taps) // 2])  # a wavelet's sign is arbitrary
        signal = ndimage.correlate1d(signal, holed, axis=0, mode="wrap")
    rows = signal[np.round((positions - t[0]) / step).astype(int)] * np.sqrt(step)
    m = np.arange(RIDGELETS.harmonics[level])
    mirrors = np.outer(np.where(positions > 0, 2, 1), np.where(m > 0, 2, 1))
    return np.fft.fft(rows, norm="forward")[:, : len(m)] * np.sqrt(np.pi * mirrors)


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("level", range(3))
@pytest.mark.parametrize("seed", range(2))
def test_one_matrix_equals_radon_then_wavelets(seed, level):
    found = RIDGELETS.transform(painted(blobs(seed)))[level][0]
    assert error(found, radon_then_wavelets(blobs(seed), level)) < 0.03


def test_the_radon_transform_is_exact_and_evenly_sampled_at_every_angle():
    found = descriptors.radon(painted(blobs(0)), 36)[0] * 2 / SIDE
    expected = exact_radon(blobs(0), AXIS, np.arange(36) * np.pi / 36)
    assert np.abs(found - expected).max() < 1e-3 * expected.max()


@pytest.mark.parametrize("seed", range(4))
def test_the_transform_nearly_keeps_the_energy_and_the_matrices_share_it_out(seed):
    patch = painted(blobs(seed))
    levels = RIDGELETS.transform(patch)
    energy = sum(np.sum(np.abs(level) ** 2) for level in levels)
    assert energy == pytest.approx(np.sum(patch**2) * (2 / SIDE) ** 2, rel=0.15)
    matrices = descriptors.ridgelet_matrices(levels)
    assert sum(np.sum(np.abs(m) ** 2) for m in matrices.values()) == pytest.approx(energy, rel=1e-4)


def test_levels_hold_the_matrices_of_figure_3_7():
    matrices = descriptors.ridgelet_matrices(RIDGELETS.transform(painted(blobs(0))))
    assert list(matrices)[:6] == [(0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (1, 2)]
    assert [descriptors.decomposition_level(at) for at in matrices] == [0] * 2 + [1] * 4 + [2] * 6
    assert len(descriptors.horizontal(matrices)) == 1 + 2 + 3


@pytest.mark.parametrize("seed", range(6))
def test_turning_shifts_the_phases_and_mirroring_conjugates(seed):
    turn = np.random.default_rng(seed).uniform(0, 2 * np.pi)
    patch = painted(blobs(seed))
    stack = np.concatenate([patch, painted(blobs(seed, turn)), patch[..., ::-1]])
    for level in RIDGELETS.transform(stack):
        upright, turned, mirrored = level
        assert error(turned, upright * np.exp(-1j * turn * np.arange(level.shape[-1]))) < 0.03
        assert error(mirrored, upright.conj()) < 1e-4
        norms = descriptors.local_norms(level)
        assert max(error(norms[1], norms[0]), error(norms[2], norms[0])) < 0.03
        peak = descriptors.correlation(turned, upright, 360).argmax()
        assert abs((peak - np.degrees(turn) + 180) % 360 - 180) <= 1


def test_similarity_is_the_best_correlation_over_real_rotations():
    ours, theirs = (RIDGELETS.transform(painted(blobs(seed))) for seed in (0, 1))
    turns = np.linspace(0, 2 * np.pi, 192, endpoint=False)
    swept = RIDGELETS.transform(np.concatenate([painted(blobs(1, turn)) for turn in turns]))
    cosines = np.array(
        [
            (a * b.conj()).real.sum((1, 2)) / np.linalg.norm(a) / np.linalg.norm(b, axis=(1, 2))
            for a, b in zip(ours, swept, strict=True)
        ]
    )
    for options, expected in [
        ({}, cosines.max(axis=1)),
        ({"shared_angle": True}, cosines[:, cosines.sum(axis=0).argmax()]),
        ({"poses": "upright"}, cosines[:, 0]),
    ]:
        found = descriptors.similarity(ours, theirs, **options)[0, 0]
        assert found == pytest.approx(expected, abs=0.01)


def test_the_smoothed_model_is_the_blurred_magnitude_on_the_whole_cylinder():
    matrices = descriptors.ridgelet_matrices(RIDGELETS.transform(painted(blobs(0))))
    model = descriptors.smoothed_model(matrices, RIDGELETS, (0.1, 0.15))[2, 1][0]
    half = np.abs(descriptors.over_angles(matrices[2, 1][0], 192))
    cylinder = np.vstack([np.roll(half[::-1], 96, axis=1), half])  # (−t, θ) is (t, θ + π)
    deviations = 0.1 / RIDGELETS.grid(2)[1], 0.15 * 192 / (2 * np.pi)
    expected = ndimage.gaussian_filter(cylinder, deviations, mode=("constant", "wrap"))[len(half) :]
    found = descriptors.over_angles(model, 192)
    assert error(found / found.sum(), expected / expected.sum()) < 0.01


def test_lnr_sums_squares_over_strips_of_four_rows():
    matrices = descriptors.ridgelet_matrices(RIDGELETS.transform(painted(blobs(0))))
    squares = sum(descriptors.over_angles(matrices[2, k][0], 128) ** 2 for k in range(3)).mean(1)
    expected = [squares[row : row + 4].sum() for row in range(len(squares))]
    assert descriptors.lnr(matrices, 2)[0] == pytest.approx(expected, rel=1e-3)


def test_art_and_the_r_signature_follow_their_formulas():
    centres = blobs(0)
    signature = (exact_radon(centres, AXIS, np.arange(64) * np.pi / 64) ** 2).sum(axis=0)
    spectrum = np.abs(np.fft.rfft(signature))
    assert descriptors.r_signature(painted(centres))[0] == pytest.approx(
        spectrum[1:] / spectrum[0], abs=1e-3
    )
    patch = np.zeros((1, SIDE, SIDE), np.float32)
    patch[0, 10, 40] = 1  # one point has the same magnitude at every m
    radial = 2 * np.abs(np.cos(np.pi * np.hypot(AXIS[10], AXIS[40]) * np.array([1, 2])))
    assert descriptors.art(patch)[0] == pytest.approx(np.repeat([1, *radial], 12)[1:], abs=1e-4)
