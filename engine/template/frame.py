"""An example as the kernels see it: points and maps in a frame of its own.

The frame is an upright image with the symbol's body in the middle and a margin all round. Points
are given from its centre. A pose maps them onto a sheet.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Floats
from ridgefind.engine.template.anatomy import Anatomy
from ridgefind.engine.template.layout import LEAD_WEIGHT, Layout, lay_out
from ridgefind.engine.template.patch import patch_places, patches_by_pen

# Columns of `Template.edges`: a point of the outline, its outward normal, its weight, the width of
# the paper ahead of it, whether that paper is inside the body, and what it is the edge of.
X, Y, NX, NY, WEIGHT, GAP, INNER, PART = range(8)
BODY, LEAD, DETAIL = range(3)

_EDGES, _SPOTS, _BLANKS = 300, 24, 14  # how many points of each kind, at most
_EDGES_ALONG, _FILLS_ALONG = 32, 24  # and how many along the body's longer side
_LEAST_PIXELS = (12, 7, 4)  # across an instance's longer side, shorter side and usual cell
_BLANK = 0.1  # of the size: how far from ink a point must be, to be paper in every instance
_LETTER_MISSES = (0.6, 0.1)  # of one part and of several, of which a sheet may take some for text
_SYMMETRIC = 0.3  # pens: how far an edge may be from its mirror image
_GOLDEN = (5**0.5 - 1) / 2


class Template(NamedTuple):
    """Lengths are in pixels of the frame."""

    size: float  # the body's longer side
    span: float  # how far from its centre a pose is fitted
    grain: float  # one pixel of the example
    pen: float
    symmetries: int  # bits: it is the same mirrored across, mirrored down, and turned half round
    detailed: bool  # whether it has details
    edges: Floats  # any first few of them are spread all over
    fitted: Floats  # the rows of `edges` that steer a pose
    slopes: Floats  # how far each unknown of a pose moves each of those; see `_slopes`
    spacing: float  # between edge points
    fills: Floats  # points deep in solid ink: place, depth, and the stroke that each is worth
    spots: Floats  # a few points on ink, spread out
    blanks: Floats  # a few points well clear of it
    letter_miss: float  # how much it counts against a pose that a spot lies on lettering
    distance: Floats  # this and the next three are the layout's maps
    outside: Floats
    extra_weight: Floats
    ink_weight: Floats
    to_patch: Floats  # where each pixel of the frame lies in the rescored patch
    patches: Floats  # the template's own patch, in each of several pens


class Framed(NamedTuple):
    """A template, and what only Python needs to know of it."""

    template: Template
    layout: Layout
    hull: Doubles  # of all that a hit's box encloses
    least_scale: float  # below this, an instance has too few pixels to show the symbol's shape
    upright: float  # the turn from the frame to the example, in radians


def frame(anatomy: Anatomy) -> Framed:
    """Lay an example out in its frame."""
    layout, shift = lay_out(anatomy)
    zoom, centre = layout.zoom, np.divide(layout.core.shape[::-1], 2)
    size, pen, grain = layout.size / zoom, layout.pen / zoom, anatomy.zoom / zoom
    distance, outside, extra_weight, ink_weight = (
        np.asarray(cv2.resize(each.astype(np.float32), layout.shape[::-1]), np.float32)
        for each in (
            layout.distance / zoom,
            layout.outside / zoom,
            layout.extra_weight,
            layout.ink_weight,
        )
    )
    edges, spacing = _edges(layout)
    symmetries = _symmetries(edges, layout)
    x, y = (
        (edges[:, :2] + 2 * edges[:, NX : NY + 1]).astype(int).clip(0, 2 * centre.astype(int) - 1).T
    )
    shaded = layout.shade[y, x] > 0  # such an edge is lost where the shade is copied as black
    edges[:, :2] = (edges[:, :2] - centre) / zoom
    edges[:, GAP] /= zoom
    fitted = edges[
        (edges[:, PART] != DETAIL)
        & (edges[:, WEIGHT] > 1.5 * LEAD_WEIGHT)
        & (~shaded | shaded.all())
    ]
    inked = (
        (layout.distance < -min(0.25 * layout.pen, 0.9))
        & (layout.core > 0)
        & (layout.ink_weight > 0.6)
    )
    clear = (
        (layout.outside == 0)
        & (layout.extra_weight >= 1)
        & (layout.distance > _BLANK * layout.size + layout.pen / 2)
    )
    spots, blanks = (
        ((_spread(*each) - centre) / zoom).astype(np.float32)
        for each in ((inked, _SPOTS), (clear, _BLANKS))
    )
    to_patch = patch_places(layout.shape, layout.half / zoom)
    template = Template(
        size=size,
        span=float(np.hypot(*fitted[:, :2].T).max(initial=0) + 0.2 * size),
        grain=grain,
        pen=pen,
        symmetries=symmetries,
        detailed=bool(layout.details.any()),
        edges=edges,
        fitted=fitted,
        slopes=_slopes(fitted, size),
        spacing=spacing / zoom,
        fills=_fills(distance, ink_weight, size, pen),
        spots=spots,
        blanks=blanks,
        letter_miss=_LETTER_MISSES[cv2.connectedComponents(layout.core)[0] > 2],
        distance=distance,
        outside=outside,
        extra_weight=extra_weight,
        ink_weight=ink_weight,
        to_patch=to_patch,
        patches=patches_by_pen(distance.ravel(), ink_weight.ravel(), to_patch, pen),
    )
    hull = cv2.convexHull(cv2.findNonZero(anatomy.core | anatomy.details)).reshape(-1, 2)
    cell = np.median(np.append(edges[edges[:, INNER] > 0, GAP], size)) + pen
    least = min(
        max(np.divide(_LEAST_PIXELS, (size, 2 * layout.half.min() / zoom, cell))), 0.75 / grain
    )
    upright = float(np.arctan2(-anatomy.to_example[1, 0], anatomy.to_example[0, 0]))
    return Framed(template, layout, (hull + shift + 0.5 - centre) / zoom, least, upright)


def _edges(layout: Layout) -> tuple[Floats, float]:
    """Evenly spaced points of the outline, in the layout's pixels, and their spacing."""
    ink, size = layout.core | layout.details, layout.size
    outline = np.concatenate(cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0])
    spacing = max(size / _EDGES_ALONG, len(outline) / _EDGES, 1)
    x, y = outline[np.arange(0, len(outline) - 0.5, spacing).astype(int), 0].T
    smooth = cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 1.1)
    slopes = np.column_stack([cv2.Sobel(smooth, -1, 1, 0)[y, x], cv2.Sobel(smooth, -1, 0, 1)[y, x]])
    strength = np.hypot(*slopes.T)
    clear = strength > min(0.3, strength.max() / 2)  # the middle of a hairline faces neither way
    x, y, normals = x[clear], y[clear], -slopes[clear] / strength[clear, None]
    points = np.column_stack([x, y]) + 0.5 + 0.5 * normals * abs(normals).max(axis=1, keepdims=True)
    steps = np.arange(1.0, max(0.4 * size, 5))
    ahead = (points[:, None] + steps[:, None] * normals[:, None]).astype(int)
    columns, rows = ahead.clip(0, np.subtract(ink.shape[::-1], 1)).transpose(2, 0, 1)
    blocked = (ink | layout.shade)[rows, columns]
    gaps = np.where(blocked.any(axis=1), steps[blocked.argmax(axis=1)], size)
    inner = layout.outside[rows[:, 3], columns[:, 3]] == 0
    on_lead = layout.on_lead[y, x] & (layout.outside[y, x] > layout.pen / 2)
    parts = np.where(layout.details[y, x], DETAIL, np.where(on_lead, LEAD, BODY))
    edges = np.column_stack([points, normals, layout.ink_weight[y, x], gaps, inner, parts])
    return edges[np.argsort(np.arange(len(edges)) * _GOLDEN % 1)].astype(np.float32), spacing


