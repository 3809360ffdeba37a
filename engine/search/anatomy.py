"""An example, set upright at a working size and taken apart into what matters and what does not."""

from dataclasses import dataclass

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Flags, Ink
from ridgefind.engine.errors import ExampleError
from ridgefind.engine.example import Example
from ridgefind.engine.regions import runs as rle
from ridgefind.engine.regions.parts import DIRECTIONS, Parts, split
from ridgefind.engine.regions.strokes import END, strokes_of
from ridgefind.engine.regions.words import word_lengths
from ridgefind.engine.search.leads import Lead, find_leads, in_line

SMALLEST = 10  # pixels across
MOST_PARTS = 400  # more, and it is a piece of a sheet rather than a symbol

_PEN = 4.0  # pixels at the working size: enough to see a short stub
_SIZES = (64, 480)  # pixels across at the working size
_BORDER = 12
_CORE = 0.5  # a part this share of the largest one's size is as essential as it
_LEAD_PART = 0.22  # and so is a smaller one that is a lead, such as a contact's far side
_TWO_LETTERS = 0.36  # two larger parts side by side are not taken for a word
_FILL = 0.11  # ink this deep is a fill, and says nothing of the pen
_SLANT = 0.45  # the correlation of x and y above which a part is no upright letter
_ASPECTS = (0.3, 0.9)  # a letter's narrower side over its longer
_LETTER_PENS = 3.0  # the least height of a letter
_SLIVER = 0.12  # a part that reaches no deeper into the crop is a neighbour's
_PARALLEL = np.radians(5)
_ORIENTATIONS = 4  # how many of the commonest stroke directions are tried as upright

_PLAIN = "it is too plain to mean anything, like a dot or a bare line; take in more of the symbol"


@dataclass(frozen=True, eq=False)
class Anatomy:
    """Images of one shape. Whatever is in none of them is blank or a stray."""

    core: Ink  # the large parts, with their leads
    details: Ink  # small parts of their own: dashes, arrows, signs and single letters
    text: Ink  # words, which differ from one instance to the next
    shade: Ink
    leads: list[Lead]
    pen: float
    to_example: Doubles  # 2 × 3, from these images to the example's pixels

    @property
    def zoom(self) -> float:
        """Pixels here to one of the example's."""
        return 1 / float(np.hypot(*self.to_example[:, 0]))


def dissect(example: Example) -> Anatomy:
    """Raises ExampleError if the example is too small, too plain or too busy to search with."""
    parts = split(example.ink)
    if len(parts.moments) > MOST_PARTS:
        raise ExampleError("it holds far more than one symbol; give a box round one")
    ink = parts.image(np.ones(len(parts.moments), bool)).copy()
    _refuse_plain(ink)
    width, height = cv2.boundingRect(ink)[2:]
    pen = _pen(ink)
    zoom = float(np.clip(_PEN / pen, *np.divide(_SIZES, max(width, height))))
    ink = _without_cut_dots(parts.image(~_scraps(parts, pen)).copy(), pen)
    cut = ink.copy()
    cut[2:-2, 2:-2] = 0
    shade = np.zeros_like(ink) if example.shade is None else example.shade
    if cut.any():  # the user drew the box square to the symbol
        square = _dissect_at(ink, cut, shade, 0, zoom, pen)
        if square.leads or 0 in _upright_angles(ink):
            return square
    tried = [_dissect_at(ink, cut, shade, angle, zoom, pen) for angle in _upright_angles(ink)]
    return max(tried, key=_uprightness)


def _uprightness(anatomy: Anatomy) -> float:
    """Symbols are drawn with their leads along the axes, often in line, and often symmetrically."""
    leads, pen = anatomy.leads, anatomy.pen
    merit = sum(np.clip(lead.length / lead.width - 2, 0, 3) for lead in leads)
    merit += 2 * sum(any(in_line(lead, other, pen) for other in leads) for lead in leads)
    x, y, width, height = cv2.boundingRect(anatomy.core)
    core = anatomy.core[y : y + height, x : x + width]
    near = cv2.dilate(core, np.ones((3, 3), np.uint8))
    symmetry = max((core & mirrored).sum() for mirrored in (near[::-1], near[:, ::-1])) / core.sum()
    return merit + 6 * symmetry**2


def resampled(ink: Ink, matrix: Doubles, size: tuple[int, int], level: float = 0.5) -> Ink:
    """Move ink by a similarity `matrix`, keeping the pixels that are more than `level` covered."""
    grey, zoom = ink * np.uint8(255), float(np.hypot(*matrix[:, 0]))
    if zoom < 0.8:
        grey = cv2.GaussianBlur(grey, (0, 0), 0.35 / zoom)
    centred = np.column_stack([matrix[:, :2], matrix @ (0.5, 0.5, 1) - 0.5])
    return (cv2.warpAffine(grey, centred, size) > 255 * level).view(np.uint8)


