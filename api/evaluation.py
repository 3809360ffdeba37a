"""Score descriptors and fusion rules side by side, on a labelled folder."""

import importlib.util
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ridgefind.engine.errors import OptionError
from ridgefind.engine.papers.estimator import chosen
from ridgefind.engine.papers.scores import Evaluation, Score
from ridgefind.engine.papers.shape_model import Poses
from ridgefind.engine.papers.trial import Lineup, damaged, held_out, run_trial
from ridgefind.engine.progress import Progress, unwatched
from ridgefind.engine.wholes.damage import DAMAGE_TESTS, NOISES, Noise, distort, kanungo, pose
from ridgefind.engine.wholes.labelled import first_cause, labelled_files, read_classes, split

__all__ = [
    "NOISES",
    "Evaluation",
    "Noise",
    "Score",
    "distort",
    "evaluate",
    "kanungo",
    "pose",
    "require_plots",
    "save_plots",
]

_DESCRIPTORS = (
    "ridgelets",
    "smoothed",
    "local-norms",
    "art",
    "r-signature",
    "size-outline",
    "size-invariant",
    "size-profiles",
)
_CLASSIFIERS = ("cnormal",)
_RULES = ("in", "dn", "pdn", "cr", "mean", "median", "max", "min", "product")  # pin equals in
_DAMAGED_SYMBOLS = 250  # in each damage test, as in the thesis


def evaluate(
    folder: str | os.PathLike[str],
    *,
    descriptors: Sequence[str] = (),
    classifiers: Sequence[str] = (),
    rules: Sequence[str] = (),
    damage: Sequence[str] = (),
    train: int | None = None,
    test: int | None = None,
    poses: Poses = "any",
    seed: int = 0,
    progress: Progress = unwatched,
) -> Evaluation:
    """Score each descriptor alone, all of them fused by each classifier and rule, and `Model`.

    `folder` has one subfolder a class, or one file a class. Of each class, `train` symbols (by
    default half) are learnt from, and up to `test` others are held out to be named. `damage` adds
    the thesis's "pose", "kanungo" or "distortion" tests, on `test` spoilt copies of each class's
    training symbols. When no symbol is left to hold out, all three run unless some are named.

    Names are keys of `DESCRIPTORS`, `CLASSIFIERS` and `RULES`; give none for the usual ones.
    """
    lineup = Lineup(
        descriptors or _DESCRIPTORS, classifiers or _CLASSIFIERS, rules or _RULES, poses
    )
    for name in damage:
        chosen("damage test", name, DAMAGE_TESTS)
    if seed < 0 or any(count is not None and count < 1 for count in (train, test)):
        raise OptionError("train and test must be at least 1, and the seed at least 0.")
    skipped: dict[str, str] = {}
    rng, files = np.random.default_rng(seed), labelled_files(Path(folder))
    if train and test:  # the rest need not be read
        files, _ = split(files, train + test, None, rng)
    training, testing = split(read_classes(files, skipped), train, test, rng)
    if len(training) < 2:
        cause = first_cause(skipped)
        raise OptionError(
            f"{folder} needs two or more classes, as subfolders of images or as images{cause}."
        )
    copies = test or max(_DAMAGED_SYMBOLS // len(training), 1)
    exams = [held_out(testing)] if testing else []
    for name in dict.fromkeys(damage) if damage or testing else DAMAGE_TESTS:
        exams += [damaged(training, kind, copies) for kind in DAMAGE_TESTS[name]]
    return replace(run_trial(training, exams, lineup, seed, progress), skipped=skipped)


def require_plots() -> None:
    """Fail now, rather than after a long evaluation, if plots cannot be drawn."""
    if importlib.util.find_spec("matplotlib") is None:
        raise OptionError(
            "Plots need matplotlib: install ridgefind with its extra, ridgefind[plots]."
        )


def save_plots(evaluation: Evaluation, folder: str | os.PathLike[str]) -> list[Path]:
    """Draw the accuracies, the best method's confusion matrix and the learnt weights."""
    require_plots()
    from ridgefind.engine.papers import plots

    return plots.save_plots(evaluation, Path(folder))
