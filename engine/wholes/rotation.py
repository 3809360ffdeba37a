"""The rotation-invariant ridgelet similarity (thesis 3.15) of one example with many records.

All levels share one pose, the one at which their weighted correlation peaks. The loops read the
records' integers in place, which is several times faster than `ridgelets.correlation`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Flags, Floats
from ridgefind.engine.kernels import inlined, kernel
from ridgefind.engine.wholes.describe import COEFFICIENT_UNITS, LEVELS, SHAPES

Coefficients = NDArray[np.int16]

_ANGLES = 64  # This many angles are tried, and the best is refined between its neighbours.
_UPRIGHT_STEPS = 2  # An upright image may lean by this many of them, which is about 11°.
_POSE_WEIGHTS = (1.0, 0.6, 0.4, 0.2)  # Fine levels count for less, since bending blurs their peak.
_HARMONICS = max(m for _, m in SHAPES)
_PHASES = np.outer(np.arange(_HARMONICS), np.arange(_ANGLES)) * (2 * np.pi / _ANGLES)
_WAVES = np.array([np.cos(_PHASES), np.sin(_PHASES)], np.float32)


class Turns(NamedTuple):
    """For each record, the pose that takes the example to it, and what is left of 1 − cosine."""

    distances: Floats  # (records, LEVELS)
    angles: Floats  # in radians
    mirrored: Flags


def best_turns(example: Coefficients, others: Coefficients, *, upright: bool) -> Turns:
    """Compare one record's coefficients with those of `others`, each at its best pose."""
    count = len(others)
    distances, angles = np.ones((count, LEVELS), np.float32), np.empty(count, np.float32)
    mirrored = np.zeros(count, bool)
    _fill_turns(example.astype(np.float32), others, upright, _WAVES, distances, angles, mirrored)
    return Turns(distances.clip(0), angles, mirrored)


@inlined
def _cross_spectra(example: Floats, other: Coefficients, spectra: Floats) -> None:
    """Σₜ c·conj(q) and, for the mirrored example, Σₜ c·q, as (mirror, part, level, m)."""
    start = 0
    for level in range(LEVELS):
        strips, harmonics = SHAPES[level]
        for _ in range(strips):
            q, c = example[start:], other[start:]
            for m in range(harmonics):
                real, imaginary = np.float32(c[2 * m]), np.float32(c[2 * m + 1])
                spectra[0, 0, level, m] += real * q[2 * m] + imaginary * q[2 * m + 1]
                spectra[0, 1, level, m] += imaginary * q[2 * m] - real * q[2 * m + 1]
                spectra[1, 0, level, m] += real * q[2 * m] - imaginary * q[2 * m + 1]
                spectra[1, 1, level, m] += imaginary * q[2 * m] + real * q[2 * m + 1]
            start += 2 * harmonics


@inlined
def _peak(spectrum: Floats, upright: bool, waves: Floats, curve: Floats) -> tuple[float, float]:
    """The height and the angle of the highest weighted correlation."""
    for step in range(_ANGLES):
        curve[step] = 0
    for m in range(_HARMONICS):
        real = imaginary = np.float32(0)
        for level in range(LEVELS):
            real += np.float32(_POSE_WEIGHTS[level]) * spectrum[0, level, m]
            imaginary += np.float32(_POSE_WEIGHTS[level]) * spectrum[1, level, m]
        for step in range(_ANGLES):
            curve[step] += real * waves[0, m, step] - imaginary * waves[1, m, step]
    best = 0
    for step in range(-_UPRIGHT_STEPS, _UPRIGHT_STEPS + 1) if upright else range(_ANGLES):
        if curve[step] > curve[best]:
            best = step
    before, height, after = curve[best - 1], curve[best], curve[(best + 1) % _ANGLES]
    bulge = 2 * height - before - after
    offset = min(max((after - before) / (2 * bulge), -0.5), 0.5) if bulge > 0 else 0.0
    return height + offset * (after - before) / 4, (best + offset) * (2 * math.pi / _ANGLES)


@kernel
def _fill_turns(
    example: Floats,
    others: Coefficients,
    upright: bool,
    waves: Floats,
    distances: Floats,
    angles: Floats,
    mirrored: Flags,
) -> None:
    """Fill in the last three arrays, as `Turns` describes them. `distances` starts at 1."""
    curve = np.empty(_ANGLES, np.float32)
    for n in range(len(others)):
        spectra = np.zeros((2, 2, LEVELS, _HARMONICS), np.float32)
        _cross_spectra(example, others[n], spectra)
        height, angles[n] = _peak(spectra[0], upright, waves, curve)
        if not upright:
            rival, angle = _peak(spectra[1], upright, waves, curve)
            if rival > height * 1.001:  # a symmetric shape is reported as not mirrored
                angles[n], mirrored[n] = angle, True
        spectrum = spectra[int(mirrored[n])]
        turn, phase = (
            complex(math.cos(angles[n]), math.sin(angles[n])),
            COEFFICIENT_UNITS**-2.0 + 0j,
        )
        for m in range(_HARMONICS):
            for level in range(LEVELS):
                real, imaginary = spectrum[0, level, m], spectrum[1, level, m]
                distances[n, level] -= real * phase.real - imaginary * phase.imag
            phase *= turn
