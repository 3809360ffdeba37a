"""Search by text, totals by tag, and legends."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ridgefind.engine.arrays import Box
from ridgefind.engine.errors import ExampleError
from ridgefind.engine.example import Example, pixel_box
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.hit import Hit
from ridgefind.engine.sheets.sheet import Label
from ridgefind.engine.store.snapshot import StoredSheet
from ridgefind.engine.text import lookup
from ridgefind.engine.text.globs import Fold, TextGlob
from ridgefind.engine.text.lookup import TextHit
from ridgefind.searcher import PathName, Searcher

__all__ = [
    "Fold",
    "LegendRow",
    "TextGlob",
    "TextHit",
    "find_text",
    "read_legend",
    "sheets_without_text",
    "tally_tags",
    "unsearched_note",
]


_MOST_LEGEND_LABELS = 1000  # a box with more text in it is a drawing, not a legend
_MOST_LEGEND_PIXELS = 40_000_000  # an A2 sheet at 300 dpi has 35 million


@dataclass(frozen=True)
class LegendRow:
    """A symbol in a legend. `named` is False if its name is only a number."""

    name: str
    box: Box  # in the sheet's own unit
    example: Example
    named: bool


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
    tags = [folded(hit.text) if hit.text else None for hit in hits]
    spellings = {tag.casefold(): tag for tag in sorted(filter(None, set(tags)), reverse=True)}
    counts = Counter(tag and spellings[tag.casefold()] for tag in tags)
    return {tag: counts[tag] for tag in sorted(counts, key=_natural)}


def read_legend(index: Searcher, path: PathName, page: int, box: Box) -> list[LegendRow]:
    """The symbols of the legend in a box on an indexed sheet, column by column.

    Each is named by the text beside it, which is read by OCR if the sheet has no text layer and
    the `ocr` extra is installed. Any other is called "symbol 1" and so on. No two names are alike.
    """
    from ridgefind.engine.text.legend import legend_entries

    snapshot = index.snapshot()
    sheet = snapshot.find(path, page)
    if sheet is None:
        raise ExampleError(f"page {page} of that drawing is not in the index")
    pixels = x0, y0, x1, y1 = pixel_box(box, sheet.size, sheet.pixels)
    scale, corner = np.tile(np.divide(sheet.pixels, sheet.size), 2), np.tile((x0, y0), 2)
    texts, boxes = snapshot.labels(sheet.id)
    places = boxes * scale - corner
    centres = (places[:, :2] + places[:, 2:]) / 2
    inside = np.flatnonzero(((centres > 0) & (centres < (x1 - x0, y1 - y0))).all(axis=1))
    if len(inside) > _MOST_LEGEND_LABELS or (x1 - x0) * (y1 - y0) > _MOST_LEGEND_PIXELS:
        raise ExampleError("the box holds too much to be a legend; draw it round the legend alone")
    labels = [Label(texts[n], tuple(places[n])) for n in inside]
    entries = legend_entries(snapshot.layers(sheet.id).ink(pixels), labels, by_ocr=sheet.ocr)
    if not entries:
        raise ExampleError(
            "no legend is there; draw the box round both the symbols and their names"
        )
    rows: dict[str, LegendRow] = {}
    for number, entry in enumerate(entries, 1):
        base = entry.name or f"symbol {number}"
        names = (base if n == 1 else f"{base} ({n})" for n in itertools.count(1))
        name = next(each for each in names if each.casefold() not in rows)
        place = tuple(((entry.box + corner) / scale).tolist())
        example = replace(index.example(path, page, place), name=name)
        rows[name.casefold()] = LegendRow(name, place, example, entry.name is not None)
    return list(rows.values())


def _natural(tag: str | None) -> tuple[bool, list[str]]:
    """A key that puts R2 before R10."""
    runs = re.split(r"(\d+)", (tag or "").casefold())
    return tag is None, [run.zfill(20) if n % 2 else run for n, run in enumerate(runs)]
