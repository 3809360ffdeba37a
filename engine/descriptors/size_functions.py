"""Size functions of a sequence (Ferri, Frosini, Lovato and Zambelli 1998), as angular points.

The size function ℓ(u, v) counts the runs of values ≤ v that hold a value ≤ u. Each run is born at
a minimum and dies at the maximum where it joins an older one, and ℓ(u, v) is the number of these
angular points with birth ≤ u and death > v. A point's persistence is its death less its birth.
"""

import numpy as np
from numpy.typing import ArrayLike

from ridgefind.engine.arrays import Floats, Ints
from ridgefind.engine.errors import OptionError
from ridgefind.engine.kernels import kernel


@kernel
def cornerpoints(values: Floats, cyclic: bool) -> Floats:
    """The angular points (n, 2) of a path, or of a loop if `cyclic`, as births and deaths.

    A point of multiplicity k appears k times. The last row is the run that never dies, given as
    (minimum, maximum). One pass suffices: a stack holds the open runs, each with its birth and
    the wall on its left, and a run closes as soon as the values climb back to that wall.
    """
    count = len(values)
    points = np.empty((count // 2 + 1, 2), np.float32)
    if count == 0:
        return points[:0]
    summit = 0
    for n in range(count):
        if values[n] > values[summit]:
            summit = n
    start = summit if cyclic else 0  # a loop cut at its maximum is a path with the same points
    # Open runs fill `points` from its end, and closed ones from its start. They never meet.
    oldest = top = len(points) - 1
    points[oldest, 0], points[oldest, 1] = values[start], values[summit]
    closed, previous, rising = 0, values[start], False
    for n in range(start + 1, start + count + 1):
        value = values[summit] if n == start + count else values[n - count if n >= count else n]
        while top < oldest and value >= points[top, 1]:
            birth, wall, neighbour = points[top, 0], points[top, 1], points[top + 1, 0]
            points[closed, 0], points[closed, 1] = max(birth, neighbour), wall
            points[top + 1, 0] = min(birth, neighbour)
            closed, top = closed + 1, top + 1
        if value < previous:
            if rising:
                top -= 1
                points[top, 1] = previous
            points[top, 0] = value
        if value != previous:
            previous, rising = value, value > previous
    points[closed, 0], points[closed, 1] = points[oldest, 0], points[oldest, 1]
    return points[: closed + 1]


@kernel
def _keep_largest(ranked: Floats, value: float) -> None:
    """Insert `value` into a descending list, dropping the smallest."""
    for n in range(len(ranked)):
        if value > ranked[n]:
            ranked[n], value = value, ranked[n]


@kernel
def persistent_vector(points: Floats, vector: Floats) -> None:
    """Fill `vector`, of any even length, with a summary of the most persistent points.

    Its first half holds the largest persistences. Its second holds the largest products of a
    persistence and its mid-height, for values that are not negative. Ranking each on its own
    means that the vector moves little when the values do, even as two points trade places.
    """
    half = len(vector) // 2
    vector[:] = 0
    for n in range(len(points)):
        birth, death = points[n, 0], points[n, 1]
        _keep_largest(vector[:half], death - birth)
        _keep_largest(vector[half:], (death - birth) * (birth + death) / 2)


@kernel
def _overlap(first: Floats, second: Floats) -> float:
    """Twice the integral of the product of two size functions, over u < v."""
    total = 0.0
    for a in range(len(first)):
        for b in range(len(second)):
            side = float(min(first[a, 1], second[b, 1]) - max(first[a, 0], second[b, 0]))
            total += max(side, 0.0) ** 2
    return total


@kernel
def size_distance(first: Floats, second: Floats) -> float:
    """The point-by-point (L²) distance between two size functions, from their angular points.

    Each point adds a triangle to its function, so the integral is exact. It is scaled so that one
    extra point, on its own, costs its persistence.
    """
    square = _overlap(first, first) + _overlap(second, second) - 2 * _overlap(first, second)
    return np.sqrt(max(square, 0.0))


def angular_points(values: ArrayLike, cyclic: bool = False) -> Floats:
    """The angular points (n, 2) of a measuring function along a path, or a loop if `cyclic`.

    Rows are (birth, death), repeated by multiplicity. The last is (minimum, maximum), and stands
    for the run that never dies.
    """
    sequence = np.ascontiguousarray(values, np.float32)
    if sequence.ndim != 1 or not len(sequence) or not np.isfinite(sequence).all():
        raise OptionError("Give a measuring function as a sequence of finite numbers.")
    return cornerpoints(sequence, bool(cyclic))


def multiplicities(points: Floats) -> tuple[Floats, Ints]:
    """The distinct angular points, and how often each occurs."""
    return np.unique(points, axis=0, return_counts=True)


def size_function(points: Floats, u: ArrayLike, v: ArrayLike) -> Ints:
    """ℓ(u, v) for u ≤ v, from the `angular_points` of one path or loop. Arrays broadcast."""
    deaths = np.append(points[:-1, 1], np.inf)
    return ((points[:, 0] <= np.expand_dims(u, -1)) & (deaths > np.expand_dims(v, -1))).sum(axis=-1)