def _dissect_at(ink: Ink, cut: Ink, shade: Ink, angle: float, zoom: float, pen: float) -> Anatomy:
    matrix = np.asarray(cv2.getRotationMatrix2D((0, 0), -angle, zoom), np.float64)
    outline = cv2.convexHull(cv2.findNonZero(ink)).reshape(-1, 2) @ matrix[:, :2].T
    matrix[:, 2] = np.ceil(_BORDER + zoom - outline.min(axis=0))
    width, height = (np.ptp(outline, axis=0) + 2 * (_BORDER + zoom + 1)).astype(int).tolist()
    upright = resampled(ink, matrix, (width, height), 0.49 * min(1, pen * zoom / 1.6))
    cut = resampled(cut, matrix, (width, height), 0.1)
    pen = _pen(upright)
    parts = split(upright)
    shares = parts.sizes / parts.sizes.max()
    letters = word_lengths(parts, shares < 0.8)
    text = (letters > 2) | (letters > 0) & (shares < _TWO_LETTERS)
    core = (shares >= _CORE) & ~text | _lead_parts(parts, ~text, cut, pen)
    text |= _lone_letters(parts, core, text, pen)
    core_ink = parts.image(core).copy()
    return Anatomy(
        core=core_ink,
        details=parts.image(~core & ~text).copy(),
        text=parts.image(text).copy(),
        shade=resampled(shade, matrix, (width, height)),
        leads=find_leads(core_ink, cut, pen),
        pen=pen,
        to_example=np.asarray(cv2.invertAffineTransform(matrix), np.float64),
    )


def _lead_parts(parts: Parts, eligible: Flags, cut: Ink, pen: float) -> Flags:
    """Parts that reach the example's edge with a lead that is long, or in line with another."""
    least = _LEAD_PART * parts.sizes.max()
    found = np.zeros(len(eligible), bool)
    if np.count_nonzero(eligible & (parts.sizes >= least)) > 1:
        rows, starts, stops = (parts.runs - rle.BORDER).T
        leads = find_leads(parts.image(eligible).copy(), cut, pen)
        for lead in leads:
            if lead.length >= least or any(in_line(lead, other, 2 * pen) for other in leads):
                x, y = np.floor(lead.base + lead.outward * lead.length / 2)
                found[parts.of_run[(rows == y) & (starts <= x) & (x < stops)]] = True
    return found


