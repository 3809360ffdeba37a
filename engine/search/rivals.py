"""One instance gives one hit: of poses that claim the same ink, the best wins."""

import numpy as np

from ridgefind.engine.arrays import Doubles, Ints
from ridgefind.engine.kernels import borrowing, kernel
from ridgefind.engine.search.poses import ACROSS, ANGLE, DOWN, X, Y

_NESTED = 2.2  # a body this many times smaller may lie inside another without being its rival


def footprints(poses: Doubles, half: Doubles) -> Doubles:
    """Each pose's body as (x, y, angle, half width, half height) on its sheet."""
    return np.column_stack([poses[:, [X, Y, ANGLE]], poses[:, [ACROSS, DOWN]] * half])


def winners(sheets: Ints, bodies: Doubles, merits: Doubles) -> Ints:
    """For each body, the one that takes its spot, which may be itself."""
    by_place = np.lexsort((bodies[:, 1], bodies[:, 0], sheets))
    by_merit = np.argsort(-merits[by_place], kind="stable")
    taken = np.empty(len(sheets), np.int64)
    taken[by_place] = by_place[_claim(sheets[by_place], bodies[by_place], by_merit)]
    return taken


@kernel
def _claim(sheets: Ints, bodies: Doubles, order: Ints) -> Ints:
    """Bodies come by sheet and x. Each in `order`, unless it is taken, takes its free rivals."""
    taken = np.full(len(sheets), -1)
    for one in order:
        if taken[one] >= 0:
            continue
        taken[one], size = one, np.hypot(bodies[one, 3], bodies[one, 4])
        for step in (-1, 1):
            other = one + step
            while 0 <= other < len(sheets) and sheets[other] == sheets[one]:
                if abs(bodies[other, 0] - bodies[one, 0]) > _NESTED * size:
                    break
                if taken[other] < 0 and (
                    _covers(bodies[one], bodies[other]) or _covers(bodies[other], bodies[one])
                ):
                    ratio = np.hypot(bodies[other, 3], bodies[other, 4]) / size
                    if 1 / _NESTED < ratio < _NESTED:
                        taken[other] = one
                other += step
    return taken


@borrowing
def _covers(body: Doubles, other: Doubles) -> bool:
    """Whether a body holds the other's centre."""
    x, y = other[0] - body[0], other[1] - body[1]
    if abs(y) > body[3] + body[4]:
        return False
    cos, sin = np.cos(body[2]), np.sin(body[2])
    return abs(x * cos - y * sin) < body[3] and abs(x * sin + y * cos) < body[4]
