"""`discover`: list the symbols that repeat."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ridgefind.cli.exporting import note_left_out
from ridgefind.cli.filters import (
    AreaOption,
    PagesOption,
    PathsOption,
    SkipAreasOption,
    SkipPathsOption,
    place_filters,
)
from ridgefind.cli.terminal import (
    JsonOption,
    ShardsOption,
    Status,
    counted,
    note,
    option,
    print_rows,
    progress,
    write_json,
)

if TYPE_CHECKING:
    from ridgefind.discovery import Group

app = typer.Typer()

_TAGS = 3  # of a group's commonest, that are listed


@app.command()
def discover(
    index: ShardsOption = None,
    examples: Annotated[
        Path | None, option("--examples", "DIR", "Write each group's example to a new folder.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", help="Look for at most N groups.")] = 120,
    as_json: JsonOption = False,
    paths: PathsOption = None,
    skip_paths: SkipPathsOption = None,
    pages: PagesOption = None,
    area: AreaOption = None,
    skip_areas: SkipAreasOption = None,
) -> None:
    """List the symbols that repeat, with no example, the likeliest first.

    \b
    Example:
      ridgefind discover
      ridgefind discover --path 'level-*' --examples found
    """
    from ridgefind import Index, discovery

    filters = place_filters(paths, skip_paths, pages, area, skip_areas)
    if examples:
        discovery.check_folder(examples)
    with Index(*index or ()) as archive:
        if not archive.sheets():
            note("The index is empty; add drawings to it with `ridgefind index`.")
            raise typer.Exit(Status.NO_HIT)
        with progress("Discovering symbols") as update:
            groups = discovery.discover(archive, filters, limit=limit, progress=update)
        if examples and groups:
            discovery.write_examples(groups, examples)
        if as_json:
            _write_instances(groups)
        else:
            show_groups(groups)
        if not groups:
            note("No symbol repeats on the sheets that were searched.")
        elif not as_json:
            spots = sum(group.count for group in groups)
            note(f"{counted(len(groups), 'symbol')}, at {counted(spots, 'spot')}")
        if len(groups) == limit:
            note(f"There may be more than these {limit:,}; raise --limit to look for them.")
        if examples and groups:
            note(f"Wrote the examples to {examples}; `ridgefind search` counts that folder.")
        note_left_out(archive)
    raise typer.Exit(Status.SUCCESS if groups else Status.NO_HIT)


def show_groups(groups: "Sequence[Group]") -> None:
    """Print each group's picture, if on a terminal, and then a table of them."""
    from ridgefind.cli.thumbnails import Thumbnail, show_thumbnails

    pictures = (Thumbnail(g.example.picture(), [g.name, f"× {g.count:,}"]) for g in groups)
    show_thumbnails(pictures, rows=len(groups))
    rows = []
    for number, group in enumerate(groups, 1):
        (path, page), _ = max(group.sheets.items(), key=lambda each: each[1])
        tags = ", ".join(list(group.tags)[:_TAGS])
        rows.append((number, group.count, len(group.sheets), f"{path}, page {page}", tags))
    print_rows((">group", ">count", ">sheets", "most on", "tags"), rows)
    sys.stdout.flush()


def _write_instances(groups: "Sequence[Group]") -> None:
    fields = "path", "page", "box", "page_size", "angle", "scale", "mirrored", "score", "text"
    for number, group in enumerate(groups, 1):
        write_json(
            {"group": number} | {field: getattr(hit, field) for field in fields}
            for hit in group.hits
        )
