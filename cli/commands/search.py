"""`search`: find a symbol's occurrences."""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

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
    numbers,
    parse_box,
)
from ridgefind.cli.terminal import (
    JsonOption,
    ShardsOption,
    Status,
    answer_each,
    discard,
    note,
)

if TYPE_CHECKING:
    from ridgefind import Example, Filters, Index, Ranking
    from ridgefind.cli.listing import Listing
    from ridgefind.exports import Kind

app = typer.Typer()

T = TypeVar("T")

_AHEAD = 2  # searches that run at once
_LAST_PAGE = 10_000  # no drawing has more
_CLASHES = {
    "--saved": ("an example", "a filter", "--box", "--like or --unlike", "--save"),
    "--save": ("several examples", "a folder of examples"),
    "--top": ("--all", "--count", "--review", "--save", "--saved", "--threshold"),
    "a folder of examples": ("--top", "--box", "--like or --unlike"),
}


def _option(flag: str, metavar: str | None, text: str) -> typer.models.OptionInfo:
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


@app.command()
def search(
    examples: Annotated[
        list[str] | None,
        typer.Argument(metavar="EXAMPLE", help="Pictures, drawings, or a folder of examples."),
    ] = None,
    index: ShardsOption = None,
    page: PageOption = 1,
    box: BoxOption = None,
    like: LikeOption = None,
    unlike: UnlikeOption = None,
    saved: SavedOption = None,
    save: Annotated[str | None, _option("--save", "NAME", "Save the query.")] = None,
    everything: Annotated[
        bool, _option("--all", None, "List every hit, even on a terminal.")
    ] = False,
    top: Annotated[int | None, _option("--top", "K", "List the K best, however weak.")] = None,
    threshold: Annotated[
        float | None, _option("--threshold", "SCORE", "Accept from this score up, not from 0.5.")
    ] = None,
    count: Annotated[bool, _option("--count", None, "Total the hits by file and sheet.")] = False,
    review: Annotated[
        bool, _option("--review", None, "Add what lies just under the threshold.")
    ] = False,
    explain: Annotated[
        bool, _option("--explain", None, "Give each measure's score and weight.")
    ] = False,
    as_json: JsonOption = False,
    paths: Annotated[
        list[str] | None, _option("--path", "GLOB", "Search only these files or folders.")
    ] = None,
    skip_paths: Annotated[
        list[str] | None, _option("--skip-path", "GLOB", "Leave these out.")
    ] = None,
    pages: Annotated[str | None, _option("--pages", "1,3-5", "Search only these pages.")] = None,
    area: Annotated[
        str | None, _option("--area", "X0,Y0,X1,Y1", "Search only here, in fractions of the page.")
    ] = None,
    skip_areas: Annotated[
        list[str] | None,
        _option("--skip-area", "X0,Y0,X1,Y1", "Leave out a legend or title block."),
    ] = None,
    angles: Annotated[
        str | None, _option("--angle", "0,90", "Allow only these angles, in degrees.")
    ] = None,
    angle_tolerance: Annotated[
        float, typer.Option(metavar="DEGREES", help="How far off those angles a hit may be.")
    ] = 5.0,
    scale: Annotated[str | None, _option("--scale", "LOW,HIGH", "Allow only these scales.")] = None,
    mirrored: Annotated[
        bool | None, _option("--mirrored/--not-mirrored", None, "Allow only one or the other.")
    ] = None,
    csv: Annotated[Path | None, _option("--csv", "FILE.csv", "Export a spreadsheet.")] = None,
    html: Annotated[
        Path | None, _option("--html", "FILE.html", "Export a report with pictures.")
    ] = None,
    marked: Annotated[
        Path | None, _option("--marked", "DIR", "Export PDF copies with the hits marked.")
    ] = None,
    coco: Annotated[Path | None, _option("--coco", "FILE.json", "Export a COCO data set.")] = None,
) -> None:
    """Find every occurrence of a symbol.

    A folder of examples is counted in one run, and each spot goes to the example that fits it best.

    \b
    Example:
      ridgefind search valve.png
      ridgefind search plant.pdf --page 3 --box 120,80,150,104 --html valves.html
      ridgefind search examples/ --count --skip-area 0.6,0.85,1,1
    """
    from ridgefind import Filters, Index
    from ridgefind.cli.listing import Listing
    from ridgefind.exports import check_target, export

    filters = Filters(
        paths=paths or (),
        skip_paths=skip_paths or (),
        pages=_parse_pages(pages) if pages else None,
        area=parse_box(area) if area else None,
        skip_areas=tuple(map(parse_box, skip_areas or ())),
        angles=numbers(angles, None, "a list of angles, such as 0,90") if angles else (),
        angle_tolerance=angle_tolerance,
        mirrored=mirrored,
    )
    if scale:
        low, high = numbers(scale, 2, "a range of scales, such as 0.5,2")
        filters = replace(filters, scale=(low, high))
    examples = examples or []
    if not examples and saved is None:
        raise OptionError("give an example to search for, or --saved NAME")
    _refuse_clashes(
        {
            "an example": bool(examples),
            "several examples": len(examples) > 1,
            "a folder of examples": any(Path(each).is_dir() for each in examples),
            "a filter": filters != Filters(),
            "--all": everything,
            "--box": box is not None,
            "--count": count,
            "--like or --unlike": bool(like or unlike),
            "--review": review,
            "--save": save is not None,
            "--saved": saved is not None,
            "--threshold": threshold is not None,
            "--top": top is not None,
        }
    )
    wanted: dict[Kind, Path | None] = {"csv": csv, "html": html, "marked": marked, "coco": coco}
    targets = {kind: target for kind, target in wanted.items() if target}
    for kind, target in targets.items():
        check_target(kind, target)

    with Index(*index or ()) as archive:
        archive.snapshot()  # a missing index is the first thing to hear of
        listing = Listing(archive, as_json, everything, count, review, explain)
        job = _Job(archive, listing, filters, load_lessons(like), load_lessons(unlike))
        job.top, job.threshold, job.save, job.keep = top, threshold, save, bool(targets)
        if saved is not None:
            status = answer_each([saved], job.rerun)
        else:
            found = _ahead(examples, lambda path: job.find(path, page, box))
            status = answer_each(examples, lambda path: job.answer(path, next(found).result()))
        if job.kept:
            for kind, target in targets.items():
                export(archive, job.kept, kind, target)
                note(f"Wrote {target}")
    raise typer.Exit(Status.ERROR if job.failed else status)


