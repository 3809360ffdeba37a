"""The scored candidates of one search, and which of them count as hits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Flags, Ints
from ridgefind.engine.errors import OptionError
from ridgefind.engine.example import Example
from ridgefind.engine.fusion.trees import logistic
from ridgefind.engine.search import feedback, scoring
from ridgefind.engine.search.candidates import Candidates
from ridgefind.engine.search.hit import Hit, Spot
from ridgefind.engine.template.template import Template
from ridgefind.engine.text.globs import TextGlob

REVIEW_BAND = 0.12  # how far under the threshold a candidate still deserves a look
_BEATEN = 0.25  # a factor on the score where another symbol fits better: under any threshold


class Offer(NamedTuple):
    """What the marks teach: further candidates to count, and hits to drop. It is false if empty."""

    add: list[Hit]
    drop: list[Hit]

    def __bool__(self) -> bool:
        return bool(self.add or self.drop)


@dataclass(frozen=True, eq=False)
class Ranking:
    """A search's result. It never changes: `at`, `marked` and `taught` return new rankings."""

    example: Example
    _template: Template
    _found: Candidates
    _texts: list[str | None]
    _lost: Flags  # where another symbol fits the spot better
    _guided: bool = False  # whether the search had further examples or counter-examples
    top: int | None = None
    text: str | None = None  # a glob: candidates whose tag does not match it are hidden
    right: frozenset[Spot] = frozenset()
    wrong: frozenset[Spot] = frozenset()
    threshold: float = scoring.THRESHOLD  # the least score that is accepted
    _taken: frozenset[int] = frozenset()  # the rows that taken offers have moved across

    @property
    def letters(self) -> bool | None:
        """Whether the lettering inside the example counts as part of it; None if it has none."""
        return self._template.letters

    def symbol(self) -> Bytes:
        """The example in RGB, with what was taken for the symbol dark and its surroundings pale."""
        return self._template.picture()

    @cached_property
    def weights(self) -> Mapping[str, float]:
        """Of each of a hit's measures. Unmarked, the score is their weighted geometric mean."""
        right, wrong = self._marks
        if self._guided:
            wrong = np.append(wrong, np.flatnonzero(self._lost)[:1])
        weights = (
            feedback.refitted_weights(self._found, right, wrong)
            if len(right) + len(wrong)
            else scoring.weights()
        )
        return dict(zip(scoring.MEASURES, weights.tolist(), strict=True))

    @cached_property
    def hits(self) -> list[Hit]:
        """The `top` best however weak or, without a `top`, all that are accepted."""
        return self._hits(self._order[: self.top or self._count_from(self.threshold)])

    @cached_property
    def review(self) -> list[Hit]:
        """The candidates just under the threshold, which deserve a look."""
        bounds = map(self._count_from, (self.threshold, self.threshold - REVIEW_BAND))
        return self._hits(self._order[slice(*bounds)])

    @cached_property
    def candidates(self) -> list[Hit]:
        """Everything that was scored and kept, best first."""
        return self._hits(self._order)

    def misses(self, count: int = 5) -> list[Hit]:
        """The best candidates that are not accepted."""
        return self._hits(self._order[self._count_from(self.threshold) :][:count])

    def at(self, threshold: float) -> Self:
        """The same ranking with another threshold."""
        if not 0 <= threshold <= 1:
            raise OptionError("a threshold lies between 0 and 1")
        return replace(self, threshold=threshold)

    def tagged(self, glob: str | None) -> Self:
        """The same ranking with only the candidates whose tag matches a glob, or with all."""
        return replace(self, text=glob)

    def marked(self, right: Iterable[Hit] = (), wrong: Iterable[Hit] = ()) -> Self:
        """Add marks to those already made. A hit marked right scores 1, and one marked wrong 0.

        The other candidates are reordered, but none crosses the threshold: see `offer`.
        """
        good, bad = frozenset(hit.spot for hit in right), frozenset(hit.spot for hit in wrong)
        return replace(self, right=(good | self.right) - bad, wrong=bad | (self.wrong - good))

    @cached_property
    def offer(self) -> Offer:
        """The candidates that the marks would move across the threshold."""
        rows = self._order[self._offered[self._order]]
        accepted = self._accepted[rows]
        return Offer(self._hits(rows[~accepted]), self._hits(rows[accepted]))

    def taught(self) -> Self:
        """The ranking with its `offer` taken."""
        return replace(self, _taken=self._taken ^ set(np.flatnonzero(self._offered).tolist()))

    @cached_property
    def _marks(self) -> tuple[Ints, Ints]:
        spots = []
        if self.right or self.wrong:
            places = zip(self._found.sheets, self._found.boxes.tolist(), strict=True)
            spots = [(sheet.path, sheet.page, tuple(box)) for sheet, box in places]
        right, wrong = ([spot in marks for spot in spots] for marks in (self.right, self.wrong))
        return np.flatnonzero(right), np.flatnonzero(wrong)

    @cached_property
    def _unmarked(self) -> Doubles:
        return self._found.scores * np.where(self._lost, _BEATEN, 1)

    @cached_property
    def _accepted(self) -> Flags:
        accepted = self._unmarked.round(scoring.DIGITS) >= max(self.threshold, 1e-9)
        accepted[list(self._taken)] ^= True
        accepted[self._marks[0]], accepted[self._marks[1]] = True, False
        return accepted

    @cached_property
    def _learnt(self) -> Doubles:
        """The scores as the marks would have them."""
        if not len(self._marks[0]) + len(self._marks[1]):
            return self._unmarked
        odds = np.log(self._unmarked + 1e-30) - np.log1p(-self._unmarked)
        return logistic(odds + feedback.taught_odds(self._found, *self._marks) * ~self._lost)

    @cached_property
    def _offered(self) -> Flags:
        offered = (
            self._learnt.round(scoring.DIGITS) >= max(self.threshold, 1e-9)
        ) != self._accepted
        offered[np.concatenate(self._marks)] = False
        return offered

    @cached_property
    def _scores(self) -> Doubles:
        """What is offered waits next to the threshold, on the side where it was."""
        under = self.threshold - 10.0**-scoring.DIGITS
        waiting = np.where(self._accepted, self.threshold, under) + 1e-6 * self._learnt
        scores = np.where(self._offered, waiting, np.minimum(self._learnt, scoring.CERTAIN))
        scores[self._marks[0]], scores[self._marks[1]] = 1, 0
        return scores

    @cached_property
    def _order(self) -> Ints:
        found, shown = self._found, self._found.shown
        if self.text is not None:
            shown = shown & np.array(list(map(TextGlob(self.text).matches, self._texts)), bool)
        order = np.lexsort((*found.boxes.T[::-1], found.sheet_numbers(), -self._scores))
        return order[shown[order]]

    def _count_from(self, score: float) -> int:
        return int(
            np.count_nonzero(self._scores[self._order].round(scoring.DIGITS) >= max(score, 1e-9))
        )

    def _hits(self, rows: Ints) -> list[Hit]:
        found, scores = self._found, self._scores[rows].round(scoring.DIGITS).tolist()
        measures = found.measures[rows].astype(float).round(scoring.DIGITS + 4).tolist()
        columns = rows.tolist(), found.boxes[rows].tolist(), found.turns[rows].tolist()
        hits = []
        for row, box, (angle, scale, mirror), score, values in zip(
            *columns, scores, measures, strict=True
        ):
            sheet, named = found.sheets[row], dict(zip(scoring.MEASURES, values, strict=True))
            place = sheet.path, sheet.page, tuple(box), sheet.size
            hits.append(Hit(*place, angle, scale, mirror < 0, score, self._texts[row], named))
        return hits


def compete(rankings: Mapping[str, Ranking]) -> dict[str, Ranking]:
    """Several symbols' rankings, in which a spot that another fits better is not accepted."""
    every = list(rankings.values())
    losses = (
        beaten([each._found for each in every], [each._lost for each in every]) if every else []
    )
    return {
        name: replace(ranking, _lost=ranking._lost | lost)
        for (name, ranking), lost in zip(rankings.items(), losses, strict=True)
    }


def beaten(founds: Sequence[Candidates], lost: Sequence[Flags] = ()) -> list[Flags]:
    """For each symbol's poses, whether another symbol takes the spot. Those `lost` claim none.

    A diode fits the body of an LED as well as the LED does, so of accepted poses the one that
    explains more ink has the better claim. Of equal claims, the earlier symbol's wins.
    """
    every = Candidates.joined(founds)
    scores = every.scores * (~np.concatenate(lost) if lost else 1)
    claims = scores * np.where(scores >= scoring.THRESHOLD, (1 + every.fits) ** 0.6, 1)
    kept = every.kept_by(claims)
    return np.split(~kept, np.cumsum([len(each.scores) for each in founds[:-1]], dtype=int))
