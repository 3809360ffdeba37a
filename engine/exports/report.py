"""Hits as one HTML file that needs no other, and runs no script."""

import base64
from collections.abc import Iterator, Sequence
from html import escape

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.exports.views import (
    Archive,
    Rankings,
    short_names,
    tally,
    thumbnail,
    to_png,
    to_utf8,
)
from ridgefind.engine.search.hit import Hit
from ridgefind.engine.search.ranking import Ranking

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
  tfoot { font-weight: 600; }
  figure { display: inline-block; vertical-align: top; width: 116px; margin: 0 8px 12px 0;
    font-size: 12px; overflow-wrap: anywhere; break-inside: avoid; }
  img { width: 112px; height: 112px; object-fit: contain; border: 2px solid #ccd3dc; }
  .hits img { border-color: #15803d; }
  .review img { border-color: #d97706; }
</style>
<h1>Symbol count</h1>
"""


def files(index: Archive, rankings: Rankings, name: str) -> Iterator[tuple[str, bytes]]:
    """For each symbol: the example, the counts by sheet, the hits and the review band."""
    names = short_names({hit.path for each in rankings.values() for hit in each.candidates})
    parts = [_HEAD]
    if len(rankings) > 1:
        rows = [(symbol, len(each.hits), len(_doubtful(each))) for symbol, each in rankings.items()]
        parts.append(_table(("Symbol", "Hits", "To review"), rows))
    for symbol, ranking in rankings.items():
        hits, review = ranking.hits, _doubtful(ranking)
        found, doubted = tally(hits), tally(review)
        counts = [
            (_sheet_name(names, *sheet), found.get(sheet, 0), doubted.get(sheet, 0))
            for sheet in sorted(found | doubted)
        ]
        parts += [
            f"<section><header>{_image(ranking.example.picture(), 'The example')}",
            f"<div><h2>{escape(symbol)}</h2><p>{_summary(ranking)}</p></div></header>",
            _table(("Sheet", "Hits", "To review"), counts),
            _gallery(index, names, "hits", "Hits", hits),
            _gallery(index, names, "review", "To review, and not counted", review),
            "</section>",
        ]
    yield name, to_utf8("\n".join(parts))


def _doubtful(ranking: Ranking) -> list[Hit]:
    return ranking.review if ranking.top is None else []


def _summary(ranking: Ranking) -> str:
    if ranking.top is not None:
        return f"The {len(ranking.hits):,} best matches, however weak. <b>This is not a count.</b>"
    marks = f" Marked right: {len(ranking.right)}. Marked wrong: {len(ranking.wrong)}."
    count = f"Found: <b>{len(ranking.hits):,}</b>, at a threshold of {ranking.threshold:.2f}."
    return count + (marks if ranking.right or ranking.wrong else "")


def _sheet_name(names: dict[str, str], path: str, page: int) -> str:
    return f"{names[path]}, page\N{NO-BREAK SPACE}{page}"


def _table(headings: Sequence[str], rows: Sequence[tuple[str, int, int]]) -> str:
    def row(name: str, hits: int, review: int) -> str:
        return f"<tr><td>{escape(name)}<td>{hits:,}<td>{review:,}\n"

    total = row("Total", sum(each[1] for each in rows), sum(each[2] for each in rows))
    body = "".join(row(*each) for each in rows)
    return f"<table><thead><tr><th>{'<th>'.join(headings)}<tbody>{body}<tfoot>{total}</table>"


def _gallery(index: Archive, names: dict[str, str], kind: str, title: str, hits: list[Hit]) -> str:
    figures = "\n".join(
        f"<figure>{_image(thumbnail(index, hit.spot, _THUMBNAIL), '')}<figcaption>"
        f"<b>{hit.score:.2f}</b> {escape(hit.text or '')}<br>"
        f"{escape(_sheet_name(names, hit.path, hit.page))}</figcaption></figure>"
        for hit in hits
    )
    return f'<h3>{title}</h3><div class="{kind}">{figures or "None."}</div>'


def _image(picture: Bytes, alt: str) -> str:
    data = base64.b64encode(to_png(picture)).decode()
    return f'<img alt="{alt}" src="data:image/png;base64,{data}">'
