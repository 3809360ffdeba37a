"""The pyramidal forms of the IN and DN rules (thesis 5.4), and a weighted sum's expected error."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ridgefind.engine.arrays import Doubles, Flags
from ridgefind.engine.errors import OptionError
from ridgefind.engine.fusion.weights import dn_weights, in_weights, validation

NEAR_DIRAC = 0.0151  # DAB-σ: a normal U about 1 with this variance errs once in 10¹⁶ (5.4.2)


def expected_error(
    scores: ArrayLike, labels: ArrayLike, weights: ArrayLike, *, independent: bool = False
) -> float:
    """The error rate of a weighted sum if it is normal (equation 4.7).

    With `independent`, as IN assumes, the classifiers' covariances are taken for zero.
    """
    weighted = validation(scores, labels) * np.asarray(weights)
    mean = weighted.sum(axis=1).mean()
    variance = weighted.var(axis=0).sum() if independent else weighted.sum(axis=1).var()
    return math.erfc(mean / math.sqrt(2 * variance)) / 2 if variance else float(mean <= 0)


def _stages(levels: ArrayLike, classifiers: int) -> list[Flags]:
    """Which classifiers each of C₁, C₂... may use. C₁ takes levels 0 and 1."""
    of_each = np.asarray(levels)
    if of_each.shape != (classifiers,) or of_each.min() not in (0, 1):
        raise OptionError("Give each classifier a decomposition level, starting from 0.")
    return [of_each <= level for level in range(1, max(int(of_each.max()), 1) + 1)]


def pin_weights(
    scores: ArrayLike, labels: ArrayLike, levels: ArrayLike, *, dirac: float = 0.0
) -> Doubles:
    """The pyramidal IN rule (algorithm 5.3), for `levels` that give each classifier's level.

    Row s − 1 holds the weights of Cₛ, which is IN on the levels up to s.
    """
    valid = validation(scores, labels)
    stages = _stages(levels, valid.shape[1])
    pyramid = np.zeros((len(stages), valid.shape[1]))
    for weights, used in zip(pyramid, stages, strict=True):
        weights[used] = in_weights(valid[:, used], np.ones(len(valid)), dirac=dirac)
    return pyramid


def pdn_weights(scores: ArrayLike, labels: ArrayLike, levels: ArrayLike) -> Doubles:
    """The pyramidal DN rule (algorithm 5.4), with rows as for `pin_weights`.

    Each Cₛ is DN on Cₛ₋₁, as one classifier, and on those of level s.
    """
    valid = validation(scores, labels)
    each, right = np.eye(valid.shape[1]), np.ones(len(valid))
    pyramid: list[Doubles] = []
    before = np.zeros(valid.shape[1], bool)
    for used in _stages(levels, valid.shape[1]):
        members = np.vstack([*pyramid[-1:], each[used & ~before]])
        pyramid.append(dn_weights(valid @ members.T, right) @ members)
        before = used
    return np.array(pyramid)
