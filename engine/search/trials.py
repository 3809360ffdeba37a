"""One sheet's matched regions, turned into refined poses without trying any pose twice."""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Ints
from ridgefind.engine.bitmap import Bitmap
from ridgefind.engine.kernels import borrowing, inlined, kernel
from ridgefind.engine.layers import Layers
from ridgefind.engine.search import differences as kinds
from ridgefind.engine.search import fit, poses
from ridgefind.engine.search.poses import ANGLE, COLUMNS, DOWN, MIRROR, Limits, X, Y, scale_of
from ridgefind.engine.search.window import Window, cut_window, side_for
from ridgefind.engine.template.frame import Template

# A trial is a pose, its edges' differences, its cost, its state, and the next trial in its cell.
COST = COLUMNS + kinds.EDGE_COLUMNS
STATE, _NEXT = COST + 1, COST + 2
NONE = np.zeros((0, _NEXT + 1))

# A trial's state. The first three come from its edges, and the rest, later, from its score.
_OPEN, _CLOSE, _FLAWLESS, MEASURED, PROMISING, _SETTLED = range(6)

_SAME_POSE = 0.13  # of the size: poses that move no part of the body by more will refine alike
_SAME_SPOT = 0.25  # of the size: between the centres of rival poses for one symbol
_CLOSE_COST = 0.025  # at this cost a spot needs no further matches...
_FLAWLESS_COST = 0.001  # ...and with no more missing than this, not even this match's other poses
_PLAINER = 0.004  # cost that a mirror or a half turn must save, to be reported
_CELL, _CELLS = 64, 32  # trials are filed in a grid of cells this wide, that wraps round


class Matches(NamedTuple):
    """Regions of one sheet, each paired with a probe, the most promising first."""

    regions: Floats  # x, y, radius, direction and phases
    probes: Ints
    places: Floats  # like `regions`, in the template's frame, and then the redrawing's stretch
    starts: Ints  # probe n has the places from starts[n] up to starts[n + 1]


class _Room(NamedTuple):
    """Arrays that each trial reuses."""

    tiles: Bitmap
    angles: Doubles
    curve: Doubles
    pose: Doubles
    scratch: fit.Scratch


@kernel
def try_all(
    matches: Matches, earlier: Doubles, template: Template, limits: Limits, layers: Layers
) -> tuple[Doubles, Ints, Ints]:
    """Returns the trials, the `earlier` first; the grid that they are filed in; and for each match
    the best trial that it led to, or −1.
    """
    trials, count = np.zeros((len(earlier) + 256, _NEXT + 1)), len(earlier)
    grid: Ints = np.full((_CELLS, _CELLS), -1)
    for n in range(count):
        for column in range(_NEXT):
            trials[n, column] = earlier[n, column]
        _file(trials, n, grid)
    leads_to, scratch = np.full(len(matches.regions), -1), fit.scratch_for(template)
    tiles, rows = np.empty(1 << 14, np.uint64), np.empty((3, poses.TURNS))
    match = 0
    while match < len(leads_to):
        room = _Room(tiles, rows[0], rows[1], rows[2], scratch)
        match, count, needed = _try_some(
            matches, match, trials, count, grid, leads_to, template, limits, layers, room
        )
        if needed > len(tiles):
            tiles = np.empty(2 * needed, np.uint64)
        if count == len(trials):
            trials = np.concatenate((trials, trials))
    return trials[:count], grid, leads_to


@borrowing
def _try_some(
    matches: Matches,
    first: int,
    trials: Doubles,
    count: int,
    grid: Ints,
    leads_to: Ints,
    template: Template,
    limits: Limits,
    layers: Layers,
    room: _Room,
) -> tuple[int, int, int]:
    """Go on from match `first` until `trials` or the room for tiles is too small.

    Returns the match to resume at, the number of trials, and the tiles that it needs.
    """
    angles, curve = room.angles, room.curve
    for match in range(first, len(leads_to)):
        region, probe = matches.regions[match], matches.probes[match]
        places = matches.places[matches.starts[probe] : matches.starts[probe + 1]]
        if leads_to[match] < 0:
            leads_to[match] = _explained(region, places, trials, grid, template.size)
            if leads_to[match] >= 0:
                continue
        for mirror in limits.mirrors:
            for row in range(len(places)):
                for k in range(poses.propose_angles(region, places[row], mirror, angles, curve)):
                    if count == len(trials):
                        return match, count, 0
                    pose = trials[count]
                    poses.place_pose(region, places[row], angles[k], mirror, pose)
                    if limits.half_turn and np.sin(angles[k] + 0.1) < 0:
                        continue
                    if not poses.allows(limits, pose, 0.25):
                        continue
                    if not poses.looks_right(pose, places[row], template, layers, limits.leniency):
                        continue
                    trial = _earlier(pose, trials, grid, template)
                    if trial < 0:
                        side = side_for(template.span * scale_of(pose))
                        if side * side > len(room.tiles):
                            return match, count, side * side
                        _try(pose, template, limits, layers, side, room)
                        _file(trials, count, grid)
                        trial, count = count, count + 1
                    if leads_to[match] < 0 or trials[trial, COST] < trials[leads_to[match], COST]:
                        leads_to[match] = trial
    return len(leads_to), count, 0


