"""Search by text, and totals by tag."""

import re
from collections import Counter
from collections.abc import Iterable

from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.hit import Hit
from ridgefind.engine.store.snapshot import StoredSheet
from ridgefind.engine.text import lookup
from ridgefind.engine.text.globs import Fold, TextGlob
from ridgefind.engine.text.lookup import TextHit
from ridgefind.searcher import Searcher

__all__ = [
    "Fold",
    "TextGlob",
    "TextHit",
    "find_text",
    "sheets_without_text",
    "tally_tags",
    "unsearched_note",
]


def find_text(index: Searcher, glob: str, filters: Filters | None = None) -> list[TextHit]:
    """The labels that match a glob, without regard to case, by path and page.

    The glob matches a whole label or a run of its words. Of the filters, those on paths, pages and
    areas apply.
    """
    return list(lookup.find_labels(index.snapshot(), TextGlob(glob), filters or Filters()))


def sheets_without_text(index: Searcher, filters: Filters | None = None) -> list[StoredSheet]:
    """The sheets that pass the filters and have no text to search, such as scans without OCR."""
    return lookup.sheets_without_text(index.snapshot(), filters or Filters())


def unsearched_note(index: Searcher, filters: Filters | None = None) -> str | None:
    """A sentence on how many sheets a text search cannot see and what to do, if there are any."""
    sheets = sheets_without_text(index, filters)
    if not sheets:
        return None
    message = "1 sheet has" if len(sheets) == 1 else f"{len(sheets):,} sheets have"
    message += " no text to search"
    if all(sheet.ocr for sheet in sheets):
        return f"{message}, even by OCR"
    return f"{message}; index again with --ocr to read the lettering"


def tally_tags(hits: Iterable[Hit | TextHit], fold: str | None = None) -> dict[str | None, int]:
    """How many hits have each tag, in natural order, with those that have none last.

    `fold` is a glob with parentheses round the part to total by: `(*)-*` counts FT-101 and FT-102
    as FT. Tags that differ only in case are one.
    """
    folded = Fold(fold) if fold is not None else str
    spellings: dict[str, str] = {}
    counts: Counter[str | None] = Counter()
    for hit in hits:
        tag = folded(hit.text) if hit.text else None
        counts[tag and spellings.setdefault(tag.casefold(), tag)] += 1
    return {tag: counts[tag] for tag in sorted(counts, key=_natural)}


def _natural(tag: str | None) -> tuple[bool, list[str]]:
    """A key that puts R2 before R10."""
    runs = re.split(r"(\d+)", (tag or "").casefold())
    return tag is None, [run.zfill(20) if n % 2 else run for n, run in enumerate(runs)]
