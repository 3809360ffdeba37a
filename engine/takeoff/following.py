"""Keep a take-off in step with its archive: find the sheets that have moved or been revised."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ridgefind.engine.revisions.changes import Changes, compare_sheets
from ridgefind.engine.revisions.sheet_ink import SheetInk
from ridgefind.engine.takeoff.plan import Mark, Plan, Sheet
from ridgefind.engine.takeoff.records import Work
from ridgefind.engine.takeoff.sheets import Sheets, nearness, title_and_revision

SAME_SHEET = 0.5  # two sheets that share less of their ink are not revisions of each other
_SURELY_SAME = 0.97  # with this much in common, no other page of the drawing is tried
_MOST_TRIED = 12  # pages for one old sheet, the likeliest first: each takes about a second
_RIVALS = 2  # further pages that are tried once one fits, since floors of a building look alike


class Succession(NamedTuple):
    """A sheet and its revision. Without the old ink, or with little in common, `fit` is None."""

    old: Sheet
    new: Sheet
    fit: Changes | None


def moves(work: Work, sheets: Sheets) -> dict[Sheet, Sheet]:
    """Where each sheet that has left its place now is, if its content is still in the index."""
    revised = {sheet for each in work.plan.revisions for sheet in (each.old, each.new)}
    known = work.plan.worked_sheets | work.counted.keys() | revised
    pairs = [
        (old, new)
        for old in sorted(known - sheets.stored.keys())
        for new in sheets.with_content(old)
        if new not in known
    ]
    found: dict[Sheet, Sheet] = {}
    taken = set()
    for old, new in sorted(pairs, key=lambda pair: nearness(*pair), reverse=True):
        if old not in found and new not in taken:
            found[old] = new
            taken.add(new)
    return found


def moved(work: Work, places: Mapping[Sheet, Sheet]) -> Work:
    """The same work, with some sheets in their new places."""
    if not places:
        return work

    def now(sheet: Sheet) -> Sheet:
        return places.get(sheet, sheet)

    plan = replace(
        work.plan.with_marks(lambda mark: mark._replace(sheet=now(mark.sheet))),
        areas=tuple(area._replace(sheet=now(area.sheet)) for area in work.plan.areas),
        revisions=tuple(r._replace(old=now(r.old), new=now(r.new)) for r in work.plan.revisions),
    )
    return Work(plan, {now(sheet): hits for sheet, hits in work.counted.items()})


def with_format_1_marks_placed(plan: Plan, sheets: Sheets) -> Plan:
    """Tie the marks of a saved query, which name only a path, to the sheets that they are on.

    Checksums of their ink find a renamed sheet, and tell which marks a revision has overtaken.
    If none agrees, the ink may only have been read again by a later release, so they are all kept.
    """
    groups = defaultdict(list)
    for mark in plan.marks:
        if not mark.sheet.digest:
            groups[mark.sheet].append(mark)
    placed: dict[Mark, Mark] = {}
    for old, marks in groups.items():
        here = sheets.by_place.get(old.place)
        others = [here] if here else [each for each in sheets.stored if each.page == old.page]
        others.sort(key=partial(nearness, old), reverse=True)
        for sheet in others:
            if same := [
                each for each in marks if sheets.checksum(sheet, each.box) == each.checksum
            ]:
                placed |= {each: each._replace(sheet=old._replace(digest="?")) for each in marks}
                placed |= {each: Mark(sheet, each.box, each.right) for each in same}
                break
        else:
            if others and Path(others[0].path).name == Path(old.path).name:
                placed |= {each: each._replace(sheet=others[0]) for each in marks}
    return plan.with_marks(lambda mark: placed.get(mark, mark)) if placed else plan


def successions(
    work: Work,
    origins: Mapping[Sheet, Sheet],
    sheets: Sheets,
    kept_ink: Callable[[Sheet], SheetInk | None],
) -> Iterator[Succession]:
    """The counted sheets that have a new revision. `origins` says where moved sheets were before.

    A revision has the old drawing's name, perhaps with another revision letter. If the old sheet is
    still in the index, the new one must also have a later letter or be in its former place.
    """
    taken = set(work.counted) | sheets.superseded(work.plan.revisions).keys()
    offsets: dict[str, int] = {}  # by how many pages the last page of a drawing has moved
    for old in sorted(work.counted):
        was, is_gone = origins.get(old, old), old not in sheets.stored
        options = [
            new
            for new in sheets.named_like(was)
            if new not in taken
            and new.digest != old.digest
            and (is_gone or new.path == was.path or is_later(new, was))
            and sheets.allows(work.plan.filters, new)
        ]
        if not options:
            continue
        expected = was._replace(page=was.page + offsets.get(old.path, 0))
        options.sort(
            key=lambda new: (title_and_revision(new.path)[1], nearness(expected, new)), reverse=True
        )
        ink, likeliest = sheets.ink(old) or kept_ink(old), options[0]
        found = _best_fit(old, ink, options[:_MOST_TRIED], sheets) if ink else None
        is_named_so = likeliest.path == old.path or is_later(likeliest, old)
        if found is None and is_gone and is_named_so and likeliest.page == expected.page:
            found = Succession(old, likeliest, None)
        if found:
            taken.add(found.new)
            offsets[old.path] = found.new.page - old.page
            yield found


def is_later(new: Sheet, old: Sheet) -> bool:
    """Whether a drawing's name gives it a later revision than another's."""
    return title_and_revision(new.path)[1] > title_and_revision(old.path)[1]


def _best_fit(old: Sheet, ink: SheetInk, options: list[Sheet], sheets: Sheets) -> Succession | None:
    best, most = None, SAME_SHEET
    for n, new in enumerate(options):
        is_far = best and (new.path != best.new.path or n > options.index(best.new) + _RIVALS)
        if is_far or most >= _SURELY_SAME:
            break
        if (new_ink := sheets.ink(new)) and (fit := compare_sheets(ink, new_ink)).agreement >= most:
            best, most = Succession(old, new, fit), fit.agreement
    return best
