"""The codes in `Sheet.pens`: how each is shown, and which family of colours it belongs to.

Code 0 is black, or any neutral pen that is nearly as dark. Then come three greys, and then a dark
and a bright pen for every 15 degrees of hue, which are the hues of AutoCAD's colour index.
"""

import colorsys

import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Flags

BLACK = 0
FAMILY_NAMES = ("black", "grey", "red", "orange", "yellow", "green", "cyan", "blue", "magenta")

_GREYS = (128, 160, 192)
_HUES = 24
_VALUES = (0.55, 0.9)  # how a dark and a bright pen are shown; full yellow would vanish on white
# Where each family of hues ends, in degrees. No colour of AutoCAD's index lies on a boundary.
_FAMILY_ENDS = (22.5, 52.5, 82.5, 157.5, 202.5, 262.5, 337.5)

_hues = np.repeat(np.arange(_HUES) / _HUES, len(_VALUES))
_colours = [colorsys.hsv_to_rgb(n / _HUES, 1, value) for n in range(_HUES) for value in _VALUES]

PALETTE: Bytes = np.vstack(
    [np.outer((0, *_GREYS), (1, 1, 1)), np.round(255 * np.array(_colours))]
).astype(np.uint8)
FAMILY: Bytes = np.hstack(
    [0, [1] * len(_GREYS), 2 + np.searchsorted(_FAMILY_ENDS, 360 * _hues) % len(_FAMILY_ENDS)]
).astype(np.uint8)


def grey_code(tone: float) -> int:
    """The code of the grey pen that is nearest to a level from 0 to 255."""
    return 1 + int(np.abs(np.subtract(_GREYS, tone)).argmin())


def colour_codes(degrees: Doubles, bright: Flags) -> Bytes:
    """The codes of coloured pens, from their hues and whether each is bright."""
    steps = np.round(degrees * _HUES / 360) % _HUES
    return (1 + len(_GREYS) + len(_VALUES) * steps + bright).astype(np.uint8)
