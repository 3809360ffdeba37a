"""The symbols of the generated sheets, with many near twins.

Points are complex numbers x + iy in millimetres, with y upwards. A symbol is centred on a wire
along the x axis, which it interrupts from -reach to reach. A tap has one wire, from the left.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complex128]


@dataclass(frozen=True, eq=False)
class Symbol:
    """Strokes and solid shapes, with the letters that start its tag."""

    tag: str
    reach: float
    strokes: list[Points]
    solids: tuple[Points, ...] = ()
    tap: bool = False
    lettered: bool = False  # its tag is written inside it


def line(*points: complex) -> Points:
    return np.array(points, np.complex128)


def polygon(*points: complex) -> Points:
    return line(*points, points[0])


def arc(centre: complex, radius: float, start: float = 0, end: float = 360) -> Points:
    return line(*centre + radius * np.exp(1j * np.radians(np.linspace(start, end, 37))))


def oblong(low: complex, high: complex) -> Points:
    return polygon(low, complex(high.real, low.imag), high, complex(low.real, high.imag))


def _bar(x: float, half: float) -> Points:
    return line(complex(x, -half), complex(x, half))


def _arrow(tail: complex, tip: complex) -> list[Points]:
    barb = 0.8 * (tail - tip) / abs(tail - tip)
    return [line(tail, tip), line(tip + barb * (1 + 0.45j), tip, tip + barb * (1 - 0.45j))]


_BODY = oblong(-4 - 1.5j, 4 + 1.5j)
_ANODE = polygon(-2 - 2.2j, 2, -2 + 2.2j)
_BLADE = line(-3, 3.4 + 2.8j)
_RING = arc(0, 3.6)
_BOW_TIE = polygon(-4 - 2.3j, 4 + 2.3j, 4 - 2.3j, -4 + 2.3j)
_WINGS = [polygon(side * 4 - 2.3j, 0, side * 4 + 2.3j) for side in (-1, 1)]
_RAYS = [*_arrow(-0.4 + 2.6j, 1.2 + 4.6j), *_arrow(1.4 + 2.6j, 3 + 4.6j)]
_CROSS = [3.6 * line(-1, 1) * np.exp(1j * np.radians(turn)) for turn in (45, 135)]
_BUBBLE = arc(0, 5)

SYMBOLS = {
    "resistor": Symbol("R", 4, [_BODY]),
    "rheostat": Symbol("RV", 4, [_BODY, *_arrow(-3 - 3.2j, 3 + 3.2j)]),
    "fuse": Symbol("F", 4, [_BODY, line(-4, 4)]),
    "heater": Symbol(
        "E", 4.5, [line(-4.5, *(k - 2.5 + 1.6j * (-1) ** k for k in range(6)), 3.2, 4.5)]
    ),
    "capacitor": Symbol("C", 0.8, [_bar(-0.8, 2.8), _bar(0.8, 2.8)]),
    "electrolytic": Symbol(
        "C", 1.5, [oblong(-1.5 - 2.8j, -0.5 + 2.8j)], (oblong(0.6 - 2.8j, 1.5 + 2.8j),)
    ),
    "crystal": Symbol("Y", 2, [_bar(-2, 1.9), oblong(-1 - 2.8j, 1 + 2.8j), _bar(2, 1.9)]),
    "inductor": Symbol("L", 4.8, [arc(x, 1.2, 0, 180) for x in (-3.6, -1.2, 1.2, 3.6)]),
    "battery": Symbol("BT", 2.1, [_bar(-2.1, 3), _bar(-0.7, 1.4), _bar(0.7, 3), _bar(2.1, 1.4)]),
    "diode": Symbol("D", 2, [_ANODE, _bar(2, 2.2)]),
    "rectifier": Symbol("D", 2, [_bar(2, 2.2)], (_ANODE,)),
    "zener": Symbol("DZ", 2, [_ANODE, line(0.9 + 2.8j, 2 + 2.2j, 2 - 2.2j, 3.1 - 2.8j)]),
    "led": Symbol("LD", 2, [_ANODE, _bar(2, 2.2), *_RAYS]),
    "ground": Symbol("", 1.2, [_bar(-1.2, 3), _bar(0, 2), _bar(1.2, 1)], tap=True),
    "test-point": Symbol("TP", 1.6, [arc(0, 1.6)], tap=True),
    "test-pin": Symbol("TP", 1.6, [], (arc(0, 1.6),), tap=True),
    "open-contact": Symbol("K", 3, [_BLADE]),
    "closed-contact": Symbol("K", 3, [line(-3, 3.8 + 2.1j), line(3, 3 + 2.8j)]),
    "push-button": Symbol(
        "S", 3, [_BLADE, line(1.3j, 4.8j), line(-1.4 + 4j, -1.4 + 4.8j, 1.4 + 4.8j, 1.4 + 4j)]
    ),
    "breaker": Symbol("Q", 3, [_BLADE, line(2.1 - 0.9j, 3.9 + 0.9j), line(2.1 + 0.9j, 3.9 - 0.9j)]),
    "coil": Symbol("K", 2.2, [oblong(-2.2 - 4j, 2.2 + 4j), line(-2.2 - 1.5j, 2.2 + 1.5j)]),
    "lamp": Symbol("H", 3.6, [_RING, *_CROSS]),
    "motor": Symbol("M", 3.6, [_RING, line(1.7 - 1.5j, -1.7 - 1.5j, 0.6, -1.7 + 1.5j, 1.7 + 1.5j)]),
    "transformer": Symbol("T", 4.8, [arc(-1.8, 3), arc(1.8, 3)]),
    "gate-valve": Symbol("V", 4, [_BOW_TIE]),
    "globe-valve": Symbol("V", 4, [_BOW_TIE], (arc(0, 1.1),)),
    "closed-valve": Symbol("V", 4, [], tuple(_WINGS)),
    "check-valve": Symbol("NV", 4, [_WINGS[0]], (_WINGS[1],)),
    "control-valve": Symbol(
        "CV", 4, [_BOW_TIE, line(0, 4j), arc(4j, 2.6, 0, 180), line(-2.6 + 4j, 2.6 + 4j)]
    ),
    "pump": Symbol("P", 4.4, [arc(0, 4.4), line(4.4j, 4.4, -4.4j)]),
    "strainer": Symbol("ST", 3.6, [polygon(-3.6, 3.6j, 3.6, -3.6j), _bar(0, 3.6)]),
    "instrument": Symbol("PI", 5, [_BUBBLE], tap=True, lettered=True),
    "controller": Symbol("FC", 5, [_BUBBLE, oblong(-5 - 5j, 5 + 5j)], tap=True, lettered=True),
}
