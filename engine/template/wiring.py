"""What hangs on an example's leads and is no part of its symbol: dots, bends, and touching labels.

Lengths are in pens, and shares are of the example's size.
"""

from collections.abc import Callable

import cv2
import numpy as np

from ridgefind.engine.arrays import Ink
from ridgefind.engine.template.leads import Lead, strip
from ridgefind.engine.template.strokework import morphed

_NECK = 3.2  # this much bare wire sets what lies beyond it apart from the symbol...
_DOT_NECK = 1.5  # ...or this much, if that is just a dot
_WIRING_INK = 0.3  # the most of the ink that wiring may be
_WIRING_DEPTH = 0.33  # and how far into the picture it may reach
_DOT = 0.2  # the largest dot
_SOLID = 0.7  # the least share of its box that a dot inks; an arrowhead inks half
_MOST_NECKS = 24
_LABEL = (3.0, 0.4)  # a letter's least size, in pens, and its greatest share
_WRITTEN = 1.4  # a letter has at least so many times the ink of one stroke across it


def cut_ink(ink: Ink) -> Ink:
    """The ink at the image's very edge."""
    cut = ink.copy()
    cut[2:-2, 2:-2] = 0
    return cut


def without_cut_wiring(ink: Ink, pen: float) -> Ink:
    """Redraw as a plain lead any that runs into a corner or a junction at the crop's edge."""
    if all(edge.any() for edge in (ink[:3], ink[-3:], ink[:, :3], ink[:, -3:])):
        return ink.copy()  # a picture trimmed to its ink has cut nothing

    def is_wiring(beyond: Ink) -> bool:
        flat = cv2.boundingRect(beyond)[3] <= 2 * pen + 2
        return bool(beyond[:2].any() or (flat and cut_ink(beyond).any())) and not _has_ring(
            beyond, pen
        )

    return _straightened(ink, pen, _NECK, is_wiring, centred=False)


def without_dots(ink: Ink, pen: float) -> Ink:
    """Redraw as a plain lead any of an upright example's that ends in a small solid dot."""
    largest = _DOT * max(cv2.boundingRect(ink)[2:])

    def is_dot(beyond: Ink) -> bool:
        _, _, width, height = cv2.boundingRect(beyond)
        solid = beyond.sum() > _SOLID * width * (height - 1)
        return bool(solid and 2 * pen < width <= largest and 1.2 * pen < height <= largest)

    return _straightened(ink, pen, _DOT_NECK, is_dot, centred=True)


def _straightened(
    ink: Ink, pen: float, neck: float, goes: Callable[[Ink], bool], *, centred: bool
) -> Ink:
    """On each side, replace what lies beyond a neck of wire by more wire, if it `goes`.

    With `centred`, it must also sit squarely on the neck, as a hook does not.
    """
    ink = ink.copy()
    for view in (ink, ink[::-1], ink.T, ink.T[::-1]):
        above = np.ascontiguousarray(view)
        wide = morphed(above, cv2.MORPH_OPEN, (1, round(0.8 * pen) * 2 + 1))
        boxes = cv2.connectedComponentsWithStats(above & ~wide, connectivity=4)[2][1:]
        _, first, _, length = cv2.boundingRect(above)
        _, y, width, height = boxes[:, :4].T
        necks = (width <= 1.15 * pen + 1) & (height >= neck * pen)
        necks &= (y > first) & (y < first + _WIRING_DEPTH * length)
        innermost_first = sorted(boxes[necks].tolist(), key=lambda box: -box[1])
        for left, top, across, down, _ in innermost_first[:_MOST_NECKS]:
            columns, severed = slice(left, left + across), view.copy()
            severed[top + 1, columns] = 0
            labels = cv2.connectedComponents(severed)[1]
            outer, inner = labels[top, columns].max(), labels[top + down - 1, columns].max()
            beyond = (labels == outer).view(np.uint8)
            x, _, span, _ = cv2.boundingRect(beyond)
            if centred and abs(x + span / 2 - left - across / 2) > span / 5:
                continue
            if 0 < outer != inner and beyond.sum() < _WIRING_INK * view.sum() and goes(beyond):
                view &= ~beyond
                view[cv2.boundingRect(beyond)[1] : top + 2, columns] = view[
                    top + down // 2, columns
                ]
    return ink


def _has_ring(ink: Ink, pen: float) -> bool:
    """Whether ink encloses a round hole, as a terminal does; the holes of letters are narrow."""
    outlines, family = cv2.findContours(ink, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes = [each for each, kin in zip(outlines, family[0], strict=True) if kin[3] >= 0]
    sides = [cv2.boundingRect(hole)[2:] for hole in holes]
    return any(min(each) > max(2 * pen, 0.85 * max(each)) for each in sides)


def labels_on(ink: Ink, leads: list[Lead], pen: float) -> Ink:
    """Letters that touch a lead from one side, before it reaches the body."""
    found, largest = np.zeros_like(ink), _LABEL[1] * max(cv2.boundingRect(ink)[2:])
    for lead in leads:
        inward = lead.base - np.outer(np.arange(max(ink.shape)) + 0.5, lead.outward)
        x, y = inward.astype(int).clip(0, np.subtract(ink.shape[::-1], 1)).T
        depth = int(np.argmin(ink[y, x]))
        if depth < 2 * pen or lead.length < _NECK * pen / 2:
            continue
        rest = ink.copy()
        rest[strip(lead, -depth, lead.length + 2, lead.width + 2)] = 0
        _, labels, boxes, middles = cv2.connectedComponentsWithStats(rest)
        touching = np.setdiff1d(labels[strip(lead, -depth, lead.length, lead.width + 6)], 0)
        touching = touching[np.argsort(-middles[touching] @ lead.outward)]
        along = int(lead.outward[1] != 0)
        starts = boxes[touching, along]
        stops = starts + boxes[touching, 2 + along]
        company = ((starts[:, None] <= stops) & (starts <= stops[:, None])).sum(axis=1)
        for piece, abreast in zip(touching[:-1], company, strict=False):
            size, alone = boxes[piece, 2:4].max(), abreast == 1
            written = boxes[piece, 4] > _WRITTEN * pen * size
            offset = abs((middles[piece] - lead.base)[1 - along]) > pen
            if not (alone and written and offset and _LABEL[0] * pen < size < largest):
                break
            found[labels == piece] = 1
    return found
