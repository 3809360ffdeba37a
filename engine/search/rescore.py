"""The full ridgelet transform and the size functions of a pose's patch, against the template's."""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Floats, Harmonics
from ridgefind.engine.descriptors.ridgelets import Ridgelets, correlation
from ridgefind.engine.kernels import borrowing
from ridgefind.engine.regions.outlines import size_vectors
from ridgefind.engine.search.measure import PATCH, draw
from ridgefind.engine.template.fields import WEIGHT, Field, X, Y

DISTANCES = ("ridgelets 0", "ridgelets 1", "ridgelets 2", "ridgelets 3", "size functions")
LOOK_HARMONICS = 12

_RIDGELETS = Ridgelets(PATCH, strips=2, harmonics=(6, 10, LOOK_HARMONICS, 12))
_ANGLES = 72
_LOOK_LEVEL = 2  # fine enough to tell near twins apart, and coarse enough to pass over noise


class Described(NamedTuple):
    """Patches' ridgelet levels, each scaled with the coarser ones, and their size functions."""

    levels: list[Harmonics]
    sizes: Floats


def describe_template(field: Field, radius: float) -> Described:
    """Describe the patch of a template's own points."""
    patches = np.zeros((1, PATCH, PATCH), np.float32)
    _draw_points(field, radius, patches[0])
    return _describe(patches)


def compare(patches: Floats, template: Described) -> tuple[Floats, Floats]:
    """The DISTANCES of each patch, with each ridgelet level at the angle where it agrees best.

    Also each patch's *look*: how it departs from the template's.
    """
    levels, sizes = _describe(patches)
    distances = np.empty((len(patches), len(DISTANCES)), np.float32)
    for number, (level, reference) in enumerate(zip(levels, template.levels, strict=True)):
        best = correlation(level, reference, _ANGLES).max(axis=1)
        distances[:, number] = (_energy(level) + _energy(reference)) / 2 - best
    distances[:, -1] = np.linalg.norm(sizes - template.sizes, axis=1)
    looks = levels[_LOOK_LEVEL] - template.levels[_LOOK_LEVEL]
    return distances.clip(0), looks.reshape(len(looks), np.prod(looks.shape[1:])).view(np.float32)


def _describe(patches: Floats) -> Described:
    levels = _RIDGELETS.transform(patches)
    energies = np.cumsum([_energy(level) for level in levels], axis=0) + 1e-12
    for level, pyramid in zip(levels, energies, strict=True):
        level *= (pyramid**-0.5)[:, None, None]
    return Described(levels, size_vectors(patches))


def _energy(level: Harmonics) -> Floats:
    parts = level.view(np.float32)
    return np.einsum("ntm,ntm->n", parts, parts)


@borrowing
def _draw_points(field: Field, radius: float, patch: Floats) -> None:
    for point in field.points:
        draw(patch, point[X] / radius, point[Y] / radius, point[WEIGHT] * field.step / radius)
