"""A take-off's symbols, marks and areas, and how it is kept."""

import json
import random
import shutil
from pathlib import Path

import pytest
from commands import holds
from floors import (
    ALARM,
    FIRST,
    GROUND,
    LAMP,
    LEGEND,
    PANEL,
    PLAN,
    SHAPES,
    SOCKET,
    WEST,
    devices,
    doubt_the_lamps,
    draw_floor,
    hit_at,
    legend_rows,
    totals,
)
from upkeep import add_inline, built

from ridgefind import ExampleError, Filters, Index, OptionError, StoreError
from ridgefind.takeoff import NamedSymbol, Takeoff
from ridgefind.text import read_legend

ALL = dict.fromkeys(SHAPES, 10)


def reopened(name="Block A"):
    return Takeoff.open(Index(), name)


def test_each_device_counts_once_for_its_own_symbol_and_the_legend_for_none(takeoff):
    assert totals(takeoff) == ALL
    for name, result in takeoff.count().results.items():
        for hit in result.hits:
            placed = GROUND if hit.path == PLAN else FIRST
            assert [each.name for each in placed if holds(each.box, hit.box)] == [name]
    takeoff.remove_area(takeoff.count().areas[0])
    assert totals(takeoff) == dict.fromkeys(SHAPES, 11)


def test_a_legend_is_left_out_wherever_it_is_repeated(takeoff):
    by_chance = [row._replace(y=row.y + 170) for row in legend_rows()]  # its pattern, with no names
    draw_floor("plans/roof.pdf", devices(3) + by_chance, 3, shift=(-14, 17))
    add_inline(takeoff.index, "plans")
    fresh, rows = Takeoff(takeoff.index), read_legend(takeoff.index, PLAN, 1, LEGEND)
    fresh.add_all([NamedSymbol(row.name, row.example) for row in rows], (PLAN, 1, LEGEND))
    assert totals(fresh) == dict.fromkeys(SHAPES, 16)
    corners = [side for area in fresh.count().areas for side in area.polygon[0]]
    assert corners == pytest.approx([452, 36, 452, 36, 438, 53], abs=1)


def test_a_symbol_that_is_added_twice_counts_nothing_twice(takeoff):
    assert takeoff.add(LAMP, takeoff.index.example(PLAN, 1, GROUND[0].box)) == f"{LAMP} 2"
    assert sum(totals(takeoff).values()) == 40


def test_totals_split_by_drawing_sheet_and_the_smallest_area(takeoff):
    takeoff.add_area("West", PLAN, 1, WEST)
    takeoff.add_area("All", PLAN, 1, [(0, 0), (600, 0), (600, 400), (0, 400)])
    takeoff.add_area("West", "plans/first.pdf", 1, WEST)
    count = takeoff.count()
    for name in SHAPES:
        west = [sum(d.name == name and d.x < 230 for d in floor) for floor in (GROUND, FIRST)]
        expected = {"All": 5 - west[0], "West": sum(west), "(no area)": 5 - west[1]}
        assert count.totals("area")[name] == expected
        assert count.totals("drawing")[name] == {"first.pdf": 5, "ground.pdf": 5}
        assert count.totals("sheet")[name] == {"first.pdf, page 1": 5, "ground.pdf, page 1": 5}
        assert sum(count.totals("tag")[name].values()) == 10


def test_a_hit_can_be_given_to_another_symbol_and_back(takeoff):
    lamp = hit_at(takeoff, GROUND[0])
    takeoff.mark(PANEL, [lamp], True)
    assert totals(takeoff) == ALL | {LAMP: 9, PANEL: 11}
    assert takeoff.count().results[LAMP].rivals[lamp.spot] == PANEL
    takeoff.mark(LAMP, [lamp], True)
    assert totals(takeoff) == totals(reopened()) == ALL


