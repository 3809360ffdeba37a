"""What lies round and across the symbols of a scene: tables, wires, walls, hatches and text."""

import numpy as np

from ridgefind.engine.arrays import Doubles
from ridgefind.engine.demo.symbols import arc, line, oblong
from ridgefind.engine.synthetic.pen import BLACK, Board, Colour
from ridgefind.engine.synthetic.shapes import BODIES, Part, Stroke, moved, random_shape


def _anywhere(board: Board) -> complex:
    return complex(*board.random.uniform(0, board.side, 2))


def _text_height(board: Board, size: float) -> float:
    return float(np.clip(size * board.random.uniform(0.5, 0.9), max(11, 4.5 * board.pen), 34))


def circuit_ground(board: Board, size: float, palette: list[Colour]) -> None:
    """A strip of tables, chips, buses and notes along the top, and a few wires across all."""
    random, left = board.random, 10.0
    while left < board.side:
        width, kind = random.uniform(80, 320), random.integers(4)
        pitch, height = random.uniform(18, 60), _text_height(board, size)
        for y in np.arange(15, 200, pitch):
            if kind < 3:
                board.rule(
                    line(left, left + (width, width, 0.3 * width)[kind]) + 1j * y, palette[1]
                )
            if kind != 1:
                board.write(
                    board.word(int(width / height)),
                    complex(left + width / 2, y + pitch / 2),
                    min(height, 0.7 * pitch),
                    colour=palette[2],
                )
        for x in left + width * np.unique(random.choice([0, 0.15, 0.3, 0.6, 1], 4 * (kind < 3))):
            board.rule(x + line(15j, 200j), palette[1])
        left += width + 15
    for _ in range(random.integers(5)):
        way = 1j ** random.integers(2) * board.side
        board.rule(_anywhere(board) + line(-way, way), palette[1])
    if board.hand > 0.8 and random.random() < 0.3:  # what is left of squared paper
        pitch = random.uniform(25, 60)
        for _ in range(500):
            start = pitch * np.round(_anywhere(board) / pitch)
            board.draw([Stroke(start + line(0, pitch * 1j ** random.integers(2)))], BLACK, 1.5)


def plan_ground(board: Board, size: float, palette: list[Colour]) -> None:
    """Walls, tiles, hatching, door swings and room names, all over the sheet."""
    random = board.random
    for _ in range(random.integers(2, 7)):
        corner, pitch = _anywhere(board), size * random.uniform(0.35, 2.2)
        turn, side = np.exp(0.25j * np.pi * random.choice([0, 0, 1])), random.uniform(150, 450)
        for offset in np.arange(0, side, pitch):
            for way in (line(0, side) + 1j * offset, line(0, 1j * side) + offset)[
                : 1 + (pitch > 0.6 * size)
            ]:
                board.rule(corner + turn * way, palette[3], 0.8 * board.pen)
    for _ in range(random.integers(6, 22)):
        _wall(board, _anywhere(board), 1j ** random.integers(4), random.uniform(80, 500), palette)
    for _ in range(random.integers(3, 12)):
        centre, radius, start = (
            _anywhere(board),
            size * random.uniform(0.3, 3),
            90 * int(random.integers(4)),
        )
        board.rule(np.append(centre, arc(centre, radius, start, start + 90)), palette[3])
        board.write(board.word(), _anywhere(board), _text_height(board, size), colour=palette[2])


def _wall(board: Board, at: complex, way: complex, length: float, palette: list[Colour]) -> None:
    """A wall with one face through a point, running along a direction and lying to its left."""
    outline = oblong(-length, length + 1j * board.random.uniform(5, 24))
    board.draw([Stroke(at + way * outline, board.random.random() < 0.3)], palette[3])


def _conduit(board: Board, start: complex, size: float, colour: Colour) -> None:
    """A straight or curved line, whole or dashed, that ends at a point or passes through it."""
    random = board.random
    along = np.arange(random.choice([0, -5 * size]), random.uniform(3, 7) * size, 3)
    points = start + np.exp(2j * np.pi * random.random()) * (
        along + 1j * along**2 * random.choice([0, 0.05 / size])
    )
    dash = random.choice([len(points), int(random.integers(6, 16))])
    board.draw([Stroke(points[n : n + dash - 2]) for n in range(0, len(points) - 1, dash)], colour)


def surround(
    board: Board,
    wires: Part,
    box: Doubles,
    size: float,
    palette: list[Colour],
    mess: float,
    numbered: bool,
) -> None:
    """Draw what lies round and across one copy: wires, tags, walls, conduits and neighbours."""
    random, wired, (low, high) = board.random, bool(wires), box.view(complex)
    middle, half = (low + high) / 2, (high - low) / 2
    for points, _ in wires[::2] if numbered else ():
        way, height = np.sign(points[-1] - points[0]), 0.55 * _text_height(board, size)
        at = points[0] - way * height / 2 + abs(way) * (-1j if way.real else -1) * 0.9 * height
        board.write(board.word(1), at, height, colour=palette[0])
    for points, solid in wires * (not board.tidy or random.random() < 0.5):
        board.draw(board.by_hand([Stroke(points, solid)], 60, wobble_only=True), palette[1])

    def beside(way: complex, gap: float) -> complex:
        reach = abs(way.real) * half.real + abs(way.imag) * half.imag
        return middle + way * (reach + gap)

    for _ in range(random.integers(4 if wired and not board.tidy else 2)):
        way, height, text = (
            1j ** random.integers(4),
            _text_height(board, size),
            board.word(5) + "10" * board.tidy,
        )
        upright = random.random() < 0.75
        along = upright == bool(way.imag)  # whether the text runs along that side
        gap = height * ((0.5 if along else 0.42 * len(text)) + random.uniform(0.1 - mess, 0.7))
        at = beside(way, gap) + 1j * way * random.uniform(-0.7, 0.7) * abs(half) / 1.4
        board.write(text, at, height, 1 if upright else -1j, palette[2])
    within = middle + complex(
        half.real * random.uniform(-0.7, 0.7), half.imag * random.uniform(-0.7, 0.7)
    )
    if random.random() < 0.03 * (not board.tidy) + mess * 0.45:
        _conduit(board, random.choice([middle, within]), size, palette[1])
    if board.tidy and random.random() < 0.1:
        way = np.exp(0.5j * np.pi * random.choice([0, 1, random.uniform(0, 2)]))
        board.rule(within + way * line(-1, 1) * (abs(half) + 1.5 * size), palette[1])
    if random.random() < mess * 0.55:
        way = 1j ** random.integers(4)
        at = beside(way, random.choice([-board.pen / 2, random.uniform(-0.15, 0.3) * size]))
        if wired:
            board.rule(at + 1j * way * line(-3, 3) * size, palette[1])
        else:
            _wall(board, at, -1j * way, random.uniform(1.5, 4) * size, palette)
    if random.random() < mess * 0.2:
        other = random_shape(random, int(random.integers(BODIES)), wired=False).parts[0]
        at = beside(1j ** random.integers(4), random.uniform(0.4, 1) * size)
        board.draw(board.by_hand(moved(other, size, at), size), palette[random.integers(4)])
    if random.random() < 0.005 + mess * 0.08:
        board.write(board.word(4), within, _text_height(board, size), colour=palette[2])
