"""From the picture that a reader drew or decoded to its sheet."""

import itertools
from typing import cast

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Ink
from ridgefind.engine.sheets.colours import find_pens
from ridgefind.engine.sheets.ink import WIDEST_LINE, find_ink
from ridgefind.engine.sheets.paper import FAINTEST, survey
from ridgefind.engine.sheets.photos import add_faint_strokes, evenly_lit, has_flat_paper
from ridgefind.engine.sheets.sheet import DEFAULT_DPI, Label, Sheet

_ZOOM = 3
_LARGEST_SCREENSHOT = 4_200_000  # pixels; 2560 × 1600 has 4.1 million
_TINY = 32  # a picture no longer than this is enlarged whatever its strokes, which run together
# A picture is enlarged if this share of its strokes' length is one pixel thick. Strokes that were
# drawn one pixel wide have about 0.65, and those of 1.8 pixels about 0.2.
_THIN = 0.4
_FEW_SPECKS, _SPECKLE = 3, 0.02  # lone pixels that are no noise: in all, and by stroke length
_FILLS = (110, 240)  # the grey levels of a fill that may hide a line of its own brightness
_LEAST_CONTRAST = 24  # in one channel, between such a line and its fill
_TILE = 256  # pixels a side of the pieces in which fills are looked for


def to_sheet(
    picture: Bytes,
    size: tuple[float, float],
    dpi: float = DEFAULT_DPI,
    page: int = 1,
    labels: tuple[Label, ...] = (),
    *,
    enlarge: bool = False,
) -> Sheet:
    """Find the ink, shade and pens of a grey or RGB picture of either polarity.

    With `enlarge`, the ink of a screenshot is found in a smoothly enlarged copy. That keeps the
    shape of a tiny symbol, which lies in the grey levels of its pixels.
    """
    picture = np.require(picture, requirements=["C", "W"])
    drawn = picture if picture.ndim == 2 else cast(Bytes, cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
    grey, paper = survey(drawn)
    negative = grey is not drawn
    is_clean = paper.contrast == FAINTEST  # in grain, colour is the noisiest part
    is_photo = not has_flat_paper(grey)
    if is_photo:
        grey, paper = survey(evenly_lit(grey), positive=True)
    elif picture.ndim == 3 and is_clean and _darken_hidden_lines(picture, grey, negative):
        paper = survey(grey, positive=True)[1]
    ink, shade = find_ink(grey, paper)
    if is_photo or not is_clean:
        add_faint_strokes(grey, ink, shade)
        shade = shade if shade is not None and shade.any() else None
    is_small = enlarge and ink.size <= _LARGEST_SCREENSHOT
    is_screenshot = is_small and (max(ink.shape) <= _TINY or _is_thin(ink))
    pens = find_pens(picture, grey, ink, negative, thin=is_screenshot, photo=is_photo)
    if is_screenshot:
        grey = cast(
            Bytes, cv2.resize(grey, None, fx=_ZOOM, fy=_ZOOM, interpolation=cv2.INTER_CUBIC)
        )
        coarse = ink
        # Enlarged grain has too few pits to be measured, so the first measure stands.
        ink, shade = find_ink(grey, survey(grey, positive=True, least_contrast=paper.contrast)[1])
        pens, dpi = None if pens is None else _enlarged_pens(pens, coarse) * ink, dpi * _ZOOM
    return Sheet(ink, size, dpi, page, shade, labels, pens=pens)


def _is_thin(ink: Ink) -> bool:
    """Whether much of the ink's length is strokes one pixel thick, and it is free of speckle.

    A screenshot has no speckle, and enlarged specks could no longer be told from dots.
    """
    padded = np.pad(ink, 1, "edge")
    across = padded[1:-1, :-2] + padded[1:-1, 2:]
    down = padded[:-2, 1:-1] + padded[2:, 1:-1]
    around = cv2.boxFilter(ink, -1, (3, 3), normalize=False) * ink
    joined, lone = around >= 3, np.count_nonzero(around == 1)
    thin = np.count_nonzero(joined & ((across == 0) | (down == 0)))
    edges = np.count_nonzero(joined & (across + down < 4)) - thin
    length = thin + edges / 2  # a thicker stroke has two edges
    return bool(thin > _THIN * length and lone <= max(_FEW_SPECKS, _SPECKLE * length))


def _enlarged_pens(pens: Bytes, ink: Ink) -> Bytes:
    """The pens at the enlarged size, spread over the paper that the smoothed strokes may reach."""
    spread = np.where(ink, pens, cv2.dilate(pens, np.ones((3, 3), np.uint8)))
    return spread.repeat(_ZOOM, axis=0).repeat(_ZOOM, axis=1)


def _darken_hidden_lines(picture: Bytes, grey: Bytes, negative: bool) -> bool:
    """Darken, in `grey`, the lines that differ from a fill by colour alone. True if there are any.

    Such a line is a valley in at least one channel, and hardly one in grey.
    """
    square, reach = np.ones((WIDEST_LINE + 1, WIDEST_LINE + 1), np.uint8), WIDEST_LINE
    samples = cv2.inRange(np.ascontiguousarray(grey[::8, ::8]), *_FILLS)
    filled, step, found = cv2.erode(samples, np.ones((2, 2), np.uint8)), _TILE // 8, False
    for row, column in itertools.product(*(range(0, side, step) for side in filled.shape)):
        if not filled[row : row + step, column : column + step].any():
            continue
        top, left = max(0, 8 * row - reach), max(0, 8 * column - reach)
        tile = np.s_[top : 8 * row + _TILE + reach, left : 8 * column + _TILE + reach]
        colours = ~picture[tile] if negative else picture[tile]
        red, green, blue = cv2.split(cv2.morphologyEx(colours, cv2.MORPH_BLACKHAT, square))
        depth = np.maximum(np.maximum(red, green), blue)
        own = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
        above, below = (
            cv2.morphologyEx(own, way, square) for way in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN)
        )
        hidden = (depth >= _LEAST_CONTRAST) & (cv2.dilate(above - own, square) < FAINTEST)
        hidden &= (below >= _FILLS[0]) & (above <= _FILLS[1])
        if hidden.any():  # a narrow gap between two such lines is a valley in another channel
            fill = cv2.medianBlur(np.ascontiguousarray(colours), 2 * reach + 1)
            hidden &= cv2.absdiff(colours, fill).max(axis=2) >= _LEAST_CONTRAST
            np.minimum(grey[tile], cv2.subtract(below, depth), out=grey[tile], where=hidden)
            found |= bool(hidden.any())
    return found
