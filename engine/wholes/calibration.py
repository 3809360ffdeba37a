"""What a recogniser learns from trials: its descriptors' weights, and when to refuse a symbol.

A trial is a symbol of a known class that is not among the examples. It shows how a member of the
class looks to the recogniser. With its own class left out, it also shows how a stranger looks.

Distances are logarithms, in arrays of (classes, descriptors).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ridgefind.engine.arrays import Doubles, Floats
from ridgefind.engine.fusion.weights import dn_weights

# Training starts from these weights, since stroke maps forgive a hand most.
_USUAL_WEIGHTS = (0.85, 0.1, 0.01, 0.04)
_PRIOR_TRIALS = 30.0  # A prior is worth this many trials. More makes the weights steadier.
_LEAST_SCALE = 0.05  # Margins are never divided by less, even if nothing tells the classes apart.
# The likeliest of these is chosen. The range is narrow because trials are few.
_SHARPNESS = np.linspace(2, 6, 17)
_LONE_MARGIN = 1.0  # This stands in for the margin when there is no other class.
_COHORT = 4  # A distance is set against the distances to this many rival classes.
_CONTRAST = 0.5  # This share of their mean is taken off it.
_LEAST_SPREAD = 0.1  # A deviation is never taken as less, even if the examples are identical.
_DOUBT = 0.1  # The limit moves out by this many deviations, as most symbols are of a known class.
_LEAST_ROOM = 0.7  # The limit is at least this many deviations out, even if strangers come as near.
_LONE_ROOM = 3.0  # It is this many out when there is no other class to stand in for strangers.
_PEER_TRIALS = 10  # In judging one class, the mean of all classes is worth this many trials.


class Trials(NamedTuple):
    """The trials of one class."""

    number: int  # of the class
    logs: Floats  # (trials, classes, descriptors)

    @property
    def margins(self) -> Floats:
        """How much nearer each trial is to its class than to any other, by each descriptor."""
        return np.array([margins(each)[self.number] for each in self.logs])


def margins(logs: Floats) -> Floats:
    """How much nearer each class is than the best other, by each descriptor."""
    if len(logs) == 1:
        return np.full_like(logs, _LONE_MARGIN)
    nearest, second = np.partition(logs, 1, axis=0)[:2]
    return np.where(logs <= nearest, second, nearest) - logs


def remoteness(distances: Doubles, number: int, contrast: float) -> float:
    """The fused distance to one class, less a share of the distance to its nearest rivals.

    Damage takes a symbol away from every class, but only a stranger is about as far from the
    nearest as from the next few. This is known as cohort normalisation.
    """
    rivals = np.sort(np.delete(distances, number))[:_COHORT]
    return float(distances[number] - (contrast * rivals.mean() if contrast else 0))


def _weights(outputs: Doubles, prior: ArrayLike, prior_trials: float) -> Doubles:
    """The DN rule's weights, pulled towards a prior. IN would trust correlated scores twice."""
    trust = len(outputs) / (len(outputs) + prior_trials)
    return trust * dn_weights(outputs, np.ones(len(outputs))) + (1 - trust) * np.asarray(prior)


@dataclass(frozen=True, eq=False)
class Calibration:
    """What the first classes have in common. Classes that are added later are measured by it."""

    scales: Doubles  # of each descriptor's margins
    weights: Doubles  # for choosing a class
    sharpness: float  # log-odds in a unit of fused margin
    gate: Doubles  # the weights for accepting or refusing that class
    contrast: float  # as in `remoteness`
    distance: float  # the usual remoteness of a member from its class
    spread: float  # of that
    room: float  # how far beyond the usual a symbol is still accepted

    @classmethod
    def learn(cls, trials: Sequence[Trials], copies: int) -> Self:
        """Learn from the trials of every class, of which `copies` were made by damaging an example.

        Such copies say nothing of how people vary a symbol, so in choosing a class each of them
        also strengthens the usual weights.
        """
        raw = np.concatenate([each.margins for each in trials], dtype=np.float64)
        scales = np.maximum(np.sqrt(np.mean(raw**2, axis=0)), _LEAST_SCALE)
        weights = _weights(raw / scales, _USUAL_WEIGHTS, _PRIOR_TRIALS + copies)
        losses = np.logaddexp(0, -np.outer(_SHARPNESS, raw / scales @ weights)).sum(axis=1)
        sharpness = float(_SHARPNESS[losses.argmin()])

        gate = _weights(raw, _USUAL_WEIGHTS, _PRIOR_TRIALS)
        contrast = _CONTRAST if len(trials) > _COHORT + 1 else 0.0
        fused = [(number, each) for number, logs in trials for each in logs @ gate]
        members = np.array([remoteness(each, number, contrast) for number, each in fused])
        usual, spread = float(members.mean()), max(float(members.std()), _LEAST_SPREAD)
        room = _LONE_ROOM * spread
        if len(trials) > 1:
            others = [np.delete(each, number) for number, each in fused]
            strangers = [remoteness(each, int(each.argmin()), contrast) for each in others]
            # Members and strangers are refused and accepted in error equally often at the quotient.
            gap, theirs = np.mean(strangers) - usual, max(float(np.std(strangers)), _LEAST_SPREAD)
            room = spread * max(float(gap / (spread + theirs)) + _DOUBT, _LEAST_ROOM)
        return cls(scales, weights, sharpness, gate, contrast, usual, spread, room)

    def class_weights(self, trials: Trials) -> Doubles:
        """The weights for one class."""
        return _weights(trials.margins / self.scales, self.weights, _PRIOR_TRIALS)

    def limit(self, trials: Trials) -> float:
        """The remoteness past which one class accepts nothing. A varied class accepts more."""
        own = [remoteness(each, trials.number, self.contrast) for each in trials.logs @ self.gate]
        return (sum(own) + _PEER_TRIALS * self.distance) / (len(own) + _PEER_TRIALS) + self.room
