"""How an aligned pose differs from the template: the raw evidence that the classifiers weigh.

The pose is fitted exactly, as a plotter would draw the symbol, and then bent, as a hand would.
What the template has and the sheet lacks is missing, and the converse is extra. Extra ink is sorted
by what else it could be: lettering, another pen's work, or a line that runs on past the symbol.
"""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Bytes, Floats
from ridgefind.engine.kernels import borrowing, inlined, kernel, single
from ridgefind.engine.regions.linework import LENGTHS, LETTER, Grid
from ridgefind.engine.regions.vectors import splat
from ridgefind.engine.search import align
from ridgefind.engine.search.align import APART, PART, TAG, Scratch
from ridgefind.engine.template.fields import (
    BINS,
    BODY,
    KIND,
    MARK,
    NORMAL_X,
    NORMAL_Y,
    WEIGHT,
    Field,
    X,
    Y,
)
from ridgefind.engine.template.template import SIZE

PATCH = 32  # pixels a side of the picture that is rescored
_TOLERANCES = (0.25, 0.5, 1.0, 2.0, 4.0)
_KNOT = 9.0  # units between the knots of the bending
_SPOT = 4.0  # units; differences are also totalled in squares of twice this side

DIFFERENCES = (
    *("pixels", "stretch", "pen", "bending"),
    *(f"{fit} {what}" for fit in ("exact", "bent") for what in ("roughness", *_TOLERANCES)),
    *(f"lost {what}" for what in ("body", "leads", "marks", "sure", "unhidden", "spot", "grossly")),
    *(f"found on {what}" for what in ("leads", "crossing", "letters", "other pens", "other parts")),
    "part's size",
    *(
        f"{kind} {zone}"
        for kind in ("letters", "other pens", "crossing", "leads", "stubs", "attached", "loose")
        for zone in ("inside", "rim", "around")
    ),
    *("extra spot", "gross extra", "faint extra", "surroundings found", "marks found"),
    *("family", "squeeze", "shear"),
)


class _Runs(NamedTuple):
    """Where each run of the DIFFERENCES starts."""

    exact: int = DIFFERENCES.index("exact roughness")
    bent: int = DIFFERENCES.index("bent roughness")
    lost: int = DIFFERENCES.index("lost body")
    found: int = DIFFERENCES.index("found on leads")
    extra: int = DIFFERENCES.index("letters inside")
    last: int = DIFFERENCES.index("extra spot")


_AT = _Runs()


@kernel
def measure(
    grid: Grid, field: Field, depths: Floats, radius: float, scratch: Scratch, poses: Floats
) -> tuple[Floats, Floats]:
    """Finish fitting each pose. Returns its DIFFERENCES, and a patch of `radius` units round it."""
    differences = np.zeros((len(poses), len(DIFFERENCES)), np.float32)
    patches = np.zeros((len(poses), PATCH, PATCH), np.float32)
    height, width = depths.shape[0] * field.cell, depths.shape[1] * field.cell
    knots = np.empty((int(height / _KNOT) + 2, int(width / _KNOT) + 2, 5), np.float32)
    spots = np.empty((int(height / _SPOT) + 3, int(width / _SPOT) + 3, 3), np.float32)
    votes, lines = np.empty((2, 256), np.float32), np.empty((BINS, 128), np.uint8)
    for n in range(len(poses)):
        pose, row = poses[n], differences[n]
        count = align.sample_sheet(grid, field, pose, 0.0, scratch)
        for tolerance in (1.5, 1.0):
            align.pair_up(field, scratch, count, tolerance)
            align.refit(field, scratch, count, pose, tolerance)
        align.pair_up(field, scratch, count, 1.0)
        _closeness(field, scratch, row[_AT.exact :])
        scale = align.scale_of(pose)
        squeeze, shear = align.stretch_of(pose)
        row[0], row[1], row[2] = scale * SIZE, np.hypot(squeeze, shear), pose[align.PEN]
        for tolerance in (2.0, 1.2):
            if row[_AT.exact] * scale > 0.22:  # below this, only the pixels' own steps are left
                row[3] += _bend(field, scratch, count, knots, tolerance)
                align.pair_up(field, scratch, count, tolerance)
        _closeness(field, scratch, row[_AT.bent :])
        slack = min(max(0.6, 0.9 / scale) + 2.5 * row[_AT.bent] + min(abs(row[2]), 0.3), 6.0)
        pen, part = _main_ink(field, scratch, slack, votes)
        row[_AT.extra - 1] = part / 16 - np.log2(scale * SIZE)
        row[-3], row[-2], row[-1], spots[:] = pen, squeeze, shear, 0
        _find_ends(field, depths, scratch.samples, count, slack, lines)
        _extra(field, depths, radius, scratch, count, slack, pen, part, spots, row, patches[n])
        _missing(field, scratch, slack, pen, part, spots, row)
    return differences, patches


