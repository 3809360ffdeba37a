"""Iterative closest point: pulling a pose onto the edges of a sheet.

A pose is a row of floats. It maps a point (u, v) of the template's frame to the sheet's pixel
(x + xx·u + xy·v, y + yx·u + yy·v). `PEN` is how many units farther out the sheet's edges lie,
because its pen is wider. The sheet's edges are sampled once, into the template's frame, and each
step of the fit then moves those samples.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Doubles, Floats
from ridgefind.engine.kernels import borrowing, inlined, single, unsigned
from ridgefind.engine.regions import linework as stored
from ridgefind.engine.regions.linework import CELL, LENGTHS, LETTER, PIECE, Grid, ends_of
from ridgefind.engine.template.fields import BINS, NORMAL_X, NORMAL_Y, WEIGHT, Field, X, Y

XX, XY, YX, YY, PEN, MERIT = range(2, 8)
POSE = 8

# A sample starts like a point. Then come its line's two reaches in units, the size of its part in
# pixels, its pen, and its squared distance to the template.
BACK, FORTH, PART, TAG, APART = range(4, 9)

FAR = 99.0  # the squared distance of what has no partner
_FEW_CELLS = 16  # a window of so few is read however busy it is
_MOST_SAMPLES = 8192  # a window with more is far busier than any template
_CLUTTER = (
    0.3  # among much other ink, what is missing counts this much more for each template's worth
)
_STIFFNESS = (0.004, 0.01)  # the pull of a stretch, and of the pen, back to none


def _bin_table() -> NDArray[np.uint8]:
    axis = (np.arange(17) - 8) / 8
    return (np.rint(np.arctan2(axis[:, None], axis) * BINS / (2 * np.pi)) % BINS).astype(np.uint8)


_BIN = _bin_table()


class Scratch(NamedTuple):
    """Room for one pose at a time: the samples, each point's partner, and the normal equations."""

    edges: Floats
    samples: Floats
    owners: NDArray[np.int32]  # each sample's nearest point, or −1
    partners: NDArray[np.int32]  # each point's nearest sample
    squares: Floats  # and its squared distance
    terms: Floats
    system: Doubles

    @classmethod
    def sized(cls, field: Field) -> "Scratch":
        """Room enough for a field."""
        count = len(field.points)
        return cls(
            np.empty((4 * _MOST_SAMPLES, 5), np.float32),
            np.empty((_MOST_SAMPLES, 9), np.float32),
            np.empty(_MOST_SAMPLES, np.int32),
            np.empty(count, np.int32),
            np.empty(count, np.float32),
            np.empty((8, 2 * count + 16), np.float32),
            np.empty((8, 8)),
        )


