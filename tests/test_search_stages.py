"""Each stage of indexing and matching, by the properties that the next one relies on."""

import cv2
import numpy as np
import pytest
from scenes import alone

from ridgefind import Example
from ridgefind.demo import draw_model
from ridgefind.engine.describe import describe_regions
from ridgefind.engine.fusion.trees import Trees
from ridgefind.engine.regions import views
from ridgefind.engine.regions.edges import trace_contours
from ridgefind.engine.regions.linework import unpack_linework
from ridgefind.engine.regions.vectors import placements
from ridgefind.engine.search import align, measure, propose, rescore, scoring
from ridgefind.engine.search.examine import Query, placed
from ridgefind.engine.search.suppress import suppress, winners
from ridgefind.engine.template.template import build_template

NO_POSES = np.zeros((0, align.POSE), np.float32)
ZENER = draw_model("zener")


def blank(side=200):
    return np.zeros((side, side), np.uint8)


def pose_of(place, spin, merit=0.0):
    row = [place.real, place.imag, spin.real, -spin.imag, spin.imag, spin.real, 0, merit]
    return np.array([row], np.float32)


def on_sheet(query, picture):
    """The linework of a picture as large as the example's, and the pose that fits the two."""
    linework = unpack_linework(describe_regions(Example.load(picture).ink, None)[0])
    template = query.template
    zoom = template.tracing.zoom
    return linework, pose_of(template.origin / zoom, complex(template.unit / zoom))


def differences(query, picture):
    (grid, *_), pose = on_sheet(query, picture)
    template, scratch = query.template, align.Scratch.sized(query.template.fine)
    rows, patches = measure.measure(
        grid, template.fine, template.depths, template.radius, scratch, pose
    )
    distances = rescore.compare(patches, query.patch)[0]
    return dict(
        zip((*measure.DIFFERENCES, *rescore.DISTANCES), [*rows[0], *distances[0]], strict=True)
    )


@pytest.fixture(scope="module")
def query():
    return Query.of(Example.load(alone("pump").render(300)))


@pytest.mark.parametrize("seed", range(5))
def test_edges_enclose_the_ink_and_keep_it_on_their_left(seed):
    noise = np.random.default_rng(seed).standard_normal((200, 200))
    ink = np.pad(np.uint8(cv2.GaussianBlur(noise, (0, 0), 9) > 0), 4)
    contours = trace_contours(ink)
    rim = contours.lengths.sum() / 2  # edges run through the outermost pixels
    assert contours.areas.sum() + rim == pytest.approx(ink.sum(), rel=0.03)


def test_a_line_runs_on_across_a_crossing_and_stops_at_a_corner():
    ink = cv2.polylines(blank(), [np.array([[10, 100], [190, 100], [190, 190]])], False, 1, 3)
    contours = trace_contours(cv2.line(ink, (100, 20), (100, 180), 1, 3))
    level = (abs(contours.lines[:, 1] - contours.lines[:, 3]) < 3) & (contours.lengths > 50)
    assert contours.reaches[level].sum(axis=1) == pytest.approx([180] * 4, abs=8)


def test_a_fine_mesh_has_regions():
    mesh = np.uint8(np.indices((120, 120)).sum(axis=0) % 2)
    assert len(views.view_rows(np.pad(mesh, 9)).records) > 0


def test_a_hole_is_described_alike_whatever_touches_it():
    def hole(ink):
        contours = trace_contours(ink)
        rows = views.hole_rows(contours, np.ones(len(contours.lines), bool), ink)
        return rows.codes[0][rows.records["radius"].argmax()].astype(float)

    box = cv2.rectangle(blank(), (50, 70), (150, 130), 1, 3)
    touched = cv2.line(cv2.line(box.copy(), (0, 100), (90, 100), 1, 3), (150, 0), (150, 199), 1, 3)
    ring = cv2.circle(blank(), (100, 100), 50, 1, 3)
    assert (
        np.linalg.norm(hole(box) - hole(touched)) < 15 < 60 < np.linalg.norm(hole(box) - hole(ring))
    )


def test_a_wall_that_runs_past_the_box_is_not_the_symbol():
    picture = cv2.circle(np.full((120, 120), 255, np.uint8), (60, 55), 35, 0, 2)
    cv2.line(cv2.line(picture, (36, 31), (84, 79), 0, 2), (0, 104), (119, 104), 0, 2)
    shown = build_template(Example.load(picture)).picture()[..., 0]
    assert shown[104].mean() > 170
    assert shown[55, 25] < 60


