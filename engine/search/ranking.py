"""The scored candidates of one search, and which of them count as hits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from ridgefind.engine.example import Example
from ridgefind.engine.search.hit import Hit, Spot

THRESHOLD = 0.5
REVIEW_BAND = 0.2


@dataclass(frozen=True, eq=False)
class Ranking:
    """A search's result. It never changes: `at` and `marked` return new rankings."""

    example: Example
    candidates: list[Hit]  # everything that was scored and kept, best first
    weights: Mapping[str, float]  # of each of a hit's measures
    threshold: float = THRESHOLD
    top: int | None = None
    right: frozenset[Spot] = frozenset()
    wrong: frozenset[Spot] = frozenset()

    @property
    def hits(self) -> list[Hit]:
        """The `top` best however weak or, without a `top`, all that are accepted."""
        if self.top is not None:
            return self.candidates[: self.top]
        return [hit for hit in self.candidates if hit.score >= self.threshold]

    @property
    def review(self) -> list[Hit]:
        """The candidates just under the threshold, which deserve a look."""
        low = self.threshold - REVIEW_BAND
        return [hit for hit in self.candidates if low <= hit.score < self.threshold]

    def misses(self, count: int = 5) -> list[Hit]:
        """The best candidates that are not accepted."""
        return [hit for hit in self.candidates if hit.score < self.threshold][:count]

    def at(self, threshold: float) -> Self:
        """The same ranking with another threshold."""
        return replace(self, threshold=threshold)

    def marked(self, right: Iterable[Hit] = (), wrong: Iterable[Hit] = ()) -> Self:
        """Add marks to those already made, and refit the weights and threshold to them all.

        A hit marked right scores 1, and one marked wrong scores 0.
        """
        good, bad = {hit.spot for hit in right}, {hit.spot for hit in wrong}
        good, bad = good | (self.right - bad), bad | (self.wrong - good)
        scored = [
            replace(hit, score=float(hit.spot in good)) if hit.spot in good | bad else hit
            for hit in self.candidates
        ]
        scored.sort(key=lambda hit: (-hit.score, hit.spot))
        return replace(self, candidates=scored, right=frozenset(good), wrong=frozenset(bad))
