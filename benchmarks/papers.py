"""Run the papers' experiments on other images, and set the results beside the printed ones.

    python benchmarks/papers.py SYMBOLS SIGNATURES                  # print the tables
    python benchmarks/papers.py SYMBOLS SIGNATURES docs/papers.md   # and put them in the page

SYMBOLS holds one image a symbol, and SIGNATURES one subfolder a writer, with eight or more images.
"""

import argparse
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product, zip_longest
from pathlib import Path

import numpy as np
import papers_published as published

from ridgefind.engine.arrays import Doubles, Floats, Ink, Ints
from ridgefind.engine.papers.gallery import Gallery
from ridgefind.engine.wholes.damage import DAMAGE_TESTS, DISTORTIONS, NOISES, Damage, resized
from ridgefind.engine.wholes.labelled import labelled_files, read_classes, split
from ridgefind.fusion import Fusion, Method, cr_vote

Table = tuple[str, str]  # its name in the page, and its Markdown

MODELS, COPIES = 50, 5  # the thesis's largest tests: 250 images of 50 symbols
WRITERS, MONOGRAMS = 22, 4
SPLITS = 10  # random splits of the signatures: more steady the figures, and take longer
STAGES = (1, 2, 3)

THESIS = Method(("smoothed", "art", "smoothed-matrices"), poses="turned")
LEVELS, ART, MATRICES = slice(0, 4), 4, np.arange(5, len(THESIS.parts))
MATRIX_LEVELS = np.array(THESIS.fusion().levels)[MATRICES]


