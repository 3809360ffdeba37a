"""The example's regions that are looked up in the index.

Corners and loops depend a little on size and pen, so they are found in several redrawings of the
example. Regions with like vectors share one lookup.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Floats, Ints
from ridgefind.engine.regions.discs import find_discs
from ridgefind.engine.regions.parts import split
from ridgefind.engine.regions.vectors import placements, region_rows
from ridgefind.engine.template.frame import Framed, Template
from ridgefind.engine.template.strokework import distance_to, morphed, resampled

MOST_PROBES = 32  # more find more cluttered instances, and each costs a lookup


class _Redrawing(NamedTuple):
    pen: float = 0.0  # pixels, by scaling; 0 keeps the example's own size
    grow: float = 0.0  # pixels added to each side of a line
    stretch: float = 1.0  # widths are multiplied by this, and heights divided
    wires: int = 1  # 0 for the leads as drawn, 1 to run them on, 2 to run them through the body too
    fill: float = 0.0  # pixels of depth to scale a fill to, in place of `pen`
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
# Only a fill's rim is traced, so its lines change with its depth until it is too thin to have one.
_OF_FILLS = tuple(_Redrawing(fill=depth) for depth in (3.8, 4.8, 5.8, 7.0))
_FILL = 1.0  # pens of depth that make a fill
_SIZES = (16, 300)  # pixels across the body
_RADII = (0.14, 1.5)  # of the size: a smaller disc gives a poor pose, a larger holds other things
_BEST_RADII = (0.5, 0.8)
_ASTRAY = (0.125, 0.3)  # of the size: how far outside the body a disc has half its merit, and none
_LOOP_MERIT = 2.0  # a loop survives clutter and noise better than a pair of corners
_STRETCHED_MERIT = 0.72  # most instances have the example's own proportions
_REPEAT_MERIT = 0.6  # of a region where a probe already lies: lower spreads the probes more
_MOST_REGIONS = 600  # that are compared with each other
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
    drawings = [each for each in _REDRAWINGS if each.wires < 2 or framed.layout.through.any()]
    if -framed.layout.distance.min() > _FILL * framed.layout.pen:
        drawings += _OF_FILLS
    drawn = [_regions(framed, each) for each in drawings]
    places = np.vstack([each[0] for each in drawn])
    merits = _merits(places, framed.template)
    best = np.argsort(-merits, kind="stable")[: min(_MOST_REGIONS, np.count_nonzero(merits))]
    codes = [np.vstack(level)[best] for level in zip(*(each[1] for each in drawn), strict=True)]
    chosen, members, starts = _choose(places[best], merits[best], np.hstack(codes[:2]))
    return Probes(tuple(level[chosen] for level in codes), places[best[members]], np.array(starts))


def _merits(places: Floats, template: Template) -> Doubles:
    """How good a pose each region would give: best if it is a loop about as large as the body."""
    size = np.array(template.outside.shape[::-1])
    columns, rows = (places[:, :2] + size / 2).clip(0, size - 1).astype(int).T
    radii, astray = places[:, 2] / template.size, template.outside[rows, columns] / template.size
    merits = np.minimum(radii / _BEST_RADII[0], 1) / np.maximum(radii / _BEST_RADII[1], 1) ** 2
    merits *= np.where(np.isnan(places[:, 3]), _LOOP_MERIT, 1) / (1 + astray / _ASTRAY[0])
    least = min(_RADII[0], radii.max(initial=0) / 2)
    return merits * ((radii > least) & (radii < _RADII[1]) & (astray < _ASTRAY[1]))


def _choose(
    places: Floats, merits: Doubles, codes: Bytes
) -> tuple[list[int], list[int], list[int]]:
    """Greedily, the regions that become probes, those that give their places, and `starts`."""
    vectors = codes.astype(np.float32)
    squares = (vectors**2).sum(axis=1)
    alike = squares[:, None] + squares - 2 * vectors @ vectors.T < _ALIKE
    centres, radii, is_loop = places[:, :2] @ (1, 1j), places[:, 2], np.isnan(places[:, 3])
    apart = abs(centres[:, None] - centres) + abs(radii[:, None] - radii)
    same_place = (apart < _SAME_PLACE * radii) & (is_loop[:, None] == is_loop)
    steadiness = np.sqrt(np.minimum(same_place.sum(axis=1), len(_REDRAWINGS)))
    merits = merits * steadiness * np.where(places[:, -1] == 1, 1, _STRETCHED_MERIT)
    chosen: list[int] = []
    members, starts = [], [0]
    while len(chosen) < MOST_PROBES and merits.any():
        member = int(merits.argmax())
        chosen.append(member)
        group = alike[member] & (merits > 0)
        merits[group] = 0
        merits[same_place[member]] *= _REPEAT_MERIT
        while group.any():
            members.append(member)
            group &= ~same_place[:, member]
            member = int(group.argmax())
        starts.append(len(members))
    return chosen, members, starts


def _regions(framed: Framed, redrawing: _Redrawing) -> tuple[Floats, tuple[Bytes, ...]]:
    """The places and vectors of the regions of one redrawing."""
    pen, grow, stretch, wires, fill, _ = redrawing
    layout = framed.layout
    core, span = (layout.core, layout.wired, layout.wired | layout.through)[wires], layout.size
    own = 1 / (framed.template.grain * layout.zoom)
    wanted = pen / layout.pen or fill / -layout.distance.min() or own
    zoom = float(np.clip(wanted, *np.divide(_SIZES, span)))
    zooms = np.array([zoom * stretch, zoom / stretch])
    size = np.ceil(core.shape[::-1] * zooms).astype(int)
    matrix = np.column_stack([np.diag(zooms), np.zeros(2)])

    ink = core | layout.details
    if grow > 0 and (reach := round(grow / zoom)):
        ink = (distance_to(ink) <= reach + 0.4).view(np.uint8)
    ink = resampled(ink, matrix, (int(size[0]), int(size[1])), 0.45)
    parts = split(morphed(ink, cv2.MORPH_ERODE, (3, 3)) if grow < 0 else ink)
    figure = find_discs(parts, np.ones(len(parts.sizes), bool), mend=redrawing.mend)
    records, codes = region_rows(figure)
    places = placements(records)
    places[:, :2] = (places[:, :2] / zooms - np.divide(core.shape[::-1], 2)) / layout.zoom
    places[:, 2] /= zoom * layout.zoom
    return np.column_stack([places, np.full(len(places), stretch, np.float32)]), codes
