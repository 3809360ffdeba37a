"""The options that say where to look, which `search` and `discover` share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from ridgefind import OptionError
from ridgefind.cli.examples import parse_box
from ridgefind.cli.terminal import option

if TYPE_CHECKING:
    from ridgefind import Filters

PathsOption = Annotated[
    list[str] | None, option("--path", "GLOB", "Search only these files or folders.")
]
SkipPathsOption = Annotated[list[str] | None, option("--skip-path", "GLOB", "Leave these out.")]
PagesOption = Annotated[list[str] | None, option("--pages", "1,3-5", "Search only these pages.")]
AreaOption = Annotated[
    str | None, option("--area", "X0,Y0,X1,Y1", "Search only here, in fractions of the page.")
]
SkipAreasOption = Annotated[
    list[str] | None, option("--skip-area", "X0,Y0,X1,Y1", "Leave out a legend or title block.")
]

_LAST_PAGE = 10_000  # no drawing has more


def place_filters(
    paths: list[str] | None,
    skip_paths: list[str] | None,
    pages: list[str] | None,
    area: str | None,
    skip_areas: list[str] | None,
) -> "Filters":
    """The filters that those options ask for."""
    from ridgefind import Filters

    return Filters(
        paths=tuple(paths or ()),
        skip_paths=tuple(skip_paths or ()),
        pages=_parse_pages(",".join(pages)) if pages else None,
        area=parse_box(area) if area else None,
        skip_areas=tuple(map(parse_box, skip_areas or ())),
    )


def _parse_pages(text: str) -> Sequence[int]:
    pages: set[int] = set()
    for part in text.split(","):
        first, dash, last = (each.strip() for each in part.partition("-"))
        last = (last or str(_LAST_PAGE)) if dash else first
        if not (first.isdecimal() and last.isdecimal() and 1 <= int(first) <= int(last)):
            raise OptionError(f"{text!r} is not a list of pages, such as 1,3-5,9-")
        pages.update(range(int(first), min(int(last), _LAST_PAGE) + 1))
    return sorted(pages)
