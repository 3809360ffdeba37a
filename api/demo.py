"""Generated sheets whose contents are known: to play with, to test and to measure."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.demo.archive import DPI, Placement, draw_archive, draw_model, draw_others
from ridgefind.engine.demo.symbols import SYMBOLS
from ridgefind.engine.files import is_vacant

__all__ = ["NAMES", "Demo", "Placement", "draw_archive", "draw_model", "write_demo"]

NAMES = tuple(SYMBOLS)
_EXAMPLES = [
    "capacitor",
    "coil",
    "control-valve",
    "diode",
    "fuse",
    "gate-valve",
    "globe-valve",
    "ground",
    "lamp",
    "pump",
    "resistor",
    "zener",
]
_COPIES = 4  # of each example, in the labelled folder


@dataclass(frozen=True)
class Demo:
    """A folder with `sheets`, `examples` (an image a symbol) and `labelled` (a folder a symbol)."""

    folder: Path
    placements: list[Placement]


def write_demo(folder: Path, seed: int = 0) -> Demo:
    """Write the demo's files. If `folder` holds anything, use `folder-2`, `folder-3` and so on."""
    folder = _vacant(folder)
    placements = draw_archive(folder / "sheets", sheets=8, scans=2, seed=seed)
    placements += draw_others(folder / "sheets", seed)
    random = np.random.default_rng(seed)
    for name in _EXAMPLES:
        _save(draw_model(name), folder / "examples" / f"{name}.png")
        for copy in range(1, _COPIES + 1):
            _save(draw_model(name, random), folder / "labelled" / name / f"{name}-{copy}.png")
    return Demo(folder, placements)


def _vacant(folder: Path) -> Path:
    numbers, place = count(2), folder
    while not is_vacant(place):
        place = folder.resolve().with_name(f"{folder.resolve().name}-{next(numbers)}")
    return place


def _save(picture: Bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path, dpi=(DPI, DPI))
