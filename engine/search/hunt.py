"""One example's way through an index: which of its candidates are looked at, and in what order."""

from collections.abc import Iterator, Sequence

import numpy as np

from ridgefind.engine.example import Example
from ridgefind.engine.search import candidates
from ridgefind.engine.search.assessor import Assessor
from ridgefind.engine.search.candidates import Candidates
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.found import Found
from ridgefind.engine.search.inspector import Inspector
from ridgefind.engine.store.snapshot import Snapshot
from ridgefind.engine.store.table import Table
from ridgefind.engine.template.anatomy import dissect
from ridgefind.engine.template.frame import frame
from ridgefind.engine.template.probes import MOST_PROBES, Probes, find_probes

RADIUS = 78.0  # at the coarse level, whose vectors are 255 long; wider finds worse copies, slowly
FIRST_SHELL = 96  # candidates of each probe that are always tried...
_FIRST_SHARE = 1 / 4000  # ...or this share of the index, since a larger one holds more decoys
_GROWTH = 2  # each further shell reaches this many times as deep
_NEW_YIELD, _KNOWN_YIELD = 1 / 200, 1 / 8  # a probe goes on while so much of a shell finds either

# The first looks for the top K: how many probes each tries, and how many of their nearest: so many
# times K, or such a share of the first shell.
_GLANCES = ((8, 3, 0.0), (MOST_PROBES, 6, 0.25))
_SURE = 0.7  # the score that all K must have, for such a look to be enough
_MISSES = 5  # however weak, this many poses are found, to show when nothing is accepted
_SPARE = 3  # candidates for each pose that is still wanted
_LENIENCIES = (2.0, np.inf)  # of the further looks that make up a number of poses


def hunt(
    snapshot: Snapshot,
    example: Example,
    filters: Filters,
    sheets: Sequence[int] | None,
    *,
    least: int = 0,
    enough: int | None = None,
) -> Found:
    """Every instance on the given sheets, with weaker poses to make up `least`.

    If the nearest candidates already give `enough` sure hits, it looks no further.
    """
    framed = frame(dissect(example))
    probes, table = find_probes(framed), snapshot.table("regions")
    inspector = Inspector(snapshot, probes, Assessor(framed, example.dpi, filters))
    if not (len(table) and len(probes)):
        return inspector.found()
    for _ in _looks(inspector, table, probes, sheets, enough):
        if enough and np.count_nonzero((found := inspector.found()).scores >= _SURE) >= enough:
            return found
    least = max(least, _MISSES)
    for leniency in _LENIENCIES:
        if len((found := inspector.found()).scores) >= least:
            return found
        depth = _SPARE * (least + FIRST_SHELL) // len(probes) + 1
        inspector.inspect(candidates.nearest(table, probes, depth, sheets), leniency)
    return inspector.found()


def _looks(
    inspector: Inspector,
    table: Table,
    probes: Probes,
    sheets: Sequence[int] | None,
    top: int | None,
) -> Iterator[None]:
    """Inspect ever more candidates, pausing wherever there may be enough hits for the `top`."""
    depth = max(FIRST_SHELL, round(_FIRST_SHARE * len(table)))
    if top and top <= FIRST_SHELL:
        for count, times, share in _GLANCES:
            nearest = max(times * top, round(share * depth))
            inspector.inspect(candidates.nearest(table, probes.first(count), nearest, sheets))
            yield
    yield from _exhaust(inspector, candidates.within(table, probes, RADIUS, sheets), depth)


def _exhaust(inspector: Inspector, pool: Candidates, depth: int) -> Iterator[None]:
    """Try each probe's candidates in ever deeper shells, for as long as they yield hits."""
    going = np.ones(pool.probes.max(initial=0) + 1, bool)
    while len(pool.rows):
        shell = pool.chosen(pool.ranks < depth)
        late = shell.ranks >= depth // _GROWTH
        tried, new, known = (
            np.bincount(shell.probes[late & each], minlength=len(going))
            for each in (late, *inspector.inspect(shell))
        )
        going &= (new >= _NEW_YIELD * tried) | (known >= _KNOWN_YIELD * tried)
        pool, depth = pool.chosen(going[pool.probes] & (pool.ranks >= depth)), depth * _GROWTH
        yield
