"""Further examples, counter-examples, marks and legends."""

import numpy as np
import pytest
from scenes import Scene, alone, assert_finds, centres, grid, indexed

from ridgefind import ExampleError
from ridgefind.demo import draw_model

NAMES = ("diode", "zener", "rectifier", "led", "gate-valve", "globe-valve", "control-valve")
LEGEND = grid(NAMES * 4, 7, random=np.random.default_rng(3))
# Two makes of pump, so alike that each is a hit for the other until the search is taught.
SQUAT = 0.9
PUMPS = Scene(160 + 40j)
for _place in range(8):
    PUMPS.stamp("pump", 10 + 20.03 * _place + 10j)
    PUMPS.stamp("pump", 10 + 20.03 * _place + 30j, stretch=SQUAT)
ROUND_PUMPS = Scene(PUMPS.size, stamps=PUMPS.stamps[::2])


@pytest.fixture(scope="module")
def legend(tmp_path_factory):
    with indexed(tmp_path_factory.mktemp("legend"), {"legend.pdf": LEGEND.pdf()}) as index:
        yield index


@pytest.fixture(scope="module")
def pumps(tmp_path_factory):
    with indexed(tmp_path_factory.mktemp("pumps"), {"pumps.pdf": PUMPS.pdf()}) as index:
        yield index


def spots(hits):
    return {hit.spot for hit in hits}


def test_a_further_example_adds_its_own_hits(legend):
    hits = legend.search(draw_model("zener"), like=[draw_model("rectifier")]).hits
    both = [stamp for stamp in LEGEND.stamps if stamp.name in ("zener", "rectifier")]
    assert_finds(hits, Scene(LEGEND.size, stamps=both))


def test_two_examples_of_one_symbol_count_each_instance_once(legend):
    hits = legend.search(draw_model("zener"), like=[alone("zener", 90, 1.5).render(300)]).hits
    assert_finds(hits, LEGEND, "zener")


def test_a_counter_example_takes_away_what_it_fits_better(pumps):
    untaught = pumps.search(draw_model("pump"))
    assert_finds(untaught.hits, PUMPS)
    taught = pumps.search(draw_model("pump"), unlike=[alone("pump", stretch=SQUAT).render(300)])
    assert_finds(taught.hits, ROUND_PUMPS)
    assert taught.weights != untaught.weights


def test_a_counter_example_that_is_nowhere_changes_no_hit(pumps):
    assert_finds(pumps.search(draw_model("pump"), unlike=[draw_model("coil")]).hits, PUMPS)


def test_marks_settle_only_their_own_hits_and_offer_the_rest(pumps):
    untaught = pumps.search(draw_model("pump"))
    is_round = centres(untaught.hits, PUMPS).imag > 20
    right = [hit for hit, keep in zip(untaught.hits, is_round, strict=True) if keep]
    wrong = [hit for hit in untaught.hits if hit not in right]
    marked = untaught.marked(right[:3], wrong[:3])
    assert spots(marked.hits) == spots(right + wrong[3:])
    assert spots(marked.hits[: len(right)]) == spots(right), "the ranking is reordered at once"
    assert (marked.offer.add, spots(marked.offer.drop)) == ([], spots(wrong[3:]))
    assert_finds(marked.taught().hits, ROUND_PUMPS)
    assert not marked.taught().offer
    assert_finds(untaught.hits, PUMPS)


@pytest.mark.parametrize("seed", range(4))
def test_a_further_right_mark_never_takes_away(legend, seed):
    ranking = legend.search(draw_model("diode"), top=25)
    first, *others = np.random.default_rng(seed).permutation(np.array(ranking.hits, object))[:6]
    ranking = legend.search(draw_model("diode")).marked(wrong=[first])
    for hit in others:
        before, ranking = spots(ranking.taught().hits), ranking.marked(right=[hit])
        assert spots(ranking.taught().hits) >= before


def test_a_counter_example_never_adds_a_hit(legend):
    alone = spots(legend.search(draw_model("gate-valve")).hits)
    assert len(alone) == 4
    for name in ("globe-valve", "diode", "gate-valve"):
        assert (
            spots(legend.search(draw_model("gate-valve"), unlike=[draw_model(name)]).hits) == alone
        )


def test_a_mark_is_obeyed_and_the_later_one_wins(legend):
    def accepted(ranking):
        return {hit.spot for hit in ranking.candidates if hit.score >= ranking.threshold}

    ranking = legend.search(draw_model("diode"), top=30)
    best, miss = ranking.hits[0], ranking.misses(1)[0]
    marked = ranking.marked(right=[miss], wrong=[best])
    assert accepted(marked) & {best.spot, miss.spot} == {miss.spot}
    assert best.spot in accepted(marked.marked(right=[best]))


def test_a_legend_is_counted_in_one_run(legend):
    rankings = legend.count({name: draw_model(name) for name in NAMES})
    for name in NAMES:
        assert_finds(rankings[name].hits, LEGEND, name)


@pytest.mark.parametrize("threshold", [None, 0.3])
def test_a_spot_goes_only_to_the_symbol_that_fits_it_best(pumps, threshold):
    examples = {"round": draw_model("pump"), "squat": alone("pump", stretch=SQUAT).render(300)}
    rankings = pumps.count(examples)
    for name, stamps in (("round", PUMPS.stamps[::2]), ("squat", PUMPS.stamps[1::2])):
        ranking = rankings[name].at(threshold) if threshold else rankings[name]
        assert_finds(ranking.hits, Scene(PUMPS.size, stamps=stamps))


def test_a_bad_example_in_a_legend_is_named(legend):
    wire = np.pad(np.zeros((3, 80), np.uint8), 20, constant_values=255)
    with pytest.raises(ExampleError, match=r"wire: .*too plain"):
        legend.count({"diode": draw_model("diode"), "wire": wire})
