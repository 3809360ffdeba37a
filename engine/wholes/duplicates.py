"""Groups of near-identical images, found through the coarse index and not by trying all pairs."""

import cv2
import numpy as np

from ridgefind.engine.arrays import Floats, Ints
from ridgefind.engine.store.table import Table
from ridgefind.engine.wholes.compare import RIGID, Comparison, squared_distances
from ridgefind.engine.wholes.contours import SIZE_WIDTH
from ridgefind.engine.wholes.describe import INDEXED_LEVELS, SIZE_INDEX

# What a copy at another size, pose or resolution stays within, at a tolerance of 1. Raising any
# of them admits worse copies, and then symbols that differ in a detail.
_CODE_REACH = (16.0, 36.0, 60.0)  # the distance between each indexed level's codes
_RIGID_REACH = 0.05  # 1 − cosine, on average over the levels
_LOCAL_REACH = 0.16  # the worst local difference, as a share of the darkest ink

_LOCAL_BLUR = 0.7  # in patch pixels: more forgives a shifted line, and overlooks a dot
_BATCH = 64  # rows looked up at once, to bound the memory


def duplicate_groups(table: Table, tolerance: float, upright: bool) -> list[Ints]:
    """Groups of two or more rows, each row a copy of at least one other in its group."""
    rows = np.sort(table.nearest(np.zeros(SIZE_WIDTH), len(table), SIZE_INDEX)[1][0])
    group_of = np.arange(rows[-1] + 1)
    members: dict[int, list[int]] = {}
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        numbers, near, _ = table.within(table.codes(0, batch), (_CODE_REACH[0] * tolerance) ** 2)
        for number, row in enumerate(batch.tolist()):
            others, own = near[numbers == number], int(group_of[row])
            copies = _copies(table, row, others[group_of[others] != own], tolerance, upright)
            for group in set(group_of[copies].tolist()):
                joining = members.pop(group, [group])
                members.setdefault(own, [own]).extend(joining)
                group_of[joining] = own
    return [np.array(group) for group in members.values()]


def _copies(table: Table, row: int, others: Ints, tolerance: float, upright: bool) -> Ints:
    """Those of `others` that pass the finer levels, the full ridgelets and the local test."""
    for index in range(1, INDEXED_LEVELS):
        if len(others):
            apart = squared_distances(table.codes(index, row), table.codes(index, others))
            others = others[apart <= (_CODE_REACH[index] * tolerance) ** 2]
    if not len(others):
        return others
    comparison = Comparison.of(table.records([row])[0], table.records(others), upright=upright)
    rigid = comparison.distances[:, RIGID].mean(axis=1)
    comparison.keep(np.flatnonzero(rigid <= _RIGID_REACH * tolerance**2))
    others = others[comparison.places]
    return (
        others[worst_differences(comparison) <= _LOCAL_REACH * tolerance] if len(others) else others
    )


def worst_differences(comparison: Comparison) -> Floats:
    """How much each aligned patch differs from the example's at its worst spot.

    An average hides a missing dot or tick, and this does not.
    """
    example = comparison.example["patch"]
    aligned = comparison.aligned(np.arange(len(comparison.places)))
    darkness = example.sum() / np.maximum(aligned.sum(axis=(1, 2), keepdims=True), 1)
    gaps = (aligned * darkness - example) / 255
    blurred = np.array([cv2.GaussianBlur(gap, (5, 5), _LOCAL_BLUR) for gap in gaps], np.float32)
    return np.abs(blurred).max(axis=(1, 2))
