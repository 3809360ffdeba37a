"""The default recogniser: nearest examples by four descriptors, fused by each class's IN weights.

For a class, a descriptor's classifier outputs its margin: how much nearer that class is than the
best other one. Training hides each example in turn to see those margins, or wears a copy of an
example that is alone in its class.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgefind.engine.arrays import Doubles, Flags, Floats, Ink
from ridgefind.engine.fusion.weights import RANKING_FLOOR, in_weights
from ridgefind.engine.progress import Progress
from ridgefind.engine.wholes.damage import worn_copy
from ridgefind.engine.wholes.gallery import DESCRIPTORS, Gallery, Symbols, turning_gain

Classes = Mapping[str, Sequence[Ink]]

_MOST_TRIALS = 40  # examples of a class that are hidden in turn: more is steadier, and slower
_COPIES = 2  # worn from a lone example: the same trade
_TURNED_GAIN = 0.3  # above this gain from turning, a class's orientation is taken not to matter
_USUAL_WEIGHTS = (0.7, 0.2, 0.03, 0.07)  # a guess for training to improve on: strokes forgive most
_PRIOR_TRIALS = 30.0  # what a prior is worth: higher steadies the weights, lower heeds a class
_LEAST_SCALE = 0.05  # of a margin, for classes that nothing tells apart
_SHARPNESS = np.linspace(2, 6, 17)  # the likeliest is chosen; the range is narrow as trials are few
_LONE_MARGIN = 1.0  # stands in for the margin where there is no other class
_PEER_TRIALS = 3  # what the other classes' usual distance is worth, in judging a class's own
_LEAST_SPREAD = 0.15  # of a class's distances, for examples that are all but identical
_SPREADS = 2.5  # a class accepts this far past its usual distance: more lets strangers in
_TOWARDS_RIVALS = 0.6  # or this share of the way to the other classes, if that is farther


class Verdicts(NamedTuple):
    """What a recogniser makes of some symbols."""

    confidence: Doubles  # (symbols, classes), from 0 to 1
    accepted: Flags  # (symbols,): false for "none of these"


class _Trials(NamedTuple):
    """One class's hidden examples or worn copies: (trials, DESCRIPTORS) each."""

    own: Floats
    margins: Floats


def _margins(logs: Floats) -> Floats:
    """How much nearer each class is than the best other, by each descriptor."""
    if len(logs) == 1:
        return np.full_like(logs, _LONE_MARGIN)
    nearest, second = np.partition(logs, 1, axis=0)[:2]
    return np.where(logs <= nearest, second, nearest) - logs


def _stand_upright(classes: Classes, upright: bool | None) -> Flags:
    """Whether each class's examples stand one way. A few say little, so all classes have a say."""
    if upright is not None:
        return np.full(len(classes), upright)
    gains = np.array([turning_gain(inks) if len(inks) > 1 else np.nan for inks in classes.values()])
    usual = np.inf if np.isnan(gains).all() else np.nanmedian(gains)
    gains = np.where(np.isnan(gains), usual, gains)
    return (gains + usual) / 2 < _TURNED_GAIN


def _gallery(classes: Classes, upright: bool | None) -> Gallery:
    described = [Symbols.of(inks, every_pose=False) for inks in classes.values()]
    records, strokes = map(np.concatenate, zip(*described, strict=True))
    sizes = np.array([len(inks) for inks in classes.values()])
    return Gallery(records, strokes[:, 0], sizes, _stand_upright(classes, upright))


def _trials(gallery: Gallery, classes: Classes, progress: Progress) -> Iterator[_Trials]:
    """Try out `classes`, which are the gallery's last."""
    rng, first = np.random.default_rng(0), len(gallery.sizes) - len(classes)
    for number, inks in enumerate(classes.values(), first):
        hidden: Sequence[int | None]
        if len(inks) == 1:
            tried = [worn_copy(inks[0], rng, turn=False) for _ in range(_COPIES)]
            hidden = [None] * _COPIES
        else:
            picks = rng.permutation(len(inks))[:_MOST_TRIALS]
            tried, hidden = [inks[n] for n in picks], (gallery.starts[number] + picks).tolist()
        symbols = Symbols.of(tried, every_pose=not gallery.upright.all())
        logs = [*map(gallery.distances, *symbols, hidden)]
        margins = [_margins(each)[number] for each in logs]
        yield _Trials(np.array(logs)[:, number], np.array(margins))
        progress(number - first + 1, len(classes))


def _weights(outputs: Doubles, prior: ArrayLike, prior_trials: float) -> Doubles:
    right = np.ones(len(outputs))
    return in_weights(outputs, right, floor=RANKING_FLOOR, prior=prior, prior_samples=prior_trials)


