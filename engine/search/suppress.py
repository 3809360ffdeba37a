"""Non-maximum suppression: of poses that claim one spot, only the best go on."""

import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Floats, Ints
from ridgefind.engine.kernels import borrowing, inlined, kernel
from ridgefind.engine.search.align import MERIT, POSE, XX, YY, scale_of
from ridgefind.engine.template.fields import X, Y
from ridgefind.engine.template.template import SIZE

_PERFECT = 0.975  # a pose with this merit leaves nothing for another to find at its spot
_NESTED = 2.2  # a body this many times smaller may lie inside another without being its rival
_GRADES = 256  # merits are sorted to this precision


@kernel
def suppress(
    known: Floats, poses: Floats, least: float, near: float, quota: int, margin: float
) -> Floats:
    """The poses with at least some merit, best first, that repeat no better or `known` one.

    Poses within `near` symbol sizes share a spot. It keeps at most `quota` that differ in angle or
    mirror, and none that is poorer than its best by a `margin`. Unless that is 1 or more, a perfect
    pose takes its spot alone.
    """
    firsts, after = np.full(_GRADES + 1, -1), np.empty(len(poses), np.int64)
    for n in range(len(poses) - 1, -1, -1):
        if poses[n, MERIT] >= least and 0.1 < scale_of(poses[n]) < 1e4:
            grade = min(int(poses[n, MERIT] * _GRADES), _GRADES)
            after[n], firsts[grade] = firsts[grade], n
    kept, count = np.empty((len(known) + len(poses), POSE), np.float32), 0
    heads, chain = np.full(2 * len(kept) + 1, -1), np.empty(len(kept), np.int64)
    for pose in known:
        count = _keep(pose, kept, count, heads, chain, near)
    for grade in range(_GRADES, -1, -1):
        n = firsts[grade]
        while n >= 0:
            if _rivals(poses[n], kept, heads, chain, near, quota, margin) < quota:
                count = _keep(poses[n], kept, count, heads, chain, near)
            n = after[n]
    return kept[len(known) : count]


@inlined
def _cell(place: float, octave: int, near: float) -> int:
    """Kept poses are hashed by their size's octave, and by their place in a grid to match."""
    return int(np.floor(place * (16 / (4 * near * SIZE)) / (1 << octave + 4)))


@inlined
def _bucket(column: int, row: int, octave: int, heads: Ints) -> int:
    return int(
        np.uint32(column * 73856093 + row * 19349663 + octave * 83492791) % np.uint32(len(heads))
    )


@inlined
def _keep(pose: Floats, kept: Floats, count: int, heads: Ints, chain: Ints, near: float) -> int:
    octave = int(np.floor(np.log2(scale_of(pose))))
    bucket = _bucket(_cell(pose[X], octave, near), _cell(pose[Y], octave, near), octave, heads)
    for column in range(POSE):
        kept[count, column] = pose[column]
    chain[count], heads[bucket] = heads[bucket], count
    return count + 1


@inlined
def _rivals(
    pose: Floats, kept: Floats, heads: Ints, chain: Ints, near: float, quota: int, margin: float
) -> int:
    """How much of its spot's quota the kept poses take."""
    scale, taken = scale_of(pose), 0
    reach, octaves = near * SIZE * scale, np.log2(scale)
    for octave in range(int(np.floor(octaves - near)), int(np.floor(octaves + near)) + 1):
        top, bottom = _cell(pose[Y] - reach, octave, near), _cell(pose[Y] + reach, octave, near)
        left, right = _cell(pose[X] - reach, octave, near), _cell(pose[X] + reach, octave, near)
        for place in range((bottom - top + 1) * (right - left + 1)):
            row, column = divmod(place, right - left + 1)
            other = heads[_bucket(left + column, top + row, octave, heads)]
            while other >= 0 and taken < quota:
                rival, other = kept[other], chain[other]
                apart = (pose[X] - rival[X]) ** 2 + (pose[Y] - rival[Y]) ** 2
                if apart < reach**2 and abs(scale_of(rival) / scale - 1) < near:
                    unlike = 0.0
                    for entry in range(XX, YY + 1):
                        unlike += (pose[entry] - rival[entry]) ** 2
                    beaten = rival[MERIT] > min(pose[MERIT] + margin, max(_PERFECT, margin))
                    taken += quota if beaten or unlike < (1.6 * near * scale) ** 2 else 1
    return taken


def winners(sheets: Ints, bodies: Doubles, merits: Doubles) -> Flags:
    """Which bodies keep their spot, since one instance gives one hit.

    A body is a rectangle: the x and y of its centre, and then of its two half axes.
    """
    by_place = np.lexsort((bodies[:, 1], bodies[:, 0], sheets))
    by_merit = np.argsort(-merits[by_place], kind="stable")
    claimed, kept = np.zeros(len(sheets), bool), np.zeros(len(sheets), bool)
    _claim(sheets[by_place], bodies[by_place], by_merit, claimed, kept)
    return kept[np.argsort(by_place)]


@borrowing
def _claim(sheets: Ints, bodies: Doubles, order: Ints, claimed: Flags, kept: Flags) -> None:
    """Bodies come by sheet and x. In `order`, each that is unclaimed claims those it overlaps."""
    for one in order:
        if claimed[one]:
            continue
        kept[one], size = True, _size(bodies[one])
        for step in (-1, 1):
            other = one + step
            while 0 <= other < len(sheets) and sheets[other] == sheets[one]:
                if abs(bodies[other, 0] - bodies[one, 0]) > _NESTED * size:
                    break
                if _covers(bodies[one], bodies[other]) or _covers(bodies[other], bodies[one]):
                    claimed[other] |= 1 / _NESTED < _size(bodies[other]) / size < _NESTED
                other += step


@inlined
def _size(body: Doubles) -> float:
    return np.hypot(body[2] + body[4], body[3] + body[5])


@inlined
def _covers(body: Doubles, other: Doubles) -> bool:
    """Whether a body holds the other's centre."""
    x, y = other[0] - body[0], other[1] - body[1]
    area = abs(body[2] * body[5] - body[3] * body[4])
    return abs(x * body[5] - y * body[4]) < area and abs(x * body[3] - y * body[2]) < area
