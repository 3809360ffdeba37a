"""A finished count, which is all that the listings, the page and the exports read."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, Self, get_args

from ridgefind.engine.arrays import Box
from ridgefind.engine.errors import OptionError
from ridgefind.engine.search.hit import Hit, Spot
from ridgefind.engine.search.ranking import REVIEW_BAND, Offer, Ranking
from ridgefind.engine.takeoff.plan import Area, Revision, colours
from ridgefind.engine.takeoff.spots import enclosed, inside

Band = Literal["hit", "review", "miss", "wrong"]
Split = Literal["drawing", "sheet", "area", "tag"]
Place = tuple[str, int]  # a drawing's path, and a page

NO_AREA, NO_TAG = "(no area)", "(no tag)"


class OnSheet(Protocol):
    """Anything that lies on a sheet, such as a hit or a label."""

    @property
    def path(self) -> str: ...

    @property
    def page(self) -> int: ...


def band(ranking: Ranking, hit: Hit) -> Band:
    """Whether a ranking accepts a candidate, finds it worth a look, or was told it is wrong."""
    if ranking.wrong and hit.spot in ranking.wrong:
        return "wrong"
    if hit.score >= ranking.threshold:
        return "hit"
    return "review" if hit.score >= ranking.threshold - REVIEW_BAND else "miss"


@dataclass(frozen=True, eq=False)
class Result:
    """One symbol's part of a count: its ranking, after the marks, the areas and its rivals."""

    name: str
    colour: str
    ranking: Ranking
    hits: list[Hit]  # those that are counted, best first
    review: list[Hit]
    added: tuple[Hit, ...] = ()  # by hand, where the search found nothing; they have no measures
    verdicts: Mapping[Spot, bool] = field(default_factory=dict)
    rivals: Mapping[Spot, str] = field(default_factory=dict)  # the symbol that took each spot
    left_out: frozenset[Spot] = frozenset()

    @cached_property
    def candidates(self) -> list[Hit]:
        """Everything that could be counted, best first."""
        found = [*self.added, *self.ranking.candidates]
        return [hit for hit in found if hit.spot not in self.left_out]

    @cached_property
    def bands(self) -> dict[Band, list[Hit]]:
        """The candidates by their status."""
        bands: dict[Band, list[Hit]] = {name: [] for name in get_args(Band)}
        for hit in self.candidates:
            bands[self.status(hit)].append(hit)
        return bands

    @cached_property
    def offer(self) -> Offer:
        """What the marks suggest to add and to drop, of the spots that nothing else has settled."""
        settled = {*self.verdicts, *self.rivals, *self.left_out}
        taught = self.ranking.offer
        add, drop = (
            [h for h in each if h.spot not in settled] for each in (taught.add, taught.drop)
        )
        return Offer(add, drop)

    def misses(self, count: int = 5) -> list[Hit]:
        """The best candidates that are not counted."""
        return (self.bands["review"] + self.bands["miss"])[:count]

    def status(self, hit: Hit) -> Band:
        """Whether a candidate is counted, deserves a look, is a miss, or was marked wrong."""
        verdict = self.verdicts.get(hit.spot)
        if verdict is False:
            return "wrong"
        if hit.spot in self.rivals:
            return "miss"
        return "hit" if verdict else band(self.ranking, hit)

    def record(self, hit: Hit) -> dict[str, Any]:
        """A hit as plain values: its one form in JSON, in tables and on the page."""
        return {
            "score": hit.score,
            "path": hit.path,
            "page": hit.page,
            "box": hit.box,
            "page_size": hit.page_size,
            "angle": hit.angle,
            "scale": hit.scale,
            "mirrored": hit.mirrored,
            "text": hit.text,
            "status": self.status(hit),
            "right": self.verdicts.get(hit.spot),
        }


class Change(NamedTuple):
    """One difference between what was counted on a sheet and on its earlier revision."""

    kind: Literal["added", "removed", "moved"]
    symbol: str
    path: str
    page: int
    box: Box  # on the new revision: where it is, or where it was removed from
    origin: Box | None  # where a moved one came from
    text: str | None


