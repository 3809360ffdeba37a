"""The thesis's use of ridgelets: (j, k) matrices, the smoothed model, similarity and LNR.

Scales count from 0 here, where the thesis's figure 3.7 counts from 1. Scale j along t is a level
of `Ridgelets`, and scale k along the angle is a smooth window on its harmonics.
"""

import functools
from collections.abc import Sequence
from typing import Literal

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Harmonics
from ridgefind.engine.descriptors.ridgelets import Ridgelets, correlation, local_norms

Scale = tuple[int, int]
Poses = Literal["any", "turned", "upright"]  # "any" also allows a mirror image

# Four decomposition levels, as in the thesis's experiments.
THESIS_RIDGELETS = Ridgelets(side=64, strips=4, harmonics=(48,) * 4)
SPREAD = (0.07, 0.10)  # Σ has these deviations, in radii and radians. More forgives more bending.

_FIRST_OCTAVE = 4  # Angular scale 0 gives way to scale 1 at this harmonic.
_MODEL_HARMONICS = 24  # Smoothing leaves little of the harmonics beyond these.
_STEPS_A_HARMONIC = 4  # This many angles are tried for each harmonic.
_STRIP = 4  # Each of LNR's strips has this many rows of coefficients.
_PAIRS = 4096  # Pairs are compared this many at a time, to stay within the processor's cache.


def decomposition_level(scale: Scale) -> int:
    """The level that a (j, k) matrix belongs to: the turned L of figure 3.7."""
    return max(scale[0], scale[1] - 1)


def scales(levels: int) -> list[Scale]:
    """The (j, k) of the first `levels` decomposition levels, in the order of figure 3.7."""
    return [
        scale
        for level in range(levels)
        for scale in [(level, k) for k in range(level + 1)]
        + [(j, level + 1) for j in range(level + 1)]
    ]


def _windows(harmonics: int, count: int) -> Floats:
    """Meyer's windows (count, harmonics), an octave apart. Their squares sum to 1."""
    crossings = _FIRST_OCTAVE * 2.0 ** np.arange(count - 1)[:, None]
    ramps = np.clip(1.5 * np.arange(harmonics) / crossings - 1, 0, 1)
    risen = np.sin(np.pi / 2 * ramps**2 * (3 - 2 * ramps)) ** 2
    return np.sqrt(-np.diff(risen, axis=0, prepend=1, append=0) + 0.0).astype(np.float32)


def ridgelet_matrices(levels: Sequence[Harmonics]) -> dict[Scale, Harmonics]:
    """Split what `Ridgelets.transform` gives into the (j, k) matrices (n, t, m) of section 3.3.

    They share out the energy exactly. The angle is not decimated, so each turns with its patch.
    """
    windows = [_windows(level.shape[-1], len(levels) + 1) for level in levels]
    return {(j, k): levels[j] * windows[j][k] for j, k in scales(len(levels))}


def _doubling(harmonics: int) -> Floats:
    """The factor by which each harmonic is scaled up, to stand for −m too."""
    return np.sqrt(np.where(np.arange(harmonics) > 0, 2, 1), dtype=np.float32)


def over_angles(matrix: Harmonics, angles: int) -> Floats:
    """Harmonics (..., t, m) as real coefficients (..., t, angles) round the turn (figure 3.6)."""
    coefficients = np.fft.irfft(matrix / _doubling(matrix.shape[-1]), angles, norm="forward")
    return coefficients.astype(np.float32, copy=False)


@functools.lru_cache(maxsize=32)
def _blurs(t: tuple[float, ...], deviation: float) -> tuple[Doubles, Doubles]:
    """Gaussian smoothing along t, for even and for odd harmonics.

    Past t = 0 lie the same lines half a turn on, so odd harmonics come back negated.
    """
    rows = np.array(t)
    share = np.sqrt(np.where(rows > 0, 1, 0.5))  # the row at t = 0 is its own reflection
    near, far = (
        np.exp(-0.5 * ((rows[:, None] + sign * rows) / deviation) ** 2) * np.outer(share, share)
        for sign in (-1, 1)
    )
    return near + far, near - far


