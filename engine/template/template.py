"""An example prepared for matching: weighted edge points in a frame of its own.

The frame is centred on the symbol, and scaled so that a square symbol is `SIZE` units across.
Every tolerance of a search is in those units, so none depends on a picture's size.
"""

from functools import cached_property

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Flags, Floats
from ridgefind.engine.errors import ExampleError
from ridgefind.engine.example import Example
from ridgefind.engine.fusion.trees import fitted
from ridgefind.engine.template import fields
from ridgefind.engine.template.cues import line_ends, point_cues, to_border
from ridgefind.engine.template.fields import BODY, KIND, LEAD, MARK, WEIGHT, Field
from ridgefind.engine.template.tracing import Points, Tracing, trace_example

SIZE = 32.0
_MARGIN = 9.0  # units round the symbol within which a sheet's ink is looked at
_PEN_UNITS = 2.6  # a pen is at most this wide, so a symbol in a wide one has fewer units
_WORDS = 0.45  # words, even the symbol's own, are often set otherwise from copy to copy
_ASYMMETRY = 5.0  # units of edge that a turn or mirror may miss, and still be a symmetry


def build_template(example: Example, letters: bool | None = None) -> "Template":
    """Prepare an example, or refuse one that cannot be searched for.

    `letters` says whether lettering inside the symbol is part of it. None leaves that to the cues.
    """
    tracing = trace_example(example)
    cued = tracing.cue_points()
    chances = fitted("symbol").chances(point_cues(tracing, cued))
    chances = (chances / np.quantile(chances, 0.9).clip(0.05)).clip(0, 1)
    chances[tracing.letters[tracing.edge_parts[cued.edges]] > 1] *= _WORDS
    chances[_long_wires(tracing, cued)] *= 0.15
    inner = tracing.inner_letters[tracing.edge_parts[cued.edges]]
    chances[~inner & (tracing.letters[tracing.edge_parts[cued.edges]] > 1)] *= 0.6
    told = letters is not None and bool(inner.any())
    if told:
        chances[inner] = letters
    chosen = bool(chances[inner].mean() >= 0.5) if inner.any() else None
    return Template(tracing, cued, chances, example.dpi, chosen, told)


