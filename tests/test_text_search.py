"""Labels are found by their text, and hits are kept and totalled by their tags."""

from pathlib import Path

import numpy as np
import pytest
from lettered import scanned
from scenes import Scene, alone, indexed

from ridgefind import Filters, OptionError
from ridgefind.engine.sheets.sheet import Label
from ridgefind.engine.store.labels import Labels, pack_labels, unpack_labels
from ridgefind.engine.store.vocabulary import Vocabulary, pack_vocabulary
from ridgefind.text import Fold, TextGlob, find_text, tally_tags, unsearched_note

TAGS = {"a.pdf": ["FT-101", "FT-102", "PT-204"], "b.pdf": ["ft-7", "FT-1010"]}


def pumps(tags):
    scene = Scene(120 + 60j)
    for n, tag in enumerate(tags):
        scene.stamp("pump", complex(20 + 35 * n, 40))
        scene.write(tag, complex(20 + 35 * n, 32), anchor=0.5)
    scene.write(f"see {tags[0]} first", 5 + 6j)
    scene.write("HS", 100 + 10j, anchor=0.5)
    scene.write("3380", 100 + 6.5j, anchor=0.5)
    return scene


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    files = {name: pumps(tags).pdf() for name, tags in TAGS.items()}
    files["scan.png"] = scanned(pumps(["XV-1"]), np.random.default_rng(0))[0]
    with indexed(tmp_path_factory.mktemp("text"), files) as index:
        yield index


def texts(index, glob, **filters):
    return sorted(label.text for label in find_text(index, glob, Filters(**filters)))


def test_a_glob_matches_whole_words_in_any_case(index):
    assert texts(index, "ft-101") == ["FT-101", "see FT-101 first"]
    assert texts(index, "?t-[12]0[24]") == ["FT-102", "PT-204"]
    assert texts(index, "SEE * first") == ["see FT-101 first", "see ft-7 first"]
    assert texts(index, "FT") == []


def test_a_label_has_its_sheet_and_box(index):
    [label] = find_text(index, "PT-204")
    assert (Path(label.path).name, label.page) == ("a.pdf", 1)
    middle = np.reshape(label.box, (2, 2)).mean(axis=0) / label.page_size * (120, 60)
    assert middle == pytest.approx((90, 28), abs=1)


def test_a_tag_of_two_lines_is_found_as_one(index):
    assert texts(index, "hs 3380", paths=["a.pdf"]) == ["HS 3380"]


def test_filters_apply_to_labels(index):
    assert texts(index, "ft-*", skip_paths=["a.pdf"], area=(0, 0, 1, 0.7)) == ["FT-1010", "ft-7"]


def test_sheets_without_text_are_counted(index):
    assert unsearched_note(index).startswith("1 sheet has no text to search; index again")
    assert unsearched_note(index, Filters(paths=["*.pdf"])) is None


def test_hits_are_kept_and_totalled_by_tag(index):
    example = alone("pump").render(300)
    ranking = index.search(example)
    assert tally_tags(ranking.hits, "(*)-*") == {"FT": 4, "PT": 1, None: 1}
    kept = index.search(example, filters=Filters(text="ft-10?")).hits
    assert list(tally_tags(kept)) == ["FT-101", "FT-102"]
    assert kept == ranking.tagged("ft-10?").hits
    [best] = index.search(example, top=1, filters=Filters(text="PT*")).hits
    assert best.text == "PT-204"


def test_a_removed_drawing_has_no_labels(tmp_path):
    with indexed(tmp_path, {name: pumps(tags).pdf() for name, tags in TAGS.items()}) as index:
        index.remove(tmp_path / "sheets" / "a.pdf")
        assert texts(index, "?T-1*") == ["FT-1010"]


@pytest.mark.parametrize(
    ("pattern", "tag", "folded"),
    [
        ("(*)-*", "FT-101-A", "FT"),
        ("(*)#", "R12", "R"),
        ("#-(*)-*", "20-PT-4A", "PT"),
        ("(?)*-(?)*", "FT-101", "F 1"),
        ("([a-f]t)-*", "FT-101", "FT"),
        ("(*)-*", "GND", "GND"),
    ],
)
def test_folding(pattern, tag, folded):
    assert Fold(pattern)(tag) == folded


@pytest.mark.parametrize("pattern", ["", "FT-*", "((*))", "(*", "(*)*****", "(" + "x" * 300 + ")"])
def test_a_bad_folding_pattern_is_refused(pattern):
    with pytest.raises(OptionError, match="fold"):
        Fold(pattern)


@pytest.mark.parametrize("glob", ["", "  ", "x" * 201])
def test_a_bad_glob_is_refused(glob):
    with pytest.raises(OptionError, match="a text pattern"):
        Filters(text=glob)


def test_the_vocabulary_never_hides_a_match_and_rules_most_sheets_out():
    random = np.random.default_rng(1)

    def written(alphabet, most):
        return "".join(random.choice(alphabet, random.integers(1, most))).strip() or "a"

    sheets = [[written([*"abAß1-–[] "], 8) for _ in range(3)] for _ in range(40)]
    vocabulary = Vocabulary(pack_vocabulary(Labels(each, np.zeros((3, 4))) for each in sheets))
    matched = flagged = 0
    for _ in range(400):
        glob = TextGlob(written([*"abS1-*?[]! ", "[ab]", "[!a]"], 6))
        matches = np.array([any(map(glob.matches, each)) for each in sheets])
        flags = vocabulary.sheets_with(glob.pieces)
        assert flags[matches].all()
        matched, flagged = matched + matches.sum(), flagged + flags.sum()
    assert 500 < matched <= flagged < 400 * 40 / 2


def test_a_label_written_twice_in_one_place_is_kept_once():
    labels = [Label("R1", (0, 0, 6, 4)), Label("R1 ", (0.1, 0, 6, 4)), Label("R1", (9, 0, 15, 4))]
    assert unpack_labels(pack_labels(labels)).boxes[:, 0].tolist() == [0, 9]
