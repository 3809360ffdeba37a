"""`train` and `classify`: learning from few examples, refusing strangers, and the model's file."""

import os
import pickle

import cv2
import numpy as np
import pytest
from commands import invoke, records
from PIL import Image
from shapes import line_symbol

from ridgefind import Model, OptionError, StoreError
from ridgefind.engine.wholes import model_file
from ridgefind.engine.wholes.damage import broken, distort, pose
from ridgefind.fusion import Method


def drawn(number, count, seed, angle=0):
    """A hand's copies of one symbol. An `angle` of None is any."""
    rng = np.random.default_rng([number, seed])
    angles = rng.uniform(0, 360, count) if angle is None else rng.normal(angle, 3, count)
    return [pose(distort(line_symbol(number), rng, 0.02), each) > 0 for each in angles]


def classes(numbers, count, seed=0, angle=0):
    return {f"c{number}": drawn(number, count, seed, angle) for number in numbers}


def accuracy(model, labelled):
    pairs = ((label, model.classify_each(inks, 1)) for label, inks in labelled.items())
    return np.mean([(g.label, g.accepted) == (label, True) for label, all in pairs for (g,) in all])


def write(folder, labelled):
    for label, inks in labelled.items():
        (folder / label).mkdir(parents=True)
        for number, ink in enumerate(inks):
            Image.fromarray(~ink).save(folder / label / f"{number}.png")


@pytest.fixture(scope="module")
def model():
    return Model.train(classes(range(6), 4))


def test_new_copies_are_named_and_strangers_are_none_of_these(model):
    assert accuracy(model, classes(range(6), 5, seed=1)) >= 0.9
    strangers = list(model.classify_each([line_symbol(n) > 0 for n in range(50, 70)], 6))
    assert sum(guesses[0].accepted for guesses in strangers) <= 1
    assert np.median([sum(guess.score for guess in guesses) for guesses in strangers]) < 0.1


def test_guesses_descend_and_weights_sum_to_one(model):
    guesses = model.classify(drawn(2, 1, 5)[0], 99)
    scores = [guess.score for guess in guesses]
    assert sorted(guess.label for guess in guesses) == model.classes
    assert scores == sorted(scores, reverse=True)
    assert 0.7 < scores[0] <= sum(scores) <= 1.001
    assert [guess.accepted for guess in guesses] == [True] + [False] * 5
    assert [sum(each.values()) for each in model.weights.values()] == pytest.approx([1] * 6)
    assert model.weights["c0"] != model.weights["c1"]


def test_one_example_a_class_is_enough_at_any_pose():
    model = Model.train({f"c{n}": [line_symbol(n) > 0] for n in range(40)})
    assert accuracy(model, classes(range(40), 1, angle=None)) >= 0.9


def test_broken_and_thickened_copies_are_named_and_strangers_mostly_refused():
    rng = np.random.default_rng(0)
    model = Model.train({f"c{n}": [line_symbol(n, 200) > 0] for n in range(30)})

    def damaged(number):
        ink = pose(line_symbol(number, 200), rng.uniform(0, 360), rng.uniform(0.8, 1.3))
        return (broken(ink, rng, 0.35) if number % 2 else cv2.dilate(ink, np.ones((7, 7)))) > 0

    guesses = [guess for (guess,) in model.classify_each(map(damaged, range(60)), 1)]
    assert [guess.label for guess in guesses[:30]] == model.classes
    assert sum(guess.accepted for guess in guesses[:30]) >= 24
    assert sum(guess.accepted for guess in guesses[30:]) <= 6


def test_a_single_class_accepts_its_own_only():
    model = Model.train(classes([0], 3))
    assert model.classify(drawn(0, 1, 1)[0])[0].accepted
    assert not model.classify(drawn(1, 1, 1)[0])[0].accepted


@pytest.mark.parametrize("count", [1, 4])
def test_a_six_is_not_a_nine(count):
    model = Model.train({"6": drawn(0, count, 0), "9": drawn(0, count, 0, angle=180)})
    assert accuracy(model, {"6": drawn(0, 4, 1), "9": drawn(0, 4, 2, angle=180)}) == 1


