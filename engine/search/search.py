"""A whole search: one symbol, with further examples and counter-examples, over every sheet."""

from collections.abc import Sequence

import numpy as np

from ridgefind.engine.cores import core_count, threads
from ridgefind.engine.errors import ExampleError, OptionError, StoreError
from ridgefind.engine.example import Example
from ridgefind.engine.search import scoring
from ridgefind.engine.search.candidates import Candidates, score
from ridgefind.engine.search.examine import Query, examine
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.ranking import Ranking, beaten
from ridgefind.engine.store.snapshot import Snapshot
from ridgefind.engine.text.tags import tag_hits

_MISSES = 20  # however weak, this many candidates are kept, to show when nothing is accepted
_FEWEST_MISSES = 5  # with fewer, a second look makes up the number
_BATCH = (4, 16)  # the fewest and the most sheets that one thread takes at a time


def search(
    snapshot: Snapshot,
    example: Example,
    *,
    top: int | None = None,
    like: Sequence[Example] = (),
    unlike: Sequence[Example] = (),
    filters: Filters,
) -> Ranking:
    """All that matches `example` or one `like` it, unless one `unlike` it matches better."""
    sheets, count = _searched_sheets(snapshot, filters), max(top or 0, _MISSES)
    query = Query.of(example, filters.letters)
    others = [_named_query(each, filters) for each in (*like, *unlike)]

    def find(query: Query, enough: int | None = None, lenient: bool = False) -> Candidates:
        return Candidates.joined(
            snapshot.map(_find, query, filters, sheets, count, enough, lenient)
        )

    found = find(query, None if others or filters.text else top)
    if like:
        found = Candidates.joined([found, *map(find, others[: len(like)])])
        found = found.chosen(found.kept_by(found.scores + 1e-9 * found.fits))
    lost = np.zeros(len(found.scores), bool)
    for rival in others[len(like) :]:
        lost |= beaten([found, find(rival)])[0]
    if np.count_nonzero(found.shown) < (top or _FEWEST_MISSES):
        found = _padded(found, find(query, count, lenient=True))
        lost = np.append(lost, np.zeros(len(found.scores) - len(lost), bool))
    return Ranking(
        example,
        query.template,
        found,
        _tags(snapshot, found),
        lost,
        bool(others),
        top,
        filters.text,
    )


def _searched_sheets(snapshot: Snapshot, filters: Filters) -> list[int]:
    """The sheets that the filters allow, by path and page."""
    if snapshot.whole_only:
        raise StoreError(
            f"{snapshot.whole_only} sheets were indexed with --whole-only, so a search would miss "
            "them; index them again without it, or use `similar`"
        )
    sheets = [each.id for each in snapshot.sheets() if filters.allows_sheet(each)]
    if filters.limits_sheets and not sheets:
        raise OptionError("no indexed sheet passes the filters on paths and pages")
    return sheets


def _named_query(example: Example, filters: Filters) -> Query:
    try:
        return Query.of(example, filters.letters)
    except ExampleError as error:
        raise ExampleError(f"{example.name}: {error}") from error


def _find(
    snapshot: Snapshot,
    query: Query,
    filters: Filters,
    sheets: list[int],
    count: int,
    enough: int | None,
    lenient: bool,
) -> Candidates:
    """The candidates of one part of an index, with at least `count` if there are so many.

    Equal scores rank by path and page. So a search that goes in that order
    may stop once `enough` hits are certain, and no later one could have come before them.
    """
    ids = np.array(sheets if enough else sorted(sheets), np.int64)

    def on_sheets(batch: list[int]) -> Candidates:
        return score(snapshot, query, examine(snapshot, query, batch, lenient), filters).best(count)

    found: list[Candidates] = []
    start, sure, size = 0, 0, _BATCH[0 if enough else 1]
    while not found or (start < len(ids) and not (enough and sure >= enough)):
        wave = ids[start : start + size * core_count() * (1 if enough else 8)]
        batches = np.array_split(wave, core_count() * -(-len(wave) // (size * core_count())) or 1)
        found.append(
            Candidates.joined(list(threads().map(on_sheets, map(list, batches)))).best(count)
        )
        sure += int(
            np.count_nonzero(
                found[-1].shown & (lenient | (found[-1].scores >= scoring.CERTAIN - 1e-9))
            )
        )
        start, size = start + len(wave), min(2 * size, _BATCH[1])
    return Candidates.joined(found).best(count)


def _padded(found: Candidates, poor: Candidates) -> Candidates:
    """The candidates, and then poses that failed the tests. Those score 0, but keep their order."""
    both = Candidates.joined([found, poor._replace(scores=poor.scores * 1e-12)])
    kept = both.kept_by(both.scores)
    kept[: len(found.scores)] = True
    return both.chosen(kept)


def _tags(snapshot: Snapshot, found: Candidates) -> list[str | None]:
    ids = np.array([sheet.id for sheet in found.sheets], np.int64)
    order, texts = np.argsort(ids, kind="stable"), np.empty(len(ids), object)
    for rows in np.split(order, np.flatnonzero(np.diff(ids[order])) + 1) if len(ids) else ():
        accepted = found.scores[rows] >= scoring.THRESHOLD
        texts[rows] = tag_hits(snapshot.labels(ids[rows[0]]), found.boxes[rows], accepted)
    return texts.tolist()
