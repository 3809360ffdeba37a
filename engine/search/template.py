"""An example as the kernels see it: points and maps in a frame of its own.

The frame is an upright image with the symbol's body in the middle and a margin all round. Points
are given from its centre. A pose maps them onto a sheet.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Flags, Floats, Ink
from ridgefind.engine.errors import ExampleError
from ridgefind.engine.kernels import inlined, kernel
from ridgefind.engine.regions.strokes import END, strokes_of
from ridgefind.engine.search.anatomy import _PLAIN, Anatomy, resampled
from ridgefind.engine.search.leads import Lead, in_line

# Columns of `Template.edges`.
X, Y, NX, NY, WEIGHT, GAP, INNER, PART = range(8)

PATCH = 32  # pixels along the side of the patch that is rescored

_GOLDEN = (5**0.5 - 1) / 2
_PEN_STEPS = np.array([-0.25, -0.12, 0, 0.15, 0.3, 0.5, 0.75, 1.0])  # edge offsets, in pens
_PEN = 2.4  # pixels of the frame: finer costs time, and coarser blurs small parts together
_SIZES = (32.0, 128.0)  # the body's longer side, in pixels of the frame
_MARGIN = 0.45  # of the body's mean side: how far away other ink can still be part of a symbol
_LEAST_PIXELS = (12, 7, 4)  # across an instance's longer side, shorter side and usual cell
_EDGES, _SPOTS, _BLANKS = 360, 24, 14  # how many points of each kind, at most
# The rest are shares of the body's size.
_LEAD_NEEDED = 0.2  # this much of a lead must be there...
_LEAD_WEIGHT = 0.12  # ...and beyond it, a lead counts for this little
_NEAR = 0.12  # ink this near the body counts against it at half weight
_FAR_WEIGHT = 0.12
_PATCH_REACH = 0.78  # the patch's disc holds the body's corners and a little more
_THROUGH_WEIGHT = 0.3  # a line from lead to lead may be the wire, drawn under the symbol
_OVERSHOOT = 0.16  # a stroke that ends freely must not run on by this much


class Template(NamedTuple):
    """Lengths are in pixels of the frame."""

    size: float  # the body's longer side
    span: float  # how far from its centre a pose is fitted
    grain: float  # one pixel of the example
    pen: float
    edges: Floats  # outline points: place, outward normal, weight, width of paper ahead, whether
    # that paper is inside the body, and its part: a detail from 1, or -1 for a lead
    fitted: Floats  # the rows of `edges` that steer a pose
    spacing: float  # between outline points
    fills: Floats  # points deep in solid ink: place, depth and the stroke length that each is worth
    spots: Floats  # a few points on ink, spread out
    letter_miss: float  # how much it counts against a pose that a spot lies on lettering
    blanks: Floats  # a few points well clear of it
    distance: Floats  # map: to the nearest ink, negative within it; leads run on to the frame's edge
    outside: Floats  # map: distance from the body's convex hull
    extra_weight: Floats  # map: how much ink there that the example lacks counts against a hit
    ink_weight: Floats  # map: how much the example's own ink counts
    hull: Floats  # of all that a hit's box encloses
    to_patch: Floats  # where each pixel of the frame lies in the rescored patch
    patches: Floats  # the template's own patch, in each of several pens


class Framed(NamedTuple):
    """A template, with the pictures that its regions are found in."""

    template: Template
    cores: tuple[Ink, Ink, Ink]  # with its leads as drawn, run on, and run through the body too
    details: Ink
    zoom: float  # pixels of these pictures to one of the frame
    pen: float  # in pixels of the pictures
    least_scale: float  # below this, an instance has too few pixels to show the symbol's shape
    half: Doubles  # the body's half width and height, in pixels of the frame
    to_example: Doubles  # 2 × 2, from the frame's axes to the example's pixels


def frame(anatomy: Anatomy) -> Framed:
    """Lay an example out in its frame."""
    body = _body(anatomy)
    left, top, width, height = cv2.boundingRect(body | anatomy.details)
    size = max(width, height)
    if max(cv2.boundingRect(body)[2:]) < 2.5 * anatomy.pen:
        raise ExampleError(_PLAIN)
    zoom = size / float(np.clip(size * _PEN / anatomy.pen, *_SIZES))
    margin = _MARGIN * (width + height) / 2 + anatomy.pen
    shape = [2 * round((side / 2 + margin) / zoom) for side in (height, width)]
    canvas = (round(shape[1] * zoom), round(shape[0] * zoom))
    shift = np.round(np.divide(canvas, 2) - (left + width / 2, top + height / 2))
    matrix = np.column_stack([np.eye(2), shift])
    core, body, details, text, shade = (
        resampled(image, matrix, canvas)
        for image in (anatomy.core, body, anatomy.details, anatomy.text, anatomy.shade)
    )
    wired, through = core.copy(), np.zeros_like(core)
    for lead in anatomy.leads:
        wired[_along(lead, shift, lead.length - 1, sum(canvas), lead.width)] = 1
        for other in anatomy.leads:
            if in_line(lead, other, anatomy.pen):
                through[_along(lead, shift, (other.base - lead.base) @ lead.outward, 0, lead.width)] = 1

    hull = np.zeros_like(core)
    through &= cv2.fillPoly(hull.copy(), cv2.findContours(core, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], (1,))
    cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(body)), (1,))
    outside, to_ink = _distance(hull), _distance(wired | details)
    distance = np.where(wired | details, 0.5 - _distance(1 - (wired | details)), to_ink - 0.5)
    on_lead = _distance(wired & ~body) <= to_ink + 0.01
    beyond = (outside / (_LEAD_NEEDED * size) - 0.5).clip(0, 1)
    ink_weight = np.where(on_lead, 1 - (1 - _LEAD_WEIGHT) * beyond, 1)
    extra_weight = _FAR_WEIGHT + (1 - _FAR_WEIGHT) / (1 + (outside / (_NEAR * size)) ** 2)
    extra_weight[_distance(_free_ends(body, wired, anatomy.pen)) < _OVERSHOOT * size] = 2.0
    extra_weight *= np.where(on_lead, 1 - 0.7 * beyond, 1)
    extra_weight[_distance(shade) <= anatomy.pen / 2] = 0
    extra_weight[_distance(through) <= anatomy.pen] *= _THROUGH_WEIGHT
    near_text = (_distance(text) < 2 * anatomy.pen) | (_distance(details) < 1.5 * anatomy.pen) & (outside > 0)
    extra_weight[near_text] *= 0.25
    ink_weight[(_distance(details) <= to_ink) & (outside > 0)] = 0.3
    ink_weight[_distance(core | details) > 1.5 * anatomy.pen + 0.05 * size] *= 0.01

    centre = np.divide(canvas, 2)
    edges, spacing = _edges(core, details, shade, ink_weight, on_lead & (outside > anatomy.pen / 2), outside, size)
    edges[:, :2] = (edges[:, :2] - centre) / zoom
    edges[:, GAP] /= zoom
    edges = edges[np.argsort(np.arange(len(edges)) * _GOLDEN % 1)]  # any first few are spread out
    steering = edges[(edges[:, PART] <= 0) & (edges[:, WEIGHT] > _LEAD_WEIGHT * 1.5)]
    clear = (outside == 0) & (extra_weight >= 1) & (distance > 0.1 * size + anatomy.pen / 2)

    def in_frame(picture: Floats) -> Floats:
        return cv2.resize(picture.astype(np.float32), shape[::-1], interpolation=cv2.INTER_LINEAR)

    def placed(points: Doubles) -> Floats:
        return ((points - centre) / zoom).astype(np.float32)

    reach = _PATCH_REACH * np.maximum([width, height], size / 2.5) / zoom
    to_patch = (np.indices(shape).reshape(2, -1)[::-1].T + 0.5 - np.divide(shape[::-1], 2)) / reach
    to_patch = np.ascontiguousarray(to_patch * (PATCH / 2) + (PATCH - 1) / 2, np.float32)
    boxed = cv2.convexHull(cv2.findNonZero(anatomy.core | anatomy.details)).reshape(-1, 2)
    template = Template(
        size=size / zoom,
        span=float(np.hypot(*(steering[:, :2].T)).max() + 0.2 * size / zoom),
        grain=anatomy.zoom / zoom,
        pen=anatomy.pen / zoom,
        edges=edges,
        fitted=steering,
        spacing=spacing / zoom,
        fills=_fills(in_frame(distance / zoom), in_frame(ink_weight), size / zoom, anatomy.pen / zoom),
        spots=placed(_spread((distance < -min(0.25 * anatomy.pen, 0.9)) & (core > 0) & (ink_weight > 0.6), _SPOTS)),
        letter_miss=0.1 if cv2.connectedComponents(core)[0] > 2 else 0.6,
        blanks=placed(_spread(clear, _BLANKS)),
        distance=in_frame(distance / zoom),
        outside=in_frame(outside / zoom),
        extra_weight=in_frame(extra_weight),
        ink_weight=in_frame(ink_weight),
        hull=placed(boxed + shift + 0.5),
        to_patch=to_patch,
        patches=_patches(in_frame(distance / zoom).ravel(), in_frame(ink_weight).ravel(), to_patch, anatomy.pen / zoom),
    )
    cell = np.median(np.append(edges[edges[:, INNER] > 0, GAP] * zoom, size)) + anatomy.pen
    least = min(max(np.divide(_LEAST_PIXELS, (size, min(width, height), cell))), 0.75 / anatomy.zoom)
    return Framed(template, (core, wired, wired | through), details, zoom, anatomy.pen, least * zoom, np.divide([width, height], 2 * zoom), anatomy.to_example[:, :2] * zoom)


def _distance(ink: Ink) -> Floats:
    """To the nearest ink; very large if there is none."""
    if not ink.any():
        return np.full(ink.shape, 1e6, np.float32)
    return cv2.distanceTransform((ink == 0).view(np.uint8), cv2.DIST_L2, 5)


def _along(lead: Lead, shift: Doubles, start: float, stop: float, width: float) -> tuple[slice, slice]:
    """The pixels of a strip on a lead's axis, between two distances from its base."""
    ends = lead.base + shift + np.outer([start, stop], lead.outward)
    across = abs(lead.outward[::-1]) * width / 2
    (x0, y0), (x1, y1) = np.round([ends.min(0) - across, ends.max(0) + across]).clip(0).astype(int)
    return slice(y0, y1), slice(x0, x1)


