"""Size functions of a patch, whose measuring function is the distance from its centre.

Going round the centre, the farthest ink traces the patch's outer outline and the nearest its inner
one. Neither outline's size function changes when the patch is turned or mirrored.
"""

import functools

import numpy as np

from ridgefind.engine.arrays import Floats, Ints
from ridgefind.engine.descriptors.size_functions import cornerpoints, persistent_vector
from ridgefind.engine.kernels import kernel

_SECTORS = 32
_INKED = 0.3  # of a full line's darkness; a fainter pixel is not on an outline
_POINTS = 2  # angular points kept of each outline


def size_vectors(patches: Floats) -> Floats:
    """Patches (n, side, side) to their outlines' most persistent angular points, from 0 to 1."""
    side = patches.shape[1]
    return _size_vectors(patches.reshape(len(patches), side * side), _rays(side))


@functools.cache
def _rays(side: int) -> Ints:
    """The pixels along each sector, from the centre outwards."""
    angles = (np.arange(_SECTORS) + 0.5) * 2 * np.pi / _SECTORS
    points = side / 2 * (1 + 1j) + np.outer(np.exp(1j * angles), np.arange(side // 2) + 0.5)
    return points.imag.astype(np.int64) * side + points.real.astype(np.int64)


@kernel
def _size_vectors(patches: Floats, rays: Ints) -> Floats:
    vectors = np.empty((len(patches), 4 * _POINTS), np.float32)
    inner, outer = np.empty(_SECTORS, np.float32), np.empty(_SECTORS, np.float32)
    steps = rays.shape[1]
    for n in range(len(patches)):
        for sector in range(_SECTORS):
            nearest, farthest = steps, 0
            for step in range(steps):
                if patches[n, rays[sector, step]] > _INKED:
                    nearest, farthest = min(nearest, step), step + 1
            inner[sector], outer[sector] = nearest / steps, farthest / steps
        persistent_vector(cornerpoints(inner, True), vectors[n, : 2 * _POINTS])
        persistent_vector(cornerpoints(outer, True), vectors[n, 2 * _POINTS :])
    return vectors
