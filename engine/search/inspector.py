"""Looks at one example's candidates on their sheets, and remembers what it has tried there."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Floats, Ints
from ridgefind.engine.cores import core_count
from ridgefind.engine.regions.vectors import placements
from ridgefind.engine.search import trials
from ridgefind.engine.search.assessor import Assessor
from ridgefind.engine.search.candidates import Candidates
from ridgefind.engine.search.found import Found, by_sheet
from ridgefind.engine.search.verify import MEASURED_COLUMNS, verify
from ridgefind.engine.store.snapshot import Snapshot, StoredSheet
from ridgefind.engine.template.patch import PATCH
from ridgefind.engine.template.probes import Probes

_BATCH = 1200  # matches that a thread takes at a time: more saves overhead, fewer share better
_PROMISING = 0.42  # a pose with this score shows that its probe is still finding things
_SETTLED = 0.6  # and with this, its spot is not tried again

_MOST_DISCOUNT = 4.0  # a pose that only a lenient look let through has its score divided by that

_Work = list[tuple[StoredSheet, trials.Matches]]


class Outcome(NamedTuple):
    """For each candidate, whether it led to a promising pose that is new, or already known."""

    new: Flags
    known: Flags


class _Verified(NamedTuple):
    """How many trials a sheet had before, and then what `verify` returned."""

    earlier: int
    tried: Doubles
    kept: Ints
    measured: Doubles
    patches: Floats
    leads_to: Ints


@functools.cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(core_count(), "ridgefind")


os.register_at_fork(after_in_child=_threads.cache_clear)


class Inspector:
    """The state of one example's search."""

    def __init__(self, snapshot: Snapshot, probes: Probes, assessor: Assessor) -> None:
        self._snapshot, self._probes, self._assessor = snapshot, probes, assessor
        self._tried: dict[int, Doubles] = {}
        nothing = np.zeros((0, MEASURED_COLUMNS)), np.zeros((0, PATCH, PATCH), np.float32)
        self._founds = [assessor.assess([], [], *nothing)]

    def found(self) -> Found:
        """The best pose so far at each spot that the filters allow."""
        found = Found.joined(self._founds).best_at_each_spot()
        centres = (found.boxes[:, :2] + found.boxes[:, 2:]) / 2
        return found.chosen(self._assessor.filters.allows_places(centres))

    def inspect(self, candidates: Candidates, leniency: float = 1.0) -> Outcome:
        """Verify and score candidates. A `leniency` above 1 lets poorer poses through."""
        table, places, starts = (
            self._snapshot.table("regions"),
            self._probes.places,
            self._probes.starts,
        )
        sheets = table.sheets(candidates.rows)
        order = np.lexsort((candidates.rows, candidates.ranks, candidates.probes, sheets))
        regions, probes = (
            placements(table.records(candidates.rows[order])),
            candidates.probes[order],
        )
        batches: dict[int, _Work] = {}
        for sheet, run in by_sheet(sheets[order]):
            matches = trials.Matches(regions[run], probes[run], places, starts)
            batch = batches.setdefault(run.start // _BATCH, [])
            batch.append((self._snapshot.sheet(sheet), matches))
        results = list(_threads().map(lambda work: self._inspect(work, leniency), batches.values()))
        self._founds += [found for found, _ in results]
        outcome = np.zeros((2, len(order)), bool)
        outcome[:, order] = np.hstack([outcome[:, :0], *(flags for _, flags in results)])
        return Outcome(*outcome)

    def _inspect(self, work: _Work, leniency: float) -> tuple[Found, Flags]:
        sheets = [sheet for sheet, _ in work]
        results = [self._verify(sheet, matches, leniency) for sheet, matches in work]
        for sheet in sheets if self._snapshot.table("regions").large else ():
            self._snapshot.evict(sheet.id)
        found = self._assessor.assess(
            sheets,
            [len(each.kept) for each in results],
            np.concatenate([each.measured for each in results]),
            np.concatenate([each.patches for each in results]),
        )
        if leniency > 1:
            found = found.discounted(min(leniency, _MOST_DISCOUNT))
        states = trials.MEASURED + (found.scores[:, None] >= (_PROMISING, _SETTLED)).sum(axis=1)
        flags, first = [], 0
        for sheet, (earlier, tried, kept, _, _, leads_to) in zip(sheets, results, strict=True):
            tried[kept, trials.STATE] = states[first : first + len(kept)]
            self._tried[sheet.id], first = tried, first + len(kept)
            promising = np.append(tried[:, trials.STATE] >= trials.PROMISING, False)[leads_to]
            flags.append((promising & (leads_to >= earlier), promising & (leads_to < earlier)))
        return found, np.hstack(flags)

    def _verify(self, sheet: StoredSheet, matches: trials.Matches, leniency: float) -> _Verified:
        tried = self._tried.get(sheet.id, trials.NONE)
        if leniency > 1:  # what was hopeless may now pass
            tried = tried[tried[:, trials.STATE] >= trials.MEASURED]
        limits, layers = self._assessor.limits(sheet.dpi, leniency), self._snapshot.layers(sheet.id)
        return _Verified(
            len(tried), *verify(matches, tried, self._assessor.template, limits, layers)
        )
