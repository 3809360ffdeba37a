"""Hits as CSV that Excel opens properly."""

import codecs
import csv
import io
import re
from collections.abc import Iterator

from ridgefind.engine.exports.views import Archive, Rankings, band, to_utf8

_COLUMNS = (
    *("symbol", "rank", "file", "page", "left", "top", "right", "bottom"),
    *("angle", "scale", "mirrored", "score", "status", "text"),
)
# What a spreadsheet would run as a formula, or rewrite as a number or a date: 007, 1E5, 3/4.
_NOT_TEXT = re.compile(r"\s*[=+\-@]|[\t\r\n]|\d[\d\s.,:/%Ee+-]*$")


def files(index: Archive, rankings: Rankings, name: str) -> Iterator[tuple[str, bytes]]:
    """A row for each hit. The byte-order mark tells Excel that the file is UTF-8."""
    text = io.StringIO()
    # Quoted, a name stays one cell even where Excel splits lines at semicolons.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_COLUMNS)
    for symbol, ranking in rankings.items():
        for rank, hit in enumerate(ranking.hits, 1):
            place = _cell(hit.path), hit.page, *hit.box
            pose = round(hit.angle, 1), round(hit.scale, 3), "yes" if hit.mirrored else "no"
            verdict = round(hit.score, 3), band(ranking, hit)
            writer.writerow([_cell(symbol), rank, *place, *pose, *verdict, _cell(hit.text or "")])
    yield name, codecs.BOM_UTF8 + to_utf8(text.getvalue())


def _cell(text: str) -> str:
    return f"'{text}" if _NOT_TEXT.match(text) else text
