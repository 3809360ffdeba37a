"""Search by text: the segments' vocabularies name the sheets, and only those are read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ridgefind.engine.arrays import Box, Doubles, Flags, Ints
from ridgefind.engine.store.labels import Labels, plain
from ridgefind.engine.store.snapshot import Snapshot, StoredSheet
from ridgefind.engine.store.vocabulary import Vocabulary
from ridgefind.engine.text.globs import TextGlob
from ridgefind.engine.text.stacks import stacked

_BOX_DIGITS = 6  # significant in the page's size, whatever its unit


class Scope(Protocol):
    """The part of a search's filters that says where to look."""

    def allows_sheet(self, sheet: StoredSheet) -> bool:
        """Whether to search this sheet."""

    def allows_places(self, centres: Doubles) -> Flags:
        """Which points, in fractions of the page, are in the searched area."""


@dataclass(frozen=True, slots=True)
class TextHit:
    """A label that matches a pattern."""

    path: str
    page: int  # from 1
    box: Box  # in the sheet's own unit, from its top left corner
    page_size: tuple[float, float]
    text: str

    @property
    def spot(self) -> tuple[str, int, Box]:
        """Where it lies."""
        return self.path, self.page, self.box


def find_labels(snapshot: Snapshot, glob: TextGlob, scope: Scope) -> Iterator[TextHit]:
    """Every matching label, by path and page, and from the top of each sheet down."""
    ids = [
        ids[visible & Vocabulary(data).sheets_with(glob.pieces)]
        for data, ids, visible in snapshot.vocabularies()
    ]
    for sheet in _sheets(snapshot, ids, scope):
        texts, boxes = _matching(snapshot.labels(sheet.id), glob)
        digits = _BOX_DIGITS - 1 - int(np.log10(max(sheet.size)) // 1)
        allowed = scope.allows_places((boxes[:, :2] + boxes[:, 2:]) / 2 / sheet.size)
        order = np.lexsort((boxes[:, 0], boxes[:, 1]))
        order = order[allowed[order]]
        for row, box in zip(order.tolist(), boxes[order].round(digits).tolist(), strict=True):
            yield TextHit(sheet.path, sheet.page, tuple(box), sheet.size, texts[row])


def sheets_without_text(snapshot: Snapshot, scope: Scope) -> list[StoredSheet]:
    """The sheets that have no label at all, whether or not OCR has tried them."""
    ids = [
        ids[visible & (Vocabulary(data).label_counts == 0)]
        for data, ids, visible in snapshot.vocabularies()
    ]
    return _sheets(snapshot, ids, scope)


def _sheets(snapshot: Snapshot, ids: list[Ints], scope: Scope) -> list[StoredSheet]:
    """The allowed sheets among each segment's ids. A DXF block's definition is not a sheet."""
    sheets = (snapshot.sheet(id) for each in ids for id in each.tolist())
    kept = (s for s in sheets if s.block is None and scope.allows_sheet(s))
    return sorted(kept, key=lambda sheet: (sheet.path, sheet.page))


def _matching(labels: Labels, glob: TextGlob) -> tuple[list[str], Doubles]:
    """The labels that match, and the tags of two lines that match only when read as one."""
    texts, boxes = labels.texts, labels.boxes.astype(np.float64)
    # One call folds the whole sheet, and a substring test rules out most labels before the glob.
    lines = plain("\0 " + " \0 ".join(texts) + " \0").split("\0")[1:-1]
    longest = max(glob.pieces, key=len, default="")
    holding = [n for n, line in enumerate(lines) if longest in line]
    found = {n: (texts[n], boxes[n]) for n in holding if glob.matches(texts[n])}
    pairs = set()
    for n in holding if glob.has_space else ():
        for first, second in _pairs_with(labels, n):
            if first not in found and second not in found:
                pairs.add((first, second))
    matches = list(found.values())
    for first, second in sorted(pairs):
        if glob.matches(text := f"{texts[first]} {texts[second]}"):
            both = boxes[[first, second]]
            matches.append((text, np.r_[both[:, :2].min(axis=0), both[:, 2:].max(axis=0)]))
    return [text for text, _ in matches], np.reshape([box for _, box in matches], (-1, 4))


def _pairs_with(labels: Labels, row: int) -> Iterator[tuple[int, int]]:
    """Each two lines, one over the other, of which a label is either."""
    rows = np.arange(len(labels.texts))
    for along in (0, 1):
        for after in rows[stacked(labels.boxes, row, rows, along)].tolist():
            yield row, after
        for before in rows[stacked(labels.boxes, rows, row, along)].tolist():
            yield before, row
