"""Groups of images that show the same thing, and what still differs between two such images.

Each image is compared only with its neighbours in the coarse index, never with all the others.
"""

import math

import cv2
import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Ink, Ints
from ridgefind.engine.revisions.changes import Changes, compare_sheets
from ridgefind.engine.revisions.registration import shift
from ridgefind.engine.revisions.sheet_ink import SheetInk
from ridgefind.engine.store.snapshot import Snapshot, StoredSheet
from ridgefind.engine.wholes.compare import RIGID, Comparison, squared_distances
from ridgefind.engine.wholes.contours import SIZE_WIDTH
from ridgefind.engine.wholes.describe import INDEXED_LEVELS, SIZE_INDEX, whole_rows

# A copy at another size, pose or resolution stays within these, at a tolerance of 1. Raising any
# of them admits worse copies, and then symbols that differ in a detail.
_CODE_REACH = (26.0, 56.0, 80.0)  # These are distances between the codes of each indexed level.
_RIGID_REACH = 0.05  # This is 1 − cosine, averaged over the levels.
_LOCAL_REACH = 0.16  # This is the worst local difference, as a share of the darkest ink.
_PEN_REACH = 0.28  # It may be this large if the images are identical at full resolution.

_LOCAL_BLUR = 0.7  # More blur, in patch pixels, forgives a shifted line but overlooks a dot.
_BATCH = 64  # Rows are looked up this many at a time, to bound the memory.


def duplicate_groups(snapshot: Snapshot, tolerance: float, upright: bool) -> list[Ints]:
    """Groups of two or more rows of the table of wholes, each a copy of another in its group."""
    table = snapshot.table("wholes")
    if not len(table):
        return []
    rows = np.sort(table.nearest(np.zeros(SIZE_WIDTH), len(table), SIZE_INDEX)[1][0])
    group_of = np.arange(rows[-1] + 1)
    members: dict[int, list[int]] = {}
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        numbers, near, _ = table.within(table.codes(0, batch), (_CODE_REACH[0] * tolerance) ** 2)
        for number, row in enumerate(batch.tolist()):
            others, own = near[numbers == number], int(group_of[row])
            copies = _copies(snapshot, row, others[group_of[others] != own], tolerance, upright)
            for group in set(group_of[copies].tolist()):
                joining = members.pop(group, [group])
                members.setdefault(own, [own]).extend(joining)
                group_of[joining] = own
    return [np.array(group) for group in members.values()]


def _copies(snapshot: Snapshot, row: int, others: Ints, tolerance: float, upright: bool) -> Ints:
    """Those of `others` that pass the finer levels, the full ridgelets and the local test."""
    table = snapshot.table("wholes")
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
    if not len(others):
        return others
    worst = worst_differences(comparison) / tolerance
    passed = worst <= _LOCAL_REACH
    # Resizing rounds each line's width its own way, which a small patch takes for a difference.
    for n in np.flatnonzero(~passed & (worst <= _PEN_REACH)):
        first, second = map(snapshot.sheet, table.sheets(np.array([row, others[n]])))
        passed[n] = not changes_between(snapshot, first, second, upright).differences
    return others[passed]


def worst_differences(comparison: Comparison) -> Floats:
    """How much each aligned patch differs from the example's at its worst spot.

    An average would hide a missing dot or tick.
    """
    example = comparison.example["patch"]
    aligned = comparison.aligned(np.arange(len(comparison.places)))
    darkness = example.sum() / np.maximum(aligned.sum(axis=(1, 2), keepdims=True), 1)
    gaps = (aligned * darkness - example) / 255
    blurred = np.array([cv2.GaussianBlur(gap, (5, 5), _LOCAL_BLUR) for gap in gaps], np.float32)
    return np.abs(blurred).max(axis=(1, 2))


def changes_between(
    snapshot: Snapshot, first: StoredSheet, second: StoredSheet, upright: bool
) -> Changes:
    """What the second of two indexed images has more or less than the first, in any pose."""
    old, new = (SheetInk(snapshot.layers(each.id).ink(), each.size) for each in (first, second))
    if not (old.ink.any() and new.ink.any()) or np.array_equal(old.ink, new.ink):
        return compare_sheets(old, new)
    ours, theirs = whole_rows(old.ink).records, whole_rows(new.ink).records
    pose = Comparison.of(ours[0], theirs, upright=upright)
    cos, sin = math.cos(pose.angles[0]), math.sin(pose.angles[0])
    turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    mirror = np.diag([-1 if pose.mirrored[0] else 1, 1, 1])
    guess = _placing(new.ink) @ turn @ mirror @ np.linalg.inv(_placing(old.ink))
    return compare_sheets(old, new, guess)


def _placing(ink: Ink) -> Doubles:
    """The map from the unit circle to the one with the ink's centroid and radius of gyration."""
    moments = cv2.moments(ink)
    x, y, xx, yy = (moments[name] / moments["m00"] for name in ("m10", "m01", "mu20", "mu02"))
    radius = math.sqrt(xx + yy + 1)
    return shift(x, y) @ np.diag([radius, radius, 1])
