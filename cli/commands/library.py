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

app = typer.Typer()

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
            name = each.block or Path(each.path).name
            yield Thumbnail(library.picture(each), [f"{rank}: {each.score:.2f}", name])

    rows = [
        (n, f"{each.score:.3f}", f"{each.angle:.0f}", "yes" * each.mirrored, each.page, _name(each))
        for n, each in enumerate(found, 1)
    ]
    console().print(shown(example), style="bold")
    show_thumbnails(thumbnails(), rows=2)
    console().print(table(">#", ">score", ">angle", "mirrored", ">page", "image", rows=rows), "")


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

    Nothing is deleted. The exit status is 1 if there is no group.

    \b
    Example:
      ridgefind index symbols/ --whole-only
      ridgefind duplicates
    """
    from ridgefind.cli.thumbnails import Thumbnail, show_thumbnails

    library = _open(index)
    groups = library.duplicates(upright, tolerance)
    for number, group in enumerate(groups, 1):
        if as_json:
            write_json(
                {"group": number, "path": each.path, "page": each.page, "block": each.block}
                for each in group
            )
            continue
        console().print(f"Group {number}", style="bold")
        show_thumbnails(
            Thumbnail(library.picture(each), [each.block or Path(each.path).name]) for each in group
        )
        console().print(table(">page", "image", rows=[(e.page, _name(e)) for e in group]), "")
    spare = sum(len(group) - 1 for group in groups)
    note(f"{counted(len(groups), 'group')}, with {counted(spare, 'duplicate')}")
    raise typer.Exit(Status.SUCCESS if groups else Status.NO_HIT)
