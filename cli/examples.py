"""The options that say what to search for, which `search` and `explore` share."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ridgefind import ExampleError, OptionError

if TYPE_CHECKING:
    from ridgefind import Example, Index

PageOption = Annotated[
    int, typer.Option(metavar="N", help="The page that the example is on.", show_default=False)
]
BoxOption = Annotated[
    str | None,
    typer.Option(
        metavar="X0,Y0,X1,Y1",
        help="Cut the example out of that page: pixels, or PDF points, from the top left corner.",
    ),
]
LikeOption = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Another picture of the same symbol.")
]
UnlikeOption = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="A picture of a symbol to tell it from.")
]
SavedOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Run a saved query, with its marks.")
]


def numbers(text: str, count: int | None, form: str) -> tuple[float, ...]:
    """Read `count` numbers with commas between. `form` tells the user what was expected."""
    try:
        values = tuple(map(float, text.split(",")))
    except ValueError:
        values = ()
    if not values or len(values) != (count or len(values)) or not all(map(math.isfinite, values)):
        raise OptionError(f"{text!r} is not {form}")
    return values


def parse_box(text: str) -> tuple[float, float, float, float]:
    """Read a box."""
    x0, y0, x1, y1 = numbers(text, 4, "a box; give left,top,right,bottom")
    return x0, y0, x1, y1


def load_example(index: "Index", path: str, page: int = 1, box: str | None = None) -> "Example":
    """Read an example. A box on a drawing that is offline is cut from the index."""
    from ridgefind import Example

    if box is None:
        return Example.load(path, page)
    if not Path(path).exists() and index.snapshot().find(path, page):
        return index.example(path, page, parse_box(box))
    return Example.load(path, page, parse_box(box))


def load_lessons(paths: Iterable[Path] | None) -> "tuple[Example, ...]":
    """Read the pictures of `--like` or `--unlike`. A bad one would spoil every answer."""
    from ridgefind import Example
    from ridgefind.session import checked_example

    lessons = []
    for path in paths or ():
        try:
            lessons.append(checked_example(Example.load(path)))
        except ExampleError as error:
            raise OptionError(f"{path}: {error}") from error
    return tuple(lessons)