@dataclass(frozen=True, eq=False)
class _Habits:
    """What the first classes have in common. Classes that are added later are measured by it."""

    scales: Doubles  # of each descriptor's margins
    weights: Doubles
    sharpness: float  # log-odds in a unit of fused output
    distance: float  # from a symbol to its own class, fused
    spread: float  # of that, within a class

    @classmethod
    def learn(cls, trials: Sequence[_Trials], copies: int) -> Self:
        """Worn copies are not real variety, so each of them strengthens the usual weights too."""
        margins = np.concatenate([each.margins for each in trials], dtype=np.float64)
        scales = np.maximum(np.sqrt(np.mean(margins**2, axis=0)), _LEAST_SCALE)
        weights = _weights(margins / scales, _USUAL_WEIGHTS, _PRIOR_TRIALS + copies)
        fused, own = margins / scales @ weights, [each.own @ weights for each in trials]
        sharpness = _SHARPNESS[np.logaddexp(0, -np.outer(_SHARPNESS, fused)).sum(axis=1).argmin()]
        spread = max(np.sqrt(np.mean([each.var(ddof=1) for each in own])), _LEAST_SPREAD)
        return cls(scales, weights, float(sharpness), float(np.median(np.concatenate(own))), spread)

    def class_weights(self, trials: _Trials) -> Doubles:
        return _weights(trials.margins / self.scales, self.weights, _PRIOR_TRIALS)

    def limit(self, trials: _Trials) -> float:
        """The fused distance past which a class accepts nothing."""
        own = trials.own @ self.weights
        usual = (own.sum() + _PEER_TRIALS * self.distance) / (len(own) + _PEER_TRIALS)
        margin = (trials.margins @ self.weights).mean()
        return float(usual + max(_SPREADS * self.spread, _TOWARDS_RIVALS * margin))


@dataclass(frozen=True, eq=False)
class FewShot:
    """Names symbols from one example a class upward."""

    classes: list[str]
    weights: Doubles  # (classes, DESCRIPTORS)
    gallery: Gallery
    _limits: Doubles
    _habits: _Habits

    parts = DESCRIPTORS
    method = None

    @property
    def upright(self) -> Flags:
        """For each class, whether its symbols must stand as its examples do."""
        return self.gallery.upright

    @classmethod
    def train(cls, classes: Classes, upright: bool | None, progress: Progress) -> Self:
        """Learn some classes. Unless told whether they are `upright`, learn that too."""
        gallery = _gallery(classes, upright)
        trials = list(_trials(gallery, classes, progress))
        habits = _Habits.learn(trials, _COPIES * int((gallery.sizes == 1).sum()))
        weights, limits = (
            np.array([*map(f, trials)]) for f in (habits.class_weights, habits.limit)
        )
        return cls(list(classes), weights, gallery, limits, habits)

    def extended(self, classes: Classes, upright: bool | None, progress: Progress) -> "FewShot":
        """With more classes. What was learnt of the others stays as it is."""
        if upright is None and all(len(inks) == 1 for inks in classes.values()):
            upright = bool(self.gallery.upright.mean() > 0.5)
        gallery, habits = self.gallery.joined(_gallery(classes, upright)), self._habits
        trials = list(_trials(gallery, classes, progress))
        weights = np.vstack([self.weights, *map(habits.class_weights, trials)])
        limits = np.append(self._limits, [*map(habits.limit, trials)])
        return FewShot([*self.classes, *classes], weights, gallery, limits, habits)

    def judge(self, inks: Sequence[Ink]) -> Verdicts:
        """The chance of each class, times the chance that the symbol is of any."""
        habits, symbols = self._habits, Symbols.of(inks, not self.gallery.upright.all())
        logs = np.array([*map(self.gallery.distances, *symbols)])
        outputs = np.array([*map(_margins, logs)]) / habits.scales
        fused = (outputs * self.weights).sum(axis=2)
        odds = np.exp(habits.sharpness * (fused - fused.max(axis=1, keepdims=True)))
        best = fused.argmax(axis=1)
        room = self._limits[best] - logs[np.arange(len(best)), best] @ habits.weights
        known = 1 / (1 + np.exp(-2 * room / habits.spread))
        return Verdicts(odds * (known / odds.sum(axis=1))[:, None], room >= 0)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """All that was learnt, as plain arrays."""
        gallery = {name: getattr(self.gallery, name) for name in Gallery.ARRAYS}
        habits = {f"usual-{name}": np.asarray(each) for name, each in vars(self._habits).items()}
        own = {"classes": np.array(self.classes), "weights": self.weights, "limits": self._limits}
        return own | gallery | habits

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Undo `to_arrays`."""
        gallery = Gallery(*(arrays[name] for name in Gallery.ARRAYS))
        usual: list[Any] = [arrays[f"usual-{field.name}"][()] for field in fields(_Habits)]
        habits = _Habits(*usual)
        return cls(arrays["classes"].tolist(), arrays["weights"], gallery, arrays["limits"], habits)
