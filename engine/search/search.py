"""Whole searches: for one symbol, with further examples and counter-examples, or for a legend."""

from collections.abc import Mapping, Sequence

import numpy as np

from ridgefind.engine.arrays import Doubles, Flags
from ridgefind.engine.errors import ExampleError, OptionError, StoreError
from ridgefind.engine.example import Example
from ridgefind.engine.search import scoring
from ridgefind.engine.search.evidence import evidence_of
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.found import Found
from ridgefind.engine.search.hunt import hunt
from ridgefind.engine.search.ranking import Ranking
from ridgefind.engine.search.rivals import winners
from ridgefind.engine.store.snapshot import Snapshot

_BEATEN = 0.25  # a factor on the score where another symbol fits better: under any threshold
_FULLER = 0.6  # a symbol's claim to a spot is its score times the ink it explains, to this power
_STANDS_FOR = 0.7  # a pose with this score may stand for its example, as a mark


def search(
    snapshot: Snapshot,
    example: Example,
    *,
    top: int | None,
    like: Sequence[Example],
    unlike: Sequence[Example],
    filters: Filters,
) -> Ranking:
    """All that matches `example` or one `like` it, unless one `unlike` it matches better."""
    sheets = _searched_sheets(snapshot, filters)
    enough = None if like or unlike or filters.text else top
    wanted = [hunt(snapshot, example, filters, sheets, least=top or 0, enough=enough)]
    wanted += [_hunt_named(snapshot, each, each.name, filters, sheets) for each in like]
    rivals = [_hunt_named(snapshot, each, each.name, filters, sheets) for each in unlike]
    found = Found.joined(wanted).best_at_each_spot() if like else wanted[0]
    beaten, marks = np.zeros(len(found.scores), bool), np.zeros(len(found.scores), np.int64)
    for rival in rivals:
        lost = _beaten([found, rival])[0]
        beaten |= lost
        marks[np.flatnonzero(lost)[np.argsort(-found.scores[lost], kind="stable")[:1]]] = -1
    for each in wanted if like or unlike else []:
        best = each.scores.max(initial=_STANDS_FOR)
        marks[np.flatnonzero((found.scores == best) & ~beaten)[:1]] = 1
    evidence = evidence_of(snapshot, found, _handicaps(beaten), marks, top)
    return Ranking(example, evidence, top, text=filters.text)


def count(
    snapshot: Snapshot, examples: Mapping[str, Example], filters: Filters
) -> dict[str, Ranking]:
    """Each example's ranking, in which a spot that another fits better is not accepted."""
    sheets = _searched_sheets(snapshot, filters)
    founds = [_hunt_named(snapshot, each, name, filters, sheets) for name, each in examples.items()]
    rankings = {}
    for name, found, beaten in zip(
        examples, founds, _beaten(founds) if founds else [], strict=True
    ):
        unmarked = np.zeros(len(beaten), np.int64)
        evidence = evidence_of(snapshot, found, _handicaps(beaten), unmarked, None)
        rankings[name] = Ranking(examples[name], evidence, text=filters.text)
    return rankings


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


def _beaten(founds: list[Found]) -> list[Flags]:
    """For each symbol's poses, whether another symbol takes the spot.

    A diode fits the body of an LED as well as the LED does, so of accepted poses the one that
    explains more ink has the better claim.
    """
    every = Found.joined(founds)
    accepted = every.scores >= scoring.THRESHOLD
    claims = every.scores * np.where(accepted, (1 + every.strokes) ** _FULLER, 1)
    lost = winners(every.sheets, every.bodies, claims) != np.arange(len(claims))
    return np.split(lost, np.cumsum([len(each.scores) for each in founds[:-1]], dtype=int))


def _handicaps(beaten: Flags) -> Doubles:
    return np.where(beaten, _BEATEN, 1.0)