def test_a_click_takes_the_candidate_under_it_or_adds_a_hit(takeoff):
    lamp = hit_at(takeoff, GROUND[0])
    assert takeoff.spot_at(LAMP, PLAN, 1, (GROUND[0].x + 2, GROUND[0].y - 2)) == lamp.spot
    blank = takeoff.spot_at(LAMP, PLAN, 1, (520, 300))
    assert blank[2] == pytest.approx((513, 293, 527, 307), abs=1.5)
    takeoff.mark(LAMP, [blank, blank], True)
    takeoff.mark(LAMP, [takeoff.spot_at(LAMP, PLAN, 1, (521, 301))], True)
    assert totals(reopened())[LAMP] == 11
    takeoff.mark(LAMP, [blank], None)
    assert totals(takeoff) == ALL


def test_a_hit_that_is_added_by_hand_gets_its_tag(takeoff):
    takeoff.remove_area(takeoff.count().areas[0])
    takeoff.mark(LAMP, [(PLAN, 1, (490, 112, 530, 132))], True)
    assert [hit.text for hit in takeoff.count().results[LAMP].added] == [PANEL]


def test_marks_outlast_a_new_example(takeoff):
    takeoff.mark(LAMP, [hit_at(takeoff, GROUND[0]), hit_at(takeoff, GROUND[4])], False)
    takeoff.set_example(LAMP, takeoff.index.example(PLAN, 1, GROUND[8].box))
    assert totals(takeoff)[LAMP] == 8


def test_a_mark_settles_its_own_hit_and_the_rest_waits_as_an_offer(takeoff):
    doubt_the_lamps(takeoff)
    assert totals(takeoff)[LAMP] == 0
    takeoff.mark(LAMP, [hit_at(takeoff, each) for each in GROUND[:12:4]], True)
    assert totals(takeoff)[LAMP] == 3
    offer = takeoff.count().results[LAMP].offer
    assert (len(offer.add), offer.drop) == (7, [])  # and not the two in the legends
    takeoff.take_offer(LAMP)
    assert totals(reopened()) == ALL
    with pytest.raises(OptionError, match="suggest nothing"):
        takeoff.take_offer(LAMP)


def test_colours_last_and_differ(takeoff):
    before = {each.key: each.colour for each in takeoff.plan.symbols[1:]}
    takeoff.remove(LAMP)
    takeoff.rename_symbol(PANEL, "Board")
    takeoff.add("Light", takeoff.index.example(PLAN, 1, GROUND[0].box))
    after = {each.key: each.colour for each in reopened().plan.symbols}
    assert before.items() <= after.items()
    assert len(set(after.values())) == 4


def test_any_run_of_changes_is_on_the_disk_and_can_be_undone(takeoff, monkeypatch):
    def seen(takeoff):
        return {
            name: [hit.spot for hit in each.hits] for name, each in takeoff.count().results.items()
        }

    dice, history, other = random.Random(3), [], reopened()
    seen(takeoff), seen(other)
    monkeypatch.setattr(Index, "search", None)  # none of this searches again
    for step in range(30):
        history.append(seen(takeoff))
        name, owner = dice.choice(list(SHAPES)), dice.choice(list(SHAPES))
        if step % 10 == 9:
            takeoff.add_area(
                "Void", PLAN, 1, [(dice.uniform(0, 400), y) for y in (0, 200, 400)], True
            )
        else:
            hits = dice.sample(takeoff.count().results[owner].candidates[:12], 2)
            takeoff.mark(name, hits, dice.choice([True, False, None]))
        assert seen(other) == seen(takeoff)
        hits = takeoff.count().hits
        same = [
            a
            for a in hits
            for b in hits
            if a.path == b.path and holds(a.box, b.box) and holds(b.box, a.box)
            if 1 / 3 < (a.box[2] - a.box[0]) / (b.box[2] - b.box[0]) < 3  # else one lies in another
        ]
        assert len(same) == len(hits)
    while history:
        takeoff.undo()
        assert seen(takeoff) == history.pop()
    assert totals(other) == ALL


def test_two_users_lose_none_of_each_others_marks(takeoff):
    other, version = reopened(), takeoff.version
    lamp, socket = hit_at(takeoff, GROUND[0]), hit_at(other, GROUND[1])
    takeoff.mark(LAMP, [lamp], False)
    other.mark(SOCKET, [socket], False)
    assert totals(takeoff) == ALL | {LAMP: 9, SOCKET: 9}
    assert version != takeoff.version == other.version
    with pytest.raises(OptionError, match="nothing to undo"):
        takeoff.undo()  # it would take the other's mark away too


