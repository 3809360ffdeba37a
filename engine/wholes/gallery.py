"""The labelled examples, and how far a symbol is from each class by each descriptor."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from ridgefind.engine.arrays import Bytes, Flags, Floats, Ink, Ints
from ridgefind.engine.wholes.compare import (
    OUTLINES,
    RIGID,
    SIZES,
    UNBENT,
    Comparison,
    logarithms,
    unbend,
)
from ridgefind.engine.wholes.describe import Records, describe_wholes
from ridgefind.engine.wholes.directions import UNITS, class_distances, stroke_maps
from ridgefind.engine.wholes.frame import cleaned, framed

DESCRIPTORS = ("strokes", "ridgelets", "size functions", "outlines")

# These set how much each stage hands on. More miss fewer classes, but take longer.
_SHORTLIST = 24  # Rigid stroke maps choose this many classes.
_NEAREST = 5  # This many examples of each are compared elastically.
_FINALISTS = 5  # That comparison chooses this many classes, and rigid ridgelets as many again.

_STROKE_FLOOR = 0.02  # Resampling a copy costs about this, so smaller distances mean little.
_TURN_COST = 0.1  # This is added for a turn, so that of two equal fits the upright one wins.
_POSE_SAMPLES = 16  # This many examples are compared to see whether a class has a fixed pose.


class Symbols(NamedTuple):
    """Described symbols."""

    records: Records
    strokes: Bytes  # (symbols, poses, *SHAPE), upright first

    @classmethod
    def of(cls, inks: Sequence[Ink], every_pose: bool) -> Self:
        """Describe symbols that are not blank."""
        pictures = [framed(cleaned(ink)) for ink in inks]
        strokes = np.array([stroke_maps(picture, every_pose) for picture in pictures])
        return cls(describe_wholes(pictures).records, strokes)


def _flat(strokes: Bytes) -> Floats:
    length: float = UNITS * strokes[0].size ** 0.5
    return strokes.reshape(len(strokes), -1).astype(np.float32) / length


def _rigid_logs(poses: Bytes, flat: Floats) -> Floats:
    """The logarithms of the mean squared differences (poses, examples) between stroke maps."""
    apart = np.maximum(2 - 2 * _flat(poses) @ flat.T, 0)
    return np.log1p(apart / _STROKE_FLOOR).astype(np.float32, copy=False)


def turning_gain(inks: Sequence[Ink]) -> float:
    """How much closer a class's examples come, in logarithms, once they may turn and mirror."""
    strokes = Symbols.of(inks[:: -(-len(inks) // _POSE_SAMPLES)], every_pose=True).strokes
    logs = np.array([_rigid_logs(poses, _flat(strokes[:, 0])) for poses in strokes])
    return float((logs[:, 0] - logs.min(axis=1))[~np.identity(len(strokes), bool)].mean())


class Gallery:
    """The examples in class order, with `sizes` of each. An `upright` class is never turned."""

    ARRAYS = ("records", "strokes", "sizes", "upright")

    def __init__(self, records: Records, strokes: Bytes, sizes: Ints, upright: Flags) -> None:
        self.records, self.strokes, self.sizes, self.upright = records, strokes, sizes, upright
        self.starts = np.cumsum(sizes) - sizes
        self._flat, self._upright_examples = _flat(strokes), np.repeat(upright, sizes)
        self._class_of = np.repeat(np.arange(len(sizes)), sizes)

    def joined(self, other: "Gallery") -> "Gallery":
        """These classes, and then the other's."""
        pairs = ((getattr(self, name), getattr(other, name)) for name in self.ARRAYS)
        return Gallery(*map(np.concatenate, pairs))

    def distances(self, record: np.void, poses: Bytes, hidden: int | None = None) -> Floats:
        """From a symbol to each class, as logarithms (classes, DESCRIPTORS).

        The example numbered `hidden` is left out. A class that drops out before a descriptor is
        measured gets the worst distance of those that stayed in.
        """
        rigid = _rigid_logs(poses, self._flat)
        rigid[1:] += np.where(self._upright_examples, np.inf, _TURN_COST)
        best_poses, rigid = rigid.argmin(axis=0), rigid.min(axis=0)
        if hidden is not None:
            rigid[hidden] = np.inf
        by_class = np.minimum.reduceat(rigid, self.starts)
        nearest = np.lexsort((rigid, self._class_of))[self.starts]
        by_ridgelets = self._best_by_ridgelets(record, nearest)
        by_strokes = np.argsort(by_class, kind="stable")[:_SHORTLIST]
        shortlist = np.union1d(by_strokes, by_ridgelets)
        picks = np.array([self._nearest(number, rigid) for number in shortlist])
        turns = best_poses[picks]
        to_classes, to_examples = class_distances(poses, self.strokes, picks, turns)
        strokes = np.log1p(to_classes / _STROKE_FLOOR) + _TURN_COST * (turns[:, 0] > 0)

        chosen = np.argsort(strokes, kind="stable")[:_FINALISTS]
        finalists = np.union1d(chosen, np.searchsorted(shortlist, by_ridgelets))
        rest = self._other_distances(
            record, picks[finalists, to_examples[finalists].argmin(axis=1)]
        )

        logs = np.empty((len(self.sizes), len(DESCRIPTORS)), np.float32)
        logs[:, 0] = strokes.max() + by_class - by_class[by_strokes[-1]]
        logs[:, 1:] = rest.max(axis=0)
        logs[shortlist, 0], logs[shortlist[finalists], 1:] = strokes, rest
        return logs

    def _nearest(self, number: int, rigid: Floats) -> Ints:
        """A class's nearest examples, padded with -1."""
        start, picks = self.starts[number], np.full(_NEAREST, -1)
        order = start + np.argsort(rigid[start : start + self.sizes[number]])[:_NEAREST]
        picks[: len(order)] = np.where(np.isfinite(rigid[order]), order, -1)
        return picks

    def _comparisons(self, record: np.void, examples: Ints) -> Iterator[tuple[Flags, Comparison]]:
        """Compare a symbol with the upright ones of some examples, and with the others."""
        for upright in set(self._upright_examples[examples].tolist()):
            chosen = self._upright_examples[examples] == upright
            yield chosen, Comparison.of(record, self.records[examples[chosen]], upright=upright)

    def _best_by_ridgelets(self, record: np.void, examples: Ints) -> Ints:
        """The places of the nearest examples by ridgelets, which forgive broken lines best."""
        apart = np.empty(len(examples), np.float32)
        for chosen, comparison in self._comparisons(record, examples):
            apart[chosen] = logarithms(comparison.distances)[:, RIGID].mean(axis=1)
        return np.argsort(apart, kind="stable")[:_FINALISTS]

    def _other_distances(self, record: np.void, examples: Ints) -> Floats:
        """The distances to some examples by every descriptor but the strokes."""
        found = np.empty((len(examples), len(DESCRIPTORS) - 1), np.float32)
        for chosen, comparison in self._comparisons(record, examples):
            comparison.trace_outlines()
            unbend([(comparison, comparison.places)])
            logs = logarithms(comparison.distances)
            parts = logs[:, UNBENT].mean(axis=1), logs[:, SIZES], logs[:, OUTLINES].mean(axis=1)
            found[chosen] = np.column_stack(parts)
        return found
