"""The changes that the page can ask of a take-off: each reads a request, and makes one call."""

from collections.abc import Callable
from dataclasses import replace

from ridgefind import OptionError
from ridgefind.cli.web.examples import Examples
from ridgefind.cli.web.fields import Fields, get, objects, point, verdict
from ridgefind.cli.web.sheets import sheet_key
from ridgefind.takeoff import Area, NamedSymbol, Takeoff


def symbol_of(takeoff: Takeoff, fields: Fields) -> NamedSymbol:
    """The `symbol` that a request names by its key."""
    key = get(fields, "symbol", str)
    for symbol in takeoff.plan.symbols:
        if symbol.key == key:
            return symbol
    raise OptionError("that symbol is no longer in this take-off")


def _name(takeoff: Takeoff, fields: Fields) -> str:
    return symbol_of(takeoff, fields).name


def _area(takeoff: Takeoff, fields: Fields) -> Area:
    areas, number = takeoff.count().areas, get(fields, "area", int)
    if not 0 <= number < len(areas):
        raise OptionError("that area is no longer in this take-off")
    return areas[number]


class Actions:
    """Those changes, with the sheets and examples that requests refer to."""

    def __init__(self, examples: Examples) -> None:
        self.examples, self.sheets = examples, examples.sheets

    def by_name(self) -> dict[str, Callable[[Takeoff, Fields], object]]:
        """Each change under the last part of its address."""
        return {
            "add": self._add,
            "remove": lambda t, f: t.remove(_name(t, f)),
            "name": lambda t, f: t.rename_symbol(_name(t, f), get(f, "name", str)),
            "colour": lambda t, f: t.set_colour(_name(t, f), get(f, "colour", str)),
            "threshold": lambda t, f: t.set_threshold(_name(t, f), get(f, "value", float)),
            "letters": lambda t, f: t.set_letters(_name(t, f), verdict(f, "letters")),
            "take-offer": lambda t, f: t.take_offer(_name(t, f)),
            "example": self._example,
            "mark": self._mark,
            "add-area": self._add_area,
            "change-area": lambda t, f: t.change_area(
                _area(t, f), get(f, "name", str), get(f, "left_out", bool)
            ),
            "remove-area": lambda t, f: t.remove_area(_area(t, f)),
            "filters": _filters,
            "revise": self._revise,
            "forget": lambda t, f: t.forget_unplaced(),
            "undo": lambda t, f: t.undo(),
        }

    def _add(self, takeoff: Takeoff, fields: Fields) -> None:
        symbols = map(self.examples.symbol, get(fields, "symbols", objects))
        legend: Fields = get(fields, "legend", dict, {})
        takeoff.add_all(symbols, self.sheets.spot(legend) if legend else None)

    def _example(self, takeoff: Takeoff, fields: Fields) -> None:
        change = takeoff.add_example if get(fields, "also", bool, False) else takeoff.set_example
        change(_name(takeoff, fields), self.examples.held(fields))

    def _mark(self, takeoff: Takeoff, fields: Fields) -> None:
        name = _name(takeoff, fields)
        spots = [
            takeoff.spot_at(name, *self.sheets.place(each), get(each, "point", point))
            if "point" in each
            else self.sheets.spot(each)
            for each in get(fields, "hits", objects)
        ]
        takeoff.mark(name, spots, verdict(fields, "right"))

    def _add_area(self, takeoff: Takeoff, fields: Fields) -> None:
        polygon = get(fields, "polygon", lambda points: list(map(point, points)))
        name, left_out = get(fields, "name", str), get(fields, "left_out", bool, False)
        takeoff.add_area(name, *self.sheets.place(fields), polygon, left_out)

    def _revise(self, takeoff: Takeoff, fields: Fields) -> None:
        places = {sheet_key(*place): place for place in takeoff.counted_sheets}
        if get(fields, "old", str) not in places:
            raise OptionError("this take-off has counted nothing on that sheet")
        takeoff.revise(places[fields["old"]], self.sheets.place(fields))


def _filters(takeoff: Takeoff, fields: Fields) -> None:
    def globs(value: object) -> tuple[str, ...]:
        if not isinstance(value, list):
            raise TypeError(value)
        return tuple(map(str, value))

    filters = replace(
        takeoff.plan.filters,
        paths=get(fields, "paths", globs, ()),
        skip_paths=get(fields, "skip_paths", globs, ()),
        text=get(fields, "text", str, "") or None,
        same_colour=get(fields, "same_colour", bool, False),
    )
    takeoff.set_filters(filters)
