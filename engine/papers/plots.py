"""An evaluation as three pictures. This is the only module that needs matplotlib."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ridgefind.engine.papers.scores import Evaluation

_MOST_NAMED = 80  # with more rows or columns than this, their names would overlap
_MOST_FIGURES = 20  # and with more columns than this, so would the figures in the cells
_CELL = 0.3  # inches
_LONGEST_NAME = 32


def _short(name: str) -> str:
    name = "".join(letter if letter.isprintable() else "?" for letter in name)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def _grid(
    values: NDArray[Any], rows: Sequence[str], columns: Sequence[str], title: str, form: str = ""
) -> Figure:
    """A table of shades. With a format `form`, a small one also shows its figures."""
    written = bool(form) and len(columns) <= _MOST_FIGURES
    wide = _CELL * min(len(columns), _MOST_NAMED) * (1.6 if written else 0.8)
    tall = _CELL * min(len(rows), _MOST_NAMED) * (1 if written else 0.7)
    figure = Figure((max(wide, 3) + 3.5, max(tall, 1.5) + 2.2), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(values, cmap="Blues", vmin=0, aspect="auto"), aspect=40)
    figure.suptitle(title)
    for axis, names in ((axes.yaxis, rows), (axes.xaxis, columns)):
        if len(names) <= _MOST_NAMED:
            axis.set_ticks(range(len(names)), [_short(name) for name in names])
    axes.tick_params("x", labelrotation=90)
    for row, column in np.argwhere(values) if written else ():
        shade = "white" if values[row, column] > 0.6 * values.max() else "black"
        text = format(values[row, column], form)
        axes.text(column, row, text, ha="center", va="center", color=shade, size="small")
    return figure


def _accuracy(evaluation: Evaluation) -> Figure:
    methods, tests = evaluation.methods, evaluation.tests
    if len(tests) > 1:
        table = np.array([[score.accuracy for score in evaluation.of(name)] for name in methods])
        return _grid(table, methods, tests, "Accuracy", ".2f")
    figure = Figure((7, 1.5 + 1.2 * _CELL * len(methods)), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(methods))
    accuracy, mean_ap = np.transpose([(s.accuracy, s.mean_ap) for s in evaluation.scores])
    for shift, values, name in ((-0.2, accuracy, "accuracy"), (0.2, mean_ap, "mAP")):
        bars = axes.barh(places + shift, values, 0.4, label=name)
        axes.bar_label(bars, fmt="%.2f", padding=2, size="x-small")
    axes.set_yticks(places, methods)
    axes.set(xlim=(0, 1.07), ylim=(len(methods) - 0.4, -0.6), title=f"Test: {tests[0]}")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def save_plots(evaluation: Evaluation, folder: Path) -> list[Path]:
    """Write accuracy.png, confusion.png and, if a rule learnt any, weights.png."""
    best, classes = evaluation.best, evaluation.classes
    # A class's name is text, even with a $ in it, and a letter that the font lacks is no fault.
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        title = f"{best}: true classes down, answers across"
        figures = {
            "accuracy": _accuracy(evaluation),
            "confusion": _grid(evaluation.confusion(best), classes, classes, title, "d"),
        }
        if learnt := evaluation.weights:
            name = best if best in learnt else next(iter(learnt))
            figures["weights"] = _grid(learnt[name], classes, evaluation.parts, f"{name}: weights")
        folder.mkdir(parents=True, exist_ok=True)
        for name, figure in figures.items():
            figure.savefig(folder / f"{name}.png", dpi=110)
    return [folder / f"{name}.png" for name in figures]
