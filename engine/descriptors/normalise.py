"""From a cut-out symbol to a square patch, free of its place and size (thesis 3.4.1)."""

import math
from typing import Literal

import cv2
import numpy as np

from ridgefind.engine.arrays import Floats, Ink
from ridgefind.engine.errors import ExampleError, OptionError

Centre = Literal["hull", "circle"]

_MARGIN = 1.05  # the disc's radius over the symbol's: room for blur, at a cost in resolution
_STRAY_SPECKS = 0.02  # specks expected to survive: fewer costs more pieces of a broken line
_SPECK_GROWTH = 6.0  # roughly, the ways in which a speck can be one pixel larger
_RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)  # a pixel's neighbours
_LARGEST_SPECK = 40  # pixels; a larger part is the symbol's, however noisy the image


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


def enclosing_disc(ink: Ink, centre: Centre = "hull") -> tuple[float, float, float]:
    """(x, y, radius) of a disc that holds all the ink.

    "circle" is the thesis's smallest one. "hull" is centred on the convex hull's centroid, which
    moves less when a symbol is bent.
    """
    outlines, _ = cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        raise ExampleError("it is blank; give a picture of a symbol")
    hull = cv2.convexHull(np.concatenate(outlines))
    moments = cv2.moments(hull)
    if centre == "hull" and moments["m00"] > 0:
        x, y = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    else:
        (x, y), _ = cv2.minEnclosingCircle(hull)
    reach = float(np.hypot(hull[:, 0, 0] - x, hull[:, 0, 1] - y).max())
    return x + 0.5, y + 0.5, reach + 0.5


def disc_patch(ink: Ink, disc: tuple[float, float, float], side: int) -> Floats:
    """The square round a disc (x, y, radius) as (side, side) shares of ink, from 0 to 1."""
    x, y, radius = disc
    fine = side * math.ceil(2 * radius / side)  # at least the ink's resolution: no line is missed
    step = 2 * radius / fine
    start = step / 2 - radius - 0.5
    to_ink = np.array([[step, 0, x + start], [0, step, y + start]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    square = cv2.warpAffine(ink * np.uint8(255), to_ink, (fine, fine), flags=flags)
    return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA) / np.float32(255)


def normalise(ink: Ink, side: int = 64, centre: Centre = "hull") -> Floats:
    """Despeckle a symbol, and centre and scale it to fill the disc of a (side, side) patch."""
    clean = despeckle(ink)
    x, y, radius = enclosing_disc(clean, centre)
    return disc_patch(clean, (x, y, radius * _MARGIN), side)
