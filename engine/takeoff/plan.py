"""What the user has decided in a take-off. All of it is immutable, so undo keeps old plans."""

import colorsys
import itertools
import secrets
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

from ridgefind.engine.arrays import Box
from ridgefind.engine.errors import OptionError
from ridgefind.engine.example import Example
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.takeoff.spots import Point

LONGEST_NAME = 200

# Told apart on white paper and over black lines. None is the amber of the review band.
_PALETTE = (
    *("#dc2626", "#2563eb", "#15803d", "#9333ea", "#0891b2", "#db2777"),
    *("#65a30d", "#7c2d12", "#1e3a8a", "#0f766e", "#c026d3", "#64748b"),
)
_GOLDEN_TURN = 0.381966  # of the circle of hues: each next one falls in the widest gap


class Sheet(NamedTuple):
    """One revision of a sheet. The digest of its content finds it again after a move."""

    path: str
    page: int
    digest: str

    @property
    def place(self) -> tuple[str, int]:
        """The path and page, as a hit gives them."""
        return self.path, self.page


class Mark(NamedTuple):
    """A verdict on a spot. A right mark where the search found nothing adds a hit there.

    Only the user's own marks teach. `settled` ones come from an offer that was taken, or from the
    sheet's earlier revision. A `format 1` mark names no digest, so it has a checksum of its ink;
    where that cannot be compared, it applies only if the search still finds something there.
    """

    sheet: Sheet
    box: Box
    right: bool
    origin: Literal["user", "settled", "format 1"] = "user"
    checksum: int | None = None


@dataclass(frozen=True)
class NamedSymbol:
    """One line of a take-off. Its key and its colour last when it is renamed."""

    name: str
    example: Example
    like: tuple[Example, ...] = ()
    unlike: tuple[Example, ...] = ()
    colour: str = _PALETTE[0]
    threshold: float | None = None  # None until the user chooses one
    letters: bool | None = None  # whether lettering inside it is part of it; None lets it be judged
    marks: tuple[Mark, ...] = ()
    key: str = field(default_factory=lambda: secrets.token_hex(4))


class Area(NamedTuple):
    """A named polygon on a sheet. Areas with one name are totalled together."""

    name: str
    sheet: Sheet
    polygon: tuple[Point, ...]
    left_out: bool = False


class Counted(NamedTuple):
    """A hit as it is remembered, to be compared with the sheet's next revision."""

    symbol: str  # its key
    box: Box
    text: str | None


class Revision(NamedTuple):
    """A sheet that has taken another's place, with what was counted on that, moved onto it."""

    old: Sheet
    new: Sheet
    symbols: tuple[str, ...]  # the keys of those that the take-off had then
    before: tuple[Counted, ...]
    redrawn: tuple[Box, ...] | None  # where the ink differs, if the sheets could be compared


@dataclass(frozen=True)
class Plan:
    """The symbols, and the areas, filters and revisions that they have in common."""

    symbols: tuple[NamedSymbol, ...] = ()
    areas: tuple[Area, ...] = ()
    filters: Filters = field(default_factory=Filters)
    revisions: tuple[Revision, ...] = ()

    def symbol(self, name: str) -> NamedSymbol:
        """The symbol with a name."""
        for symbol in self.symbols:
            if symbol.name == name:
                return symbol
        known = ", ".join(symbol.name for symbol in self.symbols) or "none"
        raise OptionError(f"this take-off has no symbol called {name} (it has: {known})")

    def with_symbol(self, changed: NamedSymbol) -> Self:
        """The plan with a symbol replaced by its changed self."""
        symbols = tuple(changed if each.key == changed.key else each for each in self.symbols)
        return replace(self, symbols=symbols)

    def with_marks(self, change: Callable[[Mark], Mark | None]) -> Self:
        """The plan with each mark changed, or dropped where `change` gives None."""
        symbols = (
            replace(each, marks=tuple(filter(None, map(change, each.marks))))
            for each in self.symbols
        )
        return replace(self, symbols=tuple(symbols))

    @property
    def marks(self) -> list[Mark]:
        """The marks of all the symbols."""
        return [mark for symbol in self.symbols for mark in symbol.marks]

    @property
    def worked_sheets(self) -> set[Sheet]:
        """The sheets that have a mark or an area."""
        return {mark.sheet for mark in self.marks} | {area.sheet for area in self.areas}


def colours() -> Iterator[str]:
    """Distinct colours without end, as #rrggbb."""
    yield from _PALETTE
    for n in itertools.count(1):
        channels = colorsys.hsv_to_rgb(n * _GOLDEN_TURN % 1, 0.85, (0.85, 0.65, 0.45)[n % 3])
        yield "#" + bytes(round(255 * channel) for channel in channels).hex()


def checked_name(name: str) -> str:
    """A name without the spaces round it. Any text will do that is neither empty nor very long."""
    if not 0 < len(name.strip()) <= LONGEST_NAME:
        raise OptionError(f"a name has from 1 to {LONGEST_NAME} characters")
    return name.strip()


def free_name(name: str, taken: Collection[str]) -> str:
    """The name itself or, if that is taken, the name with a number after it."""
    stem = name[: LONGEST_NAME - 6]
    choices = itertools.chain([name], (f"{stem} {n}" for n in itertools.count(2)))
    return next(choice for choice in choices if choice not in taken)
