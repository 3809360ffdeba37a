"""Write generated sheets as vector PDFs and noisy scans, and say what is on them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ridgefind.engine.arrays import Box, Bytes, Floats
from ridgefind.engine.demo.canvas import POINTS_PER_MM, Canvas, to_pdf
from ridgefind.engine.demo.circuits import draw_sheets
from ridgefind.engine.demo.plan import draw_plan
from ridgefind.engine.demo.symbols import Points
from ridgefind.engine.sheets.sheet import MM_PER_INCH

DPI = 300  # of models and crops
_PAGES_PER_PDF = 3  # one sheet of each trade


@dataclass(frozen=True)
class Placement:
    """A symbol on a generated sheet. The box and pose are those of a perfect hit of its model."""

    name: str
    path: Path
    page: int
    box: Box
    page_size: tuple[float, float]
    angle: float
    scale: float
    mirrored: bool
    _canvas: Canvas = field(repr=False, compare=False)
    _outline: Points = field(repr=False, compare=False)

    def crop(self, margin: float = 0.5) -> Bytes:
        """The symbol and `margin` millimetres round it, from the clean sheet, at 300 dpi."""
        return _cut(self._canvas, self._outline, margin)


def draw_archive(folder: Path, sheets: int = 6, scans: int = 2, seed: int = 0) -> list[Placement]:
    """Write `sheets` sheets, of which the last `scans` are scans and the rest fill PDFs.

    What is on a sheet depends only on the seed and its number. Returns every symbol drawn.
    """
    folder.mkdir(parents=True, exist_ok=True)
    canvases = draw_sheets(seed, sheets)
    vector, placements = islice(canvases, max(sheets - scans, 0)), list[Placement]()
    for number, pages in enumerate(iter(lambda: list(islice(vector, _PAGES_PER_PDF)), []), 1):
        path = folder / f"plant-{number:02}.pdf"
        path.write_bytes(to_pdf(pages))
        for page, canvas in enumerate(pages, 1):
            placements += _placements(canvas, path, page, POINTS_PER_MM, skew=0)
    for number, canvas in enumerate(canvases, 1):
        random = np.random.default_rng([seed, number, 1])
        dpi, skew = int(random.choice([240, 300])), random.uniform(-1.5, 1.5)
        grey = _scanned(canvas.render(dpi), skew, random)
        path = folder / f"scan-{number:02}.{'tif' if number % 2 else 'jpg'}"
        if number % 2:
            Image.fromarray(grey > 150).save(path, dpi=(dpi, dpi), compression="group4")
        else:
            Image.fromarray(grey).save(path, dpi=(dpi, dpi), quality=60)
        placements += _placements(canvas, path, 1, dpi / MM_PER_INCH, skew)
    return placements


def draw_others(folder: Path, seed: int = 0) -> list[Placement]:
    """Write a building plan in two tones, and a scan of a schematic that was inked by hand."""
    plan, random = draw_plan(seed), np.random.default_rng([seed, 98])
    (folder / "lighting.pdf").write_bytes(to_pdf([plan]))
    inked = next(draw_sheets(seed + 1, 1))
    picture = Image.fromarray(_by_hand(inked.render(DPI), random) > 150)
    picture.save(folder / "inked.png", dpi=(DPI, DPI))
    return [
        *_placements(plan, folder / "lighting.pdf", 1, POINTS_PER_MM, skew=0),
        *_placements(inked, folder / "inked.png", 1, DPI / MM_PER_INCH, skew=0),
    ]


def _by_hand(grey: Bytes, random: np.random.Generator) -> Bytes:
    """The sheet with wavering lines from a pen that flows unevenly, as a scanner sees it."""

    def field(length: int) -> Floats:
        knots = random.standard_normal((*np.floor_divide(grey.shape, length), 2), np.float32)
        return np.asarray(cv2.resize(knots, grey.shape[::-1], interpolation=cv2.INTER_CUBIC))

    places = (
        np.dstack([*np.indices(grey.shape, np.float32)[::-1]]) + 1.1 * field(45) + 0.4 * field(12)
    )
    bent = cv2.remap(grey, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderValue=(255,))
    spread = cv2.GaussianBlur(bent, (0, 0), 1.1) < 180 + 14 * field(60)[..., 0].clip(-1.5, 2)
    return _scanned(np.where(spread, 0, 255).astype(np.uint8), 0, random)


def draw_model(name: str, random: np.random.Generator | None = None) -> Bytes:
    """A symbol alone and upright at 300 dpi, or with `random` a posed and scanned copy of it."""
    canvas = Canvas(30 + 30j)
    if random is None:
        return _cut(canvas, canvas.stamp(name, canvas.size / 2).outline, margin=1)
    heading = random.uniform(0.9, 1.5) * np.exp(2j * np.pi * random.random())
    canvas.pen, flipped = random.uniform(0.2, 0.4), random.random() < 0.5
    stamp = canvas.stamp(name, canvas.size / 2, heading, flipped, random.uniform(0.95, 1.05))
    return _scanned(_cut(canvas, stamp.outline, margin=1), 0, random)


def _placements(
    canvas: Canvas, path: Path, page: int, units_per_mm: float, skew: float
) -> Iterator[Placement]:
    middle, size = canvas.size / 2, canvas.size * units_per_mm
    for name, outline, angle, scale, mirrored, _ in canvas.stamps:
        turned = middle + (outline - middle) * np.exp(1j * np.radians(skew))
        x0, y0, x1, y1 = (units_per_mm * side for side in _bounds(canvas, turned, canvas.pen / 2))
        pose = (angle + skew) % 360, scale, mirrored
        yield Placement(
            name, path, page, (x0, y0, x1, y1), (size.real, size.imag), *pose, canvas, outline
        )


def _bounds(canvas: Canvas, points: Points, margin: float) -> Box:
    """The box round some points, in millimetres from the top left corner."""
    x, y = points.real.tolist(), (canvas.size.imag - points.imag).tolist()
    return min(x) - margin, min(y) - margin, max(x) + margin, max(y) + margin


def _cut(canvas: Canvas, outline: Points, margin: float) -> Bytes:
    x0, y0, x1, y1 = _bounds(canvas, outline, margin + canvas.pen / 2)
    shift = f"1 0 0 1 {-x0:.3f} {y1 - canvas.size.imag:.3f} cm"
    return Canvas(complex(x1 - x0, y1 - y0), operators=[shift, *canvas.operators]).render(DPI)


def _scanned(grey: Bytes, skew: float, random: np.random.Generator) -> Bytes:
    """What a tired office scanner makes of a sheet: skew, blur, uneven light, grain and dust."""
    height, width = grey.shape
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), skew, 1)
    light = cv2.warpAffine(grey, turn, (width, height), borderValue=(255,)).astype(np.float32)
    dust = random.integers(light.size, size=light.size // 20_000)
    light.reshape(-1)[dust] = -600  # darker than black, so that a speck survives the blur
    blurred = cv2.GaussianBlur(light, (0, 0), random.uniform(0.6, 0.9))
    paper = cv2.resize(random.uniform(0.84, 0.98, (3, 4)).astype(np.float32), (width, height))
    grain = 7 * random.standard_normal(grey.shape, np.float32)
    return np.clip(blurred * paper + grain, 0, 255).astype(np.uint8)