def test_training_learns_whether_orientation_matters(model):
    turned = classes(range(6), 4, seed=1, angle=None)
    assert all(model.upright.values())
    assert accuracy(model, turned) < 0.5
    learnt = Model.train(classes(range(6), 4, angle=None))
    told = Model.train(classes(range(6), 4), upright=False)
    for blind in (learnt, told):
        assert not any(blind.upright.values())
        assert accuracy(blind, turned) >= 0.9


@pytest.mark.parametrize("method", [None, Method(("local-norms",), "linclass", "dn")])
def test_a_saved_model_answers_the_same_and_takes_a_new_class(tmp_path, method):
    first, example = Model.train(classes(range(3), 3), method=method), drawn(1, 1, 9)[0]
    first.save(tmp_path / "model")
    second = Model.load(tmp_path / "model")
    assert second.classify(example) == first.classify(example)
    assert second.add(classes([7], 3)) == ["c7"]
    assert first.weights.items() < second.weights.items()
    assert [second.classify(line_symbol(n) > 0)[0].label for n in (1, 7)] == ["c1", "c7"]
    with pytest.raises(OptionError, match="c7"):
        second.add(classes([7], 1))


def test_a_damaged_newer_or_foreign_model_is_refused(model, tmp_path, monkeypatch):
    path = tmp_path / "model"
    model.save(path)
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    example = drawn(0, 1, 1)[0]
    for place in [*rng.integers(100, len(whole), 20), *range(len(whole) - 900, len(whole), 17)]:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 255]) + whole[place + 1 :])
        try:
            assert Model.load(path).classify(example) == model.classify(example)
        except StoreError as error:
            assert "damaged" in str(error)
    for content, cause in ((whole[:-200], "damaged"), (pickle.dumps([1]), "not a model")):
        path.write_bytes(content)
        with pytest.raises(StoreError, match=cause):
            Model.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT", model_file.FORMAT + 1)
        model.save(tmp_path / "newer")
    with pytest.raises(StoreError, match="upgrade"):
        Model.load(tmp_path / "newer")


def test_saving_harms_neither_another_file_nor_the_old_model(model, tmp_path, monkeypatch):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(StoreError, match="not a model"):
        model.save(tmp_path / "notes")
    model.save(tmp_path / "model")

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full_disk)
    with pytest.raises(OSError, match="No space"):
        Model.train(classes([9], 2)).save(tmp_path / "model")
    assert Model.load(tmp_path / "model").classes == model.classes
    assert (tmp_path / "notes").read_text() == "mine"
    assert len(list(tmp_path.iterdir())) == 2


def test_the_commands_end_to_end(tmp_path):
    def ridgefind(*arguments):
        return invoke(*arguments, cwd=tmp_path)

    write(tmp_path / "labelled", {"[red]ré": drawn(0, 3, 0), "b": drawn(1, 3, 0)})
    write(tmp_path / "more", {"c": drawn(2, 3, 0)})
    (tmp_path / "labelled/b/torn.png").write_bytes(b"\x89PNG")
    assert ridgefind("classify", "more/c/0.png").returncode == 2
    trained = ridgefind("train", "labelled")
    assert trained.returncode == 3
    assert "torn.png" in trained.stderr
    assert "[red]ré" in trained.stdout
    unknown = ridgefind("classify", "more/c/0.png")
    assert unknown.returncode == 1
    assert "none of these" in unknown.stdout
    assert ridgefind("train", "more", "--add").returncode == 0
    assert ridgefind("train", "more", "--add").returncode == 2
    examples = ["more/c/0.png", "missing.png", "labelled/[red]ré/1.png"]
    named = ridgefind("classify", *examples, "--json", "--top", 1)
    assert named.returncode == 2
    assert [(r["query"], r["rank"], r["label"], r["accepted"]) for r in records(named)] == [
        (examples[0], 1, "c", True),
        (examples[2], 1, "[red]ré", True),
    ]
    assert "Choose from" in ridgefind("train", "labelled", "--rule", "vote").stderr
