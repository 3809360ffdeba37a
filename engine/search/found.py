"""Scored poses, a column for each thing that is known of them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Floats, Ints
from ridgefind.engine.search.rivals import winners


class Found(NamedTuple):
    """Row n of each array is pose n."""

    sheets: Ints
    boxes: Doubles  # in fractions of the page
    turns: Doubles  # from the example: degrees, scale, and −1 if mirrored
    bodies: Doubles  # see `rivals.footprints`
    differences: Doubles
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
        return type(self)(*(column[rows] for column in self))

    def best_at_each_spot(self) -> Self:
        """One pose for each instance."""
        winner = winners(self.sheets, self.bodies, self.scores)
        return self.chosen(winner == np.arange(len(winner)))
