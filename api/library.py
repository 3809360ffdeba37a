"""An index seen as a library of whole images: which look like this one, and which are the same."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ridgefind.engine.arrays import Bytes, Ink
from ridgefind.engine.errors import ExampleError, OptionError
from ridgefind.engine.example import Example, Source
from ridgefind.engine.revisions.changes import Changes, Difference
from ridgefind.engine.store.snapshot import Snapshot, StoredSheet
from ridgefind.engine.wholes.batches import answer_in_batches
from ridgefind.engine.wholes.describe import describe_wholes
from ridgefind.engine.wholes.duplicates import changes_between, duplicate_groups
from ridgefind.engine.wholes.frame import cleaned, framed
from ridgefind.engine.wholes.similar import SHORTLIST, Ranked, Ranker
from ridgefind.searcher import PathName, Searcher

if TYPE_CHECKING:
    from ridgefind.engine.papers.recogniser import Method

__all__ = ["Changes", "Difference", "Library", "LookAlike", "StoredSheet"]

_MOST_TOLERANCE = 3.0  # beyond this nearly everything is a duplicate, and all pairs are compared


@dataclass(frozen=True)
class LookAlike:
    """An indexed image, and how like the example it is: from 0 to 1, which means identical.

    To lay the example on it, mirror the example left to right if `mirrored`, then turn it
    counter-clockwise by `angle` degrees. `block` is the name of a DXF block definition.
    """

    path: str
    page: int
    block: str | None
    score: float
    angle: float
    mirrored: bool


class Library:
    """The whole images of an index, given as an `Index` or as its folder."""

    def __init__(self, index: Searcher | PathName | None = None) -> None:
        self.index = index if isinstance(index, Searcher) else Searcher(index)

    def similar(
        self,
        example: Example | Source,
        top: int = 10,
        upright: bool = False,
        *,
        rerank: bool = True,
        method: "Method | None" = None,
    ) -> list[LookAlike]:
        """The `top` images most like an example, best first, at any size.

        upright: a turned or mirrored image counts as another shape.
        rerank: after the first, prefer what the library's own neighbours tie to the best matches.
        method: score the shortlist by one of `ridgefind.fusion`'s methods instead.
        """
        (found,) = self.similar_each([example], top, upright, rerank=rerank, method=method)
        if isinstance(found, ExampleError):
            raise found
        return found

    def similar_each(
        self,
        examples: Iterable[Example | Source],
        top: int = 10,
        upright: bool = False,
        *,
        rerank: bool = True,
        method: "Method | None" = None,
    ) -> Iterator[list[LookAlike] | ExampleError]:
        """`similar` for many examples, much faster. A bad one yields its error in its place."""
        if top < 1:
            raise OptionError("top must be at least 1")
        snapshot = self.index.snapshot()
        table = snapshot.table("wholes")
        ranker = Ranker(table, upright=upright)

        def answer(inks: list[Ink]) -> list[list[LookAlike]]:
            if not len(table):
                return [[] for _ in inks]
            described = describe_wholes([framed(ink) for ink in inks])
            if method is None:
                found = ranker.rank(described, top, rerank=rerank)
            else:
                shortlists = ranker.rank(described, max(top, SHORTLIST), rerank=False)
                pairs = zip(inks, shortlists, strict=True)
                found = [_rescored(snapshot, ink, ranked, method) for ink, ranked in pairs]
            return [_look_alikes(snapshot, ranked)[:top] for ranked in found]

        return answer_in_batches(examples, answer)

    def duplicates(self, upright: bool = False, tolerance: float = 1.0) -> list[list[StoredSheet]]:
        """Groups of images that show the same thing, at any size and, unless `upright`, pose.

        The members may still differ in small details, which `changes` finds. A `tolerance` of 2
        admits noisy copies too, and then some symbols that differ in a detail.
        """
        if not 0 < tolerance <= _MOST_TOLERANCE:
            raise OptionError(f"the tolerance must be above 0, and at most {_MOST_TOLERANCE:g}")
        snapshot = self.index.snapshot()
        table = snapshot.table("wholes")
        groups = [
            sorted(map(snapshot.sheet, table.sheets(rows)), key=_place)
            for rows in duplicate_groups(snapshot, tolerance, upright)
        ]
        return sorted(groups, key=lambda group: _place(group[0]))

    def changes(
        self, first: LookAlike | StoredSheet, second: LookAlike | StoredSheet, upright: bool = False
    ) -> Changes:
        """What one image has more or less than another, once that is laid on it.

        The images are identical, but for size, pose and pen, if `differences` is empty.
        """
        snapshot = self.index.snapshot()
        old, new = (snapshot.find(each.path, each.page) for each in (first, second))
        if old is None or new is None:
            raise ExampleError("one of the two images is no longer in the index")
        return changes_between(snapshot, old, new, upright)

    def picture(self, image: LookAlike | StoredSheet, longest: int = 256) -> Bytes:
        """A grey picture of a look-alike or a duplicate, `longest` pixels long."""
        return self.index.picture(image.path, image.page, longest=longest)


def _place(sheet: StoredSheet) -> tuple[str, int]:
    return sheet.path, sheet.page


def _look_alikes(snapshot: Snapshot, ranked: Ranked) -> list[LookAlike]:
    sheets = map(snapshot.sheet, snapshot.table("wholes").sheets(ranked.rows))
    scores = np.minimum(ranked.scores, 1, dtype=np.float64).round(4).tolist()
    found = [
        LookAlike(*_place(sheet), sheet.block, score, round(math.degrees(turn)) % 360.0, bool(flip))
        for sheet, score, turn, flip in zip(
            sheets, scores, ranked.angles, ranked.mirrored, strict=True
        )
    ]
    return sorted(found, key=lambda each: (-each.score, each.path, each.page))


def _rescored(snapshot: Snapshot, example: Ink, ranked: Ranked, method: "Method") -> Ranked:
    from ridgefind.engine.papers.recogniser import likeness  # the default path does without it

    sheets = snapshot.table("wholes").sheets(ranked.rows)
    inks = [cleaned(snapshot.layers(sheet).ink()) for sheet in sheets]
    return replace(ranked, scores=likeness(example, inks, method).astype(np.float32))
