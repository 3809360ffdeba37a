"""What real archives hold and users bring: tones, hands, lettering, and examples of any size."""

import cv2
import numpy as np
import pytest
from pictures import encoded
from scenes import Scene, alone, assert_finds, grid, indexed, on

from ridgefind import ExampleError, Filters
from ridgefind.demo import draw_model
from ridgefind.engine.demo.symbols import arc, line, oblong
from ridgefind.engine.synthetic.pen import waves
from ridgefind.engine.synthetic.scenes import KINDS, random_scene

ROW = grid(["zener", "lamp", "gate-valve"] * 4, 6, random=np.random.default_rng(6))
PLACES = [12 + 12j + 20 * n for n in range(6)]


def coloured(*colours):
    scene = Scene(124 + 24j)
    for place, colour in zip(PLACES, colours * 6, strict=False):
        scene.operators.append(f"{colour} RG")
        scene.stamp("lamp", place)
    return scene


def over_a_grid():
    scene = Scene(124 + 24j, operators=["0.6 G"])
    for step in np.arange(0, 124, 2.7):
        scene.stroke(step + line(0, 24j))
        scene.stroke(1j * step + line(0, 124))
    scene.operators.append("0 G")
    for place in PLACES:
        scene.stamp("zener", place)
    return scene


def lettered(*texts):
    scene = Scene(24 + 20 * (len(texts) - 1) + 24j)
    for place, text in zip(PLACES, texts, strict=False):
        scene.stroke(arc(place, 5))
        scene.write(text, place, size=6 if len(text) == 1 else 2.6, anchor=0.5)
    return scene


def outlined(scene, middle):
    """A wide module with pins, and a dotted ring."""
    scene.stroke(middle + oblong(-120 - 12j, 120 + 12j))
    for x in range(-110, 100, 17):
        scene.stroke(middle + arc(x - 7j, 2))
    for turn in np.exp(2j * np.pi * np.arange(28) / 28):
        scene.stroke(middle + 40j + line(9 * turn, 9 * turn * np.exp(0.1j)))
    return scene


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    screenshot = cv2.resize(ROW.render(300), None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA)
    drawings = {
        "row.pdf": ROW.pdf(),
        "screenshot.png": encoded(screenshot, "PNG", dpi=(144, 144)),
        "colours.pdf": coloured("1 0 0", "0 0 1", "0.6 0.6 0.6").pdf(),
        "grid.pdf": over_a_grid().pdf(),
        "machines.pdf": lettered("M", "G", "M", "G", "M", "V").pdf(),
        "bubbles.pdf": lettered("FT101", "PT204", "LT37", "FV103").pdf(),
        "wide.pdf": outlined(Scene(297 + 120j), 150 + 30j).pdf(),
    }
    with indexed(tmp_path_factory.mktemp("archives"), drawings) as index:
        yield index


def test_black_symbols_stand_out_from_a_grey_grid(index):
    assert_finds(on(index.search(draw_model("zener")).hits, "grid.pdf"), over_a_grid())
    boxed = index.example(
        next(each.path for each in index.sheets() if "grid" in each.path), 1, (20, 20, 48, 48)
    )
    assert_finds(on(index.search(boxed).hits, "row.pdf"), ROW, "zener")


def test_any_colour_is_found_unless_the_examples_own_is_asked_for(index):
    sheet = next(each.path for each in index.sheets() if "colours" in each.path)
    red = index.example(sheet, 1, (17, 20, 51, 48))
    assert len(on(index.search(red).hits, "colours.pdf")) == 6
    assert len(index.search(red, filters=Filters(same_colour=True)).hits) == 2


@pytest.mark.parametrize(("zoom", "dpi"), [(1, 300), (8, 300), (12, 144), (0.3, 600)])
def test_a_pictures_size_and_resolution_lose_no_hit(index, zoom, dpi):
    method = cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA
    picture = cv2.resize(draw_model("gate-valve"), None, fx=zoom, fy=zoom, interpolation=method)
    hits = index.search(encoded(picture, "PNG", dpi=(dpi, dpi))).hits
    for name in ("row.pdf", "screenshot.png"):
        assert_finds(on(hits, name), ROW, "gate-valve")


