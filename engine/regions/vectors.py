"""What the index holds of a region: local ridgelet norms, a size function and a few phases."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Doubles, Flags, Floats, Harmonics, Ints
from ridgefind.engine.descriptors.ridgelets import Ridgelets, local_norms
from ridgefind.engine.kernels import borrowing, inlined, kernel
from ridgefind.engine.regions.discs import Figure
from ridgefind.engine.regions.outlines import size_vectors
from ridgefind.engine.regions.runs import BORDER
from ridgefind.engine.store.rows import Rows

PHASES = 6
REGION = np.dtype(
    [("x", "f4"), ("y", "f4"), ("radius", "f2"), ("direction", "f2"), ("phases", "i1", 2 * PHASES)]
)
# The last two components of a coarse vector. Regions of different kinds never match. A handicap
# adds to every distance, so it narrows the search for that region; see `views.with_handicaps`.
KIND, HANDICAP = -2, -1

_SIDE = 24
_RIDGELETS = Ridgelets(_SIDE, strips=3, harmonics=(9, 8, 8))
_STRIPS = (1, 1, 6)  # positions t to a local norm; the finest level is too shifty for more
_VANISHING = [1, 3, 5, 6, 7, 8]  # coarse norms at t = 0 that are always zero, or nearly
_ROUND = 22.0  # of a coarse vector's 255
_GAINS = (1.0, 1.5, 1.5)  # so that each level fills its 8 bits
_PERSISTENCES = [0, 1, 4, 5]  # of a size vector; the rest would not repay their room
_BAND = 64.0  # pixels; strokes are cut to half this length and filed in a grid of this pitch
_BATCH = 2048  # patches at a time, to stay in the processor's cache


def region_rows(figure: Figure) -> Rows:
    """Describe each disc. Positions are in the frame of the image."""
    filed = _file(figure.lines, figure.line_groups)
    records = np.zeros(len(figure.discs), REGION)
    records["x"], records["y"] = figure.discs[:, :2].T - BORDER
    records["radius"], records["direction"] = figure.discs[:, 2:4].T
    batches = []
    for first in range(0, max(len(records), 1), _BATCH):
        batch = slice(first, first + _BATCH)
        patches = _patches(figure.discs[batch], figure.anchors[batch], *filed)
        levels = _RIDGELETS.transform(patches)
        records["phases"][batch] = _phases(levels[0])
        coarse, *finer = _level_codes(levels)
        kind = _code(np.isfinite(figure.discs[batch, 3:4]) + 0.5 * figure.bare)
        sizes = _code(size_vectors(patches)[:, _PERSISTENCES])
        batches.append((np.hstack([coarse, kind, 0 * kind]), *finer, sizes))
    return Rows(records, tuple(np.vstack(codes) for codes in zip(*batches, strict=True)))


def placements(records: NDArray[Any]) -> Floats:
    """Records as rows of x, y, radius, direction, and the phases as a unit vector."""
    columns = [records[name] for name in ("x", "y", "radius", "direction")]
    return np.column_stack([*columns, records["phases"] * np.float32(1 / 127)])


def is_round(coarse: Bytes) -> Flags:
    """Which regions look much the same at every angle, by their coarse vectors."""
    ring = 2 * _RIDGELETS.harmonics[0] - len(_VANISHING)  # where the norms of `_phases` start
    return np.linalg.norm(coarse[:, ring + 1 : ring + 1 + PHASES], axis=1) < _ROUND


def _phases(coarse: Harmonics) -> Floats:
    """The first harmonics of the ring where most ink lies, as a vector 127 long."""
    ring = coarse[:, 2, 1 : PHASES + 1] + 0.5 * coarse[:, 1, 1 : PHASES + 1]
    parts = np.ascontiguousarray(ring).view(np.float32)
    return np.rint(127 * parts / (np.linalg.norm(parts, axis=1, keepdims=True) + 1e-9))


def _level_codes(levels: list[Harmonics]) -> list[Bytes]:
    """Each level's local norms, scaled with the coarser levels: alone, a faint one is noise."""
    norms = [local_norms(level, strip) for level, strip in zip(levels, _STRIPS, strict=True)]
    norms[0] = np.delete(norms[0], _VANISHING, axis=1)
    energies = np.cumsum([np.einsum("ij,ij->i", each, each) for each in norms], axis=0)
    scales = np.array(_GAINS, np.float32)[:, None] / np.sqrt(energies + 1e-12)
    return [_code(each * scale[:, None]) for each, scale in zip(norms, scales, strict=True)]


