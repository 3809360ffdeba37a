"""What a search forgives, and what it does not. Every case is a small sheet of one index."""

import cv2
import numpy as np
import pytest
from pictures import encoded
from scenes import Scene, alone, assert_finds, grid, indexed, on

from ridgefind.demo import draw_model
from ridgefind.engine.demo.symbols import arc, line, oblong, polygon

MIDDLE = 20 + 20j
SYMBOLS = ("diode", "gate-valve", "pump")
TRIANGLE = polygon(-2.5 - 2j, 2.5 - 2j, 2.5j)


def sheet(name=None, *strokes, text=(), colour="0 0 0", pen=0.25, stretch=1):
    scene = Scene(2 * MIDDLE, pen, [f"{colour} RG"])
    if name:
        scene.stamp(name, MIDDLE, stretch=stretch)
    for points in strokes:
        scene.stroke(MIDDLE + points)
    for words, at, size in text:
        scene.write(words, MIDDLE + at, size, anchor=0.5)
    return scene


def wired(name, length):
    """The symbol with each lead drawn on for so many millimetres."""
    scene = sheet(name)
    for end in scene.stamps[0].ends:
        scene.stroke(line(end, end + length * np.sign((end - MIDDLE).real)))
    return scene


FORGIVEN = {
    "nothing": sheet,
    "a wire through": lambda name: sheet(name, line(-1 - 18j, -1 + 18j)),
    "a wire along": lambda name: sheet(name, line(-18 + 1j, 18 + 1j)),
    "a slanting wire": lambda name: sheet(name, line(-9 - 15j, 8 + 15j)),
    "long leads": lambda name: wired(name, 12),
    "a thin pen": lambda name: sheet(name, pen=0.13),
    "a thick pen": lambda name: sheet(name, pen=0.5),
    "red": lambda name: sheet(name, colour="1 0 0"),
    "green": lambda name: sheet(name, colour="0 .7 0"),
    "taller": lambda name: sheet(name, stretch=1.08),
    "flatter": lambda name: sheet(name, stretch=0.92),
    "labels nearby": lambda name: sheet(name, text=[("XV-104", 6j, 2.5), ("24 V", -6j, 2.5)]),
}
OTHERS = {
    "label inside": sheet("pump", text=[("P12", -1, 2.2)]),
    "other label inside": sheet("resistor", text=[("4k7", 0, 2.2)]),
    "triangle": sheet(None, TRIANGLE),
    "triangle in a square": sheet(None, TRIANGLE, oblong(-2.5 - 2j, 2.5 + 2.5j)),
    "ring": sheet(None, arc(0, 1.1)),
    "words": sheet(None, text=[("MOTOR ROOM", 8j, 4), ("CONTROL", 0, 4), ("FLOOR", -8j, 4)]),
}
TWINS = [
    ("diode", "rectifier"),
    ("gate-valve", "closed-valve"),
    ("gate-valve", "globe-valve"),  # a part more
    ("gate-valve", "control-valve"),
    ("resistor", "rheostat"),
    ("diode", "led"),
    ("diode", "zener"),
    ("capacitor", "ground"),
    ("open-contact", "push-button"),
    ("instrument", "controller"),
]
DOTS = ("test-point", "test-pin")  # hollow and filled; the second is too plain to be the example
CHAIN = Scene(80 + 20j)
for _place in range(8):
    CHAIN.stamp("diode", 10 + 6.4 * _place + 10j)
ROW = grid(["zener", "lamp", "gate-valve", "pump"] * 3, 6, random=np.random.default_rng(2))


def scanned(fault):
    random, grey = np.random.default_rng(1), ROW.render(300)
    if fault == "speckle":
        grey[random.random(grey.shape) < 0.01] = 0
    elif fault == "broken lines":
        grey[cv2.dilate(np.uint8(random.random(grey.shape) < 0.02), np.ones((3, 3))) > 0] = 255
    elif fault == "bloated lines":
        grey = cv2.erode(grey, np.ones((3, 3)))
    elif fault == "uneven paper":
        light = np.linspace(0.5, 1, grey.shape[1]) * (40 + 0.8 * grey)
        grey = np.uint8(np.clip(light + random.normal(0, 5, grey.shape), 0, 255))
    elif fault == "skew":
        turn = cv2.getRotationMatrix2D(np.divide(grey.shape[::-1], 2), 1, 1)
        grey = cv2.warpAffine(grey, turn, grey.shape[::-1], borderValue=255)
    return encoded(grey, "JPEG", quality=15 if fault == "jpeg noise" else 90)


