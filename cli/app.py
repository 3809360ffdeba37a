"""The `ridgefind` command: gathers the commands, and turns failures into one line and a status."""

import gc
import io
import logging
import os
import sys
from typing import Annotated, Any

import typer

from ridgefind import RidgefindError
from ridgefind.cli.commands import (
    demo,
    discover,
    evaluate,
    indexing,
    interactive,
    library,
    recognition,
    search,
    takeoff,
)
from ridgefind.cli.terminal import Commands, Status, complain, discard, note, progress
from ridgefind.index import watch_upgrades

# More than the imports make: at the default of 700, collecting is much of a short command's time.
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


class _Commands(Commands):
    def invoke(self, ctx: Any) -> None:
        try:
            try:
                super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            discard(sys.stdout)
        except (RidgefindError, OSError) as error:
            complain(error)
            raise typer.Exit(Status.ERROR) from error


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.add_typer(demo.app)
app.add_typer(indexing.app)
app.add_typer(search.app)
app.add_typer(discover.app)
app.add_typer(takeoff.app)
app.add_typer(interactive.app)
app.add_typer(library.app)
app.add_typer(recognition.app)
app.add_typer(evaluate.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"ridgefind {version('ridgefind')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find every occurrence of a symbol in an archive of technical drawings.

    \b
    Example:
      ridgefind index drawings/
      ridgefind search valve.png
    """


def main() -> None:
    """Run the command line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("ridgefind")
    log.setLevel(logging.INFO)
    log.addHandler(_Notes())
    # Commands run their own threads and processes, which these pools would only spin against.
    for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(pool, "1")
    watch_upgrades(progress)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        app(prog_name="ridgefind")
    finally:
        gc.freeze()  # skips the collection at exit
