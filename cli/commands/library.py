"""`ridgefind similar` and `ridgefind duplicates`: an index as a library of whole images."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ridgefind.cli.terminal import (
    JsonOption,
    ShardsOption,
    Status,
    answer_each,
    console,
    counted,
    note,
    shown,
    table,
    write_json,
)
from ridgefind.cli.wholes import (
    ClassifierOption,
    DescriptorOption,
    ExamplesArgument,
    RuleOption,
    next_answer,
    papers_method,
    write_ranked,
)

if TYPE_CHECKING:
    from ridgefind import Library, LookAlike, StoredSheet
    from ridgefind.cli.thumbnails import Thumbnail
    from ridgefind.library import Changes, Difference

app = typer.Typer()

_MOST_LISTED = 5  # differences of one image in the table; --json gives them all
_CONTEXT = 0.9  # a picture of a difference reaches this many times its size from its centre

_UprightOption = Annotated[
    bool, typer.Option("--upright", help="Count a turned or mirrored image as another shape.")
]


def _open(shards: list[Path] | None) -> "Library":
    from ridgefind import Index, Library

    return Library(Index(*shards or ()))


@app.command()
def similar(
    examples: ExamplesArgument,
    index: ShardsOption = None,
    top: Annotated[int, typer.Option(metavar="K", min=1, help="How many to show.")] = 10,
    upright: _UprightOption = False,
    rerank: Annotated[
        bool, typer.Option(help="Let the library's own neighbours reorder all but the first.")
    ] = True,
    descriptors: DescriptorOption = None,
    classifier: ClassifierOption = None,
    rule: RuleOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rank the indexed images by how much they look like an example.

    Each page, and each block definition of a DXF, is compared as a whole: at any size, angle and
    mirror, and forgiving a hand's bending. To find a symbol inside sheets, use `search`.

    \b
    Example:
      ridgefind index symbols/ --whole-only
      ridgefind similar sketch.png --top 5
    """
    library, method = _open(index), papers_method(descriptors, classifier, rule, upright)
    answers = library.similar_each(examples, top, upright, rerank=rerank, method=method)

    def answer(example: str) -> bool:
        found = next_answer(answers)
        if as_json:
            write_ranked(example, found)
        elif found:
            _show_look_alikes(library, example, found)
        else:
            note(f"{example}: the index holds no image to compare it with")
        return bool(found)

    raise typer.Exit(answer_each(examples, answer))


def _show_look_alikes(library: "Library", example: str, found: list["LookAlike"]) -> None:
    from ridgefind import Example
    from ridgefind.cli.thumbnails import Thumbnail, show_thumbnails

    def thumbnails() -> Iterator[Thumbnail]:
        yield Thumbnail(Example.load(example).picture(), ["example"])
        for rank, each in enumerate(found, 1):
            yield Thumbnail(library.picture(each), [f"{rank}: {each.score:.2f}", _short_name(each)])

    rows = [
        (n, f"{each.score:.3f}", f"{each.angle:.0f}", "yes" * each.mirrored, each.page, _name(each))
        for n, each in enumerate(found, 1)
    ]
    console().print(shown(example), style="bold")
    show_thumbnails(thumbnails(), rows=2)
    console().print(table(">#", ">score", ">angle", "mirrored", ">page", "image", rows=rows), "")


def _short_name(image: "LookAlike | StoredSheet") -> str:
    return image.block or Path(image.path).name


def _name(image: "LookAlike | StoredSheet") -> str:
    return f"{image.path}, block {image.block}" if image.block else image.path


@app.command()
def duplicates(
    index: ShardsOption = None,
    upright: _UprightOption = False,
    tolerance: Annotated[
        float, typer.Option(metavar="T", help="Up to 3. Higher admits noisier copies, and twins.")
    ] = 1.0,
    as_json: JsonOption = False,
) -> None:
    """Group the indexed images that show the same thing, at any size or pose.

    Each group is said to be identical, or what differs from its first image is shown. Nothing is
    deleted. The exit status is 1 if there is no group.

    \b
    Example:
      ridgefind index symbols/ --whole-only
      ridgefind duplicates
    """
    library = _open(index)
    groups, identical = library.duplicates(upright, tolerance), 0
    for number, group in enumerate(groups, 1):
        # Each `Changes` holds a whole sheet, so only what is to be shown is kept of it.
        found: list[list[Difference]] = [[]]
        close_ups = []
        for each in group[1:]:
            changes = library.changes(group[0], each, upright)
            found.append(changes.differences)
            close_ups += [] if as_json else _close_ups(each, changes)
        identical += not any(found)
        if as_json:
            write_json(
                {"group": number, "path": each.path, "page": each.page, "block": each.block}
                | {"identical": not any(found), "differences": [d._asdict() for d in own]}
                for each, own in zip(group, found, strict=True)
            )
        else:
            _show_group(library, number, dict(zip(group, found, strict=True)), close_ups)
    spare = counted(sum(len(group) - 1 for group in groups), "duplicate")
    note(f"{counted(len(groups), 'group')}, with {spare}. Identical groups: {identical:,}.")
    raise typer.Exit(Status.SUCCESS if groups else Status.NO_HIT)


def _close_ups(image: "StoredSheet", changes: "Changes") -> list["Thumbnail"]:
    from ridgefind.cli.thumbnails import Thumbnail

    shown_ones = []
    for kind, (x0, y0, x1, y1) in changes.differences[:_MOST_LISTED]:
        x, y, reach = (x0 + x1) / 2, (y0 + y1) / 2, _CONTEXT * max(x1 - x0, y1 - y0)
        picture = changes.picture((x - reach, y - reach, x + reach, y + reach), 256)
        shown_ones.append(Thumbnail(picture, [kind, _short_name(image)]))
    return shown_ones


def _show_group(
    library: "Library",
    number: int,
    members: dict["StoredSheet", list["Difference"]],
    close_ups: list["Thumbnail"],
) -> None:
    from ridgefind.cli.thumbnails import Thumbnail, show_thumbnails

    verdict = "not identical" if any(members.values()) else "identical"
    console().print(f"Group {number}: {verdict}", style="bold")
    show_thumbnails(Thumbnail(library.picture(each), [_short_name(each)]) for each in members)
    console().print(table(">page", "image", rows=[(each.page, _name(each)) for each in members]))
    for each, differences in members.items():
        if differences:
            count = counted(len(differences), "difference")
            console().print(shown(f"{_name(each)}, page {each.page}: {count} from the first"))
        for kind, box in differences[:_MOST_LISTED]:
            console().print(f"  {kind} at {','.join(f'{side:.0f}' for side in box)}")
    show_thumbnails(close_ups)
    console().print()
