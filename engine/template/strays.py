"""What a crop catches besides the symbol: scraps of neighbours, words, and the labels of pins.

Shares are of the size of the example's largest part.
"""

import cv2
import numpy as np

from ridgefind.engine.arrays import Flags, Ink
from ridgefind.engine.regions.parts import DIRECTIONS, Parts
from ridgefind.engine.regions.runs import BORDER
from ridgefind.engine.regions.words import SLANT, word_lengths

_SCRAP = 0.22  # a smaller part at the crop's edge is a neighbour's
_SLIVER, _SLIVER_LENGTH = 0.12, 0.5  # and so is a longer one that reaches no deeper than this
_LETTER, _LETTER_IN_WORD = 0.36, 0.8  # the largest letter: alone or in a pair, and among more
_LETTER_PENS = 3.0  # the least height of a letter
_ASPECTS = (0.3, 0.9)  # a letter's narrower side over its longer


def scraps(parts: Parts, pen: float) -> Flags:
    """Parts that the crop cut from neighbours, and wires that merely pass by."""
    low, high = (parts.extents[:, :: DIRECTIONS // 2] - BORDER).transpose(2, 0, 1)
    at_low, at_high = low < 0.5, high > np.subtract(parts.shape[::-1], 0.5)
    passing = (at_low & at_high & ((high - low)[:, ::-1] <= 2 * pen)).any(axis=1)
    if passing.all():
        return ~passing
    shares = parts.sizes / parts.sizes[~passing].max()
    shallow = (high - low) * (shares / parts.sizes)[:, None] < _SLIVER
    cut = ((at_low | at_high) & (shallow | (shares[:, None] < _SCRAP))).any(axis=1)
    # In a picture trimmed to its ink, a bar of the symbol may also run from edge to edge.
    return cut & (shares < _SLIVER_LENGTH) | passing & (shares > 1.2)


def words(parts: Parts) -> Flags:
    """The letters of words. Two large parts side by side are not taken for one."""
    shares = parts.sizes / parts.sizes.max()
    letters = word_lengths(parts, shares < _LETTER_IN_WORD)
    return (letters > 2) | (letters > 0) & (shares < _LETTER)


def lone_letters(parts: Parts, core: Flags, text: Flags, pen: float) -> Flags:
    """Small upright parts that stand outside the body, such as the numbers of pins.

    One that slants, is a dash, has a copy next to it, or adjoins any of those, is not text.
    """
    _, x, y, xx, xy, yy = parts.moments.T
    low, high = parts.extents[:, :: DIRECTIONS // 2].transpose(2, 0, 1)
    aspect = (high - low).min(axis=1) / (high - low).max(axis=1)
    span = (high[core].max(axis=0, initial=0) - low[core].min(axis=0, initial=np.inf)).max()
    shaped = (abs(xy) < SLANT * np.sqrt(xx * yy)) & (aspect > _ASPECTS[0]) & (aspect < _ASPECTS[1])
    shaped &= (parts.sizes > _LETTER_PENS * pen) & (parts.sizes < _LETTER * span)
    gaps = np.maximum(low[:, None] - high, low - high[:, None]).max(axis=2) / parts.sizes[:, None]
    angles = np.arange(DIRECTIONS) * np.pi / DIRECTIONS
    centres = np.outer(x, np.cos(angles)) + np.outer(y, np.sin(angles))
    outlines = parts.extents - centres[..., None]
    copies = abs(outlines[:, None] - outlines).max(axis=(2, 3)) < 0.08 * parts.sizes
    shaped &= (copies & (gaps < 0.5)).sum(axis=1) == 1
    shaped &= ~((gaps < 0.3) & ~core & ~text & ~shaped).any(axis=1)
    return shaped & ~core & (enclosed(parts.drawn(core))[y.astype(int), x.astype(int)] == 0)


def enclosed(ink: Ink) -> Ink:
    """Ink with its holes filled."""
    rims = cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    filled = np.zeros_like(ink)
    cv2.fillPoly(filled, rims, (1,))
    return filled
