"""A count as one HTML file that needs no other, and runs no script."""

import base64
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.exports.views import LEFT_OUT, Archive, left_out, thumbnail, to_png, to_utf8
from ridgefind.engine.search.hit import Hit
from ridgefind.engine.takeoff.count import Count, Result, tally

_THUMBNAIL = 112  # pixels: sharp at its printed size, and about 2 KB
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Symbol count</title>
<style>
  body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; max-width: 64rem;
    margin: 2rem auto; padding: 0 1rem; }
  section { border-top: 1px solid #ccd3dc; margin-top: 2rem; }
  header { display: flex; gap: 1.5rem; align-items: center; margin: 1rem 0; }
  header h2, header p { margin: 0; }
  table { border-collapse: collapse; }
  td, th { padding: .25rem 1rem .25rem 0; border-bottom: 1px solid #e4e8ee; text-align: right; }
  td:first-child, th:first-child { text-align: left; overflow-wrap: anywhere; }
  .left-out { background: #fef3c7; padding: .1rem 1rem; margin: 1rem 0; }
  .words td, .words th { text-align: left; }
  h1, h2 { overflow-wrap: anywhere; }
  tfoot { font-weight: 600; }
  figure { display: inline-block; vertical-align: top; width: 116px; margin: 0 8px 12px 0;
    font-size: 12px; overflow-wrap: anywhere; break-inside: avoid; }
  img { width: 112px; height: 112px; object-fit: contain; border: 2px solid #ccd3dc; }
  .hits img { border-color: var(--symbol); }
  .review img { border: 2px dashed #d97706; }
</style>
"""


def is_ours(path: Path) -> bool:
    """Whether a file is such a report."""
    start = _HEAD[: _HEAD.index("<style>")].encode()
    with path.open("rb") as file:
        return file.read(len(start)) == start


def files(index: Archive, count: Count, name: str) -> Iterator[tuple[str, bytes]]:
    """The totals and what has changed, and for each symbol its counts, hits and review band."""
    parts = [_HEAD, f"<h1>{escape(count.name or 'Symbol count')}</h1>"]
    if lines := left_out(index, count):
        items = "".join(f"<li>{escape(line)}" for line in lines)
        parts.append(f'<div class="left-out"><h3>{LEFT_OUT}</h3><ul>{items}</ul></div>')
    if len(count.results) > 1 or count.areas:
        parts.append(_totals(count))
    if count.revisions:
        parts.append(_changes(index, count))
    for result in count.results.values():
        found, doubted, names = tally(result.hits), tally(result.review), count.short_names
        rows = {
            _sheet_name(names, *sheet): (found.get(sheet, 0), doubted.get(sheet, 0))
            for sheet in sorted(found | doubted)
        }
        parts += [
            f'<section style="--symbol: {escape(result.colour)}">',
            f"<header>{_image(result.ranking.example.picture(), 'The example')}",
            f"<div><h2>{escape(result.name)}</h2><p>{_summary(result)}</p></div></header>",
            _table(("Sheet", "Hits", "To review"), rows),
            _gallery(index, count, "hits", "Hits", result.hits),
            _gallery(index, count, "review", "To review, and not counted", result.review),
            "</section>",
        ]
    yield name, to_utf8("\n".join(parts))


def _totals(count: Count) -> str:
    areas = count.totals("area") if count.has_areas else {name: {} for name in count.results}
    rows = {
        name: (len(each.hits), *areas[name].values(), len(each.review))
        for name, each in count.results.items()
    }
    return _table(("Symbol", "Hits", *next(iter(areas.values()), ()), "To review"), rows)


def _changes(index: Archive, count: Count) -> str:
    rows = "".join(
        f"<tr><td>{kind}<td>{escape(symbol)}<td>{escape(text or '')}"
        f"<td>{escape(_sheet_name(count.short_names, path, page))}"
        f"<td>{_image(thumbnail(index, (path, page, box), _THUMBNAIL), '')}"
        for kind, symbol, path, page, box, _, text in count.changes
    )
    headings = "<tr><th>Change<th>Symbol<th>Tag<th>Sheet<th>Now"
    table = f'<table class="words">{headings}{rows}</table>' if rows else "<p>None.</p>"
    return f"<section><h2>Changes since the last revision</h2>{table}</section>"


def _summary(result: Result) -> str:
    found, verdicts = len(result.hits), list(result.verdicts.values())
    if result.ranking.top is not None:
        return f"The {found:,} best matches, however weak. <b>This is not a count.</b>"
    marks = f" Marked right: {verdicts.count(True)}. Marked wrong: {verdicts.count(False)}."
    total = f"Found: <b>{found:,}</b>, at a threshold of {result.ranking.threshold:.2f}."
    return total + (marks if verdicts else "")


def _sheet_name(names: Mapping[str, str], path: str, page: int) -> str:
    return f"{names[path]}, page\N{NO-BREAK SPACE}{page}"


def _table(headings: Sequence[str], rows: Mapping[str, Sequence[int]]) -> str:
    def row(name: str, numbers: Iterable[int]) -> str:
        return f"<tr><td>{escape(name)}{''.join(f'<td>{number:,}' for number in numbers)}\n"

    total = row("Total", (sum(each[n] for each in rows.values()) for n in range(len(headings) - 1)))
    head, body = "<th>".join(map(escape, headings)), "".join(map(row, rows, rows.values()))
    return f"<table><thead><tr><th>{head}<tbody>{body}<tfoot>{total}</table>"


def _gallery(index: Archive, count: Count, kind: str, title: str, hits: list[Hit]) -> str:
    figures = "\n".join(
        f"<figure>{_image(thumbnail(index, hit.spot, _THUMBNAIL), '')}<figcaption>"
        f"<b>{hit.score:.2f}</b> {escape(hit.text or '')}<br>"
        f"{escape(_sheet_name(count.short_names, hit.path, hit.page))}"
        f"<br>{escape(count.area(hit) or '')}</figcaption></figure>"
        for hit in hits
    )
    return f'<h3>{title}</h3><div class="{kind}">{figures or "None."}</div>'


def _image(picture: Bytes, alt: str) -> str:
    data = base64.b64encode(to_png(picture)).decode()
    return f'<img alt="{alt}" src="data:image/png;base64,{data}">'
