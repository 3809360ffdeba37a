"""The sheets of an index as a take-off knows them: by their content as well as their place."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from ridgefind.engine.arrays import Box
from ridgefind.engine.errors import ExampleError
from ridgefind.engine.example import pixel_box
from ridgefind.engine.revisions.sheet_ink import SheetInk
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.store.snapshot import Snapshot
from ridgefind.engine.takeoff.count import OnSheet
from ridgefind.engine.takeoff.plan import Revision, Sheet

# The end of a name such as plan-revB, plan (Rev. 2), plan_issue3 or plan-v2.
_REVISION = re.compile(
    r"(?:^|[-_ .(]+)(?:(?:revision|rev|issue)[-_ .]*([a-z]{0,2}\d{0,3})|[rv](\d{1,3}))\)?$"
)


class Sheets:
    """The sheets of one snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.stored = {Sheet(each.path, each.page, each.digest): each for each in snapshot.sheets()}
        self.by_place = {sheet.place: sheet for sheet in self.stored}

    def at(self, path: str, page: int) -> Sheet:
        """The sheet that is now at a place, however the path is written."""
        stored = self.snapshot.find(path, page)
        if stored is None:
            raise ExampleError(f"page {page} of {path} is not in the index")
        return Sheet(stored.path, stored.page, stored.digest)

    def with_content(self, sheet: Sheet) -> list[Sheet]:
        """The sheets with the same content, wherever they are."""
        return self._by_content.get((sheet.digest, sheet.page), [])

    def named_like(self, sheet: Sheet) -> list[Sheet]:
        """The sheets of drawings that have the same name but for a revision's letter or number."""
        return self._by_title.get(title_and_revision(sheet.path)[0], [])

    def ink(self, sheet: Sheet) -> SheetInk | None:
        """A sheet's ink, if it is in the index."""
        stored = self.stored.get(sheet)
        return SheetInk(self.snapshot.layers(stored.id).ink(), stored.size) if stored else None

    def checksum(self, sheet: Sheet, box: Box) -> int | None:
        """The checksum that a mark of format 1 has of the ink in its box."""
        stored = self.stored[sheet]
        try:
            pixels = pixel_box(box, stored.size, stored.pixels)
        except ExampleError:
            return None
        return zlib.crc32(self.snapshot.layers(stored.id).ink(pixels).tobytes())

    def allows(self, filters: Filters, sheet: OnSheet) -> bool:
        """Whether some filters let a search look at the sheet at a place."""
        return filters.allows_sheet(self.stored[self.by_place[sheet.path, sheet.page]])

    def live(self, revisions: Iterable[Revision]) -> set[Sheet]:
        """The sheets that count: all but those that are superseded."""
        return self.stored.keys() - self.superseded(revisions).keys()

    def superseded(self, revisions: Iterable[Revision]) -> dict[Sheet, Sheet]:
        """The indexed sheets that have a later revision in the index, with that revision."""
        following, found = {each.old: each.new for each in revisions}, {}
        for old in following.keys() & self.stored.keys():
            later = old
            for _ in following:
                later = following.get(later, later)
                if later != old and later in self.stored:
                    found[old] = later
        return found

    @cached_property
    def _by_content(self) -> dict[tuple[str, int], list[Sheet]]:
        groups = defaultdict(list)
        for sheet in self.stored:
            groups[sheet.digest, sheet.page].append(sheet)
        return groups

    @cached_property
    def _by_title(self) -> dict[str, list[Sheet]]:
        groups = defaultdict(list)
        for sheet in self.stored:
            groups[title_and_revision(sheet.path)[0]].append(sheet)
        return groups


def title_and_revision(path: str) -> tuple[str, tuple[int, str]]:
    """A drawing's name without its revision, and a key that puts revisions in order."""
    stem = Path(path).stem.casefold()
    found = _REVISION.search(stem)
    if found is None or not found.start():
        return stem, (-1, "")
    revision = (found[1] or found[2] or "").lstrip("0")
    return stem[: found.start()], (len(revision), revision)


def nearness(old: Sheet, new: Sheet) -> tuple[int, int, int]:
    """How alike two places are: in the parts that end their paths, that start them, and in page."""
    before, after = Path(old.path).absolute().parts, Path(new.path).absolute().parts
    shared = (
        next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(one))
        for one, other in ((before[::-1], after[::-1]), (before, after))
    )
    return next(shared), next(shared), -abs(old.page - new.page)
