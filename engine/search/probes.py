"""The example's regions that are looked up in the index.

Corners and loops depend a little on size and pen, so they are found in several redrawings of the
example. Regions with like vectors share one lookup.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Floats, Ink, Ints
from ridgefind.engine.regions.discs import MINOR_SIZE, find_discs
from ridgefind.engine.regions.parts import split
from ridgefind.engine.regions.vectors import placements, region_rows
from ridgefind.engine.search.anatomy import resampled
from ridgefind.engine.search.template import Framed

MOST_PROBES = 32

# Each redrawing's pen before it is thickened, the thickening, and whether its leads run on.
_REDRAWINGS = (
    (2.0, 0.0, True),
    (2.8, 0.0, True),
    (4.0, 0.0, True),
    (2.0, 1.0, True),
    (1.4, 0.6, True),
    (6.0, -1.0, True),
    (2.8, 0.0, False),
)
_RADII = (0.14, 1.5)  # of the size: a smaller disc gives a poor pose, a larger holds other things
_ALIKE = 70.0**2  # squared distance between vectors that share a lookup
_SAME_PLACE = 0.2  # of the radius


class Probes(NamedTuple):
    """Vectors to look up, most promising first, and where in the template each one lies."""

    codes: tuple[Bytes, ...]
    places: Floats  # x, y, radius, direction and phases
    starts: Ints  # probe n has the places from starts[n] up to starts[n + 1]


def find_probes(framed: Framed) -> Probes:
    """Choose regions that are large, that survive redrawing, and that cover the whole example."""
    drawn = [_regions(framed, *redrawing) for redrawing in _REDRAWINGS]
    places = np.vstack([each[0] for each in drawn])
    codes = [np.vstack(level) for level in zip(*(each[1] for each in drawn), strict=True)]
    template = framed.template
    height, width = template.outside.shape
    columns, rows = (places[:, :2] + (width / 2, height / 2)).clip(0, (width - 1, height - 1)).astype(int).T
    radii = places[:, 2] / template.size
    near = template.outside[rows, columns] / template.size
    merit = np.minimum(radii / 0.5, 1) / (1 + 8 * near) / np.maximum(radii / 0.8, 1) ** 2
    merit *= np.where(np.isnan(places[:, 3]), 2.0, 1.0)
    usable = np.argsort(-merit, kind="stable")[:600]
    usable = usable[(radii[usable] > min(_RADII[0], radii.max(initial=0) / 2)) & (radii[usable] < _RADII[1]) & (near[usable] < 0.3)]
    places, merit, codes = places[usable], merit[usable], [level[usable] for level in codes]

    vectors = np.hstack(codes[:2]).astype(np.float32)
    squares = (vectors**2).sum(axis=1)
    alike = squares[:, None] + squares - 2 * vectors @ vectors.T < _ALIKE
    centres = places[:, :2] @ (1, 1j)
    apart = abs(centres[:, None] - centres) + abs(places[:, 2, None] - places[:, 2])
    same_place = (apart < _SAME_PLACE * places[:, 2]) & (np.isnan(places[:, 3, None]) == np.isnan(places[:, 3]))
    merit *= np.sqrt(np.minimum(same_place.sum(axis=1), len(_REDRAWINGS)))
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


def _regions(framed: Framed, pen: float, grow: float, wired: bool) -> tuple[Floats, tuple[Bytes, ...]]:
    """The places and vectors of the regions of one redrawing."""
    core = framed.wired if wired else framed.core
    zoom = max(pen / framed.pen, 16 / (framed.template.size * framed.zoom))
    size = np.ceil(np.multiply(core.shape[::-1], zoom)).astype(int)
    matrix = np.array([[zoom, 0, 0], [0, zoom, 0]])

    def redrawn(ink: Ink) -> Ink:
        if reach := round(abs(grow) / zoom):
            disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2)
            ink = cv2.dilate(ink, disc) if grow > 0 else ink
        picture = resampled(ink, matrix, (int(size[0]), int(size[1])), 0.45)
        return cv2.erode(picture, np.ones((3, 3), np.uint8)) if grow < 0 else picture

    parts = split(redrawn(core | framed.details))
    minor = (parts.sizes < MINOR_SIZE) & (parts.sizes < 0.5 * parts.sizes.max(initial=0))
    records, codes = region_rows(find_discs(parts, np.ones(len(minor), bool), minor))
    places = placements(records)
    places[:, :2] -= np.multiply(core.shape[::-1], zoom / 2)
    places[:, :3] /= zoom * framed.zoom
    return places, codes
