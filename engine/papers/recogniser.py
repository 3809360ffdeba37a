"""The papers' pipeline, chosen by name: descriptors, a classifier on each part, and a rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Doubles, Flags, Ink
from ridgefind.engine.errors import OptionError
from ridgefind.engine.papers.estimator import Fusion, chosen
from ridgefind.engine.papers.gallery import Gallery
from ridgefind.engine.papers.registry import DESCRIPTORS
from ridgefind.engine.papers.rules import RULES
from ridgefind.engine.papers.shape_model import Poses
from ridgefind.engine.papers.two_class import CLASSIFIERS
from ridgefind.engine.progress import Progress
from ridgefind.engine.wholes.classify import Classes, Verdicts


@dataclass(frozen=True)
class Method:
    """Keys of `DESCRIPTORS`, `CLASSIFIERS` and `RULES`, and the poses that count as the same."""

    descriptors: tuple[str, ...] = ("smoothed",)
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

    @property
    def upright(self) -> Flags:
        """For each class, whether its symbols must stand as its examples do."""
        return np.full(len(self.classes), self.method.poses == "upright")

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

    def extended(self, classes: Classes, upright: bool | None, progress: Progress) -> Self:
        """Add several classes for `Model`. The method's `poses` overrides `upright`."""
        for done, (label, inks) in enumerate(classes.items(), 1):
            self.add(label, inks)
            progress(done, len(classes))
        return self

    def judge(self, inks: Sequence[Ink]) -> Verdicts:
        """The confidence in each class, and whether the best class accepts the symbol."""
        fused = self.decision_function(inks)
        return Verdicts(confidence(fused), fused.max(axis=1) > 0)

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
    [(near, _)] = gallery.add({"": [example]}, rng)
    far = gallery.distances(candidates)[:, 0]
    others = far[np.argsort(far.mean(axis=1))[len(far) // 2 :]]
    lesson = np.vstack([near, others]), np.arange(len(near) + len(others)) < len(near)
    return confidence(method.fusion().fit_classes([""], [lesson]).fuse(far[None])[0])
