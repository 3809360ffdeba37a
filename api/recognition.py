"""Name symbols, from one labelled example a class upward."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from ridgefind.engine.arrays import Ink
from ridgefind.engine.errors import ExampleError, OptionError
from ridgefind.engine.example import Example, Source
from ridgefind.engine.progress import Progress, unwatched
from ridgefind.engine.wholes import model_file
from ridgefind.engine.wholes.batches import answer_in_batches, read_ink
from ridgefind.engine.wholes.classify import FewShot
from ridgefind.engine.wholes.labelled import first_cause, labelled_files, read_classes
from ridgefind.searcher import PathName

if TYPE_CHECKING:
    from ridgefind.engine.papers.recogniser import Method, Recogniser

__all__ = ["Guess", "Labelled", "Model", "check_target"]

Labelled = PathName | Mapping[str, Iterable[Example | Source]]  # a folder, or examples by label


@dataclass(frozen=True)
class Guess:
    """A label, and the confidence in it from 0 to 1.

    Only a first guess can be `accepted`. If it is not, the answer is "none of these".
    """

    label: str
    score: float
    accepted: bool


def check_target(path: PathName) -> None:
    """Fail now, rather than after training, if `Model.save` would refuse to replace this file."""
    model_file.check_target(Path(path))


def _read(
    labelled: Labelled, known: Iterable[str], skipped: dict[str, str]
) -> dict[str, list[Ink]]:
    """The ink of each class that is not `known`. A folder's bad files go into `skipped`."""
    if isinstance(labelled, Mapping):
        if taken := sorted(set(known) & set(labelled)):
            raise OptionError(f"the model has a class '{taken[0]}'; train anew to change it")
        classes = {str(label): _inks(label, examples) for label, examples in labelled.items()}
    else:
        files, old = labelled_files(Path(labelled)), set(known)
        classes = read_classes(
            {label: files[label] for label in files if label not in old}, skipped
        )
    if not classes:
        cause = first_cause(skipped)
        raise OptionError(f"there is no new class; give a subfolder of images for each{cause}")
    return classes


def _inks(label: str, examples: Iterable[Example | Source]) -> list[Ink]:
    alone = isinstance(examples, str | bytes | os.PathLike | np.ndarray | Example)
    if alone or not (inks := [read_ink(each) for each in examples]):
        raise OptionError(f"give the class '{label}' a list of one or more examples")
    return inks


class Model:
    """A trained recogniser. Make one with `train` or `load`. Threads may classify with it at once.

    `skipped` has the cause for each file that the latest training could not use.
    """

    def __init__(self, recogniser: "FewShot | Recogniser", upright: bool | None) -> None:
        self._recogniser, self._upright = recogniser, upright
        self.skipped: dict[str, str] = {}

    @classmethod
    def train(
        cls,
        labelled: Labelled,
        *,
        upright: bool | None = None,
        method: "Method | None" = None,
        progress: Progress = unwatched,
    ) -> Self:
        """Learn from a folder with a subfolder, or an image, for each class; or from a mapping.

        upright: whether a turned or mirrored symbol is another one. By default this is learnt.
        method: one of `ridgefind.fusion`'s methods instead, whose `poses` then settles that.
        progress: called with the classes done and their total.
        """
        skipped: dict[str, str] = {}
        classes = _read(labelled, (), skipped)
        if method is None:
            model = cls(FewShot.train(classes, upright, progress), upright)
        else:
            from ridgefind.engine.papers.recogniser import Recogniser

            inks = [ink for members in classes.values() for ink in members]
            labels = [label for label, members in classes.items() for _ in members]
            model = cls(Recogniser(method).fit(inks, labels), upright)
        model.skipped = skipped
        return model

    def add(self, labelled: Labelled, *, progress: Progress = unwatched) -> list[str]:
        """Learn more classes without retraining the others, and name them.

        A folder may hold the known classes too, which are passed over.
        """
        self.skipped = {}
        classes = _read(labelled, self.classes, self.skipped)
        self._recogniser = self._recogniser.extended(classes, self._upright, progress)
        return list(classes)

    @property
    def classes(self) -> list[str]:
        """The labels."""
        return list(self._recogniser.classes)

    @property
    def weights(self) -> dict[str, dict[str, float]]:
        """For each class, what each descriptor counts for. They sum to 1."""
        rows = zip(self.classes, self._recogniser.weights.tolist(), strict=True)
        return {label: dict(zip(self._recogniser.parts, row, strict=True)) for label, row in rows}

    @property
    def upright(self) -> dict[str, bool]:
        """For each class, whether its symbols must stand as its examples do."""
        return dict(zip(self.classes, self._recogniser.upright.tolist(), strict=True))

    def classify(self, example: Example | Source, top: int = 3) -> list[Guess]:
        """The `top` likeliest labels, best first."""
        (guesses,) = self.classify_each([example], top)
        if isinstance(guesses, ExampleError):
            raise guesses
        return guesses

    def classify_each(
        self, examples: Iterable[Example | Source], top: int = 3
    ) -> Iterator[list[Guess] | ExampleError]:
        """`classify` for many examples, faster. A bad one yields its error in its place."""
        if top < 1:
            raise OptionError("top must be at least 1")
        recogniser = self._recogniser

        def answer(inks: list[Ink]) -> list[list[Guess]]:
            confidence, known = recogniser.judge(inks)
            return [
                [
                    Guess(recogniser.classes[n], round(float(scores[n]), 4), accepted and not rank)
                    for rank, n in enumerate(np.argsort(-scores, kind="stable")[:top])
                ]
                for scores, accepted in zip(confidence, known.tolist(), strict=True)
            ]

        return answer_in_batches(examples, answer)

    def save(self, path: PathName) -> None:
        """Write one file, whole or not at all. It replaces nothing but another model."""
        method = self._recogniser.method
        settings = {"upright": self._upright, "method": method and asdict(method)}
        model_file.write_model(Path(path), settings, self._recogniser.to_arrays())

    @classmethod
    def load(cls, path: PathName) -> Self:
        """Read what `save` wrote, in this release or an earlier one."""
        with model_file.reading_model(Path(path)) as (settings, arrays):
            upright, method = settings["upright"], settings["method"]
            if method is None:
                return cls(FewShot.from_arrays(arrays), upright)
            from ridgefind.engine.papers.recogniser import Method, Recogniser

            return cls(Recogniser.from_arrays(Method(**method), arrays), upright)
