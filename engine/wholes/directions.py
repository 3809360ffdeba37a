"""Maps of where strokes run in each direction, and an elastic distance between two of them.

Two hands seldom put a stroke in the same place, but they agree on its direction and roughly on its
neighbourhood. The distance lets every small window of a map find its own best shift.
"""

import math

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Floats
from ridgefind.engine.kernels import inlined, kernel
from ridgefind.engine.wholes.frame import SIDE, second_moments, widening

DIRECTIONS = 4  # of strokes, a map for each: more are dearer, and forgive less slant
CELLS = 16  # along a map's side
SHAPE = (DIRECTIONS, CELLS, CELLS)
UNITS = 32  # in a map's root mean square

_PIXELS = 64  # of the picture that the directions are measured in
_COARSE = 4  # the body is found at this fraction of the framed size
_CROWD = 0.5  # ink counts by the ink within this many deviations, so a long lead counts for little
_WIDENING = 0.6  # on top of the frame's: a hand's proportions say little
_DEVIATIONS = 2.0  # from the centre to a map's edge: more keeps far strokes, in coarser cells
_SMOOTHING = 1.0  # pixels, before the gradient: more forgives a ragged pen
_SPREAD = 1.4  # pixels, after it: more forgives a misplaced stroke, and merges close ones
_CONTRAST = 0.9  # a power: lower brings faint strokes closer to bold ones, and noise too
_LEANS = 4  # angles in a quarter turn, when any pose is allowed
_SHIFT = 2  # cells that a window may move each way: more forgives more, in strangers too
_WINDOW = 1  # cells that a window reaches from its centre: more is stiffer

_ROW = CELLS + 2 * _SHIFT  # maps are laid out flat, with blank cells between their rows
_STEP, _REACH = _SHIFT * (_ROW + 1), _WINDOW * (_ROW + 1)
_GUARD = 2 * _STEP + _REACH
_CORE = CELLS * _ROW


