"""Measure what each stage of a search adds, as mean average precision on generated sheets.

    python benchmarks/stages.py [--seed N]

The first two stages rank regions, with the pose that a region's phases give and no look at the ink.
The others rank the poses that a whole search scores, by ever more of their measures.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from fit_search import is_on

from ridgefind import Example, Filters, Hit, Index
from ridgefind.demo import NAMES, Placement, draw_archive
from ridgefind.engine.arrays import Doubles, Floats, Ints
from ridgefind.engine.regions.vectors import placements
from ridgefind.engine.search import candidates, hunt, poses, rivals, scoring
from ridgefind.engine.search.assessor import Assessor
from ridgefind.engine.store.snapshot import Snapshot
from ridgefind.engine.template.anatomy import dissect
from ridgefind.engine.template.frame import Framed, frame
from ridgefind.engine.template.probes import Probes, find_probes

SHEETS, SCANS = 30, 12
DEPTH = 3000  # poses that a stage ranks
REGIONS = 10 * DEPTH  # that give them: an instance has several

_FIRST = np.arange(len(scoring.WEIGHTS))
WEIGHTINGS = {
    "full ridgelet rescoring of fitted poses": scoring.WEIGHTS * (_FIRST < 4),
    "and size functions": scoring.WEIGHTS * (_FIRST < 5),
    "and missing and extra ink, by IN weights": scoring.WEIGHTS,
    "the same seven, by their mean": np.ones(len(scoring.WEIGHTS)),
}


def stages(index: Index, example: Example) -> Iterator[tuple[str, list[Hit]]]:
    """Each stage's name and ranking."""
    snapshot, framed = index.snapshot(), frame(dissect(example))
    table, probes = snapshot.table("regions"), find_probes(framed)
    numbers, rows, coarse = table.within(probes.codes[0], hunt.RADIUS**2)
    yield "the coarse level alone", unfitted(snapshot, framed, probes, numbers, rows, coarse)
    fine = coarse + sum(
        weight * ((table.codes(n, rows) - probes.codes[n][numbers].astype(np.float32)) ** 2).sum(1)
        for n, (weight, _) in enumerate(candidates.FINER, 1)
    )
    yield "and the finer indexes", unfitted(snapshot, framed, probes, numbers, rows, fine)
    hits = index.search(example, top=DEPTH).hits
    costs = -np.log2(np.clip([list(hit.measures.values()) for hit in hits], 1e-4, 1))
    for name, weights in WEIGHTINGS.items():
        yield name, [hits[n] for n in np.argsort(costs @ weights, kind="stable")]


def unfitted(
    snapshot: Snapshot, framed: Framed, probes: Probes, numbers: Ints, rows: Ints, distances: Floats
) -> list[Hit]:
    """The nearest pairs of a probe and a region as hits, one at each spot."""
    table, nearest = snapshot.table("regions"), np.argsort(distances, kind="stable")[:REGIONS]
    regions = placements(table.records(rows[nearest]))
    places = probes.places[probes.starts[numbers[nearest]]]
    placed = np.array([first_pose(*pair) for pair in zip(regions, places, strict=True)])
    posed = placed[:, poses.MIRROR] != 0
    placed, sheets = placed[posed], table.sheets(rows[nearest])[posed]
    bodies = rivals.footprints(placed, framed.layout.half / framed.layout.zoom)
    order = np.arange(len(placed))
    boxes, hits = Assessor(framed, 1, Filters()).boxes(placed), []
    for n in np.flatnonzero(rivals.winners(sheets, bodies, -1.0 * order) == order)[:DEPTH]:
        sheet = snapshot.sheet(sheets[n])
        x0, y0, x1, y1 = boxes[n] * np.tile(np.divide(sheet.size, sheet.pixels), 2)
        hits.append(
            Hit(sheet.path, sheet.page, (x0, y0, x1, y1), sheet.size, 0, 1, False, 0, "", {})
        )
    return hits


def first_pose(region: Floats, place: Floats) -> Doubles:
    """The first pose that the phases propose, or zeros if there is none."""
    pose, (angles, curve) = np.zeros(poses.COLUMNS), np.empty((2, poses.TURNS))
    for mirror in (1.0, -1.0):
        if poses.propose_angles(region, place, mirror, angles, curve):
            poses.place_pose(region, place, angles[0], mirror, pose)
            break
    return pose


def average_precision(hits: list[Hit], wanted: list[Placement]) -> float:
    """A second hit on one instance is wrong."""
    left, total = list(wanted), 0.0
    for rank, hit in enumerate(hits, 1):
        if found := next((each for each in left if is_on(hit, [each])), None):
            left.remove(found)
            total += (len(wanted) - len(left)) / rank
    return total / len(wanted)


def main() -> None:
    """Search for each symbol by a crop of one instance, and print a table in Markdown."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="the weights were fitted on seed 0")
    figures: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder, Index(Path(folder, "index")) as index:
        drawn = draw_archive(Path(folder, "sheets"), SHEETS, SCANS, parser.parse_args().seed)
        index.add(Path(folder, "sheets"))
        for name in NAMES:
            if own := [each for each in drawn if each.name == name]:
                for stage, hits in stages(index, Example.load(own[0].crop())):
                    figures.setdefault(stage, []).append(average_precision(hits, own))
    print("| Stage | mAP |\n| --- | --- |")
    for stage, each in figures.items():
        print(f"| {stage} | {np.mean(each):.3f} |")


if __name__ == "__main__":
    main()
