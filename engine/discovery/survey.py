"""A whole discovery: cut the sheets, propose sets of likes, and search for each in turn."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Box
from ridgefind.engine.cores import threads
from ridgefind.engine.discovery.bodies import BODY, Bodies, find_bodies
from ridgefind.engine.discovery.claims import (
    COUNTED,
    Claims,
    claims_of,
    contest,
    covered,
    explained,
    superseded,
)
from ridgefind.engine.discovery.likes import likely_symbols
from ridgefind.engine.discovery.neighbours import agreement
from ridgefind.engine.discovery.specimens import Specimen, specimen_of, surroundings
from ridgefind.engine.errors import ExampleError
from ridgefind.engine.example import Example
from ridgefind.engine.progress import Progress
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.hit import Hit, Spot
from ridgefind.engine.store.snapshot import Snapshot, StoredSheet

_SEARCHES_A_GROUP = 1.5  # on average; it bounds the time that hopeless proposals can take
_SPECIMENS = 4  # members of which the cleanest becomes the example
_LEAST_AGREEMENT = 0.25
_HOPED = 0.9  # the score that a symbol is expected to give the bodies that it was proposed from
_GREEDY = 2.5  # spots that a group may take from others, for each of its members
_KEPT = 0.4  # a group that wins a smaller share of its own members was a part, or a duplicate


class Found(NamedTuple):
    """A group's example, the spot that it was cut from, and its hits."""

    example: Example
    source: Spot
    hits: list[Hit]


class Matcher(NamedTuple):
    """The calls that `search` itself is made of."""

    cut_out: Callable[[str, int, Box], Example]
    find: Callable[[Example], list[Hit]]


def survey(
    snapshot: Snapshot,
    matcher: Matcher,
    filters: Filters,
    counted: Iterable[Hit],
    limit: int,
    progress: Progress,
) -> list[Found]:
    """Up to `limit` groups, the likeliest first. Progress is in sheets, and then in searches."""
    sheets = [s for s in snapshot.sheets() if s.block is None and filters.allows_sheet(s)]
    sheets.sort(key=lambda sheet: sheet.id)
    budget = round(_SEARCHES_A_GROUP * limit)
    steps, cut = len(sheets) + budget, [np.zeros(0, BODY)]
    for each in threads().map(lambda sheet: _bodies_on(snapshot, sheet, filters), sheets):
        cut.append(each)
        progress(len(cut) - 1, steps)
    bodies = np.concatenate(cut)
    del cut

    regions = snapshot.table("regions")
    groups, searches = _Groups(sheets, counted), 0
    for likes in likely_symbols(bodies):
        if searches >= budget or len(groups.standing()) >= limit:
            break
        members = bodies[likes.members]
        with contextlib.suppress(ExampleError):  # it is too plain or too small to search for
            specimen, source = _cleanest(snapshot, matcher, members)
            places = _places(snapshot, members, specimen.figure / specimen.example.dpi)
            if groups.has_room(places) and agreement(regions, members) >= _LEAST_AGREEMENT:
                searches += 1
                progress(len(sheets) + searches, steps)
                groups.bid(Found(specimen.example, source, matcher.find(specimen.example)), places)
    progress(steps, steps)
    return [groups.result(number) for number in groups.standing()[:limit]]


