"""Print a ranking: as JSON lines, as plain text in a pipe, or as pictures and a table."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from ridgefind import Hit, Index, Ranking
from ridgefind.cli.terminal import console, counted, note, shown, table, write_json
from ridgefind.exports import band, tally, thumbnail

_SCREENFUL = 20  # the rows that a terminal gets, unless it asks for all
_BOX_STEPS = 500  # a printed box is exact to one part in so many of the page, in any unit
_LONGEST_TABLE = 500  # rich needs a second for so many rows, so more are printed plain


@dataclass(frozen=True)
class Listing:
    """The output options of one `search`."""

    index: Index
    as_json: bool = False
    everything: bool = False
    count: bool = False
    review: bool = False
    explain: bool = False

    def show(self, query: str, ranking: Ranking) -> None:
        """Print the answer to one query."""
        hits = ranking.hits
        if self.count:
            self._show_counts(query, ranking)
        elif self.as_json:
            listed = hits + ranking.review if self.review else hits
            write_json(self._record(query, ranking, *each) for each in enumerate(listed, 1))
        else:
            self.show_hits(query, ranking)
        if not self.as_json or not hits:
            sys.stdout.flush()
            note(f"{query}: {self._summary(ranking, hits)}")
        if sys.stdout.isatty() and not self.as_json:
            print()

    def _record(self, query: str, ranking: Ranking, rank: int, hit: Hit) -> dict[str, object]:
        record = {
            "query": query,
            "rank": rank,
            "score": hit.score,
            "path": hit.path,
            "page": hit.page,
            "box": hit.box,
            "page_size": hit.page_size,
            "angle": hit.angle,
            "scale": hit.scale,
            "mirrored": hit.mirrored,
            "text": hit.text,
            "status": band(ranking, hit),
        }
        if self.explain:
            record |= {"measures": dict(hit.measures), "weights": dict(ranking.weights)}
        return record

    def _show_counts(self, query: str, ranking: Ranking) -> None:
        found, doubted = tally(ranking.hits), tally(ranking.review)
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
        _print_rows(query, ("file", ">page", ">hits", ">to review", ">hits in file"), lines)

    def show_hits(self, query: str, ranking: Ranking) -> None:
        """Print the hits for a person to read."""
        hits, on_terminal = ranking.hits, sys.stdout.isatty()
        whole = self.everything or ranking.top is not None or not on_terminal
        listed = hits if whole else hits[:_SCREENFUL]
        ranked = list(enumerate(listed, 1))
        if self.review:
            ranked += enumerate(ranking.review, len(hits) + 1)
        if on_terminal and not ranked:
            ranked = list(enumerate(ranking.misses(), 1))
            if ranked:
                print("No hit. The nearest misses:")
        if on_terminal:
            self._show_pictures(ranking, ranked)
        headings = [">rank", ">score", "file", ">page", "box", ">angle", ">scale", "text"]
        rows = [_row(ranking, *each) for each in ranked]
        if self.explain:
            _print_explained(query, ranking, headings, rows, [hit for _, hit in ranked])
        else:
            _print_rows(query, headings, rows)
        if len(listed) < len(hits):
            print(f"… and {len(hits) - len(listed):,} more, which --all lists.")

    def _show_pictures(self, ranking: Ranking, ranked: list[tuple[int, Hit]]) -> None:
        from ridgefind.cli.thumbnails import COLUMNS, Thumbnail, show_thumbnails

        example = Thumbnail(ranking.example.picture(), ["example"])
        found = (
            Thumbnail(
                thumbnail(self.index, hit.spot),
                [f"{rank}  {hit.score:.2f}  {hit.text or ''}"[:COLUMNS]],
            )
            for rank, hit in ranked
        )
        show_thumbnails(chain([example], found))

    def _summary(self, ranking: Ranking, hits: list[Hit]) -> str:
        if ranking.top is not None and hits:
            return f"the best {len(hits):,}, however weak; leave out --top for a count"
        summary = f"{counted(len(hits), 'hit')} on {counted(len(tally(hits)), 'sheet')}"
        if not hits:
            summary = "no hit"
            for miss in ranking.misses(1):
                place = f"{miss.path}, page {miss.page}, box {_box(miss)}"
                summary += f"; the nearest miss scores {miss.score:.2f} ({place})"
        if doubtful := len(ranking.review):
            summary += f"; {doubtful:,} to review" + ("" if self.review else " (--review)")
        return summary


def _box(hit: Hit) -> str:
    digits = max(0, math.ceil(math.log10(_BOX_STEPS / max(hit.page_size))))
    return ",".join(f"{side:.{digits}f}" for side in hit.box)


def _row(ranking: Ranking, rank: int, hit: Hit) -> list[object]:
    kind = band(ranking, hit)
    standing = rank if kind == "hit" else f"{kind} {rank}", f"{hit.score:.2f}"
    pose = f"{'mirror ' * hit.mirrored}{round(hit.angle) % 360}", f"{hit.scale:.2f}"
    return [*standing, hit.path, hit.page, _box(hit), *pose, hit.text or ""]


def _print_explained(
    query: str, ranking: Ranking, headings: list[str], rows: list[list[object]], hits: list[Hit]
) -> None:
    """The measures as further columns or, since no terminal is so wide, as a second table."""
    weights = {name: f"{weight:.2f}" for name, weight in ranking.weights.items()}
    scores = [[f"{hit.measures[name]:.2f}" for name in weights] for hit in hits]
    pairs = list(zip(rows, scores, strict=True))
    if not sys.stdout.isatty():
        more = [f"{name} ×{weight}" for name, weight in weights.items()]
        _print_rows(query, headings + more, [[*row, *each] for row, each in pairs])
    elif pairs:
        _print_rows(query, headings, rows)
        print()
        lines: list[Iterable[object]] = [
            ["weight", *weights.values()],
            *([row[0], *each] for row, each in pairs),
        ]
        _print_rows(query, [f">{name}" for name in ("rank", *weights)], lines)


def _print_rows(query: str, headings: Sequence[str], rows: Sequence[Iterable[object]]) -> None:
    """A table on a terminal. In a pipe, tabs between the fields, and the query first."""
    if not rows:
        return
    if sys.stdout.isatty() and len(rows) <= _LONGEST_TABLE:
        console().print(table(*headings, rows=rows))
        return
    lines = [("query", *(each.removeprefix(">") for each in headings))]
    lines += [(query, *map(str, row)) for row in rows]
    sys.stdout.write("".join("\t".join(map(shown, line)) + "\n" for line in lines))
