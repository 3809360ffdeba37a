"""Rescoring: the distances from an example to its candidates, and their fusion by the IN rule."""

import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ridgefind.engine.arrays import Bytes, Flags, Floats, Ints
from ridgefind.engine.wholes.contours import outline_distances
from ridgefind.engine.wholes.describe import (
    COEFFICIENT_UNITS,
    LEVELS,
    SHAPES,
    Records,
    flattened,
    unit_levels,
)
from ridgefind.engine.wholes.rotation import best_turns
from ridgefind.engine.wholes.warping import unbent

PARTS = (
    *(f"level {level}" for level in range(LEVELS)),
    *(f"level {level}, unbent" for level in range(LEVELS)),
    "size functions",
    "outline",
    "envelope",
)
RIGID, UNBENT = slice(LEVELS), slice(LEVELS, 2 * LEVELS)
SIZES, OUTLINES = 2 * LEVELS, slice(2 * LEVELS + 1, None)
# A record's "solid" field picks one, and each has its own weights.
KINDS = ("lines", "silhouettes")
WEIGHTS_FILE = Path(__file__).with_name("weights.json")

# Distances are fused as logarithms. Each is first raised by about what resampling a copy costs.
_FLOORS = np.array([0.01, 0.02, 0.04, 0.08] * 2 + [0.01, 0.02, 0.02], np.float32)
_SIZE_SCALE = 1 / 255**2 / 4  # This brings the size functions' distances to the others' range.
_LEVEL_STARTS = np.cumsum([0, *(2 * t * m for t, m in SHAPES[:-1])])


@dataclass(eq=False)
class Comparison:
    """An example against some records. The costlier distances are measured for fewer of them.

    Until they are, a level's unbent distance is its rigid one, and an outline's is 0.
    """

    example: np.void
    records: Records
    upright: bool
    places: Ints  # which of `records` are still compared
    distances: Floats  # (places, PARTS)
    angles: Floats
    mirrored: Flags

    @classmethod
    def of(cls, example: np.void, records: Records, *, upright: bool) -> Self:
        """Compare by ridgelets, at the best pose, and by size functions."""
        turns = best_turns(example["coefficients"], records["coefficients"], upright=upright)
        distances = np.zeros((len(records), len(PARTS)), np.float32)
        distances[:, RIGID] = distances[:, UNBENT] = turns.distances
        distances[:, SIZES] = squared_distances(example["sizes"], records["sizes"]) * _SIZE_SCALE
        places = np.arange(len(records))
        return cls(example, records, upright, places, distances, turns.angles, turns.mirrored)

    def keep(self, chosen: Ints) -> None:
        """Go on with some of the records, in this order."""
        self.places, self.distances = self.places[chosen], self.distances[chosen]
        self.angles, self.mirrored = self.angles[chosen], self.mirrored[chosen]

    def trace_outlines(self) -> None:
        """Fill in the outlines' distances."""
        for n, profile in enumerate(self.example["profiles"]):
            others = self.records["profiles"][self.places, n]
            apart = outline_distances(profile.copy(), others, not self.upright)
            self.distances[:, OUTLINES.start + n] = apart**2

    def aligned(self, chosen: Ints) -> Floats:
        """The patches of some of the records, turned and unbent to lie on the example's."""
        patches = self.records["patch"][self.places[chosen]]
        return unbent(self.example["patch"], patches, self.angles[chosen], self.mirrored[chosen])


def unbend(finalists: Sequence[tuple[Comparison, Ints]]) -> None:
    """Fill in the unbent distances of some records in each comparison, with one transform."""
    patches = [comparison.aligned(chosen) for comparison, chosen in finalists]
    coefficients = flattened(unit_levels(np.concatenate(patches)))
    runs = np.split(coefficients, np.cumsum([len(each) for each in patches[:-1]], dtype=np.int64))
    for (comparison, chosen), run in zip(finalists, runs, strict=True):
        products = np.add.reduceat(run * comparison.example["coefficients"], _LEVEL_STARTS, axis=1)
        apart = np.maximum(1 - products / COEFFICIENT_UNITS, 0)
        comparison.distances[chosen, UNBENT] = np.minimum(
            apart, comparison.distances[chosen, RIGID]
        )


def squared_distances(code: Bytes, codes: Bytes) -> Floats:
    """From one code, or one for each run of `codes`, along the last axis."""
    gaps = codes.astype(np.float32) - code
    return np.einsum("...k,...k->...", gaps, gaps)


def logarithms(distances: Floats) -> Floats:
    """Distances (..., PARTS) on the scale that is fused, where identical images have 0."""
    return np.log1p(distances / _FLOORS)


@dataclass(frozen=True, eq=False)
class Weights:
    """Each part's classifier, and its weight by the IN rule.

    A classifier is linear in the logarithm: +1 at the mean of look-alikes, `alike`, and −1 at the
    mean of the candidates that are not, `unlike`.
    """

    alike: Floats
    unlike: Floats
    weights: Floats

    def outputs(self, logs: Floats) -> Floats:
        """The classifiers' outputs (..., PARTS)."""
        return (self.alike + self.unlike - 2 * logs) / (self.unlike - self.alike)

    def scores(self, distances: Floats) -> Floats:
        """From 0 to 1: 1 for identical images, and about ½ where look-alikes end."""
        fused = self.outputs(logarithms(distances)) @ self.weights
        return (1 + np.exp(-self._identical)) / (1 + np.exp(-fused))

    @functools.cached_property
    def _identical(self) -> Floats:
        return self.outputs(np.zeros(len(PARTS), np.float32)) @ self.weights


@functools.cache
def default_weights() -> tuple[Weights, ...]:
    """The weights for each of KINDS, as benchmarks/fit_lookalikes.py left them."""
    stored = json.loads(WEIGHTS_FILE.read_text("utf-8"))
    return tuple(
        Weights(*np.array([stored[kind][part] for part in PARTS], np.float32).T) for kind in KINDS
    )