@borrowing
def gather(grid: Grid, field: Field, pose: Floats, inset: float, grids: int, edges: Floats) -> int:
    """Bring the edges that a pose puts within the field, less an inset, into the template's frame.

    Each row of `edges` gets a start, a span and the edge's number. With 1 for `grids` lettering is
    left out, and with 2 it is taken. Returns how many edges there are, or none if the place is far
    busier than the template.
    """
    half_u = single(field.nearest.shape[1] * field.cell / 2 - inset)
    half_v = single(field.nearest.shape[0] * field.cell / 2 - inset)
    mid_u, mid_v = single(field.left + half_u + inset), single(field.top + half_v + inset)
    x = pose[X] + pose[XX] * mid_u + pose[XY] * mid_v
    y = pose[Y] + pose[YX] * mid_u + pose[YY] * mid_v
    across = abs(pose[XX]) * half_u + abs(pose[XY]) * half_v + PIECE / 2
    down = abs(pose[YX]) * half_u + abs(pose[YY]) * half_v + PIECE / 2
    area = pose[XX] * pose[YY] - pose[XY] * pose[YX]
    ux, uy, vx, vy = pose[YY] / area, -pose[XY] / area, -pose[YX] / area, pose[XX] / area
    count, room = unsigned(0), unsigned(len(edges) - 1)
    first, last = max(int((x - across) / CELL), 0), min(int((x + across) / CELL), grid.columns - 1)
    top, bottom = max(int((y - down) / CELL), 0), min(int((y + down) / CELL) + 1, grid.rows)
    busy, rows = 0, max(bottom - top, 0) if first <= last else 0
    for row in range(top, top + rows):
        busy += grid.starts[row * grid.columns + last + 1] - grid.starts[row * grid.columns + first]
    if grids == 1 and busy > field.busiest and rows * (last - first + 1) > _FEW_CELLS:
        return 0
    for n in range(grids * rows):
        row = top + n % rows
        for column in range(first, last + 1):
            cell = (row + n // rows * grid.rows) * grid.columns + column
            for edge in range(unsigned(grid.starts[cell]), unsigned(grid.starts[cell + 1])):
                px, py, dx, dy = ends_of(grid.edges, edge, column, row)
                u, v = ux * (px - x) + uy * (py - y), vx * (px - x) + vy * (py - y)
                du, dv = ux * dx + uy * dy, vx * dx + vy * dy
                edges[count, 0], edges[count, 1] = u + mid_u, v + mid_v
                edges[count, 2], edges[count, 3], edges[count, 4] = du, dv, edge
                inside = abs(u + u + du) - abs(du) < half_u + half_u
                inside &= abs(v + v + dv) - abs(dv) < half_v + half_v
                count += unsigned(inside & (count < room))
    return np.int64(count)  # type: ignore[return-value]


@inlined
def bin_of(nx: float, ny: float) -> int:
    """Which of the BINS a unit normal falls in."""
    return _BIN[
        min(unsigned(single(8) * ny + single(8.5)), unsigned(16)),
        min(unsigned(single(8) * nx + single(8.5)), unsigned(16)),
    ]


@inlined
def side_of(pose: Floats) -> float:
    """−1 for a mirrored pose, and otherwise 1."""
    return single(1) if pose[XX] * pose[YY] > pose[XY] * pose[YX] else single(-1)


@inlined
def scale_of(pose: Floats) -> float:
    """Pixels of the sheet to a unit of the template."""
    return np.sqrt(abs(pose[XX] * pose[YY] - pose[XY] * pose[YX]))


@borrowing
def sample_sheet(grid: Grid, field: Field, pose: Floats, inset: float, scratch: Scratch) -> int:
    """Sample the gathered edges at the field's own step, and return how many samples there are."""
    edges, samples, step = scratch.edges, scratch.samples, single(field.step)
    side, units, count, ahead = side_of(pose), single(1) / scale_of(pose), 0, step / single(2)
    for n in range(gather(grid, field, pose, inset, 2, edges)):
        length = np.sqrt(edges[n, 2] * edges[n, 2] + edges[n, 3] * edges[n, 3])
        du, dv, edge = edges[n, 2] / length, edges[n, 3] / length, unsigned(edges[n, 4])
        nx, ny = -side * dv, side * du
        u, v = edges[n, 0] - pose[PEN] * nx, edges[n, 1] - pose[PEN] * ny
        back = LENGTHS[grid.edges[edge, stored.BACK]] * units - length / single(2)
        forth = LENGTHS[grid.edges[edge, stored.FORTH]] * units + length / single(2)
        while ahead < length and count < len(samples):
            at = unsigned(count)
            samples[at, X], samples[at, Y] = u + ahead * du, v + ahead * dv
            samples[at, NORMAL_X], samples[at, NORMAL_Y] = nx, ny
            samples[at, BACK], samples[at, FORTH] = side * (back + ahead), side * (forth - ahead)
            samples[at, PART] = grid.edges[edge, stored.PART]
            samples[at, TAG] = grid.edges[edge, stored.PEN]
            count, ahead = count + 1, ahead + step
        ahead -= length
    return count


@inlined
def separation(points: Floats, point: int, samples: Floats, sample: int, slack: float) -> float:
    """The squared distance between a point and a sample, in place and in direction.

    Along the edge, `slack` is free, since the two are sampled out of step.
    """
    nx, ny = points[point, NORMAL_X], points[point, NORMAL_Y]
    dx, dy = samples[sample, X] - points[point, X], samples[sample, Y] - points[point, Y]
    across, along = dx * nx + dy * ny, max(abs(dx * ny - dy * nx) - slack, single(0))
    turn = single(0.94) - nx * samples[sample, NORMAL_X] - ny * samples[sample, NORMAL_Y]
    return across * across + along * along + single(12) * max(turn, single(0))


@borrowing
def pair_up(field: Field, scratch: Scratch, count: int, tolerance: float) -> float:
    """Find each sample's nearest point, and each point's nearest sample.

    Returns the share of the template's weight that has a partner, counted less the farther off
    that is, down to nothing at `tolerance` units.
    """
    points, nearest, samples, squares = (
        field.points,
        field.nearest,
        scratch.samples,
        scratch.squares,
    )
    left, top, scale, slack = (
        single(field.left),
        single(field.top),
        single(1 / field.cell),
        single(0.7 * field.step),
    )
    for point in range(len(points)):
        squares[point] = FAR
    for sample in range(count):
        column = unsigned(np.int64((samples[sample, X] - left) * scale))
        row = unsigned(np.int64((samples[sample, Y] - top) * scale))
        owner, least = -1, single(FAR)
        if row < nearest.shape[0] and column < nearest.shape[1]:
            facing = bin_of(samples[sample, NORMAL_X], samples[sample, NORMAL_Y])
            middle = nearest[row, column, facing]
            if middle >= 0:
                owner = middle
                for point in range(max(middle - 1, 0), min(middle + 2, len(points))):
                    at = unsigned(point)
                    square = separation(points, at, samples, sample, slack)
                    least = min(least, square)
                    closer = square < squares[at]
                    scratch.partners[at] = sample if closer else scratch.partners[at]
                    squares[at] = min(square, squares[at])
        scratch.owners[sample], samples[sample, APART] = owner, least
    found = total = single(0)
    for point in range(len(points)):
        weight = points[point, WEIGHT] * points[point, WEIGHT]
        found += weight * max(single(1) - squares[point] * single(1 / tolerance**2), single(0))
        total += weight
    return found / total


@borrowing
def refit(field: Field, scratch: Scratch, count: int, pose: Floats, tolerance: float) -> None:
    """One step of robust least squares in place, angle, size, two stretches and the pen."""
    points, samples, system, terms = field.points, scratch.samples, scratch.system, scratch.terms
    equations, total, softness, step = 0, single(1e-6), single(1 / tolerance**2), single(field.step)
    for point in range(len(points)):
        if scratch.squares[point] * softness < 4:
            sample = unsigned(scratch.partners[point])
            weight = points[point, WEIGHT] / (single(1) + scratch.squares[point] * softness)
            u, v = samples[sample, X], samples[sample, Y]
            dx, dy = points[point, X] - u, points[point, Y] - v
            nx, ny = points[point, NORMAL_X], points[point, NORMAL_Y]
            _equation(terms, equations, u, v, weight * nx, weight * ny, -weight, dx, dy)
            total += weight * weight
            equations += 1
            if abs(dy * nx - dx * ny) > step:  # the edge ends short of this point
                weight *= single(0.6)
                _equation(terms, equations, u, v, -weight * ny, weight * nx, single(0), dx, dy)
                equations += 1
    for row in range(7):
        for column in range(row, 8):
            one, other, product = terms[row], terms[column], single(0)
            for n in range(equations):
                product += one[n] * other[n]
            system[row, column] = system[column, row] = product
    squeeze, shear = stretch_of(pose)
    for unknown, now in ((4, -16.0 * squeeze), (5, -16.0 * shear), (6, np.float64(pose[PEN]))):
        stiffness = _STIFFNESS[unknown // 6] * total
        system[unknown, unknown] += stiffness
        system[unknown, 7] -= stiffness * now
    _solve(system, 0.004 * total)
    du, dv, turn, grow = system[0, 7], system[1, 7], system[2, 7] / 16, 1 + system[3, 7] / 16
    squeeze, shear, pen = system[4, 7] / 16, system[5, 7] / 16, system[6, 7]
    uu, uv, vu, vv = grow + squeeze, shear - turn, shear + turn, grow - squeeze
    _move(
        samples,
        count,
        single(uu),
        single(uv),
        single(vu),
        single(vv),
        single(du),
        single(dv),
        single(pen),
    )
    area = uu * vv - uv * vu
    for place, first in ((X, XX), (Y, YX)):
        of_u = (pose[first] * vv - pose[first + 1] * vu) / area
        of_v = (pose[first + 1] * uu - pose[first] * uv) / area
        pose[first], pose[first + 1] = of_u, of_v
        pose[place] -= of_u * du + of_v * dv
    pose[PEN] += pen


@inlined
def stretch_of(pose: Floats) -> tuple[float, float]:
    """How much longer than its mean a pose makes the frame's u axis, and its diagonal."""
    along_u, along_v = pose[XX] ** 2 + pose[YX] ** 2, pose[XY] ** 2 + pose[YY] ** 2
    skew = pose[XX] * pose[XY] + pose[YX] * pose[YY]
    return (along_u - along_v) / (2.0 * (along_u + along_v)), skew / (1.0 * (along_u + along_v))


@inlined
def _equation(
    terms: Floats,
    n: int,
    u: float,
    v: float,
    nx: float,
    ny: float,
    pen: float,
    dx: float,
    dy: float,
) -> None:
    """Ask that the sample at (u, v) move as far in the direction (nx, ny) as (dx, dy) goes."""
    x, y, at = u * single(1 / 16), v * single(1 / 16), unsigned(n)
    terms[0, at], terms[1, at], terms[6, at], terms[7, at] = nx, ny, pen, dx * nx + dy * ny
    terms[2, at], terms[3, at] = x * ny - y * nx, x * nx + y * ny
    terms[4, at], terms[5, at] = x * nx - y * ny, y * nx + x * ny


@borrowing
def _solve(system: Doubles, damping: float) -> None:
    """Gauss–Jordan elimination, which leaves the solution in the last column."""
    for row in range(7):
        system[row, row] += damping
    for pivot in range(7):
        scale = 1 / system[pivot, pivot]
        for column in range(8):
            system[pivot, column] *= scale
        for row in range(7):
            factor = system[row, pivot] if row != pivot else 0.0
            for column in range(8):
                system[row, column] -= factor * system[pivot, column]


@borrowing
def _move(
    samples: Floats,
    count: int,
    uu: float,
    uv: float,
    vu: float,
    vv: float,
    du: float,
    dv: float,
    pen: float,
) -> None:
    for sample in range(count):
        u, v = samples[sample, X], samples[sample, Y]
        nx = vv * samples[sample, NORMAL_X] - vu * samples[sample, NORMAL_Y]
        ny = uu * samples[sample, NORMAL_Y] - uv * samples[sample, NORMAL_X]
        scale = single(1) / np.sqrt(nx * nx + ny * ny + single(1e-12))
        nx, ny = nx * scale, ny * scale
        samples[sample, X] = uu * u + uv * v + du - pen * nx
        samples[sample, Y] = vu * u + vv * v + dv - pen * ny
        samples[sample, NORMAL_X], samples[sample, NORMAL_Y] = nx, ny


@borrowing
def align(
    grid: Grid, field: Field, scratch: Scratch, poses: Floats, schedule: Floats, inset: float
) -> None:
    """Fit each pose in place, and leave the share of the template that it finds as its merit.

    Each row of `schedule` is a tolerance, and the least merit with which a pose goes on.
    """
    for pose in poses:
        count = sample_sheet(grid, field, pose, inset, scratch)
        for step in range(len(schedule)):
            if step:
                refit(field, scratch, count, pose, schedule[step, 0] / 2)
            pose[MERIT] = pair_up(field, scratch, count, schedule[step, 0])
            if not pose[MERIT] >= schedule[step, 1]:
                pose[MERIT] = 0
                break
        unexplained = 0
        for sample in range(count if pose[MERIT] else 0):
            unexplained += (scratch.samples[sample, APART] > 9) & (
                scratch.samples[sample, TAG] < LETTER
            )
        pose[MERIT] -= _CLUTTER * max(unexplained / len(field.points) - 1, 0) * (1 - pose[MERIT])
