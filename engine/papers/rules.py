"""Every fusion rule by name. Rules take outputs (samples, classes, parts) to (samples, classes)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Ints
from ridgefind.engine.fusion.weights import dn_weights, in_weights
from ridgefind.engine.papers.weights import pdn_weights, pin_weights

_FIRST_VOTE = 1.1  # so that level 0 settles a tie


def cr_vote(outputs: Doubles, levels: Ints) -> Doubles:
    """The CR vote (algorithm 3.2): each level votes for the class with its best mean output.

    The result runs from −1, for no vote, to 1, for all of them. Classes that tie share a vote.
    """
    votes, cast = np.zeros(outputs.shape[:-1]), 0.0
    for level in np.unique(levels):
        means = outputs[..., np.equal(levels, level)].mean(axis=-1)
        winners = means == means.max(axis=-1, keepdims=True)
        vote = _FIRST_VOTE if level == 0 else 1.0
        votes, cast = votes + vote * winners / winners.sum(axis=-1, keepdims=True), cast + vote
    return 2 * votes / cast - 1


def max_rule(outputs: Doubles) -> Doubles:
    """The output of the largest magnitude along the last axis, with its sign."""
    return np.take_along_axis(outputs, np.abs(outputs).argmax(axis=-1)[..., None], -1)[..., 0]


def product_rule(outputs: Doubles) -> Doubles:
    """The product of the probabilities 1 / (1 + exp(−2 × output)), along the last axis.

    Their geometric mean p is returned as 2p − 1, which keeps the order and cannot underflow.
    """
    return 2 * np.exp(-np.logaddexp(0, -2 * outputs).mean(axis=-1)) - 1


class Rule(NamedTuple):
    """A linear rule learns weights for each class. Any other has a fixed way to combine."""

    weigh: Callable[[Doubles, Flags, Ints, float], Doubles] | None = None  # ..., levels, dirac
    combine: Callable[[Doubles, Ints], Doubles] | None = None


RULES = {
    "in": Rule(lambda z, y, _, dirac: in_weights(z, y, dirac=dirac)),
    "dn": Rule(lambda z, y, _, dirac: dn_weights(z, y)),
    "pin": Rule(lambda z, y, levels, dirac: pin_weights(z, y, levels, dirac=dirac)[-1]),
    "pdn": Rule(lambda z, y, levels, dirac: pdn_weights(z, y, levels)[-1]),
    "cr": Rule(combine=cr_vote),
    "mean": Rule(combine=lambda z, _: z.mean(axis=-1)),
    "median": Rule(combine=lambda z, _: np.median(z, axis=-1)),
    "max": Rule(combine=lambda z, _: max_rule(z)),
    "min": Rule(combine=lambda z, _: z.min(axis=-1)),
    "product": Rule(combine=lambda z, _: product_rule(z)),
}
