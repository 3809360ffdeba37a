"""What hangs on an example's leads and is no part of its symbol: dots, bends, and touching labels.

Lengths are in pens, and shares are of the example's size.
"""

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
_LEAST_DOT = (1.2, 2.0)  # and the smallest, along its lead and across it
_MOST_NECKS = 24
_LABEL = (3.0, 0.4)  # a letter's least size, in pens, and its greatest share
_WRITTEN = 1.4  # a letter has at least so many times the ink of one stroke across it


def cut_ink(ink: Ink) -> Ink:
    """The ink at the image's very edge."""
    cut = ink.copy()
    cut[2:-2, 2:-2] = 0
    return cut


def is_trimmed(ink: Ink) -> bool:
    """Whether a picture was trimmed to its ink, and so has cut nothing."""
    return all(view[:3].any() for view in _sides(ink))


def without_cut_wiring(ink: Ink, pen: float) -> Ink:
    """Redraw as a plain lead any that runs into a corner or a junction at the crop's edge."""
    ink = ink.copy()
    if is_trimmed(ink):
        return ink
    for view in _sides(ink):
        for left, top, across, down, _ in _necks(np.ascontiguousarray(view), pen):
            columns, severed = slice(left, left + across), view.copy()
            severed[top + 1, columns] = 0
            labels = cv2.connectedComponents(severed)[1]
            outer, inner = labels[top, columns].max(), labels[top + down - 1, columns].max()
            beyond = (labels == outer).view(np.uint8)
            slight = beyond.sum() < _WIRING_INK * view.sum()
            if 0 < outer != inner and slight and _is_wiring(beyond, pen):
                view &= ~beyond
                first = cv2.boundingRect(beyond)[1]
                view[first : top + 2, columns] = view[top + down // 2, columns]
    return ink


def without_dots(ink: Ink, pen: float) -> Ink:
    """Redraw as a plain lead any of an upright example's that ends in a small solid dot."""
    ink, margin = ink.copy(), round(0.6 * pen)
    largest, smallest = _DOT * max(cv2.boundingRect(ink)[2:]), np.multiply(_LEAST_DOT, pen)
    for view in _sides(ink):
        above = np.ascontiguousarray(view)
        solid = morphed(above, cv2.MORPH_OPEN, tuple(2 * (smallest // 2).astype(int) + 1))
        _, first, _, length = cv2.boundingRect(above)
        for x, y, width, height, _ in cv2.connectedComponentsWithStats(solid)[2][1:].tolist():
            if max(width, height) > largest or y > first + _WIRING_DEPTH * length / 2:
                continue
            columns = slice(max(x - margin - 1, 0), x + width + margin + 1)
            dot = view[max(y - margin - 1, 0) : y + height + margin, columns]
            neck = view[y + height + margin :, columns][: round(_DOT_NECK * pen)]
            free = not (dot[0].any() or dot[:, 0].any() or dot[:, -1].any())
            thin = len(neck) and neck.sum(axis=1).max() <= 0.6 * width
            if free and thin and neck[:, neck.shape[1] // 2].all():
                dot[margin + 1 :], dot[: margin + 1] = np.median(neck, axis=0) > 0.4, 0
    return ink


def _sides(ink: Ink) -> tuple[Ink, ...]:
    """Views with each side in turn at the top."""
    return ink, ink[::-1], ink.T, ink.T[::-1]


def _necks(ink: Ink, pen: float) -> list[list[int]]:
    """The boxes and areas of bare vertical wires near the top, the innermost first."""
    wide = morphed(ink, cv2.MORPH_OPEN, (1, round(0.8 * pen) * 2 + 1))
    boxes = cv2.connectedComponentsWithStats(ink & ~wide, connectivity=4)[2][1:]
    _, first, _, length = cv2.boundingRect(ink)
    _, y, width, height = boxes[:, :4].T
    necks = (width <= 1.15 * pen + 1) & (height >= _NECK * pen)
    necks &= (y > first) & (y < first + _WIRING_DEPTH * length)
    return sorted(boxes[necks].tolist(), key=lambda box: -box[1])[:_MOST_NECKS]


def _is_wiring(beyond: Ink, pen: float) -> bool:
    """Whether the crop cut what lies above a neck. A deep part in series is the symbol's own."""
    depth = cv2.boundingRect(beyond)[3]
    flat, shallow = depth <= 2 * pen + 2, depth <= _DOT * len(beyond)
    ahead, aside = beyond[:2].any(), cut_ink(beyond)[2:].any()
    return bool((ahead and (aside or shallow)) or (aside and flat)) and not _has_ring(beyond, pen)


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
