"""Removing the speckle that a scanner or a copier adds to a picture of a symbol."""

import math

import cv2
import numpy as np

from ridgefind.engine.arrays import Ink
from ridgefind.engine.errors import OptionError

_STRAY_SPECKS = 0.02  # This many specks may be expected to survive. Fewer would eat broken lines.
_SPECK_GROWTH = 6.0  # A speck can grow by one pixel in about this many ways.
_RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)  # a pixel's neighbours
_LARGEST_SPECK = 40  # A part with more pixels belongs to the symbol, however noisy the image is.


def checked_ink(ink: Ink) -> Ink:
    """Refuse a grey picture or a path given as ink, and take flags for 1 and 0."""
    image = np.asarray(ink)
    if image.ndim != 2 or not image.size or image.dtype not in (bool, np.uint8) or image.max() > 1:
        raise OptionError("Give ink as 1 on paper of 0, in bytes or flags; Example.load makes it.")
    return np.ascontiguousarray(image).view(np.uint8)


def despeckle(ink: Ink) -> Ink:
    """Drop the parts that are small enough to be noise, judging by how many lone pixels there are.

    The thesis uses a morphological opening, which also wipes out thin lines. This leaves a clean
    image as it is.
    """
    ink = checked_ink(ink)
    neighbours = cv2.dilate(ink, _RING)
    lone = np.count_nonzero(ink > neighbours)
    if not lone:
        return ink
    inked = np.flatnonzero(ink.view(bool))
    rate = lone / max(ink.size - len(inked), 1)
    rate /= max(1 - 10 * rate, 0.5)  # in dense noise, many flipped pixels are not alone
    rarity = min(_SPECK_GROWTH * rate, 0.9)  # of a speck, against one a pixel smaller
    largest = min(1 + math.log(_STRAY_SPECKS / lone) / math.log(rarity), _LARGEST_SPECK)
    parts = np.asarray(cv2.connectedComponents(ink, connectivity=8)[1], np.int32).ravel()[inked]
    clean = np.zeros_like(ink)
    clean.ravel()[inked] = np.bincount(parts)[parts] > largest
    return clean if clean.any() else ink
