"""Every descriptor by name, behind one interface: symbols to rows, and rows to distances.

A descriptor has one or more parts, such as the levels of a transform. Each part gives a distance
from 0 to 1, and becomes one classifier for a rule to fuse. Saved models hold these rows, so a
change to what a row means needs a new name.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ridgefind.engine.arrays import Floats, Harmonics, Ink
from ridgefind.engine.descriptors.ridgelets import local_norms
from ridgefind.engine.papers import point_selection, shape_model
from ridgefind.engine.papers.normalise import normalise
from ridgefind.engine.papers.radon import art, r_signature
from ridgefind.engine.papers.shape_model import THESIS_RIDGELETS, Poses, Scale

_LEVELS = tuple(range(len(THESIS_RIDGELETS.harmonics)))
_LEVEL_NAMES = tuple(f"level {level}" for level in _LEVELS)
_ROWS = [len(THESIS_RIDGELETS.grid(level)[0]) for level in _LEVELS]
_SCALES = shape_model.scales(len(_LEVELS))
_HORIZONTAL = [(j, k) for j, k in _SCALES if k <= j]
_UPPER = np.tril_indices(point_selection.CELLS)  # the cells with v ≥ u; the rest are always 0


@dataclass(frozen=True)
class Descriptor:
    """A way to describe cut-out symbols and to compare them."""

    parts: tuple[str, ...]
    levels: tuple[int, ...]  # each part's decomposition level, for the rules that go by it
    describe: Callable[[Sequence[Ink]], Floats]  # to (n, width)
    distances: Callable[[Floats, Floats, Poses], Floats]  # from rows to examples: (n, n', parts)
    pooled: bool = False  # a class is the mean of its rows, rather than the nearest of them


def _patches(inks: Sequence[Ink]) -> Floats:
    return np.stack([normalise(ink, THESIS_RIDGELETS.side) for ink in inks])


def _transform(inks: Sequence[Ink]) -> list[Harmonics]:
    return THESIS_RIDGELETS.transform(_patches(inks))


def _pack(matrices: Sequence[Harmonics]) -> Floats:
    """Matrices with the same harmonics as one row a symbol."""
    return np.concatenate(matrices, axis=1).view(np.float32).reshape(len(matrices[0]), -1)


def _unpack(rows: Floats, heights: Sequence[int]) -> list[Harmonics]:
    stacked = np.ascontiguousarray(rows).view(np.complex64).reshape(len(rows), sum(heights), -1)
    return np.split(stacked, np.cumsum(heights)[:-1], axis=1)


def _chord(cosines: Floats) -> Floats:
    """Half the distance between unit vectors with these inner products."""
    return np.sqrt(np.clip((1 - cosines) / 2, 0, 1))


def _signed_distances(rows: Floats, examples: Floats, poses: Poses) -> Floats:
    sides = _unpack(rows, _ROWS), _unpack(examples, _ROWS)
    return (1 - shape_model.similarity(*sides, poses, shared_angle=True)).clip(0, 2) / 2


def _smoothed(scales: list[Scale], *, by_level: bool) -> Descriptor:
    heights = [_ROWS[j] for j, _ in scales]

    def describe(inks: Sequence[Ink]) -> Floats:
        matrices = shape_model.ridgelet_matrices(_transform(inks))
        return _pack([*shape_model.smoothed_model({at: matrices[at] for at in scales}).values()])

    def distances(rows: Floats, examples: Floats, poses: Poses) -> Floats:
        alike = shape_model.similarity(_unpack(rows, heights), _unpack(examples, heights), poses)
        return (1 - (shape_model.level_similarity(alike, scales) if by_level else alike)).clip(0, 1)

    if by_level:
        return Descriptor(_LEVEL_NAMES, _LEVELS, describe, distances)
    levels = tuple(map(shape_model.decomposition_level, scales))
    return Descriptor(tuple(f"({j}, {k})" for j, k in scales), levels, describe, distances)


def _norms(per_level: Callable[[list[Harmonics]], list[Floats]]) -> Descriptor:
    """Vectors of local norms, scaled to length 1 and compared by Euclidean distance."""

    def describe(inks: Sequence[Ink]) -> Floats:
        vectors = per_level(_transform(inks))
        return np.hstack([v / np.linalg.norm(v, axis=1, keepdims=True) for v in vectors])

    def distances(rows: Floats, examples: Floats, _: Poses) -> Floats:
        edges = np.cumsum(_ROWS)[:-1] * rows.shape[1] // sum(_ROWS)
        pairs = zip(np.hsplit(rows, edges), np.hsplit(examples, edges), strict=True)
        return _chord(np.stack([ours @ theirs.T for ours, theirs in pairs], axis=-1))

    return Descriptor(_LEVEL_NAMES, _LEVELS, describe, distances)


def _lnr(levels: list[Harmonics]) -> list[Floats]:
    matrices = shape_model.ridgelet_matrices(levels)
    return [shape_model.lnr(matrices, level) for level in _LEVELS]


def _magnitudes(of_patches: Callable[[Floats], Floats], metric: str) -> Descriptor:
    """One vector a symbol. Its distance d is reported as d / (1 + d), which keeps the order."""

    def distances(rows: Floats, examples: Floats, _: Poses) -> Floats:
        from scipy.spatial.distance import cdist  # slow to import, and few descriptors need it

        apart = cdist(rows, examples, metric).astype(np.float32)[..., None]
        return apart / (1 + apart)

    return Descriptor(("",), (0,), lambda inks: of_patches(_patches(inks)), distances)


def _selected(measure: Callable[[Ink], list[Floats]], parts: tuple[str, ...]) -> Descriptor:
    """Size functions under point selection. A row holds each one's test and training matrix."""

    def row(ink: Ink) -> Floats:
        pairs = [
            (point_selection.testing_matrix(points), point_selection.training_matrix([points]))
            for points in measure(ink)
        ]
        return np.concatenate([matrix[_UPPER] for pair in pairs for matrix in pair])

    def distances(rows: Floats, examples: Floats, _: Poses) -> Floats:
        tests, classes = (np.hsplit(side, 2 * len(parts)) for side in (rows, examples))
        return 1 - np.stack([*map(point_selection.likelihood, tests[::2], classes[1::2])], axis=-1)

    def describe(inks: Sequence[Ink]) -> Floats:
        return np.stack([row(ink) for ink in inks])

    return Descriptor(parts, (0,) * len(parts), describe, distances, pooled=True)


DESCRIPTORS: dict[str, Descriptor] = {
    "ridgelets": Descriptor(
        _LEVEL_NAMES, _LEVELS, lambda inks: _pack(_transform(inks)), _signed_distances
    ),
    "smoothed": _smoothed(_HORIZONTAL, by_level=True),
    "smoothed-matrices": _smoothed(_SCALES, by_level=False),
    "local-norms": _norms(lambda levels: [local_norms(level) for level in levels]),
    "lnr": _norms(_lnr),
    "art": _magnitudes(art, "cityblock"),
    "r-signature": _magnitudes(r_signature, "euclidean"),
    "size-outline": _selected(
        point_selection.outline_size_functions, point_selection.OUTLINE_FUNCTIONS
    ),
    "size-invariant": _selected(
        point_selection.invariant_size_functions, point_selection.INVARIANT_FUNCTIONS
    ),
    "size-profiles": _selected(
        point_selection.profile_size_functions, point_selection.PROFILE_FUNCTIONS
    ),
}
