"""From the picture that a reader drew or decoded to its sheet."""

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.sheets.colours import find_pens
from ridgefind.engine.sheets.ink import find_ink
from ridgefind.engine.sheets.paper import survey
from ridgefind.engine.sheets.sheet import DEFAULT_DPI, Label, Sheet


def to_sheet(
    picture: Bytes,
    size: tuple[float, float],
    dpi: float = DEFAULT_DPI,
    page: int = 1,
    labels: tuple[Label, ...] = (),
) -> Sheet:
    """Find the ink, shade and pens of a grey or RGB picture of either polarity."""
    picture = np.require(picture, requirements=["C", "W"])
    drawn = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    grey, paper = survey(drawn)
    ink, shade = find_ink(grey, paper)
    pens = find_pens(picture, grey, ink, negative=grey is not drawn)
    return Sheet(ink, size, dpi, page, shade, labels, pens=pens)
