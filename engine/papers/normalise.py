"""From a cut-out symbol to a square patch, free of its place and size (thesis 3.4.1)."""

import math
from typing import Literal

import cv2
import numpy as np

from ridgefind.engine.arrays import Floats, Ink
from ridgefind.engine.errors import ExampleError
from ridgefind.engine.wholes.speckle import despeckle

Centre = Literal["hull", "circle"]

_MARGIN = 1.05  # The disc is this much larger than the symbol, to leave room for blur.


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