FAULTS = ("speckle", "broken lines", "bloated lines", "uneven paper", "skew", "jpeg noise")


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    scenes = {f"{name}, {case}": draw(name) for name in SYMBOLS for case, draw in FORGIVEN.items()}
    scenes |= (
        {name: sheet(name) for pair in (*TWINS, DOTS) for name in pair} | OTHERS | {"chain": CHAIN}
    )
    drawings = {f"{name}.pdf": scene.pdf() for name, scene in scenes.items()}
    drawings |= {f"{fault}.jpg": scanned(fault) for fault in FAULTS}
    with indexed(tmp_path_factory.mktemp("clutter"), drawings) as index:
        yield index


@pytest.mark.parametrize("case", FORGIVEN)
@pytest.mark.parametrize("name", SYMBOLS)
def test_clutter_is_forgiven(index, name, case):
    assert_finds(on(index.search(draw_model(name)).hits, f"{name}, {case}.pdf"), sheet(name))


@pytest.mark.parametrize(
    ("name", "case"), [("pump", "label inside"), ("resistor", "other label inside")]
)
def test_a_label_inside_is_forgiven(index, name, case):
    assert_finds(on(index.search(draw_model(name)).hits, f"{case}.pdf"), OTHERS[case])


@pytest.mark.parametrize("case", ["long leads", "a thin pen", "a thick pen", "labels nearby"])
@pytest.mark.parametrize("name", SYMBOLS)
def test_the_example_may_be_the_cluttered_one(index, name, case):
    hits = index.search(FORGIVEN[case](name).render(300)).hits
    assert len(on(hits, f"{name}, nothing.pdf")) == 1


@pytest.mark.parametrize("name", SYMBOLS)
def test_a_loose_crop_may_cut_through_text(index, name):
    side = round(6.3 * 300 / 25.4)
    grey = FORGIVEN["labels nearby"](name).render(300)
    middle = len(grey) // 2
    crop = grey[middle - side : middle + side, middle - side : middle + side]
    assert (crop[0] < 128).any()
    assert len(on(index.search(crop).hits, f"{name}, nothing.pdf")) == 1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", SYMBOLS)
def test_a_ragged_turned_example_finds_longer_leads(index, name, seed):
    random, grey = np.random.default_rng(seed), wired(name, 4).render(200)
    turn = cv2.getRotationMatrix2D(np.divide(grey.shape, 2), random.uniform(0, 360), 1.5)
    ink = cv2.warpAffine(np.uint8(grey < 170), turn, grey.shape, flags=cv2.INTER_NEAREST)
    assert_finds(on(index.search(ink > 0).hits, f"{name}, long leads.pdf"), sheet(name))


@pytest.mark.parametrize(("name", "twin"), [*TWINS, *(pair[::-1] for pair in TWINS), DOTS])
def test_a_missing_or_extra_part_is_not_forgiven(index, name, twin):
    hits = index.search(draw_model(name)).hits
    assert len(on(hits, f"{name}.pdf")) == 1
    assert on(hits, f"{twin}.pdf") == []


@pytest.mark.parametrize(
    "names", [("triangle", "triangle in a square"), ("triangle in a square", "triangle")]
)
def test_a_triangle_is_not_a_triangle_in_a_square(index, names):
    hits = index.search(OTHERS[names[0]].render(300)).hits
    assert [len(on(hits, f"{name}.pdf")) for name in names] == [1, 0]


@pytest.mark.parametrize("name", ["ring", "test-point"])
def test_a_letter_inside_a_word_is_not_a_symbol(index, name):
    hits = index.search((OTHERS.get(name) or alone(name)).render(300)).hits
    assert len(on(hits, f"{name}.pdf")) == 1
    assert on(hits, "words.pdf") == []


def test_symbols_that_touch_give_one_hit_each(index):
    assert_finds(on(index.search(draw_model("diode")).hits, "chain.pdf"), CHAIN)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", ["zener", "lamp", "gate-valve"])
def test_a_poor_scan_gives_the_same_hits(index, name, fault):
    assert_finds(on(index.search(draw_model(name)).hits, f"{fault}.jpg"), ROW, name)
