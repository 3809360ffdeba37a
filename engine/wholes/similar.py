"""Ranking look-alikes: the index proposes them, they are rescored, and then re-ranked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Bytes, Flags, Floats, Ints
from ridgefind.engine.store.rows import Rows
from ridgefind.engine.store.table import Table
from ridgefind.engine.wholes import neighbours
from ridgefind.engine.wholes.compare import (
    UNBENT,
    Comparison,
    Weights,
    default_weights,
    squared_distances,
    unbend,
)
from ridgefind.engine.wholes.describe import SIZE_INDEX

# These set how many candidates each stage hands on. More miss fewer look-alikes, but take longer.
SHORTLIST = 40  # This many have their outlines compared, unless more results are asked for.
FINALISTS = 8  # At most this many are unbent.
_IN_THE_RUNNING = 0.6  # To be unbent, a candidate needs this share of the best score.
_RESCORED = 2.5  # Ridgelets and size functions rescore this many times the shortlist.
_BY_COARSE = 5  # The coarse level's index proposes this many times the shortlist.
_BY_SIZES = 1  # The size functions' index proposes this many times the shortlist.

_CODE_WEIGHTS = (3.0, 1.0, 0.5, 1.0)  # The coarse level counts most, since bending moves it least.
_CODE_FLOOR = 300.0  # A squared distance between codes under this is only noise.
_VOTERS = 25  # This many candidates decide whether the example is a silhouette.
_BEHIND = 0.999  # Re-ranking gives no other result more than this share of the first's score.
_BATCH = 64  # Examples are looked up this many at a time, to bound the memory.


@dataclass(frozen=True, eq=False)
class Ranked:
    """Rows of the table, with the pose that takes the example to each."""

    rows: Ints
    scores: Floats
    angles: Floats  # in radians
    mirrored: Flags

    def best(self, top: int) -> "Ranked":
        """The `top` best in order, and any that tie with the last."""
        order = _best_first(self.scores)
        order = order[self.scores[order] >= self.scores[order[:top][-1]]]
        return Ranked(*(column[order] for column in vars(self).values()))

    def joined(self, other: "Ranked") -> "Ranked":
        """These, and then the other's."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Ranked(*(np.concatenate(pair) for pair in pairs))


class _Shortlist(NamedTuple):
    """The candidates that are left for one example."""

    candidates: Ints
    comparison: Comparison
    weights: Weights

    def scores(self) -> Floats:
        return self.weights.scores(self.comparison.distances)

    def finalists(self) -> Ints:
        """The candidates that unbending could bring to the front."""
        scores = self.scores()
        best = _best_first(scores)[:FINALISTS]
        return best[scores[best] >= _IN_THE_RUNNING * scores[best[0]]]

    def ranked(self) -> Ranked:
        rows, comparison = self.candidates[self.comparison.places], self.comparison
        return Ranked(rows, self.scores(), comparison.angles, comparison.mirrored)


class Ranker:
    """Ranks the rows of one table, and remembers their neighbours. Threads may share it."""

    def __init__(self, table: Table, *, upright: bool = False) -> None:
        self._table, self._upright = table, upright
        self._neighbours: dict[int, Ints] = {}

    def rank(self, examples: Rows, top: int, *, rerank: bool = True) -> list[Ranked]:
        """The `top` look-alikes of each example, and any that tie with the last."""
        length = min(max(top, SHORTLIST), len(self._table))
        pairs = zip(examples.records, self.candidates(examples.codes, length), strict=True)
        shortlists = [self._shortlist(example, rows, length) for example, rows in pairs]
        if bent := [each for each in shortlists if each.weights.weights[UNBENT].any()]:
            unbend([(each.comparison, each.finalists()) for each in bent])
        if rerank and top > 1 and len(self._table) >= neighbours.FEWEST_ROWS:
            return [self._reranked(each).best(top) for each in shortlists]
        return [each.ranked().best(top) for each in shortlists]

    def candidates(self, codes: Sequence[Bytes], shortlist: int) -> list[Ints]:
        """The coarse level and the size functions propose rows, and all levels narrow them."""
        found = []
        for start in range(0, len(codes[0]), _BATCH):
            batch = [code[start : start + _BATCH] for code in codes]
            proposed = [
                self._table.nearest(batch[index], min(share * shortlist, len(self._table)), index)[
                    1
                ]
                for index, share in ((0, _BY_COARSE), (SIZE_INDEX, _BY_SIZES))
            ]
            rows = np.sort(np.hstack(proposed), axis=1)
            rows = np.where(rows < 0, rows[:, -1:], rows)
            costs = np.zeros(rows.shape, np.float32)
            for index, weight in enumerate(_CODE_WEIGHTS):
                apart = squared_distances(batch[index][:, None], self._table.codes(index, rows))
                costs += weight * np.log(apart + _CODE_FLOOR)
            for own, cost in zip(rows, costs, strict=True):
                unique, first = np.unique(own, return_index=True)
                order = np.argsort(cost[first], kind="stable")
                found.append(unique[order[: round(_RESCORED * shortlist)]])
        return found

    def _shortlist(
        self, example: np.void, rows: Ints, length: int, weights: Weights | None = None
    ) -> _Shortlist:
        """Compare an example with rows, and then the best of them by their outlines too.

        The nearest rows decide which weights apply, since a fat pen can make a line drawing look
        like a silhouette.
        """
        records = self._table.records(rows)
        weights = weights or default_weights()[int(records["solid"][:_VOTERS].mean() > 0.5)]
        comparison = Comparison.of(example, records, upright=self._upright)
        comparison.keep(_best_first(weights.scores(comparison.distances))[:length])
        comparison.trace_outlines()
        return _Shortlist(rows, comparison, weights)

    def _neighbours_of(self, rows: Ints) -> Ints:
        """Each row's nearest rows, itself among them, as (rows, neighbours.COUNT)."""
        new = np.array([row for row in rows.tolist() if row not in self._neighbours], np.int64)
        codes = [self._table.codes(index, new) for index in range(len(_CODE_WEIGHTS))]
        found = zip(new, self._table.records(new), self.candidates(codes, SHORTLIST), strict=True)
        for row, record, candidates in found:
            nearest = self._shortlist(record, candidates, SHORTLIST).ranked().best(neighbours.COUNT)
            self._neighbours[int(row)] = np.resize(nearest.rows, neighbours.COUNT)
        return np.array([self._neighbours[row] for row in rows.tolist()])

    def _reranked(self, shortlist: _Shortlist) -> Ranked:
        """Add the rows linked to the best matches, and mark down the rest. The first is kept."""
        ranked = shortlist.ranked().best(len(shortlist.candidates))
        rows, shares = neighbours.kinship(ranked.rows, self._neighbours_of)
        if len(more := np.setdiff1d(rows, ranked.rows)):
            example = shortlist.comparison.example
            ranked = ranked.joined(
                self._shortlist(example, more, len(more), shortlist.weights).ranked()
            )
        first = ranked.scores[0]
        scores = np.minimum(
            ranked.scores * shares[np.searchsorted(rows, ranked.rows)], first * _BEHIND
        )
        scores[ranked.scores == first] = first
        return replace(ranked, scores=scores)


def _best_first(scores: Floats) -> Ints:
    return np.argsort(-scores, kind="stable")
