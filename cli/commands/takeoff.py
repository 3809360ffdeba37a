"""`takeoff`: rerun, export and look after the saved take-offs."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ridgefind import ExampleError, OptionError, StoreError
from ridgefind.cli.examples import BoxOption, PageOption, load_example, parse_box
from ridgefind.cli.exporting import (
    CocoOption,
    HtmlOption,
    MarkedOption,
    XlsxOption,
    checked_targets,
    note_left_out,
    write_exports,
)
from ridgefind.cli.terminal import (
    Commands,
    JsonOption,
    SchedulerOption,
    ShardsOption,
    Status,
    counted,
    note,
    option,
    print_rows,
    write_json,
)

if TYPE_CHECKING:
    from ridgefind import Index
    from ridgefind.takeoff import Count, NamedSymbol, Split

app = typer.Typer(
    name="takeoff",
    cls=Commands,
    no_args_is_help=True,
    help="""Count a saved set of symbols, with its marks and areas.

    \b
    Example:
      ridgefind takeoff add "Block A" examples/
      ridgefind takeoff run "Block A" --xlsx block-a.xlsx
    """,
)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The take-off's name.")]

_WIDEST = 6  # parts of a split that a terminal shows as columns; more get a row each


@app.command()
def run(
    name: Name,
    index: ShardsOption = None,
    scheduler: SchedulerOption = None,
    by: Annotated[
        Literal["drawing", "sheet", "area", "tag"] | None,
        option("--by", "SPLIT", "Total by drawing (the default), sheet, area or tag."),
    ] = None,
    as_json: JsonOption = False,
    xlsx: XlsxOption = None,
    csv: Annotated[Path | None, option("--csv", "FILE.csv", "Export the totals.")] = None,
    html: HtmlOption = None,
    marked: MarkedOption = None,
    coco: CocoOption = None,
) -> None:
    """Count on the index as it is now, say what revisions have changed, and export."""
    from ridgefind import Index
    from ridgefind.takeoff import Takeoff

    targets = checked_targets(
        {"xlsx": xlsx, "totals": csv, "html": html, "marked": marked, "coco": coco}
    )
    with Index(*index or (), scheduler=scheduler) as archive:
        archive.snapshot()
        count = Takeoff.open(archive, name).count()
        write_exports(archive, count, targets, by)
        _show_totals(count, by or "drawing", as_json)
        _show_changes(count, as_json)
        note(
            f"{name}: {counted(len(count.hits), 'hit')} of {counted(len(count.results), 'symbol')}"
        )
        note_left_out(archive, count)
    raise typer.Exit(Status.SUCCESS if count.hits else Status.NO_HIT)


@app.command()
def add(
    name: Name,
    examples: Annotated[
        list[Path],
        typer.Argument(metavar="EXAMPLE", help="Pictures, drawings, or folders of examples."),
    ],
    index: ShardsOption = None,
    page: PageOption = 1,
    box: BoxOption = None,
    symbol: Annotated[
        str | None, option("--as", "SYMBOL", "The symbol's name, in place of its file's.")
    ] = None,
    legend: Annotated[
        bool, option("--legend", None, "The box holds a legend: add a symbol for each row.")
    ] = False,
) -> None:
    """Add symbols to a take-off, which is made if it is new."""
    from ridgefind import Index
    from ridgefind.takeoff import NamedSymbol, Takeoff

    if legend and (box is None or len(examples) > 1 or symbol):
        raise OptionError("--legend takes one indexed drawing and a --box, and no --as")
    with Index(*index or ()) as archive:
        is_new = name not in Takeoff.names(archive)
        takeoff = Takeoff(archive) if is_new else Takeoff.open(archive, name)
        if legend and box:
            from ridgefind.text import read_legend

            place = examples[0], page, parse_box(box)
            rows = read_legend(archive, *place)
            added = takeoff.add_all([NamedSymbol(row.name, row.example) for row in rows], place)
        else:
            added = takeoff.add_all(_symbols(archive, examples, page, box, symbol))
        if is_new:
            takeoff.save(name)
        count = takeoff.count()
        print_rows(("symbol", ">total"), [(each, len(count.results[each].hits)) for each in added])
        note_left_out(archive, count)


@app.command("list")
def list_all(index: ShardsOption = None, as_json: JsonOption = False) -> None:
    """Name the saved take-offs and queries, with their symbols."""
    from ridgefind import Index
    from ridgefind.takeoff import Takeoff

    with Index(*index or ()) as archive:
        archive.snapshot()
        saved: dict[str, list[str]] = {}
        for name in Takeoff.names(archive):
            try:
                saved[name] = [each.name for each in Takeoff.open(archive, name).plan.symbols]
            except StoreError as error:
                note(f"{name}: {error}")
    if as_json:
        write_json({"name": name, "symbols": symbols} for name, symbols in saved.items())
    else:
        print_rows(("name", "symbols"), [(name, ", ".join(each)) for name, each in saved.items()])
    if not saved:
        note("No take-off is saved. Make one with `ridgefind serve` or `ridgefind takeoff add`.")


@app.command()
def rename(
    name: Name,
    new_name: Annotated[str, typer.Argument(metavar="NEW_NAME")],
    index: ShardsOption = None,
) -> None:
    """Give a take-off another name."""
    from ridgefind import Index
    from ridgefind.takeoff import Takeoff

    with Index(*index or ()) as archive:
        Takeoff.open(archive, name).rename(new_name)


@app.command()
def delete(name: Name, index: ShardsOption = None) -> None:
    """Remove a take-off for good, with its marks and areas."""
    from ridgefind import Index
    from ridgefind.takeoff import Takeoff

    with Index(*index or ()) as archive:
        Takeoff.delete(archive, name)


@app.command()
def revise(
    name: Name,
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The drawing that was counted.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="Its revision, which is indexed.")],
    index: ShardsOption = None,
    page: Annotated[int, option("--page", "N", "The page of the old drawing.")] = 1,
    new_page: Annotated[
        int | None, option("--new-page", "N", "The page of the new one, if that differs.")
    ] = None,
) -> None:
    """Count a sheet in place of another, where the names do not show that it is a revision."""
    from ridgefind import Index
    from ridgefind.takeoff import Takeoff

    with Index(*index or ()) as archive:
        takeoff = Takeoff.open(archive, name)
        takeoff.revise((old, page), (new, new_page or page))
        _show_changes(takeoff.count(), as_json=False)
        note_left_out(archive, takeoff.count())


def _symbols(
    index: "Index", examples: list[Path], page: int, box: str | None, name: str | None
) -> "list[NamedSymbol]":
    from ridgefind.session import example_files
    from ridgefind.takeoff import NamedSymbol

    paths = [
        path for each in examples for path in (example_files(each) if each.is_dir() else [each])
    ]
    if not paths or (name and len(paths) > 1):
        raise OptionError("give one example with --as, or else pictures or folders of pictures")
    symbols = []
    for path in paths:
        try:
            symbols.append(
                NamedSymbol(name or path.stem, load_example(index, str(path), page, box))
            )
        except ExampleError as error:
            raise OptionError(f"{path}: {error}") from error
    return symbols


def _show_totals(count: "Count", by: "Split", as_json: bool) -> None:
    totals = count.totals(by)
    rows = [(name, len(each.hits), len(each.review)) for name, each in count.results.items()]
    parts = list(next(iter(totals.values()), ()))
    if as_json:
        write_json(
            {"symbol": name, "count": total, "review": review, "by": totals[name]}
            for name, total, review in rows
        )
    elif len(parts) <= _WIDEST or not sys.stdout.isatty():
        print_rows(
            ("symbol", ">total", *(f">{part}" for part in parts), ">to review"),
            [(name, total, *totals[name].values(), review) for name, total, review in rows],
        )
    else:
        lines = [(name, *part) for name in totals for part in totals[name].items() if part[1]]
        print_rows(("symbol", by, ">hits"), lines)
        print()
        print_rows(("symbol", ">total", ">to review"), rows)


def _show_changes(count: "Count", as_json: bool) -> None:
    if as_json:
        write_json(each._asdict() for each in count.changes)
    elif count.changes:
        print()
        print_rows(
            ("change", "symbol", "file", ">page", "box", "text"),
            [
                (*each[:4], ",".join(f"{n:.0f}" for n in each.box), each.text or "")
                for each in count.changes
            ],
        )
    for revision in count.revisions:
        kinds = Counter(c.kind for c in count.changes if (c.path, c.page) == revision.new.place)
        summary = ", ".join(f"{kinds[kind]} {kind}" for kind in ("added", "removed", "moved"))
        note(f"{revision.new.path}, page {revision.new.page}, is a revision: {summary}")
