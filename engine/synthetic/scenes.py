"""Random sheets of each kind that archives hold, and the examples that users cut from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from ridgefind.engine.arrays import Bytes, Doubles, Ink
from ridgefind.engine.demo.symbols import arc, line, oblong
from ridgefind.engine.synthetic.pen import BLACK, Board, Colour, scanned
from ridgefind.engine.synthetic.shapes import (
    BODIES,
    Part,
    Shape,
    Stroke,
    moved,
    near_twins,
    random_chip,
    random_shape,
)
from ridgefind.engine.synthetic.surroundings import circuit_ground, plan_ground, surround

KINDS = ("schematic", "scanned schematic", "plan", "scanned plan", "drafted", "freehand")
CATALOGUE = "catalogue"  # a further kind: a tidy plot of near twins, with little round them
_MIX = (0, 0, 1, 2, 3, 4, 0, 5, 0, 1, 2, 4)  # how often each kind comes up

_SIDE = 1300  # pixels
_COLOURS = ((170, 0, 0), (0, 130, 0), (0, 60, 220), (150, 0, 150), (140, 90, 0), (0, 130, 140))
_OUTWARDS = np.array([-1, -1, 1, 1])
_GREY = (150, 150, 150)


class Copy(NamedTuple):
    """One instance of a symbol, with its strokes as they were drawn."""

    label: int
    family: int  # near twins share one
    sheet: int
    box: Doubles
    strokes: Part
    pen: float
    lettered: bool  # whether lettering is part of it


class Symbol(NamedTuple):
    """A shape as one drawing office uses it."""

    shape: Shape
    family: int
    size: float  # pixels to a unit of the shape
    colour: Colour
    tagged: bool  # whether its tag stands inside it
    letters: str  # lettering that is part of it


@dataclass
class Scene:
    """Some sheets of one office. `originals` are those that examples are cut from."""

    kind: str
    sheets: list[Bytes]
    originals: list[Bytes]
    copies: list[Copy]

    def example(self, copy: Copy, random: Generator) -> tuple[Bytes, Ink]:
        """A box round a copy, as tight or loose as a user's, and the symbol's own pixels in it."""
        sides, form = copy.box[2:] - copy.box[:2], random.choice(5, p=[0.38, 0.32, 0.08, 0.1, 0.12])
        if self.kind == CATALOGUE and random.random() < 0.4 and not copy.lettered:
            return _redrawn(copy, random, faithful=True)
        if form == 4 and not copy.lettered:
            return _redrawn(copy, random)
        loose = 4 + random.uniform(0, 0.2, 4) * np.sqrt(sides.prod())
        margins = (4, loose, random.uniform(-1, 2, 4), 4, 4)[form]
        x0, y0, x1, y1 = (copy.box + margins * _OUTWARDS).round().astype(int).clip(0)
        picture: np.ndarray = self.originals[copy.sheet][y0:y1, x0:x1]
        alone = Board(max(picture.shape), random, copy.pen + 2, 0)
        alone.draw(moved(copy.strokes, 1, -complex(x0, y0)))
        own: np.ndarray = alone.picture()[: len(picture), : picture.shape[1], 0]
        if form == 3:  # turned and pasted on blank paper
            zoom, grey = (
                random.uniform(0.8, 2.5),
                picture.min(axis=2) if picture.ndim > 2 else picture,
            )
            side = int(np.hypot(*grey.shape) * zoom) + 8
            turn = cv2.getRotationMatrix2D(
                (grey.shape[1] / 2, grey.shape[0] / 2), random.uniform(0, 360), zoom
            )
            turn[:, 2] += (side - np.array(grey.shape[::-1])) / 2
            picture, own = (
                cv2.warpAffine(
                    255 * (each > 150).view(np.uint8), turn, (side, side), borderValue=(255,)
                )
                for each in (grey, own)
            )
            picture = 255 * (picture > 140).view(np.uint8)
        return np.ascontiguousarray(picture), (own < 160).view(np.uint8)


def _redrawn(copy: Copy, random: Generator, faithful: bool = False) -> tuple[Bytes, Ink]:
    """A copy alone at another size and in another pen: a library's model, or a user's sketch."""
    low, high = copy.box.view(complex)
    longest = max((high - low).real, (high - low).imag)
    zoom = np.clip(np.exp(random.uniform(0, 2)), 0.5, 500 / longest)
    hand, side = random.choice([0, 0, random.uniform(0.4, 1)]), int(1.3 * zoom * longest)
    board = Board(
        side,
        random,
        np.clip(copy.pen * zoom ** random.random() * random.uniform(0.6, 1.2), 1.5, 12),
        hand,
    )
    if faithful:
        zoom, side = random.uniform(1, 1.3), int(1.6 * longest)
        board = Board(side, random, copy.pen, 0)
    strokes = moved(copy.strokes, zoom, side * (0.5 + 0.5j) - zoom * (low + high) / 2)
    board.draw(board.by_hand(strokes, 0.7 * zoom * longest))
    return board.picture(), np.ones((side, side), np.uint8)


def random_scene(seed: int, kind: str | None = None) -> Scene:
    """Two sheets with the same symbols, in numbers that differ. The kind follows from the seed."""
    random, kind = np.random.default_rng(seed), kind or KINDS[_MIX[seed % len(_MIX)]]
    hand = {"drafted": random.uniform(0.1, 1.1), "freehand": random.uniform(0.9, 1.8)}.get(
        kind, 0.0
    )
    size = np.exp(random.uniform(*np.log((25, 55) if kind == "freehand" else (13, 48))))
    pen = random.uniform(2.8, 5 + size / 10) if hand else random.uniform(1.3, 2 + size / 14)
    wired = "plan" not in kind
    palette = [BLACK] * 4
    if not hand and random.random() < (0.45 if wired else 0.85):
        palette = [_COLOURS[n] for n in random.integers(len(_COLOURS), size=4)]
        palette = [BLACK, BLACK, BLACK, _GREY] if not wired and random.random() < 0.3 else palette
    palette[2] = palette[0] if random.random() < 0.3 else palette[2]
    symbols = []
    for family, body in enumerate(random.choice(BODIES, 7 if hand else 5, replace=False)):
        shape = random_shape(random, body, wired or random.random() < 0.15)
        if wired and not hand and family == 0 and random.random() < 0.6:
            symbols += [Symbol(random_chip(random), 0, 30, palette[0], False, "") for _ in range(2)]
            continue
        plain = shape.roomy and len(shape.parts) == 1
        tagged = shape.roomy and random.random() < (0.45 if plain else 0.1)
        named = plain and not tagged and random.random() < 0.3
        twins = (
            [shape] * 2
            if named
            else near_twins(random, shape)[: random.integers(2) if hand else random.integers(1, 5)]
        )
        own_size = size * np.exp(random.uniform(-0.45, 0.45)) * (1.3 if tagged or named else 1)
        for each in (shape, *twins):
            letters = Board(1, random, 1, 0).word(3) if named else ""
            symbols.append(
                Symbol(each, family, max(own_size, 2 * pen + 3), palette[0], tagged, letters)
            )
    scene = Scene(kind, [], [], [])
    wear = random.uniform(0.2, 1) if hand else random.uniform(0.1, 0.8)
    for sheet in range(2):
        board = Board(_SIDE, random, pen * np.exp(0.15 * random.normal()), hand)
        if kind == CATALOGUE:
            board.tidy = True
        else:
            (circuit_ground if wired else plan_ground)(board, size, palette)
        scene.copies += _fill(board, sheet, symbols, size, palette, wired)
        picture = board.picture()
        scene.sheets.append(scanned(picture, random, wear) if hand or "scan" in kind else picture)
        scene.originals.append(scene.sheets[-1] if hand or seed % 5 < 2 else picture)
    return scene


class _Placing(NamedTuple):
    label: int
    turn: complex
    origin: complex
    strokes: Part
    wires: Part
    box: Doubles


def _fill(
    board: Board, sheet: int, symbols: list[Symbol], size: float, palette: list[Colour], wired: bool
) -> list[Copy]:
    """Draw copies and their surroundings. On a tidy sheet, those keep off the other copies."""
    random, copies = board.random, []
    placings = list(_in_rows(board, symbols, size, wired, zoomed=sheet > 0))
    boxes = np.array([each.box for each in placings]).reshape(-1, 4)
    mess = random.choice(
        [0.03, 0.1, 0.4] if board.hand else [0, 0, 0.03, 0.1] if wired else [0.1, 0.4, 0.8]
    )
    mess = 0 if board.tidy else mess
    for n, (label, turn, origin, strokes, wires, box) in enumerate(placings):
        symbol = symbols[label]
        board.keep_clear(np.delete(boxes, n, axis=0), mess)
        numbered = symbol.family % 2 == 0 and symbol.shape.lead * symbol.size > 24
        surround(
            board, wires, box, size, palette, mess, numbered and not (board.hand or board.tidy)
        )
        board.keep_clear(boxes[:0], 1)
        pen = board.pen * np.exp(0.35 * random.normal() * (random.random() < 0.12 + board.hand))
        board.draw(strokes, symbol.colour, pen)
        text = symbol.letters or (board.word(4) if symbol.tagged and random.random() < 0.9 else "")
        height = abs(turn) * min(0.9 * symbol.shape.half.imag, 1.4 / max(len(text), 1), 0.7)
        if symbol.letters:
            strokes = [*strokes, _letter(board, text, origin, height, turn, symbol.colour)]
        elif text:
            lines = ([0.0], [0.0], [-0.5, 0.5], [-1.0, 0.0, 1.0])[random.integers(4)]
            height *= len(lines) ** -0.6
            for row in lines:
                at = origin + 1.45j * height * row + board.hand * height * random.normal() / 3
                board.write(board.word(len(text) + 1), at, height, colour=palette[2])
        lettered = bool(symbol.letters) or symbol.shape.named_pins
        if symbol.shape.named_pins:
            strokes = [*strokes, *_name_pins(board, symbol, label, turn, origin, palette[2])]
        copies.append(Copy(label, symbol.family, sheet, box, strokes, pen, lettered))
    return copies


def _letter(
    board: Board, text: str, at: complex, height: float, turn: complex, colour: Colour
) -> Stroke:
    """Write lettering that belongs to a symbol, and return the area that it covers."""
    way = turn / abs(turn)
    board.write(text, at, height, way, colour)
    half = complex(0.5 * len(text), 0.55) * height
    return Stroke(at + way * oblong(-half, half), solid=True)


def _name_pins(
    board: Board, symbol: Symbol, label: int, turn: complex, origin: complex, colour: Colour
) -> Part:
    names, shape = (
        Board(1, np.random.default_rng([label, len(symbol.shape.pins)]), 1, 0),
        symbol.shape,
    )
    texts = [names.word(1 + int(1.5 * shape.half.real)) for _ in shape.pins]
    return [
        _letter(
            board,
            text,
            origin + turn * (place - way * 0.2 * (len(text) + 1)),
            0.38 * abs(turn),
            turn,
            colour,
        )
        for text, (place, way) in zip(texts, shape.pins, strict=True)
    ]


def _in_rows(
    board: Board, symbols: list[Symbol], size: float, wired: bool, zoomed: bool
) -> Iterator[_Placing]:
    """Fill the sheet row by row. Some symbols are common on it, and some are absent."""
    random = board.random
    shares = random.dirichlet(np.ones(len(symbols))) * (random.random(len(symbols)) < 0.65) + 1e-9
    gap = (1 + 1j) * (random.uniform(0.7, 2.6) * size + 14 + 60 * board.tidy)
    zoom = np.exp(0.25 * random.normal()) if zoomed and random.random() < 0.4 else 1
    x, top, bottom = 30.0, 230.0 if wired else 30.0, 0.0
    while True:
        label = int(random.choice(len(symbols), p=shares / shares.sum()))
        turn = 1j ** random.choice([0, 0, 1, 1, 2, 3]) * zoom * symbols[label].size
        if random.random() < (0.03 if wired else 0.2):
            turn *= np.exp(2j * np.pi * random.random())
        turn *= np.exp(board.hand * complex(0.08 * random.normal(), 0.04 * random.normal()))
        turn *= np.exp(0.25 * random.normal() * (random.random() < 0.08))
        strokes, wires = _placed(board, symbols[label], turn)
        points = np.concatenate([stroke.points for stroke in strokes])
        sides = complex(np.ptp(points.real), np.ptp(points.imag))
        if x + (sides + gap).real > board.side:
            x, top = 30.0, bottom
        if top + (sides + gap).imag > board.side:
            return
        corner = complex(x, top) + gap / 2
        x, bottom = x + (sides + gap).real, max(bottom, top + (sides + gap).imag)
        origin = corner - complex(points.real.min(), points.imag.min())
        box = np.array([corner, corner + sides]).view(float) + board.pen / 2 * _OUTWARDS
        yield _Placing(label, turn, origin, moved(strokes, 1, origin), moved(wires, 1, origin), box)


def _placed(board: Board, symbol: Symbol, turn: complex) -> tuple[Part, Part]:
    """A symbol's strokes with its leads, and the wires that go on from those, round the origin."""
    random, shape = board.random, symbol.shape
    lead = shape.lead * (random.uniform(0.5, 1.3) if board.hand or random.random() < 0.1 else 1)
    lead = min(lead, 0.4) if board.hand else lead
    strokes = [stroke for part in shape.parts for stroke in part]
    pins = [pin for pin in shape.pins if board.hand < 0.8 or random.random() < 0.7]
    count = len(strokes)
    strokes += [Stroke(line(place, place + lead * way)) for place, way in pins]
    if random.random() < 0.08:
        height = random.uniform(0.9, 1.1)
        strokes = [Stroke(p.real + 1j * height * p.imag, solid) for p, solid in strokes]
    flipped = not (symbol.letters or shape.named_pins) and random.random() < 0.3
    strokes = board.by_hand(moved(strokes, turn, 0, flipped), 2 * abs(turn))
    leads = strokes[count : count + len(pins)]
    wires = []
    for (points, _), (_, heading) in zip(leads, pins, strict=True):
        way = heading * turn / abs(turn)
        bend = points[-1] + way * abs(turn) * max(random.choice([0, 0.5, 1, 2.5]), 0.5 - lead)
        aside = 1j * way * abs(turn) * random.uniform(0.7, 2.5)
        tails = (
            [bend + way * abs(aside)],
            [bend + aside],
            [bend - aside],
            [bend + aside, bend - aside],
        )
        tail = random.choice(4, p=[0.4, 0.15, 0.15, 0.3])
        if random.random() < 0.9:
            wires += [Stroke(line(points[-1], bend)), Stroke(line(bend, *tails[tail]))]
        if tail == 3 and random.random() < 0.6:
            wires.append(Stroke(arc(bend, 1.3 * board.pen), solid=True))
    return strokes, wires