def _slopes(edges: Floats, size: float) -> Floats:
    """A row for each of a pose's two shifts, its turn, its two scales and its pen.

    Each is measured by the distance that it moves the template's rim, and moves an edge along its
    normal by the slope times that.
    """
    (u, v), nx, ny = 2 * edges[:, :2].T / size, edges[:, NX], edges[:, NY]
    return np.array([nx, ny, nx * v - ny * u, nx * u, ny * v, np.ones_like(u)], np.float32)


def _symmetries(edges: Floats, layout: Layout) -> int:
    x, y = edges[:, :2].astype(int).clip(0, np.subtract(layout.core.shape[::-1], 1)).T
    images = layout.distance[y, ~x], layout.distance[~y, x], layout.distance[~y, ~x]
    slack = 1 + _SYMMETRIC * layout.pen
    return sum(bool((abs(each) < slack).all()) << bit for bit, each in enumerate(images))


def _fills(distance: Floats, weight: Floats, size: float, pen: float) -> Floats:
    step = max(round(size / _FILLS_ALONG), 1)
    y, x = np.multiply(np.nonzero(distance[::step, ::step] < -0.8 * pen), step)
    places = np.column_stack([x, y]) + 0.5 - np.divide(distance.shape[::-1], 2)
    worth = weight[y, x] * step**2 / (pen * size)
    return np.column_stack([places, -distance[y, x], worth]).astype(np.float32)


def _spread(allowed: Flags, count: int) -> Doubles:
    """Up to `count` of the allowed pixels, each as far as can be from those before it."""
    y, x = np.nonzero(allowed)
    points = (x + 0.5 + 1j * (y + 0.5))[:: 1 + len(x) // 600]
    chosen = np.empty(min(count, len(points)), complex)
    apart = abs(points - points.sum() / max(len(points), 1))
    for n in range(len(chosen)):
        chosen[n] = points[apart.argmax()]
        apart = np.minimum(apart if n else np.inf, abs(points - chosen[n]))
    return np.column_stack([chosen.real, chosen.imag])
