"""A take-off follows its drawings when they move, and carries its work over to their revisions."""

import random
import shutil
from pathlib import Path

import pypdfium2 as pdfium
import pytest
from commands import holds
from floors import (
    ALARM,
    FIRST,
    GROUND,
    LAMP,
    PANEL,
    PLAN,
    SHAPES,
    SOCKET,
    WEST,
    Device,
    draw_floor,
    hit_at,
    totals,
)
from upkeep import add_inline

from ridgefind import Index, OptionError
from ridgefind.engine.takeoff.sheets import title_and_revision
from ridgefind.takeoff import Takeoff

CHECKED = dict.fromkeys(SHAPES, 10) | {LAMP: 9, PANEL: 11}
SHIFT = (6.3, -4.2)

REMOVED, MOVED = GROUND[1], GROUND[3]  # a socket and an alarm
ADDED = [Device(LAMP, 500, 260), Device(PANEL, 540, 330)]
ARRIVED = MOVED._replace(x=MOVED.x + 3, y=MOVED.y + 12)
REVISED = [*(each for each in GROUND if each not in (REMOVED, MOVED)), ARRIVED, *ADDED]


@pytest.fixture
def checked(takeoff):
    """With a lamp marked wrong, a panel added by hand, and an area."""
    takeoff.mark(LAMP, [hit_at(takeoff, GROUND[0])], False)
    takeoff.mark(PANEL, [(PLAN, 1, (420, 366, 436, 382))], True)
    takeoff.add_area("West", PLAN, 1, WEST)
    return takeoff


def reopened(*paths, index=".ridgefind"):
    archive = Index(index)
    add_inline(archive, paths or "plans")
    return Takeoff.open(archive, "Block A")


def edits(count, zoom=1):
    """Each change, with the device that was drawn at its place."""
    drawn = [d._replace(x=d.x + SHIFT[0], y=d.y + SHIFT[1]) for d in (*REVISED, REMOVED)]
    return sorted(
        (change.kind, change.symbol, (*REVISED, REMOVED)[n])
        for change in count.changes
        for n, device in enumerate(drawn)
        if holds([side * zoom for side in device.box], change.box)
    ), len(count.changes)


EDITS = (
    [
        *(("added", d.name, d) for d in ADDED),
        ("moved", ALARM, ARRIVED),
        ("removed", SOCKET, REMOVED),
    ],
    4,
)
AFTER = CHECKED | {LAMP: 10, PANEL: 12, SOCKET: 9}


@pytest.mark.parametrize("how", ["replaced", "renamed", "beside", "later", "scanned"])
def test_a_revision_keeps_the_work_and_lists_exactly_its_edits(checked, how):
    path, zoom = Path(PLAN if how == "replaced" else "plans/ground-revB.pdf"), 1
    if how != "beside":
        Path(PLAN).unlink()
    if how == "later":
        assert sum(totals(reopened()).values()) == 20
    draw_floor(path, REVISED, 1, SHIFT)
    if how == "scanned":
        zoom = 250 / 72
        picture = pdfium.PdfDocument(path.read_bytes())[0].render(zoom).to_pil()
        picture.save(path.with_suffix(".png"), dpi=(250, 250))
        path.unlink()
    for _ in range(2):  # when the revision is found, and once it is known
        takeoff = reopened()
        count = takeoff.count()
        assert totals(takeoff) == AFTER
        assert edits(count, zoom) == EDITS
        [west] = [area for area in count.areas if area.name == "West"]
        assert west.polygon[0] == pytest.approx((26.3 * zoom, 15.8 * zoom), abs=zoom)
        assert [("revises it" in note) for note in count.notes] == [True] * (how == "beside")


def test_a_correction_on_unchanged_ink_is_no_edit_of_the_drawing(checked):
    draw_floor(PLAN, REVISED, 1, SHIFT)
    takeoff = reopened()
    takeoff.mark(LAMP, [takeoff.spot_at(LAMP, PLAN, 1, (GROUND[4].x + 6, GROUND[4].y - 4))], False)
    takeoff.mark(ALARM, [(PLAN, 1, (560, 220, 576, 236))], True)
    assert totals(takeoff) == AFTER | {LAMP: 9, ALARM: 11}
    assert edits(takeoff.count()) == EDITS


