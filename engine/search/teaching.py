"""What a few right and wrong marks teach: new IN weights, a new measure and a new threshold."""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Ints
from ridgefind.engine.fusion.weights import RANKING_FLOOR, in_weights
from ridgefind.engine.search import rescore, scoring

LIKENESS = "likeness to marks"

_LIKENESS_WEIGHT = 0.35  # the prior weight of the measure that marks make possible
_FARTHEST = 0.2  # a look farther than this from every wrong mark is no more right for it
_MOST_GAIN = 6.0  # higher lets marks teach finer differences, and mistake noise for them
_MARGIN = 0.05  # of score or cost, between a threshold and a mark
_THRESHOLDS = (0.3, 0.9)  # how far marks may move the threshold


class Lesson(NamedTuple):
    """Costs (poses, measures), with the weights and threshold that go with them."""

    names: tuple[str, ...]
    costs: Doubles
    weights: Doubles
    threshold: float


def untaught(costs: Doubles) -> Lesson:
    """The defaults."""
    return Lesson(scoring.MEASURES, costs, scoring.WEIGHTS, scoring.THRESHOLD)


def teach(costs: Doubles, looks: Floats, right: Ints, wrong: Ints) -> Lesson:
    """Refit to the marked poses, given by their rows. The example itself counts as right."""
    if not len(right) + len(wrong):
        return untaught(costs)
    names, prior = scoring.MEASURES, scoring.WEIGHTS
    accepted = int(np.count_nonzero(scoring.fuse(costs) >= scoring.THRESHOLD))
    if len(wrong):
        names, prior = (
            (*names, LIKENESS),
            np.append(prior * (1 - _LIKENESS_WEIGHT), _LIKENESS_WEIGHT),
        )
        costs = np.column_stack(
            [costs * _gains(costs, right, wrong), _likeness(looks, right, wrong)]
        )
    marked = np.vstack([np.zeros(len(prior)), costs[right], costs[wrong]])
    labels = np.arange(len(marked)) <= len(right)
    outputs = scoring.outputs(marked)
    weights = in_weights(outputs, labels, floor=RANKING_FLOOR, balanced=True, prior=prior)
    threshold = _threshold(scoring.fuse(costs, weights), accepted, right, wrong)
    return Lesson(names, costs, weights, threshold)


def _gains(costs: Doubles, right: Ints, wrong: Ints) -> Doubles:
    """Sharpen each measure that parts the marks, so that it turns from yes to no between them."""
    highest, lowest = costs[right].max(axis=0, initial=0), costs[wrong].min(axis=0)
    parting = lowest > 2 * highest + _MARGIN
    return np.where(parting, (2 / (highest + lowest + 1e-9)).clip(1, _MOST_GAIN), 1)


def _likeness(looks: Floats, right: Ints, wrong: Ints) -> Doubles:
    """A cost of 1 for a pose that looks as much like a wrong mark as like a right one."""
    to_wrong = rescore.unlikeness(looks, wrong)
    to_right = np.minimum(rescore.unlikeness(looks, right), (looks.astype(float) ** 2).sum(axis=1))
    return np.minimum((to_right + 1e-3) / (np.minimum(to_wrong, _FARTHEST) + 1e-3), 4)


def _threshold(scores: Doubles, accepted: int, right: Ints, wrong: Ints) -> float:
    """Under the right marks and just over the wrong ones, unless they mix.

    People mark the best hits right, which says nothing of how poor a right one may be. So where
    the refit has lowered the scores, it starts halfway down to where as many hits are `accepted`.
    """
    as_many = np.sort(scores)[-accepted] if accepted else 1
    start = (scoring.THRESHOLD + min(as_many, scoring.THRESHOLD)) / 2
    lowest, usual = scores[right].min(initial=1), np.median(scores[wrong]) if len(wrong) else 0
    if usual < lowest:
        start = max(min(start, lowest - _MARGIN), min(usual + _MARGIN / 2, (usual + lowest) / 2))
    return round(float(np.clip(start, *_THRESHOLDS)), scoring.DIGITS)
