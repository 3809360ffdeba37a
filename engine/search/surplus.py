"""The ink at a pose that the template lacks: what is clutter, and what is another symbol."""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Floats, Ints
from ridgefind.engine.kernels import borrowing, kernel
from ridgefind.engine.layers import Layers
from ridgefind.engine.regions.words import SLANT
from ridgefind.engine.search import differences as kinds
from ridgefind.engine.search.poses import PEN, scale_of
from ridgefind.engine.search.view import (
    EXPLAINED,
    INK,
    LETTERING,
    LINEWORK,
    SEEN,
    SHADE,
    WIRE,
    mark_wires,
    view_at,
)
from ridgefind.engine.template.frame import Template
from ridgefind.engine.template.layout import OVERSHOOT_WEIGHT
from ridgefind.engine.template.patch import PATCH, add_to_patch, pen_step

_SLACK_PIXELS = 0.9  # ink this near the template's is the template's...
_SLACK = 0.025  # ...and this share of its size more
_DASH = 0.1  # a piece is thin if its covariance's determinant is under this share of its trace²
_AROUND, _ARROW = 0.3, 0.2  # of the size: the least spread of a ring round it, the most of an arrow
_LOOSE_SHOWN = 0.6  # how dark a loose piece inside the body is drawn, since it may be a letter


class _Piece(NamedTuple):
    """Connected surplus linework. Lengths are weighted, and in sizes of the symbol."""

    pixels: int
    attached: bool  # to the matched ink
    leaves: bool  # the frame, or joins a wire
    inside: float  # the body's hull
    beyond: float
    nearby: float  # like `beyond`, but hardly less for being farther off
    overshoot: float


@kernel
def measure_surplus(
    pose: Doubles, template: Template, layers: Layers, differences: Doubles, patch: Floats
) -> None:
    """Add to the differences, and draw the patch, less what is forgiven."""
    scale, stroke = scale_of(pose), template.pen * template.size
    view, inked = view_at(pose, template.distance.shape, layers)
    flat, distance = view.reshape(-1), template.distance.reshape(-1)
    weight, outside = template.ink_weight.reshape(-1), template.outside.reshape(-1)
    slack = max((pose[PEN] + _SLACK_PIXELS) / scale, 0.5) + _SLACK * template.size
    letters = body = neighbours = 0.0
    for pixel in inked:
        if not flat[pixel] & INK:  # a tint, which may stand for the template's black
            flat[pixel] |= SEEN
            add_to_patch(patch, template.to_patch, pixel, weight[pixel] * (distance[pixel] < 0))
        elif distance[pixel] <= slack:
            flat[pixel] |= EXPLAINED
            add_to_patch(patch, template.to_patch, pixel, weight[pixel])
            body += weight[pixel] > 0.9
            letters += weight[pixel] > 0.9 and flat[pixel] & INK == LETTERING
    differences[kinds.PEN_STEP] = step = pen_step(pose[PEN] / scale / template.pen)
    _limit(patch, template.patches[step])
    differences[kinds.WIRES] = mark_wires(view, template)
    members, extra = np.empty(len(inked), np.int64), template.extra_weight.reshape(-1)
    for pixel in inked:
        if flat[pixel] & (EXPLAINED | SEEN | WIRE):
            continue
        if flat[pixel] & LINEWORK:
            piece = _flood(flat, pixel, members, template)
            _charge(piece, members[: piece.pixels], template, differences, patch)
        elif outside[pixel] == 0:
            differences[kinds.TEXT] += extra[pixel] / stroke
        else:
            neighbours += 1
    lettered = (letters / max(body, 1.0)) ** 2  # a little is only a label that crowds the outline
    differences[kinds.WORD] = lettered * min(2 * neighbours / stroke + 0.2, 1.0)


@borrowing
def _limit(patch: Floats, reference: Floats) -> None:
    """Let no stroke be much heavier than the template's, as one along a wall would be."""
    for y in range(1, PATCH - 1):
        for x in range(1, PATCH - 1):
            across = max(reference[y, x - 1], reference[y, x + 1])
            beside = max(across, reference[y - 1, x], reference[y + 1, x])
            most = 1.1 * max(reference[y, x], 0.8 * beside)
            patch[y, x] = min(patch[y, x], most + 0.3 * patch[y, x])


