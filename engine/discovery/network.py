"""The centre lines of some ink, with what tells a symbol's strokes from wires and walls."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ridgefind.engine.arrays import Bytes, Doubles, Flags, Ints
from ridgefind.engine.regions import runs as rle
from ridgefind.engine.regions.skeleton import thin
from ridgefind.engine.regions.strokes import trace
from ridgefind.engine.text.lines import chains

Points = NDArray[np.complex128]

WIDEST_GAP = 15.0  # pixels between two strokes of one symbol

_BARS = (0, 40, 130)  # pixels: the longest bar with no free end, with one, and with two
_SAMPLE_STEP = 5.0  # pixels between the points at which gaps are measured
_JOINT = 6.0  # pixels; thinning bends a line for about so far on each side of a crossing
_IN_LINE, _SQUARE = np.radians(6), np.radians(7)
_AT_A_JOINT, _ACROSS_A_GAP = 7, 14  # neighbours that are looked at, which bounds the cost of hatch
_MOST_STROKES = 300_000  # more are a photograph or a halftone, which has no symbols


class Network(NamedTuple):
    """Straight strokes. Points are complex, x + iy, in pixels of the sheet."""

    ends: Points  # (strokes, 2)
    pixels: Ints  # a pixel of each stroke, in the flattened canvas
    runs: Doubles  # the length of the straight line that each stroke is a piece of
    square: Flags  # whether that line is level or upright
    bar: Flags  # whether it is short and ends in paper, as a capacitor's plate does
    faces: Doubles  # the size of the smaller closed area beside each stroke
    pairs: Ints  # (2, pairs): strokes within `WIDEST_GAP` of each other...
    gaps: Doubles  # ...and how far apart they are
    zoom: float  # `runs`, `faces` and `gaps` are as at 300 dpi, where a pixel is so many of these


def network_of(canvas: Bytes, pixels: Ints, zoom: float) -> Network | None:
    """Thin the listed ink pixels of a canvas in place, and trace them. None if it has no use.

    `zoom` is the sheet's pixels to one at 300 dpi, in which lengths are given.
    """
    strokes = trace(canvas, thin(canvas, pixels))
    ends = (strokes.lines - rle.BORDER).view(np.complex128)
    kept = ends[:, 0] != ends[:, 1]
    ends = ends[kept]
    if not 0 < len(ends) <= _MOST_STROKES:
        return None
    tips = KDTree(_rows(ends), balanced_tree=False)
    runs, square, free_ends = _straight_lines(ends, tips)
    bar = runs <= zoom * np.array(_BARS)[free_ends.clip(max=2)]
    faces = _faces(canvas, ends)
    pairs, gaps = _gaps(ends, tips, zoom)
    plates = _facing_plates(ends, np.flatnonzero(bar & (free_ends >= 2)), runs)
    pairs, gaps = np.hstack([pairs, plates]), np.append(gaps, [WIDEST_GAP] * plates.shape[1])
    return Network(
        ends, strokes.line_pixels[kept], runs / zoom, square, bar, faces / zoom, pairs, gaps, zoom
    )


def _rows(points: Points) -> Doubles:
    return np.ascontiguousarray(points).view(np.float64).reshape(-1, 2)


def _nearest(tree: KDTree, points: Doubles, reach: float, most: int) -> tuple[Ints, Ints, Doubles]:
    """Each point with each of its few nearest in a tree, and their distances."""
    distances, found = tree.query(points, most, distance_upper_bound=reach)
    near = np.isfinite(distances)
    return np.nonzero(near)[0], found[near], distances[near]


def _straight_lines(ends: Points, tips: KDTree) -> tuple[Doubles, Flags, Ints]:
    """Join the strokes that go straight on from each other, into lines.

    For each stroke it gives its line's length, whether that is square, and its number of free ends.
    """
    spans = ends[:, 1] - ends[:, 0]
    outward, places = np.column_stack([-spans, spans]).ravel(), ends.ravel()
    one, other, _ = _nearest(tips, tips.data, _JOINT, _AT_A_JOINT)
    one, other = one[one // 2 < other // 2], other[one // 2 < other // 2]
    shorter = np.minimum(abs(outward[one]), abs(outward[other]))
    step = (places[other] - places[one]) / outward[one] * abs(outward[one])
    straight = abs(np.angle(-outward[one] / outward[other])) < _IN_LINE + 0.5 / shorter
    straight &= (abs(step.imag) < 2) & (step.real > -2)
    lines = chains(np.column_stack([one, other])[straight] // 2, len(ends))
    lengths = np.bincount(lines, abs(spans))
    doubled = spans**2 / abs(spans)
    heading = np.bincount(lines, doubled.real) + 1j * np.bincount(lines, doubled.imag)
    square = abs(np.angle(heading**2)) / 4 < _SQUARE
    bent = abs(heading) < 0.97 * lengths  # a wide arc, whose chords each turn only a little
    touching = abs(step) < 2.5
    loose = np.ones(len(places), bool)
    loose[one[touching | straight]] = loose[other[touching | straight]] = False
    free = np.bincount(np.repeat(lines, 2), loose).astype(np.int64)
    runs = np.where(bent[lines], abs(spans), lengths[lines])
    return runs, (square & ~bent)[lines], free[lines]


def _faces(skeleton: Bytes, ends: Points) -> Doubles:
    """The length of the smaller of the two areas of paper on either side of each stroke."""
    paper = rle.paper_runs(rle.ink_runs(skeleton), *skeleton.shape)
    faces = rle.connect(paper, 0)
    _, _, _, xx, xy, yy = rle.moments(paper, faces).T
    sizes = np.sqrt(12 * ((xx + yy) / 2 + np.hypot((xx - yy) / 2, xy)))
    sizes[0] = np.inf  # the paper outside
    spans = ends[:, 1] - ends[:, 0]
    sides = ends.mean(axis=1) + rle.BORDER * (1 + 1j) + np.outer((2.2j, -2.2j), spans / abs(spans))
    starts = paper[:, 0].astype(np.int64) * skeleton.shape[1] + paper[:, 1]
    places = sides.imag.astype(np.int64) * skeleton.shape[1] + sides.real.astype(np.int64)
    return sizes[faces[np.searchsorted(starts, places, "right").clip(1) - 1]].min(axis=0)


def _gaps(ends: Points, tips: KDTree, zoom: float) -> tuple[Ints, Doubles]:
    """Pairs of near strokes. Two that do not cross are nearest at an end of one of them."""
    spans = ends[:, 1] - ends[:, 0]
    counts = (abs(spans) // _SAMPLE_STEP).astype(np.int64) + 2
    owners = np.repeat(np.arange(len(ends)), counts)
    shares = (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]) / (counts[owners] - 1)
    samples = KDTree(_rows(ends[owners, 0] + shares * spans[owners]), balanced_tree=False)
    tip, sample, gaps = _nearest(samples, tips.data, WIDEST_GAP * zoom, _ACROSS_A_GAP)
    one, other = tip // 2, owners[sample]
    keys = np.minimum(one, other) * len(ends) + np.maximum(one, other)
    # With the gap in the lowest digits, one sort puts each pair's least gap first.
    keys, tenths = np.divmod(
        np.sort((keys * 256 + (10 * gaps / zoom).astype(int))[one != other]), 256
    )
    first = np.diff(keys, prepend=-1) != 0
    return np.array(np.divmod(keys[first], len(ends))), tenths[first] / 10


def _facing_plates(ends: Points, bars: Ints, runs: Doubles) -> Ints:
    """Pairs of parallel bars that belong together, since they are closer than half their length."""
    tips = KDTree(_rows(ends[bars]))
    one, other, gaps = _nearest(tips, tips.data, _BARS[2] / 2, 4)
    one, other = bars[one // 2], bars[other // 2]
    turn = (ends[one, 1] - ends[one, 0]) / (ends[other, 1] - ends[other, 0])
    facing = (gaps < np.minimum(runs[one], runs[other]) / 2) & (abs(np.angle(turn**2)) < 0.3)
    return np.array([one[facing], other[facing]])
