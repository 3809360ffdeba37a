"""An example's contours, traced at a resolution that does not depend on the picture's size."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ridgefind.engine.arrays import Flags, Floats, Ink, Ints
from ridgefind.engine.errors import ExampleError
from ridgefind.engine.example import Example
from ridgefind.engine.regions.edges import Contours, trace_contours
from ridgefind.engine.regions.parts import Parts, pen_width, split
from ridgefind.engine.regions.words import word_lengths
from ridgefind.engine.sheets.pens import FAMILY

_PEN = 3.5  # pixels; a picture is reduced until its lines are this wide...
_LEAST_SIDE = 120  # ...or until it is this long
_CUE_POINTS = 600
_SHEET = (300, 1500)  # with so many parts, and so many pixels on its shorter side, it is a sheet


class Points(NamedTuple):
    """Points at even steps along the contours. Places and directions are complex, x + iy."""

    places: np.ndarray
    directions: np.ndarray
    edges: Ints
    arcs: Floats  # the distance along all the contours, one after the other


@dataclass(frozen=True, eq=False)
class Tracing:
    """An example's cleaned ink and its contours. `zoom` is its pixels to one of the example's."""

    ink: Ink
    zoom: float
    parts: Parts
    letters: Ints  # for each part, the length of the word that it is in
    contours: Contours

    @cached_property
    def pen(self) -> float:
        """The usual width of its lines."""
        return pen_width(self.ink)

    @cached_property
    def edge_parts(self) -> Ints:
        """The connected part that each edge belongs to."""
        return self.parts.under(self.contours.pixels)

    @cached_property
    def cuts(self) -> Flags:
        """The edges that lie along the picture's border, where the box has cut through ink."""
        ends = self.contours.lines.reshape(-1, 2, 2)
        beyond = (ends < 1) | (ends > np.subtract(self.ink.shape[::-1], 1))
        along = beyond.all(axis=1) & (abs(ends[:, 0] - ends[:, 1]) < 1)
        return along[:, 0] | along[:, 1]

    @cached_property
    def length(self) -> float:
        """Of all the edges that are not cuts."""
        return float(self.contours.lengths[~self.cuts].sum())

    @cached_property
    def inner_letters(self) -> Flags:
        """The parts that lie loose within a loop of another, as a letter in a circle does."""
        outside = np.pad(self.ink, 1)
        cv2.floodFill(outside, np.zeros(np.add(outside.shape, 2), np.uint8), (0, 0), (2,))
        x, y = self.contours.pixels.T + 1
        exposed = cv2.dilate(outside, np.ones((3, 3), np.uint8))[y, x] == 2
        sizes = self.parts.sizes
        enclosed = np.bincount(self.edge_parts, exposed, len(sizes)) == 0
        return enclosed & ((self.letters > 0) | (sizes < 0.6 * sizes.max()))

    @property
    def is_bar(self) -> bool:
        """Whether all the ink is one straight stroke."""
        short, long = sorted(cv2.minAreaRect(cv2.findNonZero(self.ink))[1])
        return bool(short < min(1.5 * self.pen + 2, long / 4))

    @property
    def is_dot(self) -> bool:
        """Whether all the ink is one solid disc."""
        radius = cv2.minEnclosingCircle(cv2.findNonZero(self.ink))[1]
        return cv2.countNonZero(self.ink) > 0.97 * np.pi * radius**2

    def cue_points(self) -> Points:
        """The points at which the symbol is told from its surroundings."""
        return self.points(max(self.length / _CUE_POINTS, min(1.5, self.length / 8)))

    def points(self, step: float) -> Points:
        """Points `step` pixels apart along every edge that is not a cut."""
        lengths, ends = self.contours.lengths, self.contours.lines.view(np.complex64)
        totals = np.cumsum(lengths)
        arcs = np.arange(step / 2, totals[-1], step, dtype=np.float32)
        edges = np.searchsorted(totals, arcs).clip(max=len(totals) - 1)
        arcs, edges = arcs[~self.cuts[edges]], edges[~self.cuts[edges]]
        directions = (ends[edges, 1] - ends[edges, 0]) / lengths[edges]
        return Points(ends[edges, 1] - directions * (totals[edges] - arcs), directions, edges, arcs)


def trace_example(example: Example) -> Tracing:
    """Trace an example, or refuse one that cannot be a symbol."""
    ink = example.ink
    families: np.ndarray = np.zeros_like(ink) if example.pens is None else FAMILY[example.pens]
    zoom = min(1.0, max(_PEN / pen_width(ink), _LEAST_SIDE / max(ink.shape)))
    if zoom < 1:
        size = tuple(max(1, round(side * zoom)) for side in ink.shape[::-1])
        ink = (cv2.resize(255 * ink, size, interpolation=cv2.INTER_AREA) > 110).view(np.uint8)
        spread = cv2.dilate(families, np.ones((3, 3), np.uint8))
        families = cv2.resize(spread, size, interpolation=cv2.INTER_NEAREST_EXACT)
    parts = split(ink)
    if len(parts.sizes) > _SHEET[0] * (1 if min(ink.shape) > _SHEET[1] else 20):
        raise ExampleError(
            "it shows a whole sheet, not a symbol; box one symbol, or compare sheets with `similar`"
        )
    every = np.ones(len(parts.sizes), bool)
    ink = np.ascontiguousarray(parts.image(every))
    tracing = Tracing(
        ink, zoom, parts, word_lengths(parts, every), trace_contours(ink, None, families)
    )
    if tracing.length < 12:
        raise ExampleError("it is too plain, or only a few pixels across; give a whole symbol")
    return tracing
