"""Small floor plans with a legend, and edits to them, for the tests of take-offs."""

import math
import random
from pathlib import Path
from typing import NamedTuple

import cv2
import pikepdf
from commands import holds
from pikepdf import Dictionary, Name

from ridgefind.takeoff import Takeoff

WIDTH, HEIGHT = 600, 400  # points
LEGEND = (452, 36, 584, 176)
PLAN = "plans/ground.pdf"
WEST = [(20, 20), (230, 20), (230, 380), (20, 380)]
HALF = 9  # of a symbol's box


def _arc(radius, start=0, end=360, y=0):
    turns = [math.radians(start + (end - start) * n / 24) for n in range(25)]
    return [(radius * math.cos(turn), y + radius * math.sin(turn)) for turn in turns]


SHAPES = {
    "Ceiling lamp": [_arc(7), [(-5, -5), (5, 5)], [(-5, 5), (5, -5)]],
    "Twin socket": [_arc(7, 0, 180, -3), [(-7, -3), (7, -3)], [(0, 4), (0, 8)], [(-6, 6), (6, 6)]],
    "Panel": [
        [(-8, -5), (8, -5), (8, 5), (-8, 5), (-8, -5), (8, 5)],
        [(-4, 5), (-4, 8)],
        [(4, -5), (4, -8)],
    ],
    "Smoke alarm": [[(-8, -6), (8, -6), (0, 8), (-8, -6)], _arc(2.5, y=-1.5)],
}
LAMP, SOCKET, PANEL, ALARM = SHAPES


class Device(NamedTuple):
    name: str
    x: float
    y: float  # from the top

    @property
    def box(self):
        return self.x - HALF, self.y - HALF, self.x + HALF, self.y + HALF


def devices(seed):
    """Five of each kind, each in a cell of its own."""
    dice = random.Random(seed)
    cells = dice.sample([(x, y) for x in range(55, 430, 50) for y in range(55, 370, 58)], 20)
    return [
        Device(list(SHAPES)[n % 4], x + dice.randint(-4, 4), y + dice.randint(-4, 4))
        for n, (x, y) in enumerate(cells)
    ]


def legend_rows():
    return [Device(name, 472, 56 + 33 * n) for n, name in enumerate(SHAPES)]


def draw_floor(path, placed, seed, shift=(0, 0)):
    """Write a plan whose walls depend on the seed. `shift` moves all of it right and down."""
    dice = random.Random(seed)
    lines = [[(20, 20), (440, 20), (440, 380), (20, 380), (20, 20)]]
    for _ in range(14):
        x, y = dice.randrange(80, 430, 50), dice.randrange(84, 340, 58)
        x, y = x + dice.randint(-4, 4), y + dice.randint(-6, 6)
        lines += [[(x, y), (x, dice.choice([20, 380]))], [(x, y), (dice.choice([20, 440]), y)]]
    for name, x, y in (*placed, *legend_rows()):
        lines += [[(x + dx, y - dy) for dx, dy in line] for line in SHAPES[name]]
    steps = [f"1 0 0 1 {shift[0]} {-shift[1]} cm 0.7 w 1 j"]
    for line in lines:
        steps += [f"{x:f} {HEIGHT - y:f} {'l' if n else 'm'}" for n, (x, y) in enumerate(line)]
        steps.append("S")
    steps += [f"BT /F 9 Tf 496 {HEIGHT - y - 3} Td ({name}) Tj ET" for name, _, y in legend_rows()]
    document = pikepdf.new()
    page = document.add_blank_page(page_size=(WIDTH, HEIGHT))
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
    page.add_resource(font, Name.Font, Name.F)
    page.contents_add("\n".join(steps).encode())
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    document.save(path, deterministic_id=True)


GROUND, FIRST = devices(1), devices(2)


def draw_building(folder):
    draw_floor(folder / "plans/ground.pdf", GROUND, 1)
    draw_floor(folder / "plans/first.pdf", FIRST, 2)


def started(index, name="Block A"):
    """A saved take-off of the four kinds, with both legends left out."""
    takeoff = Takeoff(index)
    takeoff.save(name)
    x0, y0, x1, y1 = LEGEND
    for path in (PLAN, "plans/first.pdf"):
        takeoff.add_area("Legend", path, 1, [(x0, y0), (x1, y0), (x1, y1), (x0, y1)], left_out=True)
    for row in legend_rows():
        takeoff.add(row.name, index.example(PLAN, 1, row.box))
    return takeoff


def doubt_the_lamps(takeoff):
    """Search for the lamps with a stretched copy, and put the threshold just above them."""
    picture = takeoff.index.example(PLAN, 1, legend_rows()[0].box).picture()
    takeoff.set_example(LAMP, cv2.resize(picture, None, fx=1.25, fy=1))
    best = takeoff.count().results[LAMP].ranking.candidates[0].score
    takeoff.set_threshold(LAMP, min(max(best + 0.005, 0.3), 0.99))


def totals(takeoff):
    return {name: len(result.hits) for name, result in takeoff.count().results.items()}


def hit_at(takeoff, device, path=PLAN):
    hits = takeoff.count().results[device.name].candidates
    return next(hit for hit in hits if hit.path == path and holds(device.box, hit.box))
