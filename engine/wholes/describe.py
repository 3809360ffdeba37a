"""What the index keeps of a whole image: a record to rescore with, and a code for each index."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Floats, Harmonics, Ink
from ridgefind.engine.descriptors.ridgelets import Ridgelets, local_norms
from ridgefind.engine.store.rows import Rows
from ridgefind.engine.wholes.contours import (
    CLOSINGS,
    MEASURES,
    SIZE_WIDTH,
    STATIONS,
    describe_outlines,
)
from ridgefind.engine.wholes.frame import RIM, cleaned, framed

Records = NDArray[Any]  # of RECORD

RIDGELETS = Ridgelets(side=48, strips=3, harmonics=(10, 12, 16, 24))
LEVELS = len(RIDGELETS.harmonics)
INDEXED_LEVELS = 3  # The finest level's norms are too unsteady to find candidates with.
SIZE_INDEX = INDEXED_LEVELS  # The code of the size functions comes after those of the levels.
SHAPES = tuple((len(RIDGELETS.grid(j)[0]), m) for j, m in enumerate(RIDGELETS.harmonics))
COEFFICIENT_UNITS = 32767  # Each level is stored with this norm.

RECORD = np.dtype(
    [
        ("coefficients", "<i2", (sum(2 * t * m for t, m in SHAPES),)),
        ("patch", "u1", (RIDGELETS.side, RIDGELETS.side)),
        ("profiles", "i1", (len(CLOSINGS), MEASURES, STATIONS)),
        ("sizes", "u1", (SIZE_WIDTH,)),
        ("solid", "<i2"),  # 1 for a silhouette and 0 for a line drawing
    ]
)

_BLUR = 0.6  # More blur, in patch pixels, forgives a ragged line but merges close ones.
_AXIS = np.arange(RIDGELETS.side, dtype=np.float32) - (RIDGELETS.side - 1) / 2
# The patch fades out to a disc, so that it looks the same at any angle.
_FADE = np.clip((_AXIS[-1] - np.hypot(_AXIS[:, None], _AXIS)) / 2, 0, 1)
_SIZE_UNITS = 128  # A code is this times the square root of a persistence, which is under 4.
_SOLID_CORE = np.ones((7, 7), np.uint8)  # This square, in framed pixels, is wider than any pen.
_SOLID_SHARE = 0.2  # A silhouette has at least this share of its ink in such squares.


def whole_rows(ink: Ink) -> Rows:
    """One row for a sheet, or none if it is blank."""
    clean = cleaned(ink)
    return describe_wholes([framed(clean)] if clean.size else [])


def describe_wholes(pictures: Sequence[Bytes]) -> Rows:
    """A row for each framed picture."""
    records = np.zeros(len(pictures), RECORD)
    for record, picture in zip(records, pictures, strict=True):
        record["patch"] = _patch(picture)
        record["profiles"], sizes = describe_outlines(picture)
        record["sizes"] = np.minimum(np.sqrt(sizes) * _SIZE_UNITS + 0.5, 255)
        core = cv2.erode(picture, _SOLID_CORE) > 127
        record["solid"] = np.count_nonzero(core) > _SOLID_SHARE * np.count_nonzero(picture > 127)
    levels = unit_levels(records["patch"].astype(np.float32))
    records["coefficients"] = np.rint(flattened(levels) * COEFFICIENT_UNITS)
    norms = [np.rint(local_norms(level) * 255) for level in levels[:INDEXED_LEVELS]]
    return Rows(records, tuple(code.astype(np.uint8) for code in (*norms, records["sizes"])))


def _patch(picture: Bytes) -> Bytes:
    """The frame's disc. The square root brings thin lines closer to thick ones and to fills."""
    inner = picture[RIM:-RIM, RIM:-RIM].astype(np.float32)
    small = cv2.resize(inner, (RIDGELETS.side,) * 2, interpolation=cv2.INTER_AREA)
    root = np.sqrt(cv2.GaussianBlur(small, (5, 5), _BLUR, borderType=cv2.BORDER_CONSTANT))
    root *= _FADE
    return (root * (255 / max(root.max(), 1e-6)) + 0.5).astype(np.uint8)


def unit_levels(patches: Floats) -> list[Harmonics]:
    """The patches' ridgelet levels, each scaled to unit energy."""
    levels = RIDGELETS.transform(patches)
    for level in levels:
        parts = level.view(np.float32)
        parts /= np.sqrt(np.einsum("ntm,ntm->n", parts, parts) + 1e-12)[:, None, None]
    return levels


def flattened(levels: Sequence[Harmonics]) -> Floats:
    """The levels of each patch in one row, as a record keeps them: by t, then m, then part."""
    rows = [level.reshape(len(level), t * m) for level, (t, m) in zip(levels, SHAPES, strict=True)]
    return np.concatenate(rows, axis=1).view(np.float32)
