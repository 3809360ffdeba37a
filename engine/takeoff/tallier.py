"""From a take-off's work to its count, with each symbol searched for once."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ridgefind.engine.errors import ExampleError
from ridgefind.engine.prefetch import prefetch
from ridgefind.engine.revisions.sheet_ink import SheetInk
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.ranking import Ranking, compete
from ridgefind.engine.takeoff import carrying, following
from ridgefind.engine.takeoff.changes import changes
from ridgefind.engine.takeoff.count import Count
from ridgefind.engine.takeoff.counting import Outcome, Settler
from ridgefind.engine.takeoff.following import Succession
from ridgefind.engine.takeoff.plan import Counted, NamedSymbol, Plan, Sheet
from ridgefind.engine.takeoff.records import Work, packed
from ridgefind.engine.takeoff.sheets import Sheets

_SPARE_RANKINGS = 8  # of symbols that have left the plan, so that undo need not search again


class Tallier:
    """Counts plans on one snapshot of an index."""

    def __init__(self, sheets: Sheets, search: Callable[[NamedSymbol, Filters], Ranking]) -> None:
        self.sheets, self._search, self._settler = sheets, search, Settler(sheets)
        self._rankings: dict[str, Ranking] = {}  # the one that was used last comes last
        self._rivalry: tuple[list[Ranking], list[Ranking]] = [], []  # before and after competing

    def ranking(self, symbol: NamedSymbol, filters: Filters) -> Ranking:
        """A symbol's own search, before any mark or rival. Threads may call this at once."""
        examples = [
            list(map(packed, each)) for each in ([symbol.example], symbol.like, symbol.unlike)
        ]
        key = json.dumps([examples, symbol.letters, repr(filters)])
        try:
            ranking = self._rankings.pop(key, None) or self._search(symbol, filters)
        except ExampleError as error:
            raise ExampleError(f"{symbol.name}: {error}") from error
        self._rankings[key] = ranking
        return ranking

    def follow(self, work: Work, kept_ink: Callable[[Sheet], SheetInk | None]) -> Work:
        """The work on the archive as it is now, after any moves and revisions."""
        places = following.moves(work, self.sheets)
        work = following.moved(work, places)
        work = replace(work, plan=following.with_format_1_marks_placed(work.plan, self.sheets))
        origins = {new: old for old, new in places.items()}
        return self.revise(work, list(following.successions(work, origins, self.sheets, kept_ink)))

    def revise(self, work: Work, successions: list[Succession]) -> Work:
        """The work with some sheets replaced by their revisions."""
        if not successions:
            return work
        for succession in successions:
            work = replace(work, plan=carrying.carried(work, succession))
        results = self._outcome(work.plan).results
        for succession in successions:
            work = replace(work, plan=carrying.held(work, succession, results))
        replaced = {succession.old for succession in successions}
        return Work(work.plan, {s: hits for s, hits in work.counted.items() if s not in replaced})

    def count(self, work: Work, name: str | None) -> tuple[Work, Count]:
        """The count, and the work with a memory of it."""
        plan, sheets = work.plan, self.sheets
        outcome, superseded = self._outcome(plan), sheets.superseded(plan.revisions)
        live = sheets.live(plan.revisions)
        found: dict[Sheet, list[Counted]] = defaultdict(list)
        for symbol in plan.symbols:
            for hit in outcome.results[symbol.name].hits:
                sheet = sheets.by_place[hit.path, hit.page]
                found[sheet].append(Counted(symbol.key, hit.box, hit.text))
        counted = {
            sheet: hits for sheet, hits in work.counted.items() if sheet not in sheets.stored
        }
        counted |= {
            sheet: tuple(found[sheet]) for sheet in sorted(live & {*found, *plan.worked_sheets})
        }
        revisions = tuple(each for each in plan.revisions if each.new in live)
        notes = (
            *(
                f"{_named(old)} is left out: {_named(new)} revises it"
                for old, new in superseded.items()
            ),
            *self._counted_twice(counted.keys() & live),
            *_lapsed("mark", (mark.sheet for mark in outcome.unplaced)),
            *_lapsed("area", (area.sheet for area in plan.areas if area.sheet not in live)),
        )
        areas = tuple(area for area in plan.areas if area.sheet in live)
        unplaced = len(outcome.unplaced) + len(plan.areas) - len(areas)
        differences = tuple(changes(plan, revisions, outcome.results))
        return Work(plan, counted), Count(
            name, outcome.results, areas, revisions, differences, notes, unplaced
        )

    def without_unplaced(self, plan: Plan) -> Plan:
        """The plan without the marks and areas that apply to no sheet."""
        unplaced = set(self._outcome(plan).unplaced)
        live = self.sheets.live(plan.revisions)
        plan = plan.with_marks(lambda mark: None if mark in unplaced else mark)
        return replace(plan, areas=tuple(area for area in plan.areas if area.sheet in live))

    def _outcome(self, plan: Plan) -> Outcome:
        searches = prefetch(lambda symbol: self.ranking(symbol, plan.filters), plan.symbols)
        rankings = [search.result() for search in searches]
        for key in list(self._rankings)[: -len(rankings) - _SPARE_RANKINGS]:
            self._rankings.pop(key, None)
        if rankings != self._rivalry[0]:
            named = {symbol.key: each for symbol, each in zip(plan.symbols, rankings, strict=True)}
            self._rivalry = rankings, list(compete(named).values()) if len(named) > 1 else rankings
        return self._settler.apply(plan, self._rivalry[1])

    def _counted_twice(self, counted: set[Sheet]) -> Iterator[str]:
        for old in sorted(counted):
            for new in self.sheets.named_like(old):
                if new in counted and new.page == old.page and following.is_later(new, old):
                    yield f"{_named(old)} is counted as well as its revision, {new.path}"


def _named(sheet: Sheet) -> str:
    return f"{sheet.path}, page {sheet.page},"


def _lapsed(noun: str, sheets: Iterable[Sheet]) -> Iterator[str]:
    for path, number in sorted(Counter(sheet.path for sheet in sheets).items()):
        subject = (
            f"1 {noun} no longer applies" if number == 1 else f"{number} {noun}s no longer apply"
        )
        yield f"{path}: {subject}, since the drawing has changed there or left the index"
