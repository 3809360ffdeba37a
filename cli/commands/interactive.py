"""`explore` and `serve`: see a search and steer it."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from ridgefind import ExampleError, OptionError
from ridgefind.cli.examples import (
    BoxOption,
    LikeOption,
    PageOption,
    SavedOption,
    UnlikeOption,
    load_example,
    load_lessons,
)
from ridgefind.cli.terminal import SchedulerOption, ShardsOption, option

app = typer.Typer()


@app.command()
def explore(
    example: Annotated[
        str | None, typer.Argument(metavar="EXAMPLE", help="A picture, or a drawing with --box.")
    ] = None,
    index: ShardsOption = None,
    page: PageOption = 1,
    box: BoxOption = None,
    like: LikeOption = None,
    unlike: UnlikeOption = None,
    saved: SavedOption = None,
    text: Annotated[
        str | None,
        option("--text", "GLOB", "Show the labels that match, or keep the hits whose tag does."),
    ] = None,
) -> None:
    """See the hits of a search or a take-off in the terminal, correct them, and export them.

    Press ? for the keys.

    \b
    Example:
      ridgefind explore valve.png
      ridgefind explore --saved "Block A"
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise OptionError("explore needs a terminal; use search or serve instead")
    if saved is not None and (example is not None or text is not None):
        raise OptionError("--saved does not go with an example or --text")
    if example is None and (box or like or unlike):
        raise OptionError("--box, --like and --unlike need an example")
    from ridgefind import Filters, Index
    from ridgefind.cli.explore import explorer
    from ridgefind.session import Query, Session

    filters = Filters(text=text)
    with Index(*index or ()) as archive:
        archive.snapshot()
        session = Session(archive)
        if saved is not None:
            session.open(saved)
        elif example is not None:
            lessons = load_lessons(like), load_lessons(unlike)
            try:
                symbol = load_example(archive, example, page, box)
                session.search(Query(Path(example).stem, symbol, *lessons, filters))
            except ExampleError as error:
                raise OptionError(f"{example}: {error}") from error
        explorer.explore(session, text)


@app.command()
def serve(
    index: ShardsOption = None,
    scheduler: SchedulerOption = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The port; 0 takes any free one.")
    ] = 8765,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="Where to listen. Whoever can reach it sees every drawing."
        ),
    ] = "127.0.0.1",
    open_browser: Annotated[bool, typer.Option("--open", help="Open it in a browser.")] = False,
) -> None:
    """Do a take-off in a web page: box symbols or a legend, check the hits, and export.

    \b
    Example:
      ridgefind serve --open
    """
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise OptionError("serve needs the web extra: pip install 'ridgefind[web]'")
    from ridgefind import Index
    from ridgefind.cli.web import server

    with Index(*index or (), scheduler=scheduler) as archive:
        archive.snapshot()
        server.serve(archive, host, port, open_browser)
