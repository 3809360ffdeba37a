"""Train every method on the same symbols, and put each through the same tests."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ridgefind.engine.arrays import Doubles, Floats, Ink
from ridgefind.engine.errors import OptionError
from ridgefind.engine.papers.gallery import Gallery
from ridgefind.engine.papers.recogniser import Method
from ridgefind.engine.papers.registry import DESCRIPTORS
from ridgefind.engine.papers.rules import RULES
from ridgefind.engine.papers.scores import Evaluation, Score
from ridgefind.engine.papers.shape_model import Poses
from ridgefind.engine.progress import Progress, unwatched
from ridgefind.engine.wholes.classify import Classes, FewShot
from ridgefind.engine.wholes.damage import Damage

MOST_DISTANCES = 500_000_000  # symbols × classes × parts in one test, which take 2 GB

_BATCH = 256  # symbols judged at once, to bound the memory


class Exam(NamedTuple):
    """A named test. `draw` makes its symbols only when they are needed."""

    name: str
    size: int
    draw: Callable[[Generator], Classes]


def held_out(classes: Classes) -> Exam:
    """A test on given symbols."""
    return Exam("held out", sum(map(len, classes.values())), lambda _: classes)


def damaged(models: Classes, damage: Damage, copies: int) -> Exam:
    """A test on `copies` spoilt copies of each class's models, taken in turn."""

    def draw(rng: Generator) -> Classes:
        return {
            label: [damage(inks[n % len(inks)], rng) for n in range(copies)]
            for label, inks in models.items()
        }

    return Exam(damage.name, copies * len(models), draw)


@dataclass(frozen=True)
class Lineup:
    """What to compare: each descriptor alone, and all of them under each classifier and rule."""

    descriptors: Sequence[str]
    classifiers: Sequence[str]
    rules: Sequence[str]
    poses: Poses

    def __post_init__(self) -> None:
        if not self.fused():
            raise OptionError("Name at least one classifier and one rule.")

    def fused(self) -> dict[str, Method]:
        """The fusions, by the names that their scores carry."""
        return {
            f"{classifier} + {rule}": Method(tuple(self.descriptors), classifier, rule, self.poses)
            for classifier in self.classifiers
            for rule in self.rules
        }


def _alone(descriptors: Sequence[str], distances: Floats) -> Iterator[tuple[str, Doubles]]:
    """Each descriptor's scores with no training: the mean distance over its parts, negated."""
    edges = np.cumsum([len(DESCRIPTORS[name].parts) for name in descriptors])[:-1]
    for name, own in zip(descriptors, np.split(distances, edges, axis=-1), strict=True):
        yield name, -own.mean(axis=-1, dtype=np.float64)


def _confidences(model: FewShot, inks: Sequence[Ink]) -> Doubles:
    batches = (inks[start : start + _BATCH] for start in range(0, len(inks), _BATCH))
    return np.concatenate([model.judge(batch).confidence for batch in batches])


def run_trial(
    training: Classes,
    exams: Sequence[Exam],
    lineup: Lineup,
    seed: int,
    progress: Progress,
) -> Evaluation:
    """Score the line-up, and beside it the model that `train` makes by default."""
    methods = lineup.fused()
    first = next(iter(methods.values()))
    if max(exam.size for exam in exams) * len(training) * len(first.parts) > MOST_DISTANCES:
        raise OptionError(
            f"A test may hold {MOST_DISTANCES:,} distances (symbols × classes × parts); "
            "use fewer test symbols or descriptors."
        )
    steps = 1 + len(exams)
    progress(0, steps)
    gallery = Gallery(first.descriptors, lineup.poses)
    lessons = gallery.add(training, np.random.default_rng(seed))
    fusions = {
        name: m.fusion().fit_classes(gallery.classes, lessons) for name, m in methods.items()
    }
    numbers = {label: number for number, label in enumerate(training)}
    default = FewShot.train(training, lineup.poses == "upright" or None, unwatched)
    scores = []
    for done, exam in enumerate(exams, 1):
        progress(done, steps)
        # Seeded by name, so that a test draws the same symbols whichever others run with it.
        drawn = exam.draw(np.random.default_rng([seed, *exam.name.encode()]))
        inks = [ink for own in drawn.values() for ink in own]
        truth = np.array([numbers[label] for label, own in drawn.items() for _ in own])
        distances = gallery.distances(inks)
        answers = chain(
            _alone(first.descriptors, distances),
            ((name, fusion.fuse(distances)) for name, fusion in fusions.items()),
            [("default model", _confidences(default, inks))],
        )
        scores += [Score.of(name, exam.name, answer, truth) for name, answer in answers]
    progress(steps, steps)
    weights = {name: f.weights_ for name, f in fusions.items() if RULES[f.rule].weigh}
    return Evaluation(gallery.classes, first.parts, scores, weights)
