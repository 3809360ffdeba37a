"""An upright example's leads: straight strokes that run out of it, to where wires attach.

A lead may be any length on a sheet. A bar, such as a capacitor's plate, also ends at the
example's edge but may not, so the two must be told apart.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ridgefind.engine.arrays import Doubles, Ink
from ridgefind.engine.kernels import inlined, kernel, put

_LONG = 4.0  # pens; a stroke this long may stop short of the example's edge...
_SHORT_OF_EDGE = 0.2  # ...by this share of the example's size
_STUB = 2.2  # its own widths; a shorter stroke may be just a corner
_FOOT = 3.1  # unless it stands on ink this many times as wide
_ALONGSIDE = 0.7  # a stroke that runs beside the body for more of its length does not lead out
_WIDEST = 2.2  # pens, at a lead's tip; farther in, it may swell by one more...
_SWELLING = 3.0  # ...for so many pens of its length
_LEAN = 0.03  # radians by which an example that was set upright may still be off
_CRUMB = 2.5  # pens; a smaller piece that cutting a lead leaves was a bump on it
_STEM = 2.2  # pens; two equal arms this close together are one bar on a stem


class Lead(NamedTuple):
    """Points are (x, y)."""

    base: Doubles  # where it leaves the body
    outward: Doubles  # a unit vector along an axis
    length: float
    width: float


class _Arm(NamedTuple):
    lead: Lead
    span: float  # from its tip straight on to the next paper
    balanced: bool  # whether that span ends in a like arm
    cut: bool  # whether the crop cut it


def find_leads(ink: Ink, cut: Ink, pen: float) -> list[Lead]:
    """The leads of an image that has a blank border. `cut` marks ink at the edge of the crop.

    A sharp corner looks like a very short lead. So a stub counts only if the crop cut it or,
    where the crop cut nothing, if it stands squarely on the body.
    """
    arms, cropped = [], bool((ink & cut).any())
    views = (ink, (0, -1)), (ink[::-1], (0, 1)), (ink.T, (-1, 0)), (ink.T[::-1], (1, 0))
    for view, outward in views:
        for x, y, length, width, foot, span, balanced in _top_arms(np.ascontiguousarray(view), pen):
            along = y + length if sum(outward) < 0 else len(view) - y - length
            base = np.array((along, x) if outward[0] else (x, along))
            lead = Lead(base, np.array(outward, float), length, width)
            column, row = (base + (length - 1.5) * lead.outward).astype(int)
            stub = cut[row, column] if cropped else length >= _STUB * width or foot >= _FOOT * width
            if stub or length >= _LONG * width:
                arms.append(_Arm(lead, span, bool(balanced), bool(cut[row, column])))
    arms = [arm for arm in arms if not _is_bar(arm, arms, pen)]
    left, top, width, height = cv2.boundingRect(without(ink, [arm.lead for arm in arms], pen))
    corners = np.array([(left, top), (left + width, top + height)])
    return [
        lead
        for lead, _, _, is_cut in arms
        if is_cut
        or any(in_line(lead, other.lead, pen) for other in arms)
        or ((corners - lead.base) @ lead.outward).max() < _ALONGSIDE * lead.length + pen / 2
    ]


def without(ink: Ink, leads: list[Lead], pen: float) -> Ink:
    """Ink with its leads cut back to their bases."""
    body = ink.copy()
    for lead in leads:
        body[strip(lead, pen / 2, lead.length + 2, lead.width + 1.2 * pen)] = 0
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(body)
    sizes = boxes[:, 2:4].max(axis=1)
    return body & (sizes >= min(_CRUMB * pen, sizes[1:].max(initial=0)))[pieces]


def in_line(one: Lead, other: Lead, tolerance: float) -> bool:
    """Whether two leads leave in opposite directions along one line, give or take a slight lean."""
    sideways, along = abs((one.base - other.base) @ np.transpose([one.outward[::-1], one.outward]))
    return bool(one.outward @ other.outward < 0 and sideways < tolerance + _LEAN * along)


def strip(lead: Lead, start: float, stop: float, width: float) -> tuple[slice, slice]:
    """The pixels of a strip on a lead's axis, between two distances from its base."""
    ends = lead.base + np.outer([start, stop], lead.outward)
    across = abs(lead.outward[::-1]) * width / 2
    (x0, y0), (x1, y1) = np.round([ends.min(0) - across, ends.max(0) + across]).clip(0).astype(int)
    return slice(y0, y1), slice(x0, x1)


