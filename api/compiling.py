"""Compiling ahead of time, as for a container's image. Otherwise each command compiles its own."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from ridgefind.engine.progress import Progress, unwatched

__all__ = ["compile_all"]

_PALE = 160  # a grey that is ink only as a line, or as the fill that such a line runs into


def compile_all(progress: Progress = unwatched) -> None:
    """Do each kind of work once, on generated pictures. What was compiled before is only loaded."""
    from PIL import Image

    from ridgefind import Example, Index, Library, Model
    from ridgefind.demo import write_demo
    from ridgefind.descriptors import angular_points, size_distance
    from ridgefind.evaluation import evaluate

    with tempfile.TemporaryDirectory() as scratch, Index(Path(scratch, "index")) as index:
        folder = write_demo(Path(scratch, "demo")).folder
        lamp, labelled = folder / "examples" / "lamp.png", folder / "labelled"
        tinted = Example.load(folder / "examples" / "globe-valve.png").picture().clip(_PALE)
        tinted[:2] = 0
        Image.fromarray(tinted).save(folder / "sheets" / "tinted.png")
        points = angular_points([0, 1, 0])
        steps: list[Callable[[], object]] = [
            lambda: index.add(folder, workers=1),
            lambda: index.search(lamp).hits,
            lambda: index.picture(lamp, 1),
            lambda: Library(index).similar(lamp),
            lambda: Library(index).duplicates(),
            lambda: Model.train(labelled).classify(lamp),
            lambda: evaluate(labelled, classifiers=["dab"]),
            lambda: size_distance(points, points),
        ]
        for done, step in enumerate(steps):
            progress(done, len(steps))
            step()
