"""Lay out a sheet: a frame, a title block, and four circuits of one trade."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ridgefind.engine.demo.canvas import Canvas, Stamp
from ridgefind.engine.demo.symbols import SYMBOLS, arc, line, oblong

_PAPER = 297 + 210j  # A4
_PANEL = 116 + 62j  # the room for one circuit
_PANEL_CORNERS = (22 + 122j, 160 + 122j, 22 + 40j, 160 + 40j)

_PASSIVES = [
    "resistor",
    "resistor",
    "capacitor",
    "capacitor",
    "electrolytic",
    "inductor",
    "crystal",
    "rheostat",
]
_DIODES = ["diode", "diode", "rectifier", "zener", "led"]
_TAPS = ["test-point", "test-point", "test-pin"]
_GUARDS = ["fuse", "breaker", "push-button"]
_CONTACTS = ["open-contact", "open-contact", "closed-contact", "push-button"]
_LOADS = ["coil", "coil", "lamp", "lamp", "motor", "heater", "transformer"]
_VALVES = ["gate-valve", "gate-valve", "globe-valve", "closed-valve", "check-valve"]
_PLANT = ["pump", "control-valve", "strainer"]
_INSTRUMENTS = ["instrument", "instrument", "controller"]
_VALUES = {
    "R": ("100R", "470R", "1k", "4k7", "10k", "220k"),
    "C": ("22p", "10n", "100n", "47u"),
    "L": ("10uH", "47uH"),
    "F": ("2A", "6A", "10A"),
    "V": ("DN25", "DN40", "DN50"),
}


class _Drafter:
    """Draws wires with symbols on them, in a hand that varies from circuit to circuit."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.canvas = Canvas(_PAPER, pen=random.uniform(0.18, 0.32))
        self.numbers: Counter[str] = Counter()
        self.scale = self.stretch = self.weight = 1.0

    def change_hand(self) -> None:
        self.scale = float(self.random.choice([0.8, 0.9, 1, 1, 1.15]))
        self.stretch = float(self.random.choice([0.92, 1, 1, 1, 1.08]))
        self.weight = float(self.random.choice([1, 1, 1.4]))

    def pick(self, choices: Sequence[str]) -> str:
        return choices[int(self.random.integers(len(choices)))]

    def wire(self, *points: complex) -> None:
        self.canvas.stroke(line(*points))

    def join(self, *points: complex) -> None:
        for point in points:
            self.canvas.stroke(arc(point, 0.5), solid=True)

    def run(self, start: complex, end: complex, *kinds: Sequence[str], side: int = 1) -> None:
        """A straight wire through one symbol of each kind, with tags to its left (1) or right."""
        along = (end - start) / abs(end - start)
        reached = start
        for place, kind in enumerate(kinds):
            share = (place + self.random.uniform(0.44, 0.56)) / len(kinds)
            centre = start + share * (end - start)
            sense = 1 if self.random.random() < 0.75 else -1
            stamp = self._place(self.pick(kind), centre, sense * along)
            entry, exit_ = stamp.ends[::sense]
            self.wire(reached, entry)
            self._tag(stamp, centre, side * 1j * along)
            reached = exit_
        self.wire(reached, end)

    def tap(self, start: complex, along: complex, kind: Sequence[str]) -> None:
        """A branch from a wire to a symbol at its end."""
        name = self.pick(kind)
        length = self.random.uniform(2.5, 4.5) + 3 * SYMBOLS[name].lettered
        centre = start + along * (length + SYMBOLS[name].reach * self.scale)
        stamp = self._place(name, centre, along)
        self.wire(start, stamp.ends[0])
        if SYMBOLS[name].lettered:
            letters = self.pick("FLPT") + SYMBOLS[name].tag[1:] + self.pick(("", "A", "T"))
            self.canvas.write(letters, centre + 1.4j, anchor=0.45)
            self.canvas.write(str(self.random.integers(100, 999)), centre - 1.4j, anchor=0.45)
        else:
            self.join(start)
            self._tag(stamp, centre, along)

    def _place(self, name: str, centre: complex, along: complex) -> Stamp:
        symbol = SYMBOLS[name]
        is_round = symbol.tap or name in ("lamp", "motor", "pump", "transformer")
        flipped = self.random.random() < 0.25
        stretch, pen = 1 if is_round else self.stretch, self.weight * self.canvas.pen
        return self.canvas.stamp(name, centre, self.scale * along, flipped, stretch, pen)

    def _tag(self, stamp: Stamp, centre: complex, away: complex) -> None:
        if not (letters := SYMBOLS[stamp.name].tag):
            return
        self.numbers[letters] += 1
        words = [f"{letters}{self.numbers[letters]}"]
        if letters in _VALUES:
            words.append(self.pick(_VALUES[letters]))
        clear = ((stamp.outline - centre) / away).real.max() + self.random.uniform(0.8, 1.6)
        if abs(away.real) < 0.3:
            self.canvas.write(" ".join(words), centre + away * (clear + 1), anchor=0.5)
            return
        for row, word in enumerate(words):
            rise = 3j * ((len(words) - 1) * (1 + np.sign(round(away.imag, 1))) / 2 - row)
            at = centre + away * clear + 1j * away.imag + rise
            self.canvas.write(word, at, anchor=float(away.real < 0))


