"""Coarse to fine: the indexed regions that resemble each probe, sheet by sheet."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Floats, Ints
from ridgefind.engine.kernels import borrowing
from ridgefind.engine.store.table import Table
from ridgefind.engine.template.probes import Probes

RADIUS = 100.0  # at the coarse level, whose vectors are 255 long; wider finds worse copies, slowly
FINER = (0.6, 0.3, 0.1)  # the weights of the two finer levels and the size functions
_FARTHEST = 160.0  # over all levels
_LEAST_PIXELS = 12.0  # across a symbol on a sheet; a smaller one has no shape left
_TURN_TAKING = 9.0  # how much later a probe's match is tried, for each e-fold of earlier ones
_PLACE = (1 << 28) - 1  # the bits of a key that say which pair it is


class Matches(NamedTuple):
    """One sheet's pairs of a probe and a region, the likeliest first."""

    sheet: int
    probes: Ints
    regions: NDArray[Any]


def retrieve(
    table: Table, probes: Probes, sheets: Sequence[int], widening: float = 1
) -> Iterator[Matches]:
    """The regions within a fixed distance of any probe, so that no other sheet has a say."""
    for numbers, rows, squares in table.within_segments(
        probes.codes[0], (widening * RADIUS) ** 2, sheets
    ):
        for index, weight in enumerate(FINER, 1):
            _add_squares(table.codes(index, rows), probes.codes[index], numbers, weight, squares)
            near = np.flatnonzero(squares < (widening * _FARTHEST) ** 2)
            numbers, rows, squares = numbers[near], rows[near], squares[near]
        regions, ids = table.records(rows), table.sheets(rows)
        pixels = regions["radius"] * (probes.size / probes.discs[:, 2])[numbers]
        # Earlier probes are better ones, and the smallest matches are mostly chance.
        delays = (
            np.sqrt(squares) + 4 * np.log1p(numbers, dtype=np.float32) + 2.5 * (20 - pixels).clip(0)
        )
        large = np.flatnonzero(pixels > _LEAST_PIXELS)
        _take_turns(
            _sorted(ids, delays, large), numbers, np.zeros(len(probes.discs), np.int64), delays
        )
        keys = _sorted(ids, delays, large)
        for run in np.split(keys, np.flatnonzero(np.diff(keys >> 40)) + 1) if len(keys) else ():
            order = run & _PLACE
            yield Matches(int(run[0] >> 40), numbers[order], regions.take(order))


def _sorted(ids: Ints, delays: Floats, places: Ints) -> Ints:
    """Keys of a sheet, a delay and a place, in order."""
    return np.sort(ids[places] << 40 | (4 * delays[places]).astype(np.int64) << 28 | places)


@borrowing
def _take_turns(keys: Ints, numbers: Ints, counts: Ints, delays: Floats) -> None:
    """Put off each probe's later matches, lest one that matches every tile crowd out the rest."""
    for n in range(len(keys)):
        if n and keys[n] >> 40 != keys[n - 1] >> 40:
            counts[:] = 0
        place = keys[n] & _PLACE
        counts[numbers[place]] += 1
        delays[place] += _TURN_TAKING * np.log(np.float32(counts[numbers[place]]))


@borrowing
def _add_squares(
    codes: Bytes, probes: Bytes, numbers: Ints, weight: float, squares: Floats
) -> None:
    for n in range(len(codes)):
        total, probe = np.int32(0), probes[numbers[n]]
        for k in range(codes.shape[1]):
            difference = np.int32(codes[n, k]) - np.int32(probe[k])
            total += np.int32(difference * difference)
        squares[n] += weight * total