def test_a_mark_on_changed_ink_is_kept_for_the_day_that_the_old_sheet_returns(checked):
    original = Path(PLAN).read_bytes()
    draw_floor(PLAN, [GROUND[0]._replace(name=ALARM), *GROUND[1:]], 1)
    takeoff = reopened()
    assert totals(takeoff) == CHECKED | {ALARM: 11}
    assert "1 mark no longer applies" in takeoff.count().notes[0]
    takeoff.rename_symbol(SOCKET, "Outlet")
    takeoff.undo()
    Path(PLAN).write_bytes(original)
    takeoff = reopened()
    assert (totals(takeoff), takeoff.count().notes) == (CHECKED, ())


def test_another_drawing_under_the_old_name_gets_no_marks(checked):
    draw_floor(PLAN, GROUND[:1], 7)
    takeoff = reopened()
    assert takeoff.count().unplaced == 4
    assert not takeoff.count().results[LAMP].verdicts
    takeoff.forget_unplaced()
    assert takeoff.count().notes == ()


def test_a_revision_under_any_name_can_be_pointed_out(checked):
    draw_floor("plans/E-101.pdf", REVISED, 1, SHIFT)
    takeoff = reopened()
    with pytest.raises(OptionError, match="too little in common"):
        takeoff.revise(("plans/first.pdf", 1), ("plans/E-101.pdf", 1))
    takeoff.revise((PLAN, 1), ("plans/E-101.pdf", 1))
    assert (totals(takeoff), edits(takeoff.count())) == (AFTER, EDITS)


def test_a_page_that_moves_within_its_drawing_is_found(checked):
    draw_floor("cover.pdf", [], 9)
    draw_floor("revised.pdf", REVISED, 1, SHIFT)
    joined = pdfium.PdfDocument("cover.pdf")
    joined.import_pages(pdfium.PdfDocument("revised.pdf"))
    joined.save(PLAN)
    count = reopened().count()
    assert [each.new.page for each in count.revisions] == [2]
    assert edits(count) == EDITS


def test_marks_stay_in_place_through_any_run_of_moves(checked):
    checked.mark(SOCKET, [hit_at(checked, FIRST[1], "plans/first.pdf")], False)
    checked.index.close()
    dice, folder, index = random.Random(8), Path("plans"), Path(".ridgefind")
    for step in range(8):
        one, other = dice.sample(sorted(folder.rglob("*.pdf")), 2)
        if step % 4 == 0:
            (folder / f"part-{step}").mkdir()
            one.rename(folder / f"part-{step}" / f"{dice.random():.3f}.pdf")
        elif step % 4 == 1:
            spare = one.rename("spare")
            other.rename(one)
            spare.rename(other)
        elif step % 4 == 2:
            folder = folder.rename(f"archive-{step}")
        else:
            Path(f"indexes-{step}").mkdir()
            index = Path(shutil.move(index, f"indexes-{step}/index"))
        takeoff = reopened(folder, index=index)
        if dice.random() < 0.7 or step == 7:
            assert totals(takeoff) == CHECKED | {SOCKET: 9}
            assert (takeoff.count().notes, takeoff.count().revisions) == ((), ())
        takeoff.index.close()


def test_names_give_their_revisions_in_order():
    names = ["Plan.pdf", "plan-revA.pdf", "plan (Rev. B).dxf", "plan_rev10.pdf"]
    found = [title_and_revision(name) for name in names]
    assert {title for title, _ in found} == {"plan"}
    assert found == sorted(set(found))
    for name in ("plan-review.pdf", "plan-B.pdf", "rev2.pdf", "floor2.pdf", "plan-reverse.pdf"):
        assert title_and_revision(name)[0] == name[:-4].casefold()