@pytest.mark.parametrize("zoom", [2, 8])
def test_the_frame_does_not_depend_on_the_pictures_size(zoom):
    large = cv2.resize(ZENER, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    one, other = (build_template(Example.load(each)) for each in (ZENER, large))
    assert other.units_per_inch * zoom == pytest.approx(one.units_per_inch, rel=0.15)
    assert other.facts["body's length"] == pytest.approx(one.facts["body's length"], rel=0.2)


@pytest.mark.parametrize(("name", "count"), [("led", 1), ("diode", 2), ("gate-valve", 4)])
def test_a_template_knows_its_symmetries(name, count):
    assert len(build_template(Example.load(draw_model(name))).symmetries) == count


@pytest.mark.parametrize("degrees", [0, 70, 200])
def test_a_probe_and_its_region_propose_the_true_pose(degrees):
    template, probes, _ = Query.of(Example.load(alone("led").render(300)))
    edges, rows = describe_regions(Example.load(alone("led", degrees).render(300)).ink, None)
    apart = np.linalg.norm(probes.codes[0][:, None].astype(float) - rows.codes[0], axis=2)
    regions = placements(rows.records[apart.argmin(axis=1)])
    grid, maps, _ = unpack_linework(edges)
    poses = propose.propose(maps, template.keys[:24], probes.discs, regions, 0.25)
    propose.screen(
        grid, template.coarse, template.nearby, align.Scratch.sized(template.fine).edges, poses
    )
    origin, across = placed(poses[[poses[:, align.MERIT].argmax()]], np.array([0, 1]))[0]
    assert abs(np.angle((across - origin) * np.exp(1j * np.radians(degrees)), deg=True)) < 8


@pytest.mark.parametrize("seed", range(6))
def test_alignment_undoes_a_small_error(query, seed):
    (grid, *_), true = on_sheet(query, alone("pump").render(300))
    shift, spin = np.random.default_rng(seed).uniform(-1, 1, (2, 2)) @ (1, 1j)
    pose = pose_of(complex(*true[0, :2]) + 4 * shift, true[0, 2] * np.exp(0.08 * spin))
    schedule = np.array([[5, 0], [4, 0], [3, 0], [2.5, 0], [2.5, 0]], np.float32)
    template = query.template
    align.align(grid, template.coarse, align.Scratch.sized(template.fine), pose, schedule, 4.0)
    assert pose[0, align.MERIT] > 0.93
    assert abs(placed(pose, template.outline) - placed(true, template.outline)).max() < 1.5


def test_measuring_tells_missing_ink_from_extra_and_a_wire_from_a_part(query):
    exact = differences(query, alone("pump").render(300))
    hollow, crossed, dotted = (alone("pump").render(300) for _ in range(3))
    middle = len(hollow) // 2
    hollow[middle + 15 : middle + 70, : middle - 5] = 255
    crossed[:, middle - 20 : middle - 17] = 0
    cv2.circle(dotted, (middle - 15, middle), 12, 0, 3)
    hollow, crossed, dotted = (differences(query, each) for each in (hollow, crossed, dotted))
    assert max(exact["lost body"], exact["loose inside"], crossed["loose inside"]) < 6
    assert min(hollow["lost body"], crossed["crossing inside"], dotted["loose inside"]) > 25
    assert max(exact["ridgelets 2"], crossed["ridgelets 2"]) < dotted["ridgelets 2"] / 3


def test_suppression_keeps_the_best_at_each_spot():
    places = np.array([100 + 100j, 102 + 101j, 300 + 100j, 101 + 99j])
    poses = np.vstack(list(map(pose_of, places, [2 + 0j] * 4, [0.7, 0.9, 0.8, 0.3])))
    kept = suppress(NO_POSES, poses, 0.5, 0.25, 2, 0.5)
    assert np.array_equal(kept, poses[[1, 2]])
    assert np.array_equal(suppress(kept[:1], poses, 0.5, 0.25, 2, 0.5), poses[[2]])


def test_bodies_compete_only_on_one_sheet_and_at_like_sizes():
    bodies = np.array([[50, 50, size, 0, 0, size] for size in (10, 12, 10, 40)], float)
    kept = winners(np.array([0, 0, 1, 0]), bodies, np.array([0.5, 0.9, 0.1, 0.2]))
    assert kept.tolist() == [False, True, True, True]


def test_trees_add_the_leaves_that_their_cuts_lead_to():
    cuts, leaves = np.float32([[0, 5, 5], [np.inf] * 3]), np.float32([[1, 2, 3, 4], [10, 0, 0, 0]])
    trees = Trees(["a", "b"], np.uint8([[0, 1, 1], [0, 0, 0]]), cuts, leaves)
    assert trees.log_odds({"a": [-1, -1, 1, 1], "b": [0, 9, 0, 9]}).tolist() == [11, 12, 13, 14]


@pytest.mark.parametrize("flaw", ["lost sure", "attached inside", "stretch", "ridgelets 2"])
def test_a_greater_flaw_never_raises_a_measure(query, flaw):
    exact = differences(query, alone("pump").render(300))
    evidence = {name: np.full(30, value, np.float32) for name, value in exact.items()}
    evidence[flaw] += np.geomspace(0.01, 100, 30, dtype=np.float32)
    fused = (
        scoring.measures_of(scoring.with_totals(evidence, query.template.facts)) @ scoring.weights()
    )
    assert (np.diff(fused) <= 1e-3).all()
    assert fused[-1] < fused[0]