@pytest.mark.parametrize(
    "name", ["../up", "A/B: 50% <Nord>?", "CON", "図面 #2", "block a", "x" * 200]
)
def test_any_name_will_do(takeoff, name):
    takeoff.rename(name)
    takeoff.save("Block A")
    assert set(Takeoff.names(takeoff.index)) == {name, "Block A"}
    assert len(reopened(name).plan.symbols) == 4
    with pytest.raises(OptionError, match="another take-off"):
        takeoff.rename(name)
    for each in (name, "Block A"):
        Takeoff.delete(takeoff.index, each)
    assert {path.name for path in Path(".ridgefind/queries").iterdir()} <= {".lock"}
    with pytest.raises(StoreError, match="deleted"):
        takeoff.remove(LAMP)


def test_a_file_that_an_editor_has_laid_out_afresh_is_still_the_take_off(takeoff):
    [file] = Path(".ridgefind/queries").glob("*.json")
    file.write_text(json.dumps(json.loads(file.read_bytes()), indent=2, sort_keys=True))
    reopened().remove(LAMP)
    assert LAMP not in totals(takeoff)


def test_a_take_off_is_found_and_kept_in_any_shard(takeoff):
    shutil.copy("plans/first.pdf", "annex.pdf")
    built("annex-index", "annex.pdf").close()
    both = Takeoff.open(Index("annex-index", ".ridgefind"), "Block A")
    both.mark(LAMP, [hit_at(both, GROUND[0])], False)
    assert totals(takeoff)[LAMP] == 9
    assert not Path("annex-index/queries").exists()


def test_filters_hold_for_every_symbol_and_for_added_hits(takeoff):
    takeoff.mark(LAMP, [(PLAN, 1, (510, 290, 524, 304))], True)
    takeoff.set_filters(Filters(paths=["first.pdf"]))
    assert totals(reopened()) == dict.fromkeys(SHAPES, 5)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda t: t.add(" ", t.plan.symbols[0].example),
        lambda t: t.add("wall", t.index.example(PLAN, 1, (22, 17, 40, 23))),
        lambda t: t.rename_symbol(LAMP, ALARM),
        lambda t: t.remove("nothing"),
        lambda t: t.set_threshold(LAMP, float("nan")),
        lambda t: t.set_colour(LAMP, "red"),
        lambda t: t.mark(LAMP, [(PLAN, 2, (1, 1, 9, 9))], True),
        lambda t: t.mark(LAMP, [(PLAN, 1, (900, 1, 909, 9))], True),
        lambda t: t.add_area("line", PLAN, 1, [(0, 0), (1, 1), (2, 2)]),
        lambda t: t.add_area("nan", PLAN, 1, [(0, 0), (9, 1), (2, float("nan"))]),
        lambda t: t.set_filters(Filters(paths=["nowhere"])),
    ],
)
def test_a_mistake_changes_nothing(takeoff, mistake):
    version = takeoff.version
    with pytest.raises((OptionError, ExampleError)):
        mistake(takeoff)
    assert (takeoff.version, totals(takeoff), takeoff.can_undo) == (version, ALL, False)


@pytest.mark.parametrize("marked_as", ["plant-01.pdf", "renamed.pdf"])
def test_a_released_saved_query_opens_with_its_marks(tmp_path, monkeypatch, marked_as):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "frozen/format-1", tmp_path / "copy"))
    index = Index("index")
    query = Path("index/queries/checked diodes.json")
    query.write_text(query.read_text().replace("plant-01.pdf", marked_as))
    for _ in range(2):  # as it was released, and as it is written again
        count = Takeoff.open(index, "checked diodes").count()
        [result] = count.results.values()
        assert sorted(result.verdicts.values()) == [False, True, True]
        assert holds((257, 322, 273, 335), result.bands["wrong"][0].box)
        assert count.notes == ()
        found = index.search(result.ranking.example, filters=Filters(skip_paths=["symbols"])).hits
        assert {hit.spot for hit in result.hits} == {hit.spot for hit in found} - {
            result.bands["wrong"][0].spot
        }
