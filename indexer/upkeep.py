"""Removing drawings, and saying what an index holds and whether it is sound."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ridgefind.engine.errors import OptionError
from ridgefind.engine.store.catalog import Kind
from ridgefind.engine.store.environment import FORMAT, damaged
from ridgefind.engine.store.manifest import Column, names_of, shown_path
from ridgefind.engine.store.segment import SegmentTable
from ridgefind.engine.store.shard import Shard
from ridgefind.indexer.folder import disk_bytes
from ridgefind.indexer.reach import enclosing
from ridgefind.indexer.report import Failure, Info
from ridgefind.indexer.segments import merge_all
from ridgefind.indexer.writer import writing

_PROBED_ROWS = 16  # of each coarse index, which must find them


def remove(folder: Path, paths: Sequence[str | os.PathLike[str]]) -> list[str]:
    """Forget the drawings at and below some paths. If one of them has none, nothing is done."""
    given = [names_of(path) for path in paths]
    places = {name for names in given for name in names}
    with writing(folder) as writer:
        known = writer.drawings.keys() | writer.unfinished.keys()
        doomed = sorted(path for path in known if enclosing(path, places))
        occupied = {str(each) for path in doomed for each in (path, *Path(path).parents)}
        for path, names in zip(paths, given, strict=True):
            if occupied.isdisjoint(names):
                raise OptionError(f"{os.fspath(path)} is not in the index; nothing was removed")
        for drawing in doomed:
            writer.remove(drawing)
        writer.commit()
    return [shown_path(path) for path in doomed]


def compact(folder: Path) -> Info:
    """Give back all the room that is not in use."""
    with writing(folder) as writer:
        writer.commit(merge_all)
        writer.shrink_catalog()
    return info(folder)


def info(folder: Path) -> Info:
    """Count what an index holds."""
    return _summary(Shard(folder))


def _summary(shard: Shard) -> Info:
    manifest, drawings = shard.manifest, shard.catalog.drawings()
    rows: Counter[str] = Counter()
    whole_only = 0
    for segment, visible in zip(shard.segments, shard.visible, strict=True):
        whole_only += int(segment.contents[visible, Column.WHOLE_ONLY].sum())
        for name, table in segment.tables.items():
            rows[name] += int(table.counts[visible].sum())

    def shown(stored: str) -> str:
        return shown_path(manifest.locate(shard.folder, stored))

    return Info(
        folder=shown_path(str(shard.folder)),
        format=FORMAT,
        drawings=sum(not entry.failure for entry in drawings),
        sheets=sum(len(entry.sheets) for entry in drawings),
        whole_only=whole_only,
        rows=dict(rows),
        segments=len(shard.segments),
        deleted=len(manifest.deleted),
        bytes=disk_bytes(shard.folder),
        failed=sorted(Failure(shown(e.path), e.failure) for e in drawings if e.failure),
        unfinished=sorted(shown(e.path) for e in shard.catalog.drawings(Kind.UNFINISHED)),
    )


def check(folder: Path) -> Info:
    """Verify every checksum, and that FAISS and LMDB agree. Raises at the first fault."""
    shard = Shard(folder)
    catalog, manifest = shard.catalog, shard.manifest
    catalog.environment.verify_tree()
    for kind in Kind:
        for key in catalog.keys(kind):
            catalog.get(key)
    held = [id for segment in shard.segments for id in segment.ids.tolist()]
    live = sorted(id for id in held if id not in manifest.deleted)
    finished, unfinished = (
        [id for entry in catalog.drawings(kind) for id in entry.sheets if id is not None]
        for kind in (Kind.DRAWING, Kind.UNFINISHED)
    )
    if sorted(finished + unfinished) != live or set(unfinished) != manifest.waiting:
        raise damaged(shard.folder, "the segments and the drawings hold different sheets")
    for kind in (Kind.SHEET, Kind.LAYERS, Kind.LABELS):
        if catalog.keys(kind) != [kind.key(id) for id in live]:
            raise damaged(shard.folder, "the segments and the catalog hold different sheets")
    for entry, segment in zip(manifest.segments, shard.segments, strict=True):
        for name, table in segment.tables.items():
            if not _is_sound(table):
                raise damaged(
                    shard.folder, f"segment {entry.number}'s {name} do not fit the catalog"
                )
    return _summary(shard)


def _is_sound(table: SegmentTable) -> bool:
    import faiss

    for file in table.files:
        file.verify()
    indexes = [table.coarse.index, *(faiss.deserialize_index(f.data) for f in table.files[1:-1])]
    rows = np.linspace(0, table.rows - 1, _PROBED_ROWS).astype(np.int64)
    found, _ = table.coarse.nearest(table.read(0, rows).astype(np.float32), 1, None, table.rows)
    sound = (
        all(index.ntotal == table.counts.sum() for index in indexes)
        and tuple(index.d for index in indexes[1:]) == table.layout.widths[1:]
        and len(table.files[-1].data) == table.rows * table.layout.record.itemsize
        and table.coarse.offsets.all()
        and not found.any()
    )
    for file in table.files:
        file.evict()
    return bool(sound)
