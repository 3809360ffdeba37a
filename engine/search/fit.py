"""Pulling a pose onto the sheet's edges, and seeing which of the template's edges are there."""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats
from ridgefind.engine.kernels import borrowing, inlined, kernel, put
from ridgefind.engine.search import differences as kinds
from ridgefind.engine.search.poses import ACROSS, ANGLE, DOWN, MIRROR, PEN, X, Y, axes, scale_of
from ridgefind.engine.search.window import Window, inked, shaded
from ridgefind.engine.template.frame import DETAIL, GAP, INNER, LEAD, NX, NY, PART, WEIGHT, Template

# Each round of fitting: how far it looks for an edge, as a share of the symbol's size; how many
# points it uses; and what share of them must find an edge close by for the pose to go on.
_ROUNDS = ((0.13, 32, 0.38), (0.08, 40, 0.44), (0.05, 56, 0.47), (0.04, 96, 0.48))
_STIFFNESS = 0.004  # against stretching one axis more than the other
_DAMPING = 0.003  # against any move that the edges do not ask for, such as turning a circle
_MOST_GROWTH = 1.6  # a pose whose scale drifts further has lost its symbol
_FIT_STEP, _MEASURE_STEP = 1.5, 0.95  # pixels along a normal: only the second misses no hairline

_SLACK_PIXELS = 0.7  # an edge this far off is in place...
_SLACK = 0.014  # ...and this share of the size more
_DETAIL_SLACK = 1.6  # times as much, for a detail
_COVERED = (0.15, 0.7)  # what it costs that ink hides an outer edge, as a wall may, or an inner one
_SHADED = 0.04  # and that a fill is a tint where the template's is black
_SOLID_POINTS = 8  # if the template has so many in fills: a tint cannot stand for mere lines
_BROKEN = 0.15  # and that a line has a short break...
_BREAK_STEPS = (2.0, 3.5, 5.0)  # ...with ink so many pixels off on each side
_GIVE_UP = 0.2  # the share of an outline that may be missing before measuring stops
_CELLS = 8  # the worst difference is that in a square of 2 × 2 of these to the symbol's size
_GRID = _CELLS + 4


class Scratch(NamedTuple):
    """Room to work in, so that a trial allocates nothing."""

    system: Doubles  # (6, 7)
    cells: Doubles  # (_GRID, _GRID)
    placed: Doubles  # this and the next two have a row for each edge point
    weights: Floats
    pulls: Floats


@kernel
def scratch_for(template: Template) -> Scratch:
    """Enough for one template."""
    count = len(template.edges)
    weights, pulls = np.empty(count, np.float32), np.empty(count, np.float32)
    return Scratch(np.empty((6, 7)), np.empty((_GRID, _GRID)), np.empty((count, 4)), weights, pulls)


@inlined
def _edge_offset(
    window: Window, x: float, y: float, nx: float, ny: float, reach: float, longest_step: float
) -> float:
    """The signed distance along the normal to the nearest edge that faces the same way.

    With none in reach it is +inf if the point is in ink, and −inf if it is on paper.
    """
    step = min(max(reach / 4, 0.7), longest_step)
    dx, dy = nx * step, ny * step
    ahead = behind = here = inked(window, x, y)
    for k in range(1, int(reach / step + 1.5)):
        now = inked(window, x + k * dx, y + k * dy)
        if ahead and not now:
            return (k - 0.5) * step
        ahead = now
        now = inked(window, x - k * dx, y - k * dy)
        if now and not behind:
            return (0.5 - k) * step
        behind = now
    return np.inf if here else -np.inf


@inlined
def _place(pose: Doubles, edges: Floats, window: Window, placed: Doubles) -> None:
    """Fill in each edge point's place in the window, allowing for the pen, and its normal there."""
    a, b, c, d = axes(pose)
    x, y, pen = pose[X] - window.left, pose[Y] - window.top, pose[PEN]
    across, down = pose[ACROSS] ** 2, pose[DOWN] ** 2
    for n in range(len(edges)):
        u, v = edges[n, NX] * down, edges[n, NY] * across
        nx, ny = a * u + b * v, c * u + d * v
        norm = 1 / np.sqrt(np.float32(nx * nx + ny * ny))
        nx, ny, u, v = nx * norm, ny * norm, edges[n, 0], edges[n, 1]
        put(placed, n, (x + a * u + b * v + pen * nx, y + c * u + d * v + pen * ny, nx, ny))


