"""Which pen drew each pixel of ink.

Antialiasing mixes a pen with the paper. That changes a pixel's darkness, but not its tint: its
chroma divided by its darkness. The tints of a sheet's ink are counted on a grid, and each peak of
that histogram is one pen, so noise does not split a pen that lies near the edge of a family.

A neutral pen is grey if the cores of its strokes are pale. That is believed only of a plotted
picture, in which a stroke keeps exactly one tone. In a scan, a pale stroke is a worn or thin one.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Doubles, Flags, Ink, Ints
from ridgefind.engine.kernels import borrowing, inlined
from ridgefind.engine.sheets.ink import tone_at
from ridgefind.engine.sheets.pens import BLACK, PALETTE, colour_codes, grey_code

Cells = NDArray[np.uint16]  # places on the grid of tints, row by row
Colour = tuple[float, float, float]

_STEPS = 24  # cells of the grid from neutral to the strongest tint
_SIDE = 2 * _STEPS + 1
_BLURS = (3, 7)  # cells across the blur of the histogram, for a plot and for a photograph
_NEUTRAL = 0.13  # a weaker tint is black or grey; the dullest colours of CAD programs have 0.19
_LEAST_DARKNESS = 128.0  # chroma is divided by at least this, so a faint cast is no colour
_WHITISH = 24  # paper with more chroma than this is a coloured fill
_BRIGHT = 200  # the strongest channel of a bright pen, on average
# A neutral stroke with a core this pale is grey. The core of a black hairline from PDFium is never
# paler than 106, and the usual greys are 102 and 128.
_GREY = 112
_FADED = 0.68  # pixels: a black stroke this narrow is still told from a grey one
_PLOTTED = 0.25  # with this share of steady pixels among the pale ones, a picture is no scan
_FEWEST = 12  # pixels of a pen; fewer are noise, or the blend of two pens that cross
# What a pixel's core is like: its tone varies along the stroke; it is steady; or it is one of two
# pixels that hold a black hairline between them, which a grey line two pixels wide also does.
_UNEVEN, _STEADY, _SPLIT = 0, 1, 2


def find_pens(
    picture: Bytes, grey: Bytes, ink: Ink, negative: bool, *, thin: bool, photo: bool
) -> Bytes | None:
    """The code of each ink pixel's pen, or None if all are black.

    `picture` is grey or RGB as it was drawn. `grey` is dark on light, and so it is the picture's
    inverse if `negative`. In a `thin` picture, a black stroke may be narrower than a pixel. In a
    `photo`, the paper's colour is that of the light, and a pen's tint varies more.
    """
    if picture.ndim == 2 and cv2.norm(grey, cv2.NORM_INF, ink) < _GREY:  # the palest ink is dark
        return None
    places = np.flatnonzero(ink.view(bool))
    cells = np.full(len(places), _STEPS * _SIDE + _STEPS, np.uint16)
    tones, kinds = np.empty((2, len(places)), np.uint8)
    totals = np.zeros((_SIDE * _SIDE, 4))
    channels = picture.reshape(*grey.shape, -1)
    _sample(channels, grey, ink, negative, photo, places, cells, tones, kinds, totals)
    codes = _codes_of_cells(totals, _BLURS[photo])[cells]
    pale = np.flatnonzero((codes == BLACK) & (tones >= _GREY) & (not photo))
    if thin:
        pale = pale[_stroke_darkness(grey).ravel()[places[pale]] < _FADED]
    if len(greys := pale[_are_grey(tones[pale], kinds[pale])]) >= _FEWEST:
        codes[greys] = grey_code(int(np.bincount(tones[greys]).argmax()))
    if not codes.any():
        return None
    pens = np.zeros(ink.size, np.uint8)
    pens[places] = codes
    real = np.bincount(codes, minlength=len(PALETTE)) >= _FEWEST
    _vote(pens, ink, places, codes, real, np.zeros(len(PALETTE), np.int64))
    pens[places] = codes
    return pens.reshape(ink.shape) if codes.any() else None


def _codes_of_cells(totals: Doubles, blur: int) -> Bytes:
    """The code for each cell of the grid: that of the peak which it climbs to."""
    height = cv2.GaussianBlur(totals[:, 0].reshape(_SIDE, _SIDE), (blur, blur), 0)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(height, 1, constant_values=-1), (3, 3))
    down, across = np.divmod(around.reshape(-1, 9).argmax(axis=1), 3)
    peaks = np.arange(_SIDE * _SIDE) + (down - 1) * _SIDE + across - 1
    for _ in range(_SIDE.bit_length()):  # each pass doubles the length of the climb
        peaks = peaks[peaks]
    count, u, v, value = (np.bincount(peaks, column)[peaks] for column in totals.T)
    codes = colour_codes(np.degrees(np.arctan2(v, u)), value > _BRIGHT * count)
    codes[np.hypot(u, v) <= _NEUTRAL * count] = BLACK
    return codes


def _stroke_darkness(grey: Bytes) -> NDArray[Any]:
    """The greatest darkness, summed across a stroke, of the strokes at or beside each pixel."""
    depth = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((5, 5), np.uint8)) / np.float32(255)
    across, down = (cv2.boxFilter(depth, -1, size, normalize=False) for size in ((3, 1), (1, 3)))
    return cv2.dilate(np.minimum(across, down), np.ones((3, 3), np.uint8))


def _are_grey(tones: Bytes, kinds: Bytes) -> Flags:
    """Which pale neutral pixels a grey pen drew.

    Those that may be half of a black hairline are grey if plainly grey strokes share their tone.
    """
    if np.count_nonzero(kinds != _UNEVEN) < _PLOTTED * len(kinds):
        return np.zeros(len(kinds), bool)
    steady, split = (np.bincount(tones[kinds == kind], minlength=256) for kind in (_STEADY, _SPLIT))
    return (kinds != _SPLIT) | (steady >= np.maximum(_FEWEST, split / 20))[tones]


@borrowing
def _sample(
    picture: Bytes,
    grey: Bytes,
    ink: Ink,
    negative: bool,
    photo: bool,
    places: Ints,
    cells: Cells,
    tones: Bytes,
    kinds: Bytes,
    totals: Doubles,
) -> None:
    """Give each ink pixel its cell, and the tone and kind of its core: its darkest neighbour.

    `totals` gets each cell's count, and its sums of both parts of the tint and of brightness.
    """
    width = grey.shape[1]
    paper, sign = (255.0, 255.0, 255.0), -1 if negative else 1
    y = cell = 0
    u = v = value = 0.0
    for n in range(len(places)):
        while places[n] >= (y + 1) * width:
            y += 1
        x = places[n] - y * width
        if n and places[n - 1] == places[n] - 1 and _repeats(grey, y, x):
            cells[n], tones[n], kinds[n] = cells[n - 1], tones[n - 1], kinds[n - 1]
            _count(totals, cell, u, v, value)
            continue
        core_y, core_x, equals = _core(grey, y, x)
        tones[n] = grey[core_y, core_x]
        kinds[n] = _kind(grey, core_y, core_x) if tones[n] >= _GREY else _STEADY
        if picture.shape[2] == 1:
            continue
        if n == 0 or places[n - 1] != places[n] - 1:
            paper = _paper(picture, grey, ink, y, x, negative)
        # A pixel's own colour is surer beside another pen, and its core's in noise or on a fill.
        colour = _colour(picture, y, x, negative)
        u, v = _tint(colour, paper, photo)
        if equals < 2 or max(paper) - min(paper) > _WHITISH or u * u + v * v <= _NEUTRAL**2:
            colour = _colour(picture, core_y, core_x, negative)
            u, v = _tint(colour, paper, photo)
        u, v = sign * u, sign * v
        cells[n] = cell = int(_STEPS * (v + 1) + 0.5) * _SIDE + int(_STEPS * (u + 1) + 0.5)
        value = 255 - min(colour) if negative else max(colour)
        _count(totals, cell, u, v, value)


@inlined
def _count(totals: Doubles, cell: int, u: float, v: float, value: float) -> None:
    totals[cell, 0] += 1
    totals[cell, 1] += u
    totals[cell, 2] += v
    totals[cell, 3] += value


@inlined
def _repeats(grey: Bytes, y: int, x: int) -> bool:
    """Whether the tones around a pixel are just those around the pixel before it."""
    if not (0 < y < grey.shape[0] - 1 and 1 < x < grey.shape[1] - 1):
        return False
    for v in range(y - 1, y + 2):
        for u in range(x - 2, x + 1):
            if grey[np.uint64(v), np.uint64(u)] != grey[np.uint64(v), np.uint64(u + 1)]:
                return False
    return True


@inlined
def _core(grey: Bytes, y: int, x: int) -> tuple[int, int, int]:
    """The darkest of a pixel and its neighbours, and how many neighbours have the pixel's tone."""
    tone = lowest = grey[y, x]
    core_y, core_x, equals = y, x, -1
    for v in range(max(y - 1, 0), min(y + 2, grey.shape[0])):
        for u in range(max(x - 1, 0), min(x + 2, grey.shape[1])):
            other = grey[np.uint64(v), np.uint64(u)]
            equals += other == tone
            if other < lowest:
                lowest, core_y, core_x = other, v, u
    return core_y, core_x, equals


