"""`ridgefind evaluate`, its figures, and the script that reruns the papers' experiments."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from shapes import line_symbol
from typer.testing import CliRunner

from ridgefind.cli.app import app
from ridgefind.descriptors import DESCRIPTORS
from ridgefind.engine.papers import trial
from ridgefind.engine.papers.scores import Score, average_precision
from ridgefind.evaluation import distort, evaluate, pose
from ridgefind.fusion import CLASSIFIERS, RULES

ROOT = Path(__file__).parents[1]
LABELS = ["$\\frac$", "[red]valve", "ポンプ"]
QUICK = ["--descriptor", "smoothed", "--descriptor", "art", "--rule", "in", "--rule", "max"]


def save(ink, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(ink == 0).save(path)


def write_classes(folder, labels, count):
    rng = np.random.default_rng(0)
    for seed, label in enumerate(labels):
        for n in range(count):
            copy = pose(distort(line_symbol(seed), rng), rng.uniform(0, 360))
            save(copy, folder / label / f"{n}.png")
    return folder


@pytest.fixture
def labelled(tmp_path):
    return write_classes(tmp_path / "labelled", LABELS, 4)


@pytest.fixture
def models(tmp_path):
    for seed in range(3):
        save(line_symbol(seed), tmp_path / "models" / f"{seed}.png")
    return tmp_path / "models"


def run(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)])


def test_average_precision_gives_no_credit_for_a_tie():
    relevant = np.array([True, False, True, False])
    assert average_precision(np.array([4.0, 3, 2, 1]), relevant) == pytest.approx((1 + 2 / 3) / 2)
    assert average_precision(np.zeros(4), relevant) == 0.5


def test_a_score_counts_first_places_and_ranks_each_class():
    score = Score.of("m", "t", np.array([[0.9, 0], [0.1, 0.5], [0.3, 0.4]]), np.array([0, 0, 1]))
    assert score.accuracy == pytest.approx(2 / 3)
    assert score.mean_ap == pytest.approx(((1 + 2 / 3) / 2 + 1 / 2) / 2)


def test_tables_and_plots_show_every_method_and_keep_names_as_text(labelled, tmp_path):
    result = run(labelled, "--plots", tmp_path / "plots")
    assert result.exit_code == 0, result.output
    for text in ["6 symbols of 3 classes", "size-profiles", "cnormal + dn", "Confusion", *LABELS]:
        assert text in result.stdout
    for name in ("accuracy", "confusion", "weights"):
        assert np.asarray(Image.open(tmp_path / "plots" / f"{name}.png")).std() > 10


def test_json_has_a_score_for_each_method_and_weights_for_each_class(labelled):
    records = [json.loads(line) for line in run(labelled, *QUICK, "--json").stdout.splitlines()]
    scores = {record["method"]: record for record in records if "accuracy" in record}
    assert scores.keys() >= {"smoothed", "art", "cnormal + in", "cnormal + max"}
    assert (scores["cnormal + in"]["accuracy"], scores["cnormal + in"]["map"]) == (1, 1)
    assert scores["default model"]["accuracy"] == 1
    [learnt] = [record for record in records if "weights" in record]
    assert list(learnt["weights"]) == LABELS
    assert np.sum(list(learnt["weights"].values()), axis=1) == pytest.approx(1, abs=1e-4)
    assert len(learnt["parts"]) == 5


def test_held_out_symbols_are_never_learnt_from(tmp_path):
    for seed in range(24):  # labels that mean nothing can only be guessed
        save(line_symbol(seed), tmp_path / str(seed % 4) / f"{seed}.png")
    result = evaluate(tmp_path, descriptors=["smoothed"], rules=["in"], train=2, test=3)
    assert max(score.accuracy for score in result.scores) < 0.7
    assert result.confusion("smoothed").sum(axis=1).tolist() == [3] * 4


def test_a_folder_of_models_gets_all_the_damage_tests(models):
    result = run(models, *QUICK, "--test", 2)
    assert result.exit_code == 0, result.output
    for text in ("rotation and scale", "heavy speckle", "distortion 3", "mAP, by test"):
        assert text in result.stdout


def test_upright_comparison_fails_the_rotation_test_only(models):
    options = {"descriptors": ["smoothed"], "rules": ["mean"], "damage": ["pose"], "test": 8}
    free, upright = (
        evaluate(models, poses=p, **options).of("smoothed") for p in ("any", "upright")
    )
    assert [score.accuracy for score in free] == [1, 1, 1]
    assert upright[0].accuracy < 0.8 < upright[1].accuracy


def test_a_seed_repeats_its_figures(labelled):
    first, again, other = (run(labelled, *QUICK, "--json", "--seed", n).stdout for n in (1, 1, 2))
    assert first == again != other


def test_an_unusable_image_is_named_and_the_rest_are_scored(labelled):
    (labelled / LABELS[0] / "torn.png").write_bytes(b"\x89PNG")
    save(np.zeros((30, 30)), labelled / LABELS[1] / "blank.png")
    result = run(labelled, *QUICK)
    assert result.exit_code == 3
    assert ["torn.png" in line for line in result.stderr.splitlines()] == [True, False]
    assert "6 symbols" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing"], "not a folder"),
        (["labelled/ポンプ/0.png"], "not a folder"),
        (["empty"], "two or more classes"),
        (["labelled", "--rule", "best"], "Choose from in, dn"),
        (["labelled", "--damage", "fire"], "Choose from pose"),
    ],
)
def test_a_mistake_gets_one_line(labelled, monkeypatch, arguments, cause):
    monkeypatch.chdir(labelled.parent)
    Path("empty").mkdir()
    result = run(*arguments)
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert cause in result.stderr


def test_plots_without_matplotlib_say_what_to_install(labelled, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = run(labelled, "--plots", labelled / "plots")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "ridgefind[plots]" in result.stderr


def test_too_large_a_test_is_refused_before_training(labelled, monkeypatch):
    monkeypatch.setattr(trial, "MOST_DISTANCES", 10)
    assert "use fewer" in run(labelled).stderr


def test_the_help_names_every_method():
    words = set(re.findall(r"[\w-]+", re.sub(r"-\n\s+", "-", run("--help").stdout)))
    assert not {*DESCRIPTORS, *CLASSIFIERS, *RULES} - words


def test_one_command_fills_every_table_of_the_papers_page(models, tmp_path):
    page, script = tmp_path / "papers.md", ROOT / "benchmarks" / "papers.py"
    lines = (ROOT / "docs" / "papers.md").read_text("utf-8").splitlines(keepends=True)
    start = next(n for n, line in enumerate(lines) if line.startswith("<!-- table"))
    page.write_text("".join(line.replace("**", "??") for line in lines[start:]), "utf-8")
    writers = write_classes(tmp_path / "writers", ["a", "b"], 8)
    subprocess.run([sys.executable, script, models, writers, page], check=True, capture_output=True)
    written = page.read_text("utf-8").splitlines()
    assert len(written) == len(lines) - start
    assert not any("??" in line for line in written if line.startswith("|"))
