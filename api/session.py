"""One symbol of a take-off at a time, for a person to steer with marks, a threshold and undo."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from ridgefind.engine.errors import OptionError
from ridgefind.engine.example import Example
from ridgefind.engine.files import drawings_in
from ridgefind.engine.prefetch import prefetch
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.hit import Hit, Spot
from ridgefind.engine.search.ranking import Offer, Ranking
from ridgefind.engine.takeoff.plan import checked_name
from ridgefind.index import Index
from ridgefind.takeoff import (
    THRESHOLDS,
    Band,
    NamedSymbol,
    Plan,
    Result,
    Takeoff,
    checked_threshold,
)

__all__ = [
    "THRESHOLDS",
    "Query",
    "Session",
    "checked_example",
    "checked_threshold",
    "example_files",
    "prefetch",
]

_EARLIER_SEARCHES = 20  # that undo can return to


def checked_example(example: Example) -> Example:
    """Refuse, without searching, an example that is too small, too plain or too busy."""
    from ridgefind.engine.template.template import build_template

    build_template(example)
    return example


def example_files(folder: Path) -> list[Path]:
    """The pictures and drawings that lie directly in a folder of named examples."""
    return drawings_in(folder)


@dataclass(frozen=True)
class Query:
    """What to search for, and the name that the symbol goes by in exports."""

    name: str
    example: Example
    like: tuple[Example, ...] = ()
    unlike: tuple[Example, ...] = ()
    filters: Filters = field(default_factory=Filters)


class Session:
    """A take-off, and the symbol of it that is chosen. A new search is a take-off of one symbol.

    Once it is saved or opened, each change is kept as it is made.
    """

    def __init__(self, index: Index) -> None:
        self.index = index
        self._takeoffs: list[Takeoff] = []
        self._chosen = ""  # the symbol's key
        self._numbers: dict[Spot, int] = {}
        self._numbered: list[Hit] = []

    @property
    def started(self) -> bool:
        """Whether there has been a search."""
        return bool(self._takeoffs)

    @property
    def can_undo(self) -> bool:
        """Whether there is an earlier step."""
        return len(self._takeoffs) > 1 or (self.started and self.takeoff.can_undo)

    @property
    def takeoff(self) -> Takeoff:
        """The whole take-off."""
        if not self._takeoffs:
            raise OptionError("search for something first")
        return self._takeoffs[-1]

    @property
    def symbol(self) -> NamedSymbol:
        """The chosen symbol."""
        symbols = self.takeoff.plan.symbols
        if not symbols:
            raise OptionError("this take-off has no symbol yet")
        return next((each for each in symbols if each.key == self._chosen), symbols[0])

    @property
    def query(self) -> Query:
        """What the chosen symbol searches for."""
        symbol, filters = self.symbol, self.takeoff.plan.filters
        return Query(symbol.name, symbol.example, symbol.like, symbol.unlike, filters)

    @property
    def result(self) -> Result:
        """The chosen symbol's part of the count."""
        results = self.takeoff.count().results
        return results[self.symbol.name]

    @property
    def ranking(self) -> Ranking:
        """Its ranking with the marks. Only `result` knows of areas and hits added by hand."""
        return self.result.ranking

    @property
    def bands(self) -> dict[Band, list[Hit]]:
        """The result's candidates by status, best first."""
        return self.result.bands

    @property
    def offer(self) -> Offer:
        """The hits that the marks suggest to add and to drop."""
        return self.result.offer

    def take_offer(self) -> None:
        """Add and drop those hits, as one step."""
        self.takeoff.take_offer(self.symbol.name)

    def search(self, query: Query) -> None:
        """Start on a query, with no marks."""
        symbol = NamedSymbol(checked_name(query.name), query.example, query.like, query.unlike)
        self._start(Takeoff(self.index, Plan((symbol,), filters=query.filters)))

    def open(self, name: str) -> None:
        """Run a saved take-off or query on the index as it is now, and choose its first symbol."""
        takeoff = Takeoff.open(self.index, name)
        if not takeoff.plan.symbols:
            raise OptionError(f"the take-off {name} has no symbol yet")
        self._start(takeoff)
        for note in takeoff.count().notes:
            logging.getLogger("ridgefind").warning(note)

    def choose(self, name: str) -> None:
        """Turn to another symbol of the take-off."""
        self._chosen = self.takeoff.plan.symbol(name).key

    def search_from(self, hit: Hit) -> None:
        """Search again, with a hit as the example. The marks stay."""
        self.takeoff.set_example(self.symbol.name, self.index.example(*hit.spot))

    def number(self, hit: Hit) -> int:
        """A number for a hit that stays the same when marks reorder the ranking."""
        if hit.spot not in self._numbers:
            self._number_all()
        return self._numbers[hit.spot]

    def hit(self, number: int) -> Hit:
        """The hit with this `number`, as it was first scored."""
        if not 0 <= number < len(self._numbered):
            raise OptionError(f"there is no hit {number}")
        return self._numbered[number]

    def verdict(self, hit: Hit) -> bool | None:
        """Whether a hit is marked right or wrong."""
        return self.result.verdicts.get(hit.spot)

    def mark(self, hit: Hit, right: bool | None) -> None:
        """Mark a hit right or wrong, or with None take its mark away."""
        self.takeoff.mark(self.symbol.name, [hit], right)

    def give(self, hit: Hit, name: str) -> None:
        """Count a hit for another symbol of the take-off."""
        self.takeoff.mark(name, [hit], True)

    def set_threshold(self, threshold: float) -> None:
        """Accept from this score up, whatever is marked later. A run of moves is undone as one."""
        self.takeoff.set_threshold(self.symbol.name, threshold)

    def undo(self) -> None:
        """Take back the last mark, threshold or search."""
        if len(self._takeoffs) > 1 and not self.takeoff.can_undo:
            self._takeoffs.pop()
            self._number_afresh()
        elif self.started:
            self.takeoff.undo()
        else:
            raise OptionError("there is nothing to undo")

    def saved(self) -> list[str]:
        """The names of the saved take-offs and queries."""
        return Takeoff.names(self.index)

    def save(self, name: str) -> None:
        """Keep the work under a name that nothing else has."""
        self.takeoff.save(name)

    def _start(self, takeoff: Takeoff) -> None:
        takeoff.count()
        self._takeoffs = [*self._takeoffs[-_EARLIER_SEARCHES:], takeoff]
        self._number_afresh()

    def _number_afresh(self) -> None:
        self._numbers, self._numbered = {}, []
        self._number_all()

    def _number_all(self) -> None:
        for hit in self.result.candidates:
            if self._numbers.setdefault(hit.spot, len(self._numbered)) == len(self._numbered):
                self._numbered.append(hit)
