"""Fit every classifier of a search, and the IN weights, on generated sheets.

    python benchmarks/fit_search.py [--scenes 320] [--folder DIR] [--steps symbol,evidence,scores]

It needs the `fit` extra, and rewrites engine/fusion/fitted. The scenes and their evidence are kept
in the folder, so that a later step can be run again alone.
"""

import argparse
import json
import pickle
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import generated
import lightgbm
import numpy as np
from generated import Trial

from ridgefind import Example, ExampleError
from ridgefind.engine.arrays import Doubles, Flags, Floats
from ridgefind.engine.fusion.trees import Trees
from ridgefind.engine.fusion.weights import in_weights
from ridgefind.engine.search import scoring
from ridgefind.engine.search.measure import DIFFERENCES
from ridgefind.engine.search.rescore import DISTANCES
from ridgefind.engine.synthetic.scenes import CATALOGUE, KINDS
from ridgefind.engine.template.cues import point_cues
from ridgefind.engine.template.tracing import trace_example

Columns = dict[str, Floats]

# What every classifier may know: how much detail there is, and how rough the fit is.
SETTING = ("grain", "body's length", "example's pen", "bent roughness", "foreign, share")
EXAMPLE = ("leads' length", "marks' length", "doubtful length", "breadth", "squareness")
EXAMPLE += ("surroundings' length", "cuts")
SHAPE = ("stretch", "bending", "pen's change", "sheet's pen", "pixels", "roughness in pixels")
MISSING = [name for name in DIFFERENCES if name.startswith(("exact", "bent ", "lost", "marks"))]
EXTRA = [name for name in DIFFERENCES if name.endswith(("inside", "rim", "around", "extra"))]
EXTRA += [name for name in DIFFERENCES if name.startswith(("found on", "extra", "part's"))]
MISSING += ["lost sure, share", "lost unhidden, share", "lost grossly, share", *SHAPE]
EXTRA = [name for name in EXTRA if name not in ("loose rim", "loose around")] + ["loose beside"]
EXTRA += ["own extra", "own extra, share", "gross extra, share", "foreign", "marks found"]

# Evidence that can only count against a pose, and evidence that can only count for it.
AGAINST = (
    "exact ",
    "bent ",
    "lost",
    "stretch",
    "bending",
    "ridgelets",
    "size f",
    "attached",
    "loose",
)
AGAINST += (
    "extra",
    "gross",
    "own extra",
    "found on",
    "pen's change",
    "faint",
    "under",
    "peers' size",
)
FOR = ("fused", "marks found", "peers of its size")

# Scenes are fuller of look-alikes than archives are. This is how much a wrong pose counts on each
# kind of sheet, and less still for a symbol with more than the usual length of edges.
DECOYS = dict(zip(KINDS, (0.3, 0.4, 0.08, 0.08, 0.12, 0.08), strict=True)) | {CATALOGUE: 1.1}
USUAL_DETAIL = 330.0
ADORNED = 0.2  # how much a true copy counts where a stray mark or stem looks like a part of it
UNSEEN = 14.0  # a twin with fewer units of flaws differs only out of sight, and teaches nothing


class Samples(NamedTuple):
    """Evidence by name, whether each row is a true copy, and how much it counts."""

    columns: Columns
    right: Flags
    weights: Doubles


def boost(samples: Samples, names: list[str], rounds: int, depth: int, start: Any = None) -> Trees:
    """Fit trees to some of the columns, adding to the log-odds `start`."""
    names = list(dict.fromkeys(names))
    signs = [
        name.startswith(FOR) - (name.startswith(AGAINST) and "rough" not in name) for name in names
    ]
    options = {
        "objective": "binary",
        "max_depth": depth,
        "num_leaves": 2**depth,
        "learning_rate": min(0.3, 18 / rounds),
        "min_data_in_leaf": 150,
        "lambda_l2": 30,
        "feature_fraction": 0.5 if len(names) > 10 else 1,
        "max_bin": 63,
        "monotone_constraints": signs,
        "use_missing": False,
        "deterministic": True,
        "force_col_wise": True,
        "verbose": -1,
    }
    table = np.column_stack([samples.columns[name] for name in names])
    data = lightgbm.Dataset(table, samples.right, weight=samples.weights, init_score=start)
    forest = lightgbm.train(options, data, rounds).dump_model()["tree_info"]
    inner = (len(forest), 2**depth - 1)
    leaves = np.zeros((len(forest), 2**depth), np.float32)
    trees = Trees(names, np.zeros(inner, np.uint8), np.full(inner, np.inf, np.float32), leaves)
    for number, tree in enumerate(forest):
        _copy_node(tree["tree_structure"], trees, number, 0)
    return trees


def _copy_node(node: dict[str, Any], trees: Trees, tree: int, place: int) -> None:
    """A leaf above the last level goes to the left, since the cuts there are infinite."""
    inner = trees.cuts.shape[1]
    if place >= inner:
        trees.leaves[tree, place - inner] = node["leaf_value"]
    elif "leaf_value" in node:
        _copy_node(node, trees, tree, 2 * place + 1)
    else:
        trees.columns[tree, place], trees.cuts[tree, place] = (
            node["split_feature"],
            node["threshold"],
        )
        _copy_node(node["left_child"], trees, tree, 2 * place + 1)
        _copy_node(node["right_child"], trees, tree, 2 * place + 2)


def joined(several: list[Samples]) -> Samples:
    """All the rows that count."""
    right, weights = (np.concatenate([each[n] for each in several]) for n in (1, 2))
    columns = {
        name: np.concatenate([each.columns[name] for each in several])
        for name in several[0].columns
    }
    kept = weights > 0
    return Samples({name: each[kept] for name, each in columns.items()}, right[kept], weights[kept])


