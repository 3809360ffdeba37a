"""Ink, cleaned of a scanner's noise and split into connected parts."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Flags, Floats, Ink, Ints
from ridgefind.engine.kernels import inlined, kernel
from ridgefind.engine.regions import runs as rle
from ridgefind.engine.regions.runs import BORDER, Runs

DIRECTIONS = 12  # a part's extent is measured every 15°

_RAGGED = 0.035  # flaws to a run, above which ink is smoothed; clean ink would only lose detail
_FAINTEST = 68  # of 255, once smoothed: lower mends more breaks, and keeps more dust
_SPECK_AREA = 8  # pixels; on a noisy sheet anything this small is dust


@dataclass(frozen=True, eq=False)
class Parts:
    """The connected parts of an image, in the coordinates of its canvas."""

    canvas_shape: tuple[int, int]
    shape: tuple[int, int]  # of the image, without the border
    runs: Runs
    of_run: Ints
    moments: Doubles  # see `runs.moments`
    extents: Floats  # (parts, direction, lowest or highest projection)

    @cached_property
    def sizes(self) -> Floats:
        """Each part's greatest width."""
        return (self.extents[:, :, 1] - self.extents[:, :, 0]).max(axis=1)

    def at(self, pixels: Ints) -> Ints:
        """The part that holds each pixel of the flattened canvas."""
        starts = self.runs[:, 0].astype(np.int64) * self.canvas_shape[1] + self.runs[:, 1]
        return self.of_run[np.searchsorted(starts, pixels, "right") - 1]

    def under(self, pixels: Ints) -> Ints:
        """The part that holds each pixel of the image, given as rows of x and y."""
        return self.at((pixels + BORDER) @ (1, self.canvas_shape[1]))

    def drawn(self, chosen: Flags) -> Bytes:
        """A canvas with only the chosen parts."""
        canvas = np.zeros(self.canvas_shape, np.uint8)
        rle.draw(canvas, self.runs, chosen[self.of_run])
        return canvas

    def image(self, chosen: Flags) -> Ink:
        """The chosen parts, in the frame of the image."""
        return self.drawn(chosen)[BORDER:, BORDER:][: self.shape[0], : self.shape[1]]


def pen_width(ink: Ink) -> float:
    """The usual width of the lines of a small picture, in pixels."""
    depths = cv2.distanceTransform(np.pad(ink, 1), cv2.DIST_L2, 3)
    ridge = (depths > 0) & (depths >= cv2.dilate(depths, np.ones((3, 3), np.uint8)))
    return float(2 * np.quantile(depths[ridge], 0.35) - 0.5)


def split(ink: Ink, *, clean: bool = True) -> Parts:
    """Find the parts of an image. If its edges are ragged, smooth them and drop the dust first."""
    canvas = rle.canvas_of(ink)
    runs = rle.ink_runs(canvas)
    if clean and _count_flaws(canvas, runs) > _RAGGED * len(runs) + 2:
        canvas *= 255
        cv2.GaussianBlur(canvas, (5, 5), 0.9, dst=canvas)
        level = np.asarray(cv2.dilate(canvas, np.ones((5, 5), np.uint8)), np.uint8)
        level >>= 1  # edges lie at half the local darkness: thin lines stay whole, thick ones slim
        np.greater(canvas, np.maximum(level, _FAINTEST, out=level), out=canvas.view(bool))
        runs = rle.ink_runs(canvas)
        of_run = rle.connect(runs, 1)
        dust = (rle.moments(runs, of_run)[:, 0] <= _SPECK_AREA)[of_run]
        runs = runs[~dust]
    _fill_steps(canvas, runs)
    of_run = rle.connect(runs, 1)
    moments = rle.moments(runs, of_run)
    extents = _extents(runs, of_run, len(moments))
    return Parts(
        (canvas.shape[0], canvas.shape[1]),
        (ink.shape[0], ink.shape[1]),
        runs,
        of_run,
        moments,
        extents,
    )


@kernel
def _count_flaws(canvas: Bytes, runs: Runs) -> int:
    """Specks, one-pixel pinholes, and one-pixel bumps on a straight edge: all rare in clean ink."""
    flaws = 0
    for run in range(len(runs)):
        y, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        if canvas[y, stop + 1] & canvas[y - 1, stop] & canvas[y + 1, stop]:
            flaws += _three(canvas, y - 1, stop) + _three(canvas, y + 1, stop) > 4
        if stop - start == 1:
            above, below = _three(canvas, y - 1, start), _three(canvas, y + 1, start)
            flaws += min(above, below) == 0 and (above + below) % 3 == 0
    return flaws


@inlined
def _three(canvas: Bytes, y: int, x: int) -> int:
    """How many of a pixel and its two neighbours in the row are ink."""
    return canvas[y, x - 1] + canvas[y, x] + canvas[y, x + 1]


@kernel
def _fill_steps(canvas: Bytes, runs: Runs) -> None:
    """Lengthen runs that meet the next row only at a corner, so that no hairline can be missed."""
    for run in range(len(runs)):
        y, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        if canvas[y + 1, start - 1] > canvas[y + 1, start] and not _three(canvas, y, start - 2):
            runs[run, 1] -= 1
        if canvas[y + 1, stop] > canvas[y + 1, stop - 1] and not _three(canvas, y, stop + 1):
            runs[run, 2] += 1


@kernel
def _extents(runs: Runs, of_run: Ints, count: int) -> Floats:
    angles = np.arange(DIRECTIONS) * np.pi / DIRECTIONS
    across, down = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    low = np.full((count, DIRECTIONS), np.inf, np.float32)
    high = np.full((count, DIRECTIONS), -np.inf, np.float32)
    for run in range(len(runs)):
        y, part = np.float32(runs[run, 0] + 0.5), of_run[run]
        left, right = np.float32(runs[run, 1] + 0.5), np.float32(runs[run, 2] - 0.5)
        for k in range(DIRECTIONS):
            one, other = left * across[k] + y * down[k], right * across[k] + y * down[k]
            low[part, k] = min(low[part, k], one, other)
            high[part, k] = max(high[part, k], one, other)
    return np.stack((low - np.float32(0.5), high + np.float32(0.5)), axis=2)
