"""Generated scenes on disk, with an index of them, for `fit_search.py` and `stages.py`."""

import pickle
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from ridgefind import Example, ExampleError, Index
from ridgefind.engine.arrays import Bytes, Doubles, Flags, Floats, Ink, Ints
from ridgefind.engine.cores import core_count
from ridgefind.engine.search import examine, scoring
from ridgefind.engine.store.snapshot import Snapshot
from ridgefind.engine.synthetic.scenes import CATALOGUE, Copy, random_scene

QUERIES = 12  # of one scene
CATALOGUE_SEEDS = range(100_000, 200_000)


class Query(NamedTuple):
    """An example, which of its pixels are the symbol, and every copy in its scene."""

    picture: Bytes
    own: Ink
    copy: Copy
    copies: list[Copy]
    kind: str
    paths: list[Path]


def pool() -> ProcessPoolExecutor:
    """A process for each core."""
    return ProcessPoolExecutor(core_count(), get_context("spawn"))


def prepare(folder: Path, seeds: Sequence[int]) -> None:
    """Draw and index the scenes that the folder lacks."""
    (folder / "sheets").mkdir(parents=True, exist_ok=True)
    with pool() as workers:
        list(workers.map(partial(_write_scene, folder), seeds))
    Index(folder / "index").add(folder / "sheets")


def queries(folder: Path, seed: int) -> Iterator[Query]:
    """The queries of one prepared scene."""
    return map(Query._make, pickle.loads((folder / f"{seed}.pickle").read_bytes()))


def _write_scene(folder: Path, seed: int) -> None:
    if (folder / f"{seed}.pickle").exists():
        return
    kind = CATALOGUE if seed in CATALOGUE_SEEDS else None
    scene, random = random_scene(seed, kind), np.random.default_rng([seed, 1])
    paths = [folder / "sheets" / f"{seed}-{n}.png" for n in range(len(scene.sheets))]
    for path, picture in zip(paths, scene.sheets, strict=True):
        Image.fromarray(picture).save(path, compress_level=1, dpi=(300, 300))
    labels = np.array([copy.label for copy in scene.copies], int)
    copies, found = [copy._replace(strokes=[]) for copy in scene.copies], []
    for label in random.permutation(np.flatnonzero(np.bincount(labels) > 1))[:QUERIES]:
        n = random.choice(np.flatnonzero(labels == label))
        found.append(
            (*scene.example(scene.copies[n], random), copies[n], copies, scene.kind, paths)
        )
    (folder / f"{seed}.pickle").write_bytes(pickle.dumps(found))


class Trial(NamedTuple):
    """One query's poses, with their evidence and their truth."""

    kind: str
    wanted: int  # how many copies there are
    sheets: Ints
    bodies: Doubles
    looks: Floats
    evidence: dict[str, Floats]
    copies: Ints  # the copy that each pose lies on, or −1
    right: Flags
    weights: Doubles  # 0 where a pose is neither right nor wrong


@cache
def snapshot_of(folder: Path) -> Snapshot:
    """The index of a folder's scenes."""
    return Index(folder / "index").snapshot()


def trials(folder: Path, seed: int) -> Iterator[Trial]:
    """Search a scene with each of its examples."""
    snapshot = snapshot_of(folder)
    for query in queries(folder, seed):
        try:
            prepared = examine.Query.of(Example.load(query.picture))
        except ExampleError:
            continue
        stored = [sheet for path in query.paths if (sheet := snapshot.find(path, 1))]
        ids, poses, evidence, looks = examine.examine(
            snapshot, prepared, [each.id for each in stored]
        )
        sheets, template = (ids != stored[0].id).astype(int), prepared.template
        zooms = np.array([each.size[0] / each.pixels[0] for each in stored])[sheets, None]
        evidence = scoring.with_totals(evidence, template.facts)
        truth = judge(
            query, sheets, zooms * examine.boxes_of(template, poses), evidence["bent 2.0"]
        )
        wanted = sum(copy.label == query.copy.label for copy in query.copies)
        bodies = examine.bodies_of(template, poses)
        yield Trial(query.kind, wanted, sheets, bodies, looks.astype(np.float16), evidence, *truth)


def judge(query: Query, sheets: Ints, boxes: Doubles, flaws: Floats) -> tuple[Ints, Flags, Doubles]:
    """The copy under each box, whether that is the wanted symbol, and how much the verdict counts.

    Of several poses on one copy, only those with the fewest flaws count. A part of a larger symbol,
    and a near twin in a hand's drawing, are wrong only in part. A plotted twin counts more, and so
    does a sheet without the symbol, since archives hold more of those than scenes do.
    """
    labels, families, places = (np.array([copy[n] for copy in query.copies]) for n in range(3))
    drawn, found = _padded(np.array([copy.box for copy in query.copies])), _padded(boxes)[:, None]
    corners = np.maximum(found[..., :2], drawn[:, :2]), np.minimum(found[..., 2:], drawn[:, 2:])
    shared = _area(np.dstack(corners)) * (sheets[:, None] == places)
    overlaps = shared / (_area(found) + _area(drawn) - shared)
    under, overlap = overlaps.argmax(axis=1), overlaps.max(axis=1)
    same = labels[under] == query.copy.label
    right, weights, fewest = same & (overlap > 0.42), np.ones(len(boxes)), np.ones(len(drawn))
    np.minimum.at(fewest, under[right], flaws[right])
    weights[np.where(right, flaws > fewest[under] + 0.01, same & (overlap > 0.3))] = 0
    within = (shared > 0.9 * _area(found)) & (_area(drawn) > 2 * _area(found))
    twin = ~same & (overlap > 0.3) & (families[under] == query.copy.family)
    part = (within & (families != query.copy.family)).any(axis=1)
    by_hand, absent = query.kind in ("drafted", "freehand"), ~np.isin(sheets, sheets[right])
    wrong = np.where(twin, 0.4 if by_hand else 2, np.where(part, 0.3, 1)) * np.where(absent, 1.5, 1)
    return np.where(right, under, -1), right, weights * np.where(right, 1, wrong)


def _padded(boxes: Doubles) -> Doubles:
    longer = (boxes[:, 2:] - boxes[:, :2]).max(axis=1, keepdims=True)
    return boxes + 0.1 * longer * np.array([-1, -1, 1, 1])


def _area(boxes: Doubles) -> Doubles:
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1)
