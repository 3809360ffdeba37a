"""Measure what each stage of a search adds, on generated scenes that the fit has not seen.

    python benchmarks/stages.py [--scenes 36] [--first-seed 500000] [--folder DIR]

It prints three Markdown tables: how soon the indexes point to a copy, the mean average precision of
the ranking as each later stage leaves it, and how often a hit with a given score is right.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import generated
import numpy as np
from generated import Trial

from ridgefind import Example, ExampleError
from ridgefind.engine.arrays import Doubles, Flags, Ints
from ridgefind.engine.search import retrieve, scoring
from ridgefind.engine.search.examine import Query
from ridgefind.engine.search.suppress import winners

FIRST_MATCHES = 60  # of each sheet
LEVELS = {
    "the coarse level alone": (0.0, 0.0, 0.0),
    "and the two finer levels": (*retrieve.FINER[:2], 0.0),
    "and the size functions": retrieve.FINER,
}
GROUPS = {"Plots": ("schematic", "plan"), "Scans": ("scanned schematic", "scanned plan")}
GROUPS |= {"Hands": ("drafted", "freehand")}

Table = dict[str, dict[str, list[float]]]


def pointed_to(folder: Path, query: generated.Query) -> Iterator[tuple[str, float]]:
    """The share of the copies in which one of a sheet's first matches lies, at about their size."""
    snapshot, (template, probes, _) = (
        generated.snapshot_of(folder),
        Query.of(Example.load(query.picture)),
    )
    ids = [sheet.id for path in query.paths if (sheet := snapshot.find(path, 1))]
    copies = [copy for copy in query.copies if copy.label == query.copy.label]
    longest = max(np.ptp(template.outline.real), np.ptp(template.outline.imag))
    for stage, weights in LEVELS.items():
        reached = 0
        with patch.object(retrieve, "FINER", weights):
            for sheet, numbers, regions in retrieve.retrieve(
                snapshot.table("regions"), probes, ids
            ):
                first = regions[:FIRST_MATCHES]
                places = np.column_stack([first["x"], first["y"]])
                sizes = first["radius"] / probes.discs[numbers[:FIRST_MATCHES], 2] * longest
                for box in (copy.box for copy in copies if ids[copy.sheet] == sheet):
                    inside = ((places >= box[:2]) & (places <= box[2:])).all(axis=1)
                    reached += (inside & (abs(np.log(sizes / max(box[2:] - box[:2]))) < 0.35)).any()
        yield stage, reached / len(copies)


def rankings(trial: Trial) -> Iterator[tuple[str, Ints, Doubles]]:
    """The rows that each stage keeps, and their merits."""
    measures, weights = scoring.measures_of(trial.evidence), scoring.weights()
    merits = {
        "aligned poses, by how much of the example they find": -trial.evidence["exact 2.0"],
        "by full ridgelet rescoring": measures[:, :4] @ weights[:4],
        "and size functions": measures[:, :5] @ weights[:5],
        "and missing and extra ink, by the measures' mean": measures.mean(axis=1),
        "the same by IN weights": measures @ weights,
    }
    for stage, merit in merits.items():
        kept = np.flatnonzero(winners(trial.sheets, trial.bodies, merit.astype(float)))
        yield stage, kept, merit[kept]
    kept, evidence, measures = scoring.fuse(trial.evidence, trial.sheets, trial.bodies, trial.looks)
    yield "and calibrated against the sheet", kept, scoring.calibrated(measures, evidence)[0]


def verdicts(trial: Trial, rows: Ints, merits: Doubles) -> tuple[Flags, Doubles]:
    """Best first, whether each row is the first on a true copy, and its merit."""
    order = np.argsort(-merits, kind="stable")
    copies, right = trial.copies[rows[order]], np.zeros(len(rows), bool)
    right[np.unique(copies, return_index=True)[1]] = True
    return right & (copies >= 0), merits[order]


def show(heading: str, table: Table) -> None:
    """Print the mean of each cell."""
    print(f"\n| {heading} | {' | '.join(GROUPS)} |\n|{'---|' * (len(GROUPS) + 1)}")
    for row, cells in table.items():
        print(f"| {row} | {' | '.join(f'{np.mean(cells[group]):.3f}' for group in GROUPS)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=36)
    parser.add_argument("--first-seed", type=int, default=500_000)
    parser.add_argument(
        "--folder", type=Path, default=Path(tempfile.gettempdir(), "ridgefind-stages")
    )
    options = parser.parse_args()
    folder, seeds = options.folder, range(options.first_seed, options.first_seed + options.scenes)
    generated.prepare(folder, seeds)
    group_of = {kind: group for group, kinds in GROUPS.items() for kind in kinds}
    reach, precision, honesty = (defaultdict(lambda: defaultdict(list)) for _ in range(3))
    for seed in seeds:
        for query in generated.queries(folder, seed):
            try:
                for stage, share in pointed_to(folder, query):
                    reach[stage][group_of[query.kind]].append(share)
            except ExampleError:
                continue
        for trial in generated.trials(folder, seed):
            group = group_of[trial.kind]
            for stage, rows, merits in rankings(trial):
                right, scores = verdicts(trial, rows, merits)
                running = np.cumsum(right) / np.arange(1, len(right) + 1)
                precision[stage][group].append(running @ right / trial.wanted)
            for low in (0.1, 0.3, 0.5, 0.7, 0.9):
                band = right[(scores >= low) & (scores < low + 0.2)]
                honesty[f"{low} to {min(low + 0.2, 1):.1f}"][group] += band.tolist()
    show(f"Copies pointed to by a sheet's first {FIRST_MATCHES} matches", reach)
    show("Mean average precision", precision)
    show("Share of right hits, by score", honesty)


if __name__ == "__main__":
    main()
