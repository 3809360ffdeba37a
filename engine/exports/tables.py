"""A count as rows of cells, each table with its headings first. CSV and the workbook share them."""

from collections.abc import Iterator, Sequence

from ridgefind.engine.takeoff.count import Count, Split

Row = Sequence[str | int | float]

_SIDES = ("left", "top", "right", "bottom")
_MARKS = {True: "right", False: "wrong", None: ""}


def hits(count: Count, review: bool = False) -> Iterator[Row]:
    """A row for each counted hit or, with `review`, for each of the review band."""
    pose = "angle", "scale", "mirrored"
    yield (
        "symbol",
        "rank",
        "file",
        "page",
        *_SIDES,
        *pose,
        "score",
        "status",
        "text",
        "area",
        "mark",
    )
    for name, result in count.results.items():
        listed, first = (result.review, len(result.hits) + 1) if review else (result.hits, 1)
        for rank, hit in enumerate(listed, first):
            record = result.record(hit)
            box, mirrored = [round(side, 3) for side in hit.box], "yes" if hit.mirrored else "no"
            row: list[str | int | float] = [name, rank, hit.path, hit.page, *box]
            row += [round(hit.angle, 1), round(hit.scale, 3), mirrored, round(hit.score, 3)]
            yield [
                *row,
                record["status"],
                hit.text or "",
                count.area(hit) or "",
                _MARKS[record["right"]],
            ]


def totals(count: Count, splits: Sequence[Split]) -> Iterator[Row]:
    """A row for each symbol, with a column for each part of each split."""
    parts = [count.totals(split) for split in splits]
    columns = [label for part in parts for label in next(iter(part.values()), ())]
    yield "symbol", "total", *columns, "to review"
    for name, result in count.results.items():
        numbers = [number for part in parts for number in part[name].values()]
        yield name, len(result.hits), *numbers, len(result.review)


def subtotals(count: Count, split: Split) -> Iterator[Row]:
    """A row for each symbol in each part of a split where it has a hit."""
    yield "symbol", split, "total"
    for name, parts in count.totals(split).items():
        yield from ((name, label, number) for label, number in parts.items() if number)


def changes(count: Count) -> Iterator[Row]:
    """A row for each hit that a revision has added, removed or moved."""
    yield "change", "symbol", "file", "page", *_SIDES, "text", *(f"from {side}" for side in _SIDES)
    for kind, symbol, path, page, box, origin, text in count.changes:
        now, before = ([round(side, 3) for side in each or ()] for each in (box, origin))
        yield kind, symbol, path, page, *now, text or "", *before
