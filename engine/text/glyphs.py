"""The pieces of a sheet's ink that may be letters, on a copy of the sheet that is set straight."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Doubles, Flags, Ink, Ints
from ridgefind.engine.regions.parts import DIRECTIONS, Parts, split
from ridgefind.engine.regions.words import word_lengths

_USUAL_HEIGHT = 24.0  # pixels; stands in for the letters' height on a sheet with no words
_MOST_SKEW, _SKEW_STEP = 5.0, 0.1  # degrees
_SKEW_POINTS = 20_000

_RULE = 2.2  # usual letter heights; a straight run so long is a line, not the stroke of a letter


class Lettering(NamedTuple):
    """A sheet's connected parts, and which of them stand in words."""

    parts: Parts
    in_word: Flags

    @classmethod
    def of(cls, ink: Ink) -> "Lettering":
        """Find them."""
        parts = split(ink)
        return cls(parts, word_lengths(parts, np.ones(len(parts.sizes), bool)) > 0)

    @property
    def height(self) -> float:
        """The height of the usual letter in pixels, whichever way the words run."""
        square = self.parts.extents[self.in_word][:, [0, DIRECTIONS // 2]]
        sides = (square[:, :, 1] - square[:, :, 0]).max(axis=1)
        return float(np.median(sides)) if len(sides) else _USUAL_HEIGHT


class Glyphs(NamedTuple):
    """Pieces of ink in a straightened picture. Piece n is numbered n + 1 in `numbers`."""

    picture: Bytes  # 255 for ink and 0 for paper
    numbers: NDArray[np.int32]
    boxes: Ints
    areas: Ints
    cut: Flags  # whether it was cut free of a line
    in_word: Flags
    to_sheet: Doubles  # (2, 3): from the picture to the pixels of the sheet


def find_glyphs(ink: Ink, lettering: Lettering) -> Glyphs:
    """Straighten a sheet, rub out its level and upright lines, and number the pieces that remain.

    Letters often touch a wire or a rule, and only so do they become pieces of their own.
    """
    parts, rule = lettering.parts, round(_RULE * lettering.height) | 1
    cleaned = parts.image(np.ones(len(parts.sizes), bool))
    matrix, size = straightening(cleaned)
    clean = warped(cleaned * 255, matrix, size) > 127
    large = warped(parts.image((parts.sizes > rule) & ~lettering.in_word) * 255, matrix, size) > 0
    words = warped(parts.image(lettering.in_word), matrix, size) > 0
    pieces = (clean & ~(large & _rules(clean & large, rule))).view(np.uint8)
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(pieces)
    stats = stats[1:].astype(np.int64)
    boxes = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
    owners = numbers[pieces.view(bool)] - 1

    def mostly(flags: Flags) -> Flags:
        return np.bincount(owners, flags[pieces.view(bool)], len(boxes)) > stats[:, 4] / 2

    picture, to_sheet = warped(ink * 255, matrix, size), np.linalg.inv([*matrix, (0, 0, 1)])[:2]
    numbers = np.asarray(numbers, np.int32)
    return Glyphs(picture, numbers, boxes, stats[:, 4], mostly(large), mostly(words), to_sheet)


def warped(picture: Bytes, matrix: Doubles, size: tuple[int, int]) -> Bytes:
    """A picture under an affine map, cut to a width and a height."""
    return np.asarray(cv2.warpAffine(picture, matrix, size), np.uint8)


def _rules(ink: Flags, length: int) -> Flags:
    """The level and upright runs of at least a length, with their ragged edges."""
    found = np.zeros(ink.shape, np.uint8)
    for along, across in (((1, length), (3, 1)), ((length, 1), (1, 3))):
        runs = cv2.morphologyEx(ink.view(np.uint8), cv2.MORPH_OPEN, np.ones(along, np.uint8))
        found |= np.asarray(cv2.dilate(runs, np.ones(across, np.uint8)), np.uint8)
    return found.view(bool)


def straightening(ink: Ink) -> tuple[Doubles, tuple[int, int]]:
    """The turn that makes the ink's rows and columns sharpest, and the size that then holds it."""
    where = np.flatnonzero(ink.reshape(-1).view(bool))
    where = np.random.default_rng(0).choice(where, min(len(where), _SKEW_POINTS), replace=False)
    y, x = np.divmod(where, ink.shape[1])

    def sharpness(degrees: float) -> float:
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        turned = np.rint([x * cos + y * sin, y * cos - x * sin]).astype(np.int64) + sum(ink.shape)
        return sum(float(np.square(np.bincount(each)).sum()) for each in turned)

    steps = round(_MOST_SKEW / _SKEW_STEP)
    skew = max(sorted(np.arange(-steps, steps + 1) * _SKEW_STEP, key=abs), key=sharpness)
    height, width = ink.shape
    matrix = np.asarray(cv2.getRotationMatrix2D((width / 2, height / 2), skew, 1), np.float64)
    size = np.ceil(np.abs(matrix[:, :2]) @ (width, height) - 1e-6)
    matrix[:, 2] += (size - (width, height)) / 2
    return matrix, (int(size[0]), int(size[1]))