def markdown(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def beside(
    headings: Sequence[str],
    names: Iterable[str],
    ours: Iterable[Sequence[float]],
    theirs: Iterable[Sequence[float]],
) -> str:
    """A table with the printed figure in brackets after each of ours."""
    rows = [
        [name, *(f"**{100 * a:.1f}** ({b:.4g})" for a, b in zip(own, other, strict=True))]
        for name, own, other in zip(names, ours, theirs, strict=True)
    ]
    return markdown(["", *headings], rows)


class Symbols:
    """Models, the classifiers trained on them, and the recognition rates of spoilt copies."""

    def __init__(self, models: list[Ink], seed: int, side: int | None = None) -> None:
        self.models, self.side, self.rng = models, side, np.random.default_rng(seed)
        self.truth = np.repeat(np.arange(len(models)), COPIES)
        self.gallery = Gallery(THESIS.descriptors, THESIS.poses)
        classes = {str(n): [self.sized(ink)] for n, ink in enumerate(models)}
        self.lessons = self.gallery.add(classes, self.rng)
        self.pyramids: dict[tuple[str, str, int], Fusion] = {}

    def sized(self, ink: Ink) -> Ink:
        return resized(ink, self.side) if self.side else ink

    def distances(self, damage: Damage) -> Floats:
        copies = [self.sized(damage(self.models[n], self.rng)) for n in self.truth]
        return self.gallery.distances(copies)

    def rate(self, scores: Doubles | Floats) -> float:
        return float(np.mean(scores.argmax(axis=1) == self.truth))

    def cr_and_art(self, distances: Floats) -> list[float]:
        votes = cr_vote(-distances[..., LEVELS].astype(np.float64), np.arange(LEVELS.stop))
        return [self.rate(votes), self.rate(-distances[..., ART])]

    def pyramid(self, distances: Floats, rule: str, classifier: str, stage: int) -> float:
        """The rate of Cₛ, which sees the matrices of the levels up to s."""
        used = stage >= MATRIX_LEVELS
        if (key := (rule, classifier, stage)) not in self.pyramids:
            lessons = [(scores[:, MATRICES[used]], right) for scores, right in self.lessons]
            fusion = Fusion(rule, classifier, MATRIX_LEVELS[used].tolist())
            self.pyramids[key] = fusion.fit_classes(self.gallery.classes, lessons)
        return self.rate(self.pyramids[key].fuse(distances[..., MATRICES[used]]))


def levels_tables(models: list[Ink], seed: int) -> Iterator[Table]:
    """Table 5.1: each level alone on posed symbols, at two sizes of image."""
    for side, theirs in published.TABLE_5_1.items():
        symbols, columns, rows = Symbols(models, seed, side), len(theirs[0]), []
        for damage in DAMAGE_TESTS["pose"]:
            distances = symbols.distances(damage)
            alone = [symbols.rate(-distances[..., level]) for level in range(LEVELS.stop)]
            rows.append([*alone, symbols.cr_and_art(distances)[0]][:columns])
        headings = ["level 0", "level 1", "level 2", "level 3", "CR"][:columns]
        names = [damage.name for damage in DAMAGE_TESTS["pose"]]
        yield f"5.1 at {side}", beside(headings, names, rows, theirs)


def pose_table(symbols: Symbols) -> Table:
    """Table 5.5: the pyramidal rules on posed symbols."""
    rotation, scale, both = map(symbols.distances, DAMAGE_TESTS["pose"])
    methods = list(product(("DAB", "CNormal"), ("PIN", "PDN")))
    rows = [
        [
            symbols.pyramid(distances, rule.lower(), classifier.lower(), stage)
            for distances, stage in product((scale, rotation, both), STAGES)
        ]
        for classifier, rule in methods
    ]
    headings = [f"{test} C{n}" for test, n in product(("scale", "rotation", "both"), STAGES)]
    names = [f"{rule}-{classifier}" for classifier, rule in methods]
    return "5.5", beside(headings, names, rows, published.TABLE_5_5)


def noise_tables(symbols: Symbols) -> Iterator[Table]:
    """Tables 5.6 and 5.2: each noise model, at each distortion."""
    names = [f"{n} {noise.name}" for n, noise in enumerate(NOISES, 1)]
    pyramids = list(product(STAGES, ("DAB", "CNormal")))
    untrained = []
    for level, amount in enumerate((0, *DISTORTIONS)):
        tests = [symbols.distances(Damage(noise.name, amount, noise=noise)) for noise in NOISES]
        untrained.append([symbols.cr_and_art(distances) for distances in tests])
        if theirs := published.TABLE_5_6.get(level):
            rows = [
                rates + [symbols.pyramid(test, "pin", kind.lower(), n) for n, kind in pyramids]
                for rates, test in zip(untrained[-1], tests, strict=True)
            ]
            headings = ["CR", "ART", *(f"C{n} {kind}" for n, kind in pyramids)]
            yield f"5.6 at {level}", beside(headings, names, rows, theirs)
    headings = [f"{name} {n}" for n in range(len(untrained)) for name in ("ridgelets", "ART")]
    yield "5.2", beside(headings, names, np.hstack(untrained).tolist(), published.TABLE_5_2)


def placings(writers: dict[str, list[Ink]], seed: int) -> dict[str, Ints]:
    """Where the true writer comes for each test signature: (writers, 4), by each method."""
    rng = np.random.default_rng(seed)
    training, testing = split(writers, MONOGRAMS, MONOGRAMS, rng)
    method = Method(("size-outline", "size-profiles", "smoothed"), poses="upright")
    gallery = Gallery(method.descriptors, method.poses)
    gallery.add(training, rng)
    distances = gallery.distances([ink for own in testing.values() for ink in own])
    outline, profiles, smoothed = (
        distances[..., np.char.startswith(method.parts, name)].mean(axis=-1)
        for name in method.descriptors
    )
    truth = np.repeat(np.arange(len(writers)), MONOGRAMS)[:, None]
    methods = {
        "outline, as in the paper": outline,
        "profiles": profiles,
        "the mean of both, as the paper proposes": outline + profiles,
        "smoothed ridgelets, for comparison": smoothed,
    }
    return {
        name: (apart <= np.take_along_axis(apart, truth, 1)).sum(axis=1).reshape(-1, MONOGRAMS)
        for name, apart in methods.items()
    }


def monogram_tables(writers: dict[str, list[Ink]], seed: int) -> Iterator[Table]:
    """The paper's table 1 for the first split, and the hit ratio over several."""
    splits = [placings(writers, seed + n) for n in range(SPLITS)]
    halves = []
    for names, places in (
        (writers, next(iter(splits[0].values()))),
        (published.MONOGRAMS, np.array([*published.MONOGRAMS.values()])),
    ):
        hits = places == 1
        cells = zip(names, places, hits.sum(axis=1), strict=True)
        rows = [[name, *own, f"{count}/{MONOGRAMS}"] for name, own, count in cells]
        halves.append([*rows, ["all", *[""] * MONOGRAMS, f"**{hits.mean():.0%}**"]])
    columns = [*(f"#{n + 1}" for n in range(MONOGRAMS)), "hits"]
    rows = [a + b for a, b in zip_longest(*halves, fillvalue=[""] * (MONOGRAMS + 2))]
    yield "monograms", markdown(["our writer", *columns, "the paper's", *columns], rows)
    ratios = {name: [np.mean(each[name] == 1) for each in splits] for name in splits[0]}
    rows = [
        [name, *(f"{f(r):.0%}" for f in (np.mean, np.min, np.max))] for name, r in ratios.items()
    ]
    yield "monogram splits", markdown(["", "mean", "worst split", "best split"], rows)


def tables(symbol_folder: Path, signature_folder: Path, seed: int) -> Iterator[Table]:
    files, skipped = labelled_files(symbol_folder), dict[str, str]()
    picks = np.random.default_rng(seed).permutation(list(files))[:MODELS]
    models = [own[0] for own in read_classes({n: files[n][:1] for n in picks}, skipped).values()]
    writers = read_classes(dict([*labelled_files(signature_folder).items()][:WRITERS]), skipped)
    for path, cause in skipped.items():
        raise SystemExit(f"{path}: {cause}")
    if len(models) < 2 or sum(len(own) >= 2 * MONOGRAMS for own in writers.values()) < max(
        len(writers), 2
    ):
        raise SystemExit("Give two or more symbols, and two or more writers of eight images each.")
    yield from levels_tables(models, seed)
    symbols = Symbols(models, seed)
    yield pose_table(symbols)
    yield from noise_tables(symbols)
    yield from monogram_tables(writers, seed)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("symbols", type=Path)
    parser.add_argument("signatures", type=Path)
    parser.add_argument("page", type=Path, nargs="?")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name, table in tables(options.symbols, options.signatures, options.seed):
        marker = f"<!-- table {name} -->\n\n"
        print(marker + table, flush=True)
        if options.page:
            before, after = options.page.read_text("utf-8").split(marker)
            rest = re.sub(r"\A(\|.*\n)*", "", after)
            options.page.write_text(before + marker + table + rest, "utf-8")


if __name__ == "__main__":
    main()
