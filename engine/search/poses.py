"""From a matched pair of regions to poses, and a first look at each on the sheet.

A pose is a row of (x, y, angle, scale across, scale down, pen, mirror). It mirrors the template
if `mirror` is −1, scales it, turns it counter-clockwise and puts its centre at (x, y). `pen` is
how far the sheet's edges lie outside the template's. Lengths are in the sheet's pixels.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Doubles, Floats, Ints
from ridgefind.engine.bitmap import Bitmap, any_set
from ridgefind.engine.kernels import inlined, kernel, put
from ridgefind.engine.regions.vectors import PHASES

X, Y, ANGLE, ACROSS, DOWN, PEN, MIRROR = range(7)
COLUMNS = 7

_TURNS = 48  # angles at which phases are compared
_PHASE_FLOOR = 0.25  # the least correlation of phases for a pose to be tried
_PEAK_SHARE = 0.55  # and its least share of the best correlation
_SLACK = 0.05  # of the symbol's size: how far a spot may be from ink, next to the region...
_SLACK_GROWTH = 0.07  # ...and how that grows with the distance from it
_MISSES = 0.13  # the share of spots that may find no ink

_PHASE = np.outer(np.arange(1, PHASES + 1), np.arange(_TURNS) * 2 * np.pi / _TURNS)
_COS, _SIN = np.cos(_PHASE).astype(np.float32), np.sin(_PHASE).astype(np.float32)


class Limits(NamedTuple):
    """The poses allowed on one sheet."""

    least_scale: float
    greatest_scale: float
    mirrors: Doubles  # of 1 and −1
    angles: Doubles  # (2, n): those allowed unmirrored and mirrored; any if n is 0
    tolerance: float


@inlined
def axes(pose: Doubles) -> tuple[float, float, float, float]:
    """(a, b, c, d) such that the template's (u, v) lies at (x + au + bv, y + cu + dv)."""
    cos, sin = np.cos(pose[ANGLE]), np.sin(pose[ANGLE])
    across, down = pose[ACROSS] * pose[MIRROR], pose[DOWN]
    return cos * across, sin * down, -sin * across, cos * down


@inlined
def allows(limits: Limits, scale: float, angle: float, mirror: float, slack: float) -> bool:
    """Whether a pose is within the limits, give or take `slack` in radians and in scale."""
    if not limits.least_scale / (1 + slack) <= scale <= limits.greatest_scale * (1 + slack):
        return False
    for allowed in limits.angles[int(mirror < 0)]:
        if abs((angle - allowed + np.pi) % (2 * np.pi) - np.pi) <= limits.tolerance + slack:
            return True
    return limits.angles.shape[1] == 0


@kernel
def propose(
    discs: Floats,
    phases: NDArray[Any],
    probes: Ints,
    places: Doubles,
    place_starts: Ints,
    spots: Floats,
    blanks: Floats,
    size: float,
    limits: Limits,
    linework: Bitmap,
    lettering: Bitmap,
    shade: Bitmap,
) -> tuple[Doubles, Ints, Doubles]:
    """The poses that pass the first look, with the match that gave each and how poor it looked.

    Match n pairs the sheet's region `discs[n]` with the probe `probes[n]`, which stands for one or
    more `places` in the template: rows of (x, y, radius, direction, phases).
    """
    capacity = 64 + len(discs)
    passed, count = np.empty((capacity, COLUMNS + 2)), 0
    angles, curve = np.empty(_TURNS), np.empty(_TURNS, np.float32)
    pose = np.zeros(COLUMNS)
    for n in range(len(discs)):
        for row in range(place_starts[probes[n]], place_starts[probes[n] + 1]):
            place = places[row]
            scale = discs[n, 2] / place[2]
            pose[ACROSS] = pose[DOWN] = scale
            for mirror in limits.mirrors:
                pose[MIRROR] = mirror
                for k in range(_angles(discs[n, 3], phases[n], place, mirror, angles, curve)):
                    if not allows(limits, scale, angles[k], mirror, 0.25):
                        continue
                    pose[ANGLE] = angles[k]
                    a, b, c, d = axes(pose)
                    pose[X] = discs[n, 0] - a * place[0] - b * place[1]
                    pose[Y] = discs[n, 1] - c * place[0] - d * place[1]
                    poor = _look(pose, place, spots, blanks, size, linework, lettering, shade)
                    if poor < 1:
                        if count == len(passed):
                            passed = np.concatenate((passed, passed))
                        put(passed, count, (pose[X], pose[Y], angles[k], scale, scale, 0.0, mirror, 1.0 * n, poor))
                        count += 1
    return passed[:count, :COLUMNS].copy(), passed[:count, COLUMNS].astype(np.int64), passed[:count, -1].copy()


