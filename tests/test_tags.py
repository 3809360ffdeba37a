"""Each hit gets the label that a person would give it."""

import itertools

import numpy as np
import pytest

from ridgefind.engine.store.labels import Labels
from ridgefind.engine.text.auction import auction
from ridgefind.engine.text.tags import tag_hits


def tags(boxes, *labels, accepted=None):
    """Tag some boxes. A label is its text and its middle, and its letters are 4 high."""
    places = [(x - 1.3 * len(text), y - 2, x + 1.3 * len(text), y + 2) for text, x, y in labels]
    sheet = Labels([label[0] for label in labels], np.array(places, "f4").reshape(-1, 4))
    accepted = np.ones(len(boxes), bool) if accepted is None else np.array(accepted)
    return tag_hits(sheet, np.array(boxes, float), accepted)


BUBBLE, BODY = (0, 0, 24, 24), (0, 0, 16, 6)


@pytest.mark.parametrize(
    ("box", "labels", "tag"),
    [
        (BUBBLE, [("3380A", 12, 15), ("HS", 12, 9), ("P-12", 12, 27)], "HS 3380A"),
        (BUBBLE, [("M", 12, 12), ("K1", 28, 12)], "M"),
        (BUBBLE, [("17", 12, 12), ("see note", 12, 27)], "17"),
        (BUBBLE, [("+", 12, 12), ("U1", 12, 28)], "U1"),
        (BUBBLE, [("1", 3, 3), ("2", 21, 21), ("Q4", 30, 12)], "Q4"),
        (BODY, [("10k", 8, 3), ("R7", 8, -3)], "R7"),
        (BODY, [("R7", 8, -8), ("10k", 8, -3)], "R7"),
        (BODY, [("V15 DN50", 8, -4), ("drain", 8, 9)], "V15 DN50"),
        (BODY, [("FV", 8, -8), ("103", 8, -3)], "FV 103"),
        (BODY, [("R7", 8, -80)], None),
        (BODY, [], None),
    ],
)
def test_one_symbol(box, labels, tag):
    assert tags([box], *labels) == [tag]


def test_a_label_between_two_hits_goes_where_the_others_have_theirs():
    boxes = [(0, 14 * n, 16, 14 * n + 6) for n in range(6)]
    labels = [(f"R{n}", 8, 14 * n - 4.5) for n in range(6)]  # a little nearer to the one before
    assert tags(boxes, *labels) == [f"R{n}" for n in range(6)]


def test_a_neighbour_of_another_family_is_passed_over():
    boxes = [(60 * n, 0, 60 * n + 16, 6) for n in range(5)]
    labels = [(f"R{n}", 60 * n + 8, -6) for n in range(5)]
    assert tags(boxes, *labels, ("C9", 8, 9))[0] == "R0"


def test_a_doubtful_candidate_takes_no_label_from_a_hit():
    boxes = [(0, 0, 16, 6), (0, 16, 16, 22)]
    assert tags(boxes, ("R1", 8, 13), accepted=[True, False]) == ["R1", None]
    assert tags(boxes, ("R1", 8, 13)) == [None, "R1"]


@pytest.mark.parametrize("seed", range(10))
def test_no_label_goes_to_two_hits_and_the_rejected_change_nothing(seed):
    random = np.random.default_rng(seed)
    corners = random.uniform(0, 150, (40, 2))
    boxes, accepted = np.hstack([corners, corners + 12]), random.random(40) < 0.6
    kinds = random.choice(["R{}", "{}", "A{}B", "note{}"], 50)
    labels = [(kind.format(n), *random.uniform(0, 160, 2)) for n, kind in enumerate(kinds)]
    given = tags(boxes, *labels, accepted=accepted)
    words = [word for tag in given if tag for word in tag.split()]
    assert len(words) == len(set(words)) > 20
    assert tags(boxes[accepted], *labels) == list(itertools.compress(given, accepted))


@pytest.mark.parametrize("seed", range(10))
def test_the_auction_comes_close_to_the_best_assignment(seed):
    gains = np.random.default_rng(seed).uniform(0, 5, (5, 5))
    won, by = np.full(5, -1), np.full(5, -1)
    starts, items = np.arange(0, 26, 5), np.tile(np.arange(5), 5)
    auction(starts, items, gains.ravel(), np.ones(5, bool), np.zeros(5), won, by)
    best = max(gains[range(5), order].sum() for order in itertools.permutations(range(5)))
    assert best - 0.1 <= gains.ravel()[won[won >= 0]].sum() <= best + 1e-9
