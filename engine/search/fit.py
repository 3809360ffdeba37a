"""Pulling a pose onto the sheet's edges, and seeing which of the template's edges are there."""

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats
from ridgefind.engine.kernels import borrowing, inlined
from ridgefind.engine.search.poses import ACROSS, ANGLE, DOWN, MIRROR, PEN, X, Y, axes, scale_of
from ridgefind.engine.template.frame import BODY, DETAIL, GAP, INNER, LEAD, NX, NY, PART, WEIGHT, Template
from ridgefind.engine.search.window import INK, SHADE, Window, sample

MISSING, MISSING_WORST, ROUGH, DETAILS, STRETCH, PEN_CHANGE, HOLLOW, PIXELS, LEADS, STROKES, INNER_DETAILS = range(11)
EDGE_MEASURES = 11

# Each round of fitting: how far it looks for an edge, as a share of the symbol's size; how many
# points it uses; and what share of them must find an edge close by for the pose to go on.
_ROUNDS = ((0.13, 32, 0.38), (0.08, 40, 0.44), (0.05, 56, 0.47), (0.04, 96, 0.48))
_GIVE_UP = 0.2  # the share of an outline that may be missing before measuring stops
_STIFFNESS = 0.004  # against stretching one axis more than the other
_SLACK_PIXELS, _SLACK = 0.7, 0.014  # an edge this far off, plus this share of the size, is in place
_CELLS = 8  # the worst difference is that in a square of 2 × 2 of these to the symbol's size
GRID = _CELLS + 4


@inlined
def _edge_offset(window: Window, x: float, y: float, nx: float, ny: float, reach: float, longest: float) -> float:
    """The signed distance along the normal to the nearest edge that faces the same way.

    With none in reach it is +inf if the point is in ink, and −inf if it is on paper.
    """
    step = min(max(reach / 4, 0.7), longest)
    dx, dy = nx * step, ny * step
    ahead = behind = here = sample(window, x, y) & INK > 0
    for k in range(1, int(reach / step + 1.5)):
        now = sample(window, x + k * dx, y + k * dy) & INK > 0
        if ahead and not now:
            return (k - 0.5) * step
        ahead = now
        now = sample(window, x - k * dx, y - k * dy) & INK > 0
        if now and not behind:
            return (0.5 - k) * step
        behind = now
    return np.inf if here else -np.inf


@inlined
def _placed(pose: Doubles, matrix: tuple[float, float, float, float], edge: Floats, window: Window) -> tuple[float, float, float, float]:
    """An edge point's place in the window, allowing for the pen, and its normal there."""
    a, b, c, d = matrix
    u, v = edge[NX] * pose[DOWN] ** 2, edge[NY] * pose[ACROSS] ** 2
    nx, ny = a * u + b * v, c * u + d * v
    norm = 1 / np.sqrt(nx * nx + ny * ny)
    nx, ny = nx * norm, ny * norm
    x = pose[X] - window.left + a * edge[0] + b * edge[1] + pose[PEN] * nx
    return x, pose[Y] - window.top + c * edge[0] + d * edge[1] + pose[PEN] * ny, nx, ny


@borrowing
def refine(pose: Doubles, template: Template, window: Window, leniency: float, scratch: Doubles) -> bool:
    """Improve a pose in place by robust least squares on edge offsets; False if it is hopeless.

    The unknowns are the shift, turn, two scales and the pen, each in the template's frame.
    """
    edges, size, pen = template.fitted, template.size, template.pen
    system, row, start = scratch, scratch[6], pose[DOWN]
    row[7] = 0  # eight columns go faster than seven
    for share, points, needed in _ROUNDS:
        scale, matrix = scale_of(pose), axes(pose)
        reach = 1.5 + share * size * scale
        for i in range(6):
            for j in range(8):
                system[i, j] = 0
        total = found = 0.0
        for n in range(min(len(edges), points)):
            edge = edges[n]
            x, y, nx, ny = _placed(pose, matrix, edge, window)
            offset = _edge_offset(window, x, y, nx, ny, reach, 1.5)
            total += edge[WEIGHT]
            if np.isfinite(offset):
                weight = edge[WEIGHT] / (1 + (2.5 * offset / reach) ** 2)
                found += weight
                u, v = 2 * edge[0] / size, 2 * edge[1] / size
                row[0], row[1], row[2] = edge[NX], edge[NY], edge[NX] * v - edge[NY] * u
                row[3], row[4], row[5], row[6] = edge[NX] * u, edge[NY] * v, 1.0, offset / scale
                for i in range(6):
                    for j in range(8):
                        system[i, j] += weight * row[i] * row[j]
        if found < needed * total / leniency:
            return False
        stiffness, stretch = _STIFFNESS * total, np.log(pose[ACROSS] / pose[DOWN]) * size / 2
        for i in range(6):
            system[i, i] += 0.003 * total
        for i, sign in ((3, 1.0), (4, -1.0)):
            system[i, 3] += sign * stiffness
            system[i, 4] -= sign * stiffness
            system[i, 6] -= sign * stiffness * stretch
        _solve(system)
        a, b, c, d = matrix
        pose[X] += a * system[0, 6] + b * system[1, 6]
        pose[Y] += c * system[0, 6] + d * system[1, 6]
        pose[ANGLE] += pose[MIRROR] * system[2, 6] * 2 / size
        pose[ACROSS] *= np.exp(system[3, 6] * 2 / size)
        pose[DOWN] *= np.exp(system[4, 6] * 2 / size)
        thinnest = 0.4 - 0.5 * pen * scale
        pose[PEN] = min(max(pose[PEN] + system[5, 6] * scale, thinnest), 1 + pen * scale)
        if not (0.6 < pose[DOWN] / start < 1.6 and 0.6 < pose[ACROSS] / start < 1.6):
            return False
    return True