@borrowing
def refine(
    pose: Doubles, template: Template, window: Window, leniency: float, scratch: Scratch
) -> bool:
    """Improve a pose in place by robust least squares on edge offsets; False if it is hopeless."""
    size, start, system = template.size, scale_of(pose), scratch.system
    for share, points, needed in _ROUNDS:
        scale = scale_of(pose)
        found, total = _gather(pose, template, points, 1.5 + share * size * scale, window, scratch)
        if found <= needed * total / leniency:
            return False
        _solve(system, total, np.log(pose[ACROSS] / pose[DOWN]) * size / 2)
        a, b, c, d = axes(pose)
        pose[X] += a * system[0, 6] + b * system[1, 6]
        pose[Y] += c * system[0, 6] + d * system[1, 6]
        pose[ANGLE] += pose[MIRROR] * system[2, 6] * 2 / size
        pose[ACROSS] *= np.exp(system[3, 6] * 2 / size)
        pose[DOWN] *= np.exp(system[4, 6] * 2 / size)
        pen = template.pen * scale
        pose[PEN] = min(max(pose[PEN] + system[5, 6] * scale, 0.4 - pen / 2), 1 + pen)
        least, most = min(pose[ACROSS], pose[DOWN]), max(pose[ACROSS], pose[DOWN])
        if not (start < least * _MOST_GROWTH and most < start * _MOST_GROWTH):
            return False
    return True


@inlined
def _gather(
    pose: Doubles, template: Template, points: int, reach: float, window: Window, scratch: Scratch
) -> tuple[float, float]:
    """Fill in the normal equations, and return the weight of the edges found and of them all.

    The unknowns are those of `Template.slopes`. Column 6 is the right-hand side.
    """
    system, placed, slopes = scratch.system, scratch.placed, template.slopes
    weights, pulls = scratch.weights, scratch.pulls
    count, scale = min(points, len(template.fitted)), scale_of(pose)
    _place(pose, template.fitted[:count], window, placed)
    total = found = 0.0
    for n in range(count):
        x, y, nx, ny = placed[n, 0], placed[n, 1], placed[n, 2], placed[n, 3]
        pulls[n] = _edge_offset(window, x, y, nx, ny, reach, _FIT_STEP)
    for n in range(count):
        weights[n] = template.fitted[n, WEIGHT] / (1 + (2.5 / reach * pulls[n]) ** 2)
        pulls[n] = weights[n] * pulls[n] / scale if weights[n] else 0.0
        total, found = total + template.fitted[n, WEIGHT], found + weights[n]
    for i in range(6):
        for j in range(i + 1):
            product = np.float32(0)
            for n in range(count):
                product += weights[n] * slopes[i, n] * slopes[j, n]
            system[i, j] = system[j, i] = product
        product = np.float32(0)
        for n in range(count):
            product += pulls[n] * slopes[i, n]
        system[i, 6] = product
    return found, total


@inlined
def _solve(system: Doubles, weight: float, stretch: float) -> None:
    """Add the priors, and solve by Gauss-Jordan elimination. Column 6 becomes the answer."""
    for i in range(6):
        system[i, i] += _DAMPING * weight
    for i, sign in ((3, 1.0), (4, -1.0)):
        system[i, 3] += sign * _STIFFNESS * weight
        system[i, 4] -= sign * _STIFFNESS * weight
        system[i, 6] -= sign * _STIFFNESS * weight * stretch
    for pivot in range(6):
        inverse = 1 / system[pivot, pivot]
        for j in range(7):
            system[pivot, j] *= inverse
        for i in range(6):
            factor = system[i, pivot] if i != pivot else 0.0
            for j in range(7):
                system[i, j] -= factor * system[pivot, j]


