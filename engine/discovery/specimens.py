"""A clean example of a body: its own ink and the stubs of its wires, without its surroundings."""

from dataclasses import replace
from typing import Any, NamedTuple

import cv2
import numpy as np

from ridgefind.engine.arrays import Flags, Ints
from ridgefind.engine.discovery.bodies import ALL_PENS
from ridgefind.engine.example import Example
from ridgefind.engine.layers import PixelBox
from ridgefind.engine.sheets.pens import FAMILY

_LEAD = 0.4  # of the body's size: how much of each wire is kept...
_LONGEST_LEAD = 40  # ...up to so many pixels
_RIM = 3  # pixels from a stroke's centre line to beyond its edge
_MARGIN = 3


class Specimen(NamedTuple):
    """An example, its box on the sheet in pixels, and its pixels of ink to one of the body's."""

    example: Example
    box: PixelBox
    clutter: float
    figure: float  # the length of its strokes without the wires, as half that of their edges


def surroundings(body: Any, width: int, height: int) -> PixelBox:
    """The box of a sheet that a body's example is made from."""
    reach = _lead(body) + _RIM
    box = (body["box"] + reach * np.array([-1, -1, 1, 1])).round().clip(0, (width, height) * 2)
    return tuple(box.astype(int).tolist())


def specimen_of(body: Any, crop: Example, box: PixelBox) -> Specimen:
    """Clean the picture of a body's `surroundings`."""
    ink = crop.ink > 0
    if body["pen"] != ALL_PENS and crop.pens is not None:
        ink &= FAMILY[crop.pens] == body["pen"]
    hull = np.zeros(ink.shape, np.uint8)
    corners = _corners(body["hull"]) - box[:2]
    cv2.fillConvexPoly(hull, corners.round().astype(np.int32), (1,))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _RIM + 1,) * 2)
    inside = cv2.dilate(hull, disc) > 0
    own = ink & inside
    leads = _leads(ink, inside, _lead(body)) | _leads(ink.T, inside.T, _lead(body)).T
    kept = own | leads
    if not own.any():
        return Specimen(crop, box, np.inf, 1.0)
    x, y, width, height = cv2.boundingRect(own.view(np.uint8))
    low, high = np.array([x, y]) - _MARGIN, np.array([x + width, y + height]) + _MARGIN
    if leads.any():  # a wire must run out of the picture, to be known for one
        x, y, width, height = cv2.boundingRect(np.ascontiguousarray(leads).view(np.uint8))
        low, high = np.minimum(low, (x, y)), np.maximum(high, (x + width, y + height))
    (x0, y0), (x1, y1) = low.clip(0).tolist(), np.minimum(high, ink.shape[::-1]).tolist()
    window = slice(y0, y1), slice(x0, x1)
    example = replace(
        crop,
        ink=kept[window].astype(np.uint8),
        shade=None if crop.shade is None else (crop.shade * hull)[window],
        pens=None if crop.pens is None else (crop.pens * kept)[window],
    )
    place = box[0] + x0, box[1] + y0, box[0] + x1, box[1] + y1
    edges, _ = cv2.findContours(own.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    figure = max(1.0, sum(cv2.arcLength(edge, True) for edge in edges) / 2)
    return Specimen(example, place, float(kept.sum() / body["length"]), figure)


def _lead(body: Any) -> int:
    return round(min(_LEAD * max(body["box"][2:] - body["box"][:2]), _LONGEST_LEAD))


def _corners(extents: Any) -> Any:
    """The corners of the polygon whose sides lie so far out in evenly spaced directions."""
    step = 2 * np.pi / len(extents)
    sideways = (np.roll(extents, -1) - extents * np.cos(step)) / np.sin(step)
    corners = (extents + 1j * sideways) * np.exp(1j * step * np.arange(len(extents)))
    return np.column_stack([corners.real, corners.imag])


def _leads(ink: Flags, inside: Flags, length: int) -> Flags:
    """The level wires that leave a body to the left or right, each for at most a length."""
    leads = np.zeros(ink.shape, bool)
    rows = np.flatnonzero(inside.any(axis=1))
    for flip in (1, -1):
        picture, body, found = ink[:, ::flip], inside[:, ::flip], leads[:, ::flip]
        edge = np.flatnonzero(body.any(axis=0)).max(initial=0) + 1
        beyond = np.pad(picture[:, edge + 2 : edge + length], ((0, 0), (0, 1)))
        stops = edge + 2 + beyond.argmin(axis=1)
        wired = (stops >= edge + 0.5 * length) & (stops > edge + 2) & body.any(axis=1)
        for band in _bands(wired):
            passing = band[0] <= rows[0] + _RIM or band[-1] >= rows[-1] - _RIM
            if len(band) <= 4 * _RIM and not (passing and picture[band].all(axis=1).any()):
                start = np.flatnonzero(body[band].any(axis=0))[-1]
                found[band, start : stops[band].max()] = picture[band, start : stops[band].max()]
    return leads


def _bands(flags: Flags) -> list[Ints]:
    """The runs of true flags."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return [np.arange(start, stop) for start, stop in edges]
