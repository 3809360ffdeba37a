"""Find every symbol that repeats in an archive, with no example."""

import io
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.discovery.survey import Matcher, survey
from ridgefind.engine.errors import OptionError, StoreError
from ridgefind.engine.example import Example
from ridgefind.engine.files import is_vacant, write_whole
from ridgefind.engine.progress import Progress, unwatched
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.hit import Hit, Spot
from ridgefind.engine.sheets.pens import PALETTE
from ridgefind.engine.text.globs import Fold
from ridgefind.exports import plain_name, tally
from ridgefind.searcher import Searcher

__all__ = ["LIMIT", "Group", "check_folder", "discover", "write_examples"]

LIMIT = 120  # groups; about as many as a person will look through

_FAMILY = Fold("(*)#*")  # the part of a tag before its number


@dataclass(frozen=True)
class Group:
    """One symbol that repeats. `source` is the path, page and box that `example` was cut from."""

    name: str  # its number, and the letters that most of its tags start with
    example: Example
    source: Spot
    hits: list[Hit]

    @property
    def count(self) -> int:
        """How many times it occurs."""
        return len(self.hits)

    @property
    def sheets(self) -> dict[tuple[str, int], int]:
        """Its number of hits on each sheet, by path and page."""
        return tally(self.hits)

    @property
    def tags(self) -> dict[str, int]:
        """How many of its hits have each tag, the commonest first."""
        return dict(Counter(hit.text for hit in self.hits if hit.text).most_common())


def discover(
    index: Searcher,
    filters: Filters | None = None,
    *,
    counted: Iterable[Hit] = (),
    limit: int = LIMIT,
    progress: Progress | None = None,
) -> list[Group]:
    """The symbols that occur at least twice, the likeliest first. No spot is in two groups.

    counted: hits whose spots are left out, such as those of a take-off.
    limit: the most groups to look for. The time grows with it.
    progress: called with the steps done and their total. It may raise to cancel.
    """
    if limit < 1:
        raise OptionError("the limit must be at least 1")
    snapshot, scope = index.snapshot(), filters or Filters()
    if snapshot.whole_only:
        raise StoreError(
            f"{snapshot.whole_only} sheets were indexed with --whole-only, so their symbols would "
            "be missed; index them again without it"
        )
    if scope.limits_sheets and not any(scope.allows_sheet(s) for s in index.sheets()):
        raise OptionError("no indexed sheet passes the filters on paths and pages")
    matcher = Matcher(index.example, lambda example: index.search(example, filters=scope).hits)
    groups: list[Group] = []
    for example, source, hits in survey(
        snapshot, matcher, scope, counted, limit, progress or unwatched
    ):
        name = f"symbol {len(groups) + 1} {_family(hits)}".strip()
        groups.append(Group(name, replace(example, name=name), source, hits))
    return groups


def check_folder(folder: str | os.PathLike[str]) -> None:
    """Refuse a folder in which examples would replace other files, or mix with them."""
    if not is_vacant(Path(folder)):
        raise OptionError(f"{folder} is in the way; remove it, or name a new folder")


def write_examples(groups: Sequence[Group], folder: str | os.PathLike[str]) -> list[Path]:
    """Write each group's example as a PNG in a new folder, which `search` takes as it is."""
    check_folder(folder)
    paths = []
    for number, group in enumerate(groups, 1):
        stem = plain_name(f"{number:03} {_family(group.hits)}")
        paths.append(Path(folder, f"{stem}.png"))
        file = io.BytesIO()
        Image.fromarray(_coloured(group.example)).save(file, "PNG", dpi=(group.example.dpi,) * 2)
        write_whole(paths[-1], file.getvalue())
    if paths:
        write_whole(Path(folder, ".noindex"), b"")  # indexed, each would add one to its count
    return paths


def _coloured(example: Example) -> Bytes:
    """An example as a picture that reads back with the same pens."""
    picture = example.picture()
    if example.pens is None:
        return picture
    return np.where(example.ink[..., None], PALETTE[example.pens], picture[..., None])


def _family(hits: Sequence[Hit]) -> str:
    """The start that most of the hits' tags share, such as the R of R1 and R2, or nothing."""
    starts = Counter(_FAMILY(hit.text).strip(" -") for hit in hits if hit.text)
    return next((start for start, n in starts.most_common(1) if 2 * n > len(hits)), "")
