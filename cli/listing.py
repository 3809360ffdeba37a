"""Print one symbol's result: as JSON lines, as plain text in a pipe, or as pictures and a table."""

import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from ridgefind import Hit, Index, Ranking
from ridgefind.cli.terminal import counted, note, print_rows, write_json
from ridgefind.exports import tally, thumbnail
from ridgefind.takeoff import Count, Result
from ridgefind.text import TextHit

SCREENFUL = 20  # the rows that a terminal gets, unless it asks for all
_BOX_STEPS = 500  # a printed box is exact to one part in so many of the page, in any unit
_LETTERS = {
    True: "; its letters must match (--no-letters ignores them)",
    False: "; its letters are ignored (--letters makes them match)",
}


@dataclass(frozen=True)
class Listing:
    """The output options of one `search`."""

    index: Index
    as_json: bool = False
    everything: bool = False
    count: bool = False
    review: bool = False
    explain: bool = False
    by_text: bool = False
    fold: str | None = None

    def show(self, query: str, result: Result) -> None:
        """Print the answer to one query."""
        hits = result.hits
        if self.by_text:
            from ridgefind.cli.text import show_tag_totals

            show_tag_totals(query, hits, self.fold, self.as_json)
        elif self.count:
            self._show_counts(query, result)
        elif self.as_json:
            listed = hits + result.review if self.review else hits
            write_json(self._record(query, result, *each) for each in enumerate(listed, 1))
        else:
            self._show_hits(query, result)
        if not self.as_json or not hits:
            sys.stdout.flush()
            note(f"{query}: {self._summary(result, hits)}")
        if sys.stdout.isatty() and not self.as_json:
            print()

    def _record(self, query: str, result: Result, rank: int, hit: Hit) -> dict[str, object]:
        record = {"query": query, "rank": rank} | result.record(hit)
        if self.explain:
            record |= {"measures": dict(hit.measures), "weights": dict(result.ranking.weights)}
        return record

    def _show_counts(self, query: str, result: Result) -> None:
        found, doubted = tally(result.hits), tally(result.review)
        sheets = sorted(found | doubted) if self.review else list(found)
        rows = [(*sheet, found.get(sheet, 0), doubted.get(sheet, 0)) for sheet in sheets]
        if self.as_json:
            keys = "query", "path", "page", "count", "review"
            write_json(dict(zip(keys, (query, *row), strict=True)) for row in rows)
            return
        in_file = dict.fromkeys((path for path, _ in sheets), 0)
        for (path, _), count in found.items():
            in_file[path] += count
        lines = [(path, page, hits, review, in_file[path]) for path, page, hits, review in rows]
        print_rows(("file", ">page", ">hits", ">to review", ">hits in file"), lines, query)

    def show_hits(self, query: str, ranking: Ranking) -> None:
        """Print a ranking's hits for a person to read, with no summary."""
        self._show_hits(query, Count.of({query: ranking}).results[query])

    def _show_hits(self, query: str, result: Result) -> None:
        hits, on_terminal = result.hits, sys.stdout.isatty()
        whole = self.everything or result.ranking.top is not None or not on_terminal
        listed = hits if whole else hits[:SCREENFUL]
        ranked = list(enumerate(listed, 1))
        if self.review:
            ranked += enumerate(result.review, len(hits) + 1)
        if on_terminal and not ranked:
            ranked = list(enumerate(result.misses(), 1))
            if ranked:
                print("No hit. The nearest misses:")
        if on_terminal:
            self._show_pictures(result, ranked)
        headings = [">rank", ">score", "file", ">page", "box", ">angle", ">scale", "text"]
        rows = [_row(result, *each) for each in ranked]
        if self.explain:
            _print_explained(query, result, headings, rows, [hit for _, hit in ranked])
        else:
            print_rows(headings, rows, query)
        if len(listed) < len(hits):
            print(f"… and {len(hits) - len(listed):,} more, which --all lists.")

    def _show_pictures(self, result: Result, ranked: list[tuple[int, Hit]]) -> None:
        from ridgefind.cli.thumbnails import COLUMNS, Thumbnail, show_thumbnails

        example = Thumbnail(result.ranking.symbol(), ["example"])
        found = (
            Thumbnail(
                thumbnail(self.index, hit.spot),
                [f"{rank}  {hit.score:.2f}  {hit.text or ''}"[:COLUMNS]],
            )
            for rank, hit in ranked
        )
        show_thumbnails(chain([example], found))

    def _summary(self, result: Result, hits: list[Hit]) -> str:
        if result.ranking.top is not None and hits:
            return f"the best {len(hits):,}, however weak; leave out --top for a count"
        summary = f"{counted(len(hits), 'hit')} on {counted(len(tally(hits)), 'sheet')}"
        if not hits:
            summary = "no hit"
            for miss in result.misses(1):
                place = f"{miss.path}, page {miss.page}, box {box_text(miss)}"
                summary += f"; the nearest miss scores {miss.score:.2f} ({place})"
        if doubtful := len(result.review):
            summary += f"; {doubtful:,} to review" + ("" if self.review else " (--review)")
        if (letters := result.ranking.letters) is not None:
            summary += _LETTERS[letters]
        return summary


def box_text(hit: Hit | TextHit) -> str:
    """A box as `--box` takes it."""
    digits = max(0, math.ceil(math.log10(_BOX_STEPS / max(hit.page_size))))
    return ",".join(f"{side:.{digits}f}" for side in hit.box)


def _row(result: Result, rank: int, hit: Hit) -> list[object]:
    kind = result.status(hit)
    standing = rank if kind == "hit" else f"{kind} {rank}", f"{hit.score:.2f}"
    pose = f"{'mirror ' * hit.mirrored}{round(hit.angle) % 360}", f"{hit.scale:.2f}"
    return [*standing, hit.path, hit.page, box_text(hit), *pose, hit.text or ""]


def _print_explained(
    query: str, result: Result, headings: list[str], rows: list[list[object]], hits: list[Hit]
) -> None:
    """The measures as further columns or, since no terminal is so wide, as a second table."""
    weights = {name: f"{weight:.2f}" for name, weight in result.ranking.weights.items()}
    scores = [
        [f"{hit.measures[name]:.2f}" if hit.measures else "" for name in weights] for hit in hits
    ]
    pairs = list(zip(rows, scores, strict=True))
    if not sys.stdout.isatty():
        more = [f"{name} ×{weight}" for name, weight in weights.items()]
        print_rows(headings + more, [[*row, *each] for row, each in pairs], query)
    elif pairs:
        print_rows(headings, rows, query)
        print()
        lines: list[Iterable[object]] = [
            ["weight", *weights.values()],
            *([row[0], *each] for row, each in pairs),
        ]
        print_rows([f">{name}" for name in ("rank", *weights)], lines, query)
