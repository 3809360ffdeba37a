"""Fit the default weights of `search` by the IN rule, on sheets that are generated here.

    python benchmarks/fit_search.py [--seed N] [--write]

Each symbol is searched for from its clean model and from a crop with its wires and labels. Every
candidate that is rescored, and that a user might have to decide on, is a sample.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

import ridgefind
from ridgefind.demo import NAMES, Placement, draw_archive, draw_model
from ridgefind.engine.arrays import Doubles, Flags
from ridgefind.engine.fusion.weights import RANKING_FLOOR, in_weights
from ridgefind.engine.search import scoring

SHEETS, SCANS = 30, 12
PER_SIDE = 40  # right and wrong samples from each search, so that common symbols do not rule


def is_on(hit: ridgefind.Hit, placements: list[Placement]) -> bool:
    """Whether a hit's centre and size are those of one of the placements."""
    centre, size = (
        np.add(hit.box[:2], hit.box[2:]) / 2,
        np.ptp(np.reshape(hit.box, (2, 2)), axis=0).max(),
    )
    for each in placements:
        if each.page == hit.page and each.path.name == Path(hit.path).name:
            corners = np.reshape(each.box, (2, 2))
            side = np.ptp(corners, axis=0).max()
            if abs(corners.mean(axis=0) - centre).max() < 0.3 * side and 0.6 < size / side < 1.6:
                return True
    return False


def samples(seed: int) -> tuple[Doubles, Flags]:
    """Each sample's costs, and whether it is the symbol that was searched for."""
    random, costs, labels = np.random.default_rng(seed), [], []
    with tempfile.TemporaryDirectory() as folder, ridgefind.Index(Path(folder, "index")) as index:
        placements = draw_archive(Path(folder, "sheets"), SHEETS, SCANS, seed)
        index.add([Path(folder, "sheets")])
        for name in NAMES:
            own = [each for each in placements if each.name == name]
            for example in [
                draw_model(name),
                *(own[n].crop() for n in random.permutation(len(own))[:2]),
            ]:
                hits = index.search(example).candidates
                right = np.array([is_on(hit, own) for hit in hits])
                measures = np.array([list(hit.measures.values()) for hit in hits])
                rows = [
                    *random.permutation(np.flatnonzero(right))[:PER_SIDE],
                    *np.flatnonzero(~right)[:PER_SIDE],
                ]
                costs.append(-np.log2(measures[rows].clip(1e-4)))
                labels.append(right[rows])
    return np.vstack(costs), np.concatenate(labels)


def main() -> None:
    """Print the weights, and write them into the package if asked."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    costs, labels = samples(options.seed)
    weights = in_weights(scoring.outputs(costs), labels, floor=RANKING_FLOOR, balanced=True)
    text = json.dumps(dict(zip(scoring.MEASURES, weights.round(4).tolist(), strict=True)), indent=2)
    print(text)
    if options.write:
        scoring.WEIGHTS_FILE.write_text(text + "\n")


if __name__ == "__main__":
    main()