@borrowing
def _closeness(field: Field, scratch: Scratch, out: Floats) -> None:
    """The mean distance of what was found, then the share that is missing at each tolerance."""
    total = near = 1e-6
    for point in range(len(field.points)):
        weight, square = field.points[point, WEIGHT] ** 2, scratch.squares[point]
        weight *= 0.3 if field.points[point, KIND] == MARK else 1.0
        total += weight
        for n, tolerance in enumerate(_TOLERANCES):
            out[1 + n] += weight * min(square / tolerance**2, 1)
        weight *= max(1 - square / 6, 0)
        out[0] += weight * np.sqrt(square)
        near += weight
    out[0] /= near
    for n in range(len(_TOLERANCES)):
        out[1 + n] /= total


@inlined
def _among_knots(field: Field, knots: Floats, x: float, y: float) -> tuple[int, int, float, float]:
    """The knot above and left of a place, and how far past it the place lies."""
    u = min(max((x - field.left) / _KNOT, 0.0), knots.shape[1] - 1.001)
    v = min(max((y - field.top) / _KNOT, 0.0), knots.shape[0] - 1.001)
    return int(v), int(u), v - int(v), u - int(u)


@borrowing
def _bend(field: Field, scratch: Scratch, count: int, knots: Floats, tolerance: float) -> float:
    """Move the samples by a smooth field, in which each knot takes the best shift for its area.

    Returns the root mean square of the shifts.
    """
    points, samples = field.points, scratch.samples
    knots[:] = 0
    for point in range(len(points)):
        if scratch.squares[point] < 6 * tolerance**2:
            sample = scratch.partners[point]
            weight = (
                points[point, WEIGHT] / (1 + scratch.squares[point] / (2 * tolerance**2))
            ) ** 2
            nx, ny = points[point, NORMAL_X], points[point, NORMAL_Y]
            dx, dy = points[point, X] - samples[sample, X], points[point, Y] - samples[sample, Y]
            gap = dx * nx + dy * ny
            row, column, down, across = _among_knots(
                field, knots, points[point, X], points[point, Y]
            )
            for corner in range(4):
                i, j = corner >> 1, corner & 1
                share = weight * (down if i else 1 - down) * (across if j else 1 - across)
                for k, term in enumerate((nx * nx, nx * ny, ny * ny, nx * gap, ny * gap)):
                    knots[row + i, column + j, k] += share * term
    damping, moved, total = 1.5 / field.step, 0.0, 1e-6
    for row in range(knots.shape[0]):
        for column in range(knots.shape[1]):
            knot = knots[row, column]
            xx, xy, yy, weight = knot[0] + damping, knot[1], knot[2] + damping, knot[0] + knot[2]
            knot[0] = (yy * knot[3] - xy * knot[4]) / (xx * yy - xy * xy)
            knot[1] = (xx * knot[4] - xy * knot[3]) / (xx * yy - xy * xy)
            moved += weight * (knot[0] ** 2 + knot[1] ** 2)
            total += weight
    for sample in range(count):
        row, column, down, across = _among_knots(
            field, knots, samples[sample, X], samples[sample, Y]
        )
        for axis in range(2):
            upper = knots[row, column, axis] * (1 - across) + knots[row, column + 1, axis] * across
            lower = (
                knots[row + 1, column, axis] * (1 - across)
                + knots[row + 1, column + 1, axis] * across
            )
            samples[sample, axis] += upper * (1 - down) + lower * down
    return np.sqrt(moved / total)