@inlined
def _angles(
    direction: float, phases: NDArray[Any], place: Doubles, mirror: float, angles: Doubles, curve: Floats
) -> int:
    """Fill `angles` with the turns that bring a place's phases into line with a region's."""
    for k in range(_TURNS):
        curve[k] = 0
    for m in range(PHASES):
        p, q = phases[2 * m] / 127, phases[2 * m + 1] / 127
        u, v = place[4 + 2 * m] / 127, mirror * place[5 + 2 * m] / 127
        real, imaginary = np.float32(p * u + q * v), np.float32(q * u - p * v)
        for k in range(_TURNS):
            curve[k] += real * _COS[m, k] - imaginary * _SIN[m, k]
    count = 0
    if np.isfinite(direction):  # a pair of corners gives the angle itself, up to half a turn
        for half in range(2):
            angle = (direction - mirror * place[3] + np.pi * half) % (2 * np.pi)
            if curve[int(angle * _TURNS / (2 * np.pi) + 0.5) % _TURNS] > _PHASE_FLOOR:
                angles[count] = angle
                count += 1
        return count
    best = np.float32(0)
    for k in range(_TURNS):
        best = max(best, curve[k])
    for k in range(_TURNS):
        before, here, after = curve[k - 1], curve[k], curve[(k + 1) % _TURNS]
        if here > before and here >= after and here >= _PEAK_SHARE * best:
            angles[count] = (k + 0.5 * (before - after) / (before - 2 * here + after)) * 2 * np.pi / _TURNS
            count += 1
    return count


@inlined
def _look(
    pose: Doubles,
    place: Doubles,
    spots: Floats,
    blanks: Floats,
    size: float,
    linework: Bitmap,
    lettering: Bitmap,
    shade: Bitmap,
) -> float:
    """How badly a few points of ink and of paper disagree with the sheet; 1 is too badly."""
    a, b, c, d = axes(pose)
    misses, allowed = 0.0, _MISSES * len(spots) + 0.01
    for n in range(len(spots)):
        u, v = spots[n, 0], spots[n, 1]
        x, y = int(pose[X] + a * u + b * v), int(pose[Y] + c * u + d * v)
        away = np.sqrt((u - place[0]) ** 2 + (v - place[1]) ** 2)
        r = int(0.9 + pose[DOWN] * (_SLACK * size + _SLACK_GROWTH * away) * 0.8)
        if not any_set(linework, x - r, y - r, x + r, y + r):
            if any_set(lettering, x - r, y - r, x + r, y + r):
                misses += 0.1
            elif not any_set(shade, x, y, x, y):
                misses += 1
                if misses > allowed:
                    return 1.0
    for n in range(len(blanks)):
        u, v = blanks[n, 0], blanks[n, 1]
        x, y = int(pose[X] + a * u + b * v), int(pose[Y] + c * u + d * v)
        misses += 0.5 * any_set(linework, x, y, x, y)
    if misses > allowed:
        return 1.0
    loose = 0
    for n in range(len(spots)):
        u, v = spots[n, 0], spots[n, 1]
        x, y = int(pose[X] + a * u + b * v), int(pose[Y] + c * u + d * v)
        loose += not any_set(linework, x, y, x, y)
    return 0.5 * misses / allowed + 0.49 * loose / len(spots)
