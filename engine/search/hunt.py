"""One example's way through an index: from candidates to scored poses, until hits dry up."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Floats, Ints
from ridgefind.engine.example import Example
from ridgefind.engine.regions.vectors import placements
from ridgefind.engine.search import candidates, poses, rescore, scoring
from ridgefind.engine.search.anatomy import dissect
from ridgefind.engine.search.candidates import Candidates
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.probes import find_probes
from ridgefind.engine.search.rivals import footprints, winners
from ridgefind.engine.search.template import PATCH, frame
from ridgefind.engine.search.verify import KNOWN, MEASURED, verify
from ridgefind.engine.search.trials import Matches
from ridgefind.engine.store.snapshot import Snapshot, StoredSheet

_FIRST_SHELL = 96  # candidates of each probe that are always tried...
_FIRST_SHARE = 1 / 3000  # ...or this share of the index, since a larger one holds more decoys
_GROWTH = 3  # each further shell reaches this many times as deep
_PROMISING = 0.45  # a pose with this score keeps its probe going
_SETTLED = 0.6  # and with this, its spot is not tried again
_NEW_YIELD, _KNOWN_YIELD = 1 / 400, 1 / 8  # a probe goes on while this share of a shell finds either
_MISSES = 5  # however weak, this many poses are found, to show when nothing is accepted


class Found(NamedTuple):
    """Scored poses."""

    sheets: Ints
    boxes: Doubles  # in fractions of the page
    turns: Doubles  # from the example: degrees, scale, and −1 if mirrored
    bodies: Doubles  # see `rivals.footprints`
    differences: Doubles
    costs: Doubles
    looks: Floats
    scores: Doubles

    @classmethod
    def joined(cls, founds: Sequence[Self]) -> Self:
        """All of several."""
        return cls(*(np.concatenate(column) for column in zip(*founds, strict=True)))

    def chosen(self, rows: Flags | Ints) -> Self:
        """Some of these."""
        return type(self)(*(column[rows] for column in self))

    def best_at_each_spot(self) -> Self:
        """One pose for each instance."""
        winner = winners(self.sheets, self.bodies, self.scores)
        return self.chosen(winner == np.arange(len(winner)))


class Hunt:
    """The state of one example's search."""

    def __init__(self, snapshot: Snapshot, example: Example, filters: Filters, sheets: Sequence[int] | None) -> None:
        self.snapshot, self.example, self.filters, self.sheets = snapshot, example, filters, sheets
        self.framed = frame(dissect(example))
        self.probes = find_probes(self.framed)
        self.table = snapshot.table("regions")
        self._settled: dict[int, Doubles] = {}
        self._limits_at: dict[tuple[float, bool], poses.Limits] = {}
        self._references = rescore.describe(self.framed.template.patches)
        self._batches = [self._score([], [], np.zeros((0, MEASURED)), np.zeros((0, PATCH, PATCH), np.float32))]

    def run(self, enough: int | None, least: int | None) -> Found:
        """Find everything, or stop at `enough` near-perfect poses; make up `least` with weak ones."""
        self.exhaust()
        found, least = Found.joined(self._batches).best_at_each_spot(), max(least or 0, _MISSES)
        depth = 1 + least // max(len(self.probes.codes[0]), 1)
        while len(found.scores) < least and depth < 30 * least + 300 and len(self.table):
            self._try(candidates.nearest(self.table, self.probes, depth, self.sheets), lenient=True)
            found, depth = Found.joined(self._batches).best_at_each_spot(), depth * _GROWTH
        return found

    def exhaust(self) -> None:
        """Try each probe's candidates in ever deeper shells, for as long as they yield hits."""
        if not len(self.table):
            return
        pool = candidates.within(self.table, self.probes, slice(0, None), candidates.RADIUS, self.sheets)
        going = np.ones(len(self.probes.starts), bool)
        done, depth = 0, max(_FIRST_SHELL, round(_FIRST_SHARE * len(self.table)))
        while len(shell := np.flatnonzero(going[pool.probes] & (pool.ranks >= done))):
            shell = shell[pool.ranks[shell] < depth]
            tried = Candidates(*(column[shell] for column in pool))
            late = tried.ranks >= depth // _GROWTH
            new, known = self._try(tried)
            judged, found, refound = (np.bincount(tried.probes[late & each], minlength=len(going)) for each in (late, new, known))
            going &= (found >= _NEW_YIELD * judged) | (refound >= _KNOWN_YIELD * judged)
            done, depth = depth, depth * _GROWTH

    def _try(self, tried: Candidates, *, lenient: bool = False) -> Flags:
        """Verify and score candidates, and say which led to a promising pose."""
        sheets = self.table.sheets(tried.rows)
        order = np.lexsort((tried.rows, tried.ranks, tried.probes, sheets))
        sheets, probes = sheets[order], tried.probes[order]
        regions = placements(self.table.records(tried.rows[order]))
        cuts = np.flatnonzero(np.diff(sheets, prepend=-1, append=-1)).tolist()
        work = [
            (self.snapshot.sheet(sheets[start]), Matches(regions[start:stop], probes[start:stop], self.probes.places, self.probes.starts))
            for start, stop in itertools.pairwise(cuts)
        ]
        fruitful = np.zeros((2, len(order)), bool)
        if work:
            found, fruitful[:, order] = self._try_sheets(work, lenient)
            self._batches.append(found.chosen(self.filters.allows_places((found.boxes[:, :2] + found.boxes[:, 2:]) / 2)))
        return fruitful

    def _try_sheets(self, work: list[tuple[StoredSheet, Matches]], lenient: bool) -> tuple[Found, Flags]:
        none = np.zeros((0, poses.COLUMNS))
        results = [
            verify(matches, self._settled.get(sheet.id, none), self.framed.template, self._limits(sheet, lenient), self.snapshot.layers(sheet.id))
            for sheet, matches in work
        ]
        measured, patches, leads_to = (np.concatenate(column) for column in zip(*results, strict=True))
        counts = [len(each[0]) for each in results]
        found = self._score([sheet for sheet, _ in work], counts, measured, patches)
        good = found.scores >= _SETTLED
        for sheet in np.unique(found.sheets[good]).tolist():
            new = measured[good & (found.sheets == sheet), : poses.COLUMNS]
            self._settled[sheet] = np.vstack([self._settled.get(sheet, none), new])
        first = np.repeat(np.cumsum(counts) - counts, [len(each[2]) for each in results])
        promising = np.append(found.scores >= _PROMISING, False)
        return found, np.stack([promising[np.where(leads_to < 0, -1, first + leads_to)], leads_to == KNOWN])

    def _score(self, sheets: list[StoredSheet], counts: list[int], measured: Doubles, patches: Floats) -> Found:
        new, steps = measured[:, : poses.COLUMNS], measured[:, -1].astype(np.int64)
        distances, looks = rescore.compare(patches, self._references, steps)
        differences = np.hstack([measured[:, poses.COLUMNS : -1], distances])
        costs = scoring.costs_of(differences)
        facts = np.array([(each.id, *each.pixels, each.dpi) for each in sheets]).reshape(-1, 4)
        ids, width, height, dpi = np.repeat(facts, counts, axis=0).T
        x, y, angle, across, down, pen, mirror = new.T[:, :, None]
        u, v = self.framed.template.hull.T
        points = x + 1j * y + (u * across * mirror + 1j * v * down) * np.exp(-1j * angle)
        corners = [points.real.min(1), points.imag.min(1), points.real.max(1), points.imag.max(1)]
        boxes = np.column_stack(corners) + (0.5 + pen) * (-1, -1, 1, 1)
        boxes = (boxes / np.column_stack([width, height] * 2)).clip(0, 1)
        degrees = np.degrees(angle - mirror * self._upright).round(1) % 360
        scale = (np.sqrt(across * down) / self._actual_size(dpi[:, None])).round(3)
        turns, bodies = np.hstack([degrees.round(1), scale, mirror]), footprints(new, self.framed.half)
        return Found(ids.astype(np.int64), boxes, turns, bodies, differences, costs, looks, scoring.fuse(costs))

    @property
    def _upright(self) -> float:
        """The turn from the template to the example."""
        return float(np.arctan2(-self.framed.to_example[1, 0], self.framed.to_example[0, 0]))

    def _actual_size(self, dpi: float) -> float:
        """The pose's scale for an instance as large as the example."""
        return float(np.hypot(*self.framed.to_example[:, 0])) * dpi / self.example.dpi

    def _limits(self, sheet: StoredSheet, lenient: bool) -> poses.Limits:
        if (sheet.dpi, lenient) not in self._limits_at:
            self._limits_at[sheet.dpi, lenient] = self._limits2(sheet, lenient)
        return self._limits_at[sheet.dpi, lenient]

    def _limits2(self, sheet: StoredSheet, lenient: bool) -> poses.Limits:
        template = self.framed.template
        least, greatest = (self._actual_size(sheet.dpi) * scale for scale in self.filters.scale)
        least = max(least, self.framed.least_scale)
        mirrors = {None: (1.0, -1.0), False: (1.0,), True: (-1.0,)}[self.filters.mirrored]
        angles = np.radians(np.array(self.filters.angles, float)) + np.array([[self._upright], [-self._upright]])
        tolerance = float(np.radians(self.filters.angle_tolerance))
        return poses.Limits(least, greatest, np.array(mirrors), angles, tolerance, lenient)
