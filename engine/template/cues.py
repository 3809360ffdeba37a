"""The evidence that tells a symbol from its surroundings, point by point.

A wall, a conduit or a wire runs on past the box, and a tag stands in a row of letters. The symbol
has loops, lies in the middle, is often symmetric, and has a pen of its own. A fitted model weighs
these cues; nothing here decides.
"""

import cv2
import numpy as np

from ridgefind.engine.arrays import Flags, Floats, Ints
from ridgefind.engine.template.tracing import Points, Tracing

_FAR = 9.0  # stands for "never", in spans or radians


def point_cues(tracing: Tracing, points: Points) -> dict[str, Floats]:
    """Each cue by name. Lengths are in spans, the geometric mean of the sides of the ink's box."""
    left, top, width, height = cv2.boundingRect(tracing.ink)
    span, middle = np.sqrt(width * height), complex(left + width / 2, top + height / 2)
    off_centre = points.places - middle
    ends = line_ends(tracing, points)
    inset = np.sort(to_border(tracing, ends), axis=1)
    to_hull = np.sort(_at(_hull_depths(tracing), ends), axis=1) / span
    areas = tracing.contours.areas[tracing.contours.polygons[points.edges]]
    mirrored = middle + np.column_stack([off_centre.conj(), -off_centre.conj(), -off_centre])
    unmatched = np.sort(_at(_distances(tracing.ink), mirrored), axis=1) / span
    depths = cv2.dilate(_distances(1 - tracing.ink), np.ones((7, 7), np.uint8))
    thickness = _at(depths, points.places)
    cues = {
        "line's nearer end to border": inset[:, 0].clip(max=12),
        "line's farther end to border": inset[:, 1].clip(max=12),
        "line's nearer end to hull": to_hull[:, 0],
        "line's farther end to hull": to_hull[:, 1],
        "line's length": abs(ends[:, 1] - ends[:, 0]) / span,
        "to line's end": abs(ends - points.places[:, None]).min(axis=1) / span,
        "to border": to_border(tracing, points.places) / span,
        "off centre": abs(off_centre) / span,
        "off centre along a side": 2
        * np.maximum(abs(off_centre.real) / width, abs(off_centre.imag) / height),
        "line's offset from centre": abs((off_centre / points.directions).imag) / span,
        "hole": (-areas).clip(0) / span**2,
        "to a hole": _to_nearest(tracing, points, areas < -0.004 * span**2) / span,
        "least asymmetry": unmatched[:, 0],
        "most asymmetry": unmatched[:, 2],
        "thickness": thickness / np.median(thickness),
        "all ink": tracing.contours.lengths.sum() / span,
        "all cuts": tracing.contours.lengths[tracing.cuts].sum() / span,
    }
    cues |= _contour_cues(tracing, points.edges, span) | _part_cues(tracing, points, middle, span)
    cues |= _pen_cues(tracing, points, inset.clip(max=4).sum(axis=1) * cues["to border"])
    return {name: np.broadcast_to(np.float32(cue), len(points.edges)) for name, cue in cues.items()}


def line_ends(tracing: Tracing, points: Points) -> np.ndarray:
    """The two ends (n, 2) of the straight or gently curved line that each point lies on."""
    middles = tracing.contours.lines.view(np.complex64).mean(axis=1)[points.edges, None]
    return middles + points.directions[:, None] * tracing.contours.reaches[points.edges] * (-1, 1)


def _contour_cues(tracing: Tracing, edges: Ints, span: float) -> dict[str, Floats]:
    """How far, and through how many turns, a contour goes each way before the border cuts it."""
    contours, cuts = tracing.contours, np.flatnonzero(tracing.cuts)
    ends = contours.lines.view(np.complex64)
    spans = ends[:, 1] - ends[:, 0]
    turns = abs(np.angle(spans / np.roll(spans, 1))) * ~(tracing.cuts | np.roll(tracing.cuts, 1))
    same = contours.polygons[:, None] == contours.polygons[cuts]
    cues: dict[str, Floats] = {}
    for name, steps in (("length", contours.lengths / span), ("turning", turns)):
        totals, round_trip = np.cumsum(steps), np.bincount(contours.polygons, steps) + 1e-6
        ahead = totals[cuts] - totals[:, None]
        ways = np.stack([ahead, -ahead]) % round_trip[contours.polygons, None]
        least = np.sort(ways.min(axis=2, initial=_FAR, where=same), axis=0)[:, edges]
        cues |= {f"least {name} to a cut": least[0], f"most {name} to a cut": least[1]}
    return cues


def _part_cues(tracing: Tracing, points: Points, middle: complex, span: float) -> dict[str, Floats]:
    parts, own = tracing.parts, tracing.edge_parts[points.edges]
    cuts = np.bincount(tracing.edge_parts[tracing.cuts], minlength=len(parts.sizes))
    return {
        "part's size": parts.sizes[own] / span,
        "part's share": np.bincount(own)[own] / len(own),
        "part's offset": abs(_group_means(own, points.places) - middle) / span,
        "part's cuts": cuts[own],
        "word's length": tracing.letters[own],
        "parts of its size": (abs(np.log(parts.sizes[own, None] / parts.sizes)) < 0.3).sum(axis=1),
    }


def _pen_cues(tracing: Tracing, points: Points, inwardness: Floats) -> dict[str, Floats]:
    pens, (height, width) = tracing.contours.pens[points.edges], tracing.ink.shape
    inner = np.bincount(pens, inwardness) + 1e-6
    centres = _group_means(pens, points.places)
    return {
        "pen's share": np.bincount(pens)[pens] / len(pens),
        "pen's inner share": inner[pens] / inner.max(),
        "pen's offset": abs(centres - complex(width, height) / 2) / np.sqrt(width * height),
        "pen's greyness": (pens == 1) * (1.0 if (pens != 1).any() else 0.0),
    }


def _group_means(groups: np.ndarray, places: np.ndarray) -> np.ndarray:
    totals = np.bincount(groups, places.real) + 1j * np.bincount(groups, places.imag)
    return totals[groups] / np.bincount(groups)[groups]


def to_border(tracing: Tracing, places: np.ndarray) -> Floats:
    """How far each place lies from the picture's border, in pixels."""
    height, width = tracing.ink.shape
    x, y = places.real, places.imag
    return np.minimum(np.minimum(x, width - x), np.minimum(y, height - y)).clip(0)


def _hull_depths(tracing: Tracing) -> Floats:
    """How deep each pixel lies within the convex hull of the ink."""
    outside = np.ones(np.add(tracing.ink.shape, 2), np.uint8)
    cv2.fillConvexPoly(outside, cv2.convexHull(cv2.findNonZero(tracing.ink)) + 1, (0,))
    return _distances(outside)[1:-1, 1:-1]


def _to_nearest(tracing: Tracing, points: Points, chosen: Flags) -> Floats:
    marks = np.zeros_like(tracing.ink)
    marks[points.places.imag[chosen].astype(int), points.places.real[chosen].astype(int)] = 1
    return _at(_distances(marks), points.places).clip(max=max(marks.shape))


def _distances(marks: np.ndarray) -> Floats:
    """Each pixel's distance to the nearest one that is set."""
    return np.asarray(cv2.distanceTransform(1 - marks, cv2.DIST_L2, 3), np.float32)


def _at(image: np.ndarray, places: np.ndarray) -> Floats:
    rows = places.imag.astype(int).clip(0, image.shape[0] - 1)
    return image[rows, places.real.astype(int).clip(0, image.shape[1] - 1)]
