"""Lay out a lighting plan: black fittings and their wiring, over a floor plan in grey."""

from itertools import pairwise

import numpy as np

from ridgefind.engine.demo.canvas import Canvas
from ridgefind.engine.demo.symbols import arc, line, oblong

_PAPER = 297 + 210j
_ROOM = 84 + 78j
_TILE = 6.0  # of the ceiling grid, in millimetres
_NAMES = ("OFFICE", "MEETING", "STORE", "WORKSHOP", "PLANT ROOM", "LOBBY")


def draw_plan(seed: int) -> Canvas:
    """Six rooms, each with some lamps on a curved conduit, and a fuse against its wall."""
    canvas, random = Canvas(_PAPER), np.random.default_rng([seed, 99])
    corners = [22 + 30j + complex(n % 3 * _ROOM.real, n // 3 * _ROOM.imag) for n in range(6)]
    canvas.operators.append("0.62 G 0.62 g")
    for corner, name in zip(corners, _NAMES, strict=True):
        _draw_room(canvas, corner, name)
    canvas.operators.append("0 G 0 g")
    canvas.write("GROUND FLOOR LIGHTING", 22 + 18j, size=5)
    for number, corner in enumerate(corners, 1):
        places = [corner + complex(x, y) for x, y in ((22, 22), (60, 22), (60, 54), (22, 54))]
        places = [each + complex(*random.uniform(-5, 5, 2)) for each in places]
        lamps = [canvas.stamp("lamp", each) for each in places[: random.integers(2, 5)]]
        fuse = canvas.stamp("fuse", corner + 3.2 + 1j * random.uniform(16, 24), 1j)
        canvas.write(f"F{number}0", fuse.ends[0] + 3, size=2.5)
        for before, after in pairwise([fuse, *lamps]):
            _draw_conduit(canvas, before.ends[1], after.ends[0])
        for letter, place in zip("ABCD", places[: len(lamps)], strict=False):
            canvas.write(f"H{number}{letter}", place + 6.5j, anchor=0.5)
    return canvas


def _draw_room(canvas: Canvas, corner: complex, name: str) -> None:
    for x in np.arange(_TILE, _ROOM.real, _TILE):
        canvas.stroke(corner + x + line(0, 1j * _ROOM.imag), pen=0.18)
    for y in np.arange(_TILE, _ROOM.imag, _TILE):
        canvas.stroke(corner + 1j * y + line(0, _ROOM.real), pen=0.18)
    for inset in (0, 1.4 + 1.4j):
        canvas.stroke(corner + oblong(inset, _ROOM - inset), pen=0.35)
    hinge = corner + _ROOM.real - 16 + 1.4j
    canvas.stroke(np.append(arc(hinge, 11, 0, 90), hinge))
    canvas.write(name, corner + complex(_ROOM.real / 2, _ROOM.imag - 9), size=4, anchor=0.5)


def _draw_conduit(canvas: Canvas, start: complex, end: complex) -> None:
    along = np.linspace(0, 1, 24)
    canvas.stroke(start + (end - start) * (along + 0.6j * along * (1 - along)))
