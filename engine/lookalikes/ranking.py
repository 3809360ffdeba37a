"""From examples to their ranked look-alikes: candidates, rescoring, then the neighbours' say."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Bytes, Flags, Floats, Ints
from ridgefind.engine.lookalikes import neighbours
from ridgefind.engine.lookalikes.comparing import (
    UNBENT,
    Comparison,
    Weights,
    default_weights,
    squared_distances,
)
from ridgefind.engine.lookalikes.wholes import SIZE_INDEX
from ridgefind.engine.store.rows import Rows
from ridgefind.engine.store.table import Table

# How many candidates each stage hands on. More miss fewer look-alikes, and take longer.
SHORTLIST = 40  # these have their outlines compared, unless more are asked for
FINALISTS = 6  # these are unbent
_RESCORED = 2.5  # times the shortlist, by ridgelets and size functions
_BY_COARSE = 5  # times the shortlist, from the coarse level's index
_BY_SIZES = 1  # times the shortlist, from the size functions' index

_CODE_WEIGHTS = (3.0, 1.0, 0.5, 1.0)  # in narrowing: a bend moves the coarse level least
_CODE_FLOOR = 300.0  # a squared distance between codes that is only noise
_VOTERS = 25  # candidates that decide the kind of shape: fewer heed a small family, and chance
_BATCH = 64  # examples looked up at once, to bound the memory


class Ranked(NamedTuple):
    """Rows of the table, best first, with the pose that takes the example to each."""

    rows: Ints
    scores: Floats
    angles: Floats  # in radians
    mirrored: Flags

    def take(self, chosen: Ints | Flags) -> "Ranked":
        """Some of them."""
        return Ranked(*(column[chosen] for column in self))


class Ranker:
    """Ranks the rows of one table, and remembers their neighbours. Threads may share it."""

    def __init__(self, table: Table, *, upright: bool = False) -> None:
        self._table, self._upright = table, upright
        self._neighbours: dict[int, Ints] = {}

    def rank(self, examples: Rows, top: int, *, rerank: bool = True) -> list[Ranked]:
        """The `top` look-alikes of each example, and any that tie with the last."""
        shortlist = min(max(top, SHORTLIST), len(self._table))
        found = []
        for example, rows in zip(
            examples.records, self.candidates(examples.codes, shortlist), strict=True
        ):
            weights = self._weights(rows)
            ranked = self._rescored(example, rows, weights, shortlist, FINALISTS)
            if rerank and top > 1 and len(self._table) >= neighbours.FEWEST_ROWS:
                ranked = self._reranked(example, ranked, weights)
            found.append(ranked.take(ranked.scores >= ranked.scores[:top][-1]))
        return found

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

    def _weights(self, candidates: Ints) -> Weights:
        """Those for the kind of most of the nearest: a fat pen does not make a silhouette."""
        solid = self._table.records(candidates[:_VOTERS])["solid"]
        return default_weights()[int(solid.mean() > 0.5)]

    def _rescored(
        self, example: np.void, rows: Ints, weights: Weights, shortlist: int, finalists: int = 0
    ) -> Ranked:
        """Compare an example with rows, dropping the weakest before each dearer stage."""
        comparison = Comparison.of(example, self._table.records(rows), upright=self._upright)
        comparison.keep(_best_first(weights.scores(comparison.distances))[:shortlist])
        comparison.trace_outlines()
        if finalists and weights.weights[UNBENT].any():
            comparison.unbend(_best_first(weights.scores(comparison.distances))[:finalists])
        scores = weights.scores(comparison.distances)
        ranked = Ranked(rows[comparison.places], scores, comparison.angles, comparison.mirrored)
        return ranked.take(_best_first(scores))

    def _neighbours_of(self, rows: Ints) -> Ints:
        """Each row's nearest rows, itself among them, as (rows, neighbours.COUNT)."""
        new = np.array([row for row in rows.tolist() if row not in self._neighbours], np.int64)
        codes = [self._table.codes(index, new) for index in range(len(_CODE_WEIGHTS))]
        found = zip(new, self._table.records(new), self.candidates(codes, SHORTLIST), strict=True)
        for row, record, candidates in found:
            nearest = self._rescored(record, candidates, self._weights(candidates), SHORTLIST)
            self._neighbours[int(row)] = np.resize(nearest.rows, neighbours.COUNT)
        return np.array([self._neighbours[row] for row in rows.tolist()])

    def _reranked(self, example: np.void, ranked: Ranked, weights: Weights) -> Ranked:
        """Bring in the best matches' kin, and mark down strangers. The first stays as it is."""
        rows, shares = neighbours.kinship(ranked.rows, self._neighbours_of)
        if len(more := np.setdiff1d(rows, ranked.rows)):
            found = self._rescored(example, more, weights, len(more))
            ranked = Ranked(*map(np.concatenate, zip(ranked, found, strict=True)))
        best, scores = ranked.scores[0], ranked.scores.copy()
        scores[1:] = np.minimum(scores * shares[np.searchsorted(rows, ranked.rows)], best)[1:]
        return ranked._replace(scores=scores).take(_best_first(scores))


def _best_first(scores: Floats) -> Ints:
    return np.argsort(-scores, kind="stable")
