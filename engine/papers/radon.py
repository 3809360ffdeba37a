"""The Radon transform, and the thesis's two rival descriptors: the R-signature and ART (5.2)."""

import functools

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Harmonics
from ridgefind.engine.errors import OptionError

_BATCH = 16  # patches transformed at once, to bound the memory
_SIGNATURE_ANGLES = 64  # samples of the R-signature over half a turn
_ART_RADIAL, _ART_ANGULAR = 3, 12  # MPEG-7's 35 coefficients, and the one they are divided by


def patch_side(patches: Floats) -> int:
    """The side of a stack of square patches."""
    if patches.ndim != 3 or patches.shape[1] != patches.shape[2]:
        raise OptionError("Give square patches, stacked as (n, side, side).")
    return int(patches.shape[1])


def _polar(side: int) -> tuple[Doubles, Doubles]:
    """Each pixel's radius, which is 1 on the inscribed circle, and its angle."""
    axis = (np.arange(side) + 0.5) * 2 / side - 1
    return np.hypot(axis, axis[:, None]), np.arctan2(axis[:, None], axis)


@functools.lru_cache(maxsize=4)
def _slices(side: int, angles: int) -> tuple[Harmonics, Harmonics]:
    """The factors along x and y, (side, angles × frequencies), of waves on concentric circles."""
    theta, frequency = np.arange(angles) * np.pi / angles, np.fft.rfftfreq(side)
    axis = np.arange(side) - (side - 1) / 2
    along_x, along_y = (
        np.exp(2j * np.pi * np.outer(axis, np.outer(part, frequency))).astype(np.complex64)
        for part in (np.sin(theta), np.cos(theta))
    )
    return along_x, along_y


def radon(patches: Floats, angles: int = 180) -> Floats:
    """The ink along every line through the disc of each patch: (n, side, side) to (n, t, angles).

    Column k projects on the direction πk/angles counter-clockwise from straight up, and row i is
    the line at t = i − (side − 1)/2 pixels from the centre, whatever the angle. As in the thesis
    (3.2.1), the spectrum is sampled on circles and inverted slice by slice. The samples are exact
    sums, not the Fast Slant Stack's, so the angles are evenly spaced too.
    """
    side = patch_side(patches)
    along_x, along_y = _slices(side, angles)
    discs = np.asarray(patches, np.float32) * (_polar(side)[0] <= 1)
    centring = np.exp(-1j * np.pi * np.fft.rfftfreq(side) * (side - 1))
    sinograms = np.empty((len(patches), side, angles), np.float32)
    for start in range(0, len(patches), _BATCH):
        rows = (discs[start : start + _BATCH] @ along_x.view(np.float32)).view(np.complex64)
        slices = np.einsum("nyw,yw->nw", rows, along_y).reshape(len(rows), angles, -1)
        sinograms[start : start + _BATCH] = np.fft.irfft(slices * centring, side).swapaxes(1, 2)
    return sinograms


def _relative(magnitudes: Floats) -> Floats:
    """Each row over its first entry, which is then left out."""
    first = np.maximum(magnitudes[:, :1], np.finfo(np.float32).tiny)
    return (magnitudes[:, 1:] / first).astype(np.float32)


def r_signature(patches: Floats) -> Floats:
    """The Fourier R-signature (n, 32), which is blind to turning and mirroring.

    The signature is the sum of the squared Radon transform at each angle (equation 5.1). These are
    the magnitudes of its harmonics, over that of its mean.
    """
    signature = (radon(patches, _SIGNATURE_ANGLES) ** 2).sum(axis=1)
    return _relative(np.abs(np.fft.rfft(signature)))


def art(patches: Floats) -> Floats:
    """MPEG-7's angular radial transform (n, 35), which is blind to turning and mirroring.

    These are the magnitudes of the products with cos(πnr)·exp(imθ), doubled where n > 0, for
    n < 3 and m < 12, over the first.
    """
    side = patch_side(patches)
    radius, angle = (values.reshape(-1, 1, 1) for values in _polar(side))
    n, m = np.arange(_ART_RADIAL)[:, None], np.arange(_ART_ANGULAR)
    radial = np.where(n > 0, 2, 1) * np.cos(np.pi * n * radius) * (radius <= 1)
    basis = (radial * np.exp(-1j * m * angle)).reshape(side**2, -1).astype(np.complex64)
    return _relative(np.abs(patches.reshape(-1, side**2) @ basis))