@dataclass
class _Job:
    """Answers the examples of one command in turn, and keeps the rankings if they are wanted."""

    index: "Index"
    listing: "Listing"
    filters: "Filters"
    like: "tuple[Example, ...]"
    unlike: "tuple[Example, ...]"
    top: int | None = None
    threshold: float | None = None
    save: str | None = None
    keep: bool = False
    failed: bool = False
    kept: "dict[str, Ranking]" = field(default_factory=dict)

    def find(self, path: str, page: int, box: str | None) -> "Ranking | None":
        """One example's ranking; None for a folder. It prints nothing, so it may run early."""
        from ridgefind.session import Query, Session

        if Path(path).is_dir():
            return None
        example = load_example(self.index, path, page, box)
        if self.save is None:
            return self.index.search(
                example, top=self.top, like=self.like, unlike=self.unlike, filters=self.filters
            )
        session = Session(self.index)
        session.search(Query(self.save, example, self.like, self.unlike, self.filters))
        if self.threshold is not None:
            session.set_threshold(self.threshold)
        session.save(self.save)
        return session.ranking

    def answer(self, path: str, ranking: "Ranking | None") -> bool:
        if ranking is None:
            return self._count_folder(Path(path))
        return self._report(path, self.save or Path(path).stem, ranking)

    def rerun(self, name: str) -> bool:
        from ridgefind.session import Session

        session = Session(self.index)
        session.open(name)
        return self._report(name, name, session.ranking)

    def _count_folder(self, folder: Path) -> bool:
        from ridgefind.session import checked_example, example_files

        paths, loaded = example_files(folder), {}
        if not paths:
            raise ExampleError("it holds no pictures; give a folder with one picture a symbol")

        def load(path: Path) -> bool:
            loaded[str(path)] = checked_example(load_example(self.index, str(path)))
            return True

        self.failed |= answer_each(paths, load) == Status.ERROR
        rankings = self.index.count(loaded, self.filters) if loaded else {}
        found = [self._report(path, Path(path).stem, each) for path, each in rankings.items()]
        return any(found)

    def _report(self, query: str, name: str, ranking: "Ranking") -> bool:
        from ridgefind.session import checked_threshold

        if self.threshold is not None:
            ranking = ranking.at(checked_threshold(self.threshold))
        try:
            self.listing.show(query, ranking)
        except BrokenPipeError:
            if not self.keep:
                raise
            discard(sys.stdout)  # the exports are still wanted
        if self.keep:
            self.kept[query if name in self.kept else name] = ranking
        return bool(ranking.hits)


def _ahead(paths: list[str], find: Callable[[str], T]) -> Iterator[Future[T]]:
    """Each path's search in turn, with the next under way, so that no core waits on Python."""
    pool = ThreadPoolExecutor(_AHEAD)
    started = deque(pool.submit(find, path) for path in paths[:_AHEAD])
    for path in paths[_AHEAD:]:
        started.append(pool.submit(find, path))
        yield started.popleft()
    yield from started


def _refuse_clashes(given: dict[str, bool]) -> None:
    for one, others in _CLASHES.items():
        for other in others:
            if given[one] and given[other]:
                raise OptionError(f"{one} does not go with {other}")


def _parse_pages(text: str) -> Sequence[int]:
    pages: set[int] = set()
    for part in text.split(","):
        first, dash, last = (each.strip() for each in part.partition("-"))
        last = (last or str(_LAST_PAGE)) if dash else first
        if not (first.isdecimal() and last.isdecimal() and 1 <= int(first) <= int(last)):
            raise OptionError(f"{text!r} is not a list of pages, such as 1,3-5,9-")
        pages.update(range(int(first), min(int(last), _LAST_PAGE) + 1))
    return sorted(pages)
