"""The described examples of each class, and the distances that classifiers learn from."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from ridgefind.engine.arrays import Doubles, Floats, Ink, Ints
from ridgefind.engine.papers.estimator import Lesson
from ridgefind.engine.papers.registry import DESCRIPTORS, Descriptor
from ridgefind.engine.papers.shape_model import Poses
from ridgefind.engine.wholes.damage import worn_copy

_FEWEST_OWN = 16  # Worn copies bring each class up to this many samples.

_MOST_OWN = 200  # A class's classifiers learn from at most this many of its own samples.
_MOST_OTHERS = 200  # They learn from this many samples of other classes, as in the thesis.
_POOL = 800  # About this many samples are kept to draw those from.
_BATCH = 256  # Symbols are described this many at a time, to bound the memory.


def _describe(name: str, inks: Sequence[Ink]) -> Floats:
    """The rows of a descriptor, for any number of symbols."""
    batches = (inks[start : start + _BATCH] for start in range(0, len(inks), _BATCH))
    return np.concatenate([DESCRIPTORS[name].describe(batch) for batch in batches])


def _to_class(
    descriptor: Descriptor, rows: Floats, examples: Floats, poses: Poses, held: Ints | None = None
) -> Floats:
    """Distances (rows, parts) to a class. Row n skips example `held[n]`, if there are others."""
    if held is None or len(examples) == 1:
        models = examples.mean(axis=0, keepdims=True) if descriptor.pooled else examples
        return descriptor.distances(rows, models, poses).min(axis=1)
    if descriptor.pooled:
        rests = (examples.sum(axis=0) - examples[held]) / (len(examples) - 1)
        pairs = zip(rows[:, None], rests[:, None], strict=True)
        return np.concatenate([descriptor.distances(row, rest, poses)[0] for row, rest in pairs])
    distances = descriptor.distances(rows, examples, poses)
    distances[np.arange(len(rows)), held] = np.inf
    return distances.min(axis=1)


class Gallery:
    """The described examples of each class, and the distances from other symbols to them."""

    def __init__(self, descriptors: Sequence[str], poses: Poses) -> None:
        self.poses = poses
        self.classes: list[str] = []
        self.examples: dict[str, list[Floats]] = {name: [] for name in descriptors}

    def add(self, classes: Mapping[str, Sequence[Ink]], rng: Generator) -> list[Lesson]:
        """Take in new classes, and return for each the distances that its classifiers learn from.

        An example's distance to its own class leaves that example out, as does its worn copy's.
        """
        known = len(self.classes)
        pool = {name: list(rows) for name, rows in self.examples.items()}
        share = math.ceil(_POOL / len(classes))
        nears = []
        for label, inks in classes.items():
            origins = np.arange(max(len(inks), _FEWEST_OWN)) % len(inks)
            worn = [worn_copy(inks[n], rng, self.poses != "upright") for n in origins[len(inks) :]]
            described = {name: _describe(name, [*inks, *worn]) for name in self.examples}
            self.classes.append(label)
            picks = rng.permutation(len(origins))[:_MOST_OWN]
            for name, rows in described.items():
                self.examples[name].append(rows[: len(inks)].copy())
                pool[name].append(rows[picks[:share]])
            own = {name: rows[picks] for name, rows in described.items()}
            nears.append(self._to(len(self.classes) - 1, own, origins[picks]))
        owners = np.repeat(range(len(self.classes)), [*map(len, next(iter(pool.values())))])
        samples = {name: np.concatenate(rows) for name, rows in pool.items()}
        lessons = []
        for number, near in enumerate(nears, known):
            picks = rng.permutation(np.flatnonzero(owners != number))[:_MOST_OTHERS]
            others = {name: rows[picks] for name, rows in samples.items()}
            both = np.vstack([near, self._to(number, others)]) if len(picks) else near
            lessons.append((both, np.arange(len(both)) < len(near)))
        return lessons

    def _to(self, number: int, rows: dict[str, Floats], held: Ints | None = None) -> Doubles:
        """Distances (rows, parts) to one class."""
        columns = [
            _to_class(DESCRIPTORS[name], rows[name], examples[number], self.poses, held)
            for name, examples in self.examples.items()
        ]
        return np.hstack(columns, dtype=np.float64)

    def distances(self, inks: Sequence[Ink]) -> Floats:
        """(symbols, classes, parts)."""
        blocks = []
        for start in range(0, len(inks), _BATCH):
            columns = []
            for name, examples in self.examples.items():
                descriptor = DESCRIPTORS[name]
                if descriptor.pooled:
                    examples = [rows.mean(axis=0, keepdims=True) for rows in examples]
                rows = descriptor.describe(inks[start : start + _BATCH])
                pairs = descriptor.distances(rows, np.concatenate(examples), self.poses)
                firsts = np.cumsum([0, *map(len, examples[:-1])])
                columns.append(np.minimum.reduceat(pairs, firsts, axis=1))
            blocks.append(np.concatenate(columns, axis=-1, dtype=np.float32))
        return np.concatenate(blocks)