class _Groups:
    """The groups so far, and the spots that each holds."""

    def __init__(self, sheets: Sequence[StoredSheet], counted: Iterable[Hit]) -> None:
        self._ids = {(sheet.path, sheet.page): sheet.id for sheet in sheets}
        self._held = self._claims(self._on_sheets(counted), 1.0, COUNTED)
        self._found: list[Found] = []

    def standing(self) -> list[int]:
        """The numbers of the groups that still have at least two spots."""
        counts = np.bincount(self._held["group"] - COUNTED)[1:]
        return np.flatnonzero(counts >= 2).tolist()

    def has_room(self, places: Claims) -> bool:
        """Whether enough of a proposal's members are free, or could be won, to merit a search."""
        free = contest(self._held, places)[1] & ~explained(places, self._held)
        return bool(free.mean() >= _KEPT)

    def bid(self, found: Found, places: Claims) -> None:
        """Add a group if it wins enough of the members' `places` that it was proposed for."""
        found = found._replace(hits=[replace(h, measures={}) for h in self._on_sheets(found.hits)])
        claims = self._claims(found.hits, float(places["figure"][0]), len(self._found))
        replaced = superseded(self._held, claims)
        held = self._held[~np.isin(self._held["group"], replaced)]
        stands, admitted = contest(held, claims)
        if admitted.sum() < 2 or covered(places, claims[admitted]).mean() < _KEPT:
            return
        # If it takes far more spots than it had members, the matcher is overlooking what sets it
        # apart, such as a junction dot beside a capacitor.
        if np.count_nonzero(~stands) > _GREEDY * (len(places) + 3):
            return
        number = min(replaced, default=len(self._found))  # it takes their rank too
        claims["group"] = number
        self._found[number : number + 1] = [found]
        self._held = np.concatenate([held[stands], claims[admitted]])

    def result(self, number: int) -> Found:
        """A group with the hits that it has kept."""
        found, kept = self._found[number], self._held["hit"][self._held["group"] == number]
        return found._replace(hits=[found.hits[hit] for hit in kept])

    def _on_sheets(self, hits: Iterable[Hit]) -> list[Hit]:
        return [hit for hit in hits if (hit.path, hit.page) in self._ids]

    def _claims(self, hits: Sequence[Hit], figure: float, group: int) -> Claims:
        boxes = np.reshape([hit.box for hit in hits], (-1, 2, 2))
        sizes = np.reshape([hit.page_size for hit in hits], (-1, 1, 2))
        sheets = [self._ids[hit.path, hit.page] for hit in hits]
        scores, scales = [hit.score for hit in hits], [hit.scale for hit in hits]
        return claims_of(sheets, boxes / sizes, scores, figure, group, scales)


def _bodies_on(snapshot: Snapshot, sheet: StoredSheet, filters: Filters) -> Bodies:
    ink, _, pens = snapshot.layers(sheet.id).images()
    labels = snapshot.labels(sheet.id).boxes * np.tile(np.divide(sheet.pixels, sheet.size), 2)
    bodies = find_bodies(ink, pens, labels, sheet.dpi)
    bodies["sheet"] = sheet.id
    middles = (bodies["box"][:, :2] + bodies["box"][:, 2:]) / 2 / sheet.pixels
    return bodies[filters.allows_places(middles) | bodies["lettered"]]


def _places(snapshot: Snapshot, members: Bodies, inches: float) -> Claims:
    """Where some bodies lie, as the claims that a search for them could be hoped to make."""
    sheets = [snapshot.sheet(id) for id in members["sheet"].tolist()]
    boxes = (members["box"] + (-3, -3, 3, 3)) / np.array([sheet.pixels * 2 for sheet in sheets])
    return claims_of(members["sheet"], boxes, _HOPED, inches, 0)


def _cleanest(snapshot: Snapshot, matcher: Matcher, members: Bodies) -> tuple[Specimen, Spot]:
    """The cleanest picture of a few typical members, and its spot."""
    best = None
    for body in members[:_SPECIMENS]:
        sheet = snapshot.sheet(body["sheet"])
        units = np.tile(np.divide(sheet.size, sheet.pixels), 2)
        box = surroundings(body, *sheet.pixels)
        # A little inside each pixel's edge, so that rounding cannot add a row or a column.
        inner = (box + np.array([0.25, 0.25, -0.25, -0.25])) * units
        specimen = specimen_of(body, matcher.cut_out(sheet.path, sheet.page, tuple(inner)), box)
        if best is None or specimen.clutter < best[0].clutter:
            best = specimen, (sheet.path, sheet.page, tuple((units * specimen.box).tolist()))
    assert best is not None
    return best