def stroke_maps(picture: Bytes, every_pose: bool = False) -> Bytes:
    """A framed picture's map, as (1, *SHAPE). With `every_pose`, its turns and mirrors follow."""
    centre, linear = _body_frame(picture)
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 0.9 / np.trace(linear))
    maps = []
    for lean in range(_LEANS if every_pose else 1):
        turned = cv2.getRotationMatrix2D((0, 0), lean * 90 / _LEANS, 1)[:, :2] @ linear
        matrix = np.column_stack([turned, (_PIXELS - 1) / 2 - turned @ centre])
        body = cv2.warpAffine(smooth, matrix, (_PIXELS, _PIXELS))
        maps.append(_directions(np.asarray(body, np.float32)))
    if not every_pose:
        return np.array(maps)
    poses = np.concatenate([maps, np.array(maps)[:, -np.arange(DIRECTIONS), :, ::-1]])
    quarters = [np.roll(np.rot90(poses, n, (2, 3)), n * DIRECTIONS // 2, 1) for n in range(4)]
    return np.concatenate(quarters)


def _body_frame(picture: Bytes) -> tuple[Doubles, Doubles]:
    """The centre of the symbol's crowded part, and the matrix from there to a map's pixels."""
    small = cv2.resize(picture, (SIDE // _COARSE,) * 2, interpolation=cv2.INTER_AREA)
    mass = small.astype(np.float32) + 1e-6
    spread = math.sqrt(np.trace(second_moments(mass)[1]) + 1)
    mass *= cv2.GaussianBlur(mass, (0, 0), _CROWD * spread, borderType=cv2.BORDER_CONSTANT)
    centre, covariance = second_moments(mass)
    covariance = (covariance + np.identity(2) / 12) * _COARSE**2
    widen = widening(covariance, _WIDENING)
    radius = _DEVIATIONS * math.sqrt(np.linalg.eigvalsh(widen @ covariance @ widen)[1])
    return (centre + 0.5) * _COARSE - 0.5, widen * (_PIXELS / 2 / radius)


def _directions(picture: Floats) -> Bytes:
    """Share each pixel's gradient between its two nearest directions, and pool it into cells."""
    smooth = cv2.GaussianBlur(picture, (5, 5), _SMOOTHING, borderType=cv2.BORDER_CONSTANT)
    polar = cv2.cartToPolar(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    shares = _shares(*(np.asarray(each, np.float32) for each in polar))
    spread = cv2.GaussianBlur(shares, (7, 7), _SPREAD, borderType=cv2.BORDER_CONSTANT)
    cells = cv2.resize(spread, (CELLS, CELLS), interpolation=cv2.INTER_AREA) ** _CONTRAST
    cells *= UNITS / (np.sqrt(np.mean(cells**2)) + 1e-9)
    return np.minimum(cells.transpose(2, 0, 1) + 0.5, 255).astype(np.uint8)


@kernel
def _shares(lengths: Floats, angles: Floats) -> Floats:
    shares = np.zeros((_PIXELS, _PIXELS, DIRECTIONS), np.float32)
    for y in range(_PIXELS):
        for x in range(_PIXELS):
            place = angles[y, x] * (DIRECTIONS / np.pi)
            below = int(place)
            shares[y, x, below % DIRECTIONS] = lengths[y, x] * (below + 1 - place)
            shares[y, x, (below + 1) % DIRECTIONS] = lengths[y, x] * (place - below)
    return shares


@inlined
def _lay_out(strokes: Bytes, flat: Floats) -> None:
    for direction in range(DIRECTIONS):
        for y in range(CELLS):
            for x in range(CELLS):
                flat[direction, _GUARD + y * _ROW + x] = strokes[direction, y, x]


@inlined
def _window_costs(first: Floats, second: Floats, shift: int, costs: Floats, rows: Floats) -> None:
    """costs[n]: the window round cell n − _STEP of `first`, against that `shift` further on."""
    costs[:] = 0
    for direction in range(DIRECTIONS):
        ours, theirs = first[direction, _STEP:], second[direction, _STEP + shift :]
        for n in range(_CORE + 2 * (_STEP + _REACH)):
            costs[n] += (ours[n] - theirs[n]) * (ours[n] - theirs[n])
    for n in range(_CORE + 2 * (_STEP + _WINDOW * _ROW)):
        total = np.float32(0)
        for across in range(2 * _WINDOW + 1):
            total += costs[n + across]
        rows[n] = total
    for n in range(_CORE + 2 * _STEP):
        total = np.float32(0)
        for down in range(2 * _WINDOW + 1):
            total += rows[n + down * _ROW]
        costs[n] = total


@inlined
def _lower(best: Floats, costs: Floats) -> None:
    for n in range(_CORE):
        best[n] = costs[n] if costs[n] < best[n] else best[n]


@kernel
def stroke_distances(firsts: Bytes, seconds: Bytes) -> Floats:
    """For each pair of maps, the mean squared difference once each window takes its best shift.

    Windows of both maps count, so neither a missing nor an extra stroke goes unnoticed.
    """
    distances = np.empty(len(firsts), np.float32)
    first = np.zeros((DIRECTIONS, _CORE + 2 * _GUARD), np.float32)
    second, best = first.copy(), np.empty((2, _CORE), np.float32)
    costs, rows = first[0].copy(), first[0].copy()
    for pair in range(len(firsts)):
        _lay_out(firsts[pair], first)
        _lay_out(seconds[pair], second)
        best[:] = np.inf
        for down in range(-_SHIFT, _SHIFT + 1):
            for shift in range(down * _ROW - _SHIFT, down * _ROW + _SHIFT + 1):
                _window_costs(first, second, shift, costs, rows)
                _lower(best[0], costs[_STEP:])
                _lower(best[1], costs[_STEP - shift :])
        distances[pair] = best.sum()
    return distances / np.float32(2 * DIRECTIONS * (CELLS * UNITS * (2 * _WINDOW + 1)) ** 2)
