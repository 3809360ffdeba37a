"""Two-class classifiers on a distance (thesis 5.4.2): positive for "yes", and about ±1.

Each one is a function of a single number, so whatever trained it, it is kept as a curve: (2, KNOTS)
distances and outputs, joined by straight lines. Training takes distances (samples,), and flags for
the samples that belong to the class.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Doubles, Flags
from ridgefind.engine.papers.weights import NEAR_DIRAC

KNOTS = 64  # More points follow a classifier more closely, but make a larger model.

_ROUNDS = 8  # More rounds of boosting fit the training distances more closely.
_LEAST_SPREAD = 1e-3  # A class's deviation is at least this share of the distances' range.


def _curve(distances: Doubles, outputs: Doubles) -> Doubles:
    """Pad a few knots, in order of distance, to a whole curve."""
    return np.array([distances, outputs])[:, np.minimum(np.arange(KNOTS), len(distances) - 1)]


def _steps(thresholds: Doubles) -> Doubles:
    """Two knots at each threshold, close enough to make a jump."""
    return np.column_stack([thresholds, np.nextafter(thresholds, np.inf)]).ravel()


def _stump(ranked: Doubles, signed: Doubles) -> int:
    """How many sorted distances to call "yes", for the least weighted error.

    `signed` is each sample's weight times its label. Equal distances stay together.
    """
    gains = np.where(np.diff(ranked) > 0, signed.cumsum()[:-1], -np.inf)
    return int(gains.argmax()) + 1 if np.isfinite(gains).any() else len(ranked)


def _boost(ranked: Doubles, labels: Doubles, rounds: int) -> Doubles:
    """The sum of `rounds` stumps at each of the sorted distances (algorithm 5.1, equation 5.2)."""
    count = len(ranked)
    total, weights = np.zeros(count), np.full(count, 1 / count)
    for _ in range(rounds):
        cut = _stump(ranked, weights * labels)
        for side in (slice(cut), slice(cut, None)):
            # Adding 1 / count smooths a side that holds only one kind.
            no, yes = np.bincount(labels[side] > 0, weights[side], 2) + 1 / count
            total[side] += np.log(yes / no) / 2
        weights = np.exp(-labels * total)
        weights /= weights.sum()
    return total


def _ranked(distances: Doubles, right: Flags) -> tuple[Doubles, Doubles]:
    """The distances in order, and their labels as ±1."""
    order = np.argsort(distances, kind="stable")
    return distances[order], np.where(right[order], 1.0, -1.0)


def dab(distances: Doubles, right: Flags) -> Doubles:
    """AdaBoost on thresholds, without the final sign, scaled to reach ±1."""
    ranked, labels = _ranked(distances, right)
    total = _boost(ranked, labels, _ROUNDS)
    total /= max(np.abs(total).max(), 1e-12)
    jumps = np.flatnonzero(np.diff(total))
    knots = np.append(ranked[0], _steps((ranked[jumps] + ranked[jumps + 1]) / 2))
    return _curve(knots, np.append(total[0], np.column_stack([total[jumps], total[jumps + 1]])))


def _normal_fits(distances: Doubles, right: Flags) -> tuple[Doubles, Doubles]:
    """The means, and the deviations, of the class's distances and of the others'."""
    sides = distances[right], distances[~right]
    least = _LEAST_SPREAD * (np.ptp(distances) or 1)
    return np.array([s.mean() for s in sides]), np.array([max(s.std(), least) for s in sides])


def linclass(distances: Doubles, right: Flags) -> Doubles:
    """The tangents to two normal densities at their facing inflections (5.3), scaled to reach ±1.

    The threshold is where they cross. For classes far apart they cross below zero, which would
    give the wrong sign beside the threshold, so heights are then taken from the crossing.
    """
    means, deviations = _normal_fits(distances, right)
    slopes, zeros = 1 / deviations**2, means + 2 * deviations * (1, -1)
    threshold = slopes @ zeros / slopes.sum()
    height = max(slopes[0] * (zeros[0] - threshold), 0)
    ends = min(distances.min(), threshold), max(distances.max(), np.nextafter(threshold, np.inf))
    near, far = height + slopes * np.abs(np.subtract(ends, threshold))
    knots = np.array([ends[0], *_steps(np.array([threshold])), ends[1]])
    return _curve(knots, np.array([near, height, -height, -far]) / max(near, far))


def cnormal(distances: Doubles, right: Flags) -> Doubles:
    """Map the distances' own distribution onto two normals, about +1 and −1 (algorithm 5.2).

    The samples on each side of the best threshold share half of the probability.
    """
    from scipy.special import ndtr  # slow to import, and only this classifier needs it

    ranked, labels = _ranked(distances, right)
    cut = _stump(ranked, labels)
    if cut == len(ranked):
        return _curve(ranked[:1], np.zeros(1))
    knots, shares = [], []
    for before, side in ((0, ranked[:cut]), (0.5, ranked[cut:])):
        # Knots crowd towards each side's ends, where the normal's inverse bends most.
        places = (1 - np.cos(np.linspace(0, np.pi, KNOTS // 2))) / 2 * (len(side) - 1)
        knots.append(np.interp(places, np.arange(len(side)), side))
        shares.append(before + (places + 0.5) / len(side) / 2)
    means, deviations = _normal_fits(distances, right)
    widths, centres = deviations / np.sqrt(np.maximum(means, deviations)), np.array([-1, 1])
    grid = np.sort(centres + np.outer(np.linspace(-6, 6, 2 * KNOTS), widths), axis=None)
    mixture = ndtr((grid[:, None] - centres) / widths).mean(axis=1)
    return np.array([np.concatenate(knots), -np.interp(np.concatenate(shares), mixture, grid)])


def plain(distances: Doubles, right: Flags) -> Doubles:
    """No training: distances from 0 to 1 become outputs from 1 to −1."""
    return _curve(np.array([0.0, 1.0]), np.array([1.0, -1.0]))


class Classifier(NamedTuple):
    """How a curve is trained, and the variance up to which IN takes it for a Dirac distribution."""

    train: Callable[[Doubles, Flags], Doubles]
    dirac: float = 0.0


CLASSIFIERS = {
    "dab": Classifier(dab),
    "dab-sigma": Classifier(dab, NEAR_DIRAC),
    "linclass": Classifier(linclass),
    "cnormal": Classifier(cnormal),
    "plain": Classifier(plain),
}


def respond(curves: Doubles, distances: Doubles) -> Doubles:
    """The outputs (samples, parts) of curves (parts, 2, KNOTS) at distances (samples, parts)."""
    columns = zip(distances.T, curves, strict=True)
    return np.column_stack([np.interp(column, *curve) for column, curve in columns])