def smoothed_model(
    matrices: dict[Scale, Harmonics],
    ridgelets: Ridgelets = THESIS_RIDGELETS,
    spread: tuple[float, float] = SPREAD,
) -> dict[Scale, Harmonics]:
    """The shape model of section 3.4.1: each matrix's magnitudes, blurred by a Gaussian.

    `spread` is its deviation along t, in radii, and along the angle, in radians. The result is in
    harmonics again. Equation 3.13's division by the total is left to `similarity`.
    """
    m = np.arange(_MODEL_HARMONICS)
    along_angle = (np.exp(-0.5 * (m * spread[1]) ** 2) * _doubling(len(m))).astype(np.float32)
    models = {}
    for (j, k), matrix in matrices.items():
        angles = _STEPS_A_HARMONIC * max(matrix.shape[-1], len(m))
        density = np.fft.rfft(np.abs(over_angles(matrix, angles)), norm="forward")[..., : len(m)]
        model = np.empty(density.shape, np.complex64)
        for parity, blur in enumerate(_blurs(tuple(ridgelets.grid(j)[0]), max(spread[0], 1e-6))):
            model[..., parity::2] = blur.astype(np.float32) @ density[..., parity::2]
        models[j, k] = model * along_angle
    return models


def _unit(matrix: Harmonics) -> Harmonics:
    """(n, t, m) scaled to norm 1, as (m, n, t)."""
    norms = np.maximum(np.linalg.norm(matrix, axis=(1, 2)), 1e-20)
    return np.ascontiguousarray((matrix / norms[:, None, None]).transpose(2, 0, 1), np.complex64)


def _at_poses(first: Harmonics, second: Harmonics, poses: Poses, angles: int) -> Floats:
    """The inner products (n, n', poses) of all pairs from (m, n, t) and (m, n', t)."""
    views = [second.conj(), second] if poses == "any" else [second.conj()]
    # The sum over t is a matrix product, which leaves `correlation` one row to turn.
    spectra = np.stack([(first @ view.swapaxes(1, 2)).transpose(1, 2, 0) for view in views], axis=2)
    rows = spectra.reshape(-1, 1, len(first))
    products = correlation(rows, np.ones(1, np.complex64), 1 if poses == "upright" else angles)
    return products.reshape(*spectra.shape[:2], -1)


def similarity(
    first: Sequence[Harmonics],
    second: Sequence[Harmonics],
    poses: Poses = "turned",
    *,
    shared_angle: bool = False,
) -> Floats:
    """Equation 3.15 for every pair of symbols: the best normalised correlation over `poses`.

    Each side lists levels or matrices (n, t, m). The result is (n, n', matrices), and is 1 for the
    same shape. In the thesis each matrix finds its own angle; with `shared_angle`, all are read at
    the pose that is best for their sum.
    """
    ours, theirs = [_unit(part) for part in first], [_unit(part) for part in second]
    angles = _STEPS_A_HARMONIC * max(len(part) for part in ours)
    result = np.empty((len(first[0]), len(second[0]), len(first)), np.float32)
    step = max(_PAIRS // max(len(second[0]), 1), 1)
    for start in range(0, len(result), step):
        block = slice(start, start + step)
        curves = [
            _at_poses(a[:, block], b, poses, angles) for a, b in zip(ours, theirs, strict=True)
        ]
        shared = functools.reduce(np.add, curves).argmax(-1)[..., None] if shared_angle else None
        for n, curve in enumerate(curves):
            best = curve.argmax(-1)[..., None] if shared is None else shared
            result[block, :, n] = np.take_along_axis(curve, best, axis=-1)[..., 0]
    return result


def horizontal(matrices: dict[Scale, Harmonics]) -> dict[Scale, Harmonics]:
    """The matrices with k ≤ j, which the thesis keeps for the CR vote and for LNR (3.4.3)."""
    return {(j, k): matrix for (j, k), matrix in matrices.items() if k <= j}


def level_similarity(similarities: Floats, among: Sequence[Scale]) -> Floats:
    """Equation 3.17: (..., matrices) to (..., levels), as the mean over each level's matrices."""
    levels = np.array([decomposition_level(scale) for scale in among])
    return np.stack([similarities[..., levels == s].mean(axis=-1) for s in np.unique(levels)], -1)


def lnr(matrices: dict[Scale, Harmonics], level: int) -> Floats:
    """The local-norm descriptor (n, t) of a level, exactly as section 3.5 sums it.

    Entry l is the energy of the horizontal matrices' rows l to l + 3, at all angles.
    """
    row = np.concatenate([matrices[level, k] for k in range(level + 1)], axis=-1)
    energy = (local_norms(row) ** 2).reshape(row.shape).sum(axis=-1)
    padded = np.pad(energy, ((0, 0), (0, _STRIP - 1)))
    return np.lib.stride_tricks.sliding_window_view(padded, _STRIP, axis=1).sum(axis=-1)