@inlined
def _kind(grey: Bytes, y: int, x: int) -> int:
    """What a pale core is like."""
    for dy, dx in ((0, 1), (1, 0), (0, -1), (-1, 0)):
        pair = tone_at(grey, y, x) + tone_at(grey, y + dy, x + dx)
        banks = tone_at(grey, y - dy, x - dx), tone_at(grey, y + 2 * dy, x + 2 * dx)
        if pair <= min(banks) + 5 and max(banks) - min(banks) <= 2:
            return _SPLIT
    return _STEADY if _core(grey, y, x)[2] >= 2 else _UNEVEN


@inlined
def _paper(picture: Bytes, grey: Bytes, ink: Ink, y: int, x: int, negative: bool) -> Colour:
    """The colour of what a stroke is drawn on: the lightest of four pixels beyond its blur."""
    lightest, at_y, at_x = -1, y, x
    for v in (max(y - 4, 0), min(y + 4, grey.shape[0] - 1)):
        for u in (max(x - 4, 0), min(x + 4, grey.shape[1] - 1)):
            if tone_at(grey, v, u) > lightest and not ink[np.uint64(v), np.uint64(u)]:
                lightest, at_y, at_x = tone_at(grey, v, u), v, u
    return _colour(picture, at_y, at_x, negative) if lightest >= 0 else (255.0, 255.0, 255.0)


