"""What is timed: each job as a command, as a Python call and as a request to the web API."""

import base64
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from speed_drivers import command, explore, serving

from ridgefind import Example, Index, Library, Model
from ridgefind.evaluation import evaluate
from ridgefind.exports import export, to_png
from ridgefind.session import Query, Session

Call = Callable[[], object]


@dataclass(frozen=True)
class Input:
    """Drawings, an example to find in them, a folder of images a class, and room to work."""

    drawings: list[Path]
    example: Path
    labelled: Path
    scratch: Path

    @property
    def index(self) -> Path:
        return self.scratch / "index"


@dataclass(frozen=True)
class Job:
    """`prepare` runs, untimed, before each timing."""

    name: str
    command: Call | None = None
    python: Call | None = None
    web: Call | None = None
    prepare: Call = lambda: None
    beside_sweep: bool = False


def clear(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def upkeep_jobs(given: Input) -> Iterator[Job]:
    """They leave the index that the other jobs search."""
    drawings, folder, spare = given.drawings, given.index, given.scratch / "spare"

    def job(name: str, words: tuple[object, ...], call: Callable, on: Path, **more: Call) -> Job:
        def python() -> None:
            with Index(on) as index:
                call(index)

        return Job(name, partial(command, *words, "--index", on), python, **more)

    def copy() -> None:
        clear(spare)
        shutil.copytree(folder, spare)

    def copy_less_one() -> None:
        copy()
        Index(spare).remove(drawings[0])

    adding = ("index", *drawings), lambda index: index.add(drawings), folder
    removing = ("remove", drawings[0]), lambda index: index.remove(drawings[0]), spare
    yield job("index", *adding, prepare=partial(clear, folder))
    yield job("index, with nothing changed", *adding)
    yield job("info", ("info",), Index.info, folder)
    yield job("check", ("check",), Index.check, folder)
    yield job("remove one drawing", *removing, prepare=copy)
    yield job("compact after that", ("compact",), Index.compact, spare, prepare=copy_less_one)


def search_jobs(given: Input) -> Iterator[Job]:
    path, example, report = given.example, Example.load(given.example), given.scratch / "hits.html"
    search = partial(command, "search", path, "--index", given.index)
    upload = {"image": base64.b64encode(to_png(example.picture())).decode(), "dpi": example.dpi}
    with Index(given.index) as index, serving(given.index) as api:
        local = Session(index)
        remote = f"/sessions/{api.request('POST', '/sessions', {})['session']}"
        sheet = index.sheets()[0]

        def start_both() -> None:
            local.search(Query("example", example))
            api(f"{remote}/search", **upload)

        def mark() -> object:
            local.mark(local.ranking.candidates[0], right=False)
            return local.ranking.hits

        def start_serving() -> None:
            with serving(given.index):
                pass

        yield Job(
            "search, every hit",
            partial(search, "--all", "--json"),
            lambda: index.search(path).hits,
            lambda: (api(f"{remote}/search", **upload), api(f"{remote}/hits?band=hit")),
            beside_sweep=True,
        )
        yield Job(
            "search, top 20",
            partial(search, "--top", 20, "--json"),
            lambda: index.search(path, top=20).hits,
            beside_sweep=True,
        )
        yield Job(
            "search, and write a report",
            partial(search, "--html", report),
            lambda: export(index, {"example": index.search(path)}, "html", report),
            lambda: (api(f"{remote}/search", **upload), api(f"{remote}/export/html")),
            prepare=partial(report.unlink, missing_ok=True),
        )
        web_mark = partial(api, f"{remote}/mark", hit=0, right=False)
        yield Job("mark a hit, and refit", None, mark, web_mark, prepare=start_both)
        yield Job(
            "picture a sheet",
            None,
            partial(index.picture, sheet.path, sheet.page, longest=1024),
            partial(api, f"/sheets/{api('/sheets')[0]['key']}/picture?longest=1024"),
        )
        yield Job("explore, to its first screen", partial(explore, path, "--index", given.index))
        yield Job("serve, to its first answer", start_serving)


def image_jobs(given: Input) -> Iterator[Job]:
    labelled, folder, model = given.labelled, given.scratch / "library", given.scratch / "model"
    example = given.example
    yield Job(
        "index --whole-only",
        partial(command, "index", labelled, "--whole-only", "--index", folder),
        lambda: Index(folder).add(labelled, whole_only=True),
        prepare=partial(clear, folder),
    )
    library = Library(folder)
    similar = partial(command, "similar", example, "--index", folder)
    yield Job("similar", similar, partial(library.similar, example))
    yield Job("duplicates", partial(command, "duplicates", "--index", folder), library.duplicates)
    train = partial(command, "train", labelled, "--model", model)
    forget = partial(model.unlink, missing_ok=True)
    yield Job("train", train, lambda: Model.train(labelled).save(model), prepare=forget)
    classify = partial(command, "classify", example, "--model", model)
    yield Job("classify", classify, partial(Model.load(model).classify, example))
    yield Job("evaluate", partial(command, "evaluate", labelled), partial(evaluate, labelled))


def fixed_jobs(scratch: Path) -> Iterator[Job]:
    """Those that take no input."""
    yield Job("--help", partial(command, "--help"))
    demo = scratch / "demo"
    yield Job("demo", partial(command, "demo", demo), prepare=partial(clear, demo))
