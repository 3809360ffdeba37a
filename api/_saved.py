"""Saved queries: one JSON file each, in the index's folder, with the examples' ink inside."""

import base64
import json
import logging
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ridgefind.engine.arrays import Box
from ridgefind.engine.errors import ExampleError, OptionError, StoreError
from ridgefind.engine.example import Example
from ridgefind.engine.files import write_whole
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.hit import Hit
from ridgefind.engine.search.ranking import Ranking
from ridgefind.searcher import Searcher

_FORMAT = 1
_NAME = re.compile(r"\w[\w .+-]{0,59}")
_SAME_SPOT = 0.25  # how far a box's sides may move between searches, as a share of its size


@dataclass(frozen=True)
class Query:
    """What to search for, and the name that the symbol goes by in exports."""

    name: str
    example: Example
    like: tuple[Example, ...] = ()
    unlike: tuple[Example, ...] = ()
    filters: Filters = field(default_factory=Filters)


class Mark(NamedTuple):
    """A verdict on a spot, with a checksum of the ink that was there."""

    path: str  # from the index's folder, so that the two can move together
    page: int
    box: Box
    checksum: int | None
    right: bool


def names(index: Searcher) -> list[str]:
    """The names in use."""
    return sorted(path.stem for path in index.folders[0].glob("queries/*.json"))


def place(index: Searcher, name: str) -> Path:
    """The file for a name."""
    if not _NAME.fullmatch(name):
        raise OptionError("a query's name is up to 60 letters, digits, spaces, dots and dashes")
    return index.folders[0] / "queries" / f"{name}.json"


def write(
    index: Searcher, query: Query, marks: Mapping[Hit, bool], threshold: float | None
) -> None:
    """Save a query under its name."""
    pages = query.filters.pages
    record = {
        "format": _FORMAT,
        "example": _packed(query.example),
        "like": list(map(_packed, query.like)),
        "unlike": list(map(_packed, query.unlike)),
        "filters": asdict(query.filters) | {"pages": None if pages is None else sorted(pages)},
        "threshold": threshold,
        "marks": [
            Mark(_relative(index, hit.path), hit.page, hit.box, _checksum(index, *hit.spot), right)
            for hit, right in marks.items()
        ],
    }
    write_whole(place(index, query.name), json.dumps(record).encode())


def read(index: Searcher, name: str) -> tuple[Query, list[Mark], float | None]:
    """A saved query, with its marks and its threshold."""
    path = place(index, name)
    if not path.is_file():
        known = ", ".join(names(index)) or "none"
        raise OptionError(f"no query is saved as {name} (saved queries: {known})")
    try:
        record = json.loads(path.read_bytes())
        if record["format"] != _FORMAT:
            raise StoreError(f"{path} was saved by a newer ridgefind; upgrade to open it")
        like, unlike = (tuple(map(_unpacked, record[key])) for key in ("like", "unlike"))
        filters = Filters(**record["filters"])
        query = Query(name, _unpacked(record["example"]), like, unlike, filters)
        return query, [Mark(*mark) for mark in record["marks"]], record["threshold"]
    except (ValueError, KeyError, TypeError, zlib.error) as error:
        raise StoreError(f"{path} is damaged; remove it, and save the query again") from error


def place_marks(index: Searcher, marks: list[Mark], ranking: Ranking) -> dict[Hit, bool]:
    """Give each mark to the candidate that is now at its spot, if the ink there is the same."""
    by_sheet = defaultdict(list)
    for hit in ranking.candidates:
        by_sheet[hit.path, hit.page].append(hit)
    by_name = {(_relative(index, path), page): hits for (path, page), hits in by_sheet.items()}
    placed = {}
    for mark in marks:
        nearby = by_name.get((mark.path, mark.page), [])
        shifts = [_shift(mark.box, hit.box) for hit in nearby]
        if nearby and min(shifts) <= _SAME_SPOT:
            hit = nearby[shifts.index(min(shifts))]
            if _checksum(index, hit.path, hit.page, mark.box) == mark.checksum:
                placed[hit] = mark.right
    if lapsed := len(marks) - len(placed):
        message = "%d of the %d marks no longer apply: their drawings have changed or moved"
        logging.getLogger("ridgefind").warning(message, lapsed, len(marks))
    return placed


def _shift(old: Box, new: Box) -> float:
    size = max(old[2] - old[0], old[3] - old[1])
    return max(abs(before - after) for before, after in zip(old, new, strict=True)) / size


def _relative(index: Searcher, path: str) -> str:
    folder = index.folders[0]
    return os.path.relpath(path, folder) if Path(path).drive == folder.drive else path


def _checksum(index: Searcher, path: str, page: int, box: Box) -> int | None:
    try:
        return zlib.crc32(index.example(path, page, box).ink.tobytes())
    except ExampleError:
        return None


def _packed(example: Example) -> dict[str, Any]:
    pixels = example.ink if example.shade is None else example.ink | example.shade << 1
    data = base64.b64encode(zlib.compress(pixels.tobytes())).decode()
    return {"dpi": example.dpi, "shape": pixels.shape, "pixels": data}


def _unpacked(record: Mapping[str, Any]) -> Example:
    data = zlib.decompress(base64.b64decode(record["pixels"]))
    pixels = np.frombuffer(data, np.uint8).reshape(record["shape"])
    shade, ink = np.divmod(pixels, 2)
    return Example(ink, dpi=record["dpi"], shade=shade if shade.any() else None)