def test_a_detail_twelve_times_as_large_in_the_same_pen_finds_the_symbol(index):
    detail = alone("zener", scale=12, pen=0.25)
    assert_finds(on(index.search(detail.render(300)).hits, "row.pdf"), ROW, "zener")


@pytest.mark.parametrize("seed", range(3))
def test_a_wobbly_sketch_finds_the_plotted_symbol(index, seed):
    random, sketch = np.random.default_rng(seed), np.full((300, 400), 255, np.uint8)
    for stroke in alone("gate-valve").strokes:
        points = np.interp(np.arange(0, len(stroke) - 0.99, 0.02), range(len(stroke)), stroke)
        points = 200 + 150j + 30 * (points - 8 - 8j)
        points += 3 * waves(random, 200)(points) + waves(random, 25)(points)
        cv2.polylines(sketch, [np.int32([points.real, points.imag]).T.copy()], False, 0, 4)
    assert_finds(on(index.search(sketch).hits, "row.pdf"), ROW, "gate-valve")


@pytest.mark.parametrize(
    "box", [(75, 210, 775, 300), (394, 110, 456, 174)], ids=["module", "dotted"]
)
def test_any_box_finds_itself(index, box):
    sheet = next(each.path for each in index.sheets() if "wide" in each.path)
    (hit,) = on(index.search(index.example(sheet, 1, box)).hits, "wide.pdf")
    assert hit.box == pytest.approx(box, abs=14)


def test_a_box_round_a_whole_sheet_points_to_similar(archive, index):
    with pytest.raises(ExampleError, match="similar"):
        index.search(archive.folder / "sheets" / "plant-01.pdf")


def test_a_letter_makes_the_symbol_and_a_running_tag_does_not(index):
    motor, bubble = (index.search(lettered(text).render(300)) for text in ("M", "FT101"))
    assert (motor.letters, len(on(motor.hits, "machines.pdf"))) == (True, 3)
    assert (bubble.letters, len(on(bubble.hits, "bubbles.pdf"))) == (False, 4)
    assert index.search(draw_model("zener")).letters is None


def test_the_user_may_say_otherwise_of_the_letters(index):
    machine = index.search(lettered("M").render(300), filters=Filters(letters=False))
    tagged = index.search(lettered("FT101").render(300), filters=Filters(letters=True))
    assert (machine.letters, len(on(machine.hits, "machines.pdf"))) == (False, 6)
    assert (tagged.letters, len(on(tagged.hits, "bubbles.pdf"))) == (True, 1)


FLOORS = dict(zip(KINDS, (0.65, 0.65, 0.6, 0.5, 0.5, 0.45), strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_accuracy_has_a_floor_on_symbols_that_the_fit_has_not_seen(tmp_path, kind):
    shares = []
    for seed in (900_001, 900_002):
        scene, random = random_scene(seed, kind), np.random.default_rng(seed)
        sheets = {f"{n}.png": encoded(each, "PNG") for n, each in enumerate(scene.sheets)}
        with indexed(tmp_path / str(seed), sheets) as index:
            for copy in {each.label: each for each in scene.copies}.values():
                copies = [each for each in scene.copies if each.label == copy.label]
                hits = index.search(scene.example(copy, random)[0]).hits
                right = sum(any(lies_on(hit, each) for hit in hits) for each in copies)
                shares.append(2 * right / (len(hits) + len(copies)))
    assert np.mean(shares) >= FLOORS[kind]


def lies_on(hit, copy):
    apart = abs(np.subtract(hit.box, copy.box)).max()
    return hit.path.endswith(f"{copy.sheet}.png") and apart < 0.4 * max(copy.box[2:] - copy.box[:2])
