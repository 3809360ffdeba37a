"""Endless random symbols, each with near twins that differ from it in one part.

Points are complex numbers, and a symbol's body is about two units across. Wires join it at pins.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from ridgefind.engine.arrays import Ink
from ridgefind.engine.demo.symbols import Points, arc, line, oblong, polygon


class Stroke(NamedTuple):
    """A line through some points, or the area within them."""

    points: Points
    solid: bool = False


Part = list[Stroke]


@dataclass(frozen=True, eq=False)
class Shape:
    """A symbol. Each pin is a place and the direction in which its wire leaves."""

    parts: tuple[Part, ...]
    pins: tuple[tuple[complex, complex], ...]
    lead: float  # the length of wire that belongs to the symbol
    half: complex  # half the width and height of the body
    roomy: bool  # whether the body has room for parts or lettering inside
    named_pins: bool = False


def _strokes(*lines: Points) -> Part:
    return [Stroke(points) for points in lines]


def _squashed(points: Points, height: float) -> Points:
    return points.real + 1j * height * points.imag


def _bar(x: float, half: float) -> Points:
    return line(complex(x, -half), complex(x, half))


def _rounded(height: float, radius: float) -> Points:
    corners = [(1, 1, 0), (-1, 1, 90), (-1, -1, 180), (1, -1, 270)]
    arcs = [
        arc(complex(x * (1 - radius), y * (height - radius)), radius, start, start + 90)[::6]
        for x, y, start in corners
    ]
    return polygon(*np.concatenate(arcs))


def _blob(random: Generator) -> Points:
    count = int(random.integers(5, 40))
    radii = 1 - random.uniform(0, min(0.5, 6 / count), count)
    return polygon(*radii * np.exp(2j * np.pi * np.arange(count) / count))


def _zigzag(random: Generator, height: float) -> Points:
    count = int(random.integers(4, 10))
    steps = np.arange(count)
    return line(-1, *((2 * steps + 1) / count - 1 + 0.45j * height * (-1) ** steps), 1)


def _coil(random: Generator) -> Part:
    count = int(random.integers(3, 6))
    return _strokes(*(arc((2 * n + 1) / count - 1, 1 / count, 0, 180) for n in range(count)))


def _bow_tie(height: float) -> Part:
    return _strokes(*(polygon(0, x + 1j * height, x - 1j * height) for x in (1, -1)))


def _diode(height: float, solid: bool) -> Part:
    return [Stroke(polygon(-1 - 1j * height, 1, -1 + 1j * height), solid), Stroke(_bar(1, height))]


def _plates(random: Generator) -> Part:
    count, gap = int(random.choice([2, 2, 2, 3, 4])), random.uniform(0.2, 0.4)
    lengths = random.choice([np.ones(4), np.array([1, 0.5, 1, 0.5]), 1 - np.arange(4) / 4])
    places = gap * (2 * np.arange(count) - count + 1)
    return _strokes(*map(_bar, places, lengths))


# Each gives a body from a random source and a height. The closed ones have room inside.
_CLOSED: tuple[Callable[[Generator, float], Points], ...] = (
    lambda random, height: arc(0, 1),
    lambda random, height: arc(0, 1),
    lambda random, height: oblong(-1 - 1j * height, 1 + 1j * height),
    lambda random, height: oblong(-1 - 1j * height**2, 1 + 1j * height**2),
    lambda random, height: _rounded(height, height * random.uniform(0.15, 1)),
    lambda random, height: _squashed(arc(0, 1), 0.8 * height),
    lambda random, height: polygon(-1 - 1.2j * height, 1, -1 + 1.2j * height),
    lambda random, height: polygon(-1, 1j * height, 1, -1j * height),
    lambda random, height: _squashed(polygon(-1 + 1j, -1 - 1j, *arc(0, 1, -90, 90)), height),
    lambda random, height: _squashed(polygon(-1 - 1j, 1 - 0.5j, 1 + 0.5j, -1 + 1j), height),
    lambda random, height: _squashed(polygon(-1 - 1j, 0.4 - 1j, 1, 0.4 + 1j, -1 + 1j), height),
    lambda random, height: _blob(random),
)
_OPEN: tuple[Callable[[Generator, float], Part], ...] = (
    lambda random, height: _bow_tie(0.7 * height),
    lambda random, height: _strokes(_zigzag(random, height)),
    lambda random, height: _coil(random),
    lambda random, height: _plates(random),
    lambda random, height: _strokes(line(-1, 1.1 + 1j * height), line(1, 1.01)),
    lambda random, height: _diode(height, solid=random.random() < 0.5),
    lambda random, height: [Stroke(oblong(-0.25 - 1j, 0.25 * height + 1j), solid=True)],
    lambda random, height: _strokes(line(-1, *random.uniform(-1, 1, (3, 2)) @ (1, 1j), 1)),
)
BODIES = len(_CLOSED) + len(_OPEN)


def _small(random: Generator) -> Part:
    """A little figure about two units across."""
    solid = random.random() < 0.35
    figures = [
        [Stroke(arc(0, 1), solid)],
        [Stroke(oblong(-1 - 0.7j, 1 + 0.7j), solid)],
        [Stroke(polygon(-1 - 0.8j, 1, -1 + 0.8j), solid)],
        _strokes(line(-1, 1), line(-1j, 1j)),
        _strokes(line(-1, 1)),
        _strokes(line(-1 - 0.4j, 1 - 0.4j), line(-1 + 0.4j, 1 + 0.4j)),
        _strokes(line(-1.3, 1.3), line(0.4 + 0.5j, 1.3, 0.4 - 0.5j)),
        _strokes(arc(0, 1, -90, 90), _bar(0, 1)),
        _strokes(line(-0.5 - 1j, 0.5 - 1j, 0.5 + 1j, -0.5 + 1j)),
        _strokes(line(*random.choice([-1, 0, 1], (5, 2)) @ (0.7, 1j) + np.arange(5) / 50)),
    ]
    return figures[random.integers(len(figures))]


def moved(part: Part, factor: complex, shift: complex = 0, flipped: bool = False) -> Part:
    """A part flipped about the x axis if need be, then multiplied, then shifted."""
    return [
        Stroke((points.conj() if flipped else points) * factor + shift, solid)
        for points, solid in part
    ]


def _inner(random: Generator, shape: Shape) -> Part:
    """A part within the body: chords, a smaller copy, hatching, or small figures."""
    body, kind = shape.parts[0][0].points, random.integers(7)
    middle = body[:-1].mean()

    def chord(through: complex, direction: complex) -> Points:
        ends = (body - through) / direction
        a, b = ends[:-1], ends[1:]
        met = (a.imag > 0) != (b.imag > 0)
        along = (a.real - a.imag * (b - a).real / ((b - a).imag + 1e-12))[met]
        return through + direction * line(along.min(initial=0), along.max(initial=0))

    slant = random.choice([1, 1j, shape.half / abs(shape.half)])
    if kind == 0:
        across = -slant.conjugate() if slant.real * slant.imag else 1j * slant
        return _strokes(chord(middle, slant), chord(middle, across))
    if kind == 1:
        return _strokes(
            chord(middle + 0.5j * slant * shape.half.imag * random.integers(-1, 2), slant)
        )
    if kind == 2:
        return _strokes(middle + (body - middle) * random.uniform(0.45, 0.88))
    if kind == 3:
        offsets = np.linspace(-0.6, 0.6, random.integers(2, 7)) * shape.half.imag
        return _strokes(*(chord(middle + 1j * slant * offset, slant) for offset in offsets))
    size, figure = shape.half.imag * random.uniform(0.2, 0.55), _small(random)
    if kind == 4:
        return moved(figure, size * 1j ** random.integers(4), middle)
    place = complex(random.uniform(0.2, 0.5), shape.half.imag * random.choice([0, 0.45]))
    one = moved(figure, 0.6 * size, place)
    pair = one + moved(one, -1, flipped=True)
    return one if kind == 5 else pair + moved(pair, 1, flipped=True) * bool(place.imag)


def _outer(random: Generator, shape: Shape) -> Part:
    """A part beside the body: touching it, on a stem, or a little apart."""
    points = np.concatenate([stroke.points for part in shape.parts for stroke in part])
    way = complex(random.choice([1j, 1j, -1j, 1, -1, np.exp(0.25j * np.pi), np.exp(0.7j * np.pi)]))
    size, reach = random.uniform(0.2, 0.55), (points / way).real.max()
    gap, figure = random.choice([0, 0.15, 0.6]), moved(_small(random), 1j ** random.integers(4))
    near = min(stroke.points.real.min() for stroke in figure)
    part = moved(figure, size * way, (reach + gap - size * near) * way)
    if gap > 0.5:
        start = 0 if not shape.roomy else (shape.parts[0][0].points / way).real.max()
        return part + _strokes(way * line(start, reach + gap))
    twice = not gap or random.random() < 0.7
    return part if twice else part + moved(part, 1, 2.2j * size * way)


def _further(random: Generator, shape: Shape) -> Part:
    return (_inner if shape.roomy and random.random() < 0.65 else _outer)(random, shape)


def random_chip(random: Generator) -> Shape:
    """A tall box with rows of pins, whose names are lettered inside it."""
    count, pitch = int(random.integers(2, 6) ** random.uniform(1, 1.8)), random.uniform(0.5, 0.8)
    half = complex(random.uniform(0.5, 2.5), pitch * (count + 1) / 2)
    rows = 1j * pitch * (np.arange(count) - (count - 1) / 2)
    sides = [(-1, rows), (1, rows[random.random(count) < random.choice([0, 0.5, 1])])]
    pins = tuple((side * half.real + row, complex(side)) for side, some in sides for row in some)
    figure = _small(random) * (random.random() < 0.5)
    marks = [
        each for row in rows for each in moved(figure, 0.25 * pitch, row - half.real + pitch / 2)
    ]
    parts = (_strokes(oblong(-half, half)), marks)[: 1 + bool(marks)]
    return Shape(parts, pins, random.uniform(0.5, 1.5), half, roomy=True, named_pins=not marks)


def random_shape(random: Generator, body: int, wired: bool = True) -> Shape:
    """A symbol on one of the `BODIES`, with up to five further parts."""
    height, roomy = random.uniform(0.5, 1), body < len(_CLOSED)
    first = (
        _strokes(_CLOSED[body](random, height))
        if roomy
        else _OPEN[body - len(_CLOSED)](random, height)
    )
    points = np.concatenate([stroke.points for stroke in first])
    half = complex(abs(points.real).max(), abs(points.imag).max())
    pins = [(complex(points.real.min()), -1 + 0j), (complex(points.real.max()), 1 + 0j)]
    wiring = random.random() if wired else 1
    if wiring < 0.25:
        pins = pins[:1]
    elif wiring < 0.45 and roomy:
        rows = np.linspace(-0.6, 0.6, random.integers(2, 4)) * half.imag
        pins = [(pins[0][0] + 1j * row, -1 + 0j) for row in rows] + pins[1:]
    shape = Shape((first,), tuple(pins) * wired, random.choice([0.1, 0.3, 0.6, 1, 2]), half, roomy)
    for _ in range(random.choice([0, 0, 1, 1, 1, 2, 2, 3, 5]) + (not wired)):
        shape = replace(shape, parts=(*shape.parts, _further(random, shape)))
    if wired and random.random() < 0.1:  # two or three poles side by side
        pitch = 1j * (np.ptp(np.concatenate([s.points for p in shape.parts for s in p]).imag) + 0.5)
        poles = range(random.integers(2, 4))
        parts = tuple(
            [each for n in poles for each in moved(part, 1, n * pitch)] for part in shape.parts
        )
        pins = [(place + n * pitch, way) for n in poles for place, way in shape.pins]
        return replace(shape, parts=parts, pins=tuple(pins))
    return shape


def near_twins(random: Generator, shape: Shape) -> list[Shape]:
    """Other symbols, in random order, each of which visibly differs from the shape in one way."""
    parts, last = shape.parts, replace(shape, parts=shape.parts[:-1])
    twins = [(*parts, _further(random, shape)), (*parts, _outer(random, shape))]
    if len(parts) > 1:
        twins += [parts[:-1], parts[:-1], (*parts[:-1], _further(random, last))]
    if shape.roomy and len(parts) < 3 and random.random() < 0.5:
        body = _CLOSED[random.integers(len(_CLOSED))](random, shape.half.imag)
        twins.append((_strokes(body), *parts[1:]))
    if not shape.roomy:
        twins.append((*parts, moved(_small(random), random.uniform(0.2, 0.35))))
    for _ in range(2):
        n = random.integers(len(parts))
        k = random.integers(len(parts[n]))
        changed = [_altered(random, each) if m == k else each for m, each in enumerate(parts[n])]
        twins.append((*parts[:n], changed, *parts[n + 1 :]))
    if len(shape.pins) == 2 and random.random() < 0.4:
        height = random.choice([0.5, 0.68, 1.45, 1.9])
        squashed = ([Stroke(_squashed(p, height), solid) for p, solid in part] for part in parts)
        twins.append(tuple(squashed))
    found = [shape]
    for n in random.permutation(len(twins)):
        twin = replace(shape, parts=twins[n])
        found += [twin] * all(_differ(twin, other) for other in found)
    return found[1:]


def _altered(random: Generator, stroke: Stroke) -> Stroke:
    """A loop filled or emptied, or a line bowed or given a hook."""
    points, solid = stroke
    if abs(points[0] - points[-1]) < 1e-6:
        return Stroke(points, not solid)
    span, along = points[-1] - points[0], np.linspace(0, 1, 12)
    if len(points) == 2 and random.random() < 0.5:
        return Stroke(points[0] + span * (along + 0.7j * along * (1 - along)))
    hook = (
        random.uniform(0.25, 0.5) * span / abs(span) * np.exp(1j * random.choice([1, 1.57, -1.57]))
    )
    return Stroke(line(*[points[0] - hook] * random.integers(2), *points, points[-1] + hook))


def _differ(one: Shape, other: Shape) -> bool:
    """Whether two shapes differ by more than a speck, however one of them is flipped."""
    first, second = _silhouette(one), _silhouette(other)
    near = np.ones((5, 5), np.uint8)
    return all(
        ((first > cv2.dilate(each, near)) | (each > cv2.dilate(first, near))).sum() > 14
        for each in (second, second[::-1], second[:, ::-1], second[::-1, ::-1], second.T)
    )


def _silhouette(shape: Shape) -> Ink:
    ink = np.zeros((201, 201), np.uint8)
    leads = _strokes(*(line(place, place + 3 * way) for place, way in shape.pins))
    for points, solid in (*leads, *(stroke for part in shape.parts for stroke in part)):
        corners = [(25 * points + 100 + 100j).view(float).reshape(-1, 2).round().astype(np.int32)]
        cv2.polylines(ink, corners, False, (1,), 2)
        cv2.fillPoly(ink, corners * bool(solid), (1,))
    return ink
