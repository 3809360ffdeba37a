"""`ridgefind train` and `ridgefind classify`: name symbols from a few labelled examples."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ridgefind import OptionError
from ridgefind.cli.terminal import (
    JsonOption,
    Status,
    answer_each,
    console,
    note,
    progress,
    shown,
    table,
)
from ridgefind.cli.wholes import (
    ClassifierOption,
    DescriptorOption,
    ExamplesArgument,
    LabelledArgument,
    RuleOption,
    next_answer,
    papers_method,
    report_skipped,
    write_ranked,
)

if TYPE_CHECKING:
    from ridgefind import Guess, Model

app = typer.Typer()

_ModelOption = Annotated[Path, typer.Option("--model", metavar="PATH", help="The model's file.")]
_DEFAULT_MODEL = Path("ridgefind.model")
_MOST_COLUMNS = 6  # with more descriptors or classes, only the mean weights are shown
_MOST_ROWS = 40


@app.command()
def train(
    folder: LabelledArgument,
    path: _ModelOption = _DEFAULT_MODEL,
    add: Annotated[
        bool, typer.Option("--add", help="Learn only the classes that the model lacks.")
    ] = False,
    upright: Annotated[
        bool | None,
        typer.Option(
            "--upright/--any-pose",
            help="Whether a turned or mirrored symbol is another one. By default this is learnt.",
        ),
    ] = None,
    descriptors: DescriptorOption = None,
    classifier: ClassifierOption = None,
    rule: RuleOption = None,
) -> None:
    """Learn to name symbols, from one labelled example a class upward.

    \b
    Example:
      ridgefind train labelled/ --model symbols.model
      ridgefind train more-classes/ --model symbols.model --add
    """
    from ridgefind.recognition import Model, check_target

    method = papers_method(descriptors, classifier, rule, bool(upright))
    if add and (method or upright is not None):
        raise OptionError("--add keeps the model's method and poses; leave those options out")
    check_target(path)
    with progress("Training") as update:
        if add:
            model = Model.load(path)
            learnt = model.add(folder, progress=update)
        else:
            model = Model.train(folder, upright=upright, method=method, progress=update)
            learnt = model.classes
    model.save(path)
    report_skipped(model.skipped)
    _show_weights(model, learnt)
    upright_count = sum(model.upright.values())
    note(f"Wrote {path}. Classes: {len(model.classes):,}, of which upright: {upright_count:,}.")
    raise typer.Exit(Status.SKIPPED_FILES if model.skipped else Status.SUCCESS)


def _show_weights(model: "Model", labels: list[str]) -> None:
    weights, upright = model.weights, model.upright
    parts = list(weights[labels[0]])
    if len(parts) > _MOST_COLUMNS or len(labels) > _MOST_ROWS:
        means = [(p, f"{sum(weights[c][p] for c in labels) / len(labels):.2f}") for p in parts]
        console().print(table("descriptor", ">mean weight", rows=means))
        return
    rows = [
        (c, "upright" if upright[c] else "any", *(f"{weights[c][p]:.2f}" for p in parts))
        for c in labels
    ]
    console().print(table("class", "pose", *(f">{part}" for part in parts), rows=rows))


@app.command()
def classify(
    examples: ExamplesArgument,
    path: _ModelOption = _DEFAULT_MODEL,
    top: Annotated[int, typer.Option(metavar="K", min=1, help="How many labels to show.")] = 3,
    as_json: JsonOption = False,
) -> None:
    """Name each symbol, or say that it is none of the model's classes.

    The exit status is 1 if no symbol could be named.

    \b
    Example:
      ridgefind classify unknown.png --model symbols.model
    """
    from ridgefind import Model

    answers = Model.load(path).classify_each(examples, top)

    def answer(example: str) -> bool:
        guesses = next_answer(answers)
        if as_json:
            write_ranked(example, guesses)
        else:
            _show_guesses(example, guesses)
        return guesses[0].accepted

    raise typer.Exit(answer_each(examples, answer))


def _show_guesses(example: str, guesses: list["Guess"]) -> None:
    from ridgefind import Example
    from ridgefind.cli.thumbnails import Thumbnail, show_thumbnails

    def thumbnails() -> Iterator[Thumbnail]:
        yield Thumbnail(Example.load(example).picture(), [])

    verdict = guesses[0].label if guesses[0].accepted else "none of these"
    rows = [(rank, f"{guess.score:.3f}", guess.label) for rank, guess in enumerate(guesses, 1)]
    console().print(shown(f"{example}: {verdict}"), style="bold")
    show_thumbnails(thumbnails())
    console().print(table(">#", ">score", "label", rows=rows), "")
