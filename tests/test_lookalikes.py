"""`similar` and `duplicates`: what they forgive, what they tell apart, and how they fail."""

import cv2
import ezdxf
import numpy as np
import pytest
from commands import Terminal, invoke, records
from PIL import Image
from shapes import line_symbol
from upkeep import add_inline

from ridgefind import ExampleError, Index, Library, OptionError
from ridgefind.engine.wholes import duplicates
from ridgefind.engine.wholes.damage import NOISES, distort, kanungo, pose
from ridgefind.fusion import Method

SYMBOLS = 150  # more than are rescored, so that the indexes have to choose


def symbol(number):
    return line_symbol(number, 200)


def save(ink, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(ink == 0).save(path)


def library_of(folder, inks):
    for name, ink in inks.items():
        save(ink, folder / "symbols" / f"{name}.png")
    index = Index(folder / ".ridgefind")
    add_inline(index, folder / "symbols", whole_only=True)
    return Library(index)


def name_of(image):
    return image.path.rpartition("/")[2].removesuffix(".png")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("library")


@pytest.fixture(scope="module")
def library(folder):
    return library_of(folder, {n: symbol(n) for n in range(SYMBOLS)})


@pytest.mark.parametrize("seed", range(8))
def test_a_posed_copy_comes_first_with_its_pose(library, seed):
    rng = np.random.default_rng(seed)
    angle, mirrored = rng.uniform(0, 360), bool(seed % 2)
    copy = pose(symbol(seed), angle, rng.uniform(0.6, 3), mirrored)
    first, second = library.similar(copy > 0, 2)
    assert (name_of(first), first.mirrored) == (str(seed), mirrored)
    back = angle if mirrored else -angle  # a mirrored pose is its own inverse
    assert abs((first.angle - back + 180) % 360 - 180) < 3
    assert first.score > 0.8 > 0.6 > second.score


def dusty(ink, rng):
    ink = np.pad(ink, 150)
    ink[5:8, 20:23] = ink[-9:-6, 200:203] = 1
    return ink


@pytest.mark.parametrize(
    "damage",
    [
        lambda ink, rng: distort(ink, rng, 0.03),
        lambda ink, rng: kanungo(np.pad(ink, 40), rng, NOISES[4]),
        lambda ink, rng: cv2.dilate(ink, np.ones((9, 9), np.uint8)),
        lambda ink, rng: ink & cv2.resize(np.uint8(rng.random((40, 40)) > 0.3), ink.shape[::-1]),
        dusty,
        lambda ink, rng: np.pad(pose(ink, scale=8), 300),
    ],
    ids=["bent", "speckled", "thick", "broken", "dusty", "huge"],
)
def test_damaged_copies_come_first(library, damage):
    rng = np.random.default_rng(0)
    copies = [damage(pose(symbol(n), rng.uniform(0, 360)), rng) > 0 for n in range(12)]
    firsts = [name_of(found[0]) for found in library.similar_each(copies, 1)]
    assert firsts == [str(n) for n in range(12)]


def test_an_identical_image_scores_one_and_the_rest_descend(library):
    scores = [each.score for each in library.similar(symbol(3) > 0, 1000)]
    assert len(scores) == SYMBOLS
    assert scores == sorted(scores, reverse=True)
    assert scores[0] == pytest.approx(1, abs=1e-3)
    assert scores[-1] >= 0


def test_the_first_depends_on_neither_top_nor_batch_nor_reranking(library):
    rng = np.random.default_rng(1)
    copies = [distort(symbol(n), rng, 0.03) > 0 for n in range(5)]
    for copy, (first,) in zip(copies, library.similar_each(copies, 1), strict=True):
        for found in (library.similar(copy), library.similar(copy, 30, rerank=False)):
            assert (found[0].path, found[0].angle) == (first.path, first.angle)
            assert found[0].score == pytest.approx(first.score, abs=1e-3)


def test_upright_tells_turns_and_mirrors_apart(tmp_path):
    poses = {"plain": symbol(0), "turned": pose(symbol(0), 180), "mirror": symbol(0)[:, ::-1]}
    library = library_of(tmp_path, poses)
    for name, ink in poses.items():
        leaning = pose(ink, 6) > 0
        assert min(each.score for each in library.similar(leaning)) > 0.8
        first, second, _ = library.similar(leaning, upright=True)
        assert name_of(first) == name
        assert first.score > 0.8 > 0.5 > second.score
    assert [len(group) for group in library.duplicates()] == [3]
    assert library.duplicates(upright=True) == []


def star(points, depth, rng):
    angles = np.linspace(0, 2 * np.pi, 200) + rng.uniform(0, 7)
    outline = (60 + depth * np.cos(points * angles + rng.uniform(0, 7))) * np.exp(1j * angles)
    corners = np.column_stack([outline.real, outline.imag]) + 120
    return distort(cv2.fillPoly(np.zeros((240, 240), np.uint8), [np.int32(corners)], 1), rng, 0.01)


def test_reranking_gathers_a_family_whose_ends_look_unalike(tmp_path):
    rng = np.random.default_rng(0)
    depths = np.linspace(8, 48, 20)
    stars = {f"{p}-{n}": star(p, d, rng) for p in range(4, 10) for n, d in enumerate(depths)}
    library, ends = library_of(tmp_path, stars), [n for n in stars if n.endswith(("-0", "-19"))]

    def kin(rerank):
        found = library.similar_each([stars[name] > 0 for name in ends], 20, rerank=rerank)
        pairs = zip(ends, found, strict=True)
        return np.mean([name_of(each)[0] == name[0] for name, some in pairs for each in some])

    assert kin(True) > kin(False) + 0.05


def test_a_method_of_the_papers_rescores_the_shortlist(library):
    copy = pose(symbol(5), 70) > 0
    found = library.similar(copy, 3, method=Method(("art",), "linclass", "mean"))
    assert name_of(found[0]) == "5"
    assert [each.score for each in found] != [each.score for each in library.similar(copy, 3)]


def test_duplicates_are_copies_and_not_twins(tmp_path):
    dotted = cv2.circle(symbol(0), np.argwhere(symbol(0)).mean(0).astype(int)[::-1], 2, 1, -1)
    copies = {"0-large": pose(symbol(0), scale=2), "0-turned": pose(symbol(0), 33), "2b": symbol(2)}
    library = library_of(tmp_path, {n: symbol(n) for n in range(4)} | copies | {"dot": dotted})
    groups = [sorted(map(name_of, group)) for group in library.duplicates()]
    assert groups == [["0", "0-large", "0-turned"], ["2", "2b"]]
    library.index.remove(tmp_path / "symbols" / "2.png")
    assert len(library.duplicates()) == 1
    assert name_of(library.similar(symbol(2) > 0)[0]) == "2b"
    lines = records(invoke("duplicates", "--json", cwd=tmp_path))
    assert [line["group"] for line in lines] == [1, 1, 1]


def test_duplicates_says_which_groups_are_identical_and_what_differs(tmp_path):
    sheet = np.block([[symbol(4 * row + column) for column in range(4)] for row in range(3)])
    sheet = np.pad(np.pad(sheet, 4, constant_values=1), 20)
    revised = cv2.line(sheet.copy(), (430, 222), (439, 222), 1, 1)
    mirrored = pose(symbol(20), 70, 1.4, mirrored=True)
    inks = {"a": sheet, "a-revised": np.rot90(revised), "b": symbol(20), "b-mirrored": mirrored}
    library_of(tmp_path, inks)
    lines = records(invoke("duplicates", "--json", cwd=tmp_path))
    assert [(line["group"], line["identical"]) for line in lines] == [
        *[(1, False)] * 2,
        *[(2, True)] * 2,
    ]
    (difference,) = [each for line in lines for each in line["differences"]]
    assert difference["kind"] == "removed"  # the revision comes first, by its name
    assert difference["box"] == pytest.approx([430, 222, 440, 223], abs=2)
    shown = invoke("duplicates", cwd=tmp_path).stdout
    assert "Group 1: not identical" in shown and "Group 2: identical" in shown
    assert "removed at 430,222," in shown


def test_duplicates_tries_few_pairs(library, monkeypatch):
    tried, copies = [], duplicates._copies

    def counting(snapshot, row, others, *rest):
        tried.extend(others)
        return copies(snapshot, row, others, *rest)

    monkeypatch.setattr(duplicates, "_copies", counting)
    assert library.duplicates() == []
    assert len(tried) < SYMBOLS


def test_a_dxf_block_is_shown_by_name(tmp_path):
    drawing = ezdxf.new()
    drawing.blocks.new("RING").add_circle((0, 0), 5)
    drawing.blocks.new("WEDGE").add_lwpolyline([(0, 0), (10, 0), (0, 10)], close=True)
    drawing.saveas(tmp_path / "blocks.dxf")
    add_inline(Index(tmp_path / ".ridgefind"), tmp_path / "blocks.dxf")
    save(cv2.circle(np.zeros((99, 99), np.uint8), (50, 50), 40, 1, 2), tmp_path / "ring.png")
    assert records(invoke("similar", "ring.png", "--json", cwd=tmp_path))[0]["block"] == "RING"
    assert "blocks.dxf, block RING" in invoke("similar", "ring.png", cwd=tmp_path).stdout


def test_a_bad_example_stops_no_other(library, folder):
    save(np.zeros((9, 9), np.uint8), folder / "blank.png")
    examples = ["blank.png", "./symbols/1.png", "missing.png", "symbols/2.png"]
    result = invoke("similar", *examples, "--json", "--top", 1, cwd=folder)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 2)
    assert [(line["query"], line["rank"], line["path"]) for line in records(result)] == [
        ("./symbols/1.png", 1, "symbols/1.png"),
        ("symbols/2.png", 1, "symbols/2.png"),
    ]
    with pytest.raises(ExampleError, match="blank"):
        library.similar(folder / "blank.png")


def test_bad_options_and_empty_indexes(library, tmp_path):
    with pytest.raises(OptionError):
        library.similar(symbol(0) > 0, 0)
    with pytest.raises(OptionError):
        library.duplicates(tolerance=float("nan"))
    save(symbol(0), tmp_path / "example.png")
    assert invoke("similar", "example.png", cwd=tmp_path).returncode == 2
    library_of(tmp_path, {"blank": np.zeros((9, 9), np.uint8)})
    assert invoke("similar", "example.png", cwd=tmp_path).returncode == 1
    assert invoke("duplicates", cwd=tmp_path).returncode == 1


def test_a_terminal_gets_thumbnails(library, folder):
    with Terminal("similar", "symbols/7.png", "--top", 3, cwd=folder) as terminal:
        assert terminal.finish() == 0
        assert "1: 1.00" in terminal.text