@inlined
def _colour(picture: Bytes, y: int, x: int, negative: bool) -> Colour:
    """A pixel's red, green and blue, as they would be on light paper."""
    red, green, blue = float(picture[y, x, 0]), float(picture[y, x, 1]), float(picture[y, x, 2])
    return (255 - red, 255 - green, 255 - blue) if negative else (red, green, blue)


@inlined
def _tint(colour: Colour, paper: Colour, photo: bool) -> tuple[float, float]:
    """A point in the unit disc whose angle is the hue. Paper of any colour, darkened, has 0."""
    red, green, blue = colour
    share = (red + green + blue) / max(paper[0] + paper[1] + paper[2], 1.0)
    rest = red - share * paper[0], green - share * paper[1], blue - share * paper[2]
    chroma = max(colour) - min(colour)
    is_black = 4 * (max(rest) - min(rest)) < chroma < max(paper) - min(paper)
    if share < 0.85 and (photo or is_black):
        red, green, blue = rest
    darkness = max(255 - min(colour), _LEAST_DARKNESS)
    darkness = max(darkness, max(red, green, blue) - min(red, green, blue))
    return (red - (green + blue) / 2) / darkness, 0.866 * (green - blue) / darkness


@borrowing
def _vote(pens: Bytes, ink: Ink, places: Ints, codes: Bytes, real: Flags, votes: Ints) -> None:
    """Give a stray pixel, such as a blend of two pens that cross, the commonest pen around it.

    `pens` is flattened. `real` says which codes are common enough to be pens.
    """
    height, width = ink.shape
    for n in range(len(places)):
        place, code = places[n], codes[n]
        alike = 0
        for step in (-width, -1, 1, width):
            alike += pens[np.uint64(min(max(place + step, 0), len(pens) - 1))] == code
        if code == BLACK or (real[code] and alike >= 2):
            continue
        y, x = divmod(place, width)
        votes[:] = 0
        for v in range(max(y - 2, 0), min(y + 3, height)):
            for u in range(max(x - 2, 0), min(x + 3, width)):
                votes[pens[v * width + u]] += ink[v, u] and real[pens[v * width + u]]
        if votes[code] < 5:  # a hairline through the window has five pixels
            codes[n] = code if real[code] else BLACK
            for other in range(len(votes)):
                if votes[other] > votes[codes[n]]:
                    codes[n] = other
