"""Coarse to fine: the indexed regions that resemble each probe."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ridgefind.engine.arrays import Bytes, Flags, Floats, Ints
from ridgefind.engine.kernels import borrowing
from ridgefind.engine.store.table import Pairs, Table
from ridgefind.engine.template.probes import Probes

# Each finer index's weight in the running squared distance, and how large that may then be.
FINER = ((0.6, 115.0**2), (0.3, 125.0**2), (0.05, 130.0**2))

PROBES_PER_ROW = 2  # a region is tried only as the probes that it is most like

_DISTANCE_BITS, _PROBE_BITS = 22, 8  # of a sorting key


class Candidates(NamedTuple):
    """Pairs of a probe and a row of the index."""

    probes: Ints
    rows: Ints
    ranks: Ints  # how many of the probe's candidates are strictly nearer

    def chosen(self, flags: Flags) -> Self:
        """Some of these."""
        places = np.flatnonzero(flags)
        return type(self)(*(column[places] for column in self))


def within(table: Table, probes: Probes, radius: float, sheets: Sequence[int] | None) -> Candidates:
    """Every region near a probe at the coarse level that the finer ones let through."""
    segments = table.within_segments(probes.codes[0], radius**2, sheets)
    return _ranked([_narrow(table, probes, pairs, cut=True) for pairs in segments])


def nearest(table: Table, probes: Probes, count: int, sheets: Sequence[int] | None) -> Candidates:
    """The `count` regions nearest to each probe, however far."""
    distances, rows = table.nearest(probes.codes[0], count, sheets=sheets)
    found = rows >= 0
    pairs = Pairs(np.flatnonzero(found) // count, rows[found], distances[found])
    return _ranked([_narrow(table, probes, pairs, cut=False)])


def _narrow(table: Table, probes: Probes, pairs: Pairs, *, cut: bool) -> Ints:
    """The pairs that remain, as keys of a row, a distance and a probe, in order."""
    numbers, rows, distances = pairs
    for index, (weight, limit) in enumerate(FINER, 1):
        _add_distances(table.codes(index, rows), probes.codes[index], numbers, weight, distances)
        if cut:
            kept = np.flatnonzero(distances <= limit)
            numbers, rows, distances = numbers[kept], rows[kept], distances[kept]
    keys = np.sort((rows << _DISTANCE_BITS | distances.astype(np.int64)) << _PROBE_BITS | numbers)
    rows = keys >> _DISTANCE_BITS + _PROBE_BITS
    return keys[rows != np.append([-1] * PROBES_PER_ROW, rows)[: len(rows)]]


def _ranked(segments: list[Ints]) -> Candidates:
    keys = np.concatenate([np.zeros(0, np.int64), *segments])
    numbers, rows = keys & (1 << _PROBE_BITS) - 1, keys >> _DISTANCE_BITS + _PROBE_BITS
    keys = numbers << _DISTANCE_BITS | keys >> _PROBE_BITS & (1 << _DISTANCE_BITS) - 1
    order, ranks = np.argsort(keys), np.empty(len(keys), np.int64)
    _rank(keys, order, ranks)
    return Candidates(numbers, rows, ranks)


@borrowing
def _add_distances(
    codes: Bytes, probes: Bytes, numbers: Ints, weight: float, distances: Floats
) -> None:
    for n in range(len(codes)):
        total = np.int32(0)
        for k in range(codes.shape[1]):
            difference = np.int32(codes[n, k]) - np.int32(probes[numbers[n], k])
            total += np.int32(difference * difference)
        distances[n] += weight * total


@borrowing
def _rank(keys: Ints, order: Ints, ranks: Ints) -> None:
    """Equal distances get one rank, so that the order of the index's rows cannot matter."""
    first = rank = 0
    for n in range(len(order)):
        if n and keys[order[n]] != keys[order[n - 1]]:
            if keys[order[n]] >> _DISTANCE_BITS != keys[order[n - 1]] >> _DISTANCE_BITS:
                first = n
            rank = n - first
        ranks[order[n]] = rank
