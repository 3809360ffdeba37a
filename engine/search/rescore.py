"""Full ridgelet and size-function similarity between a hit's patch and the template's."""

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats
from ridgefind.engine.descriptors.ridgelets import Ridgelets, correlation
from ridgefind.engine.regions.outlines import size_vectors
from ridgefind.engine.search.surplus import PATCH

_RIDGELETS = Ridgelets(PATCH, strips=2, harmonics=(6, 10, 16, 20))
_ANGLES = 72


def distances(patches: Floats) -> Doubles:
    """Patch pairs (n, 2, side, side) to a distance for each ridgelet level, and for size functions."""
    flat = patches.reshape(-1, PATCH, PATCH)
    columns = []
    for level in _RIDGELETS.transform(flat):
        energy = (level.real**2 + level.imag**2).sum(axis=(1, 2))
        best = correlation(level[0::2], level[1::2], _ANGLES).max(axis=1)
        columns.append(1 - best / np.sqrt(energy[0::2] * energy[1::2] + 1e-12))
    sizes = size_vectors(flat / (flat.max(axis=(1, 2), keepdims=True) + 1e-9))
    return np.column_stack([*columns, np.linalg.norm(sizes[0::2] - sizes[1::2], axis=1)]).astype(float)
