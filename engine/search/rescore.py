"""Full ridgelet and size-function similarity between a pose's patch and the template's."""

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Ints
from ridgefind.engine.descriptors.ridgelets import Ridgelets, correlation
from ridgefind.engine.regions.outlines import size_vectors
from ridgefind.engine.search.surplus import PATCH

_RIDGELETS = Ridgelets(PATCH, strips=2, harmonics=(6, 10, 16, 16))
_ANGLES = 72
_LOOK_LEVEL = 2  # fine enough to tell near twins apart, and coarse enough to pass over noise


def compare(patches: Floats) -> tuple[Doubles, Floats]:
    """Compare pairs of patches (n, 2, side, side), the sheet's first.

    Returns a distance for each ridgelet level, at the angle where that level agrees best, and one
    for the size functions. Also each pose's *look*: how its coefficients depart from the template's.
    """
    flat = patches.reshape(-1, PATCH, PATCH)
    levels = _RIDGELETS.transform(flat)
    distances = np.empty((len(patches), len(levels) + 1))
    for number, level in enumerate(levels):
        parts = level.view(np.float32)
        parts /= np.sqrt(np.einsum("ntm,ntm->n", parts, parts) + 1e-12)[:, None, None]
        distances[:, number] = 1 - correlation(level[0::2], level[1::2], _ANGLES).max(axis=1)
    sizes = size_vectors(flat / (flat.max(axis=(1, 2), keepdims=True) + 1e-9))
    distances[:, -1] = np.linalg.norm(sizes[0::2] - sizes[1::2], axis=1)
    looks = levels[_LOOK_LEVEL][0::2] - levels[_LOOK_LEVEL][1::2]
    return distances.clip(0), looks.reshape(len(looks), np.prod(looks.shape[1:])).view(np.float32)


def unlikeness(looks: Floats, others: Ints) -> Doubles:
    """Each look's squared distance to the nearest of some of them, in any quarter turn or mirror."""
    count = _RIDGELETS.harmonics[_LOOK_LEVEL]
    chosen = looks[others].view(np.complex64).reshape(len(others), looks.shape[1] // (2 * count), count)
    turns = (1j ** np.outer(np.arange(4), np.arange(count))).astype(np.complex64)
    posed = np.concatenate([chosen, chosen.conj()])[:, None] * turns[:, None]
    vectors = posed.reshape(-1, looks.shape[1] // 2).view(np.float32)
    nearest = ((vectors**2).sum(axis=1) - 2 * looks @ vectors.T).min(axis=1, initial=np.inf)
    return (nearest + np.einsum("ij,ij->i", looks, looks)).clip(0).astype(float)
