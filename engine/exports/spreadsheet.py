"""Hits, or their totals, as CSV that Excel opens properly."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from ridgefind.engine.exports import tables
from ridgefind.engine.exports.views import Archive, left_out, to_utf8
from ridgefind.engine.takeoff.count import Count, Split

# What a spreadsheet would run as a formula, or rewrite as a number or a date: 007, 1E5, 3/4.
_NOT_TEXT = re.compile(r"\s*[=+\-@]|[\t\r\n]|\d[\d\s.,:/%Ee+-]*$")
_OUR_HEADINGS = re.compile(codecs.BOM_UTF8 + rb'"symbol","(rank","file","page|total)",')
_MOST_NOTES = 100  # in one cell, which Excel limits to 32,767 characters


def is_ours(path: Path) -> bool:
    """Whether a file is such a table. A spreadsheet program that saves it drops the quotes."""
    with path.open("rb") as file:
        return bool(_OUR_HEADINGS.match(file.read(100)))


def files(
    index: Archive, count: Count, name: str, by: Split | None = None
) -> Iterator[tuple[str, bytes]]:
    """A row for each hit or, with `by`, a row of totals for each symbol.

    What the count left out is in the last cell of the first row, so that it adds no row to a sum.
    """
    headings, *rows = tables.totals(count, [by]) if by else tables.hits(count)
    notes = left_out(index, count)
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"and {len(notes) - _MOST_NOTES:,} more, which a workbook lists"]
    text = io.StringIO()
    # Quoted, a name stays one cell even where Excel splits lines at semicolons.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, [*headings, "left out"]))
    for row, note in zip_longest(rows, ["; ".join(notes)] if notes else []):
        writer.writerow(map(_cell, [*(row or [""] * len(headings)), note or ""]))
    yield name, codecs.BOM_UTF8 + to_utf8(text.getvalue())  # the mark tells Excel that it is UTF-8


def _cell(value: str | int | float) -> str | int | float:
    return f"'{value}" if isinstance(value, str) and _NOT_TEXT.match(value) else value
