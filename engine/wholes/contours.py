"""The outline of a framed picture: its size functions, and an elastic distance between two.

An outline is traced after closing the gaps narrower than some width, so that a broken line or a
crack does not send it inside the shape. Its profile gives, at each of its evenly spaced stations,
the distance from the centre and the height above chords of several lengths. None of these
changes when the shape turns, and a mirror only reverses their order.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Doubles, Floats
from ridgefind.engine.descriptors.size_functions import cornerpoints, persistent_vector
from ridgefind.engine.kernels import inlined, kernel
from ridgefind.engine.wholes.frame import RIM, SIDE

Profiles = NDArray[np.int8]  # (..., MEASURES, STATIONS)

# Gaps are closed by two radii, in framed pixels. The small one keeps thin limbs apart, and the
# large one hides cracks.
CLOSINGS = (1, 5)
STATIONS = 32  # More stations follow finer detail, but the cost grows with their square.
MEASURES = 8  # A station has its distance from the centre, and a height for each of _CHORDS.
SIZE_WIDTH = 64  # A size-function vector has 16 numbers for each of four measuring functions.

_POINTS = 256  # An outline is resampled to this many points.
_CHORDS = (4, 8, 16, 32, 48, 64, 96)  # Each chord reaches this many points to either side.
_SIZE_CHORDS = (16, 64)  # The lengths of these chords are measuring functions.
_CHORD_STARTS, _CHORD_ENDS = (
    np.add.outer(np.multiply(way, _SIZE_CHORDS), np.arange(_POINTS)) % _POINTS for way in (-1, 1)
)
_FLAT = 0.0006  # Each point of a chord adds this to the typical height, so noise is not magnified.
_RADIUS_UNITS = 96.0  # The frame's radius is this many profile units.
_HEIGHT_UNITS = 12.0  # A typical height is this many.
_BAND = 4  # One outline may run this many stations ahead of the other.
_SLIP = 24  # Skipping or repeating a station costs this many profile units.
_FAR = 1 << 24
_INK_SHARE = 0.3  # A pixel is inside the shape if it has this share of the darkest one's ink.
_PENS = [cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * r + 1,) * 2) for r in CLOSINGS]


def describe_outlines(picture: Bytes) -> tuple[Profiles, Floats]:
    """A profile for each of CLOSINGS, and the size-function vector of the first outline."""
    mask = (picture > int(_INK_SHARE * picture.max())).view(np.uint8)
    padded = cv2.copyMakeBorder(mask, *(max(CLOSINGS),) * 4, cv2.BORDER_CONSTANT)
    loops = []
    for pen in _PENS:
        closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, pen)
        traces, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        pixels = max(traces, key=len).reshape(-1, 2) if traces else np.zeros((1, 2), np.int32)
        loops.append(_resampled(np.asarray(pixels, np.int32), (len(padded) - 1) / 2))
    profiles = np.rint([_profile(loop) for loop in loops]).clip(-127, 127).astype(np.int8)
    return profiles, _size_vector(loops[0])


@kernel
def _resampled(pixels: NDArray[np.int32], centre: float) -> NDArray[np.complex128]:
    """A loop of pixels, smoothed, as _POINTS evenly spaced x + iy in the frame's radii."""
    count = len(pixels)
    smooth, along = np.zeros(count + 1, np.complex128), np.zeros(count + 1)
    for n in range(count + 1):
        for offset in (0, 1, 1, 2):
            x, y = pixels[(n + offset) % count]
            smooth[n] += complex(x - centre, y - centre) / (4 * (SIDE / 2 - RIM))
        if n:
            along[n] = along[n - 1] + abs(smooth[n] - smooth[n - 1]) + 1e-9
    loop, n = np.empty(_POINTS, np.complex128), 0
    for point in range(_POINTS):
        wanted = point * along[count] / _POINTS
        while along[n + 1] <= wanted:
            n += 1
        share = (wanted - along[n]) / (along[n + 1] - along[n])
        loop[point] = smooth[n] + share * (smooth[n + 1] - smooth[n])
    return loop


@inlined
def _length(offset: complex) -> float:
    return (offset.real * offset.real + offset.imag * offset.imag) ** 0.5


