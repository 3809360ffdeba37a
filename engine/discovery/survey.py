"""A whole discovery: cut the sheets, propose sets of likes, and search for each in turn."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Box
from ridgefind.engine.cores import threads
from ridgefind.engine.discovery.bodies import BODY, Bodies, find_bodies
from ridgefind.engine.discovery.claims import COUNTED, Claims, claims_of, contest, owners_scores
from ridgefind.engine.discovery.likes import likely_symbols
from ridgefind.engine.discovery.neighbours import agreement
from ridgefind.engine.discovery.specimens import specimen_of, surroundings
from ridgefind.engine.errors import ExampleError
from ridgefind.engine.example import Example
from ridgefind.engine.progress import Progress
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.hit import Hit, Spot
from ridgefind.engine.store.snapshot import Snapshot, StoredSheet

_SEARCHES_A_GROUP = 1.5  # on average; it bounds the time that hopeless proposals can take
_SPECIMENS = 4  # members of which the cleanest becomes the example
_LEAST_AGREEMENT = 0.25
_SURE = 0.9  # bodies under hits with this score need no search; under weaker, they may be twins
_KEPT = 0.4  # a group that keeps a smaller share of its hits was a part, or a duplicate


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
    ids = {(sheet.path, sheet.page): sheet.id for sheet in sheets}
    budget = round(_SEARCHES_A_GROUP * limit)
    cut = [np.zeros(0, BODY)]
    for each in threads().map(
        lambda s: _bodies_on(snapshot, s, filters), sorted(sheets, key=lambda s: s.id)
    ):
        cut.append(each)
        progress(len(cut) - 1, len(sheets) + budget)
    bodies = np.concatenate(cut)
    del cut

    held = _claims([hit for hit in counted if (hit.path, hit.page) in ids], ids, COUNTED)
    found: list[Found] = []
    searches = 0
    for likes in likely_symbols(bodies):
        if searches >= budget or len(_standing(held, found)) >= limit:
            break
        members = bodies[likes.members]
        places = _places(snapshot, members)
        if np.mean(owners_scores(held, places) >= _SURE) > 0.7:
            continue
        if agreement(snapshot.table("regions"), members) < _LEAST_AGREEMENT:
            continue
        searches += 1
        progress(len(sheets) + searches, len(sheets) + budget)
        try:
            example, source = _example(snapshot, matcher, members)
            hits = [replace(hit, measures={}) for hit in matcher.find(example)]
        except ExampleError:  # too plain or too small to search for
            continue
        claims = _claims([hit for hit in hits if (hit.path, hit.page) in ids], ids, len(found))
        stands, admitted = contest(held, claims)
        own = np.mean(owners_scores(claims[admitted], places) > 0)
        if admitted.sum() >= 2 and own >= _KEPT:
            held = np.concatenate([held[stands], claims[admitted]])
            found.append(Found(example, source, [h for h in hits if (h.path, h.page) in ids]))
    progress(len(sheets) + budget, len(sheets) + budget)
    return [
        found[n]._replace(hits=[found[n].hits[hit] for hit in held["hit"][held["group"] == n]])
        for n in _standing(held, found)[:limit]
    ]


def _bodies_on(snapshot: Snapshot, sheet: StoredSheet, filters: Filters) -> Bodies:
    ink, _, pens = snapshot.layers(sheet.id).images()
    labels = snapshot.labels(sheet.id).boxes * np.tile(np.divide(sheet.pixels, sheet.size), 2)
    bodies = find_bodies(ink, pens, labels, sheet.dpi)
    bodies["sheet"] = sheet.id
    middles = (bodies["box"][:, :2] + bodies["box"][:, 2:]) / 2 / sheet.pixels
    return bodies[filters.allows_places(middles) | bodies["lettered"]]


def _claims(hits: Sequence[Hit], ids: dict[tuple[str, int], int], group: int) -> Claims:
    boxes = np.reshape([hit.box for hit in hits], (-1, 2, 2))
    sizes = np.reshape([hit.page_size for hit in hits], (-1, 1, 2))
    sheets = [ids[hit.path, hit.page] for hit in hits]
    return claims_of(sheets, boxes / sizes, [hit.score for hit in hits], group)


def _places(snapshot: Snapshot, members: Bodies) -> Claims:
    """Where some bodies lie, in the form of claims."""
    pixels = np.array([snapshot.sheet(id).pixels * 2 for id in members["sheet"].tolist()])
    return claims_of(members["sheet"], (members["box"] + (-1, -1, 1, 1)) / pixels, 0.0, 0)


def _standing(held: Claims, found: list[Found]) -> list[int]:
    """The groups that still have at least two spots."""
    counts = np.bincount(held["group"][held["group"] != COUNTED], minlength=len(found))
    return np.flatnonzero(counts >= 2).tolist()


def _example(snapshot: Snapshot, matcher: Matcher, members: Bodies) -> tuple[Example, Spot]:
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
    return best[0].example, best[1]
