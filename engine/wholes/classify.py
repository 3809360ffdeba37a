"""The default recogniser, which names a symbol from its nearest examples by four descriptors.

For each class, a descriptor gives a margin: how much nearer that class is than the best other one.
The margins are fused with the class's own weights. Training learns these by leave-one-out trials.
An example that is alone in its class cannot be left out, so damaged copies of it are tried instead.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Doubles, Flags, Ink
from ridgefind.engine.progress import Progress
from ridgefind.engine.wholes.calibration import Calibration, Trials, margins, remoteness
from ridgefind.engine.wholes.damage import hard_copy
from ridgefind.engine.wholes.gallery import DESCRIPTORS, Gallery, Symbols, turning_gain

Classes = Mapping[str, Sequence[Ink]]

_MOST_TRIALS = 40  # At most this many examples of a class are left out in turn.
_COPIES = 2  # A lone example is tried through this many damaged copies.
_TURNED_GAIN = 0.3  # If turning brings examples this much closer, their class has no fixed pose.


class Verdicts(NamedTuple):
    """What a recogniser makes of some symbols."""

    confidence: Doubles  # (symbols, classes), from 0 to 1
    accepted: Flags  # (symbols,): false for "none of these"


def _stand_upright(classes: Classes, upright: bool | None) -> Flags:
    """Whether each class's examples stand one way. They are few, so other classes count too."""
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


def _trials(gallery: Gallery, classes: Classes, progress: Progress) -> Iterator[Trials]:
    """Run the trials of `classes`, which are the last ones in the gallery."""
    rng, first = np.random.default_rng(0), len(gallery.sizes) - len(classes)
    for number, inks in enumerate(classes.values(), first):
        hidden: Sequence[int | None]
        if len(inks) == 1:
            tried = [hard_copy(inks[0], rng, not gallery.upright[number]) for _ in range(_COPIES)]
            hidden = [None] * _COPIES
        else:
            picks = rng.permutation(len(inks))[:_MOST_TRIALS]
            tried, hidden = [inks[n] for n in picks], (gallery.starts[number] + picks).tolist()
        symbols = Symbols.of(tried, every_pose=not gallery.upright.all())
        yield Trials(number, np.array([*map(gallery.distances, *symbols, hidden)]))
        progress(number - first + 1, len(classes))


@dataclass(frozen=True, eq=False)
class FewShot:
    """Names symbols from one example a class upward."""

    classes: list[str]
    weights: Doubles  # (classes, DESCRIPTORS)
    gallery: Gallery
    _limits: Doubles
    _calibration: Calibration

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
        calibration = Calibration.learn(trials, _COPIES * int((gallery.sizes == 1).sum()))
        weights, limits = (
            np.array([*map(f, trials)]) for f in (calibration.class_weights, calibration.limit)
        )
        return cls(list(classes), weights, gallery, limits, calibration)

    def extended(self, classes: Classes, upright: bool | None, progress: Progress) -> "FewShot":
        """A recogniser with more classes. What was learnt of the others stays as it is."""
        if upright is None and all(len(inks) == 1 for inks in classes.values()):
            upright = bool(self.gallery.upright.mean() > 0.5)
        gallery, calibration = self.gallery.joined(_gallery(classes, upright)), self._calibration
        trials = list(_trials(gallery, classes, progress))
        weights = np.vstack([self.weights, *map(calibration.class_weights, trials)])
        limits = np.append(self._limits, [*map(calibration.limit, trials)])
        return FewShot([*self.classes, *classes], weights, gallery, limits, calibration)

    def judge(self, inks: Sequence[Ink]) -> Verdicts:
        """The chance of each class, times the chance that the symbol is of any."""
        calibration, symbols = self._calibration, Symbols.of(inks, not self.gallery.upright.all())
        logs = np.array([*map(self.gallery.distances, *symbols)])
        outputs = np.array([*map(margins, logs)]) / calibration.scales
        fused = (outputs * self.weights).sum(axis=2)
        odds = np.exp(calibration.sharpness * (fused - fused.max(axis=1, keepdims=True)))
        best = fused.argmax(axis=1)
        pairs = zip(logs @ calibration.gate, best, strict=True)
        room = self._limits[best] - [remoteness(each, n, calibration.contrast) for each, n in pairs]
        known = 1 / (1 + np.exp(-2 * room / calibration.spread))
        return Verdicts(odds * (known / odds.sum(axis=1))[:, None], room >= 0)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """All that was learnt, as plain arrays."""
        gallery = {name: getattr(self.gallery, name) for name in Gallery.ARRAYS}
        calibration = {
            f"usual-{name}": np.asarray(each) for name, each in vars(self._calibration).items()
        }
        own = {"classes": np.array(self.classes), "weights": self.weights, "limits": self._limits}
        return own | gallery | calibration

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Undo `to_arrays`."""
        gallery = Gallery(*(arrays[name] for name in Gallery.ARRAYS))
        usual: list[Any] = [arrays[f"usual-{field.name}"][()] for field in fields(Calibration)]
        calibration = Calibration(*usual)
        return cls(
            arrays["classes"].tolist(), arrays["weights"], gallery, arrays["limits"], calibration
        )
