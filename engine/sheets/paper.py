"""What a grey picture is drawn on: its polarity, its paper's brightness and its grain.

Everything here is judged from the darkest and lightest pixel of each block, and from small
samples, so it costs one pass over the picture and holds on a crop of two blocks a side.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Flags, Floats, Ints
from ridgefind.engine.kernels import kernel

BLOCK = 16  # pixels a side: smaller follows the paper more closely, and sees less of it

# Fills, as a share of the paper's brightness: ink below the first, shade up to the second.
_DARK = 110 / 255
_PALE = 190 / 255
# In a drawing with no dark pen, a fill is ink up to this far from its darkest pen to the paper.
_PEN_SPREAD = 0.25
# The faintest line on clean paper, in grey levels. A yellow hairline across two pixels has 14.
FAINTEST = 12.0
# Paper is the brightest tone within this share of the long side, and at least so many blocks.
# Wider finds larger fills of shade; narrower follows more uneven light.
_PAPER_REACH = 1 / 8
_LEAST_REACH = 4
# Pits are grain when this share of the pixels near ink are pits, and shallower than this.
_GRAINY = 0.005
_DEEPEST_GRAIN = 64
_COARSE = 0.03  # with this share, even pits as deep as the ink are grain: the sheet may be blank
# A line must be this many times as deep as nearly all pits. Higher loses faint lines in scans.
_ABOVE_GRAIN = 1.5
# A block's lightest pixel overstates the paper by this share of that depth.
_GRAIN_PEAKS = 0.7
_SAMPLED_BLOCKS = 400  # more judge a sheet more surely, and take longer
# With this many blocks that hold an edge, ink is the tone that is scarce in them.
_MANY_EDGES = 300


class Paper(NamedTuple):
    """Grey levels for each block of a picture, dark on light."""

    darkest: Bytes
    light: Floats  # the lightest tone in or beside the block, grain aside
    blank: Floats  # a pixel at least this light is neither ink nor shade
    dark: Floats  # a pixel darker than this is ink
    pale: Floats  # a fill darker than this is shade
    contrast: float  # how much darker than both its sides a line must be


def survey(
    grey: Bytes, *, positive: bool = False, least_contrast: float = FAINTEST
) -> tuple[Bytes, Paper]:
    """The picture, inverted if it is light on dark, and its paper. A `positive` one is not."""
    darkest, lightest = _block_extremes(grey)
    if not positive and _is_negative(grey, darkest, lightest):
        grey, darkest, lightest = ~grey, ~lightest, ~darkest
    spans = lightest - darkest
    grain = _grain(grey, spans)
    contrast = max(least_contrast, _ABOVE_GRAIN * grain)
    peaks = np.float32(_GRAIN_PEAKS * grain)
    paper = np.maximum(_brightness(lightest) - peaks, 1)
    pen = _darkest_pen(darkest / paper, spans > 1.5 * contrast)
    dark = paper * np.float32(max(_DARK, pen + _PEN_SPREAD * (1 - pen)) if pen < 1 else _DARK)
    pale = np.maximum(dark, paper * np.float32(_PALE))
    light = cv2.dilate(lightest, np.ones((3, 3), np.uint8)).astype(np.float32) - peaks
    blank = np.maximum(pale, lightest - peaks - np.float32(contrast / 2))
    return grey, Paper(darkest, light, blank, dark, pale, contrast)


def _is_negative(grey: Bytes, darkest: Bytes, lightest: Bytes) -> bool:
    """Whether the paper is the dark tone. In doubt it is not."""
    low, high = int(darkest.min()), int(lightest.max())
    if high == low:
        return high < 128
    split = low + (high - low) // 3  # low, so that a mid-tone fill counts as light
    step = 1 + max(grey.shape) // 200
    dark = grey[::step, ::step] <= split
    area, edges = _share(dark), _sample((darkest <= split) & (lightest > split))
    if len(edges) < _MANY_EDGES and low < 128 and _is_dark_backdrop(dark):
        return True
    if area < 0.4:
        return False
    if len(edges) >= _MANY_EDGES:
        strokes = sum(_share(_block(grey, *edge) <= split) for edge in edges) / len(edges)
        if strokes < 0.35 or min(strokes, area) > 0.7:
            return strokes > 0.5
    return _share(_border(grey) <= split) + area > 1.3 and low < 128


def _is_dark_backdrop(dark: Flags) -> bool:
    """Whether the dark pixels are what a tight crop leaves of the paper round a light symbol.

    They then hold the corners and most of the border, in a few pieces of uneven depth. The stroke
    of a dark frame that was cropped as tightly lies there too, but is equally deep all along.
    """
    corners = dark[[0, 0, -1, -1], [0, -1, 0, -1]]
    if corners.sum() < 3 or _share(_border(dark)) < 0.6 or not 0.12 < _share(dark) < 1:
        return False
    pixels = dark.view(np.uint8)
    depths = _border(cv2.distanceTransform(pixels, cv2.DIST_C, 3)).astype(int)
    even = np.convolve(np.bincount(depths[depths > 0]), (1, 1)).max() / np.count_nonzero(depths)
    return even < 0.55 and cv2.connectedComponents(pixels)[0] <= 8


def _border(image: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _share(flags: Flags) -> float:
    return np.count_nonzero(flags) / flags.size


def _block(grey: Bytes, row: int, column: int) -> Bytes:
    return grey[row * BLOCK : (row + 1) * BLOCK, column * BLOCK : (column + 1) * BLOCK]


def _sample(chosen: Flags) -> Ints:
    """The rows and columns of some of the chosen blocks, evenly spread."""
    found = np.flatnonzero(chosen)
    found = found[:: max(1, len(found) // _SAMPLED_BLOCKS)]
    return np.column_stack(np.divmod(found, chosen.shape[1]))


def _grain(grey: Bytes, spans: Bytes) -> int:
    """The depth that nearly all pits of grain or JPEG ringing stay under; 0 on clean paper."""
    widest = int(spans.max())
    blocks = _sample(spans > widest // 2)  # ringing lies beside the strongest edges
    depths, pixels = _pit_depths(grey, blocks)
    totals = depths[:_DEEPEST_GRAIN].cumsum()
    shallow = totals[: 1 + widest // 2]  # the deeper pits may lie along pale hairlines
    if shallow[-1] <= _GRAINY * pixels:
        return 0
    if shallow[-1] <= _COARSE * pixels:
        totals = shallow
    return int(totals.searchsorted(0.97 * totals[-1]))


def _brightness(lightest: Bytes) -> Floats:
    """The paper's grey level under each block, carried across fills."""
    side = 2 * max(_LEAST_REACH, int(_PAPER_REACH * max(lightest.shape))) + 1
    paper = cv2.morphologyEx(lightest, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    brightest = max(1, int(lightest.max()))
    return np.where(paper < _DARK * brightest, brightest, paper).astype(np.float32)


def _darkest_pen(tones: Floats, drawn: Flags) -> float:
    """The darkest tone of the drawn blocks, dust aside; 1 if nothing is drawn."""
    tones = tones[drawn]
    rank = len(tones) // 100
    return float(np.partition(tones, rank)[rank]) if len(tones) else 1.0


@kernel
def _block_extremes(grey: Bytes) -> tuple[Bytes, Bytes]:
    """The darkest and the lightest pixel of each block."""
    height, width = grey.shape
    rows, columns = -(-height // BLOCK), -(-width // BLOCK)
    darkest, lightest = np.empty((rows, columns), np.uint8), np.empty((rows, columns), np.uint8)
    low, high = np.empty(columns * BLOCK, np.uint8), np.empty(columns * BLOCK, np.uint8)
    for row in range(rows):
        low[:], high[:] = 255, 0
        for y in range(row * BLOCK, min(height, (row + 1) * BLOCK)):
            line = grey[y]
            for x in range(width):
                low[x] = min(low[x], line[x])
                high[x] = max(high[x], line[x])
        for column in range(columns):
            least, most = low[column * BLOCK], high[column * BLOCK]
            for x in range(BLOCK):
                least = min(least, low[np.uint64(column * BLOCK + x)])
                most = max(most, high[np.uint64(column * BLOCK + x)])
            darkest[row, column], lightest[row, column] = least, most
    return darkest, lightest


@kernel
def _pit_depths(grey: Bytes, blocks: Ints) -> tuple[Ints, int]:
    """A histogram of the blocks' pits, and the number of pixels looked at.

    A pit is darker than its four neighbours. Its depth is from the lightest pixel within two.
    """
    height, width = grey.shape
    depths, pixels = np.zeros(256, np.int64), 0
    for n in range(len(blocks)):
        top, left = blocks[n, 0] * BLOCK, blocks[n, 1] * BLOCK
        for y in range(max(2, top), min(height - 2, top + BLOCK)):
            for x in range(max(2, left), min(width - 2, left + BLOCK)):
                pixels += 1
                if grey[y, x] < min(grey[y - 1, x], grey[y + 1, x], grey[y, x - 1], grey[y, x + 1]):
                    depths[grey[y - 2 : y + 3, x - 2 : x + 3].max() - grey[y, x]] += 1
    return depths, pixels
