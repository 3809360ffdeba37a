"""`discover` lists the whole symbols that repeat, each spot once, and nothing else."""

import json

import numpy as np
import pytest
from commands import invoke
from scenes import Scene, assert_finds, heading, indexed

from ridgefind import Filters, Index, OptionError
from ridgefind.discovery import discover
from ridgefind.engine.demo.symbols import line, oblong
from ridgefind.engine.discovery.bodies import find_bodies
from ridgefind.engine.discovery.claims import COUNTED, claims_of, contest, superseded

COPIES = {"lamp": 9, "diode": 7, "led": 4, "capacitor": 5, "pump": 1}


def circuit():
    """Tagged symbols on wires that run across and down, a table, and a note written four times."""
    random = np.random.default_rng(2)
    scene = Scene(260 + 190j)
    names = random.permutation([name for name, count in COPIES.items() for _ in range(count)])
    for n, name in enumerate(names):
        centre = complex(25 + 36 * (n % 7), 165 - 36 * (n // 7))
        way = heading(90 * random.integers(4))
        for end, side in zip(scene.stamp(name, centre, way).ends, (-1, 1), strict=True):
            far = centre + side * way * random.uniform(10, 15)
            scene.stroke(line(end, far, far + 1j * way * random.uniform(6, 12)))
        scene.write(f"{name[0].upper()}{n}", centre + 5 - 5j)
    for n in range(12):
        corner = complex(20 + 25 * (n % 4), 6 + 8 * (n // 4))
        scene.stroke(oblong(corner, corner + 25 + 8j))
    for n in range(4):
        scene.write("SEE NOTE 8", complex(150, 8 + 6 * n), 3.5)
    return scene


SCENE = circuit()


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with indexed(tmp_path_factory.mktemp("discovery"), {"circuit.pdf": SCENE.pdf()}) as index:
        yield index


@pytest.fixture(scope="module")
def groups(index):
    return discover(index)


def test_each_repeated_symbol_is_one_group_and_nothing_else_is(groups):
    by_count = {group.count: group for group in groups}
    assert sorted(group.count for group in groups) == [4, 5, 7, 9]
    for name in ("lamp", "diode", "led", "capacitor"):
        assert_finds(by_count[COPIES[name]].hits, SCENE, name)
    assert by_count[5].name.endswith(" C")
    assert list(by_count[5].sheets.values()) == [5]
    assert len(by_count[5].tags) == 5


def test_what_is_counted_already_is_left_out(index, groups):
    rest = discover(index, counted=groups[0].hits)
    assert sorted(group.count for group in rest) == sorted(group.count for group in groups[1:])


def test_an_area_and_a_limit_are_obeyed(index):
    [group] = discover(index, Filters(area=(0, 0, 1, 0.45)), limit=1)
    assert all(hit.box[1] < 0.45 * hit.page_size[1] for hit in group.hits)
    with pytest.raises(OptionError, match="at least 1"):
        discover(index, limit=0)


def test_the_command_writes_instances_and_a_folder_that_search_counts(index, groups, tmp_path):
    where = "--index", index.folders[0]
    result = invoke("discover", *where, "--json", "--examples", "found", cwd=tmp_path)
    numbers = [json.loads(each)["group"] for each in result.stdout.splitlines()]
    assert np.bincount(numbers)[1:].tolist() == [group.count for group in groups]
    result = invoke("search", "found", *where, "--json", "--count", cwd=tmp_path)
    counts = [json.loads(each)["count"] for each in result.stdout.splitlines()]
    assert counts == [group.count for group in groups]
    again = invoke("discover", *where, "--examples", "found", cwd=tmp_path)
    assert (again.returncode, again.stdout) == (2, "")
    assert "in the way" in again.stderr


def test_nothing_repeated_and_an_empty_index_each_get_one_line(tmp_path):
    scene = Scene(60 + 30j)
    scene.stamp("pump", 15 + 15j)
    scene.stamp("zener", 45 + 15j)
    indexed(tmp_path, {"two.pdf": scene.pdf(), "blank.pdf": Scene(20 + 20j).pdf()}).close()
    result = invoke("discover", "--index", tmp_path / "index")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr == "No symbol repeats on the sheets that were searched.\n"
    Index(tmp_path / "index").remove(tmp_path / "sheets")
    result = invoke("discover", "--index", tmp_path / "index")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr == "The index is empty; add drawings to it with `ridgefind index`.\n"


@pytest.mark.parametrize("name", ["zener", "control-valve", "heater"])
def test_an_outline_does_not_change_with_the_pose(name):
    outlines = []
    for degrees, flipped in ((0, False), (90, True), (37, False)):
        scene = Scene(40 + 40j)
        scene.stamp(name, 20 + 20j, heading(degrees, 2), flipped)
        bodies = find_bodies((scene.render(300) < 160).view(np.uint8), None, np.zeros((0, 4)), 300)
        outlines.append(bodies["outline"][bodies["length"].argmax()])
    assert np.linalg.norm(outlines[1:] - outlines[0], axis=1).max() < 0.1


def claims(group, score, *boxes, figure=1.0):
    return claims_of(0, np.array(boxes) / 100, score, figure, group)


@pytest.mark.parametrize(
    ("owner", "score", "figure", "box", "newcomer_wins"),
    [
        (0, 0.8, 1, (10, 10, 20, 20), False),
        (0, 0.95, 1, (10, 10, 20, 20), True),
        (0, 0.6, 1.5, (8, 8, 23, 23), True),
        (0, 0.8, 1, (8, 8, 23, 23), False),  # the same symbol with more of its wires
        (0, 1.0, 0.5, (12, 12, 18, 18), False),
        (COUNTED, 1.0, 1.5, (8, 8, 23, 23), False),
    ],
)
def test_a_spot_goes_to_the_fuller_or_clearly_better_symbol(
    owner, score, figure, box, newcomer_wins
):
    held = claims(owner, 0.8, (10, 10, 20, 20), (60, 10, 70, 20))
    stands, admitted = contest(held, claims(1, score, box, (10, 60, 20, 70), figure=figure))
    assert stands.tolist() == [not newcomer_wins, True]
    assert admitted.tolist() == [newcomer_wins, True]


def test_a_small_symbol_that_a_large_one_happens_to_cover_keeps_its_spot():
    sockets = claims(0, 0.9, (10, 10, 13, 13), (90, 90, 93, 93))
    fans = claims(1, 0.9, (5, 5, 25, 25), (35, 5, 55, 25), (65, 5, 85, 25))
    assert [each.all() for each in contest(sockets, fans)] == [True, True]


def test_a_better_example_of_one_symbol_takes_the_place_of_the_first():
    spots = [(10 * n, 10, 10 * n + 5, 15) for n in range(9)]
    assert superseded(claims(0, 0.9, *spots[:3]), claims(1, 0.9, *spots)) == [0]
    assert superseded(claims(0, 0.9, *spots[:3], figure=1.5), claims(1, 0.9, *spots)) == []
    assert superseded(claims(0, 0.9, *spots[:3]), claims(1, 0.6, *spots)) == []
