"""From one sheet's matched regions to the best measured pose at each spot."""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Ints
from ridgefind.engine.kernels import borrowing, kernel
from ridgefind.engine.layers import Layers
from ridgefind.engine.search import fit, poses
from ridgefind.engine.search.poses import ANGLE, COLUMNS, MIRROR, Limits, X, Y, scale_of
from ridgefind.engine.search.surplus import PATCH, SURPLUS_MEASURES, draw_template, measure_surplus
from ridgefind.engine.search.template import Template

NOTHING, KNOWN = -1, -2  # what a match led to, unless it is the number of a new pose

_SAME_POSE = 0.13  # of the size: poses that move no part of the body by more will refine alike
_SAME_SPOT = 0.25  # of the size: between the centres of rival poses for one symbol
_HOPELESS = 0.3  # an edge cost above this is not worth a closer look
_SETTLED = 0.03  # at this cost a spot needs no further matches...
_FLAWLESS = 0.001  # ...and with no more missing than this, not even the same match's other poses
_PLAINER = 0.004  # edge cost that a mirror or a half turn must save, to be reported

# A trial is a pose, its edge measures, its cost, and the first match that need not retry its spot.
_COST = COLUMNS + fit.EDGE_MEASURES
_SETTLED_FROM = _COST + 1


class Matches(NamedTuple):
    """Regions of one sheet, each paired with a probe, the most promising first."""

    regions: Floats  # x, y, radius, direction and phases
    probes: Ints
    places: Floats  # like `regions`, in the template's frame
    starts: Ints  # probe n has the places from starts[n] up to starts[n + 1]


@borrowing
def _same_pose(one: Doubles, other: Doubles, size: float) -> bool:
    reach = _SAME_POSE * one[poses.DOWN] * size
    if abs(one[X] - other[X]) > reach or abs(one[Y] - other[Y]) > reach or one[MIRROR] != other[MIRROR]:
        return False
    turn, growth = poses.turn_between(one[ANGLE], other[ANGLE]), scale_of(other) / scale_of(one) - 1
    moved = np.sqrt((one[X] - other[X]) ** 2 + (one[Y] - other[Y]) ** 2) / reach
    return moved + np.sqrt(turn**2 + growth**2) / (2 * _SAME_POSE) < 1


@borrowing
def _same_spot(one: Doubles, other: Doubles, size: float) -> bool:
    reach = _SAME_SPOT * size * one[poses.DOWN]
    near = (one[X] - other[X]) ** 2 + (one[Y] - other[Y]) ** 2 < reach**2
    return near and 0.82 < scale_of(one) / scale_of(other) < 1.22


@borrowing
def _earlier(pose: Doubles, trials: Doubles, match: int, size: float) -> int:
    """The trial that makes this pose pointless, or −1."""
    reach = _SAME_SPOT * size * pose[poses.DOWN]
    for n in range(len(trials)):
        if abs(trials[n, X] - pose[X]) < reach and abs(trials[n, Y] - pose[Y]) < reach:
            settled = trials[n, _SETTLED_FROM] <= match and _same_spot(pose, trials[n], size)
            if settled or _same_pose(pose, trials[n], size):
                return n
    return -1


@kernel
def _try(trial: Doubles, match: int, template: Template, limits: Limits, layers: Layers) -> None:
    """Refine a trial's pose and fill in the rest of it. A hopeless one keeps its first pose."""
    trial[_COST] = trial[_SETTLED_FROM] = np.inf
    pose, measures = trial[:COLUMNS].copy(), trial[COLUMNS:_COST]
    window, left, top = fit.window_round(pose, 0.95 * template.size * pose[poses.DOWN] + 4, layers)
    if not (fit.refine(pose, template, window, np.empty((7, 7))) or limits.lenient):
        return
    if not poses.allows(limits, pose, 0.0):
        return
    fit.measure_edges(pose, template, window, measures, np.zeros((fit.GRID, fit.GRID)))
    pose[X], pose[Y] = pose[X] + left, pose[Y] + top
    for column in range(COLUMNS):
        trial[column] = pose[column]
    missing = measures[fit.MISSING] + 0.4 * measures[fit.MISSING_WORST] + 0.1 * min(measures[fit.DETAILS], 1.0)
    cost = missing + 0.05 * measures[fit.ROUGH] + 0.3 * measures[fit.STRETCH] ** 2
    trial[_COST] = cost + _PLAINER * ((pose[MIRROR] < 0) + (1 - np.cos(pose[ANGLE] - 0.1)) / 2)
    if cost < _SETTLED:
        trial[_SETTLED_FROM] = match + (missing > _FLAWLESS)


