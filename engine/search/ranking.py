"""The scored candidates of one search, and which of them count as hits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ridgefind.engine.arrays import Doubles, Ints
from ridgefind.engine.errors import OptionError
from ridgefind.engine.example import Example
from ridgefind.engine.search import scoring
from ridgefind.engine.search.evidence import Evidence
from ridgefind.engine.search.hit import Hit, Spot
from ridgefind.engine.search.teaching import Lesson, teach
from ridgefind.engine.text.globs import TextGlob

REVIEW_BAND = 0.12  # how far under the threshold a candidate still deserves a look


@dataclass(frozen=True, eq=False)
class Ranking:
    """A search's result. It never changes: `at` and `marked` return new rankings."""

    example: Example
    _evidence: Evidence
    top: int | None = None
    right: frozenset[Spot] = frozenset()
    wrong: frozenset[Spot] = frozenset()
    _threshold: float | None = None
    text: str | None = None  # a glob: candidates whose tag does not match it are hidden

    @property
    def threshold(self) -> float:
        """The least score that is accepted."""
        return self._lesson.threshold if self._threshold is None else self._threshold

    @property
    def weights(self) -> Mapping[str, float]:
        """Of each of a hit's measures. The score is their weighted geometric mean."""
        return dict(zip(self._lesson.names, self._lesson.weights.tolist(), strict=True))

    @cached_property
    def hits(self) -> list[Hit]:
        """The `top` best however weak or, without a `top`, all that are accepted."""
        return self._slice(0, self.top or self._count_from(self.threshold))

    @cached_property
    def review(self) -> list[Hit]:
        """The candidates just under the threshold, which deserve a look."""
        low = max(self.threshold - REVIEW_BAND, 1e-9)
        return self._slice(self._count_from(self.threshold), self._count_from(low))

    @cached_property
    def candidates(self) -> list[Hit]:
        """Everything that was scored and kept, best first."""
        return self._slice(0, len(self._scores))

    def misses(self, count: int = 5) -> list[Hit]:
        """The best candidates that are not accepted."""
        accepted = self._count_from(self.threshold)
        return self._slice(accepted, accepted + count)

    def at(self, threshold: float) -> Self:
        """The same ranking with another threshold."""
        if not 0 <= threshold <= 1:
            raise OptionError("a threshold lies between 0 and 1")
        return replace(self, _threshold=threshold)

    def tagged(self, glob: str | None) -> Self:
        """The same ranking with only the candidates whose tag matches a glob, or with all."""
        return replace(self, text=glob)

    def marked(self, right: Iterable[Hit] = (), wrong: Iterable[Hit] = ()) -> Self:
        """Add marks to those already made, and refit the weights and threshold to them all.

        A hit marked right scores 1, and one marked wrong scores 0.
        """
        good, bad = frozenset(hit.spot for hit in right), frozenset(hit.spot for hit in wrong)
        good, bad = (good | self.right) - bad, bad | (self.wrong - good)
        return replace(self, right=good, wrong=bad, _threshold=None)

    def _rows(self, spots: frozenset[Spot]) -> Ints:
        places = self._evidence.places if spots else []
        return np.array([n for n, place in enumerate(places) if place[:3] in spots], np.int64)

    @cached_property
    def _marks(self) -> tuple[Ints, Ints]:
        return self._rows(self.right), self._rows(self.wrong)

    @cached_property
    def _lesson(self) -> Lesson:
        evidence, (right, wrong) = self._evidence, self._marks
        right, wrong = np.append(right, evidence.like), np.append(wrong, evidence.unlike)
        return teach(evidence.costs, evidence.looks, right, wrong)

    @cached_property
    def _scores(self) -> Doubles:
        scores = scoring.fuse(self._lesson.costs, self._lesson.weights) * self._evidence.handicaps
        scores[self._marks[0]], scores[self._marks[1]] = 1, 0
        return scores.round(scoring.DIGITS)

    @cached_property
    def _order(self) -> Ints:
        order = np.argsort(-self._scores, kind="stable")
        if self.text is None:
            return order
        glob, texts = TextGlob(self.text), self._evidence.texts
        return order[np.array([glob.matches(texts[row]) for row in order], bool)]

    def _count_from(self, score: float) -> int:
        return int(np.count_nonzero(self._scores[self._order] >= max(score, 1e-9)))

    def _slice(self, start: int, stop: int) -> list[Hit]:
        rows, lesson, evidence = self._order[start:stop], self._lesson, self._evidence
        scores = self._scores[rows].tolist()
        measures = (2 ** -lesson.costs[rows]).round(scoring.DIGITS).tolist()
        hits = []
        for row, score, values in zip(rows.tolist(), scores, measures, strict=True):
            path, page, box, size, angle, scale, mirrored = evidence.places[row]
            named, text = dict(zip(lesson.names, values, strict=True)), evidence.texts[row]
            hits.append(Hit(path, page, box, size, angle, scale, mirrored, score, text, named))
        return hits
