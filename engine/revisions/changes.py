"""What was added to a sheet and what was removed from it, between two versions.

Ink counts as unchanged if the other version has ink within a tolerance of it. The tolerance is
measured on the two sheets, so it is tight between two plots and wider for a scan.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ridgefind.engine.arrays import Box, Bytes, Doubles, Floats, Ink
from ridgefind.engine.revisions.registration import Registration, mapped, register, window, zoom_of
from ridgefind.engine.revisions.sheet_ink import SheetInk

# Lengths are in pixels of the version that has the lower resolution.
_TILE = 384  # The sheets are compared one square at a time, which bounds the memory.
_MARGIN = 24  # A square is read this much wider, so that a stroke across its edge is seen whole.
_COVER = 80  # A resampled pixel above this, of 255, is ink. Under half keeps hairlines.
_SAMPLED_TILES = 24  # The tolerance is measured on about this many squares.
_USUAL_SHARE = 0.9  # The misfit of this share of a square's ink is put down to noise.
_SLACK = 2.0  # This is added to that misfit, since resampling can move a line's edge this far.
_PEN_SHARE = 0.7  # Or this share of the pen's width is, since a coarse original has fat lines.
_MOST_TOLERANCE = 4.0
_SPECK = 2.0  # A difference no longer than this many tolerances is dust, or a ragged edge.
_GAP = 12  # Differences that are about this close are reported as one.
_COMMON, _REMOVED, _ADDED = (150, 150, 150), (220, 30, 30), (0, 150, 40)


class Difference(NamedTuple):
    """A place where ink was added, removed, or both. The box is on the new sheet, in its unit."""

    kind: Literal["added", "removed", "changed"]
    box: Box


@dataclass(frozen=True, eq=False)
class Changes:
    """How an old version of a sheet became a new one. Boxes are in each sheet's own unit.

    `matrix` (2 × 3) takes a point of the old sheet to the new one. `agreement` is the share of the
    two sheets' ink that is on both: a revision has over 0.8, and another sheet usually under 0.5.
    """

    matrix: Doubles
    agreement: float
    _new: SheetInk
    _removed: Doubles  # (n, 2): the centres of the pixels, on the new sheet and in its unit
    _added: Doubles
    _pixel: float  # the side of such a pixel

    def points(self, points: ArrayLike) -> Doubles:
        """Where some points (n, 2) of the old sheet lie on the new one."""
        return mapped(self.matrix, np.asarray(points, np.float64))

    def box(self, box: Box) -> Box:
        """Where a box of the old sheet lies on the new one."""
        return _bounds(self.points([*product(box[::2], box[1::2])]))

    def same(self, box: Box) -> bool:
        """Whether no ink was added to a box of the old sheet, and none removed from it."""
        moved = self.box(box)
        return not (len(_inside(self._removed, moved)) or len(_inside(self._added, moved)))

    @cached_property
    def differences(self) -> list[Difference]:
        """Every place where the ink differs, from the top of the sheet down."""
        points = np.vstack([self._removed, self._added])
        if not len(points):
            return []
        columns, rows = ((points - points.min(axis=0)) / (_GAP * self._pixel)).astype(int).T
        cells = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
        cells[rows, columns] = 1
        groups = np.asarray(cv2.connectedComponents(cells)[1], np.int32)[rows, columns]
        order, found = np.argsort(groups, kind="stable"), []
        for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            added, box = members >= len(self._removed), _bounds(points[members], self._pixel / 2)
            found.append(
                Difference("added" if added.all() else "changed" if added.any() else "removed", box)
            )
        return sorted(found, key=lambda each: (each.box[1], each.box[0]))

    def picture(self, box: Box | None = None, longest: int = 1024) -> Bytes:
        """An RGB picture of a box of the new sheet, or of all of it.

        Unchanged ink is grey, removed ink is red, and added ink is green.
        """
        x0, y0, x1, y1 = box = box or (0, 0, *self._new.size)
        zoom = longest / max(x1 - x0, y1 - y0)
        width, height = (max(round(side * zoom), 1) for side in (x1 - x0, y1 - y0))
        pixels = mapped(np.linalg.inv(self._new.to_units), np.reshape(box, (2, 2))) + 0.5
        (left, top), (right, bottom) = pixels.round().astype(int)
        ink = np.zeros((max(bottom - top, 1), max(right - left, 1)), np.uint8)
        part = self._new.ink[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
        ink[max(-top, 0) :, max(-left, 0) :][: len(part), : part.shape[1]] = part * np.uint8(255)
        cover = np.sqrt(cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA) / 255)
        picture = (255 - cover[..., None] * np.subtract(255, _COMMON)).astype(np.uint8)
        pen = np.ones((math.ceil(zoom * self._pixel) + 1,) * 2, np.uint8)
        for points, colour in ((self._removed, _REMOVED), (self._added, _ADDED)):
            columns, rows = ((_inside(points, box) - (x0, y0)) * zoom).astype(int).T
            marked = np.zeros((height, width), np.uint8)
            marked[rows.clip(max=height - 1), columns.clip(max=width - 1)] = 1
            picture[cv2.dilate(marked, pen) > 0] = colour
        return picture


def compare_sheets(old: SheetInk, new: SheetInk, guess: Doubles | None = None) -> Changes:
    """Register two versions of a sheet, and find where they differ.

    `guess` is a rough 3 × 3 map from the old pixels to the new, for a caller that knows one.
    """
    if np.array_equal(old.ink, new.ink):
        matrix, none = new.to_units @ np.linalg.inv(old.to_units), np.empty((0, 2))
        return Changes(matrix[:2], 1.0, new, none, none, zoom_of(new.to_units))
    registration = register(old.ink, new.ink, guess)
    zoom = min(1 / zoom_of(registration.matrix), 1)
    tiles = _Tiles(old.ink, new.ink, registration, np.diag([zoom, zoom, 1]))
    tolerance, total = tiles.tolerance(), 0
    removed, added = [np.empty((0, 2))], [np.empty((0, 2))]
    for corner, before, after in tiles.inked(tiles.corners()):
        total += int(_core(before).sum() + _core(after).sum())
        removed.append(_unmatched(before, after, tolerance) + corner)
        added.append(_unmatched(after, before, tolerance) + corner)
    to_units = new.to_units @ np.linalg.inv(tiles.from_new)
    gone, come = (mapped(to_units, np.vstack(points)) for points in (removed, added))
    matrix = new.to_units @ registration.matrix @ np.linalg.inv(old.to_units)
    agreement = 1 - (len(gone) + len(come)) / max(total, 1)
    return Changes(matrix[:2], float(agreement), new, gone, come, zoom_of(to_units))


class _Tiles(NamedTuple):
    """Both versions in squares of one grid, which stands as the new sheet does."""

    old: Ink
    new: Ink
    registration: Registration
    from_new: Doubles  # the map from the new sheet's pixels to the grid's

    def corners(self) -> list[tuple[int, int]]:
        """The top left corner of each square, over all that either version covers."""
        pages = (self.old, self.from_new @ self.registration.matrix), (self.new, self.from_new)
        outlines = [
            mapped(matrix, np.array([*product((0, ink.shape[1]), (0, len(ink)))]))
            for ink, matrix in pages
        ]
        x0, y0, x1, y1 = map(round, _bounds(np.vstack(outlines)))
        return [*product(range(x0, x1, _TILE), range(y0, y1, _TILE))]

    def inked(self, corners: list[tuple[int, int]]) -> Iterator[tuple[tuple[int, int], Ink, Ink]]:
        """Each square that is not blank, with its old and its new ink and their margins."""
        zoom = self.from_new[0, 0]
        for x, y in corners:
            local = self.registration.near(((x + _TILE / 2) / zoom, (y + _TILE / 2) / zoom))
            square = x - _MARGIN, y - _MARGIN, _TILE + 2 * _MARGIN
            before = window(self.old, self.from_new @ local, *square) > _COVER
            after = window(self.new, self.from_new, *square) > _COVER
            if before.any() or after.any():
                yield (x, y), before.view(np.uint8), after.view(np.uint8)

    def tolerance(self) -> float:
        """How far a line may lie from its other version, judging by the usual square."""
        corners, usual = self.corners(), []
        order = np.random.default_rng(0).permutation(len(corners))
        for _, before, after in self.inked([corners[n] for n in order]):
            if before.any() and after.any():
                apart = np.append(_distances(before)[after > 0], _distances(after)[before > 0])
                slack = max(_SLACK, _PEN_SHARE * _pen(before), _PEN_SHARE * _pen(after))
                usual.append(np.quantile(apart, _USUAL_SHARE) + slack)
            if len(usual) == _SAMPLED_TILES:
                break
        return min(float(np.quantile(usual or _SLACK, 0.3)), _MOST_TOLERANCE)


def _distances(ink: Ink) -> Floats:
    """How far each pixel is from the nearest ink."""
    return np.asarray(cv2.distanceTransform(1 - ink, cv2.DIST_L2, cv2.DIST_MASK_3), np.float32)


def _pen(ink: Ink) -> float:
    """The usual width of the lines, which is about twice their area over their perimeter."""
    edges = np.count_nonzero(np.diff(ink, axis=0)) + np.count_nonzero(np.diff(ink, axis=1))
    return 2 * int(ink.sum()) / max(int(edges), 1)


def _core(square: Bytes) -> Bytes:
    return square[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]


def _unmatched(ink: Ink, other: Ink, tolerance: float) -> Doubles:
    """The (column, row) of each pixel in a square's core that has no counterpart in `other`."""
    reach = np.arange(-int(tolerance), int(tolerance) + 1)
    disc = (np.hypot(reach, reach[:, None]) <= tolerance).view(np.uint8)
    alone = (ink > cv2.dilate(other, disc)).view(np.uint8)
    if not alone.any():
        return np.empty((0, 2))
    _, parts, sizes, _ = cv2.connectedComponentsWithStats(alone)
    lengths = np.maximum(sizes[:, cv2.CC_STAT_WIDTH], sizes[:, cv2.CC_STAT_HEIGHT])
    alone &= (lengths > _SPECK * tolerance)[np.asarray(parts, np.int32)]
    return np.argwhere(_core(alone))[:, ::-1].astype(np.float64)


def _inside(points: Doubles, box: Box) -> Doubles:
    return points[((points >= box[:2]) & (points <= box[2:])).all(axis=1)]


def _bounds(points: Doubles, margin: float = 0) -> Box:
    (x0, y0), (x1, y1) = points.min(axis=0) - margin, points.max(axis=0) + margin
    return float(x0), float(y0), float(x1), float(y1)
