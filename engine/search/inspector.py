"""Looks at one example's candidates on their sheets, and remembers what it has tried there."""

import functools
import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Floats
from ridgefind.engine.cores import core_count
from ridgefind.engine.regions.vectors import placements
from ridgefind.engine.search import differences as kinds
from ridgefind.engine.search import poses, rescore, scoring, trials
from ridgefind.engine.search.candidates import Candidates
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.found import Found
from ridgefind.engine.search.rivals import footprints
from ridgefind.engine.search.verify import MEASURED, verify
from ridgefind.engine.store.snapshot import Snapshot, StoredSheet
from ridgefind.engine.template.frame import Framed
from ridgefind.engine.template.patch import PATCH
from ridgefind.engine.template.probes import Probes

_BATCH = (
    2500  # matches that a thread takes at a time: more saves overhead, fewer shares them better
)
_PROMISING = 0.42  # a pose with this score shows that its probe is still finding things
_SETTLED = 0.6  # and with this, its spot is not tried again

_Work = list[tuple[StoredSheet, trials.Matches]]


class Outcome(NamedTuple):
    """For each candidate, whether it led to a promising pose that is new, or already known."""

    new: Flags
    known: Flags


@functools.cache
def threads() -> ThreadPoolExecutor:
    """A thread for each core that this process may use."""
    return ThreadPoolExecutor(core_count(), "ridgefind")


os.register_at_fork(after_in_child=threads.cache_clear)


class Inspector:
    """`dpi` is the example's."""

    def __init__(
        self, snapshot: Snapshot, framed: Framed, probes: Probes, dpi: float, filters: Filters
    ) -> None:
        self._snapshot, self._framed, self._probes = snapshot, framed, probes
        self._dpi, self._filters = dpi, filters
        self._references = rescore.describe(framed.template.patches)
        self._limits = functools.cache(self._limits_at)
        self._tried: dict[int, Doubles] = {}
        self._batches = [
            self._score([], [], np.zeros((0, MEASURED)), np.zeros((0, PATCH, PATCH), np.float32))
        ]

    def found(self) -> Found:
        """The best pose so far at each spot that the filters allow."""
        found = Found.joined(self._batches).best_at_each_spot()
        return found.chosen(
            self._filters.allows_places((found.boxes[:, :2] + found.boxes[:, 2:]) / 2)
        )

    def inspect(self, candidates: Candidates, leniency: float = 1.0) -> Outcome:
        """Verify and score candidates. A `leniency` above 1 lets poorer poses through."""
        table = self._snapshot.table("regions")
        sheets = table.sheets(candidates.rows)
        order = np.lexsort((candidates.rows, candidates.ranks, candidates.probes, sheets))
        sheets, probes = sheets[order], candidates.probes[order]
        regions = placements(table.records(candidates.rows[order]))
        batches: dict[int, _Work] = {}
        for start, stop in itertools.pairwise(
            np.flatnonzero(np.diff(sheets, prepend=-1, append=-1)).tolist()
        ):
            matches = trials.Matches(
                regions[start:stop], probes[start:stop], self._probes.places, self._probes.starts
            )
            batches.setdefault(start // _BATCH, []).append(
                (self._snapshot.sheet(sheets[start]), matches)
            )
        results = list(threads().map(lambda work: self._inspect(work, leniency), batches.values()))
        self._batches += [found for found, _ in results]
        outcome = np.zeros((2, len(order)), bool)
        outcome[:, order] = np.hstack([outcome[:, :0], *(flags for _, flags in results)])
        return Outcome(*outcome)

    def _inspect(self, work: _Work, leniency: float) -> tuple[Found, Flags]:
        results = []
        for sheet, matches in work:
            tried = self._tried.get(sheet.id, trials.NONE)
            if leniency > 1:  # what was hopeless may now pass
                tried = tried[tried[:, trials.STATE] >= trials.MEASURED]
            limits, layers = self._limits(sheet.dpi, leniency), self._snapshot.layers(sheet.id)
            results.append(
                (len(tried), *verify(matches, tried, self._framed.template, limits, layers))
            )
        counts = [len(each[2]) for each in results]
        measured, patches = (
            np.concatenate([each[column] for each in results]) for column in (3, 4)
        )
        found = self._score([sheet for sheet, _ in work], counts, measured, patches)
        states = trials.MEASURED + (found.scores[:, None] >= (_PROMISING, _SETTLED)).sum(axis=1)
        flags, first = [], 0
        for (sheet, _), (earlier, tried, kept, _, _, leads_to) in zip(work, results, strict=True):
            tried[kept, trials.STATE] = states[first : first + len(kept)]
            self._tried[sheet.id], first = tried, first + len(kept)
            promising = np.append(tried[:, trials.STATE] >= trials.PROMISING, False)[leads_to]
            flags.append((promising & (leads_to >= earlier), promising & (leads_to < earlier)))
        return found, np.hstack(flags)

    def _score(
        self, sheets: list[StoredSheet], counts: list[int], measured: Doubles, patches: Floats
    ) -> Found:
        placed, steps = measured[:, : poses.COLUMNS], measured[:, -1].astype(np.int64)
        distances, looks = rescore.compare(patches, self._references, steps)
        costs = scoring.costs_of(measured[:, poses.COLUMNS :], distances)
        differences = np.hstack([measured[:, poses.COLUMNS :], distances])
        facts = np.array([(each.id, *each.pixels, each.dpi) for each in sheets]).reshape(-1, 4)
        ids, width, height, dpi = np.repeat(facts, counts, axis=0).T
        x, y, angle, across, down, pen, mirror = placed.T[:, :, None]
        u, v = self._framed.hull.T
        points = x + 1j * y + (u * across * mirror + 1j * v * down) * np.exp(-1j * angle)
        corners = [points.real.min(1), points.imag.min(1), points.real.max(1), points.imag.max(1)]
        boxes = np.column_stack(corners) + (0.5 + pen) * (-1, -1, 1, 1)
        degrees = np.degrees(angle - mirror * self._framed.upright).round(1) % 360
        scale = np.sqrt(across * down) * self._framed.template.grain * self._dpi / dpi[:, None]
        return Found(
            sheets=ids.astype(np.int64),
            boxes=(boxes / np.column_stack([width, height] * 2)).clip(0, 1),
            turns=np.hstack([degrees.round(1), scale.round(3), mirror]),
            bodies=footprints(placed, self._framed.layout.half / self._framed.layout.zoom),
            differences=differences,
            strokes=differences[:, kinds.STROKES] * differences[:, kinds.PIXELS],
            costs=costs,
            looks=looks,
            scores=scoring.fuse(costs),
        )

    def _limits_at(self, dpi: float, leniency: float) -> poses.Limits:
        framed, filters = self._framed, self._filters
        least, greatest = (
            scale * dpi / self._dpi / framed.template.grain for scale in filters.scale
        )
        mirrors = {None: (1.0, -1.0), False: (1.0,), True: (-1.0,)}[filters.mirrored]
        angles = np.radians(np.array(filters.angles, float)) + np.array(
            [[framed.upright], [-framed.upright]]
        )
        tolerance = float(np.radians(filters.angle_tolerance))
        return poses.Limits(
            max(least, framed.least_scale), greatest, np.array(mirrors), angles, tolerance, leniency
        )
