"""`demo`: something to try it on."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ridgefind.cli.terminal import console, counted, progress, shown, table

app = typer.Typer()

_FIRST = "globe-valve"
_SUGGESTIONS = {
    "search examples/diode.png --html diodes.html": "find a symbol, and write a report",
    "explore examples/resistor.png": "correct the ranking in the terminal",
    "serve --open": "drag a box round a symbol in a browser",
}


@app.command()
def demo(
    folder: Annotated[
        Path, typer.Argument(help="Where to put the files. If it is in use, a number is added.")
    ] = Path("ridgefind-demo"),
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Draw other sheets.")] = 0,
) -> None:
    """Draw some schematics and a building plan, search them, and leave them to play with.

    \b
    Example:
      ridgefind demo
    """
    from ridgefind import Index
    from ridgefind.cli.commands.discover import show_groups
    from ridgefind.cli.listing import Listing
    from ridgefind.demo import write_demo
    from ridgefind.discovery import discover
    from ridgefind.session import example_files

    made = write_demo(folder, seed)
    with Index(made.folder / ".ridgefind") as index:
        with progress("Indexing sheets") as update:
            report = index.add(made.folder / "sheets", progress=update)
        print(shown(f"Drew {counted(report.sheets, 'sheet')} in {made.folder}, and indexed them."))
        examples = {path.stem: path for path in example_files(made.folder / "examples")}

        print(f"\nThe five best matches of examples/{_FIRST}.png:\n", flush=True)
        Listing(index).show_hits(_FIRST, index.search(examples[_FIRST], top=5))

        print(
            "\nEvery symbol in examples/, counted on all the sheets:\n",
            flush=True,
        )
        rows = [
            (name, len(ranking.hits), sum(each.name == name for each in made.placements))
            for name, ranking in index.count(examples).items()
        ]
        console().print(table("symbol", ">found", ">drawn", rows=rows))

        print("\nThe symbols that repeat most, discovered with no example:\n", flush=True)
        with progress("Discovering symbols") as update:
            groups = discover(index, limit=8, progress=update)
        show_groups(groups)
    print(f"\nNow try:\n\n  cd {shown(shlex.quote(str(made.folder)))}")
    for command, purpose in _SUGGESTIONS.items():
        print(f"  ridgefind {command:45} # {purpose}")
