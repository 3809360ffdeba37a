"""The example's regions that are looked up in the index.

Corners and loops depend a little on size and pen, so they are found in several redrawings of the
example. Regions with like vectors share one lookup.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Floats, Ink, Ints
from ridgefind.engine.regions.discs import find_discs
from ridgefind.engine.regions.parts import split
from ridgefind.engine.regions.vectors import placements, region_rows
from ridgefind.engine.template.strokework import resampled
from ridgefind.engine.template.frame import Framed

MOST_PROBES = 32


class _Redrawing(NamedTuple):
    pen: float = 0.0  # pixels, by scaling; 0 keeps the example's own size
    grow: float = 0.0  # pixels added to each side of a line
    stretch: float = 1.0  # widths are multiplied by this, and heights divided
    wires: int = 1  # 0 for the leads as drawn, 1 to run them on, 2 to run them through the body too
    mend: bool = False  # whether dashes are joined, as they are on a worn sheet


_REDRAWINGS = (
    _Redrawing(),
    _Redrawing(pen=2.0),
    _Redrawing(pen=3.0),
    _Redrawing(pen=4.5),
    _Redrawing(pen=2.2, grow=1.0, mend=True),
    _Redrawing(pen=1.4, grow=0.6, mend=True),
    _Redrawing(pen=6.0, grow=-1.0),
    _Redrawing(pen=2.5, stretch=1.14),
    _Redrawing(pen=2.5, stretch=0.88),
    _Redrawing(pen=2.5, wires=0),
    _Redrawing(pen=3.0, wires=2),
)
_SIZES = (16, 300)  # pixels across the body
_RADII = (0.14, 1.5)  # of the size: a smaller disc gives a poor pose, a larger holds other things
_ALIKE = 70.0**2  # squared distance between vectors that share a lookup
_SAME_PLACE = 0.2  # of the radius


@dataclass(frozen=True, eq=False)
class Probes:
    """Vectors to look up, most promising first, and where in the template each one lies."""

    codes: tuple[Bytes, ...]
    places: Floats  # x, y, radius, direction, phases and stretch
    starts: Ints  # probe n has the places from starts[n] up to starts[n + 1]

    def __len__(self) -> int:
        return len(self.codes[0])

    def first(self, count: int) -> Self:
        """Only the most promising."""
        return replace(self, codes=tuple(level[:count] for level in self.codes))


def find_probes(framed: Framed) -> Probes:
    """Choose regions that are large, that survive redrawing, and that cover the whole example."""
    drawn = [
        _regions(framed, each)
        for each in _REDRAWINGS
        if each.wires < 2 or framed.layout.through.any()
    ]
    places = np.vstack([each[0] for each in drawn])
    codes = [np.vstack(level) for level in zip(*(each[1] for each in drawn), strict=True)]
    template = framed.template
    height, width = template.outside.shape
    columns, rows = (
        (places[:, :2] + (width / 2, height / 2)).clip(0, (width - 1, height - 1)).astype(int).T
    )
    radii = places[:, 2] / template.size
    near = template.outside[rows, columns] / template.size
    merit = np.minimum(radii / 0.5, 1) / (1 + 8 * near) / np.maximum(radii / 0.8, 1) ** 2
    merit *= np.where(np.isnan(places[:, 3]), 2.0, 1.0)
    usable = np.argsort(-merit, kind="stable")[:600]
    usable = usable[
        (radii[usable] > min(_RADII[0], radii.max(initial=0) / 2))
        & (radii[usable] < _RADII[1])
        & (near[usable] < 0.3)
    ]
    places, merit, codes = places[usable], merit[usable], [level[usable] for level in codes]

    vectors = np.hstack(codes[:2]).astype(np.float32)
    squares = (vectors**2).sum(axis=1)
    alike = squares[:, None] + squares - 2 * vectors @ vectors.T < _ALIKE
    centres = places[:, :2] @ (1, 1j)
    apart = abs(centres[:, None] - centres) + abs(places[:, 2, None] - places[:, 2])
    same_place = (apart < _SAME_PLACE * places[:, 2]) & (
        np.isnan(places[:, 3, None]) == np.isnan(places[:, 3])
    )
    merit *= np.sqrt(np.minimum(same_place.sum(axis=1), len(_REDRAWINGS))) / (
        1 + 3 * abs(np.log(places[:, -1]))
    )
    chosen, members, starts = [], [], [0]
    while len(chosen) < MOST_PROBES and merit.any():
        best = int(merit.argmax())
        group = alike[best] & (merit > 0)
        merit[group] = 0
        merit[same_place[best]] *= 0.6
        member = best
        while group.any():
            members.append(member)
            group &= ~same_place[:, member]
            member = int(group.argmax())
        chosen.append(best)
        starts.append(len(members))
    return Probes(tuple(level[chosen] for level in codes), places[members], np.array(starts))


def _regions(framed: Framed, redrawing: _Redrawing) -> tuple[Floats, tuple[Bytes, ...]]:
    """The places and vectors of the regions of one redrawing."""
    pen, grow, stretch, wires, _ = redrawing
    layout = framed.layout
    core, span = (layout.core, layout.wired, layout.wired | layout.through)[wires], layout.size
    own = 1 / (framed.template.grain * layout.zoom)
    zoom = float(np.clip(pen / layout.pen or own, *np.divide(_SIZES, span)))
    zooms = np.array([zoom * stretch, zoom / stretch])
    size = np.ceil(core.shape[::-1] * zooms).astype(int)
    matrix = np.column_stack([np.diag(zooms), np.zeros(2)])

    def redrawn(ink: Ink) -> Ink:
        if reach := round(abs(grow) / zoom):
            disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2)
            ink = cv2.dilate(ink, disc) if grow > 0 else ink
        picture = resampled(ink, matrix, (int(size[0]), int(size[1])), 0.45)
        return cv2.erode(picture, np.ones((3, 3), np.uint8)) if grow < 0 else picture

    parts = split(redrawn(core | layout.details))
    figure = find_discs(parts, np.ones(len(parts.sizes), bool), mend=redrawing.mend)
    records, codes = region_rows(figure)
    places = placements(records)
    places[:, :2] = (places[:, :2] / zooms - np.divide(core.shape[::-1], 2)) / layout.zoom
    places[:, 2] /= zoom * layout.zoom
    return np.column_stack([places, np.full(len(places), stretch, np.float32)]), codes
