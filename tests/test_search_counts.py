"""Counts are complete, scores mean the same everywhere, and filters leave out what they name."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from pictures import encoded
from scenes import Scene, assert_finds, centres, grid, heading, indexed, on

from ridgefind import ExampleError, Filters, Index, OptionError
from ridgefind.demo import draw_model
from ridgefind.engine.demo.canvas import to_pdf

ZENER = draw_model("zener")
PANEL = grid(["zener", "lamp"] * 4, 4)
for _number, _stamp in enumerate(PANEL.stamps):
    PANEL.write(f"TAG-{_number}", _stamp.outline.mean() + 6.5j, anchor=0.5)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    drawings = {
        "new/two pages.pdf": to_pdf([PANEL, PANEL]),
        "old/one page.pdf": PANEL.pdf(),
        "old/picture.png": encoded(PANEL.render(300), "PNG"),
    }
    with indexed(tmp_path_factory.mktemp("panels"), drawings) as index:
        yield index


@pytest.fixture(scope="module")
def demo_index(archive):
    with Index(archive.folder / ".ridgefind") as index:
        yield index


def test_giving_back_mapped_pages_changes_no_hit(index, monkeypatch):
    hits = index.search(ZENER).hits
    monkeypatch.setattr("ridgefind.engine.store.table._ROWS_KEPT_MAPPED", 0)
    assert index.snapshot().table("regions").large
    assert index.search(ZENER).hits == index.search(ZENER).hits == hits != []


def test_thousands_on_one_sheet_are_all_counted(tmp_path):
    scene = grid(["zener"] * 3000, 60, pitch=9.1)
    with indexed(tmp_path, {"full.pdf": scene.pdf()}) as index:
        assert_finds(index.search(ZENER).hits, scene)
        assert len(index.search(ZENER, top=2500).hits) == 2500


def test_thousands_over_many_sheets_are_all_counted(tmp_path):
    random = np.random.default_rng(0)
    scenes = [grid(["zener", "lamp", "zener"] * 100, 20, 13, random) for _ in range(10)]
    with indexed(tmp_path, {"book.pdf": to_pdf(scenes)}) as index:
        hits = index.search(ZENER).hits
    for page, scene in enumerate(scenes, 1):
        assert_finds(on(hits, "book.pdf", page), scene, "zener")


@pytest.mark.parametrize(("name", "crowd"), [("zener", "zener"), ("globe-valve", "gate-valve")])
def test_a_few_odd_copies_are_not_lost_behind_thousands_of_likelier_ones(tmp_path, name, crowd):
    odd = Scene(120 + 20j, pen=0.4)
    for place in range(6):
        odd.stamp(name, 10 + 20 * place + 10j, heading(50 * place + 20), stretch=1.06)
    alone = {"odd.pdf": odd.pdf()}
    crowded = alone | {"crowd.pdf": grid([crowd] * 2000, 50, pitch=13.03).pdf()}
    for folder, drawings in (("alone", alone), ("crowded", crowded)):
        with indexed(tmp_path / folder, drawings) as index:
            assert_finds(on(index.search(draw_model(name)).hits, "odd.pdf"), odd)


def test_a_hit_scores_the_same_whatever_else_is_indexed(index, tmp_path):
    with indexed(tmp_path, {"one page.pdf": PANEL.pdf()}) as small:
        apart, together = (on(each.search(ZENER).hits, "one page.pdf") for each in (small, index))
    assert len(apart) == 4
    assert len(together) == 4
    assert [(hit.box, hit.score) for hit in apart] == [(hit.box, hit.score) for hit in together]


def test_the_review_band_and_the_misses_lie_just_under_the_threshold(demo_index):
    whole = demo_index.search(draw_model("diode"))
    ranking = whole.at(whole.hits[len(whole.hits) // 2].score)
    hits, review = ranking.hits, ranking.review
    assert hits + review == whole.candidates[: len(hits) + len(review)]
    assert hits[-1].score >= ranking.threshold > review[0].score
    assert 0 < ranking.threshold - review[-1].score < 0.2
    assert ranking.misses(3) == whole.candidates[len(hits) : len(hits) + 3]


def test_with_no_hit_there_are_still_nearest_misses(index):
    ranking = index.search(draw_model("rectifier"))
    assert ranking.hits == []
    assert len(ranking.misses(3)) == 3
    for centre in centres(ranking.misses(3), PANEL):
        assert abs(PANEL.middles("zener") - centre).min() < 3  # a hollow twin, and not a lamp


def test_the_measures_and_their_weights_explain_the_score(demo_index):
    ranking = demo_index.search(draw_model("pump"))
    assert sum(ranking.weights.values()) == pytest.approx(1)
    assert sum("ridgelets" in name for name in ranking.weights) > 1
    assert len(ranking.hits) > 3
    for hit in ranking.hits:
        fused = np.prod([hit.measures[name] ** weight for name, weight in ranking.weights.items()])
        assert hit.score == pytest.approx(fused, abs=0.005)


@pytest.mark.parametrize("top", [1, 20, 150])
@pytest.mark.parametrize("name", ["zener", "transformer"])
def test_top_gives_so_many_however_weak(demo_index, name, top):
    hits = demo_index.search(draw_model(name), top=top).hits
    scores = [hit.score for hit in hits]
    assert len({hit.spot for hit in hits}) == len(hits) == top
    assert scores == sorted(scores, reverse=True)


def test_top_gives_so_many_of_a_symbol_that_is_nowhere(demo_index):
    star = np.full((120, 120), 255, np.uint8)
    tips = 60 + 60j + 50 * np.exp(0.8j * np.pi * np.arange(5))
    cv2.polylines(star, [np.int32([tips.real, tips.imag]).T.copy()], True, 0, 3)
    assert demo_index.search(star).hits == []
    assert len(demo_index.search(star, top=10).hits) == 10


@pytest.mark.parametrize("name", ["zener", "lamp", "resistor"])
def test_the_top_are_the_head_of_the_whole_ranking(demo_index, name):
    whole, top = (demo_index.search(draw_model(name), top=top) for top in (None, 3))
    assert top.hits == whole.hits[:3]


@pytest.mark.parametrize(
    ("limits", "sheets"),
    [
        ({"paths": ["*.png"]}, {("picture", 1)}),
        ({"paths": ["new"]}, {("two pages", 1), ("two pages", 2)}),
        ({"skip_paths": ["new", "*.png"]}, {("one page", 1)}),
        ({"paths": ["old"], "skip_paths": ["one*"]}, {("picture", 1)}),
        ({"pages": [2]}, {("two pages", 2)}),
    ],
)
@pytest.mark.parametrize("top", [None, 4])
def test_paths_and_pages_choose_the_sheets(index, limits, sheets, top):
    hits = index.search(ZENER, top=top, filters=Filters(**limits)).hits
    assert {(Path(hit.path).stem, hit.page) for hit in hits} <= sheets
    assert len(hits) == (top or 4 * len(sheets))


def test_a_folder_above_the_archive_is_not_part_of_a_path(index):
    above = index.folders[0].parent
    assert len(index.search(ZENER, filters=Filters(skip_paths=[above.name])).hits) == 16
    assert len(index.search(ZENER, filters=Filters(paths=[f"{above}/sheets/old"])).hits) == 8


def test_filters_that_leave_no_sheet_are_an_error_and_not_a_count_of_none(index):
    with pytest.raises(OptionError, match="no indexed sheet"):
        index.search(ZENER, filters=Filters(paths=["typo"]))


@pytest.mark.parametrize(
    ("limits", "kept"),
    [
        ({"area": (0, 0, 0.5, 1)}, [0, 4]),
        ({"area": (0, 0, 1, 0.5)}, [4, 6]),
        ({"skip_areas": [(0.5, 0.5, 1, 1), (0, 0, 0.3, 0.5)]}, [0, 6]),
    ],
)
def test_areas_leave_out_a_legend_or_a_title_block(index, limits, kept):
    hits = index.search(ZENER, filters=Filters(**limits)).hits
    for name in ("one page.pdf", "picture.png"):
        assert_finds(on(hits, name), Scene(PANEL.size, stamps=[PANEL.stamps[n] for n in kept]))


def test_a_hit_carries_the_nearest_text_where_there_is_a_text_layer(index):
    hits = index.search(ZENER).hits
    lettered = on(hits, "one page.pdf")
    numbers = [abs(PANEL.middles() - centre).argmin() for centre in centres(lettered, PANEL)]
    assert sorted(numbers) == [0, 2, 4, 6]
    assert [hit.text for hit in lettered] == [f"TAG-{number}" for number in numbers]
    assert [hit.text for hit in on(hits, "picture.png")] == [None] * 4


def paper():
    return np.full((100, 100), 255, np.uint8)


@pytest.mark.parametrize(
    ("example", "cause"),
    [
        (paper(), "blank"),
        (cv2.circle(paper(), (50, 50), 1, 0, 1), "pixels across"),
        (cv2.circle(paper(), (50, 50), 15, 0, -1), "too plain"),
        (cv2.line(paper(), (0, 50), (99, 50), 0, 3), "too plain"),
        (cv2.line(paper(), (10, 20), (90, 70), 0, 1), "too plain"),
        (cv2.line(paper(), (10, 20), (90, 70), 0, 5), "too plain"),
    ],
    ids=["blank", "tiny", "dot", "wire", "hairline", "slanting line"],
)
def test_an_example_that_means_nothing_gets_a_message(index, example, cause):
    with pytest.raises(ExampleError, match=cause):
        index.search(example)
