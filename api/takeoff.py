"""A take-off: named symbols that are counted together, checked, and kept through revisions.

    takeoff = Takeoff(index)
    takeoff.save("Block A, electrical")
    takeoff.add("lamp", "lamp.png")
    print(takeoff.count().totals("sheet"))

The web page, `explore` and the command line all run on this.
"""

import math
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ridgefind._kept import Kept
from ridgefind.engine.arrays import Box
from ridgefind.engine.errors import OptionError
from ridgefind.engine.example import Example, Source, pixel_box
from ridgefind.engine.revisions.changes import compare_sheets
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.hit import Hit, Spot
from ridgefind.engine.takeoff import spots
from ridgefind.engine.takeoff.count import Band, Change, Count, Result, Split
from ridgefind.engine.takeoff.following import SAME_SHEET, Succession
from ridgefind.engine.takeoff.legends import copies
from ridgefind.engine.takeoff.plan import (
    Area,
    Mark,
    NamedSymbol,
    Plan,
    Sheet,
    checked_name,
    colours,
    free_name,
)
from ridgefind.engine.takeoff.records import Work
from ridgefind.engine.takeoff.spots import Point
from ridgefind.searcher import PathName

__all__ = [
    "THRESHOLDS",
    "Area",
    "Band",
    "Change",
    "Count",
    "NamedSymbol",
    "Plan",
    "Result",
    "Split",
    "Takeoff",
    "checked_threshold",
    "free_name",
]

THRESHOLDS = (0.3, 0.99)  # a search drops weaker candidates, so a lower count would be incomplete
_MOST_CORNERS = 1000


def checked_threshold(threshold: float) -> float:
    """Refuse a threshold that is out of range."""
    if not THRESHOLDS[0] <= threshold <= THRESHOLDS[1]:
        raise OptionError("a threshold lies between {} and {}".format(*THRESHOLDS))
    return threshold