def _scraps(parts: Parts, pen: float) -> Flags:
    """What the crop caught of the symbol's neighbours: slivers at its edge, and passing wires."""
    low, high = (parts.extents[:, :: DIRECTIONS // 2] - rle.BORDER).transpose(2, 0, 1)
    at_low, at_high = low < 0.5, high > np.subtract(parts.shape[::-1], 0.5)
    passing = ((at_low & at_high) & ((high - low)[:, ::-1] <= 2 * pen)).any(axis=1)
    if passing.all():
        return ~passing
    largest = parts.sizes[~passing].max()
    sliver = (high - low < _SLIVER * largest) | (parts.sizes[:, None] < _LEAD_PART * largest)
    scraps = ((at_low | at_high) & sliver).any(axis=1) & (parts.sizes < largest)
    # A picture trimmed to its ink has cut nothing, and there a bar may run from edge to edge.
    return scraps & (parts.sizes < _CORE * largest) | passing & (parts.sizes > 1.2 * largest)


def _pen(ink: Ink) -> float:
    """The width of the thinner strokes, from the shorter runs across and down, fills aside."""
    size = max(cv2.boundingRect(ink)[2:])
    lines = ink & ~cv2.dilate(_thick(ink, max(_FILL * size, 3)), np.ones((3, 3), np.uint8))
    runs = [rle.ink_runs(rle.canvas_of(view)) for view in (lines, lines.T)]
    lengths = np.sort(np.concatenate([each[:, 2] - each[:, 1] for each in runs]))
    if len(lengths) < size / 4:
        return max(_FILL * size / 2, 1)
    pen = float(lengths[len(lengths) // 10 : len(lengths) // 2 + 1].mean())
    return pen if 4 * lines.sum() > ink.sum() else max(pen, _FILL * size / 2)  # mere tips are too thin


def _thick(ink: Ink, radius: float) -> Ink:
    """The ink that a disc of this radius can reach without touching paper."""
    deep = cv2.distanceTransform(np.pad(ink, 1), cv2.DIST_L2, 5)[1:-1, 1:-1] > radius
    if not deep.any():
        return deep.view(np.uint8)
    return ink & (cv2.distanceTransform((~deep).view(np.uint8), cv2.DIST_L2, 5) <= radius)


def _without_cut_dots(ink: Ink, pen: float) -> Ink:
    """Erase the junction dots that the crop cut through, so that their wires count as leads."""
    ink, largest = ink.copy(), round(_LEAD_PART * max(ink.shape))
    for view in (ink, ink[::-1], ink.T, ink.T[::-1]):
        edges = np.flatnonzero(np.diff(view[0] | view[min(1, len(view) - 1)], prepend=0, append=0))
        for start, stop in edges.reshape(-1, 2):
            if 2 * pen <= stop - start <= largest:
                strip = view[:, max(start - round(pen), 0) : stop + round(pen)]
                widths = strip.sum(axis=1)
                depth = 1 + int(np.argmax(widths[1:] <= 1.5 * pen))
                wire = widths[depth : depth + round(3 * pen)]
                solid = widths[:depth].mean() > 0.6 * (stop - start)
                if solid and depth <= largest and ((wire > 0) & (wire <= 1.5 * pen)).all():
                    strip[:depth] = strip[min(depth + 1, len(strip) - 1)]
    return ink


def _lone_letters(parts: Parts, core: Flags, text: Flags, pen: float) -> Flags:
    """Small upright parts that stand outside the body, such as the numbers of pins.

    One that slants, is a dash, has a copy next to it, or adjoins any of those, is not text.
    """
    _, x, y, xx, xy, yy = parts.moments.T
    low, high = parts.extents[:, :: DIRECTIONS // 2].transpose(2, 0, 1)
    aspect = (high - low).min(axis=1) / (high - low).max(axis=1)
    shaped = (abs(xy) < _SLANT * np.sqrt(xx * yy)) & (aspect > _ASPECTS[0]) & (aspect < _ASPECTS[1])
    shaped &= parts.sizes > _LETTER_PENS * pen
    gaps = np.maximum(low[:, None] - high, low - high[:, None]).max(axis=2) / parts.sizes[:, None]
    angles = np.arange(DIRECTIONS) * np.pi / DIRECTIONS
    outlines = parts.extents - (np.outer(x, np.cos(angles)) + np.outer(y, np.sin(angles)))[..., None]
    copies = abs(outlines[:, None] - outlines).max(axis=(2, 3)) < 0.08 * parts.sizes
    shaped &= (copies & (gaps < 0.5)).sum(axis=1) == 1
    shaped &= ~((gaps < 0.3) & ~core & ~text & ~shaped).any(axis=1)
    rims = cv2.findContours(parts.drawn(core), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    inside = [any(cv2.pointPolygonTest(rim, point, False) > 0 for rim in rims) for point in zip(x, y, strict=True)]
    return ~core & shaped & (parts.sizes < _TWO_LETTERS * parts.sizes.max()) & ~np.array(inside)


def _upright_angles(ink: Ink) -> list[float]:
    """The commonest stroke directions, in degrees from −45 to 45."""
    lines, corners = strokes_of(ink)
    spans = (lines[:, 2:] - lines[:, :2]) @ (1, -1j)
    turns, votes = (spans / abs(spans).clip(1e-9)) ** 4, abs(spans) ** 2
    tips = corners[corners[:, 2] == END, :2]
    votes[(lines.reshape(-1, 2, 1, 2) == tips).all(axis=3).any(axis=(1, 2))] *= 4  # may be a lead
    angles: list[float] = []
    while len(angles) < _ORIENTATIONS and votes.any():
        agree = (turns[:, None] * turns.conj()).real > np.cos(4 * _PARALLEL)
        members = agree[(agree @ votes).argmax()]
        angle = float(np.angle(votes[members] @ turns[members], deg=True)) / 4
        angles.append(angle if abs(angle) > 1 else 0.0)
        votes[members] = 0
    return angles or [0.0]


def _refuse_plain(ink: Ink) -> None:
    points = cv2.findNonZero(ink)
    if points is None or max(cv2.boundingRect(ink)[2:]) < SMALLEST:
        raise ExampleError(f"it is under {SMALLEST} pixels across; give a larger picture of it")
    hull = cv2.convexHull(points)
    narrowest = min(cv2.minAreaRect(hull)[1]) + 1
    padded: Bytes = np.pad(ink, 1)
    inscribed = 2 * float(cv2.distanceTransform(padded, cv2.DIST_L2, 5).max())
    solid = len(points) >= 0.9 * cv2.contourArea(hull) or narrowest <= SMALLEST / 2
    if solid and narrowest <= 1.15 * inscribed + 1.5:
        raise ExampleError(_PLAIN)
