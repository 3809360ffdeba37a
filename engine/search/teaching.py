"""What a few right and wrong marks teach: new IN weights, a new measure and a new threshold."""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Ints
from ridgefind.engine.fusion.weights import RANKING_FLOOR, in_weights
from ridgefind.engine.search import rescore, scoring

LIKENESS = "likeness to marks"

_LIKENESS_WEIGHT = 0.35  # the prior weight of the measure that marks make possible
_FARTHEST = 0.2  # a look farther than this from every wrong mark is no more right for it
_MARGIN = 0.05  # of score, between the threshold and a mark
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
    if len(wrong):
        names, prior = (
            (*names, LIKENESS),
            np.append(prior * (1 - _LIKENESS_WEIGHT), _LIKENESS_WEIGHT),
        )
        costs = np.column_stack([costs, _likeness(looks, right, wrong)])
    marked = np.vstack([np.zeros(len(prior)), costs[right], costs[wrong]])
    labels = np.arange(len(marked)) <= len(right)
    outputs = scoring.outputs(marked)
    weights = in_weights(outputs, labels, floor=RANKING_FLOOR, balanced=True, prior=prior)
    scores = scoring.fuse(marked, weights)
    return Lesson(names, costs, weights, _threshold(scores[labels], scores[~labels]))


def _likeness(looks: Floats, right: Ints, wrong: Ints) -> Doubles:
    """A cost of 1 for a pose that looks as much like a wrong mark as like a right one."""
    to_wrong = rescore.unlikeness(looks, wrong)
    to_right = np.minimum(rescore.unlikeness(looks, right), (looks.astype(float) ** 2).sum(axis=1))
    return np.minimum((to_right + 1e-3) / (np.minimum(to_wrong, _FARTHEST) + 1e-3), 4)


def _threshold(right: Doubles, wrong: Doubles) -> float:
    """Midway between the right marks and the wrong, unless the default does as well or they mix."""
    lowest, highest = right.min(), wrong.max(initial=0)
    if highest >= lowest or highest + _MARGIN <= scoring.THRESHOLD <= lowest - _MARGIN:
        return scoring.THRESHOLD
    return float(np.clip((lowest + max(highest, lowest - 4 * _MARGIN)) / 2, *_THRESHOLDS))
