"""One consistent view of an index, or of several shards as one."""

import bisect
import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ridgefind.engine.arrays import Flags, Ints
from ridgefind.engine.errors import StoreError
from ridgefind.engine.layers import Layers
from ridgefind.engine.store.catalog import Kind
from ridgefind.engine.store.labels import Labels, unpack_labels
from ridgefind.engine.store.manifest import Column, DrawingEntry, names_of, shown_path
from ridgefind.engine.store.mapped import evict
from ridgefind.engine.store.segment import Segment
from ridgefind.engine.store.shard import Shard
from ridgefind.engine.store.table import Part, Table


@dataclass(frozen=True)
class StoredSheet:
    """An indexed sheet. Its id holds for one snapshot only."""

    id: int
    path: str  # from the working folder if the drawing lies below it, or else absolute
    page: int
    size: tuple[float, float]  # width and height in the sheet's own unit
    dpi: float
    pixels: tuple[int, int]  # width and height of its ink
    block: str | None = None  # the name of a DXF block definition


class Snapshot:
    """What was committed when it was opened, whatever a writer does later. Threads may share it."""

    def __init__(self, folders: Sequence[Path]) -> None:
        unique = dict.fromkeys(Path(folder).resolve() for folder in folders)
        self._shards = [Shard(folder) for folder in unique]
        counts = (shard.manifest.next_sheet for shard in self._shards)
        self._first_ids = list(itertools.accumulate(counts, initial=0))
        self._working_folder = Path.cwd()
        self._sheets: dict[int, StoredSheet] = {}
        self._layers: dict[int, Layers] = {}
        self._tables: dict[str, Table] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the files. Layers and tables that are still held keep theirs open."""
        vars(self).pop("_segments", None)
        self._shards, self._layers, self._tables = [], {}, {}

    @property
    def stale(self) -> bool:
        """Whether anything has been committed since, or paths now start from another folder."""
        outdated = not self._shards or Path.cwd() != self._working_folder
        return outdated or any(shard.catalog.stale for shard in self._shards)

    @cached_property
    def whole_only(self) -> int:
        """How many sheets were indexed without their regions, and so are closed to `search`."""
        flags = (each.contents[visible, Column.WHOLE_ONLY] for each, _, visible in self._segments)
        return sum(int(each.sum()) for each in flags)

    def sheet(self, id: int) -> StoredSheet:
        """The sheet with an id."""
        id = int(id)
        if id not in self._sheets:
            shard, local = self._home(id)
            fields = shard.catalog.json(Kind.SHEET.key(local))
            path = shown_path(shard.manifest.locate(shard.folder, fields["path"]))
            size, pixels = tuple(fields["size"]), tuple(fields["pixels"])
            self._sheets[id] = StoredSheet(
                id, path, fields["page"], size, fields["dpi"], pixels, fields["block"]
            )
        return self._sheets[id]

    def sheets(self) -> list[StoredSheet]:
        """Every sheet, by path and page."""
        found = [self.sheet(id) for _, ids, visible in self._segments for id in ids[visible]]
        return sorted(found, key=lambda sheet: (sheet.path, sheet.page))

    def find(self, path: str | os.PathLike[str], page: int) -> StoredSheet | None:
        """One page of a drawing, if it is in the index."""
        for first_id, entry in self._entries(path):
            if 1 <= page <= len(entry.sheets) and (local := entry.sheets[page - 1]) is not None:
                return self.sheet(first_id + local)
        return None

    def unchanged(self, path: str | os.PathLike[str]) -> bool:
        """Whether a drawing can be read now, and has the bytes that were indexed."""
        try:
            return any(entry.matches(path) for _, entry in self._entries(path))
        except OSError:
            return False

    def layers(self, id: int) -> Layers:
        """A sheet's picture, read in place."""
        id = int(id)
        if id not in self._layers:
            shard, local = self._home(id)
            self._layers[id] = Layers.from_bytes(shard.catalog.pinned(Kind.LAYERS.key(local)).data)
        return self._layers[id]

    def evict(self, id: int) -> None:
        """Give back the memory that reading a sheet's picture has taken."""
        shard, local = self._home(id)
        evict(shard.catalog.pinned(Kind.LAYERS.key(local)))

    def labels(self, id: int) -> Labels:
        """A sheet's text."""
        shard, local = self._home(int(id))
        return unpack_labels(shard.catalog.get(Kind.LABELS.key(local)))

    def table(self, name: str) -> Table:
        """The rows of all sheets in one table. It is empty if no sheet has any."""
        if name not in self._tables:
            parts = [
                Part(segment.tables[name], ids, visible)
                for segment, ids, visible in self._segments
                if name in segment.tables
            ]
            layouts = {part.table.layout for part in parts}
            if len(layouts) > 1:
                raise StoreError("the shards describe sheets differently; index them again")
            self._tables[name] = Table(parts, layouts.pop() if layouts else None)
        return self._tables[name]

    def _entries(self, path: str | os.PathLike[str]) -> Iterator[tuple[int, DrawingEntry]]:
        """A drawing's entry in each shard that has one, after that shard's first id."""
        for shard, first_id in zip(self._shards, self._first_ids, strict=False):
            for name, base in itertools.product(
                names_of(path), (str(shard.folder), shard.manifest.home)
            ):
                stored = os.path.relpath(name, base)
                key = Kind.DRAWING.key(stored)
                if shard.catalog.find(key) and shard.manifest.locate(shard.folder, stored) == name:
                    yield first_id, DrawingEntry(**shard.catalog.json(key))

    def _home(self, id: int) -> tuple[Shard, int]:
        number = bisect.bisect_right(self._first_ids, id) - 1
        return self._shards[number], id - self._first_ids[number]

    @cached_property
    def _segments(self) -> list[tuple[Segment, Ints, Flags]]:
        """Each segment, the ids that its sheets have here, and which of them may be seen."""
        segments = [
            (segment, segment.ids + first_id, visible.copy())
            for shard, first_id in zip(self._shards, self._first_ids, strict=False)
            for segment, visible in zip(shard.segments, shard.visible, strict=True)
        ]
        if len(self._shards) > 1 and segments:
            repeats = self._repeats(segments)
            for _, ids, visible in segments:
                visible &= ~np.isin(ids, repeats)
        return segments

    def _repeats(self, segments: list[tuple[Segment, Ints, Flags]]) -> list[int]:
        """The sheets that another shard holds too, and that would be counted twice."""
        contents = np.concatenate(
            [each.contents[seen, : Column.ROWS] for each, _, seen in segments]
        )
        ids = np.concatenate([ids[seen] for _, ids, seen in segments])
        _, twins, counts = np.unique(
            contents[:, Column.FINGERPRINT], return_inverse=True, return_counts=True
        )
        suspects = np.flatnonzero(counts[twins] > 1)
        fullest_first = np.argsort(contents[suspects, Column.WHOLE_ONLY], kind="stable")
        sheets = [self.sheet(id) for id in ids[suspects[fullest_first]]]
        kept = {(sheet.path, sheet.page): sheet.id for sheet in reversed(sheets)}
        return [sheet.id for sheet in sheets if kept[sheet.path, sheet.page] != sheet.id]
