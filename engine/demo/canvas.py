"""A sheet being drawn, and its form as a vector PDF with a text layer.

Points are complex millimetres from the bottom left corner, as in `symbols`.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pypdfium2

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.demo.symbols import SYMBOLS, Points, line
from ridgefind.engine.sheets.sheet import MM_PER_INCH, POINTS_PER_INCH

POINTS_PER_MM = POINTS_PER_INCH / MM_PER_INCH
PEN = 0.25  # millimetres
LEAD = 1.2  # the millimetres of wire on each side that belong to a symbol
_LETTER_WIDTH = 0.62  # of Helvetica's capitals and digits, as a share of the font size


class Stamp(NamedTuple):
    """A symbol on a canvas: its points, its pose, and where its wires join it."""

    name: str
    outline: Points
    angle: float
    scale: float
    mirrored: bool
    ends: tuple[complex, complex]


@dataclass
class Canvas:
    """The drawing operators of one sheet, and the symbols among them."""

    size: complex
    pen: float = PEN
    operators: list[str] = field(default_factory=list)
    stamps: list[Stamp] = field(default_factory=list)

    def stroke(self, points: Points, pen: float | None = None, solid: bool = False) -> None:
        path = " l ".join(f"{point.real:.3f} {point.imag:.3f}" for point in points)
        paint = "b" if solid else "S"
        self.operators.append(f"{pen or self.pen:.3f} w {path.replace(' l ', ' m ', 1)} l {paint}")

    def write(self, text: str, at: complex, size: float = 2.5, anchor: float = 0) -> None:
        """Letter a line of text whose left (0), middle (0.5) or right (1) is at a point."""
        start = at - complex(anchor * _LETTER_WIDTH * size * len(text), 0.35 * size)
        self.operators.append(
            f"BT /F {size} Tf {start.real:.2f} {start.imag:.2f} Td ({text}) Tj ET"
        )

    def stamp(
        self,
        name: str,
        centre: complex,
        heading: complex = 1,
        flipped: bool = False,
        stretch: float = 1,
        pen: float | None = None,
    ) -> Stamp:
        """Draw a symbol multiplied by `heading`, perhaps flipped or stretched across its wire."""
        symbol = SYMBOLS[name]

        def placed(points: Points) -> Points:
            across = points.imag * (-stretch if flipped else stretch)
            return centre + heading * (points.real + 1j * across)

        sides = (-1,) if symbol.tap else (-1, 1)
        leads = [placed(side * line(symbol.reach, symbol.reach + LEAD)) for side in sides]
        strokes, solids = list(map(placed, symbol.strokes)), list(map(placed, symbol.solids))
        for points in leads:
            self.stroke(points)
        for points in strokes:
            self.stroke(points, pen)
        for points in solids:
            self.stroke(points, pen, solid=True)
        # A flip across the wire is a left-to-right mirror and half a turn.
        angle = float(np.angle(heading, deg=True) + 180 * flipped) % 360
        outline = np.concatenate([*leads, *strokes, *solids])
        ends = complex(leads[0][1]), complex(leads[-1][1])
        self.stamps.append(Stamp(name, outline, angle, float(abs(heading)), flipped, ends))
        return self.stamps[-1]

    def render(self, dpi: float) -> Bytes:
        """The sheet in grey."""
        with pypdfium2.PdfDocument(to_pdf([self])) as document:
            return document[0].render(dpi / POINTS_PER_INCH, grayscale=True).to_numpy().copy()


def to_pdf(canvases: Sequence[Canvas]) -> bytes:
    """A PDF with a page for each canvas. The same canvases give the same bytes."""
    kids = " ".join(f"{4 + 2 * page} 0 R" for page in range(len(canvases)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(canvases)}>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for canvas in canvases:
        size = canvas.size * POINTS_PER_MM
        setup = f"{POINTS_PER_MM:.6f} 0 0 {POINTS_PER_MM:.6f} 0 0 cm 1 J 1 j"
        stream = zlib.compress("\n".join([setup, *canvas.operators]).encode())
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {size.real:.3f} {size.imag:.3f}]"
            f"/Resources<</Font<</F 3 0 R>>>>/Contents {len(objects) + 2} 0 R>>".encode(),
            b"<</Length %d/Filter/FlateDecode>>\nstream\n%b\nendstream" % (len(stream), stream),
        ]
    body, table = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    count = len(objects) + 1
    trailer = b"trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (count, len(body))
    return body + b"xref\n0 %d\n" % count + table + trailer
