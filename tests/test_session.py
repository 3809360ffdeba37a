"""Marks, undo and saved queries, which `explore` and `serve` share."""

import random
import shutil
from pathlib import Path

import pytest

from ridgefind import Example, Index, OptionError, StoreError
from ridgefind.demo import draw_archive
from ridgefind.session import Query, Session


def started():
    session = Session(Index())
    session.search(Query("diode", Example.load("examples/diode.png")))
    return session


def seen(session):
    return session.ranking.threshold, session.ranking.candidates


def test_undo_retraces_any_run_of_steps_and_no_mark_searches_again(own_archive, monkeypatch):
    session, dice, history = started(), random.Random(5), []
    monkeypatch.setattr(session.index, "search", None)
    for _ in range(40):
        history.append(seen(session))
        if dice.random() < 0.25:
            for _ in range(3):
                session.set_threshold(dice.uniform(0.3, 0.9))
            history.append(seen(session))
        session.mark(dice.choice(session.ranking.candidates), dice.choice([True, False, None]))
        accepted = set(session.ranking.hits)
        for hit in session.ranking.candidates:
            assert session.verdict(hit) in (None, hit in accepted)
    while history:
        session.undo()
        assert seen(session) == history.pop()
    with pytest.raises(OptionError, match="nothing to undo"):
        session.undo()


def test_taking_a_mark_away_restores_the_ranking(own_archive):
    session = started()
    before, hit = seen(session), session.ranking.hits[3]
    session.mark(hit, False)
    assert seen(session) != before
    session.mark(hit, None)
    assert seen(session) == before


def test_a_saved_query_moves_with_its_archive(own_archive, monkeypatch):
    session = started()
    session.mark(session.ranking.hits[0], False)
    session.mark(session.ranking.candidates[-2], True)
    session.set_threshold(0.7)
    session.save("diodes")
    before = seen(session)
    monkeypatch.chdir(shutil.copytree(own_archive, own_archive.with_name("elsewhere")))
    other = Session(Index())
    other.open("diodes")
    assert other.saved() == ["diodes"]
    assert seen(other) == before


def test_marks_lapse_on_a_redrawn_sheet_and_on_no_other(own_archive, tmp_path, caplog):
    session = started()
    for hit in session.ranking.hits:
        session.mark(hit, True)
    session.save("diodes")
    untouched = sorted(spot[0] for spot in session.ranking.right if "plant-01" not in spot[0])
    draw_archive(tmp_path / "revised", sheets=3, scans=0, seed=12)
    shutil.copy(tmp_path / "revised" / "plant-01.pdf", "sheets")
    session.index.add("sheets")
    session.open("diodes")
    assert sorted(spot[0] for spot in session.ranking.right) == untouched
    assert "no longer apply" in caplog.text


def test_a_session_replaces_only_its_own_saved_query(own_archive):
    first, second = started(), started()
    first.save("diodes")
    first.save("diodes")
    with pytest.raises(OptionError, match="another take-off is saved"):
        second.save("diodes")


@pytest.mark.parametrize(("text", "cause"), [('{"form', "damaged"), ('{"format": 3}', "newer")])
def test_a_saved_query_that_cannot_be_read_says_why(own_archive, text, cause):
    Path(".ridgefind/queries").mkdir()
    Path(".ridgefind/queries/old.json").write_text(text)
    with pytest.raises(StoreError, match=cause):
        Session(Index()).open("old")
