"""The papers' whole pipeline, chosen by name: descriptors, a classifier on each part, and a rule."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, get_args

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ridgefind.engine.arrays import Doubles, Floats, Ink, Ints
from ridgefind.engine.descriptors.registry import DESCRIPTORS, Descriptor
from ridgefind.engine.descriptors.shape_model import Poses
from ridgefind.engine.errors import OptionError
from ridgefind.engine.evaluation.degrade import worn_copy
from ridgefind.engine.fusion.classifiers import CLASSIFIERS
from ridgefind.engine.fusion.estimator import Fusion, Lesson, chosen
from ridgefind.engine.fusion.rules import RULES

_FEWEST_OWN = 16  # worn copies bring a class up to this many samples: steadier, but slower

_MOST_OWN = 200  # a class's classifiers learn from at most this many of its samples,
_MOST_OTHERS = 200  # and this many of other classes, as in the thesis
_BATCH = 256  # symbols described at once, to bound the memory


@dataclass(frozen=True)
class Method:
    """Keys of `DESCRIPTORS`, `CLASSIFIERS` and `RULES`, and the poses that count as the same."""

    descriptors: tuple[str, ...] = ("ridgelets",)
    classifier: str = "cnormal"
    rule: str = "in"
    poses: Poses = "any"

    def __post_init__(self) -> None:
        names = [self.descriptors] if isinstance(self.descriptors, str) else self.descriptors
        object.__setattr__(self, "descriptors", tuple(dict.fromkeys(names)))
        for name in self.descriptors or ("",):
            chosen("descriptor", name, DESCRIPTORS)
        chosen("classifier", self.classifier, CLASSIFIERS)
        chosen("rule", self.rule, RULES)
        chosen("set of poses", self.poses, dict.fromkeys(get_args(Poses)))

    @property
    def parts(self) -> list[str]:
        """The names of what is fused."""
        return [f"{n} {part}".strip() for n in self.descriptors for part in DESCRIPTORS[n].parts]

    def fusion(self) -> Fusion:
        """An untrained fusion of these parts."""
        levels = [level for name in self.descriptors for level in DESCRIPTORS[name].levels]
        return Fusion(self.rule, self.classifier, levels)


def describe(name: str, inks: Sequence[Ink]) -> Floats:
    """The rows of a descriptor, for any number of symbols."""
    batches = (inks[start : start + _BATCH] for start in range(0, len(inks), _BATCH))
    return np.concatenate([DESCRIPTORS[name].describe(batch) for batch in batches])


def _to_class(
    descriptor: Descriptor, rows: Floats, examples: Floats, poses: Poses, held: Ints | None = None
) -> Floats:
    """Distances (rows, parts) to a class. Row n does not see example `held[n]`, unless it is alone."""
    if held is None or len(examples) == 1:
        models = examples.mean(axis=0, keepdims=True) if descriptor.pooled else examples
        return descriptor.distances(rows, models, poses).min(axis=1)
    if descriptor.pooled:
        rests = (examples.sum(axis=0) - examples[held]) / (len(examples) - 1)
        pairs = zip(rows[:, None], rests[:, None], strict=True)
        return np.concatenate([descriptor.distances(row, rest, poses)[0] for row, rest in pairs])
    distances = descriptor.distances(rows, examples, poses)
    distances[np.arange(len(rows)), held] = np.inf
    return distances.min(axis=1)


class Gallery:
    """The described examples of each class, and the distances from other symbols to them."""

    def __init__(self, descriptors: Sequence[str], poses: Poses) -> None:
        self.poses = poses
        self.classes: list[str] = []
        self.examples: dict[str, list[Floats]] = {name: [] for name in descriptors}

    def add(self, classes: Mapping[str, Sequence[Ink]], rng: Generator) -> list[Lesson]:
        """Take in new classes, and return for each the distances that its classifiers learn from.

        An example's distance to its own class leaves that example out, as does its worn copy's.
        """
        known = len(self.classes)
        pool = {name: list(rows) for name, rows in self.examples.items()}
        sources = []
        for inks in classes.values():
            origins = np.arange(max(len(inks), _FEWEST_OWN)) % len(inks)
            worn = [worn_copy(inks[n], rng, self.poses != "upright") for n in origins[len(inks) :]]
            for name, examples in self.examples.items():
                pool[name].append(describe(name, [*inks, *worn]))
                examples.append(pool[name][-1][: len(inks)].copy())
            sources.append(origins)
        self.classes += classes
        return list(self._lessons(pool, known, sources, rng))

    def _lessons(
        self, pool: dict[str, list[Floats]], known: int, sources: list[Ints], rng: Generator
    ) -> Iterator[Lesson]:
        sizes = [len(rows) for rows in next(iter(pool.values()))]
        owners = np.repeat(np.arange(len(sizes)), sizes)
        samples = {name: np.concatenate(pool.pop(name)) for name in self.examples}
        for number, origins in enumerate(sources, known):
            picks = rng.permutation(len(origins))[:_MOST_OWN]
            own = np.flatnonzero(owners == number)[picks]
            others = rng.permutation(np.flatnonzero(owners != number))[:_MOST_OTHERS]
            near = self._to(number, {n: rows[own] for n, rows in samples.items()}, origins[picks])
            far = self._to(number, {n: rows[others] for n, rows in samples.items()})
            yield np.vstack([near, far]), np.arange(len(own) + len(others)) < len(own)

    def _to(self, number: int, rows: dict[str, Floats], held: Ints | None = None) -> Doubles:
        """Distances (rows, parts) to one class."""
        columns = [
            _to_class(DESCRIPTORS[name], rows[name], examples[number], self.poses, held)
            for name, examples in self.examples.items()
        ]
        return np.hstack(columns, dtype=np.float64)

    def distances(self, inks: Sequence[Ink]) -> Floats:
        """(symbols, classes, parts)."""
        blocks = []
        for start in range(0, len(inks), _BATCH):
            columns = []
            for name, examples in self.examples.items():
                descriptor = DESCRIPTORS[name]
                if descriptor.pooled:
                    examples = [rows.mean(axis=0, keepdims=True) for rows in examples]
                rows = descriptor.describe(inks[start : start + _BATCH])
                pairs = descriptor.distances(rows, np.concatenate(examples), self.poses)
                firsts = np.cumsum([0, *map(len, examples[:-1])])
                columns.append(np.minimum.reduceat(pairs, firsts, axis=1))
            blocks.append(np.concatenate(columns, axis=-1, dtype=np.float32))
        return np.concatenate(blocks)


def by_class(inks: Sequence[Ink], labels: Sequence[str]) -> dict[str, list[Ink]]:
    """Group symbols under their sorted labels."""
    if len(inks) != len(labels) or len(set(labels)) < 2:
        raise OptionError("Training needs one label a symbol, and at least two classes.")
    classes: dict[str, list[Ink]] = {label: [] for label in sorted(set(labels))}
    for ink, label in zip(inks, labels, strict=True):
        classes[label].append(ink)
    return classes


class Recogniser:
    """Names cut-out symbols by a `Method`, from one example a class upward."""

    def __init__(self, method: Method | None = None, seed: int = 0) -> None:
        self.method = method or Method()
        self._seed = seed
        self._gallery = Gallery(self.method.descriptors, self.method.poses)
        self._fusion = self.method.fusion()

    @property
    def classes(self) -> list[str]:
        """The labels, in the order of `decision_function`'s columns."""
        return self._gallery.classes

    @property
    def parts(self) -> list[str]:
        """The names of the columns of `weights`."""
        return self.method.parts

    @property
    def weights(self) -> Doubles:
        """What each class makes of each part: (classes, parts). A fixed rule has equal ones."""
        return self._fusion.weights_

    def fit(self, inks: Sequence[Ink], labels: Sequence[str]) -> Self:
        """Learn from labelled symbols, forgetting any earlier ones."""
        self._gallery = Gallery(self.method.descriptors, self.method.poses)
        lessons = self._gallery.add(by_class(inks, labels), np.random.default_rng(self._seed))
        self._fusion.fit_classes(self.classes, lessons)
        return self

    def add(self, label: str, inks: Sequence[Ink]) -> Self:
        """Learn one more class, and leave the others as they are."""
        if label in self.classes or not self.classes or not len(inks):
            raise OptionError(f"To add '{label}', fit other classes first, and give an example.")
        lessons = self._gallery.add({label: inks}, np.random.default_rng(self._seed))
        fusion, new = self._fusion, self.method.fusion().fit_classes([label], lessons)
        fusion.classes_ = np.array(self.classes)
        fusion.curves_ = np.concatenate([fusion.curves_, new.curves_])
        fusion.weights_ = np.concatenate([fusion.weights_, new.weights_])
        return self

    def decision_function(self, inks: Sequence[Ink]) -> Doubles:
        """Scores (symbols, classes), from about −1 to 1, and positive where a class accepts."""
        if not self.classes:
            raise OptionError("Call fit before asking for a decision.")
        if not len(inks):
            return np.empty((0, len(self.classes)))
        return self._fusion.fuse(self._gallery.distances(inks))

    def predict(self, inks: Sequence[Ink]) -> list[str]:
        """The best label for each symbol."""
        return [self.classes[best] for best in self.decision_function(inks).argmax(axis=1)]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """All that was learnt, as plain arrays for `numpy.savez`."""
        examples = self._gallery.examples
        return {
            "classes": np.array(self.classes),
            "sizes": np.array([len(rows) for rows in examples[self.method.descriptors[0]]]),
            "curves": self._fusion.curves_,
            "weights": self._fusion.weights_,
            **{f"rows-{name}": np.concatenate(rows) for name, rows in examples.items()},
        }

    @classmethod
    def from_arrays(cls, method: Method, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Undo `to_arrays`."""
        self = cls(method)
        self._gallery.classes = arrays["classes"].tolist()
        edges = np.cumsum(arrays["sizes"])[:-1]
        for name in method.descriptors:
            self._gallery.examples[name] = np.split(arrays[f"rows-{name}"], edges)
        self._fusion.classes_ = arrays["classes"]
        self._fusion.curves_, self._fusion.weights_ = arrays["curves"], arrays["weights"]
        return self


def confidence(scores: Doubles) -> Doubles:
    """Fused scores, read as half the log-odds, as numbers from 0 to 1."""
    return (1 + np.tanh(scores)) / 2


def likeness(example: Ink, candidates: Sequence[Ink], method: Method) -> Doubles:
    """How like one example each candidate is, from 0 to 1.

    The classifiers learn to tell worn copies of the example from the candidates. The nearer half of
    these is left out of that, since true look-alikes are among them.
    """
    if not len(candidates):
        return np.empty(0)
    gallery, rng = Gallery(method.descriptors, method.poses), np.random.default_rng(0)
    gallery.classes, gallery.examples = (
        [""],
        {n: [describe(n, [example])] for n in gallery.examples},
    )
    worn = [worn_copy(example, rng, method.poses != "upright") for _ in range(_FEWEST_OWN)]
    near, far = np.split(gallery.distances([*worn, *candidates])[:, 0], [len(worn)])
    others = far[np.argsort(far.mean(axis=1))[len(far) // 2 :]]
    lesson = (
        np.vstack([near, others], dtype=np.float64),
        np.arange(len(near) + len(others)) < len(near),
    )
    return confidence(method.fusion().fit_classes([""], [lesson]).fuse(far[None])[0])
