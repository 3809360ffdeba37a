"""Full ridgelet and size-function similarity between a pose's patch and the template's."""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Harmonics, Ints
from ridgefind.engine.descriptors.ridgelets import Ridgelets, correlation
from ridgefind.engine.regions.outlines import size_vectors
from ridgefind.engine.template.patch import PATCH

_RIDGELETS = Ridgelets(PATCH, strips=2, harmonics=(6, 10, 16, 16))
_ANGLES = 72
_LOOK_LEVEL = 2  # fine enough to tell near twins apart, and coarse enough to pass over noise


class Described(NamedTuple):
    """Patches' ridgelet levels, each scaled with the coarser ones, and their size functions."""

    levels: list[Harmonics]
    sizes: Floats


def describe(patches: Floats) -> Described:
    """Describe patches (n, side, side)."""
    levels = _RIDGELETS.transform(patches)
    energies = np.cumsum([_energy(level) for level in levels], axis=0) + 1e-12
    for level, pyramid in zip(levels, energies, strict=True):
        level *= (pyramid**-0.5)[:, None, None]
    return Described(
        levels, size_vectors(patches / (patches.max(axis=(1, 2), keepdims=True) + 1e-9))
    )


def compare(patches: Floats, references: Described, which: Ints) -> tuple[Doubles, Floats]:
    """Compare each patch with the reference that `which` names.

    Returns a distance for each ridgelet level, at the angle where that level agrees best, and one
    for the size functions. Also each patch's *look*: how it departs from the template's.
    """
    levels, sizes = describe(patches)
    distances = np.empty((len(patches), len(levels) + 1))
    for number, (level, reference) in enumerate(zip(levels, references.levels, strict=True)):
        best = correlation(level, reference[which], _ANGLES).max(axis=1)
        distances[:, number] = (_energy(level) + _energy(reference)[which]) / 2 - best
    distances[:, -1] = np.linalg.norm(sizes - references.sizes[which], axis=1)
    looks = levels[_LOOK_LEVEL] - references.levels[_LOOK_LEVEL][which]
    return distances.clip(0), looks.reshape(len(looks), np.prod(looks.shape[1:])).view(np.float32)


def _energy(level: Harmonics) -> Floats:
    parts = level.view(np.float32)
    return np.einsum("ntm,ntm->n", parts, parts)


def unlikeness(looks: Floats, others: Ints) -> Doubles:
    """Each look's squared distance to the nearest of some of them, itself aside.

    Those may be mirrored or turned by quarters, since a symmetric symbol fits in several poses.
    """
    count = _RIDGELETS.harmonics[_LOOK_LEVEL]
    chosen = (
        looks[others].view(np.complex64).reshape(len(others), looks.shape[1] // (2 * count), count)
    )
    turns = (1j ** np.outer(np.arange(4), np.arange(count))).astype(np.complex64)
    posed = np.concatenate([chosen, chosen.conj()])[:, None] * turns[:, None]
    vectors = posed.reshape(-1, looks.shape[1] // 2).view(np.float32)
    squares = np.einsum("ij,ij->i", vectors, vectors) - 2 * looks @ vectors.T
    nearest = squares.reshape(len(looks), 2, len(others), 4).min(axis=(1, 3))
    nearest[others, np.arange(len(others))] = np.inf
    return (nearest.min(axis=1, initial=np.inf) + np.einsum("ij,ij->i", looks, looks)).clip(0)
