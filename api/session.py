"""A search that a person steers, with marks, a threshold and undo, and that can be saved."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import get_args

from ridgefind import _saved as saved
from ridgefind._saved import Query
from ridgefind.engine.errors import OptionError
from ridgefind.engine.example import Example
from ridgefind.engine.exports.views import Band, band
from ridgefind.engine.search.hit import Hit, Spot
from ridgefind.engine.search.ranking import Ranking
from ridgefind.engine.sheets.read import SUFFIXES
from ridgefind.searcher import Searcher

__all__ = [
    "THRESHOLDS",
    "Query",
    "Session",
    "checked_example",
    "checked_threshold",
    "example_files",
]

THRESHOLDS = (0.3, 0.99)  # a search drops weaker candidates, so a lower count would be incomplete
_UNDO_STEPS = 200


def checked_example(example: Example) -> Example:
    """Refuse, without searching, an example that is too small, too plain or too busy."""
    from ridgefind.engine.template.anatomy import dissect

    dissect(example)
    return example


def checked_threshold(threshold: float) -> float:
    """Refuse a threshold that is out of range."""
    if not THRESHOLDS[0] <= threshold <= THRESHOLDS[1]:
        raise OptionError("a threshold lies between {} and {}".format(*THRESHOLDS))
    return threshold


def example_files(folder: Path) -> list[Path]:
    """The pictures and drawings that lie directly in a folder of named examples."""
    visible = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(path for path in visible if path.suffix.lower() in SUFFIXES)


@dataclass(frozen=True)
class _Step:
    """What undo returns to. The ranking is made afresh from it, so a step costs little memory."""

    query: Query
    unmarked: Ranking
    marks: Mapping[Hit, bool] = field(default_factory=dict)  # of the unmarked ranking's hits
    threshold: float | None = None  # once the user has chosen one


class Session:
    """The state behind `explore` and `serve`. Saved queries live in the index's folder."""

    def __init__(self, index: Searcher) -> None:
        self.index = index
        self._steps: list[_Step] = []
        self._numbers: dict[Spot, int] = {}
        self._own_names: set[str] = set()  # saved queries that this session may replace

    @property
    def started(self) -> bool:
        """Whether there has been a search."""
        return bool(self._steps)

    @property
    def can_undo(self) -> bool:
        """Whether there is an earlier step."""
        return len(self._steps) > 1

    @property
    def query(self) -> Query:
        """The current query."""
        return self._step.query

    @cached_property
    def ranking(self) -> Ranking:
        """The current query's candidates, refitted to the marks."""
        step, ranking = self._step, self._step.unmarked
        if step.marks:
            right = [hit for hit, verdict in step.marks.items() if verdict]
            wrong = [hit for hit, verdict in step.marks.items() if not verdict]
            ranking = ranking.marked(right, wrong)
        return ranking if step.threshold is None else ranking.at(step.threshold)

    @cached_property
    def bands(self) -> dict[Band, list[Hit]]:
        """Those candidates by band, best first."""
        bands: dict[Band, list[Hit]] = {name: [] for name in get_args(Band)}
        for hit in self.ranking.candidates:
            bands[band(self.ranking, hit)].append(hit)
        return bands

    def search(self, query: Query) -> None:
        """Start on a query, with no marks."""
        self._push(_Step(query, self._run(query)))

    def search_from(self, hit: Hit) -> None:
        """Search again, with a hit as the example."""
        example = self.index.example(*hit.spot)
        self.search(replace(self.query, example=example))

    def number(self, hit: Hit) -> int:
        """A number for a hit that stays the same when marks reorder the ranking."""
        if not self._numbers:
            self._numbers = {each.spot: n for n, each in enumerate(self._step.unmarked.candidates)}
        return self._numbers[hit.spot]

    def hit(self, number: int) -> Hit:
        """The hit with this `number`, as it was first scored."""
        if not 0 <= number < len(self._step.unmarked.candidates):
            raise OptionError(f"there is no hit {number}")
        return self._step.unmarked.candidates[number]

    def verdict(self, hit: Hit) -> bool | None:
        """Whether a hit is marked right or wrong."""
        return self._step.marks.get(self.hit(self.number(hit)))

    def mark(self, hit: Hit, right: bool | None) -> None:
        """Mark a hit right or wrong, or with None take its mark away."""
        first = self.hit(self.number(hit))
        marks = {each: verdict for each, verdict in self._step.marks.items() if each != first}
        self._push(replace(self._step, marks=marks if right is None else marks | {first: right}))

    def set_threshold(self, threshold: float) -> None:
        """Accept from this score up, whatever is marked later. A run of moves is undone as one."""
        step = replace(self._step, threshold=checked_threshold(threshold))
        is_sliding = self.can_undo and self._steps[-2].marks is step.marks
        self._go_to([*self._steps[: -1 if is_sliding else None], step])

    def undo(self) -> None:
        """Take back the last mark, threshold or search."""
        if not self.can_undo:
            raise OptionError("there is nothing to undo")
        self._go_to(self._steps[:-1])

    def saved(self) -> list[str]:
        """The names of the saved queries."""
        return saved.names(self.index)

    def save(self, name: str) -> None:
        """Keep the query, its marks and its threshold. Only the session's own can be replaced."""
        step = replace(self._step, query=replace(self.query, name=name))
        if name not in self._own_names and saved.place(self.index, name).exists():
            raise OptionError(f"another query is saved as {name}; choose a new name")
        saved.write(self.index, step.query, step.marks, step.threshold)
        self._own_names.add(name)
        self._steps[-1] = step

    def open(self, name: str) -> None:
        """Run a saved query on the index as it is now. A mark on ink that has changed lapses."""
        query, marks, threshold = saved.read(self.index, name)
        ranking = self._run(query)
        self._push(_Step(query, ranking, saved.place_marks(self.index, marks, ranking), threshold))
        self._own_names.add(name)

    @property
    def _step(self) -> _Step:
        if not self._steps:
            raise OptionError("search for something first")
        return self._steps[-1]

    def _run(self, query: Query) -> Ranking:
        return self.index.search(
            query.example, like=query.like, unlike=query.unlike, filters=query.filters
        )

    def _push(self, step: _Step) -> None:
        self._go_to([*self._steps[-_UNDO_STEPS:], step])

    def _go_to(self, steps: list[_Step]) -> None:
        if self._steps and steps[-1].unmarked is not self._step.unmarked:
            self._numbers = {}
        self._steps = steps
        for outdated in ("ranking", "bands"):
            vars(self).pop(outdated, None)
