"""`search`: find a symbol's occurrences."""

import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
)
from ridgefind.cli.exporting import (
    CocoOption,
    HtmlOption,
    MarkedOption,
    XlsxOption,
    checked_targets,
    note_left_out,
    write_exports,
)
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
    SchedulerOption,
    ShardsOption,
    Status,
    answer_each,
    discard,
    option,
)

if TYPE_CHECKING:
    from ridgefind import Example, Filters, Index, Ranking
    from ridgefind.cli.listing import Listing
    from ridgefind.takeoff import Count, Result

app = typer.Typer()

_CLASHES = {
    "--saved": ("an example", "a filter", "--box", "--like or --unlike", "--save"),
    "--save": ("several examples", "a folder of examples"),
    "--top": ("--all", "--count", "--review", "--save", "--saved", "--threshold"),
    "a folder of examples": ("--top", "--box", "--like or --unlike"),
    "--text with no example": (
        *("--box", "--like or --unlike", "--save", "--threshold", "--review", "--explain"),
        "an export",
    ),
}


@app.command()
def search(
    examples: Annotated[
        list[str] | None,
        typer.Argument(metavar="EXAMPLE", help="Pictures, drawings, or a folder of examples."),
    ] = None,
    index: ShardsOption = None,
    scheduler: SchedulerOption = None,
    page: PageOption = 1,
    box: BoxOption = None,
    like: LikeOption = None,
    unlike: UnlikeOption = None,
    saved: SavedOption = None,
    save: Annotated[str | None, option("--save", "NAME", "Save the query.")] = None,
    everything: Annotated[
        bool, option("--all", None, "List every hit, even on a terminal.")
    ] = False,
    top: Annotated[int | None, option("--top", "K", "List the K best, however weak.")] = None,
    threshold: Annotated[
        float | None, option("--threshold", "SCORE", "Accept from this score up, not from 0.5.")
    ] = None,
    count: Annotated[bool, option("--count", None, "Total the hits by file and sheet.")] = False,
    review: Annotated[
        bool, option("--review", None, "Add what lies just under the threshold.")
    ] = False,
    explain: Annotated[
        bool, option("--explain", None, "Give each measure's score and weight.")
    ] = False,
    by_text: Annotated[bool, option("--by-text", None, "With --count, total by tag.")] = False,
    fold: Annotated[
        str | None,
        option("--fold", "PATTERN", "Total by the part of a tag in parentheses: '(*)-*'."),
    ] = None,
    as_json: JsonOption = False,
    text: Annotated[
        str | None,
        option("--text", "GLOB", "List the labels that match, or keep the hits whose tag does."),
    ] = None,
    paths: PathsOption = None,
    skip_paths: SkipPathsOption = None,
    pages: PagesOption = None,
    area: AreaOption = None,
    skip_areas: SkipAreasOption = None,
    angles: Annotated[
        list[str] | None, option("--angle", "0,90", "Allow only these angles, in degrees.")
    ] = None,
    angle_tolerance: Annotated[
        float, typer.Option(metavar="DEGREES", help="How far off those angles a hit may be.")
    ] = 5.0,
    scale: Annotated[str | None, option("--scale", "LOW,HIGH", "Allow only these scales.")] = None,
    mirrored: Annotated[
        bool | None, option("--mirrored/--not-mirrored", None, "Allow only one or the other.")
    ] = None,
    same_colour: Annotated[
        bool, option("--same-colour", None, "Allow only hits in the example's colour.")
    ] = False,
    letters: Annotated[
        bool | None,
        option(
            "--letters/--no-letters", None, "Whether lettering inside it is part of the symbol."
        ),
    ] = None,
    xlsx: XlsxOption = None,
    csv: Annotated[
        Path | None, option("--csv", "FILE.csv", "Export the hits or, with --count, the totals.")
    ] = None,
    html: HtmlOption = None,
    marked: MarkedOption = None,
    coco: CocoOption = None,
) -> None:
    """Find every occurrence of a symbol.

    A folder of examples is counted in one run, and each spot goes to the example that fits it best.

    \b
    Example:
      ridgefind search valve.png
      ridgefind search plant.pdf --page 3 --box 120,80,150,104 --html valves.html
      ridgefind search examples/ --count --skip-area 0.6,0.85,1,1
      ridgefind search --text 'FV-*'
    """
    from ridgefind import Filters, Index
    from ridgefind.cli.listing import Listing
    from ridgefind.session import prefetch
    from ridgefind.text import Fold

    filters = replace(
        place_filters(paths, skip_paths, pages, area, skip_areas),
        angles=numbers(",".join(angles), None, "a list of angles, such as 0,90") if angles else (),
        angle_tolerance=angle_tolerance,
        mirrored=mirrored,
        text=text,
        same_colour=same_colour,
        letters=letters,
    )
    if scale:
        low, high = numbers(scale, 2, "a range of scales, such as 0.5,2")
        filters = replace(filters, scale=(low, high))
    examples, by_text = examples or [], by_text or fold is not None
    labels_only = not examples and saved is None
    if labels_only and text is None:
        raise OptionError("give an example to search for, --text GLOB, or --saved NAME")
    if by_text and not count:
        raise OptionError("--by-text and --fold need --count")
    folded = str if fold is None else Fold(fold)
    _refuse_clashes(
        {
            "an example": bool(examples),
            "several examples": len(examples) > 1,
            "a folder of examples": any(Path(each).is_dir() for each in examples),
            "a filter": filters != Filters(),
            "an export": bool(xlsx or csv or html or marked or coco),
            "--all": everything,
            "--explain": explain,
            "--text with no example": labels_only,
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
    targets = checked_targets(
        {
            "xlsx": xlsx,
            "totals" if count else "csv": csv,
            "html": html,
            "marked": marked,
            "coco": coco,
        }
    )

    with Index(*index or (), scheduler=scheduler) as archive:
        archive.snapshot()  # a missing index is the first thing to hear of
        if labels_only:
            from ridgefind.cli.text import search_labels

            status = search_labels(
                archive,
                filters,
                as_json=as_json,
                everything=everything,
                count=count,
                by_text=by_text,
                fold=fold,
                top=top,
            )
            note_left_out(archive)
            raise typer.Exit(status)
        listing = Listing(archive, as_json, everything, count, review, explain, by_text, fold)
        job = _Job(archive, listing, filters, load_lessons(like), load_lessons(unlike))
        job.top, job.threshold, job.save, job.keep = top, threshold, save, bool(targets)
        if saved is not None:
            status = answer_each([saved], job.rerun)
        else:
            found = prefetch(lambda path: job.find(path, page, box), examples)
            status = answer_each(examples, lambda path: job.answer(path, next(found).result()))
        whole = replace(job.count(), fold=folded)
        if whole.results:
            write_exports(archive, whole, targets, "tag" if by_text else None)
        if job.answered:
            note_left_out(archive, whole)
        if job.answered and (by_text or text is not None):
            from ridgefind.cli.text import note_unsearched

            note_unsearched(archive, filters)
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
    answered: bool = False
    kept: "dict[str, Ranking]" = field(default_factory=dict)
    saved: "Count | None" = None

    def count(self) -> "Count":
        """All that was kept for the exports."""
        from ridgefind.takeoff import Count

        return self.saved or Count.of(self.kept)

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
        """List a saved take-off. A threshold holds for this run only."""
        from ridgefind.takeoff import Takeoff, checked_threshold

        takeoff = Takeoff.open(self.index, name)
        self.saved = count = takeoff.count()
        if self.threshold is not None:
            threshold, plan = checked_threshold(self.threshold), takeoff.plan
            symbols = tuple(replace(each, threshold=threshold) for each in plan.symbols)
            self.saved = count = takeoff.preview(replace(plan, symbols=symbols))
        for symbol, result in count.results.items():
            self._show(symbol if len(count.results) > 1 else name, result)
        return bool(count.hits)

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
        from ridgefind.takeoff import Count, checked_threshold

        if self.threshold is not None:
            ranking = ranking.at(checked_threshold(self.threshold))
        self._show(query, Count.of({name: ranking}).results[name])
        if self.keep:
            self.kept[query if name in self.kept else name] = ranking
        return bool(ranking.hits)

    def _show(self, query: str, result: "Result") -> None:
        self.answered = True
        try:
            self.listing.show(query, result)
        except BrokenPipeError:
            if not self.keep:
                raise
            discard(sys.stdout)  # the exports are still wanted


def _refuse_clashes(given: dict[str, bool]) -> None:
    for one, others in _CLASHES.items():
        for other in others:
            if given[one] and given[other]:
                raise OptionError(f"{one} does not go with {other}")