@kernel
def _try_all(
    matches: Matches, known: Doubles, template: Template, limits: Limits, layers: Layers
) -> tuple[Doubles, Ints]:
    """The trials, the known poses first, and for each match the best one that it led to."""
    trials, count = np.zeros((len(known) + 64, _SETTLED_FROM + 1)), len(known)
    for n in range(count):
        for column in range(COLUMNS):
            trials[n, column] = known[n, column]
    leads_to, pose = np.full(len(matches.regions), NOTHING), np.zeros(COLUMNS)
    angles, curve = np.empty(poses.TURNS, np.float32), np.empty(poses.TURNS, np.float32)
    for match in range(len(matches.regions)):
        region, probe = matches.regions[match], matches.probes[match]
        for mirror in limits.mirrors:
            for row in range(matches.starts[probe], matches.starts[probe + 1]):
                place = matches.places[row]
                for k in range(poses.propose_angles(region, place, mirror, angles, curve)):
                    poses.place_pose(region, place, angles[k], mirror, pose)
                    if not poses.allows(limits, pose, 0.25):
                        continue
                    trial = _earlier(pose, trials[:count], match, template.size)
                    if trial < 0:
                        if not (limits.lenient or poses.looks_right(pose, place, template, layers)):
                            continue
                        if count == len(trials):
                            trials = np.concatenate((trials, trials))
                        trial, count = count, count + 1
                        for column in range(COLUMNS):
                            trials[trial, column] = pose[column]
                        _try(trials[trial], match, template, limits, layers)
                    if leads_to[match] < 0 or trials[trial, _COST] < trials[leads_to[match], _COST]:
                        leads_to[match] = trial
    return trials[:count], leads_to


@kernel
def verify(
    matches: Matches, known: Doubles, template: Template, limits: Limits, layers: Layers
) -> tuple[Doubles, Doubles, Floats, Ints]:
    """Try each match's poses, but none at a spot where a good one is `known`.

    Returns the new poses, their measures, their patches beside the template's in the same pen,
    and what each match led to.
    """
    trials, leads_to = _try_all(matches, known, template, limits, layers)
    kept, keeps = np.empty(len(trials), np.int64), 0
    kept_as = np.full(len(trials) + 1, NOTHING)
    for n in np.argsort(trials[:, _COST].copy()):
        if n < len(known):
            kept_as[n] = KNOWN
        elif trials[n, _COST] < (np.inf if limits.lenient else _HOPELESS):
            for k in range(keeps):
                if _same_spot(trials[n], trials[kept[k]], template.size):
                    kept_as[n] = k
                    break
            else:
                kept[keeps], kept_as[n] = n, keeps
                keeps += 1
    for match in range(len(leads_to)):
        leads_to[match] = kept_as[leads_to[match]]
    found = np.empty((keeps, _COST + SURPLUS_MEASURES))
    patches = np.zeros((keeps, 2, PATCH, PATCH), np.float32)
    reach = np.hypot(template.distance.shape[0], template.distance.shape[1]) / 2
    for k in range(keeps):
        for column in range(_COST):
            found[k, column] = trials[kept[k], column]
        pose = trials[kept[k]]
        window = fit.window_round(pose, reach * max(pose[poses.ACROSS], pose[poses.DOWN]), layers)[0]
        measure_surplus(pose, template, window, found[k, _COST:], patches[k, 0])
        draw_template(pose, template, patches[k, 1])
    return found[:, :COLUMNS], found[:, COLUMNS:], patches, leads_to
