"""The manners that all commands share. Nothing here loads rich until it is needed.

Results go to standard output, and everything else to standard error. The consoles read no markup,
and any text from a file passes through `shown` before it is printed.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO, TypeVar

import typer
from typer.core import TyperGroup, TyperOption

from ridgefind import DrawingError, ExampleError, OptionError

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

T = TypeVar("T")

IndexOption = Annotated[
    Path | None,
    typer.Option(
        "--index",
        metavar="DIR",
        help="The index. The default is $RIDGEFIND_INDEX, or else .ridgefind.",
    ),
]
ShardsOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--index",
        metavar="DIR",
        help="The index; repeat it for shards. The default is $RIDGEFIND_INDEX, or .ridgefind.",
    ),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Search each shard on this Dask scheduler's workers."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Write one JSON object a line.")]

# Control codes, line and direction overrides, and the stand-ins for bytes that are not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PIPE_WIDTH = 100_000  # so that no line is folded in a pipe
_LONGEST_TABLE = 500  # rich needs a second for so many rows, so more are printed plain


class Status(IntEnum):
    """The exit statuses."""

    SUCCESS = 0
    NO_HIT = 1
    ERROR = 2
    SKIPPED_FILES = 3


class Commands(TyperGroup):
    """Commands that refuse an option with one value if it is repeated, and so drop no value."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None and not isinstance(command, TyperGroup):
            trial = command.context_class(command, parent=ctx, resilient_parsing=True)
            given = command.make_parser(trial).parse_args(list(rest))[2]
            for each in given:
                is_single = isinstance(each, TyperOption) and not (each.multiple or each.is_flag)
                if is_single and given.count(each) > 1 and not ctx.resilient_parsing:
                    raise OptionError(f"{each.opts[0]} takes one value; give it once")
        return name, command, rest


def option(flag: str, metavar: str | None, text: str) -> typer.models.OptionInfo:
    """An option whose help does not show its default."""
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


def shown(text: object) -> str:
    """A name or a message as one line that a terminal prints and does not obey."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1].replace("udc", "x"), str(text))


def counted(number: int, noun: str) -> str:
    """Such as '1 sheet' or '1,200 sheets'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def note(message: object) -> None:
    """Say one line on standard error."""
    try:
        print(shown(message), file=sys.stderr, flush=True)
    except BrokenPipeError:
        discard(sys.stderr)


def complain(message: object) -> None:
    """Report a failure in one line on standard error."""
    note(f"ridgefind: {message}")


def discard(stream: TextIO) -> None:
    """Send the rest of an output nowhere: its reader has seen enough, as `head` does."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def write_json(records: Iterable[Mapping[str, object]]) -> None:
    """Write one JSON object a line to standard output."""
    sys.stdout.write("".join([json.dumps(record) + "\n" for record in records]))
    sys.stdout.flush()


@cache
def console(stderr: bool = False) -> "Console":
    """The rich console for standard output, or for standard error."""
    from rich.console import Console

    class Plain(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit with the status that means "no hit"

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Plain(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def table(*headings: str, rows: Iterable[Iterable[object]]) -> "Table":
    """A table to give to `console().print`. A heading that starts with '>' is aligned right."""
    from rich.table import Table

    grid = Table(box=None, pad_edge=False, header_style="bold")
    for heading in headings:
        right = heading.startswith(">")
        name = shown(heading.removeprefix(">"))
        grid.add_column(name, justify="right" if right else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(shown, row))
    return grid


def print_rows(
    headings: Sequence[str], rows: Sequence[Iterable[object]], query: str | None = None
) -> None:
    """A table on a terminal. In a pipe, tabs between the fields, and any `query` first."""
    if not rows:
        return
    if sys.stdout.isatty() and len(rows) <= _LONGEST_TABLE:
        console().print(table(*headings, rows=rows))
        return
    lines = [("query", *(each.removeprefix(">") for each in headings))]
    lines += [(str(query), *map(str, row)) for row in rows]
    first = int(query is None)
    sys.stdout.write("".join("\t".join(map(shown, line[first:])) + "\n" for line in lines))


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int | None], None]]:
    """A bar on standard error, if that is a terminal. Yields `update(done, total)`."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress as bars

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(shown(description), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def answer_each(examples: Iterable[T], answer: Callable[[T], bool]) -> Status:
    """Call `answer`, which says whether it had a hit, on each example. A bad one stops no other."""
    failed = found = False
    for example in examples:
        try:
            found |= answer(example)
        except (ExampleError, DrawingError) as error:
            complain(f"{example}: {error}")
            failed = True
    if failed:
        return Status.ERROR
    return Status.SUCCESS if found else Status.NO_HIT