def _body(anatomy: Anatomy) -> Ink:
    """The core, with its leads cut back to their bases."""
    body = anatomy.core.copy()
    for lead in anatomy.leads:
        width = lead.width + 1.2 * anatomy.pen
        body[_along(lead, np.zeros(2), anatomy.pen / 2, lead.length + 2, width)] = 0
    return body


def _free_ends(body: Ink, wired: Ink, pen: float) -> Ink:
    """The tips of the body's strokes that end in paper."""
    lines, corners = strokes_of(wired)
    long = lines[np.hypot(*(lines[:, :2] - lines[:, 2:]).T) > 2 * pen].reshape(-1, 2)
    tips, ends = np.zeros_like(body), corners[corners[:, 2] == END, :2]
    x, y = ends[(ends[:, None] == long).all(axis=2).any(axis=1)].astype(int).T
    tips[y, x] = body[y, x]
    return tips


def _edges(
    core: Ink, details: Ink, shade: Ink, weight: Floats, on_lead: Flags, outside: Floats, size: float
) -> tuple[Floats, float]:
    """Evenly spaced outline points, in the columns of `Template.edges`, and their spacing."""
    ink = core | details
    outline = np.concatenate(cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]).reshape(-1, 2)
    spacing = max(size / 36, len(outline) / _EDGES, 1)
    x, y = outline[np.arange(0, len(outline) - 0.5, spacing).astype(int)].T
    smooth = cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 1.1)
    normals = -np.column_stack([cv2.Sobel(smooth, -1, 1, 0)[y, x], cv2.Sobel(smooth, -1, 0, 1)[y, x]])
    strength = np.hypot(*normals.T)
    x, y, normals = (each[strength > 0.3] for each in (x, y, normals / (strength[:, None] + 1e-9)))
    points = np.column_stack([x, y]) + 0.5 + 0.5 * normals * abs(normals).max(axis=1, keepdims=True)
    steps = np.arange(1.0, 0.4 * size)
    ahead = (points[:, None] + steps[:, None] * normals[:, None]).astype(int)
    ahead = ahead.clip(0, np.subtract(ink.shape[::-1], 1))
    blocked = (ink | shade)[ahead[..., 1], ahead[..., 0]]
    gaps = np.where(blocked.any(axis=1), steps[blocked.argmax(axis=1)], size)
    probe = ahead[:, min(3, len(steps) - 1)]
    inner = outside[probe[:, 1], probe[:, 0]] == 0
    labels: Bytes = cv2.connectedComponents(details)[1]
    columns = [points, normals, weight[y, x], gaps, inner, np.where(on_lead[y, x], -1, labels[y, x])]
    return np.column_stack(columns).astype(np.float32), spacing


