"""One consistent view of an index, or of several shards as one."""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from ridgefind.engine.arrays import Flags, Ints
from ridgefind.engine.errors import StoreError
from ridgefind.engine.layers import Layers
from ridgefind.engine.store.catalog import Kind
from ridgefind.engine.store.drawing import DrawingEntry
from ridgefind.engine.store.labels import Labels, unpack_labels
from ridgefind.engine.store.manifest import Column
from ridgefind.engine.store.omissions import Omission, omissions
from ridgefind.engine.store.overlap import superseded
from ridgefind.engine.store.paths import PathName, names_of, shown_path, stored_path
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
    digest: str = ""  # the SHA-256 of the drawing's bytes
    archive_path: str = ""  # from the folder that was indexed, such as "sheets/unit-1/a.pdf"
    ocr: bool = False  # whether its lettering has been read from its ink


class Share(NamedTuple):
    """One shard's part of a snapshot, from which another machine can open that part alone."""

    folder: Path
    lineage: str
    first_id: int
    visible: bytes  # a bit for each of the shard's own ids
    working_folder: str


T = TypeVar("T")
Spread = Callable[[Sequence[Share], Callable[..., Any], tuple[Any, ...]], list[Any]]


class Snapshot:
    """What was committed when it was opened, whatever a writer does later. Threads may share it."""

    spread: Spread | None = None  # how `map` reaches other machines

    def __init__(self, folders: Sequence[Path]) -> None:
        unique = dict.fromkeys(Path(folder).resolve() for folder in folders)
        self._shards = [Shard(folder) for folder in unique]
        counts = (shard.manifest.next_sheet for shard in self._shards)
        self._first_ids = list(itertools.accumulate(counts, initial=0))
        self._working_folder = str(Path.cwd())
        self._sheets: dict[int, StoredSheet] = {}
        self._tables: dict[str, Table] = {}

    @classmethod
    def of_share(cls, shard: Shard, share: Share) -> Self:
        """One shard's sheets of another process's snapshot, with the ids and paths it gave them."""
        wanted = np.flatnonzero(np.unpackbits(np.frombuffer(share.visible, np.uint8)))
        snapshot = cls(())
        snapshot._shards, snapshot._first_ids = [shard], [share.first_id]
        snapshot._working_folder = share.working_folder
        snapshot._segments = segments = [
            (segment, segment.ids + share.first_id, visible & np.isin(segment.ids, wanted))
            for segment, visible in zip(shard.segments, shard.visible, strict=True)
        ]
        found = sum(np.count_nonzero(visible) for _, _, visible in segments)
        if found != len(wanted) or shard.manifest.lineage != share.lineage:
            raise StoreError(
                f"the shard at {share.folder} is not the same on its worker; if it has just been "
                "changed, search again"
            )
        return snapshot

    def map(self, function: Callable[..., T], *arguments: object) -> list[T]:
        """The results of `function(part, *arguments)`, for parts that hold each sheet once.

        Here the one part is this snapshot. On a cluster, each shard is a part. Its sheets have the
        same ids and paths as here, but its rows have other numbers.
        """
        if self.spread is None:
            return [function(self, *arguments)]
        return self.spread(self._shares, function, arguments)

    @cached_property
    def _shares(self) -> list[Share]:
        visible = np.zeros(self._first_ids[-1], bool)
        for _, ids, seen in self._segments:
            visible[ids[seen]] = True
        bits = (np.packbits(each).tobytes() for each in np.split(visible, self._first_ids[1:-1]))
        return [
            Share(shard.folder, shard.manifest.lineage, first_id, own, self._working_folder)
            for shard, first_id, own in zip(self._shards, self._first_ids, bits, strict=False)
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the files. Layers and tables that are still held keep theirs open."""
        for cached in ("_segments", "_sorted_sheets"):
            vars(self).pop(cached, None)
        self._shards, self._tables = [], {}

    @property
    def stale(self) -> bool:
        """Whether anything has been committed since, or paths now start from another folder."""
        outdated = not self._shards or str(Path.cwd()) != self._working_folder
        return outdated or any(shard.stale for shard in self._shards)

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
            path = shard.locate(fields["path"])
            shown = shown_path(path, self._working_folder)
            fields |= {"path": shown, "archive_path": shard.archive_path(path)}
            fields |= {"size": tuple(fields["size"]), "pixels": tuple(fields["pixels"])}
            self._sheets[id] = StoredSheet(id, **fields)
        return self._sheets[id]

    def sheets(self) -> list[StoredSheet]:
        """Every sheet, by path and page."""
        return self._sorted_sheets.copy()

    @cached_property
    def _sorted_sheets(self) -> list[StoredSheet]:
        found = [self.sheet(id) for _, ids, visible in self._segments for id in ids[visible]]
        return sorted(found, key=lambda sheet: (sheet.path, sheet.page))

    def find(self, path: PathName, page: int) -> StoredSheet | None:
        """One page of a drawing, if it is in the index."""
        for first_id, entry in self._entries(path):
            if 1 <= page <= len(entry.sheets) and (local := entry.sheets[page - 1]) is not None:
                return self.sheet(first_id + local)
        return None

    def unchanged(self, path: PathName) -> bool:
        """Whether a drawing can be read now, and has the bytes that were indexed."""
        return any(entry.matches(path) for _, entry in self._entries(path))

    def omissions(self) -> list[Omission]:
        """What a count leaves out or may have wrong. Each call looks at the disk again."""
        return omissions(self._shards, self._superseded)

    def layers(self, id: int) -> Layers:
        """A sheet's picture, read in place. Its memory is given back once nobody holds it."""
        shard, local = self._home(int(id))
        return Layers.from_bytes(shard.ink(local).data)

    def vocabularies(self) -> list[tuple[bytes, Ints, Flags]]:
        """Each segment's packed vocabulary, the ids of its sheets, and which may be seen."""
        catalogs = (shard.catalog for shard in self._shards for _ in shard.segments)
        return [
            (catalog.get(Kind.WORDS.key(segment.number)), ids, visible)
            for catalog, (segment, ids, visible) in zip(catalogs, self._segments, strict=True)
        ]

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

    def _entries(self, path: PathName) -> Iterator[tuple[int, DrawingEntry]]:
        """A drawing's entry in each shard that has one, after that shard's first id."""
        names = names_of(path)
        for shard, first_id, hidden in self._parts():
            for name, base in itertools.product(names, (str(shard.folder), shard.manifest.home)):
                stored = stored_path(name, base)
                key = Kind.DRAWING.key(stored)
                if name not in hidden and shard.catalog.find(key) and shard.locate(stored) == name:
                    yield first_id, DrawingEntry(**shard.catalog.json(key))

    def _parts(self) -> Iterator[tuple[Shard, int, set[str]]]:
        """Each shard, its first id, and the paths of its drawings that another shard replaces."""
        return zip(self._shards, self._first_ids, self._superseded, strict=False)

    @cached_property
    def _superseded(self) -> list[set[str]]:
        return superseded(self._shards)

    def _home(self, id: int) -> tuple[Shard, int]:
        number = bisect.bisect_right(self._first_ids, id) - 1
        return self._shards[number], id - self._first_ids[number]

    @cached_property
    def _segments(self) -> list[tuple[Segment, Ints, Flags]]:
        """Each segment, the ids that its sheets have here, and which of them may be seen."""
        segments = []
        for shard, first_id, hidden in self._parts():
            repeats = [id for path in hidden for id in shard.drawings[path].ids]
            for segment, visible in zip(shard.segments, shard.visible, strict=True):
                seen = visible & ~np.isin(segment.ids, repeats)
                segments.append((segment, segment.ids + first_id, seen))
        return segments
