"""A hit's angle, scale, mirror and box are those at which the symbol was drawn."""

import numpy as np
import pytest
from pictures import encoded
from scenes import Scene, alone, assert_finds, centres, grid, heading, indexed, on, turn_between

from ridgefind import Filters, OptionError
from ridgefind.demo import draw_model

LOPSIDED = ("zener", "led", "push-button")  # each has only one pose that fits
SCALES = (1, 1.4, 2, 3.3, 5, 8)
RESOLUTIONS = (150, 200, 400, 600)


def posed(name, seed):
    random = np.random.default_rng(seed)
    scene = Scene(150 + 100j)
    for number in range(24):
        centre = 25 * complex(number % 6 + 0.5, number // 6 + 0.5)
        turn = heading(random.uniform(0, 360), random.uniform(0.8, 1.6))
        scene.stamp(name, centre, turn, flipped=number % 2 == 1)
    return scene


POSED = {name: posed(name, seed) for seed, name in enumerate(LOPSIDED)}
SIZED = {scale: alone("zener", 47 * scale, scale) for scale in SCALES}
ROW = grid(["zener"] * 4, 4, random=np.random.default_rng(5))
SQUARE = Scene(200 + 100j)
for _place, _turn in enumerate((0, 90, 180, 270)):
    SQUARE.stamp("zener", 25 + 50 * _place + 85j, heading(_turn))
    SQUARE.stamp("zener", 25 + 50 * _place + 60j, heading(_turn), flipped=True)
    SQUARE.stamp("zener", 25 + 50 * _place + 25j, heading(_turn + 30, 2), pen=0.4)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    drawings = {f"{name}.pdf": scene.pdf() for name, scene in POSED.items()}
    drawings |= {f"times-{scale}.pdf": scene.pdf() for scale, scene in SIZED.items()}
    drawings |= {
        f"{dpi}.png": encoded(ROW.render(dpi), "PNG", dpi=(dpi, dpi)) for dpi in RESOLUTIONS
    }
    drawings["square.pdf"] = SQUARE.pdf()
    with indexed(tmp_path_factory.mktemp("poses"), drawings) as index:
        yield index


def paired(hits, scene):
    """Each hit with the symbol under it."""
    assert_finds(hits, scene)
    nearest = abs(np.subtract.outer(centres(hits, scene), scene.middles())).argmin(axis=1)
    return [(hit, scene.stamps[n]) for hit, n in zip(hits, nearest, strict=True)]


def assert_posed(hits, scene, example_angle=0, example_scale=1):
    for hit, stamp in paired(hits, scene):
        angle = stamp.angle + (example_angle if stamp.mirrored else -example_angle)
        assert hit.mirrored == stamp.mirrored
        assert 0 <= hit.angle < 360
        assert turn_between(hit.angle, angle) < 3
        assert hit.scale == pytest.approx(stamp.scale / example_scale, rel=0.06)


@pytest.mark.parametrize("name", LOPSIDED)
def test_any_angle_and_mirror_is_found_and_reported(index, name):
    assert_posed(on(index.search(draw_model(name)).hits, f"{name}.pdf"), POSED[name])


@pytest.mark.parametrize("name", LOPSIDED)
@pytest.mark.parametrize("degrees", [90, 33, 200])
def test_the_angle_is_measured_from_a_turned_example(index, name, degrees):
    hits = index.search(alone(name, degrees).render(300)).hits
    assert_posed(on(hits, f"{name}.pdf"), POSED[name], example_angle=degrees)


@pytest.mark.parametrize("name", LOPSIDED)
def test_the_box_lies_round_the_symbol(index, name):
    scene = POSED[name]
    for hit, stamp in paired(on(index.search(draw_model(name)).hits, f"{name}.pdf"), scene):
        assert np.multiply(hit.box, 25.4 / 72) == pytest.approx(scene.box(stamp), abs=0.7)


@pytest.mark.parametrize("example_scale", [1, 8])
@pytest.mark.parametrize("scale", SCALES)
def test_scales_run_from_an_eighth_to_eight(index, scale, example_scale):
    hits = index.search(alone("zener", scale=example_scale).render(300)).hits
    assert_posed(on(hits, f"times-{scale}.pdf"), SIZED[scale], example_scale=example_scale)


@pytest.mark.parametrize("example_dpi", [200, 600])
@pytest.mark.parametrize("dpi", RESOLUTIONS)
def test_scale_compares_physical_sizes(index, dpi, example_dpi):
    example = encoded(alone("zener").render(example_dpi), "PNG", dpi=(example_dpi, example_dpi))
    assert_posed(on(index.search(example).hits, f"{dpi}.png"), ROW)


@pytest.mark.parametrize(
    ("limits", "allowed"),
    [
        ({"angles": [0]}, lambda stamp: turn_between(stamp.angle, 0) < 1),
        ({"angles": [-90, 120]}, lambda stamp: round(stamp.angle) in (270, 120)),
        ({"angles": [10], "angle_tolerance": 25}, lambda stamp: round(stamp.angle) in (0, 30)),
        ({"mirrored": True}, lambda stamp: stamp.mirrored),
        ({"mirrored": False}, lambda stamp: not stamp.mirrored),
        ({"scale": (1.5, 3)}, lambda stamp: stamp.scale > 1.5),
        ({"scale": (0.5, 1.5)}, lambda stamp: stamp.scale < 1.5),
    ],
)
def test_a_pose_filter_keeps_exactly_what_it_allows(index, limits, allowed):
    hits = index.search(draw_model("zener"), filters=Filters(**limits)).hits
    wanted = Scene(SQUARE.size, stamps=list(filter(allowed, SQUARE.stamps)))
    assert 0 < len(wanted.stamps) < len(SQUARE.stamps)
    assert_posed(on(hits, "square.pdf"), wanted)


@pytest.mark.parametrize("limits", [{"angles": [180]}, {"mirrored": True}, {"mirrored": False}])
def test_a_symmetric_symbol_passes_a_filter_by_any_of_its_poses(tmp_path, limits):
    scene = grid(["gate-valve"] * 3, 3)
    with indexed(tmp_path, {"valves.pdf": scene.pdf()}) as index:
        assert_finds(index.search(draw_model("gate-valve"), filters=Filters(**limits)).hits, scene)


@pytest.mark.parametrize(
    "limits",
    [{"scale": (2, 1)}, {"scale": (0, 1)}, {"angles": [float("nan")]}, {"area": (0, 0, 200, 90)}],
)
def test_a_senseless_filter_is_refused(limits):
    with pytest.raises(OptionError):
        Filters(**limits)