@inlined
def _solve(system: Doubles) -> None:
    """Gauss-Jordan elimination of a positive definite system; the last column is the answer."""
    for pivot in range(6):
        inverse = 1 / system[pivot, pivot]
        for j in range(7):
            system[pivot, j] *= inverse
        for i in range(6):
            factor = system[i, pivot] if i != pivot else 0.0
            for j in range(7):
                system[i, j] -= factor * system[pivot, j]


@borrowing
def measure_edges(pose: Doubles, template: Template, window: Window, leniency: float, measures: Doubles, cells: Doubles) -> bool:
    """Fill in how much of the template's outline is absent: in all, at its worst, and of details."""
    edges, size, matrix = template.edges, template.size, axes(pose)
    scale = scale_of(pose)
    slack = _SLACK_PIXELS * max(1.0, template.grain * scale) + _SLACK * size * scale
    slack += 0.4 * max(abs(pose[PEN]) - 0.4, 0.0)  # another pen moves corners and tips the most
    for row in range(GRID):
        for column in range(GRID):
            cells[row, column] = 0
    rough = smooth = missing = total = details = inner = leads = 0.0
    for n in range(len(edges)):
        edge = edges[n]
        x, y, nx, ny = _placed(pose, matrix, edge, window)
        part = int(edge[PART])
        allowed = 1.6 * slack if part == DETAIL else slack
        offset = _edge_offset(window, x, y, nx, ny, 2.2 * allowed, 0.95)
        cost = min(max(abs(offset) / allowed - 1, 0.0), 1.0)
        if offset > 0 and sample(window, x, y) & INK:  # ink covers the edge
            closed = edge[GAP] * scale < 2 * max(pose[PEN], 0.0) + 2.5
            cost *= 0.0 if closed else 0.7 if edge[INNER] else 0.15
        elif cost and sample(window, x - 2 * nx, y - 2 * ny) & SHADE:
            cost *= 0.05
        if np.isfinite(offset) and part != DETAIL:
            rough += edge[WEIGHT] * min(abs(offset) / slack, 1.5) ** 2
            smooth += edge[WEIGHT]
        if part == DETAIL:
            details += edge[WEIGHT] * cost
            inner += edge[WEIGHT] * cost * edge[INNER]
        elif part == LEAD:
            leads += edge[WEIGHT] * cost
        else:
            missing, total = missing + edge[WEIGHT] * cost, total + edge[WEIGHT]
            if missing > leniency * (_GIVE_UP * total + 3):
                return False
        column, row = int(edge[0] / size * _CELLS + _CELLS / 2 + 2), int(edge[1] / size * _CELLS + _CELLS / 2 + 2)
        if part == BODY and 0 <= min(column, row) and max(column, row) < GRID:
            cells[row, column] += edge[WEIGHT] * cost
    worst = 0.0
    for row in range(GRID - 1):
        for column in range(GRID - 1):
            pair = cells[row, column] + cells[row, column + 1]
            worst = max(worst, pair + cells[row + 1, column] + cells[row + 1, column + 1])
    stroke = template.spacing / (2 * size)  # an edge point's worth of stroke, in symbol sizes
    measures[MISSING] = missing / max(total, 1e-9)
    measures[MISSING_WORST] = worst * stroke
    measures[ROUGH] = rough / max(smooth, 1e-9)
    measures[LEADS], measures[STROKES] = leads * stroke, total * stroke
    measures[INNER_DETAILS] = inner * stroke
    measures[DETAILS] = details * stroke
    measures[HOLLOW], measures[PIXELS] = 0, size * scale
    a, b, c, d = matrix
    for n in range(len(template.fills)):
        u, v, depth = template.fills[n, 0], template.fills[n, 1], template.fills[n, 2]
        if depth * scale + min(pose[PEN], 0.0) > 1.3 * slack:
            bits = sample(window, pose[X] - window.left + a * u + b * v, pose[Y] - window.top + c * u + d * v)
            measures[HOLLOW] += template.fills[n, 3] * (0.0 if bits & INK else 0.03 if bits else 1.0)
    measures[STRETCH] = abs(np.log(pose[ACROSS] / pose[DOWN]))
    measures[PEN_CHANGE] = np.log(max(1 + 2 * pose[PEN] / (template.pen * scale), 0.05))
    return True