@kernel
def _profile(loop: NDArray[np.complex128]) -> Doubles:
    """Each measure, averaged over a station's points. Heights are relative to their own mean."""
    sums, centre, share = np.zeros((MEASURES, STATIONS)), 0j, STATIONS / _POINTS
    for n in range(_POINTS):
        centre += loop[n] / _POINTS
    for n in range(_POINTS):
        sums[0, int(n * share)] += _length(loop[n] - centre) * share * _RADIUS_UNITS
    for measure, span in enumerate(_CHORDS):
        typical = _FLAT * span
        for n in range(_POINTS):
            back, ahead = loop[n - span] - loop[n], loop[(n + span) % _POINTS] - loop[n]
            height = (back.conjugate() * ahead).imag / (_length(ahead - back) + 1e-6)
            sums[measure + 1, int(n * share)] += height * share
            typical += abs(height) / _POINTS
        for station in range(STATIONS):
            sums[measure + 1, station] *= _HEIGHT_UNITS / typical
    return sums


def _size_vector(loop: NDArray[np.complex128]) -> Floats:
    """The size functions of the distance from the centre, up and down, and of chords' lengths."""
    radii, chords = np.abs(loop), np.abs(loop[_CHORD_STARTS] - loop[_CHORD_ENDS])
    vector = np.empty((4, SIZE_WIDTH // 4), np.float32)
    for values, part in zip(np.array([radii, 2 - radii, *chords], np.float32), vector, strict=True):
        persistent_vector(cornerpoints(values, True), part)
    return vector.ravel()


@inlined
def _best_start(costs: NDArray[np.int32], totals: NDArray[np.int32]) -> int:
    """The shift at which two outlines agree best without any stretching."""
    for j in range(STATIONS):
        totals[j] = 0
    for i in range(STATIONS):
        diagonal = costs[i, i:]
        for j in range(STATIONS):
            totals[j] += diagonal[j]
    start = 0
    for j in range(STATIONS):
        if totals[j] < totals[start]:
            start = j
    return start


@inlined
def _cheapest_path(costs: NDArray[np.int32], start: int, paths: NDArray[np.int32]) -> int:
    """Pair each station of one outline with one of the other, in order, at the least cost."""
    for lead in range(1, 2 * _BAND + 2):
        paths[0, lead] = 0
    for i in range(STATIONS):
        row, before, after = costs[i, (i + start - _BAND) % STATIONS :], paths[i], paths[i + 1]
        for lead in range(2 * _BAND + 1):
            slipped = min(before[lead], before[lead + 2]) + _SLIP
            after[lead + 1] = row[lead] + min(before[lead + 1], slipped)
    least = _FAR
    for lead in range(2 * _BAND + 1):
        least = min(least, paths[STATIONS, lead + 1])
    return least


@inlined
def _reverse_rows(costs: NDArray[np.int32]) -> None:
    for i in range(STATIONS // 2):
        upper, lower = costs[i], costs[STATIONS - 1 - i]
        for j in range(2 * STATIONS):
            upper[j], lower[j] = lower[j], upper[j]


def outline_distances(profile: Profiles, others: Profiles, mirror: bool) -> Floats:
    """The mean difference, in typical heights, between one profile and each of `others`.

    The outlines may start anywhere and stretch a little, as in dynamic time warping.
    """
    distances = np.full(len(others), np.inf, np.float32)
    costs = np.empty((STATIONS + 1, 2 * STATIONS), np.int32)
    paths = np.full((STATIONS + 1, 2 * _BAND + 3), _FAR, np.int32)
    flat = others.reshape(len(others), MEASURES * STATIONS)
    _fill_distances(profile, flat, mirror, costs, paths, distances)
    return distances


@kernel
def _fill_distances(
    profile: Profiles,
    others: Profiles,
    mirror: bool,
    costs: NDArray[np.int32],
    paths: NDArray[np.int32],
    distances: Floats,
) -> None:
    """Each row of `costs` is written twice over, so that a path can wrap. Its last row is spare."""
    totals = costs[STATIONS]
    for n in range(len(others)):
        other = others[n]
        for i in range(STATIONS):
            for j in range(STATIONS):
                cost = np.int16(0)
                for measure in range(MEASURES):
                    gap = np.int16(profile[measure, i] - other[measure * STATIONS + j])
                    cost = np.int16(cost + abs(gap))
                costs[i, j] = costs[i, j + STATIONS] = cost
        for side in range(1 + mirror):
            if side:
                _reverse_rows(costs)
            least = _cheapest_path(costs, _best_start(costs, totals), paths)
            distances[n] = min(distances[n], least / (MEASURES * STATIONS * _HEIGHT_UNITS))
