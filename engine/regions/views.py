"""The several ways of looking at ink in which regions are found, alike on a sheet and an example.

At full resolution there are the fine shapes. Reduced, dashes, dots and double strokes run together,
and large symbols come within reach. One pen at a time, a symbol is free of what crosses it.
"""

import cv2
import numpy as np

from ridgefind.engine.arrays import Flags, Ink
from ridgefind.engine.regions.discs import find_discs, hole_discs
from ridgefind.engine.regions.edges import Contours
from ridgefind.engine.regions.parts import split
from ridgefind.engine.regions.vectors import HANDICAP, KIND, placements, region_rows
from ridgefind.engine.store.rows import Rows

_WIDEST_PEN = 6.0  # pixels; where ink is wider on average, much of it is fills
_SAME = 40.0  # coarse vectors this near stand for one shape
_UNEVEN = 45.0  # the distance between likes on a sheet that is wholly a hand's
_HASH = np.array([1, 1 << 20, 1 << 40, 1 << 50])


def reduced(ink: Ink, factor: int) -> Ink:
    """Each block of pixels as one, which is ink if any of them is."""
    spread = cv2.dilate(ink, np.ones((factor, factor), np.uint8), anchor=(0, 0))
    return np.ascontiguousarray(spread[::factor, ::factor])


def view_rows(ink: Ink, factor: int = 1, *, pairs: bool = True) -> Rows:
    """The regions of an image that was reduced by a factor, in the pixels that it had before."""
    parts = split(ink, clean=False)
    rows = region_rows(find_discs(parts, np.ones(len(parts.sizes), bool), pairs=pairs, mend=False))
    for name in ("x", "y", "radius"):
        rows.records[name] *= factor
    return rows


def hole_rows(contours: Contours, chosen: Flags, ink: Ink) -> Rows:
    """The regions of the holes among some of an image's edges."""
    pen = 2 * cv2.countNonZero(ink) / (contours.lengths.sum() + 1)
    return region_rows(hole_discs(contours, chosen, min(pen, _WIDEST_PEN)))


def joined(views: list[Rows]) -> Rows:
    """The regions of several views."""
    records = np.concatenate([view.records for view in views])
    return Rows(records, tuple(map(np.vstack, zip(*(view.codes for view in views), strict=True))))


def distinct(rows: Rows) -> Rows:
    """Without the regions that an earlier one repeats, in place, size and shape."""
    discs, codes = placements(rows.records), rows.codes[0].astype(np.int32)
    kept = np.ones(len(discs), bool)
    for shift in (0.0, 0.33, 0.67):  # neighbours that one grid parts, another holds in one cell
        octaves = np.floor(3 * np.log2(discs[:, 2:3]) + shift)
        cells = np.floor(discs[:, :2] / 2 ** (octaves / 3 - 1.5) + shift)
        keys = np.hstack([cells, octaves, codes[:, KIND, None]]).astype(np.int64) @ _HASH
        _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
        apart = np.square(codes - codes[first[cell]]).sum(axis=1)
        kept &= (apart > _SAME**2) | (first[cell] == np.arange(len(keys)))
    return Rows(rows.records[kept], tuple(each[kept] for each in rows.codes))


def unevenness(rows: Rows) -> float:
    """From 0 where shapes repeat exactly, as a plotter's do, to 1 where none does, as a hand's.

    It is how far the most alike tenth of the regions lie from their nearest like on the sheet.
    """
    discs = placements(rows.records)
    chosen = np.flatnonzero((discs[:, 2] > 14) & (discs[:, 2] < 120))
    if len(chosen) < 2:
        return 1.0
    vectors = np.hstack([codes[chosen] for codes in rows.codes[:3]]).astype(np.float32)
    places, some = discs[chosen, 0] + 1j * discs[chosen, 1], np.s_[:: 1 + len(chosen) // 200]
    squares = np.square(vectors).sum(axis=1)
    apart = squares[some, None] + squares - 2 * vectors[some] @ vectors.T
    apart[abs(places[some, None] - places) < discs[chosen[some], 2:3]] = _UNEVEN**2
    return min(float(np.quantile(apart.min(axis=1).clip(0), 0.1) ** 0.5) / _UNEVEN, 1.0)


def with_handicaps(rows: Rows, uneven: float) -> Rows:
    """Narrow the search for corner pairs, which are many, and on sheets that a plotter drew."""
    paired = np.isfinite(rows.records["direction"])
    rows.codes[0][:, HANDICAP] = np.hypot(50 * paired, (50 + 10 * paired) * np.sqrt(1 - uneven))
    return rows
