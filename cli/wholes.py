"""What the commands that compare whole images share: their options, and ways of answering."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from ridgefind import ExampleError
from ridgefind.cli.terminal import complain, write_json

if TYPE_CHECKING:
    from ridgefind.fusion import Method

T = TypeVar("T")

LabelledArgument = Annotated[
    Path, typer.Argument(metavar="FOLDER", help="One subfolder a class, or one image a class.")
]
ExamplesArgument = Annotated[
    list[str], typer.Argument(metavar="EXAMPLE...", help="Pictures of one symbol each.")
]
DescriptorOption = Annotated[
    list[str] | None,
    typer.Option(
        "--descriptor",
        metavar="NAME",
        help="Use the papers' method, with a descriptor that `evaluate --help` lists. Repeatable.",
    ),
]
ClassifierOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The same, with one of its classifiers.")
]
RuleOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The same, with one of its fusion rules.")
]


def papers_method(
    descriptors: Sequence[str] | None, classifier: str | None, rule: str | None, upright: bool
) -> "Method | None":
    """The method that the options name, or None if they name none."""
    if not (descriptors or classifier or rule):
        return None
    from ridgefind.fusion import Method

    usual = Method()
    return Method(
        tuple(descriptors or usual.descriptors),
        classifier or usual.classifier,
        rule or usual.rule,
        "upright" if upright else usual.poses,
    )


def next_answer(answers: Iterator[T | ExampleError]) -> T:
    """The next example's answer. Its error is raised, for `answer_each` to report."""
    answer = next(answers)
    if isinstance(answer, ExampleError):
        raise answer
    return answer


def write_ranked(example: str, answers: Iterable[object]) -> None:
    """Write the fields of each answer as a line of JSON, after its example and its rank."""
    write_json({"query": example, "rank": n} | vars(each) for n, each in enumerate(answers, 1))


def report_skipped(skipped: Mapping[str, str]) -> None:
    """Name each file of a labelled folder that could not be used, with the cause."""
    for path, cause in skipped.items():
        complain(f"{path}: {cause}")