@borrowing
def measure_edges(
    pose: Doubles,
    template: Template,
    window: Window,
    leniency: float,
    differences: Doubles,
    scratch: Scratch,
) -> bool:
    """Fill in what the sheet lacks of the template; False, at once, if that is far too much."""
    size, scale, cells = template.size, scale_of(pose), scratch.cells
    _place(pose, template.edges, window, scratch.placed)
    slack = _SLACK_PIXELS * max(1.0, template.grain * scale) + _SLACK * size * scale
    slack += 0.4 * max(abs(pose[PEN]) - 0.4, 0.0)  # another pen moves corners and tips the most
    stroke = template.spacing / (2 * size)  # what an edge point is worth
    for row in range(_GRID):
        for column in range(_GRID):
            cells[row, column] = 0
    for column in range(kinds.EDGE_COLUMNS):
        differences[column] = 0
    solid = len(template.fills) > _SOLID_POINTS
    rough = smooth = missing = total = 0.0
    for n in range(len(template.edges)):
        edge = template.edges[n]
        offset, cost = _edge_cost(pose, scratch.placed[n], edge, window, slack, solid)
        cost *= edge[WEIGHT]
        if edge[PART] == DETAIL:
            differences[kinds.STROKES] += edge[WEIGHT] * stroke
            differences[kinds.MISSING_INNER if edge[INNER] else kinds.MISSING_OUTER] += (
                cost * stroke
            )
            continue
        if np.isfinite(offset):
            rough += edge[WEIGHT] * min(abs(offset) / slack, 1.5) ** 2
            smooth += edge[WEIGHT]
        if edge[PART] == LEAD:
            differences[kinds.MISSING_LEADS] += cost * stroke
            continue
        missing, total = missing + cost, total + edge[WEIGHT]
        if missing > leniency * (_GIVE_UP * total + 3):
            return False
        column, row = (
            int(edge[0] / size * _CELLS + _GRID / 2),
            int(edge[1] / size * _CELLS + _GRID / 2),
        )
        if min(column, row) >= 0 and max(column, row) < _GRID:
            cells[row, column] += cost
    differences[kinds.MISSING] = missing / max(total, 1e-9)
    differences[kinds.MISSING_WORST] = _worst(cells) * stroke
    differences[kinds.HOLLOW] = _hollow(pose, template.fills, window, slack)
    differences[kinds.ROUGH] = rough / max(smooth, 1e-9)
    differences[kinds.STRETCH] = abs(np.log(pose[ACROSS] / pose[DOWN]))
    differences[kinds.THINNER] = -np.log(max(1 + 2 * pose[PEN] / (template.pen * scale), 0.05))
    differences[kinds.PIXELS] = size * scale
    differences[kinds.STROKES] += total * stroke
    return True


@inlined
def _edge_cost(
    pose: Doubles, placed: Doubles, edge: Floats, window: Window, slack: float, solid: bool
) -> tuple[float, float]:
    """An edge point's offset on the sheet, and from 0 to 1 how missing it is."""
    x, y, nx, ny = placed[0], placed[1], placed[2], placed[3]
    allowed = _DETAIL_SLACK * slack if edge[PART] == DETAIL else slack
    offset = _edge_offset(window, x, y, nx, ny, 2.2 * allowed, _MEASURE_STEP)
    cost = min(max(abs(offset) / allowed - 1, 0.0), 1.0)
    if offset > 0 and inked(window, x, y):
        closed = edge[GAP] * scale_of(pose) < 2 * max(pose[PEN], 0.0) + 2.5  # too fine for this pen
        cost *= 0.0 if closed else _COVERED[int(edge[INNER])]
    elif cost and solid and shaded(window, x - 2 * nx, y - 2 * ny):
        cost *= _SHADED
    elif cost and _in_break(window, x - 1.2 * nx, y - 1.2 * ny, -ny, nx):
        cost *= _BROKEN
    return offset, cost


@inlined
def _in_break(window: Window, x: float, y: float, dx: float, dy: float) -> bool:
    """Whether a point of paper has ink close by on both sides, along a direction."""
    before = after = False
    for step in _BREAK_STEPS:
        before |= inked(window, x - step * dx, y - step * dy)
        after |= inked(window, x + step * dx, y + step * dy)
    return before and after


@inlined
def _worst(cells: Doubles) -> float:
    worst = 0.0
    for row in range(_GRID - 1):
        for column in range(_GRID - 1):
            pair = cells[row, column] + cells[row, column + 1]
            worst = max(worst, pair + cells[row + 1, column] + cells[row + 1, column + 1])
    return worst


@inlined
def _hollow(pose: Doubles, fills: Floats, window: Window, slack: float) -> float:
    a, b, c, d = axes(pose)
    x, y, hollow = pose[X] - window.left, pose[Y] - window.top, 0.0
    for n in range(len(fills)):
        u, v, depth, worth = fills[n, 0], fills[n, 1], fills[n, 2], fills[n, 3]
        if depth * scale_of(pose) + min(pose[PEN], 0.0) > 1.3 * slack:
            at_x, at_y = x + a * u + b * v, y + c * u + d * v
            if not inked(window, at_x, at_y):
                hollow += worth * (_SHADED if shaded(window, at_x, at_y) else 1.0)
    return hollow