def _is_bar(arm: _Arm, arms: list[_Arm], pen: float) -> bool:
    """Whether an arm is half of a stroke that a lead meets squarely in the middle."""
    outward, length = arm.lead.outward, arm.lead.length
    square = [other for other in arms if other.lead.outward @ outward == 0]
    if not square:
        return arm.balanced and arm.span - 2 * length <= _STEM * pen
    if arm.balanced and arm.span <= length + pen:
        return True
    if arm.cut and not arm.balanced:
        return False
    return any(
        _crossing(arm, other) <= 0.1 + 1 / arm.span
        and _crossing(other, arm) <= 0.5 + pen / other.span
        and (_crossing(other, arm) > 0.3 or _standing(other) > _standing(arm))
        for other in square
    )


def _standing(arm: _Arm) -> tuple[bool, bool, float]:
    """Of two arms that cross each other's middles, the higher is the lead."""
    return arm.cut, not arm.balanced, arm.span


def _crossing(arm: _Arm, other: _Arm) -> float:
    """How far from the middle of an arm's span the other's axis passes, as a share of the span."""
    base, outward, length, _ = arm.lead
    return abs(float((other.lead.base - base) @ outward) - length + arm.span / 2) / arm.span


@inlined
def _run_at(ink: Ink, y: int, x: int) -> tuple[int, int]:
    """The ends of the run through a pixel; equal if it is paper."""
    start = stop = x
    if ink[y, x]:
        while ink[y, start - 1]:
            start -= 1
        while ink[y, stop]:
            stop += 1
    return start, stop


@kernel
def _arm_length(ink: Ink, tip: int, x: int, step: int, pen: float) -> tuple[int, float, float]:
    """How far a stroke runs from its tip before it widens or veers, with its axis and width.

    It is judged by the medians of its rows, so that a ragged edge does not cut it short.
    """
    axes, widths, count, axis = np.empty(len(ink)), np.empty(len(ink)), 0, float(x)
    first = int(pen / 2)
    while True:
        start, stop = _run_at(ink, tip + step * (first + count), int(axis))
        if not 0 < stop - start <= (_WIDEST + (count > 0)) * pen:
            break
        axes[count], widths[count] = (start + stop) / 2, stop - start
        axis += (axes[count] - axis) / (count + 1)
        count += 1
    if not count:
        return 0, axis, pen
    outer = count // 2 + 1 if count > 6 * pen else min(count, int(3 * pen))
    axis, width = np.sort(axes[:outer])[outer // 2], np.sort(widths[:outer])[outer // 2]
    steady = 0
    for row in range(count):
        if row - steady > _SWELLING * pen:
            break
        narrow = widths[row] <= 1.3 * max(width, 0.9 * pen) + 0.5
        if narrow and abs(axes[row] - axis) <= 0.45 * pen + row / 50:
            steady = row + 1
    return first + steady, axis, widths[: max(steady, 1)].mean()


@kernel
def _top_arms(ink: Ink, pen: float) -> Doubles:
    """Strokes that hang from the top: (x, y, length, width, foot, span, whether balanced).

    The foot is the width of the ink that the stroke stands on.
    """
    rows = np.flatnonzero(ink.sum(axis=1))
    top, bottom = rows[0], rows[-1]
    arms, count = np.empty((ink.shape[1], 7)), 0
    for y in range(top, top + int(max(_SHORT_OF_EDGE * (bottom - top), pen)) + 1):
        for start in range(1, ink.shape[1] - 1):
            if not ink[y, start] or ink[y, start - 1] or count == len(arms):
                continue
            stop = _run_at(ink, y, start)[1]
            if ink[:y, start - 1 : stop + 1].any():
                continue
            length, x, width = _arm_length(ink, y, (start + stop) // 2, 1, pen)
            if length < (0.6 * max(width, pen) if y - top <= pen else _LONG * pen):
                continue
            end = y + length - 1
            while ink[end + 1, int(x)]:
                end += 1
            if end - y < length + pen:  # a stroke on its own
                balanced = abs(bottom - end - (y - top)) <= pen
            else:
                other = min(_arm_length(ink, end, int(x), -1, pen)[0], end - y - length)
                balanced = 0.6 * length <= other <= 1.6 * length
            left, right = _run_at(ink, min(y + length + int(pen), end), int(x))
            foot, span = 2.0 * min(x - left, right - x), end + 1.0 - y
            put(arms, count, (x, float(y), float(length), width, foot, span, 1.0 * balanced))
            count += 1
    return arms[:count]
