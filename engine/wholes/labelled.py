"""A labelled folder of cut-out symbols: one subfolder a class, or one file a class."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from numpy.random import Generator

from ridgefind.engine.arrays import Ink
from ridgefind.engine.errors import ExampleError, OptionError
from ridgefind.engine.files import drawings_in, is_hidden
from ridgefind.engine.wholes.batches import read_ink
from ridgefind.engine.wholes.damage import resized

T = TypeVar("T")

_LONGEST_SIDE = 1024  # Larger symbols are reduced to this many pixels, since all are in memory.


def _drawings_below(folder: Path) -> list[Path]:
    """The drawings in a folder, and in those of its subfolders that are not hidden."""
    found = []
    for place, inner, _ in os.walk(folder):
        inner[:] = [name for name in inner if not is_hidden(name)]
        found += drawings_in(Path(place))
    return sorted(found)


def labelled_files(folder: Path) -> dict[str, list[Path]]:
    """Each subfolder's drawings under its name or, failing that, each drawing under its own."""
    if not folder.is_dir():
        raise OptionError(f"{folder} is not a folder.")
    classes = {
        entry.name: files
        for entry in sorted(folder.iterdir())
        if entry.is_dir() and not is_hidden(entry.name)
        if (files := _drawings_below(entry))
    }
    loose = drawings_in(folder)
    if loose and len(classes) < 2:  # a lone subfolder among models may be anything, such as plots
        classes = {}
        for path in loose:
            classes.setdefault(path.stem, []).append(path)
    return classes


def read_classes(
    files: Mapping[str, Sequence[Path]], skipped: dict[str, str]
) -> dict[str, list[Ink]]:
    """The ink of each file. One that cannot be used goes into `skipped`, with the cause."""
    classes: dict[str, list[Ink]] = {}
    for label, paths in files.items():
        for path in paths:
            try:
                ink = read_ink(path)
            except ExampleError as error:
                skipped[str(path)] = str(error)
            else:
                side = min(max(ink.shape), _LONGEST_SIDE)
                classes.setdefault(label, []).append(resized(ink, side))
    return classes


def first_cause(skipped: Mapping[str, str]) -> str:
    """One skipped file and its cause, in brackets, to end a message that too few were usable."""
    return next((f" ({path}: {cause})" for path, cause in skipped.items()), "")


def split(
    classes: Mapping[str, Sequence[T]], train: int | None, test: int | None, rng: Generator
) -> tuple[dict[str, list[T]], dict[str, list[T]]]:
    """At random, `train` of each class (or half) to learn from, and up to `test` others."""
    training, testing = {}, {}
    for label, members in classes.items():
        shuffled = [members[n] for n in rng.permutation(len(members))]
        edge = train or (len(members) + 1) // 2
        training[label] = shuffled[:edge]
        if rest := shuffled[edge:][:test]:
            testing[label] = rest
    return training, testing