class Takeoff(Kept):
    """Symbols that compete for spots, with areas and filters in common. Threads may share one.

    `Takeoff(index)` starts one in memory, `save` gives it a name, and `open` finds it again.
    Each method that changes it is one step for `undo`. Symbols are given by their names.
    """

    def add(
        self,
        name: str,
        example: Example | Source,
        like: Sequence[Example | Source] = (),
        unlike: Sequence[Example | Source] = (),
    ) -> str:
        """Count one more symbol. Returns its name, which gets a number if it was in use."""
        more, others = (tuple(map(Example.load, each)) for each in (like, unlike))
        return self.add_all([NamedSymbol(name, Example.load(example), more, others)])[0]

    def add_all(
        self, symbols: Iterable[NamedSymbol], legend: tuple[PathName, int, Box] | None = None
    ) -> list[str]:
        """Add several in one step. Returns their names.

        `legend` is the path, page and box that they came from. It and its copies are left out.
        """
        symbols = list(symbols)

        def change(plan: Plan) -> Plan:
            for symbol in symbols:
                name = free_name(checked_name(symbol.name), {each.name for each in plan.symbols})
                used = {each.colour for each in plan.symbols}
                colour = next(colour for colour in colours() if colour not in used)
                new = NamedSymbol(name, symbol.example, symbol.like, symbol.unlike, colour)
                new = replace(new, letters=symbol.letters, threshold=symbol.threshold)
                plan = replace(plan, symbols=(*plan.symbols, new))
            if legend is not None:
                path, page = (
                    self._current_tallier().sheets.at(os.fspath(legend[0]), legend[1]).place
                )
                results = list(self.preview(plan).results.values())[len(self.plan.symbols) :]
                first = path, page, legend[2]
                for spot in (
                    first,
                    *copies(first, [each.ranking.hits for each in results], self.index.picture),
                ):
                    area = self._area("Legend", *spot[:2], spots.corners(spot[2]), left_out=True)
                    plan = replace(plan, areas=(*plan.areas, area))
            return plan

        with self.lock:
            self._change(change)
            return [
                each.name for each in self.plan.symbols[len(self.plan.symbols) - len(symbols) :]
            ]

    def prepare(self, symbol: NamedSymbol) -> None:
        """Search for a symbol now, so that adding it is quick. Other threads are not held up."""
        with self.lock:
            tallier = self._current_tallier()
        tallier.ranking(symbol, self.plan.filters)

    def remove(self, name: str) -> None:
        """Stop counting a symbol."""

        def change(plan: Plan) -> Plan:
            key = plan.symbol(name).key
            return replace(plan, symbols=tuple(each for each in plan.symbols if each.key != key))

        self._change(change)

    def rename_symbol(self, name: str, new_name: str) -> None:
        """Give a symbol another name."""

        def change(plan: Plan) -> Plan:
            if checked_name(new_name) in {each.name for each in plan.symbols} - {name}:
                raise OptionError(f"another symbol is called {new_name}; choose a new name")
            return plan.with_symbol(replace(plan.symbol(name), name=checked_name(new_name)))

        self._change(change)

    def set_example(self, name: str, example: Example | Source) -> None:
        """Search for a symbol with another picture. Its marks stay on their spots."""
        self._set(name, example=Example.load(example))

    def add_example(self, name: str, example: Example | Source) -> None:
        """Also count as this symbol whatever matches another picture."""
        with self.lock:
            self.count()
            self._set(name, like=(*self.plan.symbol(name).like, Example.load(example)))

    def set_threshold(self, name: str, threshold: float) -> None:
        """Count a symbol from this score up. A run of moves is undone as one."""
        self._set(name, ("threshold", name), threshold=checked_threshold(threshold))

    def set_colour(self, name: str, colour: str) -> None:
        """Show a symbol in a colour, given as #rrggbb."""
        if not re.fullmatch("#[0-9a-fA-F]{6}", colour):
            raise OptionError("a colour is given as #rrggbb")
        self._set(name, colour=colour.lower())

    def set_letters(self, name: str, letters: bool | None) -> None:
        """Choose whether lettering inside a symbol is part of it, or with None let it be judged."""
        self._set(name, letters=letters)

    def set_filters(self, filters: Filters) -> None:
        """Limit the search for all the symbols."""
        self._change(lambda plan: replace(plan, filters=filters))

    def mark(self, name: str, hits: Iterable[Hit | Spot], right: bool | None) -> None:
        """Mark spots right or wrong for a symbol, or with None take their marks away.

        A spot is a hit, or a path, a page and a box. Marked right, it counts for this symbol and
        no other, even if the search missed it. That is how to add a hit, or to give it to another.
        """
        wanted = [hit.spot if isinstance(hit, Hit) else hit for hit in hits]
        self._change(lambda plan: self._marked(plan, name, wanted, right, "user"))

    def take_offer(self, name: str) -> None:
        """Count and drop the hits that a symbol's marks suggest: its result's `offer`."""

        def change(plan: Plan) -> Plan:
            offer = self.count().results[plan.symbol(name).name].offer
            if not (offer.add or offer.drop):
                raise OptionError("the marks suggest nothing; mark a few more hits first")
            for hits, right in ((offer.add, True), (offer.drop, False)):
                plan = self._marked(plan, name, [hit.spot for hit in hits], right, "settled")
            return plan

        self._change(change)

    def spot_at(self, name: str, path: PathName, page: int, point: Point) -> Spot:
        """What a click means: the symbol's best candidate there, or a box of its usual size."""
        with self.lock:
            result = self.count().results[self.plan.symbol(name).name]
            sheets = self._current_tallier().sheets
        sheet, example = sheets.at(os.fspath(path), page), result.ranking.example
        stored = sheets.stored[sheet]
        unit = stored.dpi / example.dpi * stored.size[0] / stored.pixels[0]
        drawn = 0.0, 0.0, unit * example.ink.shape[1], unit * example.ink.shape[0]
        counted, candidates = (
            [hit.box for hit in hits if (hit.path, hit.page) == sheet.place]
            for hits in (result.hits, result.candidates)
        )
        return *sheet.place, spots.clicked(point, candidates, counted or [drawn])

    def add_area(
        self, name: str, path: PathName, page: int, polygon: Sequence[Point], left_out: bool = False
    ) -> None:
        """Total the hits inside a polygon under a name, or leave them out of the count."""

        def change(plan: Plan) -> Plan:
            return replace(
                plan, areas=(*plan.areas, self._area(name, path, page, polygon, left_out))
            )

        self._change(change)

    def change_area(self, area: Area, name: str, left_out: bool) -> None:
        """Rename one of the count's areas, or choose whether it is left out."""
        self._replace_area(area, [area._replace(name=checked_name(name), left_out=left_out)])

    def remove_area(self, area: Area) -> None:
        """Forget one of the count's areas."""
        self._replace_area(area, [])

    def revise(self, old: tuple[PathName, int], new: tuple[PathName, int]) -> None:
        """Count one sheet in place of another, and carry the work over. Each is a path and a page.

        A drawing that is replaced, or arrives with a later revision in its name, needs no call.
        """

        def change(work: Work) -> Work:
            tallier = self._current_tallier()
            after, whole = tallier.sheets.at(os.fspath(new[0]), new[1]), os.path.realpath(old[0])
            known = (
                s for s in work.counted if (os.path.realpath(s.path), s.page) == (whole, old[1])
            )
            before = next(known, None) or tallier.sheets.at(os.fspath(old[0]), old[1])
            if before == after:
                raise OptionError("a sheet cannot be its own revision")
            old_ink = tallier.sheets.ink(before) or self._kept_ink(before)
            new_ink = tallier.sheets.ink(after)
            fit = compare_sheets(old_ink, new_ink) if old_ink and new_ink else None
            if fit and fit.agreement < SAME_SHEET:
                raise OptionError("these two sheets have too little in common to be revisions")
            return tallier.revise(work, [Succession(before, after, fit)])

        self._change_work(change)

    def forget_unplaced(self) -> None:
        """Drop the marks and areas that no longer apply. Until then they are kept, and noted."""
        self._change(lambda plan: self._current_tallier().without_unplaced(plan))

    def _set(self, name: str, gesture: object = None, **fields: Any) -> None:
        self._change(lambda plan: plan.with_symbol(replace(plan.symbol(name), **fields)), gesture)

    def _marked(
        self, plan: Plan, name: str, wanted: Sequence[Spot], right: bool | None, origin: Any
    ) -> Plan:
        sheets, key = self._current_tallier().sheets, plan.symbol(name).key
        boxes: dict[Sheet, list[Box]] = {}
        for path, page, box in wanted:
            sheet = sheets.at(path, page)
            pixel_box(box, sheets.stored[sheet].size, sheets.stored[sheet].pixels)  # checks it
            boxes.setdefault(sheet, []).append(box)
        for symbol in plan.symbols:
            marks = [
                mark
                for mark in symbol.marks
                if not (symbol.key == key or (right and mark.right))
                or mark.sheet not in boxes
                or spots.same_spot(mark.box, boxes[mark.sheet]) is None
            ]
            if symbol.key == key and right is not None:
                for sheet, each in boxes.items():
                    marks += [Mark(sheet, box, right, origin) for box in spots.distinct(each)]
            plan = plan.with_symbol(replace(symbol, marks=tuple(marks)))
        return plan

    def _area(
        self, name: str, path: PathName, page: int, polygon: Sequence[Point], left_out: bool
    ) -> Area:
        points = tuple((float(x), float(y)) for x, y in polygon)
        is_finite = all(math.isfinite(x + y) and abs(x) + abs(y) < 1e9 for x, y in points)
        if not (3 <= len(points) <= _MOST_CORNERS and is_finite and spots.enclosed(points) > 0):
            raise OptionError(f"an area has from 3 to {_MOST_CORNERS} corners, not all in a line")
        sheet = self._current_tallier().sheets.at(os.fspath(path), page)
        return Area(checked_name(name), sheet, points, left_out)

    def _replace_area(self, area: Area, others: list[Area]) -> None:
        def change(plan: Plan) -> Plan:
            if area not in plan.areas:
                raise OptionError(f"this take-off no longer has that area, {area.name}")
            n = plan.areas.index(area)
            return replace(plan, areas=(*plan.areas[:n], *others, *plan.areas[n + 1 :]))

        self._change(change)
