"""Measuring functions on a symbol, and point selection (Ferri and others 1998, sections 4 and 5).

Each function of a symbol gives a list of size functions, as angular points (n, 2) between 0 and 1.
"""

import functools
from collections.abc import Sequence

import cv2
import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Ink, Ints
from ridgefind.engine.descriptors.size_functions import cornerpoints
from ridgefind.engine.papers.normalise import normalise

CELLS = 32  # A size function is sampled on a grid this wide.
OUTLINE_FUNCTIONS = ("barycentre", "top", "right", "bottom", "left")
INVARIANT_FUNCTIONS = ("near centre", "far from centre", "near hull", "far from hull")
PROFILE_FUNCTIONS = ("0°", "45°", "90°", "135°")

_SIDE = 192  # Symbols are measured at this size. A larger one sees finer wiggles, and more noise.
_TRACE = 0.1  # A pixel counts if this share of it is ink.
_DILATION = 5  # A wider pen joins broken strokes, but fills narrow bays.
_STRIP = 5  # A profile's scanning line is this many pixels wide.
_INSET = 1.3 / CELLS  # This keeps the extremes out of the cells that a test drops.
_SPREAD = (1.0, 3.0)  # A mask's deviation runs from one to the other, away from the diagonal.


def _outlines(ink: Ink) -> tuple[list[Doubles], Doubles]:
    """The outer contours (points, 2) of the dilated symbol, and its barycentre."""
    patch = np.pad(normalise(ink, _SIDE), _DILATION)
    pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_DILATION, _DILATION))
    dilated = cv2.dilate((patch > _TRACE * patch.max()).view(np.uint8), pen)
    contours, _ = cv2.findContours(dilated, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    moments = cv2.moments(dilated)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    return [contour[:, 0].astype(np.float64) for contour in contours], centre


def _on_loops(measures: Sequence[Doubles]) -> Floats:
    """The angular points of a function given on each of several loops."""
    return np.concatenate([cornerpoints(loop.astype(np.float32), True) for loop in measures])


def _distances(outlines: list[Doubles], point: Doubles) -> list[Doubles]:
    """The distance from a point along each outline, over the largest."""
    distances = [np.hypot(*(outline - point).T) for outline in outlines]
    largest = max(loop.max() for loop in distances)
    return [loop / largest for loop in distances]


def outline_size_functions(ink: Ink) -> list[Floats]:
    """The paper's five size functions of the outline, which change when the symbol turns.

    They measure the distance from the barycentre, and from the middles of the bounding box's top,
    right, bottom and left edges.
    """
    outlines, centre = _outlines(ink)
    points = np.concatenate(outlines)
    (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
    x, y = (left + right) / 2, (top + bottom) / 2
    viewpoints = np.array([centre, (x, top), (right, y), (x, bottom), (left, y)])
    return [_on_loops(_distances(outlines, viewpoint)) for viewpoint in viewpoints]


def invariant_size_functions(ink: Ink) -> list[Floats]:
    """Four size functions of the outline that are blind to turning and mirroring.

    They measure the distance from the barycentre and the depth inside the convex hull, each
    upwards and downwards.
    """
    outlines, centre = _outlines(ink)
    inside = np.zeros((_SIDE + 2 * _DILATION,) * 2, np.uint8)
    cv2.fillConvexPoly(inside, cv2.convexHull(np.concatenate(outlines).astype(np.int32)), 1)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE).astype(np.float64)
    depths = [depth[tuple(loop.astype(int).T[::-1])] / depth.max() for loop in outlines]
    return [
        _INSET + (1 - 2 * _INSET) * _on_loops(loops)
        for rising in (_distances(outlines, centre), depths)
        for loops in (rising, [1 - loop for loop in rising])
    ]


def profile_size_functions(ink: Ink) -> list[Floats]:
    """The size functions of the ink's projections in four directions, 45° apart.

    A profile counts the ink in a strip five pixels wide, over its largest count.
    """
    patch = normalise(ink, _SIDE)
    y, x = np.nonzero(patch)
    functions = []
    for lines, pitch in ((y, 1), (x + y, 2**-0.5), (x, 1), (x - y, 2**-0.5)):
        counts = np.bincount(lines - lines.min(), patch[y, x])
        profile = np.convolve(counts, np.ones(round(_STRIP / pitch)))
        functions.append(cornerpoints((profile / profile.max()).astype(np.float32), False))
    return functions


@functools.cache
def _masks() -> Floats:
    """What a point in each cell adds to a matrix: (v, u) by (v, u), both flattened."""
    v, u = np.divmod(np.arange(CELLS**2), CELLS)
    variance = np.interp(v - u, (0, CELLS - 1), np.square(_SPREAD))[:, None]
    masks = np.exp(-((v - v[:, None]) ** 2 + (u - u[:, None]) ** 2) / (2 * variance)) * (v >= u)
    masks[masks < 1e-6] = 0
    kept = v - u > 1  # nearer the diagonal, points are mostly the pixels' noise
    masks[kept] /= masks[kept].sum(axis=1, keepdims=True)
    return (masks * kept[:, None]).astype(np.float32)


def _cells(points: Floats) -> tuple[Ints, Ints]:
    u, v = np.clip((np.reshape(points, (-1, 2)) * CELLS).astype(int), 0, CELLS - 1).T
    return u, v


def training_matrix(functions: Sequence[Floats]) -> Floats:
    """The (32, 32) matrix [v, u] of a class, from one size function of each of its examples.

    Each angular point adds a Gaussian mask that sums to 1, and is wider far from the diagonal.
    """
    u, v = _cells(np.concatenate(functions))
    return _masks()[v * CELLS + u].sum(axis=0).reshape(CELLS, CELLS) / np.float32(len(functions))


def testing_matrix(points: Floats) -> Floats:
    """The same for a symbol to be named, less the points in the first column or the top row."""
    u, v = _cells(points)
    return training_matrix([points[(u > 0) & (v < CELLS - 1)]])


def likelihood(testing: Floats, training: Floats) -> Floats:
    """How well stacks of test matrices (n, 32, 32) fit training matrices: (n, n'), from 0 to 1.

    With p the sum of the smaller entries, it is p / (Σ test + Σ training − p). Two empty matrices
    fit perfectly.
    """
    from scipy.spatial.distance import cdist  # slow to import, and only this comparison needs it

    tests, classes = (np.reshape(stack, (-1, stack[0].size)) for stack in (testing, training))
    apart = cdist(tests, classes, "cityblock")
    union = (tests.sum(axis=1)[:, None] + classes.sum(axis=1) + apart) / 2
    return np.clip(1 - apart / np.maximum(union, 1e-9), 0, 1).astype(np.float32)
