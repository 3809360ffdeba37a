"""What was added, removed and moved between the counts of two revisions of a sheet."""

import math
from collections.abc import Iterator, Mapping, Sequence

from ridgefind.engine.arrays import Box
from ridgefind.engine.search.hit import Hit
from ridgefind.engine.takeoff.count import Change, Result, by_sheet
from ridgefind.engine.takeoff.plan import Counted, Plan, Revision
from ridgefind.engine.takeoff.spots import centre, same_spot, size, touches

_STILL = 0.25  # a symbol whose centre shifts by less than this share of its size has not moved
_FARTHEST_MOVE = 6.0  # in its own sizes; beyond this, only a tag shows that it is the same one


def changes(
    plan: Plan, revisions: Sequence[Revision], results: Mapping[str, Result]
) -> Iterator[Change]:
    """Compare what is counted now with what was counted before each revision."""
    for symbol in plan.symbols if revisions else ():
        hits = by_sheet(results[symbol.name].hits)
        for revision in revisions:
            if symbol.key in revision.symbols:
                before = [each for each in revision.before if each.symbol == symbol.key]
                place = revision.new.place
                for old, new in _differences(before, hits[place], revision.redrawn):
                    if old and new:
                        yield Change("moved", symbol.name, *place, new.box, old.box, new.text)
                    elif new:
                        yield Change("added", symbol.name, *place, new.box, None, new.text)
                    elif old:
                        yield Change("removed", symbol.name, *place, old.box, None, old.text)


def _differences(
    before: list[Counted], after: list[Hit], redrawn: Sequence[Box] | None
) -> Iterator[tuple[Counted | None, Hit | None]]:
    """Drop the pairs that stand still, pair the rest nearest first, and give what is left alone.

    Where nothing was redrawn, a difference is only a correction to the count, and is dropped too.
    """
    gone, come = [], list(after)
    for old in before:
        still = same_spot(old.box, [hit.box for hit in come])
        if still is not None and _distance(old, come[still]) < _STILL:
            del come[still]
        else:
            gone.append(old)
    if redrawn is not None:
        gone = [old for old in gone if touches(old.box, redrawn)]
        come = [new for new in come if touches(new.box, redrawn)]
    pairs = [(old, new) for old in gone for new in come if _could_have_moved(old, new, before)]
    for old, new in sorted(pairs, key=lambda pair: _distance(*pair)):
        if old in gone and new in come:
            gone.remove(old)
            come.remove(new)
            yield old, new
    yield from ((old, None) for old in gone)
    yield from ((None, new) for new in come)


def _distance(old: Counted, new: Hit) -> float:
    return math.dist(centre(old.box), centre(new.box)) / size(old.box)


def _could_have_moved(old: Counted, new: Hit, before: list[Counted]) -> bool:
    """Whether they are near each other, or share a tag that no other had."""
    if _distance(old, new) <= _FARTHEST_MOVE:
        return True
    return bool(old.text) and old.text == new.text and [e.text for e in before].count(old.text) == 1