@dataclass(frozen=True, eq=False)
class Count:
    """The results of some symbols, by name. `notes` say what the take-off itself left out."""

    name: str | None
    results: Mapping[str, Result]
    areas: tuple[Area, ...] = ()
    revisions: tuple[Revision, ...] = ()
    changes: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()
    unplaced: int = 0  # how many marks and areas apply to no sheet
    fold: Callable[[str], str] = str  # gives the part of a tag that it is totalled under

    @classmethod
    def of(cls, rankings: Mapping[str, Ranking]) -> Self:
        """Plain rankings as a count."""
        results = {}
        for (name, each), colour in zip(rankings.items(), colours(), strict=False):
            verdicts = dict.fromkeys(each.right, True) | dict.fromkeys(each.wrong, False)
            review = each.review if each.top is None else []
            results[name] = Result(name, colour, each, each.hits, review, verdicts=verdicts)
        return cls(None, results)

    @property
    def hits(self) -> list[Hit]:
        """The counted hits of all the symbols."""
        return [hit for result in self.results.values() for hit in result.hits]

    @property
    def has_areas(self) -> bool:
        """Whether there are areas to total by, besides any that are left out."""
        return any(not area.left_out for area in self.areas)

    def area(self, hit: Hit) -> str | None:
        """The name of the smallest area that holds a hit's centre."""
        areas = self._areas_by_sheet.get((hit.path, hit.page), ())
        return next((area.name for area in areas if inside(area.polygon, [hit.box])[0]), None)

    def totals(self, by: Split) -> dict[str, dict[str, int]]:
        """For each symbol, its hits in each drawing, sheet, area or tag. Each is in just one.

        Every symbol has the same keys in the same order, with 0 where it has no hit.
        """
        names = self.short_names
        keys = {
            "drawing": lambda hit: (names[hit.path],),
            "sheet": lambda hit: (names[hit.path], hit.page),
            "area": lambda hit: (self.area(hit) or NO_AREA,),
            "tag": lambda hit: (self.fold(hit.text) if hit.text else NO_TAG,),
        }
        if by not in keys:
            raise OptionError(f"totals are by one of {', '.join(keys)}")
        found = {name: Counter(map(keys[by], each.hits)) for name, each in self.results.items()}
        groups = set().union(*found.values())
        if by == "area":
            groups |= {(area.name,) for area in self.areas if not area.left_out}
        ordered = sorted(groups, key=lambda group: (group[0] in (NO_AREA, NO_TAG), group))
        return {
            name: {", page ".join(map(str, group)): counts[group] for group in ordered}
            for name, counts in found.items()
        }

    @cached_property
    def short_names(self) -> dict[str, str]:
        """A short name for each drawing with a hit, one to review, or a revision."""
        paths = {hit.path for each in self.results.values() for hit in each.hits + each.review}
        return short_names(paths | {each.new.path for each in self.revisions})

    @cached_property
    def _areas_by_sheet(self) -> dict[Place, list[Area]]:
        areas = defaultdict(list)
        for area in sorted(self.areas, key=lambda area: enclosed(area.polygon)):
            if not area.left_out:
                areas[area.sheet.place].append(area)
        return areas


def tally(hits: Iterable[OnSheet]) -> dict[Place, int]:
    """The number of hits on each sheet that has any, by path and page."""
    return dict(sorted(Counter((hit.path, hit.page) for hit in hits).items()))


def by_sheet(hits: Iterable[Hit]) -> defaultdict[Place, list[Hit]]:
    """Hits by path and page, in their order."""
    sheets = defaultdict(list)
    for hit in hits:
        sheets[hit.path, hit.page].append(hit)
    return sheets


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each path without the folders that all of them share."""
    parts = {path: Path(path).absolute().parts for path in paths}
    levels = zip(*(each[:-1] for each in parts.values()), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return {path: "/".join(each[max(shared, 1) :]) for path, each in parts.items()}
