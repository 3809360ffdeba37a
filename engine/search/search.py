"""Whole searches: for one symbol, with further examples and counter-examples, or for a legend."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from ridgefind.engine.arrays import Doubles, Ints
from ridgefind.engine.errors import ExampleError, OptionError, StoreError
from ridgefind.engine.example import Example
from ridgefind.engine.search import scoring
from ridgefind.engine.search.captions import nearest_texts
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.found import Found
from ridgefind.engine.search.hunt import hunt
from ridgefind.engine.search.ranking import Evidence, Place, Ranking
from ridgefind.engine.search.rivals import winners
from ridgefind.engine.store.snapshot import Snapshot

_KEPT_SCORE = 0.25  # marks can still lift a candidate from here; weaker ones only cost time...
_KEPT_COUNT = 20  # ...unless there are fewer than this
_BEATEN = 0.49  # the most that a spot scores once another symbol has won it
_STANDS_FOR = 0.7  # a candidate with this score may stand for an example, as a mark


def search(
    snapshot: Snapshot,
    example: Example,
    *,
    top: int | None,
    like: Sequence[Example],
    unlike: Sequence[Example],
    filters: Filters,
) -> Ranking:
    """All that matches `example` or one `like` it, and is not better matched by one `unlike` it."""
    sheets = _searched_sheets(snapshot, filters)
    main = hunt(snapshot, example, filters, sheets, least=top or 0, enough=None if unlike else top)
    others = [_hunt_named(snapshot, each, each.name, filters, sheets) for each in (*like, *unlike)]
    wanted, rivals = _best_at_each_spot([main, *others[: len(like)]]), others[len(like) :]
    handicaps, lost_to = _handicaps(wanted, rivals)
    marks = np.zeros(len(handicaps), np.int64)
    for found in [main, *others[: len(like)]] if others else []:
        best = found.scores.max(initial=0)
        marks[
            np.flatnonzero((wanted.scores == best) & (handicaps == 1) & (best > _STANDS_FOR))[:1]
        ] = 1
    for number in range(len(rivals)):
        beaten = np.flatnonzero(lost_to == number)
        marks[beaten[np.argsort(handicaps[beaten], kind="stable")[:1]]] = -1
    return Ranking(example, _evidence(snapshot, wanted, handicaps, marks, top), top)


def count(
    snapshot: Snapshot, examples: Mapping[str, Example], filters: Filters
) -> dict[str, Ranking]:
    """Each example's ranking, in which a spot that another fits better is not accepted."""
    sheets = _searched_sheets(snapshot, filters)
    founds = [_hunt_named(snapshot, each, name, filters, sheets) for name, each in examples.items()]
    if not founds:
        return {}
    sheet_ids, bodies, scores = (
        np.concatenate([getattr(each, name) for each in founds])
        for name in ("sheets", "bodies", "scores")
    )
    winner = winners(sheet_ids, bodies, scores)
    handicaps = np.where(
        winner == np.arange(len(winner)), 1, _BEATEN / scores[winner].clip(_BEATEN)
    )
    shares = np.split(handicaps, np.cumsum([len(each.scores) for each in founds]))
    return {
        name: Ranking(
            example, _evidence(snapshot, found, share, np.zeros(len(share), np.int64), None)
        )
        for (name, example), found, share in zip(examples.items(), founds, shares, strict=False)
    }


def _searched_sheets(snapshot: Snapshot, filters: Filters) -> list[int] | None:
    """The sheets that the filters allow; None for all."""
    if snapshot.whole_only:
        raise StoreError(
            f"{snapshot.whole_only} sheets were indexed with --whole-only, so a search would miss "
            "them; index them again without it, or use `similar`"
        )
    if not filters.limits_sheets:
        return None
    sheets = [each.id for each in snapshot.sheets() if filters.allows_sheet(each.path, each.page)]
    if not sheets:
        raise OptionError("no indexed sheet passes the filters on paths and pages")
    return sheets


def _hunt_named(
    snapshot: Snapshot, example: Example, name: str, filters: Filters, sheets: list[int] | None
) -> Found:
    try:
        return hunt(snapshot, example, filters, sheets)
    except ExampleError as error:
        raise ExampleError(f"{name}: {error}") from error


def _best_at_each_spot(founds: list[Found]) -> Found:
    return Found.joined(founds).best_at_each_spot() if len(founds) > 1 else founds[0]


def _handicaps(wanted: Found, rivals: list[Found]) -> tuple[Doubles, Ints]:
    """A factor for each pose's score, and the rival that fits its spot better, or −1."""
    handicaps, lost_to = np.ones(len(wanted.scores)), np.full(len(wanted.scores), -1)
    for number, rival in enumerate(rivals):
        both = Found.joined([wanted, rival])
        winner = winners(both.sheets, both.bodies, both.scores)[: len(handicaps)]
        lost = (winner >= len(handicaps)) & (both.scores[winner] >= scoring.THRESHOLD)
        handicaps[lost], lost_to[lost] = _BEATEN / both.scores[winner[lost]], number
    return handicaps, lost_to


def _evidence(
    snapshot: Snapshot, found: Found, handicaps: Doubles, marks: Ints, top: int | None
) -> Evidence:
    """The candidates worth keeping, as a user sees them."""
    best = np.argsort(-found.scores * handicaps, kind="stable")[: max(top or 0, _KEPT_COUNT)]
    kept = np.union1d(best, np.flatnonzero((found.scores >= _KEPT_SCORE) | (marks != 0)))
    kept = kept[np.argsort(found.sheets[kept], kind="stable")]
    places: list[Place] = []
    texts: list[str | None] = []
    cuts = np.flatnonzero(np.diff(found.sheets[kept], prepend=-1, append=-1)).tolist()
    for start, stop in itertools.pairwise(cuts):
        rows = kept[start:stop]
        sheet = snapshot.sheet(found.sheets[rows[0]])
        digits = 5 - int(np.log10(max(sheet.size)) // 1)
        boxes = (found.boxes[rows] * np.tile(sheet.size, 2)).round(digits)
        texts += nearest_texts(snapshot, sheet.id, boxes)
        places += [
            (sheet.path, sheet.page, (x0, y0, x1, y1), sheet.size, angle, scale, mirror < 0)
            for (x0, y0, x1, y1), (angle, scale, mirror) in zip(
                boxes.tolist(), found.turns[rows].tolist(), strict=True
            )
        ]
    order = sorted(range(len(places)), key=places.__getitem__)
    kept = kept[order]
    return Evidence(
        places=[places[n] for n in order],
        texts=[texts[n] for n in order],
        costs=found.costs[kept],
        looks=found.looks[kept],
        handicaps=handicaps[kept],
        like=np.flatnonzero(marks[kept] > 0),
        unlike=np.flatnonzero(marks[kept] < 0),
    )