def _code(shares: NDArray[Any]) -> Bytes:
    return np.rint(255 * shares.clip(0, 1)).astype(np.uint8, order="C")


def _file(lines: Doubles, groups: Ints) -> tuple[Doubles, Ints, Ints, int]:
    """Cut the strokes into short pieces, sorted by the grid cell of their middles."""
    counts = (np.hypot(*(lines[:, 2:] - lines[:, :2]).T) // (_BAND / 2)).astype(np.int64) + 1
    line = np.repeat(np.arange(len(lines)), counts)
    nth = np.arange(len(line)) - (np.cumsum(counts) - counts)[line]
    step = ((lines[:, 2:] - lines[:, :2]) / counts[:, None])[line]
    middles = lines[line, :2] + (nth[:, None] + 0.5) * step
    cells = (middles // _BAND).astype(np.int64)
    columns, rows = cells.max(axis=0, initial=0) + 1
    keys = cells @ (1, columns)
    order = np.argsort(keys, kind="stable")
    starts = np.searchsorted(keys[order], np.arange(rows * columns + 1))
    return np.hstack([middles, step])[order], groups[line[order]], starts, int(columns)


@kernel
def _patches(
    discs: Doubles, anchors: Ints, pieces: Doubles, groups: Ints, starts: Ints, columns: int
) -> Floats:
    """Draw each disc's strokes, fading towards the rim, where wires and neighbours intrude."""
    patches = np.zeros((len(discs), _SIDE, _SIDE), np.float32)
    rows, half = (len(starts) - 1) // columns, _SIDE / 2 - 1
    for n in range(len(discs)):
        x, y, radius = discs[n, 0], discs[n, 1], discs[n, 2]
        reach = radius + _BAND / 4
        left, right = max(int((x - reach) // _BAND), 0), min(int((x + reach) // _BAND), columns - 1)
        top, bottom = max(int((y - reach) // _BAND), 0), min(int((y + reach) // _BAND), rows - 1)
        for row in range(top, bottom + 1):
            for piece in range(starts[row * columns + left], starts[row * columns + right + 1]):
                group = groups[piece]
                if group == 0 or group == anchors[n, 0] or group == anchors[n, 1]:
                    u, v = (pieces[piece, 0] - x) / radius, (pieces[piece, 1] - y) / radius
                    du, dv = pieces[piece, 2] / radius, pieces[piece, 3] / radius
                    _draw(patches[n], discs[n, 4:], u, v, du, dv, half)
    return patches


@borrowing
def _draw(
    patch: Floats, ellipse: Doubles, u: float, v: float, du: float, dv: float, half: float
) -> None:
    """Add the part inside the unit disc of the stroke with middle (u, v) and span (du, dv)."""
    square = du * du + dv * dv + 1e-12
    nearest = -(u * du + v * dv) / square
    inside = nearest * nearest - (u * u + v * v - 1) / square
    if inside <= 0:
        return
    start, stop = max(nearest - np.sqrt(inside), -0.5), min(nearest + np.sqrt(inside), 0.5)
    if start >= stop:
        return
    length = (stop - start) * np.sqrt(square) * half
    count = int(length) + 1
    for step in range(count):
        along = start + (stop - start) * (step + 0.5) / count
        a, b = u + along * du, v + along * dv
        rim = ellipse[0] * a * a + 2 * ellipse[1] * a * b + ellipse[2] * b * b
        weight = length / count * min(max(2 * (1 - rim), 0.0), 1.0)
        splat(patch, a * half + _SIDE / 2 - 0.5, b * half + _SIDE / 2 - 0.5, weight)


@inlined
def splat(patch: Floats, x: float, y: float, weight: float) -> None:
    """Share a weight among the four pixels round a point, given from the first one's centre."""
    column, row = int(x), int(y)
    x, y = x - column, y - row
    patch[row, column] += weight * (1 - x) * (1 - y)
    patch[row, column + 1] += weight * x * (1 - y)
    patch[row + 1, column] += weight * (1 - x) * y
    patch[row + 1, column + 1] += weight * x * y
