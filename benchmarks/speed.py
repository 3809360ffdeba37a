"""Time every command, its Python call and the web API, on a small and a large input.

    python benchmarks/speed.py                                  # on generated sheets
    python benchmarks/speed.py drawings/ --example valve.png    # on your own

The small input is a tenth of the large one. Everything runs once untimed, so that compiling is not
counted, and each figure is the best of a few runs. Use an idle machine, and the `web` extra. The
tables, in Markdown, go to standard output. Your drawings are only read.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image
from speed_drivers import command
from speed_jobs import Call, Input, Job, clear, fixed_jobs, image_jobs, search_jobs, upkeep_jobs
from speed_peers import rendering_seconds, sweep_seconds

from ridgefind import Example, Index
from ridgefind.demo import NAMES, draw_archive, draw_model
from ridgefind.session import example_files

GROWTH = 10  # from the small input to the large one
COPIES = 4  # of each class's symbol
MOST_RUNS = 20
PATIENCE = 0.7  # seconds after which a job is not run again: steadier figures against a longer wait
IMPORTS = [sys.executable, "-c", "import numpy, cv2, faiss, numba"]


@dataclass
class Timing:
    """A job's seconds as a command, in Python and on the web, and those of a template sweep."""

    job: str
    size: str
    seconds: list[float | None]
    sweep: float | None = None


def least_seconds(
    call: Call,
    prepare: Call = lambda: None,
    patience: float = PATIENCE,
    clock: Callable[[], float] = time.perf_counter,
) -> float:
    """The best of as many runs as patience allows, and of one at least."""
    runs, deadline = [], time.perf_counter() + patience
    while not runs or (len(runs) < MOST_RUNS and time.perf_counter() < deadline):
        prepare()
        start = clock()
        call()
        runs.append(clock() - start)
    return min(runs)


def children_seconds() -> float:
    """The processor time of the commands that have ended, with their workers'."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(job: Job, size: str) -> Timing:
    print(f"{job.name}: {size}", file=sys.stderr)
    calls = (job.command, job.python, job.web)
    seconds = [call and least_seconds(call, job.prepare) for call in calls]
    return Timing(job.name, size, seconds)


def warm_up(given: Input) -> None:
    """Make each Python call once, which compiles what the commands need too."""
    for job in chain(upkeep_jobs(given), search_jobs(given), image_jobs(given)):
        if job.python:
            job.prepare()
            job.python()


def timings(given: Input) -> Iterator[Timing]:
    with Index(given.index) as index:
        index.add(given.drawings)
        sheets, sweep = len(index.sheets()), sweep_seconds(index, Example.load(given.example))
    for job in chain(upkeep_jobs(given), search_jobs(given)):
        timing = timed(job, f"{sheets} sheets")
        timing.sweep = sweep if job.beside_sweep else None
        yield timing
    images = len(drawings_below(given.labelled))
    for job in image_jobs(given):
        yield timed(job, f"{images} images")


def ratios(small: Input, large: Input) -> Iterator[tuple[str, str]]:
    """The figures that compare one thing with another, on the large input."""
    spare, patience = large.scratch / "spare", 3 * PATIENCE

    def indexing(drawings: list[Path], cores: int, clock: Callable[[], float]) -> float:
        words = "index", *drawings, "--index", spare, "--workers", cores
        call = partial(command, *words, cores=cores)
        return least_seconds(call, partial(clear, spare), patience, clock)

    def searching(given: Input, top: int | None) -> tuple[float, int]:
        with Index(given.index) as index:
            call = partial(index.search, given.example, top=top)
            return least_seconds(lambda: call().hits), len(call().hits)

    if pdfs := [path for path in large.drawings if path.suffix.lower() == ".pdf"]:
        ours, theirs = indexing(pdfs, 2, children_seconds), rendering_seconds(pdfs)
        yield "Indexing the PDFs against PDFium's rendering, in processor time", over(ours, theirs)
    one, two = (indexing(large.drawings, cores, time.perf_counter) for cores in (1, 2))
    yield "Indexing on one core against two", over(one, two)
    info = Index(large.index).info()
    yield "The index's size", f"{info.bytes / info.sheets / 1e6:.2f} MB a sheet"
    words = "search", large.example, "--index", large.index, "--top", 20, "--json"
    cold = least_seconds(partial(command, *words), patience=patience)
    imports = least_seconds(partial(subprocess.run, IMPORTS, check=True), patience=patience)
    yield "A cold top 20 against importing numpy, cv2, faiss and numba", over(cold, imports)
    for name, top in (("The top 20", 20), ("Every hit", None)):
        (slow, many), (fast, few) = searching(large, top), searching(small, top)
        hits = "" if top else f", for {many} hits and {few}"
        yield f"{name}, on the large input against the small", over(slow, fast) + hits


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.2f} s"


def over(first: float, second: float) -> str:
    return f"{duration(first)} / {duration(second)} = {first / second:.2f}"


def row(timing: Timing) -> list[str]:
    sweep = timing.sweep
    gains = [f"{sweep / each:.1f}" if sweep and each else "" for each in timing.seconds[:2]]
    return [timing.job, timing.size, *map(duration, [*timing.seconds, sweep]), *gains]


def print_table(heads: list[str], rows: Iterable[Iterable[str]]) -> None:
    for cells in (heads, ["---"] * len(heads), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def drawings_below(folder: Path) -> list[Path]:
    folders = [folder, *(path for path in folder.rglob("*") if path.is_dir())]
    return sorted(path for each in folders for path in example_files(each) if path.is_file())


def draw_classes(folder: Path, names: Iterable[str], seed: int) -> Path:
    random = np.random.default_rng(seed)
    for name in names:
        (folder / name).mkdir(parents=True)
        for copy in range(COPIES):
            Image.fromarray(draw_model(name, random)).save(folder / name / f"{copy}.png")
    return folder


def inputs(options: argparse.Namespace, scratch: Path) -> tuple[Input, Input]:
    """The small and the large. The images for look-alikes and recognition are always generated."""
    if not (folder := options.folder):
        draw_archive(folder := scratch / "sheets", options.sheets, scans=0, seed=options.seed)
    if not (example := options.example):
        Image.fromarray(draw_model("lamp")).save(example := scratch / "lamp.png")
    if not (drawings := drawings_below(folder)):
        raise SystemExit(f"there are no drawings in {folder}")
    small, large = (
        Input(
            drawings[::step],
            example,
            draw_classes(
                place / "labelled", NAMES[: max(options.classes // step, 3)], options.seed
            ),
            place,
        )
        for step, place in ((GROWTH, scratch / "small"), (1, scratch / "large"))
    )
    return small, large


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path, help="your drawings")
    parser.add_argument("--example", type=Path, help="a picture of a symbol that is in them")
    parser.add_argument("--sheets", type=int, default=90, help="how many to generate")
    parser.add_argument("--classes", type=int, default=30, help=f"of images, up to {len(NAMES)}")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.folder and not options.example:
        parser.error("your own drawings need an --example")
    with tempfile.TemporaryDirectory() as name:
        small, large = inputs(options, scratch := Path(name).resolve())
        warm_up(small)
        rows = [timed(job, "") for job in fixed_jobs(scratch)]
        rows += chain(*zip(list(timings(small)), list(timings(large)), strict=True))
        compared = list(ratios(small, large))
    heads = ["Job", "Input", "Command", "Python", "Web API", "Template sweep"]
    print_table([*heads, "Sweep / command", "Sweep / Python"], map(row, rows))
    print_table(["Ratio", "Measured"], compared)


if __name__ == "__main__":
    main()
