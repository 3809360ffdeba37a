"""An example, set upright at a working size and taken apart into what matters and what does not."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Ink
from ridgefind.engine.errors import ExampleError
from ridgefind.engine.example import Example
from ridgefind.engine.regions.parts import Parts, split
from ridgefind.engine.regions.runs import BORDER
from ridgefind.engine.template import strays, wiring
from ridgefind.engine.template.leads import Lead, find_leads, in_line, without
from ridgefind.engine.template.strokework import (
    distance_to,
    is_plain,
    morphed,
    pen_of,
    resampled,
    smoothed,
    stroke_angles,
)

SMALLEST = 10  # pixels across
MOST_PARTS = 400  # more, and it is a piece of a sheet rather than a symbol

_MOST_CROSSINGS = 40  # lines that its average row may cross, for the same reason
_LARGEST = 2000  # pixels across; a larger picture is reduced before anything else
_PEN = 4.0  # pixels at the working size: enough to see a short stub
_SIZES = (64, 480)  # pixels across at the working size
_MARGIN = 12  # blank pixels round the working images
_CORE = 0.5  # a part this share of the largest one's size is as essential as it
_LEAD_PART = 0.22  # and so is a smaller one that is a lead, such as a contact's far side
_LEAD_WORD = 0.35  # or one this large, though it stands in a row as letters do
_AS_GIVEN = 2.0  # how much more upright another angle must seem than the one that the example has
_RARER = 0.6  # and how much more than a commoner direction of its strokes
_LEAST_BODY = 2.5  # pens; with less, the example is only wires that meet

_PLAIN = "it is too plain to mean anything, like a dot or a bare line; take in more of the symbol"


@dataclass(frozen=True, eq=False)
class Anatomy:
    """Images of one shape."""

    core: Ink  # the large parts, with their leads
    body: Ink  # the core without them
    details: Ink  # small parts of their own: dashes, arrows, signs and enclosed letters
    text: Ink  # labels, which differ from one instance to the next
    strays: Ink  # all that the example shows besides its core and details
    shade: Ink
    cut: Ink  # where the crop cut a stroke, which may run on in any way
    leads: list[Lead]
    pen: float
    to_example: Doubles  # 2 × 3, from these images to the example's pixels

    @property
    def zoom(self) -> float:
        """Pixels here to one of the example's."""
        return 1 / float(np.hypot(*self.to_example[:, 0]))


class _Cleaned(NamedTuple):
    ink: Ink
    given: Ink  # with its scraps and wiring
    shade: Ink
    pen: float
    reduction: int  # how many times smaller than the example


def dissect(example: Example) -> Anatomy:
    """Raises ExampleError if the example is too small, too plain or too busy to search with."""
    cleaned = _clean(example)
    anatomy = _dissect_at(cleaned, 0) if wiring.cut_ink(cleaned.ink).any() else None
    if anatomy is None or not anatomy.leads:  # no crop tells which way is up
        angles = list(dict.fromkeys(stroke_angles(cleaned.ink)))
        tried = [_dissect_at(cleaned, angle) for angle in angles]
        priors = [_AS_GIVEN * (angle == 0) - _RARER * rank for rank, angle in enumerate(angles)]
        anatomy = tried[int(np.argmax(np.add([_uprightness(each) for each in tried], priors)))]
    if max(cv2.boundingRect(anatomy.body)[2:]) < _LEAST_BODY * anatomy.pen:
        raise ExampleError(_PLAIN)
    return anatomy


