"""Drawing on a raster as a plotter or a hand would, and what a scanner then makes of it."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ridgefind.engine.arrays import Bytes, Doubles
from ridgefind.engine.demo.symbols import Points
from ridgefind.engine.synthetic.shapes import Part, Stroke

Colour = tuple[int, int, int]

BLACK = (0, 0, 0)
_FINE = 2  # the raster is drawn this many times too large, for pens of any width
_LETTERS = np.array(list("ABCDEFGHIKLMNOPRSTUVWXZ00112233456789-+aeonrt"))


@dataclass
class Board:
    """A sheet being drawn, in pixels. `hand` runs from 0 for a plotter to over 1 for freehand."""

    side: int
    random: Generator
    pen: float
    hand: float
    tidy: bool = False  # whether little is drawn round the symbols

    def __post_init__(self) -> None:
        self._pixels = np.full((_FINE * self.side, _FINE * self.side, 3), 255, np.uint8)
        self._font = cv2.FontFace(str(self.random.choice(["sans", "italic"])))
        self.keep_clear(np.zeros((0, 4)), 1)

    def keep_clear(self, boxes: Doubles, mess: float) -> None:
        """From now on, leave out what would touch one of these boxes, but for a share `mess`."""
        self._boxes, self._mess = boxes, mess

    def _is_blocked(self, points: Points) -> bool:
        x, y, (x0, y0, x1, y1) = points.real, points.imag, self._boxes.T
        touched = (x0 < x.max()) & (x1 > x.min()) & (y0 < y.max()) & (y1 > y.min())
        return bool(touched.any() and self.random.random() > self._mess)

    def picture(self) -> Bytes:
        """The sheet so far, in colour."""
        return np.asarray(cv2.resize(self._pixels, (self.side,) * 2, interpolation=cv2.INTER_AREA))

    def draw(self, part: Part, colour: Colour = BLACK, pen: float | None = None) -> None:
        """Draw strokes just as they are given, though a hand's pen varies."""
        for points, solid in part:
            if self._is_blocked(points):
                continue
            width = (pen or self.pen) * np.exp(0.3 * min(self.hand, 0.7) * self.random.normal())
            corners = [(16 * _FINE * points).view(float).reshape(-1, 2).astype(np.int32)]
            if solid:
                cv2.fillPoly(self._pixels, corners, colour, shift=4)
            cv2.polylines(
                self._pixels, corners, False, colour, max(2, round(_FINE * width) - 1), shift=4
            )

    def rule(self, points: Points, colour: Colour = BLACK, pen: float | None = None) -> None:
        """Draw a wire, a wall or another long line."""
        self.draw(self.by_hand([Stroke(points)], 60, wobble_only=True), colour, pen)

    def by_hand(self, part: Part, size: float, wobble_only: bool = False) -> Part:
        """Strokes as this board's hand copies them: bent together, shifted apart, and wavering."""
        if not self.hand:
            return part
        random, slip, again = self.random, self.hand * size, []
        middle = np.concatenate([points for points, _ in part]).mean()
        squeeze = 0 if wobble_only else 0.055 * self.hand * complex(*random.normal(size=2))
        bend = waves(random, 1.3 * size)
        copied = []
        for points, solid in part:
            if not wobble_only:
                noise = random.normal(size=(len(points) + 1, 2)) @ (1, 1j)
                corners = 0.018 * slip * noise[1:] * (len(points) < 14)
                centre, grown = points.mean(), 1 + 0.05 * self.hand * random.normal()
                points = centre + (points - centre) * grown + 0.012 * slip * noise[0] + corners
            points = _resampled(points, 4) if len(points) > 1 else points
            points = points + squeeze * (points - middle).conj() + 0.022 * slip * bend(points)
            tremor = waves(random, 22)(points) * (0.25 + 0.45 * self.hand)
            copied.append(Stroke(points + tremor, solid))
            if self.hand > 0.7 and random.random() < 0.08:  # gone over twice
                again.append(Stroke(points + 0.025 * slip * waves(random, size)(points), solid))
        return copied + again

    def word(self, most: int = 7) -> str:
        """Some random letters and digits."""
        return "".join(self.random.choice(_LETTERS, self.random.integers(1, most + 1)))

    def write(
        self, text: str, at: complex, height: float, way: complex = 1, colour: Colour = BLACK
    ) -> None:
        """Letter a text, whose capitals are `height` pixels tall, centred on a point."""
        size = max(6, round(_FINE * height * 1.35))
        weight = int(np.clip(2600 * self.pen / height, 300, 650))
        cover: np.ndarray = np.zeros((2 * size, size * (len(text) + 1)), np.uint8)
        cv2.putText(cover, text, (size // 4, 3 * size // 2), (255,), self._font, size, weight)
        x, y, width, tall = cv2.boundingRect(cover)
        if self.hand:
            grid = np.add.outer(1j * np.arange(len(cover)), np.arange(cover.shape[1]))
            grid += 0.05 * self.hand * size * waves(self.random, size)(grid)
            cover = cv2.remap(cover, grid.astype(np.complex64)[..., None].view(np.float32), None, 1)
        rows, columns = np.nonzero(cover > 128)
        places = (columns - x - width / 2 + 1j * (rows - y - tall / 2)) * way + _FINE * at
        if not len(places) or self._is_blocked(places / _FINE):
            return
        for across in (0, 0.5):  # twice, so that turning leaves no holes
            spots = (places + across * way * (1 + 1j)).view(float).reshape(-1, 2).astype(int)
            spots = spots[((spots >= 0) & (spots < len(self._pixels))).all(axis=1)]
            self._pixels[spots[:, 1], spots[:, 0]] = colour


def _resampled(points: Points, step: float) -> Points:
    arcs = np.append(0, np.cumsum(abs(np.diff(points))))
    return np.interp(np.union1d(arcs, np.arange(0, arcs[-1], step)), arcs, points)


def waves(random: Generator, length: float) -> Callable[[Points], Points]:
    """A smooth random field of shifts of about 1, whose waves are about `length` long."""
    numbers = (random.normal(size=(4, 2)) @ (1, 1j)) * 4.5 / length
    sizes, phases = random.normal(size=(4, 2)) @ (0.5, 0.5j), random.uniform(0, 7, 4)
    return lambda points: np.sin((points[..., None] * numbers).real + phases) @ sizes


def scanned(picture: Bytes, random: Generator, wear: float) -> Bytes:
    """A bilevel scan or photocopy. With more `wear`, up to 1, lines are more ragged and blotted."""
    cover: np.ndarray = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) < 170).astype(np.float32)
    cover = cv2.GaussianBlur(cover, (0, 0), random.uniform(0.5, 0.8 + 0.7 * wear))
    grain = cv2.GaussianBlur(
        random.standard_normal(cover.shape, np.float32), (0, 0), random.uniform(0.3, 1.3)
    )
    patches = cv2.resize(random.standard_normal((24, 24), np.float32), cover.shape[::-1])
    level = (random.uniform(0.28, 0.44) + 0.07 * wear * patches).clip(0.15, 0.55)
    ink = cover + grain / grain.std() * 0.2 * wear * np.sqrt(cover.clip(0.002, 0.5) * 2) > level
    ink.reshape(-1)[random.integers(ink.size, size=int(ink.size * 0.0005 * wear))] = True
    return np.where(ink, 0, 255).astype(np.uint8)