class Template:
    """A pixel p of the tracing lies at (p − origin) / unit in the frame."""

    def __init__(
        self,
        tracing: Tracing,
        cued: Points,
        chances: Floats,
        dpi: float,
        letters: bool | None,
        told: bool,
    ) -> None:
        self.tracing, self.letters = tracing, letters
        self.told = told  # whether the user chose `letters`
        self._cued, self._chances = cued, chances
        self.origin = complex(np.average(cued.places, weights=chances**2 + 1e-9))
        offsets = cued.places - self.origin
        spread = np.cov(offsets.real, offsets.imag, aweights=chances**2 + 1e-9, ddof=0)
        variances = np.linalg.eigvalsh(spread)
        short, long = np.sqrt(6 * variances.clip(0))
        pixels = float(long**0.6 * max(short, long / 6) ** 0.4)
        _refuse_the_plain(tracing, pixels)
        self.unit = max(pixels / SIZE, min(tracing.pen, 3.6) / _PEN_UNITS)
        self.size = pixels / self.unit  # in units
        self.units_per_inch = dpi * tracing.zoom / self.unit
        self._sure = offsets[chances >= 0.5 * chances.max()] / self.unit
        self.fine = self._field(least_step=1.2, most_points=2000, reach=5.0)
        self.coarse = self._field(least_step=3.0, most_points=500, reach=8.0)
        points = self.fine.points
        merits = points[:, WEIGHT] * np.where(points[:, KIND] == BODY, 1, 0.55)
        self.body = points[merits >= 0.6 * np.quantile(merits, 0.85)]  # what is surely the symbol
        likely = points[points[:, WEIGHT] >= min(0.6, points[:, WEIGHT].max())]
        self.keys = _far_apart(likely, 8, _far_apart(self.body, 24, points[:0]))
        self.nearby = fields.nearby_keys(self.coarse, self.keys)
        self.depths = fields.hull_depths(self.fine, self.body)
        self.radius = float(np.hypot(*self.body[:, :2].T).max() + 3)
        self.axes = _axes(self.body)
        self.outline = self._outline()
        self.family = int(np.bincount(tracing.contours.pens[cued.edges], chances**2).argmax())
        self.facts = self._facts(short / long)
        self.attainable = self._attainable()

    def chance_map(self) -> Floats:
        """For each pixel of the tracing, the chance that the nearest edge is part of the symbol."""
        x, y = self._cued.places.real.astype(int), self._cued.places.imag.astype(int)
        blank = np.ones_like(self.tracing.ink)
        blank[y, x] = 0
        _, nearest = cv2.distanceTransformWithLabels(
            blank, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        chances = np.zeros(nearest.max() + 1, np.float32)
        chances[nearest[y, x].astype(np.int64)] = self._chances
        return chances[nearest.astype(np.int64)]

    def picture(self) -> Bytes:
        """The example's ink in RGB: black where it is the symbol, and pale orange elsewhere."""
        colours = (1 - self.chance_map()[..., None]) * (255, 190, 130)
        return np.where(self.tracing.ink[..., None], colours, 255).astype(np.uint8)

    @cached_property
    def symmetries(self) -> Doubles:
        """The poses that carry the symbol onto itself, as rows of degrees and −1 for a mirror."""
        stride = 1 + len(self.fine.points) // 120
        points = self.fine.points[::stride]
        places, normals = points[:, :4].copy().view(np.complex64).T
        weights = points[:, WEIGHT] ** 2 * (points[:, WEIGHT] > 0.5) * (points[:, KIND] != LEAD)
        turns = np.array(
            [(a, m) for m, step in ((1, 15), (-1, 3)) for a in range(0, 360, step)], float
        )
        spins = np.exp(-1j * np.radians(turns[:, :1])).astype(np.complex64)
        turned, facing = (
            spins * np.where(turns[:, 1:] < 0, -each.conj(), each) for each in (places, normals)
        )
        found = fields.closeness(self.fine, turned, facing, tolerance=2.5)
        shares, lost = found @ weights, (found < 0.3) @ weights * stride * self.fine.step
        best = (turns[:, 1] > 0) | (shares >= np.maximum(np.roll(shares, 1), np.roll(shares, -1)))
        return turns[best & (shares >= 0.85 * shares[0]) & (lost <= lost[0] + _ASYMMETRY)]

    def _field(self, least_step: float, most_points: int, reach: float) -> Field:
        tracing, cued = self.tracing, self._cued
        step = max(least_step, tracing.length / self.unit / most_points)
        points = tracing.points(step * self.unit)
        places, normals = (points.places - self.origin) / self.unit, points.directions * 1j
        weights = np.interp(points.arcs, cued.arcs, self._chances)
        rows = np.column_stack(
            [places.real, places.imag, normals.real, normals.imag, weights, self._kinds(points)]
        )
        low, high = (
            complex(end(self._sure.real), end(self._sure.imag)) for end in (np.min, np.max)
        )
        margin = _MARGIN * (1 + 1j)
        return fields.field_of(
            rows.astype(np.float32), step, low - margin, high + margin, reach, len(tracing.cuts)
        )

    def _kinds(self, points: Points) -> Doubles:
        tracing = self.tracing
        own, sizes = tracing.edge_parts[points.edges], tracing.parts.sizes
        small = ((tracing.letters > 0) | (sizes < 0.5 * SIZE * self.unit)) & (
            sizes < 0.6 * sizes.max()
        )
        cut = (to_border(tracing, line_ends(tracing, points)) < 2.5).any(axis=1)
        return np.where(small[own], MARK, np.where(cut, LEAD, BODY))

    def _outline(self) -> np.ndarray:
        """The convex hull of the symbol with its leads."""
        places = (
            self._cued.places[self._chances >= 0.3 * self._chances.max()] - self.origin
        ) / self.unit
        corners = places.astype(np.complex64).view(np.float32).reshape(-1, 1, 2)
        return cv2.convexHull(corners).view(np.complex64)[:, 0, 0]

    def _facts(self, breadth: float) -> dict[str, float]:
        """What the classifiers know of the example, since a flaw means more in a plain one."""
        weights, kinds, step = (
            self.fine.points[:, WEIGHT],
            self.fine.points[:, KIND],
            self.fine.step,
        )
        body, leads, marks = np.bincount(kinds.astype(int), weights, 3) * step
        normals = self.fine.points[:, 2:4].copy().view(np.complex64)[:, 0]
        return {
            "body's length": body,
            "leads' length": leads,
            "marks' length": marks,
            "doubtful length": float(weights @ (1 - weights)) * step,
            "surroundings' length": float((1 - weights).sum()) * step,
            "cuts": float(np.count_nonzero(self.tracing.cuts)),
            "breadth": breadth,
            "squareness": float(abs(np.average(normals**4, weights=weights + 1e-9))),
            "example's pixels": self.unit * SIZE,
            "example's pen": self.tracing.pen / self.unit,
        }

    def _attainable(self) -> float:
        """The merit that an exact copy gets in the coarse field, which fine detail lowers."""
        points = self.tracing.points(1.03 * self.coarse.step * self.unit)
        weights = np.interp(points.arcs, self._cued.arcs, self._chances) ** 2 + 1e-9
        places = (points.places - self.origin) / self.unit
        found = fields.closeness(self.coarse, places, points.directions * 1j, tolerance=2.5)
        return min(float(np.average(found, weights=weights)) / 0.97, 1.0)


def _refuse_the_plain(tracing: Tracing, pixels: float) -> None:
    if pixels < 7:
        raise ExampleError("it is only a few pixels across; give a larger picture of the symbol")
    if tracing.is_bar or tracing.is_dot:
        raise ExampleError("it is too plain to search for; give a symbol, not a dot or a bare line")


def _far_apart(points: Floats, count: int, given: Floats) -> Floats:
    """Some points added to the given ones by farthest-point sampling, in place and direction."""
    points = np.vstack([given, points[:: 1 + len(points) // 300]])
    places, normals = points[:, :4].copy().view(np.complex64).T
    doubled, chosen, distances = 3 * normals**2, [], abs(places) + 1e3
    for n in range(len(given) + count):
        chosen.append(at := n if n < len(given) else int(distances.argmax()))
        distances = np.minimum(distances, abs(places - places[at]) + abs(doubled - doubled[at]))
    return points[chosen]


def _long_wires(tracing: Tracing, points: Points) -> Flags:
    """The points on straight lines that end in paper, far beyond all the rest of the ink."""
    ends = line_ends(tracing, points)
    lengths, outward = abs(ends[:, 1] - ends[:, 0]), abs(ends - points.places.mean())
    tips = ends[np.arange(len(ends)), outward.argmax(axis=1)]
    wires = (outward.max(axis=1) > 0.85 * outward.max()) & (lengths > 0.5 * outward.max())
    wires &= (tracing.contours.areas[tracing.contours.polygons[points.edges]] > 0) & (
        to_border(tracing, tips) > 2.5
    )
    caps = (abs(points.places[:, None] - np.unique(tips[wires])) < 2 * tracing.pen).any(axis=1)
    rest = points.places[~wires & ~caps]
    looped = (tracing.contours.areas < -((5 * tracing.pen) ** 2)).any()
    if not looped or 4 * len(rest) < len(wires):  # to a small or open symbol, its leads matter
        return np.zeros(len(wires), bool)
    long = wires & (abs(tips - rest.mean()) > 1.4 * max(np.ptp(rest.real), np.ptp(rest.imag)))
    return long | (caps & long.any())


def _axes(body: Floats) -> np.ndarray:
    """The centre of the smallest rectangle round some points, and the middles of two sides."""
    centre, sides, degrees = cv2.minAreaRect(np.ascontiguousarray(body[:, :2]))
    halves = np.maximum(np.array(sides) / 2, 5) * (1, 1j) * np.exp(1j * np.radians(degrees))
    return complex(*centre) + np.append(0, halves)
