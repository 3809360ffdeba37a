"""Read a legend: find its symbols, and the name beside each.

The legend is first set straight and upright. Then its rules are rubbed out, what is left beside the
names is gathered into columns of symbols, and `legend_rows` pairs the symbols with the names.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ridgefind.engine.arrays import Box, Doubles, Flags, Ink
from ridgefind.engine.regions.parts import split
from ridgefind.engine.sheets.sheet import Label
from ridgefind.engine.text.glyphs import straightening, warped
from ridgefind.engine.text.legend_rows import pair_rows
from ridgefind.engine.text.ocr import UNREAD, locate_lettering, read_lettering
from ridgefind.engine.text.recogniser import has_ocr

_NAME_LETTERS = 3  # a label with fewer is part of a symbol, unless it lines up with the names
_RULED_ACROSS = 0.3  # a level rule passes at least this share of the names' length
_RULED_DOWN = 0.9  # an upright rule passes this share of the legend's height
_MARGIN = 2  # pixels round a symbol's box


class Entry(NamedTuple):
    """A symbol's box in pixels, and its name if it has one that could be read."""

    box: Box
    name: str | None


def legend_entries(ink: Ink, labels: list[Label], *, by_ocr: bool) -> list[Entry]:
    """The symbols in a picture of a legend, column by column and from the top down.

    `labels` is the text that is known there, in pixels, and `by_ocr` says that OCR has read it.
    """
    if not ink.any():
        return []
    if not by_ocr:
        known = np.reshape([label.box for label in labels], (-1, 4))
        by_ocr = not labels
        labels = labels + (read_lettering if has_ocr() else locate_lettering)(ink, known)
    if not labels:
        return []
    parts = split(ink)
    clean = parts.image(np.ones(len(parts.sizes), bool))
    matrix, size = _upright(clean, labels, by_ocr)
    picture = warped(clean * 255, matrix, size) > 100
    boxes = _straightened(np.array([label.box for label in labels]), matrix)
    letters = np.array([sum(map(str.isalpha, label.text.replace(UNREAD, "x"))) for label in labels])
    height = float(np.median(np.repeat(boxes[:, 3] - boxes[:, 1], letters + 1)))

    wordy = letters >= _NAME_LETTERS
    rules = _rub_out_rules(picture, boxes[wordy], height) if wordy.any() else np.zeros(0)
    pieces = _pieces(picture)
    names = _names(boxes, wordy, pieces, height)
    lettered = _holds(boxes + height * np.array([-0.3, -0.2, 0.3, 0.2]), pieces)
    drawn = ~lettered[names].any(axis=0)
    texts = [label.text for label, name in zip(labels, names, strict=True) if name]
    rows = pair_rows(pieces[drawn], lettered[:, drawn].sum(axis=0) > 0, boxes[names], rules, height)
    back, entries = cv2.invertAffineTransform(matrix), []
    for (x0, y0, x1, y1), lines in rows:
        corners = np.array([[x0, y0, 1], [x1, y0, 1], [x0, y1, 1], [x1, y1, 1]]) @ back.T
        box = np.r_[corners.min(axis=0) - _MARGIN, corners.max(axis=0) + _MARGIN]
        name = " ".join(texts[line] for line in lines)
        entries.append(Entry(tuple(box.tolist()), name if name and UNREAD not in name else None))
    return entries


def _upright(ink: Ink, labels: list[Label], by_ocr: bool) -> tuple[Doubles, tuple[int, int]]:
    """The turn that makes the text level and upright, and the size of the turned picture.

    A label does not say which way up it is, but labels come in reading order.
    """
    matrix, (width, height) = straightening(ink)
    boxes = np.array([label.box for label in labels])
    sides = boxes[:, 2:] - boxes[:, :2]
    axis = int(sides[:, 1].sum() > sides[:, 0].sum())
    along = boxes[sides.argmax(axis=1) == axis]
    falling = np.sign(np.diff(along[:, 1 - axis])).sum() < 0
    if axis:
        turn = [[0, 1, 0], [-1, 0, width - 1]] if falling else [[0, -1, height - 1], [1, 0, 0]]
        width, height = height, width
    elif falling and by_ocr:
        turn = [[-1, 0, width - 1], [0, -1, height - 1]]
    else:
        turn = [[1, 0, 0], [0, 1, 0]]
    return np.array(turn) @ np.vstack([matrix, [0, 0, 1]]), (width, height)


def _straightened(boxes: Doubles, matrix: Doubles) -> Doubles:
    """The upright rectangles that some boxes were drawn round, in the turned picture."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ matrix[:, :2].T + matrix[:, 2]
    sides = np.linalg.solve(np.abs(matrix[:, :2]).T, (boxes[:, 2:] - boxes[:, :2]).T).T.clip(4)
    return np.hstack([centres - sides / 2, centres + sides / 2])


def _rub_out_rules(picture: Flags, names: Doubles, height: float) -> Doubles:
    """Clear a table's rules from the picture, and return the rows where the level ones lay."""
    blank, weights = picture.astype(np.uint8), np.zeros(picture.shape[1])
    for x0, y0, x1, y1 in names.round().clip(0).astype(int):
        blank[y0:y1, x0:x1] = 0
        weights[x0:x1] += 1
    thick = cv2.dilate(blank, np.ones((3, 3), np.uint8))
    level = thick @ weights >= _RULED_ACROSS * max(weights.sum(), 1)
    # A heading may stand above the table, so an upright rule need only pass the middle names.
    top, bottom = int(np.percentile(names[:, 1], 25)), int(np.percentile(names[:, 3], 75))
    rows = np.flatnonzero(level)
    top = max(int(rows[rows < top][-1] if (rows < top).any() else top), 0)
    bottom = int(rows[rows > bottom][0] if (rows > bottom).any() else bottom) + 1
    upright = thick[top:bottom].sum(axis=0) >= _RULED_DOWN * (bottom - top)
    upright &= level.any() or bottom - top > 6 * height  # else it may be a tall symbol's stroke
    picture[np.convolve(level, np.ones(3), "same") > 0] = False
    picture[:, np.convolve(upright, np.ones(3), "same") > 0] = False
    return rows.astype(float)


def _pieces(picture: Flags) -> Doubles:
    """The box of each connected piece of ink."""
    stats = cv2.connectedComponentsWithStats(picture.view(np.uint8))[2][1:].astype(float)
    return np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])


def _holds(outer: Doubles, inner: Doubles) -> Flags:
    """Whether each of some boxes holds each of some others."""
    low, high = outer[:, None, :2] <= inner[:, :2], outer[:, None, 2:] >= inner[:, 2:]
    return np.asarray((low & high).all(axis=2))


def _names(boxes: Doubles, wordy: Flags, pieces: Doubles, height: float) -> Flags:
    """Which labels may be names, as against the lettering of symbols."""
    sides = pieces[:, 2:] - pieces[:, :2]
    outlines = pieces[(sides[:, 1] > 1.2 * height) & (sides.max(axis=1) < 12 * height)]
    free = ~_holds(outlines, boxes + height * np.array([0.3, 0.3, -0.3, -0.3])).any(axis=0)
    sure = boxes[wordy & free]
    lined_up = (abs(boxes[:, None, 0] - sure[:, 0]) < 0.4 * height).sum(axis=1) >= 2
    return free & (wordy | lined_up)
