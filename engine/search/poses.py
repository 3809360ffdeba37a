"""From a matched pair of regions to poses, and a first look at each on the sheet.

A pose is a row of (x, y, angle, scale across, scale down, pen, mirror). It mirrors the template
if `mirror` is −1, scales it, turns it counter-clockwise and puts its centre at (x, y). `pen` is
how far the sheet's edges lie outside the template's. Lengths are in the sheet's pixels.
"""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats
from ridgefind.engine.bitmap import any_set, is_set
from ridgefind.engine.kernels import inlined
from ridgefind.engine.layers import Layers
from ridgefind.engine.regions.vectors import PHASES
from ridgefind.engine.template.frame import Template

X, Y, ANGLE, ACROSS, DOWN, PEN, MIRROR = range(7)
COLUMNS = 7
TURNS = 48  # angles at which phases are compared

_PHASE_FLOOR = 0.3  # the least correlation of phases for a pair's pose to be tried
_PEAK_SHARE = 0.55  # a loop's pose must have this share of its best correlation
_SLACK = 0.04  # of the symbol's size: how far a spot may be from ink, next to the region...
_SLACK_GROWTH = 0.055  # ...and how that grows with the distance from it
_BLANK_MISS = 0.38  # of a miss: ink where the template has paper, as a label or a wire might leave
_MISSES = 0.1  # the share of spots that may find no ink

_PHASE = np.outer(np.arange(1, PHASES + 1), np.arange(TURNS) * 2 * np.pi / TURNS)
_COS, _SIN = np.cos(_PHASE), np.sin(_PHASE)


class Limits(NamedTuple):
    """The poses allowed on one sheet."""

    least_scale: float
    greatest_scale: float
    mirrors: Doubles  # of 1 and −1
    angles: Doubles  # (2, n): those allowed unmirrored and mirrored; any if n is 0
    tolerance: float
    half_turn: bool  # whether half the angles are enough, as the others would repeat them
    leniency: float  # 1, or more to let through poses that fit less well


@inlined
def axes(pose: Doubles) -> tuple[float, float, float, float]:
    """(a, b, c, d) such that the template's (u, v) lies at (x + au + bv, y + cu + dv)."""
    cos, sin = np.cos(pose[ANGLE]), np.sin(pose[ANGLE])
    across, down = pose[ACROSS] * pose[MIRROR], pose[DOWN]
    return cos * across, sin * down, -sin * across, cos * down


@inlined
def scale_of(pose: Doubles) -> float:
    """The mean of a pose's two scales."""
    return np.sqrt(pose[ACROSS] * pose[DOWN])


@inlined
def turn_between(one: float, other: float) -> float:
    """The size of the smaller turn from one angle to the other."""
    turn = (one - other) / (2 * np.pi)
    return abs(turn - np.rint(turn)) * 2 * np.pi


@inlined
def allows(limits: Limits, pose: Doubles, slack: float) -> bool:
    """Whether a pose is within the limits, give or take `slack` in radians and in scale."""
    if (
        not limits.least_scale / (1 + slack)
        <= scale_of(pose)
        <= limits.greatest_scale * (1 + slack)
    ):
        return False
    for n in range(limits.angles.shape[1]):
        if (
            turn_between(pose[ANGLE], limits.angles[int(pose[MIRROR] < 0), n])
            <= limits.tolerance + slack
        ):
            return True
    return limits.angles.shape[1] == 0


@inlined
def _cross(region: Floats, place: Floats, mirror: float, m: int) -> tuple[float, float]:
    """A region's harmonic times the conjugate of a place's."""
    p, q, u, v = region[4 + 2 * m], region[5 + 2 * m], place[4 + 2 * m], mirror * place[5 + 2 * m]
    return p * u + q * v, q * u - p * v


@inlined
def propose_angles(
    region: Floats, place: Floats, mirror: float, angles: Doubles, curve: Doubles
) -> int:
    """Fill `angles` with the turns that bring a place's phases into line with a region's.

    Both are rows of (x, y, radius, direction, phases). Returns how many; `curve` is scratch.
    """
    count = 0
    if np.isfinite(region[3]):  # a pair of corners gives the angle itself, up to half a turn
        angle = region[3] - mirror * place[3]
        angle -= np.pi * np.floor((angle + 0.1) / np.pi)
        for _ in range(2):
            k, agreement = int(angle * TURNS / (2 * np.pi) + TURNS + 0.5) % TURNS, 0.0
            for m in range(PHASES):
                real, imaginary = _cross(region, place, mirror, m)
                agreement += real * _COS[m, k] - imaginary * _SIN[m, k]
            angles[count] = angle
            count, angle = count + (agreement > _PHASE_FLOOR), angle + np.pi
        return count
    for k in range(TURNS):
        curve[k] = 0
    for m in range(PHASES):
        real, imaginary = _cross(region, place, mirror, m)
        for k in range(TURNS):
            curve[k] += real * _COS[m, k] - imaginary * _SIN[m, k]
    best = 0.0
    for k in range(TURNS):
        best = max(best, curve[k])
    for k in range(TURNS):
        before, here, after = curve[(k + TURNS - 1) % TURNS], curve[k], curve[(k + 1) % TURNS]
        if here > before and here >= after and here >= _PEAK_SHARE * best:
            angles[count] = (
                (k + 0.5 * (before - after) / (before - 2 * here + after)) * 2 * np.pi / TURNS
            )
            count += 1
    return count


@inlined
def place_pose(region: Floats, place: Floats, angle: float, mirror: float, pose: Doubles) -> None:
    """Fill in the pose that lays a place's disc on a region's."""
    scale, stretch = region[2] / place[2], place[-1]
    pose[ACROSS], pose[DOWN] = scale * stretch, scale / stretch
    pose[ANGLE], pose[PEN], pose[MIRROR] = angle, 0, mirror
    a, b, c, d = axes(pose)
    pose[X] = region[0] - a * place[0] - b * place[1]
    pose[Y] = region[1] - c * place[0] - d * place[1]


@inlined
def looks_right(
    pose: Doubles, place: Floats, template: Template, layers: Layers, leniency: float
) -> bool:
    """Whether a few points of ink and of paper mostly agree with the sheet."""
    a, b, c, d = axes(pose)
    spots, blanks = template.spots, template.blanks
    allowed = leniency * (_MISSES * len(spots) + 0.01)
    for n in range(len(blanks)):
        u, v = blanks[n, 0], blanks[n, 1]
        x, y = int(pose[X] + a * u + b * v), int(pose[Y] + c * u + d * v)
        allowed -= _BLANK_MISS * is_set(layers.linework, x, y)
    for n in range(len(spots)):
        u, v = spots[n, 0], spots[n, 1]
        x, y = int(pose[X] + a * u + b * v), int(pose[Y] + c * u + d * v)
        away = np.sqrt((u - place[0]) ** 2 + (v - place[1]) ** 2)
        r = int(0.9 + pose[DOWN] * (_SLACK * template.size + _SLACK_GROWTH * away))
        if not any_set(layers.linework, x - r, y - r, x + r, y + r):
            if any_set(layers.lettering, x - r, y - r, x + r, y + r):
                allowed -= template.letter_miss
            elif not is_set(layers.shade, x, y):
                allowed -= 1
            if allowed < 0:
                return False
    return allowed >= 0
