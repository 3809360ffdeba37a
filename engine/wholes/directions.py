"""Maps of where strokes run in each direction, and an elastic distance between such maps.

Two people seldom put a stroke in the same place, but they agree on its direction and roughly on
its neighbourhood. The distance therefore lets every small window of a map find its own best shift,
as in the image distortion model of handwriting recognition.
"""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Doubles, Floats, Ints
from ridgefind.engine.kernels import inlined, kernel
from ridgefind.engine.wholes.frame import SIDE, second_moments, widening

DIRECTIONS = 4  # Each direction has a map. More would forgive less slant.
CELLS = 16  # A map is this many cells wide.
SHAPE = (DIRECTIONS, CELLS, CELLS)
UNITS = 32  # A map is stored with this root mean square.

_PIXELS = 64  # Directions are measured in a picture this wide.
_COARSE = 4  # The symbol's body is found in a picture reduced by this factor.
_CROWD = 0.5  # Ink is weighted by the ink within this many deviations, so leads count for little.
_WIDENING = 0.6  # The body is widened further than the frame, since proportions vary by hand.
# A map reaches this far from its centre. More keeps far strokes, in coarser cells.
_DEVIATIONS = 2.0
_SMOOTHING = 1.0  # This blur, in pixels, comes before the gradient and forgives a ragged pen.
_SPREAD = 1.4  # This blur comes after it, and forgives a misplaced stroke.
CONTRAST = 0.55  # Cells are raised to this power, which brings faint strokes closer to bold ones.
_LEANS = 4  # When any pose is allowed, this many angles are tried in each quarter turn.
_SHIFT = 2  # A window may move this many cells each way. More forgives strangers too.
_WINDOW = 1  # A window reaches this many cells from its centre. A larger one is stiffer.

_ROW = CELLS + 2 * _SHIFT  # Maps are laid out flat, with blank cells between their rows.
_STEP, _REACH = _SHIFT * (_ROW + 1), _WINDOW * (_ROW + 1)
_GUARD = 2 * _STEP + _REACH
_CORE = CELLS * _ROW

# A window counts for less the farther it is from the centre, where leads of any length lie.
_FOCUS = 5.0  # in cells
_OFFSETS = np.array(np.divmod(np.arange(_CORE), _ROW)) - (CELLS - 1) / 2
_FALLOFF = np.exp(-(_OFFSETS**2).sum(axis=0) / _FOCUS**2).astype(np.float32)
_FALLOFF /= _FALLOFF.sum()
_COST_UNIT = np.float32(0.5 / (DIRECTIONS * (UNITS * (2 * _WINDOW + 1)) ** 2))

_BINS = 64  # This table shares each of so many gradient angles between the directions.
_SHARES = np.array(
    [
        np.interp(np.arange(_BINS) / _BINS, np.arange(DIRECTIONS) / DIRECTIONS, unit, period=1)
        for unit in np.identity(DIRECTIONS)
    ],
    np.float32,
).T.copy()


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
    lengths, angles = (np.asarray(each, np.float32) for each in polar)
    shares = _SHARES.take((angles * (_BINS / np.pi) + 0.5).astype(np.intp), axis=0, mode="wrap")
    shares *= lengths[..., None]
    spread = cv2.GaussianBlur(shares, (7, 7), _SPREAD, borderType=cv2.BORDER_CONSTANT)
    cells = cv2.resize(spread, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    return quantised(cells.transpose(2, 0, 1) ** CONTRAST)


def quantised(maps: NDArray[Any]) -> Bytes:
    """Maps (..., *SHAPE) as bytes, each scaled to a root mean square of UNITS."""
    size = np.sqrt(np.mean(maps**2, axis=(-3, -2, -1), keepdims=True)) + 1e-9
    return np.minimum(maps * (UNITS / size) + 0.5, 255).astype(np.uint8)


@inlined
def _lay_out(strokes: Bytes, flat: Floats) -> None:
    for direction in range(DIRECTIONS):
        for y in range(CELLS):
            for x in range(CELLS):
                flat[direction, _GUARD + y * _ROW + x] = strokes[direction, y, x]


@inlined
def _shifted_costs(first: Floats, second: Floats, shift: int, costs: Floats, rows: Floats) -> None:
    """costs[n]: the window round cell n − _STEP of `first`, against that `shift` further on."""
    for n in range(len(costs)):
        costs[n] = 0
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


def window_costs(firsts: Bytes, seconds: Bytes) -> Floats:
    """For each pair of maps, the squared difference in each window once it takes its best shift.

    The result is (pairs, 2, windows): the windows of the first map, and then those of the second.
    """
    best = np.full((len(firsts), 2, _CORE), np.inf, np.float32)
    _fill_costs(firsts, seconds, np.zeros((3, DIRECTIONS, _CORE + 2 * _GUARD), np.float32), best)
    return best


@kernel
def _fill_costs(firsts: Bytes, seconds: Bytes, scratch: Floats, best: Floats) -> None:
    first, second, costs, rows = scratch[0], scratch[1], scratch[2, 0], scratch[2, 1]
    for pair in range(len(firsts)):
        _lay_out(firsts[pair], first)
        _lay_out(seconds[pair], second)
        for down in range(-_SHIFT, _SHIFT + 1):
            for shift in range(down * _ROW - _SHIFT, down * _ROW + _SHIFT + 1):
                _shifted_costs(first, second, shift, costs, rows)
                _lower(best[pair, 0], costs[_STEP:])
                _lower(best[pair, 1], costs[_STEP - shift :])


def class_distances(poses: Bytes, maps: Bytes, picks: Ints, turns: Ints) -> tuple[Floats, Floats]:
    """The elastic distances from a symbol to some classes, and to each of their examples.

    `picks` (classes, examples) numbers the examples in `maps`, the nearest first and padded with
    −1. `turns` gives the one of the symbol's `poses` to use for each. Each window of the symbol may
    be explained by a different example of a class, since a hand mixes the habits of others. One
    example must be explained as a whole, so that a missing stroke is noticed too.
    """
    real = picks >= 0
    costs = np.full((*picks.shape, 2, _CORE), np.inf, np.float32)
    costs[real] = window_costs(poses[turns[real]], maps[picks[real]])
    forth, back = _norm(costs).transpose(2, 0, 1)
    alike = (turns == turns[:, :1])[..., None]
    mixed = _norm(costs[:, :, 0].min(axis=1, where=alike, initial=np.inf))
    return np.minimum(mixed, forth.min(axis=1)) + back.min(axis=1), forth + back


def _norm(costs: Floats) -> Floats:
    """The windows' root mean square, in which one bad spot outweighs a slight misfit all over."""
    return np.sqrt(costs**2 @ _FALLOFF) * _COST_UNIT