@borrowing
def _main_ink(field: Field, scratch: Scratch, slack: float, votes: Floats) -> tuple[int, int]:
    """The pen, and the size of the connected part, on which most of the template was found."""
    votes[:] = 0
    pen = part = 0
    for point in range(len(field.points)):
        if scratch.squares[point] < slack**2:
            sample, weight = scratch.samples[scratch.partners[point]], field.points[point, WEIGHT]
            its_pen, its_part = int(sample[TAG]) % LETTER, int(sample[PART])
            votes[0, its_pen] += weight
            votes[1, its_part] += weight
            pen = its_pen if votes[0, its_pen] > votes[0, pen] else pen
            part = its_part if votes[1, its_part] > votes[1, part] else part
    return pen, part


@inlined
def _depth(field: Field, depths: Floats, x: float, y: float) -> float:
    """How far a place lies outside the body's convex hull."""
    column, row = (x - field.left) / field.cell, (y - field.top) / field.cell
    if 0 <= row < depths.shape[0] and 0 <= column < depths.shape[1]:
        return depths[int(row), int(column)]
    return single(SIZE)


@inlined
def _line_of(samples: Floats, sample: int) -> tuple[int, int]:
    """The bins of a sample's direction, and of its line's offset from the origin."""
    nx, ny = samples[sample, NORMAL_X], samples[sample, NORMAL_Y]
    offset = samples[sample, X] * nx + samples[sample, Y] * ny
    return align.bin_of(nx, ny), int(min(max(offset / 1.5 + 64, 1.0), 126.0))


@borrowing
def _find_ends(
    field: Field, depths: Floats, samples: Floats, count: int, slack: float, lines: Bytes
) -> None:
    """Replace each sample's BACK by how many ends of its line lie well outside the body.

    Where a line crosses the symbol, its edges come in pieces. So unexplained samples that lie in
    line share their ends.
    """
    lines[:] = 0
    for sample in range(count):
        back, forth, ends = samples[sample, align.BACK], samples[sample, align.FORTH], 0
        for reach in (-back, forth):
            x = samples[sample, X] + reach * samples[sample, NORMAL_Y]
            y = samples[sample, Y] - reach * samples[sample, NORMAL_X]
            ends |= (_depth(field, depths, x, y) > 7) << (reach > 0)
        samples[sample, align.BACK], samples[sample, align.FORTH] = ends, abs(back + forth)
        if ends and samples[sample, APART] > slack**2 and abs(back + forth) > 0.8 * SIZE:
            lines[_line_of(samples, sample)] |= ends
    for sample in range(count):
        ends = int(samples[sample, align.BACK])
        if samples[sample, APART] > slack**2 / 2:
            way, offset = _line_of(samples, sample)
            shared = lines[way, offset - 1] | lines[way, offset] | lines[way, offset + 1]
            ends = 3 if shared == 3 else ends
        samples[sample, align.BACK] = (ends + 1) // 2


@inlined
def _add_spot(field: Field, spots: Floats, x: float, y: float, layer: int, amount: float) -> float:
    """Add to the four squares that hold a place, and return the largest of their totals."""
    column = min(max(int((x - field.left) / _SPOT), 0), spots.shape[1] - 2)
    row, most = min(max(int((y - field.top) / _SPOT), 0), spots.shape[0] - 2), 0.0
    for corner in range(4):
        spots[row + (corner >> 1), column + (corner & 1), layer] += amount
        most = max(most, spots[row + (corner >> 1), column + (corner & 1), layer])
    return most


