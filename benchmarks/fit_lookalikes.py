"""Fit the default weights of `similar` by the IN rule, on shapes that this script draws.

    python benchmarks/fit_lookalikes.py           # print them
    python benchmarks/fit_lookalikes.py --write   # and make them the package's defaults

Each shape is drawn twice, the second time worn or in another attitude. The right pairs are the two
drawings of one shape. The wrong ones pair that copy with the other shapes that come closest to it.
"""

import argparse
import json
from dataclasses import astuple

import cv2
import numpy as np
from numpy.random import Generator

from ridgefind.engine.arrays import Flags, Floats, Ink
from ridgefind.engine.fusion.weights import RANKING_FLOOR, in_weights
from ridgefind.engine.wholes.compare import (
    KINDS,
    PARTS,
    UNBENT,
    WEIGHTS_FILE,
    Comparison,
    Weights,
    logarithms,
    unbend,
)
from ridgefind.engine.wholes.damage import NOISES, distort, kanungo, pose
from ridgefind.engine.wholes.describe import describe_wholes
from ridgefind.engine.wholes.frame import cleaned, framed
from ridgefind.engine.wholes.similar import FINALISTS, SHORTLIST

SIDE = 280  # of a drawn shape, in pixels
MOST_BEND = 0.04  # of the image's size: a careless hand
LEAST_GAP = 0.1  # between a classifier's two means, so that a useless part stays finite


def line_symbol(rng: Generator) -> Ink:
    """Often a box or a ring with leads, and a few marks on a grid, as in a CAD library."""
    ink, middle = np.zeros((SIDE, SIDE), np.uint8), np.full(2, SIDE // 2)
    half = np.array([100, rng.choice([30, 50, 70, 100])])
    body = rng.integers(4)
    if body < 2:
        cv2.rectangle(ink, middle - half, middle + half, 1, 3)
    elif body == 2:
        cv2.circle(ink, middle, int(half[1]), 1, 3)
    for _ in range(rng.integers(3, 8)):
        start, end = middle + half * rng.integers(-5, 6, (2, 2)) // 4
        mark, size, pen = rng.integers(6), int(rng.integers(6, 22)), rng.choice([3, 3, 3, -1])
        if mark < 3:
            end[mark:][:1] = start[mark:][:1]  # upright, level, or at any slope
            cv2.line(ink, start, end, 1, 3)
        elif mark == 3:
            cv2.circle(ink, start, size, 1, int(pen))
        else:
            cv2.rectangle(ink, start - size, start + size // (mark - 3), 1, int(pen))
    return ink


def line_pair(rng: Generator) -> tuple[Ink, Ink]:
    """A line symbol, and a copy that is bent or has been through a bad copier."""
    symbol = line_symbol(rng)
    copy = pose(symbol, rng.uniform(0, 360), rng.uniform(0.7, 1.3))
    if rng.random() < 0.4:
        return symbol, distort(copy, rng, rng.uniform(0, MOST_BEND))
    worn = kanungo(copy, rng, NOISES[rng.integers(len(NOISES))])
    return symbol, worn if cleaned(worn).sum() > copy.sum() / 4 else copy


def silhouette_pair(rng: Generator) -> tuple[Ink, Ink]:
    """A body with limbs, twice: they swing and stretch, and a crack may run into it."""
    axes, count = rng.uniform((50, 20), (80, 60)), rng.integers(2, 7)
    limbs = rng.uniform((0, -0.6, 15, 8), (2 * np.pi, 0.6, 55, 36), (count, 4))
    pair = []
    for _ in range(2):
        ink, middle = np.zeros((SIDE, SIDE), np.uint8), np.full(2, SIDE // 2)
        half = axes * rng.uniform(0.85, 1.15, 2)
        cv2.ellipse(ink, middle, half.astype(int), 0, 0, 360, 1, -1)
        for place, lean, length, width in limbs:
            root = middle + half * (np.cos(place), np.sin(place))
            heading = place + lean + rng.normal(0, 0.25)
            reach = length * rng.uniform(0.8, 1.2) * np.array([np.cos(heading), np.sin(heading)])
            cv2.line(ink, root.astype(int), (root + reach).astype(int), 1, int(width))
        if rng.random() < 0.15:
            cv2.line(ink, middle, (int(rng.integers(SIDE)), 0), 0, 5)
        pair.append(pose(distort(ink, rng, rng.uniform(0, MOST_BEND)), rng.uniform(0, 360)))
    return pair[0], pair[1]


def samples(pairs: list[tuple[Ink, Ink]], rivals: int, bend: bool) -> tuple[Floats, Flags]:
    """The logarithms of the distances in right and in wrong pairs, and which are right."""
    originals, copies = (
        describe_wholes([framed(cleaned(ink)) for ink in side]).records
        for side in zip(*pairs, strict=True)
    )
    logs, right = [], []
    for number, copy in enumerate(copies):
        comparison = Comparison.of(copy, originals, upright=False)
        comparison.trace_outlines()
        rigid = np.delete(logarithms(comparison.distances), UNBENT, axis=1)
        order = np.argsort((rigid / rigid.std(axis=0)).sum(axis=1))
        comparison.keep(np.append(number, order[order != number][:rivals]))
        if bend:
            unbend([(comparison, np.arange(len(comparison.places)))])
        logs.append(logarithms(comparison.distances))
        right.append(comparison.places == number)
    return np.concatenate(logs), np.concatenate(right)


def fit(kind: str, shapes: int, seed: int) -> Weights:
    """The classifiers and their weights, for one kind of shape.

    A line drawing competes with the other finalists. A silhouette is never unbent, since its
    outlines already stretch, and competes with the whole shortlist.
    """
    rng, lines = np.random.default_rng(seed), kind == "lines"
    pairs = [(line_pair if lines else silhouette_pair)(rng) for _ in range(shapes)]
    logs, right = samples(pairs, FINALISTS if lines else SHORTLIST, bend=lines)
    alike = logs[right].mean(axis=0)
    unlike = np.maximum(logs[~right].mean(axis=0), alike + LEAST_GAP)
    unweighted = Weights(alike, unlike, np.ones(len(PARTS), np.float32))
    outputs = unweighted.outputs(logs)
    outputs[:, UNBENT] *= lines
    weights = in_weights(outputs, right, floor=RANKING_FLOOR, balanced=True)
    return Weights(alike, unlike, weights.astype(np.float32))


def main() -> None:
    """Fit, print and perhaps store the weights."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shapes", type=int, default=600, help="how many of each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--write", action="store_true", help=f"overwrite {WEIGHTS_FILE.name}")
    options = parser.parse_args()
    stored = {}
    for kind in KINDS:
        rows = np.array(astuple(fit(kind, options.shapes, options.seed)), float).T.round(3).tolist()
        stored[kind] = dict(zip(PARTS, rows, strict=True))
        print(f"{kind:18}  alike unlike weight")
        for part, row in stored[kind].items():
            print(f"  {part:16}", *(f"{number:6.3f}" for number in row))
    if options.write:
        WEIGHTS_FILE.write_text(json.dumps(stored, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
