"""From regions that resemble a probe to poses that are worth aligning."""

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Floats, Ints
from ridgefind.engine.kernels import borrowing, inlined, kernel, single
from ridgefind.engine.regions.linework import FINEST, TILE, Directions, Grid
from ridgefind.engine.search.align import MERIT, POSE, XX, XY, YX, YY, bin_of, gather, side_of
from ridgefind.engine.template.fields import NORMAL_X, NORMAL_Y, Field, X, Y

_TURNS = 36  # tried for a region that has no direction of its own
_KEPT = 4  # poses of one such region
_PHASE_WEIGHT = 0.15  # in a pose's merit, beside the key points
_STEPS = np.exp(2j * np.pi * np.arange(_TURNS) / _TURNS)


@kernel
def propose(
    maps: Directions, keys: Floats, probes: Floats, regions: Floats, misses: float
) -> Floats:
    """The poses that put a probe on its region, and most key points on edges that run their way.

    Row n of `probes` and of `regions` is a disc, as `vectors.placements` gives it. A pose's merit
    is the share of the key points that find an edge, less a little if the phases disagree. At most
    a share `misses` of them may find none.
    """
    poses = np.zeros((_KEPT * len(regions), POSE), np.float32)
    tried = np.zeros((2 * _TURNS, POSE), np.float32)
    eighths = np.arctan2(keys[:, NORMAL_X], -keys[:, NORMAL_Y]) * np.float32(8 / np.pi)
    agreed, starts = np.empty((2, _TURNS), np.float32), np.empty(2, np.complex128)
    levels, count = np.empty(len(keys), np.int64), 0
    for n in range(len(regions)):
        probe, region = probes[n], regions[n]
        scale, directed = region[2] / probe[2], not np.isnan(region[3])
        for key in range(len(keys)):
            apart = abs(keys[key, X] - probe[X]) + abs(keys[key, Y] - probe[Y])
            reach, level = scale * (1.6 + 0.08 * apart), 0
            while FINEST << level < reach and level + 1 < len(maps.levels):
                level += 1
            levels[key] = level
        turns, passed, best = 2 if directed else _TURNS, 0, 0.0
        for side in range(2):
            first = (1 - 2 * side) * probe[3] - region[3] if directed else 0.0
            starts[side] = complex(np.cos(first), np.sin(first))
            best = max(
                best, _agreements(probe, region, starts[side], 1 - 2 * side, agreed[side, :turns])
            )
        for side in range(2):
            mirror, first = 1 - 2 * side, np.arctan2(starts[side].imag, starts[side].real)
            for turn in range(turns):
                pose, agreement = tried[passed], agreed[side, turn]
                if agreement < best - (0.7 if directed else 0.4):
                    continue
                if not directed and agreement < max(
                    agreed[side, turn - 1], agreed[side, (turn + 1) % turns]
                ):
                    continue
                spin = starts[side] * _STEPS[turn * (_TURNS // turns)]
                pose[XX], pose[YX] = scale * spin.real, scale * spin.imag
                pose[XY], pose[YY] = -mirror * pose[YX], mirror * pose[XX]
                pose[X] = region[X] - pose[XX] * probe[X] - pose[XY] * probe[Y]
                pose[Y] = region[Y] - pose[YX] * probe[X] - pose[YY] * probe[Y]
                turned = first * 8 / np.pi + turn * 16 / turns + 64.5
                found = _found(maps, keys, eighths, levels, 0, pose, mirror, turned, misses)
                if found:
                    close = _found(maps, keys, eighths, levels, 1, pose, mirror, turned, 1.0)
                    pose[MERIT] = (found + close) / (2 * len(keys)) + _PHASE_WEIGHT * (
                        agreement - best
                    )
                    passed += 1
        count = _take_best(tried[:passed], poses, count)
    return poses[:count]


@inlined
def _agreements(
    probe: Floats, region: Floats, start: complex, mirror: int, agreed: Floats
) -> float:
    """The correlation of a region's phases with a probe's, mirrored and then turned in even steps.

    Fills in `agreed`, whose first entry is for the turn `start`, and returns the greatest.
    """
    agreed[:], turn, step, best = 0, start, _TURNS // len(agreed), -1.0
    for harmonic in range(1, len(probe) // 2 - 1):
        at = 2 + 2 * harmonic
        own = complex(probe[at], mirror * probe[at + 1]) * (mirror if harmonic % 2 else 1)
        product = own * turn * complex(region[at], -region[at + 1])
        for n in range(len(agreed)):
            spin = _STEPS[np.uint32(n * step * harmonic) % np.uint32(_TURNS)]
            agreed[n] += product.real * spin.real - product.imag * spin.imag
        turn *= start
    for each in agreed:
        best = max(best, each)
    return best


@inlined
def _take_best(tried: Floats, poses: Floats, count: int) -> int:
    """Add the best few of one region's poses that are not next to each other in angle."""
    for _ in range(min(len(tried), _KEPT)):
        best = 0
        for other in range(len(tried)):
            best = other if tried[other, MERIT] > tried[best, MERIT] else best
        if tried[best, MERIT] <= 0:
            break
        for column in range(POSE):
            poses[count, column] = tried[best, column]
        for other in tried:
            same = sum_of_products(other, poses[count]) > 0.96 * sum_of_products(other, other)
            other[MERIT] = 0 if same else other[MERIT]
        count += 1
    return count


@inlined
def sum_of_products(one: Floats, other: Floats) -> float:
    """The inner product of two poses' matrices."""
    return one[XX] * other[XX] + one[XY] * other[XY] + one[YX] * other[YX] + one[YY] * other[YY]


@inlined
def _found(
    maps: Directions,
    keys: Floats,
    eighths: Floats,
    levels: Ints,
    finer: int,
    pose: Floats,
    mirror: int,
    turned: float,
    misses: float,
) -> int:
    """How many key points find an edge in their own maps, or in `finer` ones; 0 if too few do."""
    missed = 0
    for key in range(len(keys)):
        level = max(levels[key] - finer, 0)
        x = pose[X] + pose[XX] * keys[key, X] + pose[XY] * keys[key, Y]
        y = pose[Y] + pose[YX] * keys[key, X] + pose[YY] * keys[key, Y]
        half = FINEST << level >> 1
        column, row = (
            np.uint64((int(x) + half) >> 3 + level),
            np.uint64((int(y) + half) >> 3 + level),
        )
        across, bits, tile = np.uint64(maps.levels[level, 1]), 0, np.uint64(TILE)
        if column < across * tile and row < maps.levels[level, 2] * tile:
            place = maps.places[maps.levels[level, 0] + row // tile * across + column // tile]
            bits = maps.tiles[place, row % tile, column % tile]
        missed += 1 - (bits >> (int(turned + mirror * eighths[key]) & 7) & 1)
        if missed > misses * len(keys):
            return 0
    return len(keys) - missed


@borrowing
def screen(
    grid: Grid, field: Field, nearby: NDArray[np.uint64], edges: Floats, poses: Floats
) -> None:
    """Give each pose, as its merit, the share of the key points that its sheet's edges come near.

    `nearby` has, for each cell and direction of the field, a bit for each key point within a wide
    reach, and another for each within a narrow one.
    """
    left, top, scale = single(field.left), single(field.top), single(1 / field.cell)
    rows, columns = np.uint64(nearby.shape[0] - 1), np.uint64(nearby.shape[1] - 1)
    for pose in poses:
        side, seen = side_of(pose), np.uint64(0)
        for n in range(gather(grid, field, pose, 5.0, 1, edges)):
            du, dv = edges[n, 2] * scale, edges[n, 3] * scale
            length = np.sqrt(du * du + dv * dv) + single(1e-6)
            facing, steps = (
                bin_of(-side * dv / length, side * du / length),
                int(length * single(0.6)) + 1,
            )
            du, dv = du / single(steps), dv / single(steps)
            u = (edges[n, 0] - left) * scale + du * single(0.5)
            v = (edges[n, 1] - top) * scale + dv * single(0.5)
            for _ in range(steps):
                seen |= nearby[
                    min(np.uint64(int(v)), rows), min(np.uint64(int(u)), columns), facing
                ]
                u, v = u + du, v + dv
        found = 0
        while seen:
            seen, found = seen & (seen - np.uint64(1)), found + 1
        pose[MERIT] = found / 64