def _clean(example: Example) -> _Cleaned:
    reduction = -(-max(cv2.boundingRect(example.ink)[2:]) // _LARGEST)
    shade = np.zeros_like(example.ink) if example.shade is None else example.shade
    ink, shade = _reduced(example.ink, reduction), _reduced(shade, reduction)
    parts = split(ink)
    if len(parts.moments) > MOST_PARTS or len(parts.runs) > _MOST_CROSSINGS * max(ink.shape):
        raise ExampleError("it holds far more than one symbol; give a box round one")
    ink = given = parts.image(np.ones(len(parts.moments), bool)).copy()
    if max(cv2.boundingRect(ink)[2:]) < SMALLEST:
        raise ExampleError(f"it is under {SMALLEST} pixels across; give a larger picture of it")
    if is_plain(ink):
        raise ExampleError(_PLAIN)
    pen = pen_of(ink)
    ink = wiring.without_cut_wiring(parts.image(~strays.scraps(parts, pen)), pen)
    if max(cv2.boundingRect(ink)[2:]) < SMALLEST:
        raise ExampleError(_PLAIN)
    return _Cleaned(ink, given, shade, pen, reduction)


def _reduced(ink: Ink, factor: int) -> Ink:
    """A whole number of times smaller, without losing a line."""
    half = (factor - 1) // 2
    return morphed(ink, cv2.MORPH_DILATE, (factor, factor))[half::factor, half::factor].copy()


def _dissect_at(cleaned: _Cleaned, angle: float) -> Anatomy:
    points = cv2.convexHull(cv2.findNonZero(cleaned.ink)).reshape(-1, 2)
    zoom = float(np.clip(_PEN / cleaned.pen, *np.divide(_SIZES, np.ptp(points, axis=0).max() + 1)))
    matrix = np.asarray(cv2.getRotationMatrix2D((0, 0), -angle, zoom), np.float64)
    outline = points @ matrix[:, :2].T
    matrix[:, 2] = np.ceil(_MARGIN + zoom - outline.min(axis=0))
    width, height = (np.ptp(outline, axis=0) + 2 * (_MARGIN + zoom + 1)).astype(int).tolist()
    level = 0.49 * min(1, cleaned.pen * zoom / 1.6)  # lower for hairlines, which would else break
    upright = resampled(cleaned.ink, matrix, (width, height), level)
    cut = resampled(wiring.cut_ink(cleaned.ink), matrix, (width, height), 0.1)
    if not upright.any():
        raise ExampleError("its lines are too fine for its size; give a box round one symbol")
    pen = pen_of(upright)
    upright = wiring.without_dots(smoothed(upright, pen) if angle else upright, pen)
    touching = wiring.labels_on(upright, find_leads(upright, cut, pen), pen)
    parts = split(upright & ~touching)
    if not len(parts.moments):
        raise ExampleError(_PLAIN)
    text = strays.words(parts)
    core = (parts.sizes >= _CORE * parts.sizes.max()) & ~text | _lead_parts(parts, text, cut, pen)
    text &= ~core
    text |= strays.lone_letters(parts, core, text, pen)
    core_ink = parts.image(core).copy()
    leads, details = find_leads(core_ink, cut, pen), parts.image(~core & ~text).copy()
    given = resampled(cleaned.given, matrix, (width, height), level)
    return Anatomy(
        core=core_ink,
        body=without(core_ink, leads, pen),
        details=details,
        text=parts.image(text) | touching,
        strays=given & (distance_to(core_ink | details) > pen / 2),
        shade=_closed(resampled(cleaned.shade, matrix, (width, height)), 2 * pen),
        cut=cut & (not wiring.is_trimmed(cleaned.ink)),
        leads=leads,
        pen=pen,
        to_example=np.asarray(cv2.invertAffineTransform(matrix), np.float64) * cleaned.reduction,
    )


def _closed(shade: Ink, radius: float) -> Ink:
    """Shade that runs on under the lines and letters drawn on it."""
    if not shade.any():
        return shade
    return (distance_to((distance_to(shade) > radius).view(np.uint8)) > radius).view(
        np.uint8
    ) | shade


def _lead_parts(parts: Parts, text: Flags, cut: Ink, pen: float) -> Flags:
    """Parts that reach the example's edge with a lead that is long, or in line with another."""
    least = _LEAD_PART * parts.sizes.max()
    eligible = ~text | (parts.sizes >= _LEAD_WORD * parts.sizes.max())
    found = np.zeros(len(eligible), bool)
    if np.count_nonzero(eligible & (parts.sizes >= 2 * pen)) > 1:
        rows, starts, stops = (parts.runs - BORDER).T
        leads = find_leads(parts.image(eligible).copy(), cut, pen)
        for lead in leads:
            if lead.length >= least or any(in_line(lead, other, 2 * pen) for other in leads):
                x, y = np.floor(lead.base + lead.outward * lead.length / 2)
                found[parts.of_run[(rows == y) & (starts <= x) & (x < stops)]] = True
    return found


def _uprightness(anatomy: Anatomy) -> float:
    """Symbols are drawn with their leads along the axes, often in line, and often symmetrically."""
    leads, pen = anatomy.leads, anatomy.pen
    lengths = sorted((np.clip(lead.length / lead.width - 2, 0, 3) for lead in leads), reverse=True)
    merit = (
        sum(lengths[:2])
        + 3 * bool(leads)
        + 4 * any(in_line(one, other, pen) for one in leads for other in leads)
    )
    x, y, width, height = cv2.boundingRect(anatomy.core)
    core = anatomy.core[y : y + height, x : x + width]
    near = morphed(core, cv2.MORPH_DILATE, (3, 3))
    symmetry = max((core & mirrored).sum() for mirrored in (near[::-1], near[:, ::-1])) / core.sum()
    return merit + 6 * symmetry**2