@inlined
def add_to_patch(patch: Floats, to_patch: Floats, pixel: int, weight: float) -> None:
    """Spread a pixel of the frame over the patch, which is stretched to fit the body."""
    x, y = to_patch[pixel, 0], to_patch[pixel, 1]
    if 0 <= min(x, y) and max(x, y) < PATCH - 1:
        column, row = int(x), int(y)
        x, y = x - column, y - row
        patch[row, column] += weight * (1 - x) * (1 - y)
        patch[row, column + 1] += weight * x * (1 - y)
        patch[row + 1, column] += weight * (1 - x) * y
        patch[row + 1, column + 1] += weight * x * y


@inlined
def pen_step(offset: float) -> int:
    """Which of the template's patches has its edges nearest to this many pens farther out."""
    step = 0
    while step + 1 < len(_PEN_STEPS) and 2 * offset > _PEN_STEPS[step] + _PEN_STEPS[step + 1]:
        step += 1
    return step


@kernel
def _patches(distance: Floats, weight: Floats, to_patch: Floats, pen: float) -> Floats:
    patches = np.zeros((len(_PEN_STEPS), PATCH, PATCH), np.float32)
    for step in range(len(_PEN_STEPS)):
        edge = _PEN_STEPS[step] * pen + 0.5
        for pixel in range(len(distance)):
            if distance[pixel] < edge:
                add_to_patch(patches[step], to_patch, pixel, weight[pixel] * min(edge - distance[pixel], 1.0))
    return patches


def _fills(distance: Floats, weight: Floats, size: float, pen: float) -> Floats:
    step = max(round(size / 24), 1)
    y, x = np.multiply(np.nonzero(distance[::step, ::step] < -0.8 * pen), step)
    places = np.column_stack([x, y]) + 0.5 - np.divide(distance.shape[::-1], 2)
    worth = weight[y, x] * step**2 / (pen * size)
    return np.column_stack([places, -distance[y, x], worth]).astype(np.float32)


def _spread(allowed: np.ndarray, count: int) -> Doubles:
    """Up to `count` of the allowed pixels, each as far as can be from those before it."""
    y, x = np.nonzero(allowed)
    points = (x + 0.5 + 1j * (y + 0.5))[:: 1 + len(x) // 600]
    chosen, apart = [], abs(points - points.mean()) if len(points) else np.zeros(0)
    for _ in range(min(count, len(points))):
        chosen.append(points[apart.argmax()])
        apart = np.minimum(apart if len(chosen) > 1 else np.inf, abs(points - chosen[-1]))
    return np.column_stack([np.real(chosen), np.imag(chosen)])
