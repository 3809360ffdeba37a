"""Scored poses as a user sees them, free of the index: a column for each thing known of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Doubles, Flags, Floats, Ints
from ridgefind.engine.search import scoring
from ridgefind.engine.search.align import XX, XY, YX, YY
from ridgefind.engine.search.examine import Examined, Query, bodies_of, boxes_of
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.suppress import winners
from ridgefind.engine.store.snapshot import Snapshot

KEPT_SCORE = 0.02  # marks can still lift a candidate from here; weaker ones only cost memory
_BOX_DIGITS = 6  # significant in the page's size, whatever its unit


class Candidates(NamedTuple):
    """Row n of each array is one pose."""

    sheets: NDArray[np.object_]  # of StoredSheet
    boxes: Doubles  # in the sheet's own unit
    turns: Doubles  # from the example: degrees, scale, and −1 if mirrored
    bodies: Doubles  # see `suppress.winners`
    shown: Flags  # whether the filters allow it
    scores: Doubles
    measures: Floats
    fits: Doubles  # how much of the sheet's ink it explains, and how closely
    looks: NDArray[np.float16]  # see `rescore.compare`
    traits: Floats  # the rest of what tells look-alikes apart; see `feedback`

    @classmethod
    def joined(cls, several: Sequence[Self]) -> Self:
        """All of several."""
        return cls(*(np.concatenate(column) for column in zip(*several, strict=True)))

    def chosen(self, rows: Flags | Ints) -> Self:
        """Some of these."""
        columns: list[Any] = [column[rows] for column in self]
        return type(self)(*columns)

    def sheet_numbers(self) -> Ints:
        """A number for each row's sheet, in order of path and page."""
        keys = [(sheet.path, sheet.page) for sheet in self.sheets]
        numbers = {key: n for n, key in enumerate(sorted(set(keys)))}
        return np.array([numbers[key] for key in keys], np.int64)

    def kept_by(self, merits: Doubles) -> Flags:
        """Which rows have the most merit at their spots."""
        return winners(self.sheet_numbers(), self.bodies, merits)

    def best(self, count: int) -> Self:
        """Those that score enough to be kept, and at least `count` of those that are shown."""
        least = np.sort(self.scores[self.shown])[-count:].min(initial=KEPT_SCORE)
        return self.chosen(self.scores >= least)


def score(snapshot: Snapshot, query: Query, examined: Examined, filters: Filters) -> Candidates:
    """Score the examined poses, and put them in the sheets' own units."""
    template, (ids, poses, evidence, looks) = query.template, examined
    evidence, bodies = scoring.with_totals(evidence, template.facts), bodies_of(template, poses)
    if template.told and not template.letters:
        evidence = scoring.without_letters(evidence)
    kept, evidence, measures = scoring.fuse(evidence, ids, bodies, looks)
    if template.told and template.letters:
        evidence = scoring.with_letters(evidence)
    scores, measures = scoring.calibrated(measures, evidence)
    poses, looks, (unique, which) = (
        poses[kept],
        looks[kept],
        np.unique(ids[kept], return_inverse=True),
    )
    sheets = np.array([snapshot.sheet(each) for each in unique], object)
    facts = np.array([(*each.pixels, *each.size, each.dpi) for each in sheets]).reshape(-1, 5)[
        which
    ]
    shares = (boxes_of(template, poses) / np.tile(facts[:, :2], 2)).clip(0, 1)
    places = 10 ** (_BOX_DIGITS - 1 - np.log10(facts[:, 2:4].max(axis=1, keepdims=True)) // 1)
    turns = _turns(poses, facts[:, 4] / template.units_per_inch)
    turns, shown = filters.allowed_poses(turns, template.symmetries)
    shown &= filters.allows_places((shares[:, :2] + shares[:, 2:]) / 2)
    if filters.same_colour:
        shown &= evidence["family"] == template.family
    ink = (evidence["body's length"] + evidence["marks' length"]) * evidence["pixels"]
    stretch = np.column_stack([evidence["squeeze"], evidence["shear"]])
    return Candidates(
        sheets=sheets[which],
        boxes=(shares * np.tile(facts[:, 2:4], 2) * places).round() / places,
        turns=turns,
        bodies=bodies[kept],
        shown=shown,
        scores=scores,
        measures=measures.astype(np.float32),
        fits=ink * (1 - evidence["exact 2.0"]) * np.exp(-4.0 * evidence["stretch"], dtype=float),
        looks=looks.astype(np.float16),
        traits=np.column_stack([stretch, evidence["pen"], np.log(evidence["pixels"])]),
    )


def _turns(poses: Floats, true_size: Doubles) -> Doubles:
    """Each pose's angle, scale and mirror. At `true_size` pixels to a unit, the scale is 1."""
    xx, xy, yx, yy = poses[:, [XX, XY, YX, YY]].T.astype(float)
    area = xx * yy - xy * yx
    mirror = np.where(area < 0, -1.0, 1.0)
    angle = np.degrees(np.arctan2(xy - mirror * yx, mirror * xx + yy))
    return np.column_stack([angle, (np.sqrt(abs(area)) / true_size).round(3), mirror])