def symbol_samples(folder: Path, seed: int) -> list[Samples]:
    """Some edge points of each example of a scene, and whether each is part of the symbol."""
    found, random = [], np.random.default_rng(seed)
    for query in generated.queries(folder, seed):
        try:
            tracing = trace_example(Example.load(query.picture))
        except ExampleError:
            continue
        points = tracing.cue_points()
        some = random.integers(len(points.edges), size=80)
        cues = {name: cue[some] for name, cue in point_cues(tracing, points).items()}
        x, y = (tracing.contours.pixels[points.edges[some]] + 0.5).T
        down, across = np.divide(query.own.shape, tracing.ink.shape)
        own = query.own[(y * down).astype(int), (x * across).astype(int)] > 0
        found.append(Samples(cues, own, np.ones(len(some))))
    return found


def save_trials(folder: Path, seed: int) -> None:
    """Search a scene with each of its examples, and keep the evidence."""
    (folder / f"{seed}.trials").write_bytes(pickle.dumps(list(generated.trials(folder, seed))))


def labelled(trial: Trial, columns: Columns, rows: Any) -> Samples:
    """Some rows of a trial as samples. A query with many copies counts as one with a dozen.

    Catalogues are fewer than the other scenes, and count three times.
    """
    right, detail = trial.right[rows], trial.evidence["body's length"][0]
    rarity = DECOYS[trial.kind] * min(1, USUAL_DETAIL / max(detail, 1))
    flaws = ("lost sure", "own extra", "loose beside", "attached around", "foreign")
    unseen = (sum(columns[name] for name in flaws) < UNSEEN) & (columns["stretch"] < 0.06)
    weights = trial.weights[rows] * np.where(right, 1, rarity * ~unseen)
    if trial.kind in (
        CATALOGUE,
        "schematic",
    ):  # on a tidy plot, a further part makes another symbol
        stem = np.minimum(
            columns["leads rim"] + columns["stubs rim"],
            columns["leads around"] + columns["stubs around"],
        )
        weights[right & ((columns["loose beside"] > UNSEEN) | (stem > 4))] *= ADORNED
        weights[right & (columns["loose beside"] > 1.5 * UNSEEN)] = 0
    share = min(1, np.sqrt(12 / max(weights @ right, 1)))
    return Samples(columns, right, weights * share * (3 if trial.kind == CATALOGUE else 1))


def thinned(samples: Samples, easy: Flags, share: float) -> Samples:
    """With only a share of the easy wrong rows, which then count for all of them."""
    easy = easy & ~samples.right
    kept = ~easy | (np.random.default_rng(0).random(len(easy)) < share)
    columns = {name: column[kept] for name, column in samples.columns.items()}
    return Samples(columns, samples.right[kept], (samples.weights / np.where(easy, share, 1))[kept])


def fit_measures(trials: list[Trial]) -> None:
    """Fit each measure's classifier by itself, and then their IN weights."""
    samples = joined([labelled(each, each.evidence, np.s_[:]) for each in trials])
    samples = thinned(samples, samples.columns["bent 2.0"] > 0.2, 0.3)
    for name in DISTANCES:
        boost(samples, [name, *SETTING], 40, 3).save(name)
    boost(samples, [*MISSING, *SETTING, *EXAMPLE], 160, 5).save("missing ink")
    boost(samples, [*EXTRA, *SETTING, *EXAMPLE], 160, 5).save("extra ink")
    outputs = 2 * np.exp(scoring.measures_of(samples.columns)) - 1
    weights = in_weights(outputs, samples.right, balanced=True).round(4).tolist()
    by_name = dict(zip(scoring.MEASURES, weights, strict=True))
    scoring.WEIGHTS_FILE.write_text(json.dumps(by_name, indent=2) + "\n")
    scoring.weights.cache_clear()


def fit_calibration(trials: list[Trial]) -> None:
    """Fit what turns a fused measure into a probability, given the other poses on its sheet."""
    several = []
    for trial in trials:
        kept, evidence, _ = scoring.fuse(trial.evidence, trial.sheets, trial.bodies, trial.looks)
        several.append(labelled(trial, evidence, kept))
    samples = joined(several)
    samples = thinned(samples, samples.columns["fused"] < -4, 0.2)
    peers = [name for name in samples.columns if name not in trials[0].evidence]
    names = [*peers, *DISTANCES, *MISSING, *EXTRA, *SETTING, *EXAMPLE]
    boost(samples, names, 200, 5, samples.columns["fused"]).save("calibration")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=320)
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "ridgefind-fit"))
    parser.add_argument("--steps", default="symbol,evidence,scores")
    options = parser.parse_args()
    folder, steps = options.folder, options.steps.split(",")
    seeds = [*range(options.scenes), *generated.CATALOGUE_SEEDS[: options.scenes // 2]]
    if "symbol" in steps:
        generated.prepare(folder, seeds)
        with generated.pool() as workers:
            scenes = workers.map(partial(symbol_samples, folder), range(options.scenes))
            samples = joined([each for scene in scenes for each in scene])
        boost(samples, list(samples.columns), 160, 6).save("symbol")
    if "evidence" in steps:
        with generated.pool() as workers:
            list(workers.map(partial(save_trials, folder), seeds))
    if "scores" in steps:
        saved = (pickle.loads((folder / f"{seed}.trials").read_bytes()) for seed in seeds)
        trials = [trial for scene in saved for trial in scene if len(trial.sheets)]
        fit_measures(trials)
        fit_calibration(trials)
        print(scoring.WEIGHTS_FILE.read_text())


if __name__ == "__main__":
    main()