@borrowing
def _flood(flat: Bytes, seed: int, members: Ints, template: Template) -> _Piece:
    """List a piece's pixels in `members`, and measure it by its outline."""
    outside, weights = template.outside.reshape(-1), template.extra_weight.reshape(-1)
    height, width = template.outside.shape
    members[0], count, done = seed, 1, 0
    flat[seed] |= SEEN
    attached = leaves = False
    inside = beyond = nearby = overshoot = 0.0
    while done < count:
        pixel, exposed = members[done], 0
        done += 1
        row, column = divmod(pixel, width)
        leaves |= min(row, column) == 1 or row == height - 2 or column == width - 2
        for n, step in enumerate(
            (-1, 1, -width, width, -width - 1, 1 - width, width - 1, width + 1)
        ):
            bits = flat[pixel + step]
            attached |= bits & (EXPLAINED | LINEWORK) == EXPLAINED | LINEWORK
            leaves |= bits & WIRE > 0
            exposed += n < 4 and not bits & (INK | SHADE)
            if bits & (LINEWORK | EXPLAINED | SEEN | WIRE) == LINEWORK:
                flat[pixel + step] |= SEEN
                members[count] = pixel + step
                count += 1
        if outside[pixel] == 0:
            inside += weights[pixel] * max(exposed / 2, 0.7 / template.pen)  # a fill counts too
        else:
            beyond += weights[pixel] * exposed / 2
            overshoot += (weights[pixel] > 0.6 * OVERSHOOT_WEIGHT) * exposed / 2
            nearby += min(8 * weights[pixel], 1.0) * exposed / 2
    size = template.size
    return _Piece(
        count, attached, leaves, inside / size, beyond / size, nearby / size, overshoot / size
    )


@borrowing
def _charge(
    piece: _Piece, members: Ints, template: Template, differences: Doubles, patch: Floats
) -> None:
    """Add a piece to the difference of its kind, and to the patch as far as it is not forgiven."""
    loose = not (piece.attached or piece.leaves)
    differences[kinds.LOOSE_INSIDE if loose else kinds.INSIDE] += piece.inside
    if piece.attached:
        differences[kinds.FOREIGN if piece.leaves else kinds.ATTACHED] += piece.beyond
        differences[kinds.OVERSHOOT] += piece.overshoot
    else:
        xx, xy, yy = _covariance(members, template.outside.shape[1])
        spread, thin = np.sqrt(xx + yy), xx * yy - xy * xy < _DASH * (xx + yy) ** 2
        if loose and spread > _AROUND * template.size:
            differences[kinds.AROUND] += piece.beyond
        elif template.detailed:
            pass  # then its neighbours of the same kind have arrows and dashes too
        elif loose and thin and spread < 2 * template.pen:
            differences[kinds.DASHES] += piece.beyond / max(piece.nearby, 1e-9)
        elif abs(xy) > SLANT * np.sqrt(xx * yy) and template.pen < spread < _ARROW * template.size:
            differences[kinds.SLANTED] += piece.nearby * (
                loose or thin
            )  # or else a neighbour's corner
    outside, weights = template.outside.reshape(-1), template.extra_weight.reshape(-1)
    for pixel in members:
        if outside[pixel] == 0 or (piece.attached and not piece.leaves):
            darkness = min(weights[pixel], 1.0) * (_LOOSE_SHOWN if loose else 1.0)
            add_to_patch(patch, template.to_patch, pixel, darkness)


@borrowing
def _covariance(pixels: Ints, width: int) -> tuple[float, float, float]:
    sx = sy = xx = xy = yy = 0.0
    for pixel in pixels:
        y, x = divmod(pixel, width)
        sx, sy, xx, xy, yy = sx + x, sy + y, xx + x * x, xy + x * y, yy + y * y
    n = len(pixels)
    return (
        max(xx / n - (sx / n) ** 2, 0.0),
        xy / n - sx * sy / n**2,
        max(yy / n - (sy / n) ** 2, 0.0),
    )
