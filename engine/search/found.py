"""Scored poses, a column for each thing that is known of them."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Floats, Ints
from ridgefind.engine.search.rivals import winners


def by_sheet(sheets: Ints) -> Iterator[tuple[int, slice]]:
    """Each run of one id in a sorted array, and where it lies."""
    cuts = np.flatnonzero(np.diff(sheets, prepend=-1, append=-1)).tolist()
    for start, stop in itertools.pairwise(cuts):
        yield int(sheets[start]), slice(start, stop)


class Found(NamedTuple):
    """Row n of each array is pose n."""

    sheets: Ints
    boxes: Doubles  # in fractions of the page
    turns: Doubles  # from the example: degrees, scale, and −1 if mirrored
    bodies: Doubles  # see `rivals.footprints`
    strokes: Doubles  # pixels of stroke that it explains
    costs: Doubles  # see `scoring`
    looks: Floats  # see `rescore.compare`
    scores: Doubles

    @classmethod
    def joined(cls, founds: Sequence[Self]) -> Self:
        """All of several."""
        return cls(*(np.concatenate(column) for column in zip(*founds, strict=True)))

    def chosen(self, rows: Flags | Ints) -> Self:
        """Some of these."""
        columns: list[Any] = [column[rows] for column in self]
        return type(self)(*columns)

    def discounted(self, factor: float) -> Self:
        """With every measure, and so the score, divided by a factor."""
        return self._replace(costs=self.costs + np.log2(factor), scores=self.scores / factor)

    def best_at_each_spot(self) -> Self:
        """One pose for each instance."""
        winner = winners(self.sheets, self.bodies, self.scores)
        return self.chosen(winner == np.arange(len(winner)))
