"""An example's images with a margin round its body, and maps of how much each pixel counts.

Shares are of the body's longer side.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Floats, Ink
from ridgefind.engine.template.anatomy import Anatomy
from ridgefind.engine.template.leads import in_line, strip
from ridgefind.engine.template.strays import enclosed
from ridgefind.engine.template.strokework import distance_to, resampled, tips_of

LEAD_WEIGHT = 0.12  # what a lead counts for, beyond the stretch of it that must be there
OVERSHOOT_WEIGHT = 2.0  # of ink past the free end of a stroke, which must not run on

_FRAME_PEN = 2.4  # pixels of the frame: finer costs time, and coarser blurs small parts together
_FRAME_SIZES = (32.0, 128.0)  # the body's longer side, in pixels of the frame
_MARGIN = 0.45  # of the body's mean side: how far away other ink can still be part of a symbol
_LEAD_NEEDED = 0.16  # about this much of a lead must be there
_NEAR = 0.12  # ink this far outside the body counts against it at half weight...
_FAR_WEIGHT = 0.12  # ...and at this, when it is at the edge of the margin
_OVERSHOOT = 0.16  # how far from a free end that holds
_WIRING_WEIGHT = 0.3  # ink along a lead's line, outside the body or under it, may be wiring
_FEW_WIRES = 4  # with more, as a chip has, ever more of the ink outside is its circuit
_TEXT_WEIGHT = 0.25  # and ink where the example has a label may be another label
_LOOSE_DETAIL_WEIGHT = 0.3  # a detail outside the body is often drawn a little elsewhere


@dataclass(frozen=True, eq=False)
class Layout:
    """Images at the working size. Their centre is the body's."""

    core: Ink
    wired: Ink  # the core with its leads run on, as on a sheet
    through: Ink  # the lines that join opposite leads under the body
    body: Ink
    details: Ink
    text: Ink
    strays: Ink
    shade: Ink
    cut: Ink
    wires: int  # how many leave it
    pen: float
    half: Doubles  # the body's half width and height, details included
    shape: tuple[int, int]  # of the frame, which is coarser...
    zoom: float  # ...by this factor

    @property
    def size(self) -> float:
        """The body's longer side."""
        return 2 * float(self.half.max())

    @cached_property
    def outside(self) -> Floats:
        """Distance from the body's convex hull."""
        hull = np.zeros_like(self.body)
        cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(self.body)), (1,))
        return distance_to(hull)

    @cached_property
    def distance(self) -> Floats:
        """To the nearest edge of the wired core or a detail; negative in ink."""
        ink = self.wired | self.details
        return np.where(ink, 0.5 - distance_to(1 - ink), distance_to(ink) - 0.5)

    @cached_property
    def on_lead(self) -> Flags:
        """Where the nearest ink is a lead's."""
        return distance_to(self.wired & ~self.body) <= self.distance.clip(-0.5) + 0.51

    @cached_property
    def ink_weight(self) -> Floats:
        """How much the example's own ink counts."""
        weight = 1 - (1 - LEAD_WEIGHT) * self._along_lead
        weight[(self._to_details <= self.distance.clip(-0.5) + 0.5) & (self.outside > 0)] = (
            _LOOSE_DETAIL_WEIGHT
        )
        weight[distance_to(self.core | self.details) > 1.5 * self.pen + 0.05 * self.size] *= 0.01
        return weight

    @cached_property
    def extra_weight(self) -> Floats:
        """How much ink that the example lacks counts against a hit."""
        weight = _FAR_WEIGHT + (1 - _FAR_WEIGHT) / (1 + (self.outside / (_NEAR * self.size)) ** 2)
        tips = tips_of(self.wired, 2 * self.pen) & self.body
        cut = tips & (distance_to(self.cut) < 2 * self.pen) if self.cut.any() else self.cut
        weight[distance_to(tips & ~cut) < _OVERSHOOT * self.size] = OVERSHOOT_WEIGHT
        weight[(distance_to(cut) < 2 * _OVERSHOOT * self.size) & (self.outside > 0)] *= (
            _WIRING_WEIGHT
        )
        weight *= 1 - (1 - _WIRING_WEIGHT) * self._along_lead
        weight[self.outside > 0] *= (_FEW_WIRES / max(self.wires, _FEW_WIRES)) ** 2
        weight[distance_to(self.through) <= self.pen] *= _WIRING_WEIGHT
        weight[distance_to(self.shade | self.strays) <= self.pen / 2] = 0
        loose_detail = (self._to_details < 1.5 * self.pen) & (self.outside > 0)
        weight[(distance_to(self.text) < 2 * self.pen) | loose_detail] *= _TEXT_WEIGHT
        return weight

    @cached_property
    def _to_details(self) -> Floats:
        return distance_to(self.details)

    @cached_property
    def _along_lead(self) -> Floats:
        """From 0 at the body to 1 where a lead is mere wire."""
        return (self.outside / (_LEAD_NEEDED * self.size) - 0.5).clip(0, 1) * self.on_lead


def lay_out(anatomy: Anatomy) -> tuple[Layout, Doubles]:
    """The layout, and the shift to it from the anatomy's images."""
    left, top, width, height = cv2.boundingRect(anatomy.body | anatomy.details)
    size = max(width, height)
    zoom = size / float(np.clip(size * _FRAME_PEN / anatomy.pen, *_FRAME_SIZES))
    margin = _MARGIN * (width + height) / 2 + anatomy.pen
    rows, columns = (2 * round((side / 2 + margin) / zoom) for side in (height, width))
    canvas = (round(columns * zoom), round(rows * zoom))
    shift = np.round(np.divide(canvas, 2) - (left + width / 2, top + height / 2))
    images = {
        name: resampled(getattr(anatomy, name), np.column_stack([np.eye(2), shift]), canvas)
        for name in ("core", "body", "details", "text", "strays", "shade", "cut")
    }
    core = images["core"]
    wired, through = core.copy(), np.zeros_like(core)
    leads = [lead._replace(base=lead.base + shift) for lead in anatomy.leads]
    for lead in leads:
        wired[strip(lead, lead.length - 1, sum(canvas), lead.width)] = 1
        for other in leads:
            if in_line(lead, other, anatomy.pen):
                through[
                    strip(lead, float((other.base - lead.base) @ lead.outward), 0, lead.width)
                ] = 1
    through &= enclosed(core)
    wires = max(len(leads), cv2.connectedComponents(anatomy.cut & anatomy.core)[0] - 1)
    half = np.divide([width, height], 2)
    layout = Layout(
        **images,
        wired=wired,
        through=through,
        wires=wires,
        pen=anatomy.pen,
        half=half,
        shape=(rows, columns),
        zoom=zoom,
    )
    return layout, shift