@borrowing
def _try(
    trial: Doubles, template: Template, limits: Limits, layers: Layers, side: int, room: _Room
) -> None:
    """Refine a trial's pose and fill in the rest of it. A hopeless one keeps its first pose."""
    trial[COST], trial[STATE] = np.inf, _OPEN
    pose, differences, tiles, scratch = room.pose, trial[COLUMNS:COST], room.tiles, room.scratch
    for column in range(COLUMNS):
        pose[column] = trial[column]
    window = Window(layers.shade, tiles, side, *cut_window(pose[X], pose[Y], layers, tiles, side))
    if not fit.refine(pose, template, window, limits.leniency, scratch):
        return
    if not poses.allows(limits, pose, 0.0):
        return
    for column in range(COLUMNS):
        trial[column] = pose[column]
    if not fit.measure_edges(trial, template, window, limits.leniency, differences, scratch):
        return
    lacking = min(
        differences[kinds.MISSING_INNER]
        + differences[kinds.MISSING_OUTER]
        + differences[kinds.HOLLOW],
        1.0,
    )
    missing = differences[kinds.MISSING] + 0.4 * differences[kinds.MISSING_WORST]
    missing += 0.25 * differences[kinds.MISSING_LEADS] + 0.1 * lacking
    cost = missing + 0.05 * differences[kinds.ROUGH] + 0.3 * differences[kinds.STRETCH] ** 2
    trial[COST] = cost + _PLAINER * ((trial[MIRROR] < 0) + (1 - np.cos(trial[ANGLE] - 0.1)) / 2)
    if cost < _CLOSE_COST:
        trial[STATE] = _CLOSE if missing > _FLAWLESS_COST else _FLAWLESS


@inlined
def _cell(position: float) -> int:
    return int(np.floor(position / _CELL))


@inlined
def _file(trials: Doubles, trial: int, grid: Ints) -> None:
    row, column = _cell(trials[trial, Y]) % _CELLS, _cell(trials[trial, X]) % _CELLS
    trials[trial, _NEXT], grid[row, column] = grid[row, column], trial


@inlined
def _explained(region: Floats, places: Floats, trials: Doubles, grid: Ints, size: float) -> int:
    """A settled trial in which a region is one of the places, or −1."""
    for row in range(len(places)):
        scale = region[2] / places[row, 2]
        away, slack = (
            scale * np.sqrt(places[row, 0] ** 2 + places[row, 1] ** 2),
            _SAME_POSE * size * scale,
        )
        reach = away + slack
        for y in range(_cell(region[1] - reach), _cell(region[1] + reach) + 1):
            for x in range(_cell(region[0] - reach), _cell(region[0] + reach) + 1):
                n = grid[y % _CELLS, x % _CELLS]
                while n >= 0:
                    if trials[n, STATE] in (_CLOSE, _FLAWLESS, _SETTLED) and _same_size(
                        scale, scale_of(trials[n])
                    ):
                        apart = np.sqrt(
                            (trials[n, X] - region[0]) ** 2 + (trials[n, Y] - region[1]) ** 2
                        )
                        if abs(apart - away) < slack:
                            return n
                    n = int(trials[n, _NEXT])
    return -1


@inlined
def _earlier(pose: Doubles, trials: Doubles, grid: Ints, template: Template) -> int:
    """The trial that makes this pose pointless, or −1."""
    size = template.size
    reach = _SAME_SPOT * size * pose[DOWN]
    for y in range(_cell(pose[Y] - reach), _cell(pose[Y] + reach) + 1):
        for x in range(_cell(pose[X] - reach), _cell(pose[X] + reach) + 1):
            n = grid[y % _CELLS, x % _CELLS]
            while n >= 0:
                if _same_spot(pose, trials[n], size) and (
                    trials[n, STATE] in (_FLAWLESS, _SETTLED)
                    or _same_pose(pose, trials[n], template)
                ):
                    return n
                n = int(trials[n, _NEXT])
    return -1


@borrowing
def best_at_spot(trial: int, trials: Doubles, grid: Ints, template: Template) -> int:
    """The cheapest trial at the same spot as this one; of equals, the first."""
    pose, best = trials[trial], trial
    reach = _SAME_SPOT * template.size * pose[DOWN]
    for y in range(_cell(pose[Y] - reach), _cell(pose[Y] + reach) + 1):
        for x in range(_cell(pose[X] - reach), _cell(pose[X] + reach) + 1):
            n = grid[y % _CELLS, x % _CELLS]
            while n >= 0:
                if (trials[n, COST], n) < (trials[best, COST], best) and _same_spot(
                    pose, trials[n], template.size
                ):
                    best = n
                n = int(trials[n, _NEXT])
    return best


@inlined
def _same_size(one: float, other: float) -> bool:
    return 0.82 * other < one < 1.22 * other


@inlined
def _same_spot(one: Doubles, other: Doubles, size: float) -> bool:
    """Whether two poses cover the same ground, however they are turned."""
    reach = _SAME_SPOT * size * one[DOWN]
    near = (one[X] - other[X]) ** 2 + (one[Y] - other[Y]) ** 2 < reach**2
    return near and _same_size(scale_of(one), scale_of(other))


@inlined
def _same_pose(one: Doubles, other: Doubles, template: Template) -> bool:
    """Whether two poses are close, allowing for the template's symmetries."""
    turn = poses.turn_between(one[ANGLE], other[ANGLE])
    across, down, around = template.symmetries & 1, template.symmetries & 2, template.symmetries & 4
    as_is, reversed_ = (
        (True, around > 0) if one[MIRROR] == other[MIRROR] else (across > 0, down > 0)
    )
    turn = min(turn if as_is else np.pi, np.pi - turn if reversed_ else np.pi)
    growth = scale_of(other) / scale_of(one) - 1
    moved = np.sqrt((one[X] - other[X]) ** 2 + (one[Y] - other[Y]) ** 2) / (
        one[DOWN] * template.size
    )
    return moved + np.sqrt(turn**2 + growth**2) / 2 < _SAME_POSE
