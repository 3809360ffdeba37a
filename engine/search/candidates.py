"""Coarse to fine: the indexed regions that resemble each probe."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Bytes, Floats, Ints
from ridgefind.engine.kernels import borrowing
from ridgefind.engine.search.probes import Probes
from ridgefind.engine.store.table import Table

RADIUS = 80.0  # at the coarse level, on vectors of length 255; wider finds worse copies, slowly

# Each finer index's weight in the running squared distance, and how large that may then be.
_FINER = ((0.6, 125.0**2), (0.3, 145.0**2), (0.05, 150.0**2))


class Candidates(NamedTuple):
    """Pairs of a probe and a row of the index, in order of probe and then of distance."""

    probes: Ints
    rows: Ints
    ranks: Ints  # how many of the probe's candidates are strictly nearer


def within(table: Table, probes: Probes, chosen: slice, radius: float, sheets: Sequence[int] | None) -> Candidates:
    """Every region near the chosen probes at the coarse level that the finer ones let through."""
    numbers, rows, distances = table.within(probes.codes[0][chosen], radius**2, sheets)
    return _narrow(table, probes, numbers + chosen.start, rows, distances, cut=True)


def nearest(table: Table, probes: Probes, count: int, sheets: Sequence[int] | None) -> Candidates:
    """The `count` regions nearest to each probe, however far."""
    distances, rows = table.nearest(probes.codes[0], count, sheets=sheets)
    found = rows >= 0
    return _narrow(table, probes, np.nonzero(found)[0], rows[found], distances[found], cut=False)


def _narrow(table: Table, probes: Probes, numbers: Ints, rows: Ints, distances: Floats, *, cut: bool) -> Candidates:
    for index, (weight, limit) in enumerate(_FINER, 1):
        _add_distances(table.codes(index, rows), probes.codes[index], numbers, weight, distances)
        if cut:
            kept = np.flatnonzero(distances <= limit)
            numbers, rows, distances = numbers[kept], rows[kept], distances[kept]
    keys = numbers << 32 | distances.astype(np.int64)
    order = np.argsort(keys)
    keys, numbers, places = keys[order], numbers[order], np.arange(len(keys))
    first_equal = np.maximum.accumulate(np.where(np.diff(keys, prepend=-1) > 0, places, 0))
    starts = np.searchsorted(numbers, np.arange(len(probes.starts)))
    return Candidates(numbers, rows[order], first_equal - starts[numbers])


@borrowing
def _add_distances(codes: Bytes, probes: Bytes, numbers: Ints, weight: float, distances: Floats) -> None:
    for n in range(len(codes)):
        total = np.int32(0)
        for k in range(codes.shape[1]):
            difference = np.int32(codes[n, k]) - np.int32(probes[numbers[n], k])
            total += np.int32(difference * difference)
        distances[n] += weight * total
