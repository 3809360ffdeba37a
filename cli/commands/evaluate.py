"""`ridgefind evaluate`: descriptors and fusion rules side by side."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ridgefind.cli.terminal import (
    JsonOption,
    Status,
    console,
    counted,
    note,
    progress,
    table,
    write_json,
)
from ridgefind.cli.wholes import (
    LabelledArgument,
    report_skipped,
)

if TYPE_CHECKING:
    from ridgefind.evaluation import Evaluation

app = typer.Typer()

_MOST_COLUMNS = 16  # with more classes, the confusion matrix is shown as a list
_MOST_MISTAKES = 10
_MOST_TESTS = 8  # columns of figures that fit in 80 characters


def _names(flag: str, choices: str) -> Any:
    return typer.Option(flag, metavar="NAME", help=f"{choices}. Repeat it for several.")


def _count(text: str) -> Any:
    return typer.Option(metavar="N", min=1, help=text)


@app.command()
def evaluate(
    folder: LabelledArgument,
    descriptors: Annotated[
        list[str] | None,
        _names(
            "--descriptor",
            "ridgelets, smoothed, smoothed-matrices, local-norms, lnr, art, r-signature, "
            "size-outline, size-invariant or size-profiles",
        ),
    ] = None,
    classifiers: Annotated[
        list[str] | None,
        _names("--classifier", "dab, dab-sigma, linclass, cnormal (the default) or plain"),
    ] = None,
    rules: Annotated[
        list[str] | None,
        _names("--rule", "in, dn, pin, pdn, cr, mean, median, max, min or product"),
    ] = None,
    damage: Annotated[
        list[str] | None, _names("--damage", "Also test spoilt copies: pose, kanungo or distortion")
    ] = None,
    train: Annotated[int | None, _count("Learn from N images a class, instead of half.")] = None,
    test: Annotated[int | None, _count("Test at most N images a class, in each test.")] = None,
    upright: Annotated[
        bool, typer.Option("--upright", help="Compare symbols as they stand, without turning them.")
    ] = False,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Another split and damage.")] = 0,
    plots: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw the results into this folder.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Score descriptors and fusion rules side by side, on a labelled folder.

    Each descriptor is scored alone, and then all are fused by each classifier and rule. The
    model that `train` makes by default stands beside them. A folder with one image a class gets
    the three damage tests.

    \b
    Example:
      ridgefind evaluate labelled/ --damage pose --plots report/
    """
    from ridgefind import evaluation

    if plots:
        evaluation.require_plots()
        plots.mkdir(parents=True, exist_ok=True)
    with progress("Evaluating") as update:
        result = evaluation.evaluate(
            folder,
            descriptors=descriptors or (),
            classifiers=classifiers or (),
            rules=rules or (),
            damage=damage or (),
            train=train,
            test=test,
            poses="upright" if upright else "any",
            seed=seed,
            progress=update,
        )
    report_skipped(result.skipped)
    if plots:
        note(f"Wrote {', '.join(map(str, evaluation.save_plots(result, plots)))}")
    if as_json:
        write_json(_records(result))
    else:
        _show_scores(result)
        _show_confusion(result)
        _show_weights(result)
    raise typer.Exit(Status.SKIPPED_FILES if result.skipped else Status.SUCCESS)


def _records(result: "Evaluation") -> Iterator[dict[str, object]]:
    for score in result.scores:
        yield {
            "method": score.method,
            "test": score.test,
            "symbols": len(score.truth),
            "accuracy": score.accuracy,
            "map": score.mean_ap,
            "mistakes": result.mistakes(score),
        }
    for method, weights in result.weights.items():
        by_class = dict(zip(result.classes, weights.round(6).tolist(), strict=True))
        yield {"method": method, "parts": result.parts, "weights": by_class}


def _show(title: str, headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    console().print(title, table(*headings, rows=rows), "", sep="\n")


def _show_scores(result: "Evaluation") -> None:
    """One row a method. Several tests get numbered columns, since their names would not fit."""
    classes = f"{len(result.classes):,} classes"
    if len(result.tests) == 1:
        size = counted(len(result.scores[0].truth), "symbol")
        rows = [(s.method, f"{s.accuracy:.3f}", f"{s.mean_ap:.3f}") for s in result.scores]
        _show(
            f"Test: {result.tests[0]}, {size} of {classes}", ("method", ">accuracy", ">mAP"), rows
        )
        return
    tests = [(n, s.test, len(s.truth)) for n, s in enumerate(result.of(result.best), 1)]
    _show(f"Tests, on {classes}", (">#", "test", ">symbols"), tests)
    for title, figure in (("Accuracy", "accuracy"), ("mAP", "mean_ap")):
        for start in range(0, len(tests), _MOST_TESTS):
            page = slice(start, start + _MOST_TESTS)
            _show(
                f"{title}, by test",
                ["method", *(f">{n}" for n, _, _ in tests[page])],
                [
                    [name, *(f"{getattr(score, figure):.3f}" for score in result.of(name)[page])]
                    for name in result.methods
                ],
            )


def _show_confusion(result: "Evaluation") -> None:
    best = result.best
    if len(result.classes) <= _MOST_COLUMNS:
        counts = zip(result.classes, result.confusion(best), strict=True)
        _show(
            f"Confusion of {best}: true classes down, answers across",
            ["class", *(f">{n + 1}" for n in range(len(result.classes)))],
            [
                [f"{n:2} {name}", *(c or "." for c in row)]
                for n, (name, row) in enumerate(counts, 1)
            ],
        )
    elif mistakes := result.mistakes(*result.of(best))[:_MOST_MISTAKES]:
        _show(f"Commonest mistakes of {best}", ("class", "taken for", ">times"), mistakes)
    else:
        console().print(f"{best} made no mistake.\n")


def _show_weights(result: "Evaluation") -> None:
    if result.weights:
        means = [[f"{w:.3f}" for w in each.mean(axis=0)] for each in result.weights.values()]
        headings = ["part", *(f">{method}" for method in result.weights)]
        _show(
            "Learnt weights, averaged over the classes",
            headings,
            zip(result.parts, *means, strict=True),
        )