@borrowing
def _extra(
    field: Field,
    depths: Floats,
    radius: float,
    scratch: Scratch,
    count: int,
    slack: float,
    pen: int,
    part: int,
    spots: Floats,
    row: Floats,
    patch: Floats,
) -> None:
    """Total the lengths of the unexplained samples, and draw all that may be the symbol's own."""
    samples = scratch.samples
    for sample in range(count):
        x, y, tag = samples[sample, X], samples[sample, Y], int(samples[sample, TAG])
        amount = min(max(samples[sample, APART] / slack**2 - 0.5, 0.0), 1.0)
        depth, shown = _depth(field, depths, x, y), 0.0
        if amount < 1:
            shown = (1 - amount) * field.points[scratch.owners[sample], WEIGHT]
        if amount > 0 and depth < 8:
            kind = 5 if samples[sample, PART] == part else 6
            ends = int(samples[sample, align.BACK])
            short = samples[sample, align.FORTH] < 0.8 * SIZE
            kind = 2 if ends == 2 else 3 + short if ends else kind
            joined = samples[sample, PART] == part
            if LENGTHS[int(samples[sample, PART])] < row[0] * (2.2 if joined else 1.0):
                kind = 5 if joined else 6  # a part so small is no wire
            kind = 0 if tag >= LETTER else 1 if tag != pen else kind
            zone = 0 if depth < -1 else 1 if depth < 3 else 2
            row[_AT.extra + 3 * kind + zone] += amount * field.step
            if kind < 5:
                _add_spot(field, spots, x, y, 0, amount * field.step)
            elif zone < 2:
                row[_AT.last] = max(
                    row[_AT.last], _add_spot(field, spots, x, y, 1, amount * field.step)
                )
                row[_AT.last + 1] += field.step * (samples[sample, APART] > 4 * slack**2)
                shown += amount
        if samples[sample, APART] > 0.3 * slack**2 and depth < 3 and tag == pen:
            row[_AT.last + 2] += field.step * (1 - amount)
        draw(patch, x / radius, y / radius, shown * field.step / radius)


@borrowing
def draw(patch: Floats, x: float, y: float, length: float) -> None:
    """Add a piece of edge to a patch of the unit disc."""
    if x * x + y * y < 1:
        half = PATCH / 2 - 1
        splat(patch, x * half + half + 0.5, y * half + half + 0.5, length * half)


@borrowing
def _missing(
    field: Field,
    scratch: Scratch,
    slack: float,
    pen: int,
    part: int,
    spots: Floats,
    row: Floats,
) -> None:
    """Total the lengths of the points that were not found, and what the others were found on."""
    points, samples = field.points, scratch.samples
    body = doubtful = marks = 1e-6
    for point in range(len(points)):
        x, y, chance, kind = (
            points[point, X],
            points[point, Y],
            points[point, WEIGHT],
            int(points[point, KIND]),
        )
        amount = min(max(scratch.squares[point] / slack**2 - 0.5, 0.0), 1.0)
        lost = amount * chance * field.step
        doubtful, marks = doubtful + 1 - chance, marks + (kind == MARK)
        row[_AT.last + 3] += (1 - amount) * (1 - chance)
        row[_AT.last + 4] += (1 - amount) * (kind == MARK)
        if amount > 0:
            row[_AT.lost + kind] += lost
            lost *= chance**3
            row[_AT.lost + 3] += lost
            row[_AT.lost + 4] += lost / (1 + _add_spot(field, spots, x, y, 0, 0.0) / _SPOT)
            row[_AT.lost + 5] = max(row[_AT.lost + 5], _add_spot(field, spots, x, y, 2, lost))
            row[_AT.lost + 6] += lost * (scratch.squares[point] > 4 * slack**2)
        if amount < 1 and kind == BODY:
            sample, weight = scratch.partners[point], chance**2
            ends, tag = int(samples[sample, align.BACK]), int(samples[sample, TAG])
            elsewhere = samples[sample, PART] != part
            for n, flag in enumerate(
                (ends == 1, ends == 2, tag >= LETTER, tag % LETTER != pen, elsewhere)
            ):
                row[_AT.found + n] += weight * flag
            body += weight
    for n in range(5):
        row[_AT.found + n] /= body
    row[_AT.last + 3] /= doubtful + 3
    row[_AT.last + 4] = (row[_AT.last + 4] + 1) / (marks + 1)
