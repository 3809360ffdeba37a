"""Fusion of any matrix of scores, with scikit-learn's habits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from importlib import import_module
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgefind.engine.arrays import Doubles, Flags, Floats, Ints
from ridgefind.engine.errors import OptionError
from ridgefind.engine.papers.rules import RULES
from ridgefind.engine.papers.two_class import CLASSIFIERS, KNOTS, respond

T = TypeVar("T")

Lesson = tuple[Doubles, Flags]  # one class's scores (samples, parts), and which samples are its own

_BATCH = 1024  # Samples are fused this many at a time, to bound the memory.
_TIE_BREAK = 1e-9  # The raw scores get this weight, which is only enough to settle a tie.


def chosen(kind: str, name: str, choices: Mapping[str, T]) -> T:
    """Look a method up by name."""
    if name not in choices:
        raise OptionError(f"There is no {kind} '{name}'. Choose from {', '.join(choices)}.")
    return choices[name]


def _checked(scores: ArrayLike) -> Doubles:
    matrix = np.asarray(scores, np.float64)
    if matrix.ndim not in (2, 3) or not matrix.size or not np.isfinite(matrix).all():
        raise OptionError("Give finite scores, as (samples, parts) or (samples, classes, parts).")
    return matrix


@dataclass(eq=False)
class Fusion:
    """Fuse several two-class classifiers, the parts, into one decision.

    For two classes, scores are (samples, parts) and positive for the greater label. For any number,
    they are (samples, classes, parts), with the classes in sorted order; each class gets weights
    of its own, and the strongest response wins.

    `rule` is a key of `RULES`. With a `classifier`, a key of `CLASSIFIERS`, the scores are
    distances from the class instead, and a classifier is trained on each. `levels` gives each
    part's decomposition level, for pin, pdn and cr; by default each part is a level of its own.

    Fitting sets `classes_`, `weights_` (classes, parts) and `curves_`. For two classes given as
    (samples, parts), these last have one row.
    """

    rule: str = "in"
    classifier: str | None = None
    levels: Sequence[int] | None = None

    def fit(self, scores: ArrayLike, labels: ArrayLike) -> Self:
        """Learn from scores and their true labels."""
        matrix, truth = _checked(scores), np.asarray(labels)
        classes = np.unique(truth)
        expected = 2 if matrix.ndim == 2 else matrix.shape[1]
        if truth.shape != matrix.shape[:1] or len(classes) != expected:
            raise OptionError(
                f"Scores of shape {matrix.shape} need {len(matrix)} labels of {expected} classes."
            )
        if matrix.ndim == 2:
            return self.fit_classes(classes, [(matrix, truth == classes[1])])
        lessons = [(matrix[:, n], truth == label) for n, label in enumerate(classes)]
        return self.fit_classes(classes, lessons)

    def fit_classes(self, classes: ArrayLike, lessons: Iterable[Lesson]) -> Self:
        """Learn each class from samples of its own choosing: scores, and flags for its members."""
        curves, weights = zip(*map(self._learn, lessons), strict=True)
        self.classes_: NDArray[Any] = np.asarray(classes)
        self.curves_: Doubles = np.array(curves)
        self.weights_: Doubles = np.array(weights)
        return self

    def _learn(self, lesson: Lesson) -> tuple[Doubles, Doubles]:
        (scores, right), rule = lesson, chosen("rule", self.rule, RULES)
        if right.all() or not right.any():
            raise OptionError("Training needs examples of at least two classes.")
        scores, parts = scores.astype(np.float64), scores.shape[1]
        curves, dirac = np.empty((0, 2, KNOTS)), 0.0
        if self.classifier is not None:
            train, dirac = chosen("classifier", self.classifier, CLASSIFIERS)
            curves = np.array([train(column, right) for column in scores.T])
            scores = respond(curves, scores)
        if rule.weigh is None:
            return curves, np.full(parts, 1 / parts)
        return curves, rule.weigh(scores, right, self._levels(parts), dirac)

    def _levels(self, parts: int) -> Ints:
        if self.levels is not None and len(self.levels) != parts:
            raise OptionError(f"There are {parts} parts, but {len(self.levels)} levels.")
        return np.arange(parts) if self.levels is None else np.asarray(self.levels)

    def fuse(self, scores: Doubles | Floats) -> Doubles:
        """(samples, rivals, parts) to (samples, rivals). One class's training serves every rival.

        That is how candidates are ranked against one example. With several classes, the rivals
        are those classes.
        """
        blocks = []
        for start in range(0, len(scores), _BATCH):
            raw = scores[start : start + _BATCH].astype(np.float64)
            outputs = raw if self.classifier is None else self._outputs(raw)
            blocks.append(self._combine(outputs, raw if self.classifier is None else -raw))
        return np.concatenate(blocks)

    def _outputs(self, distances: Doubles) -> Doubles:
        if len(self.curves_) == 1:
            flat = distances.reshape(-1, distances.shape[-1])
            return respond(self.curves_[0], flat).reshape(distances.shape)
        return np.stack([*map(respond, self.curves_, distances.swapaxes(0, 1))], axis=1)

    def _combine(self, outputs: Doubles, raw: Doubles) -> Doubles:
        """Apply the rule. Steps and votes often tie, and then the raw scores decide."""
        combine, levels = RULES[self.rule].combine, self._levels(outputs.shape[-1])
        fused = combine(outputs, levels) if combine else (outputs * self.weights_).sum(axis=-1)
        return fused + _TIE_BREAK * np.tanh(raw.mean(axis=-1))

    def decision_function(self, scores: ArrayLike) -> Doubles:
        """The fused output for each class, or for the greater of two if given (samples, parts)."""
        if not hasattr(self, "weights_"):
            raise OptionError("Call fit before asking for a decision.")
        matrix = _checked(scores)
        shape = self.weights_.shape[1:] if len(self.weights_) == 1 else self.weights_.shape
        if matrix.shape[1:] != shape:
            raise OptionError(f"Each sample's scores must have the shape {shape}, as in training.")
        if matrix.ndim == 3:
            return self.fuse(matrix)
        # The other class has the opposite outputs, and min, product and cr must hear both.
        outputs = matrix if self.classifier is None else self._outputs(matrix)
        both = np.stack([outputs, -outputs], axis=1)
        return self._combine(both, both) @ (0.5, -0.5)

    def predict(self, scores: ArrayLike) -> NDArray[Any]:
        """The label of each sample."""
        fused = self.decision_function(scores)
        return self.classes_[(fused > 0).astype(int) if fused.ndim == 1 else fused.argmax(axis=1)]

    def score(self, scores: ArrayLike, labels: ArrayLike) -> float:
        """The share of samples that get their true label."""
        return float(np.mean(self.predict(scores) == np.asarray(labels)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        """Change the constructor's arguments."""
        for name, value in params.items():
            chosen("parameter", name, self.get_params())
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        """What scikit-learn asks of a classifier before it cross-validates one."""
        utils = import_module("sklearn.utils")
        return utils.Tags("classifier", utils.TargetTags(True), None, utils.ClassifierTags())
