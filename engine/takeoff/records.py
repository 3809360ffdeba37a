"""A take-off as JSON, with its examples inside. Format 1 is a saved query: one symbol, no areas."""

import base64
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.example import Example
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.store.paths import absolute_path, shown_path, stored_path
from ridgefind.engine.takeoff.plan import Area, Counted, Mark, NamedSymbol, Plan, Revision, Sheet

FORMAT = 2
_FORMAT_1_SCALES = (1 / 8, 8.0)  # what it saved when the user had set no limit

Record = dict[str, Any]

_packings: WeakKeyDictionary[Example, Record] = WeakKeyDictionary()


@dataclass(frozen=True)
class Work:
    """All that is saved: the plan, and what it last counted on each sheet."""

    plan: Plan = field(default_factory=Plan)
    counted: Mapping[Sheet, tuple[Counted, ...]] = field(default_factory=dict)


def to_record(work: Work, folder: Path) -> Record:
    """Plain values. Sheets are listed once, with paths from the index's folder, and numbered."""
    plan, numbers = work.plan, dict[Sheet, int]()

    def number(sheet: Sheet) -> int:
        return numbers.setdefault(sheet, len(numbers))

    pages = plan.filters.pages
    record = {
        "format": FORMAT,
        "filters": asdict(plan.filters) | {"pages": None if pages is None else sorted(pages)},
        "symbols": [
            vars(symbol)
            | {
                "example": packed(symbol.example),
                "like": list(map(packed, symbol.like)),
                "unlike": list(map(packed, symbol.unlike)),
                "marks": [(number(sheet), *rest) for sheet, *rest in symbol.marks],
            }
            for symbol in plan.symbols
        ],
        "areas": [(name, number(sheet), *rest) for name, sheet, *rest in plan.areas],
        "revisions": [(number(old), number(new), *rest) for old, new, *rest in plan.revisions],
        "counted": [(number(sheet), hits) for sheet, hits in work.counted.items()],
    }
    return record | {
        "sheets": [(stored_path(Path(path).absolute(), folder), *rest) for path, *rest in numbers]
    }


def from_record(record: Record, name: str, folder: Path) -> Work:
    """Undo `to_record`, or read a saved query as a take-off of one symbol."""
    filters = Filters(**{key: _frozen(value) for key, value in record["filters"].items()})
    if record["format"] == 1:
        if filters.scale == _FORMAT_1_SCALES:
            filters = replace(filters, scale=None)
        marks = tuple(
            Mark(Sheet(_located(path, folder), page, ""), _frozen(box), right, "format 1", checksum)
            for path, page, box, checksum, right in record["marks"]
        )
        symbol = NamedSymbol(name, **_examples(record), threshold=record["threshold"], marks=marks)
        return Work(Plan((symbol,), filters=filters))

    sheets = [
        Sheet(_located(path, folder), page, digest) for path, page, digest in record["sheets"]
    ]
    symbols = []
    for each in record["symbols"]:
        marks = tuple(Mark(sheets[n], *rest) for n, *rest in _frozen(each["marks"]))
        symbols.append(NamedSymbol(**each | _examples(each) | {"marks": marks}))
    areas = tuple(Area(title, sheets[n], *rest) for title, n, *rest in _frozen(record["areas"]))
    revisions = tuple(
        Revision(sheets[old], sheets[new], keys, tuple(Counted(*each) for each in before), redrawn)
        for old, new, keys, before, redrawn in _frozen(record["revisions"])
    )
    counted = {
        sheets[n]: tuple(Counted(*each) for each in hits) for n, hits in _frozen(record["counted"])
    }
    return Work(Plan(tuple(symbols), areas, filters, revisions), counted)


def packed(example: Example) -> Record:
    """An example as plain values, which are equal for equal examples."""
    if example not in _packings:
        pixels = example.ink if example.shade is None else example.ink | example.shade << 1
        _packings[example] = {
            "dpi": example.dpi,
            "shape": pixels.shape,
            "pixels": _encoded(pixels.astype(np.uint8)),
            "pens": None if example.pens is None else _encoded(example.pens),
        }
    return _packings[example]


def _unpacked(record: Record) -> Example:
    shade, ink = np.divmod(_decoded(record["pixels"], record["shape"]), 2)
    pens = _decoded(record["pens"], record["shape"]) if record.get("pens") else None
    return Example(ink, dpi=record["dpi"], shade=shade if shade.any() else None, pens=pens)


def _encoded(pixels: Bytes) -> str:
    return base64.b64encode(zlib.compress(pixels.tobytes())).decode()


def _decoded(text: str, shape: list[int]) -> Bytes:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8).reshape(shape).copy()


def _examples(record: Record) -> Record:
    lessons = {key: tuple(map(_unpacked, record[key])) for key in ("like", "unlike")}
    return {"example": _unpacked(record["example"]), **lessons}


def _frozen(value: Any) -> Any:
    """JSON's lists as tuples, at any depth."""
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _located(stored: str, folder: Path) -> str:
    return shown_path(absolute_path(stored, folder))