def _ladder(draft: _Drafter, corner: complex) -> None:
    """Branches of contacts and loads between two supply rails."""
    feet = corner + np.linspace(10, _PANEL.real - 8, draft.random.integers(5, 7))
    rise = 1j * _PANEL.imag
    for rail, name in ((corner + rise, "+24V"), (corner, "0V")):
        draft.wire(rail, rail + _PANEL.real)
        draft.canvas.write(name, rail + 2j)
    for foot in feet:
        draft.run(foot + rise, foot, _GUARDS, _CONTACTS, _LOADS)
        draft.join(foot, foot + rise)
    for left, right in pairwise(feet):
        if draft.random.random() < 0.3:
            level = rise * draft.random.integers(1, 3) / 3
            draft.wire(left + level, right + level)
            draft.join(left + level, right + level)


def _network(draft: _Drafter, corner: complex, columns: int = 5) -> None:
    """Series parts along the top, and shunts down to a grounded rail."""
    feet = corner + 6j + _PANEL.real - 6 - 26 * np.arange(columns)[::-1]
    rise = 1j * (_PANEL.imag - 14)
    draft.wire(feet[0], feet[-1])
    for left, right in pairwise(feet):
        draft.run(left + rise, right + rise, _PASSIVES + _DIODES[:2])
    for foot in feet:
        shunt = [_PASSIVES, _DIODES][: draft.random.integers(1, 3)]
        is_supply = columns == 5 and foot == feet[0]
        draft.run(foot + rise, foot, *([["fuse"], ["battery"]] if is_supply else shunt))
        if draft.random.random() < 0.55:
            draft.tap(foot + rise, 1j, _TAPS)
    draft.join(*feet[1:-1], *(feet[1:-1] + rise))
    for foot in (feet[1], feet[-1]):
        draft.tap(foot, -1j, ["ground"])


def _bridge(draft: _Drafter, corner: complex) -> None:
    """A diamond of four parts, at a slant of its own, that feeds a network."""
    centre, half = corner + 23 + 30j, draft.random.uniform(12, 17)
    left, top, right, bottom = centre + line(-half, 17j, half, -17j)
    arm = [draft.pick(("diode", "rectifier", "resistor"))]
    for start, end in pairwise((left, top, right, bottom, left)):
        draft.run(start, end, arm)
    draft.wire(top, centre + 24j, corner + 58 + 54j)
    draft.wire(bottom, centre - 24j, corner + 58 + 6j)
    draft.join(top, bottom, corner + 58 + 54j, corner + 58 + 6j)
    draft.tap(left, -1, ["ground"])
    draft.tap(right, 1, _TAPS)
    _network(draft, corner, columns=3)


def _piping(draft: _Drafter, corner: complex) -> None:
    """Two process lines with their instruments, between a header and a sloping return."""
    upper, lower = corner + 44j, corner + 4j
    slope = draft.random.uniform(0, 22)
    for start, length in ((upper, _PANEL.real - slope), (lower, _PANEL.real)):
        nodes = start + np.linspace(0, length, 5)
        kinds = (_VALVES, _PLANT, _VALVES + _PLANT, _VALVES)
        for (left, right), kind in zip(pairwise(nodes), kinds, strict=True):
            draft.run(left, right, kind, side=-1)
        for node in nodes[1:-1]:
            if draft.random.random() < 0.6:
                draft.tap(node, 1j, _INSTRUMENTS)
    draft.run(upper, lower, _VALVES)
    draft.run(upper + _PANEL.real - slope, lower + _PANEL.real, _VALVES, side=-1)


_TRADES = (
    ("POWER SUPPLY AND FILTERS", "STAGE", (_bridge, _network, _network, _bridge)),
    ("MOTOR CONTROL PANEL", "CUBICLE", (_ladder,) * 4),
    ("COOLING WATER P&ID", "LOOP", (_piping,) * 4),
)


def draw_sheets(seed: int, count: int) -> Iterator[Canvas]:
    """Electronic, control and piping sheets in turn. A longer run starts with the same sheets."""
    for number in range(count):
        draft = _Drafter(np.random.default_rng([seed, number]))
        title, part, circuits = _TRADES[number % len(_TRADES)]
        _draw_frame(draft.canvas, title, number + 1)
        for letter, corner, circuit in zip("ABCD", _PANEL_CORNERS, circuits, strict=True):
            draft.change_hand()
            draft.canvas.write(f"{part} {letter}", corner + 1j * (_PANEL.imag + 9), size=3.5)
            circuit(draft, corner)
        yield draft.canvas


def _draw_frame(canvas: Canvas, title: str, number: int) -> None:
    canvas.stroke(oblong(5 + 5j, _PAPER - 5 - 5j))
    canvas.stroke(oblong(10 + 10j, _PAPER - 10 - 10j), pen=0.6)
    for names, step, edges in (
        ("123456", _PAPER.real / 6, (7.5j, 1j * (_PAPER.imag - 7.5))),
        ("DCBA", 1j * _PAPER.imag / 4, (7.5, _PAPER.real - 7.5)),
    ):
        for edge in edges:
            for place, name in enumerate(names):
                canvas.write(name, edge + (place + 0.5) * step, anchor=0.5)
                if place:
                    canvas.stroke(edge + place * step + line(-2.5j, 2.5j) * step / abs(step))
    canvas.stroke(line(177 + 10j, 177 + 28j, 287 + 28j), pen=0.6)
    canvas.stroke(line(177 + 18j, 287 + 18j))
    canvas.write(title, 180 + 23j, size=4.5)
    for x, text in ((177, f"DRAWING RF-{1000 + number}"), (227, "REV B"), (252, f"SHEET {number}")):
        canvas.stroke(line(x + 10j, x + 18j))
        canvas.write(text, x + 3 + 14j, size=3)
    canvas.write("NOTES: 1. DO NOT SCALE THIS DRAWING.", 16 + 21j)
    canvas.write("2. ISOLATE ALL SUPPLIES BEFORE WORK.", 26.3 + 17j)
