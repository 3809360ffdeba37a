"""What an evaluation finds."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Ints


def average_precision(scores: Doubles, relevant: Flags) -> float:
    """The mean precision at each relevant sample. Samples that tie are all retrieved together."""
    wanted = np.sort(-scores[relevant])
    found = np.searchsorted(wanted, wanted, side="right")
    return float(np.mean(found / np.searchsorted(np.sort(-scores), wanted, side="right")))


@dataclass(frozen=True, eq=False)
class Score:
    """How one method did on one test. `truth` and `predicted` index the evaluation's classes."""

    method: str
    test: str
    truth: Ints
    predicted: Ints
    mean_ap: float  # each class ranks the test's symbols; this is the mean of their precisions

    @classmethod
    def of(cls, method: str, test: str, scores: Doubles, truth: Ints) -> Self:
        """Judge scores (symbols, classes)."""
        precisions = [average_precision(scores[:, n], truth == n) for n in np.unique(truth)]
        return cls(method, test, truth, scores.argmax(axis=1), float(np.mean(precisions)))

    @property
    def accuracy(self) -> float:
        """The share of symbols whose best class is the true one."""
        return float(np.mean(self.predicted == self.truth))


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Every method's score on every test, and the weights that the linear rules learnt."""

    classes: list[str]
    parts: list[str]
    scores: list[Score]
    weights: dict[str, Doubles]  # by method: (classes, parts)
    skipped: dict[str, str] = field(default_factory=dict)  # unreadable files, and the cause

    @property
    def methods(self) -> list[str]:
        """The descriptors alone, then their fusions, then the default model."""
        return list(dict.fromkeys(score.method for score in self.scores))

    @property
    def tests(self) -> list[str]:
        """The tests, in the order in which they ran."""
        return list(dict.fromkeys(score.test for score in self.scores))

    def of(self, method: str) -> list[Score]:
        """One method's score on each test."""
        return [score for score in self.scores if score.method == method]

    @property
    def best(self) -> str:
        """The method with the highest mean accuracy; mAP settles a tie."""
        return max(
            self.methods,
            key=lambda name: np.sum([(s.accuracy, s.mean_ap) for s in self.of(name)], 0).tolist(),
        )

    def confusion(self, method: str) -> Ints:
        """Counts [true class, predicted class], over all the tests."""
        counts = np.zeros((len(self.classes),) * 2, np.int64)
        for score in self.of(method):
            np.add.at(counts, (score.truth, score.predicted), 1)
        return counts

    def mistakes(self, *scores: Score) -> list[tuple[str, str, int]]:
        """(true class, predicted class, count) of the wrong answers, the commonest first."""
        pairs = Counter(pair for s in scores for pair in zip(s.truth, s.predicted, strict=True))
        return [
            (self.classes[a], self.classes[b], n) for (a, b), n in pairs.most_common() if a != b
        ]
