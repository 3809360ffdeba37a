"""The ridgelet transform of square patches, with the angle kept as circular harmonics.

Ramos Terrades (2006, chapter 3) takes the Radon transform, then wavelets along t and along the
angle. Decimating along the angle spoils rotation invariance, so here the angle stays in the
Fourier domain. Every step is linear, and a batch of patches is one matrix product.

A level's coefficients are c[..., t, m], for t ≥ 0 and m ≥ 0. Those that stand for their mirror
image in t or m too are scaled up, so that a plain sum of |c|² is the level's energy. The angle is
counted from straight up: turning a patch counter-clockwise by α multiplies c by exp(−imα), and
mirroring it left to right conjugates c.
"""

import functools
from dataclasses import dataclass

import numpy as np
import pywt

from ridgefind.engine.arrays import Doubles, Floats, Harmonics

WAVELET = "bior4.4"  # symmetric, short and within a few per cent of orthogonal

_STEPS = 32  # samples of a wavelet to each spacing of its grid
_REACH = 32  # spacings kept on each side, enough for the half-derivative's tails


@functools.cache
def ridge_profiles() -> tuple[Doubles, Doubles, Doubles]:
    """Positions t, and there the half-derivatives of the scaling function and of the wavelet."""
    *_, scaling, wavelet, support = pywt.Wavelet(WAVELET).wavefun(level=7)
    t = np.arange(-_REACH * _STEPS, _REACH * _STEPS) / _STEPS
    ramp = np.sqrt(np.fft.rfftfreq(len(t), 1 / _STEPS))
    profiles = []
    for function in (scaling, wavelet):
        centre = np.average(support, weights=function**2)
        profiles.append(np.fft.irfft(np.fft.rfft(np.interp(t, support - centre, function)) * ramp))
    return t, profiles[0], profiles[1]


@dataclass(frozen=True)
class Ridgelets:
    """A transform of the disc inscribed in patches of `side` × `side` pixels.

    Level 0 holds the scaling functions at t = 0, 1/strips, ... 1. Level j above it holds
    `strips` × 2^(j − 1) wavelets. `harmonics` gives the number of m kept at each level.
    The finest level needs a `side` of at least four times its number of wavelets.
    """

    side: int
    strips: int
    harmonics: tuple[int, ...]

    def grid(self, level: int) -> tuple[Doubles, float]:
        """The positions t of a level's functions on the unit radius, and their spacing."""
        if level == 0:
            return np.arange(self.strips + 1) / self.strips, 1 / self.strips
        count = self.strips << (level - 1)
        return (np.arange(count) + 0.5) / count, 1 / count

    def transform(self, patches: Floats) -> list[Harmonics]:
        """Patches (n, side, side) to each level's coefficients (n, t, m)."""
        flat = patches.reshape(len(patches), self.side**2)
        products = (flat @ _matrix(self)).view(np.complex64)
        levels, start = [], 0
        for level, count in enumerate(self.harmonics):
            rows = len(self.grid(level)[0])
            levels.append(products[:, start : start + rows * count].reshape(-1, rows, count))
            start += rows * count
        return levels


@functools.cache
def _matrix(ridgelets: Ridgelets) -> Floats:
    """(pixels, coefficients), with real and imaginary parts interleaved.

    The ridge function ψ(x·u − t) has the m-th harmonic exp(−imφ) K(r) at the pixel (r, φ), where
    K(r) is the mean over θ of ψ(r cos θ − t) cos mθ.
    """
    axis = (np.arange(ridgelets.side) + 0.5) * 2 / ridgelets.side - 1
    x, y = (values.ravel() for values in np.meshgrid(axis, axis))
    radii, ring = np.unique(np.hypot(x, y).round(9), return_inverse=True)
    area = (radii <= 1) * (2 / ridgelets.side) ** 2
    samples, scaling, wavelet = ridge_profiles()
    columns = []
    for level, count in enumerate(ridgelets.harmonics):
        (t, spacing), m = ridgelets.grid(level), np.arange(count)
        steps = count + round(8 / spacing)
        theta = (np.arange(steps) + 0.5) * np.pi / steps
        offsets = (radii[:, None, None] * np.cos(theta) - t[:, None]) / spacing
        ridges = np.interp(offsets, samples, wavelet if level else scaling) / spacing
        radial = ridges @ np.cos(np.outer(theta, m)) * (area[:, None, None] / steps)
        radial *= np.sqrt(np.pi * np.outer(np.where(t > 0, 2, 1), np.where(m > 0, 2, 1)))
        turns = np.exp(-1j * np.outer(np.arctan2(-x, -y), m)).astype(np.complex64)
        columns.append((radial.astype(np.float32)[ring] * turns[:, None]).reshape(len(x), -1))
    return np.concatenate(columns, axis=1).view(np.float32)


def local_norms(level: Harmonics, strip: int = 1) -> Floats:
    """(n, t, m) to the norm of each harmonic over each run of `strip` positions t (thesis 3.5).

    The result is flat, and does not change when a patch is turned or mirrored. The thesis also
    sums over the angle, which here would be over m; keeping m apart separates far more shapes.
    """
    energy = level.real**2 + level.imag**2
    if strip > 1:
        energy = np.add.reduceat(energy, np.arange(0, level.shape[1], strip), axis=1)
    return np.sqrt(energy).reshape(len(level), energy.shape[1] * energy.shape[2])


def correlation(level: Harmonics, example: Harmonics, angles: int) -> Floats:
    """The inner product of `level` with `example` turned by each 2πk/angles (thesis 3.15).

    Both are (..., t, m) and broadcast; the result is (..., angles). Conjugate `example` to
    mirror it before it turns.
    """
    spectrum = np.ascontiguousarray((level * example.conj()).sum(axis=-2), np.complex64)
    return spectrum.view(np.float32) @ _turns(spectrum.shape[-1], angles)


@functools.cache
def _turns(harmonics: int, angles: int) -> Floats:
    """The inverse Fourier transform over m, as a real matrix on interleaved parts."""
    phase = np.outer(np.arange(harmonics), np.arange(angles) * 2 * np.pi / angles)
    return np.stack([np.cos(phase), -np.sin(phase)], 1).reshape(-1, angles).astype(np.float32)
