"""Removing drawings, and saying what an index holds and whether it is sound."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ridgefind.engine.errors import OptionError
from ridgefind.engine.store.catalog import Kind
from ridgefind.engine.store.drawing import DrawingEntry
from ridgefind.engine.store.head import damaged
from ridgefind.engine.store.manifest import Column
from ridgefind.engine.store.paths import PathName, enclosing, names_of, shown_path
from ridgefind.engine.store.segment import SegmentTable
from ridgefind.engine.store.shard import Shard
from ridgefind.indexer.folder import disk_bytes
from ridgefind.indexer.report import Failure, Info
from ridgefind.indexer.segments import merge_all
from ridgefind.indexer.writer import writing


def remove(folder: Path, paths: Sequence[PathName]) -> list[str]:
    """Forget the drawings at and below some paths. If one of them has none, nothing is done."""
    given = [names_of(path) for path in paths]
    with writing(folder) as writer:
        aliases = {
            writer.locate(name) for each in writer.drawings.values() for name in each.aliases
        }
        known = {*writer.drawings, *writer.unfinished, *writer.skipped, *aliases}
        occupied = {str(each) for path in known for each in (path, *Path(path).parents)}
        places = set()
        for path, names in zip(paths, given, strict=True):
            if occupied.isdisjoint(names):
                raise OptionError(f"{os.fspath(path)} is not in the index; nothing was removed")
            places |= occupied.intersection(names)
        doomed = sorted(path for path in known if enclosing(path, places))
        writer.drop_aliases(lambda alias: enclosing(alias, places))
        for drawing in doomed:
            writer.drop_name(drawing)
        writer.archives = {p: a for p, a in writer.archives.items() if not enclosing(p, places)}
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
    manifest, drawings = shard.manifest, shard.drawings.values()
    rows: Counter[str] = Counter()
    whole_only = 0
    for segment, visible in zip(shard.segments, shard.visible, strict=True):
        whole_only += int(segment.contents[visible, Column.WHOLE_ONLY].sum())
        for name, table in segment.tables.items():
            rows[name] += int(table.counts[visible].sum())

    def shown(stored: str) -> str:
        return shown_path(shard.locate(stored))

    skipped = shard.catalog.all_json(Kind.SKIPPED)
    failed = {each["path"]: each["cause"] for each in skipped if each["kind"] == "failed"}
    failed |= {entry.path: entry.failure for entry in drawings if entry.failure}
    unfinished = {each["path"] for each in skipped if each["kind"] == "unread"}
    unfinished |= {each["path"] for each in shard.catalog.all_json(Kind.UNFINISHED)}
    return Info(
        folder=shown_path(str(shard.folder)),
        format=shard.head.format,
        drawings=sum(not entry.failure for entry in drawings),
        sheets=sum(len(entry.sheets) for entry in drawings),
        whole_only=whole_only,
        rows=dict(rows),
        segments=len(shard.segments),
        deleted=len(manifest.deleted),
        bytes=disk_bytes(shard.folder),
        failed=sorted(Failure(shown(path), cause) for path, cause in failed.items()),
        unfinished=sorted(map(shown, unfinished)),
    )


def check(folder: Path) -> Info:
    """Verify every checksum, and that FAISS and LMDB agree. Raises at the first fault."""
    shard = Shard(folder)
    catalog, manifest = shard.catalog, shard.manifest
    catalog.environment.verify_tree()
    for kind in Kind:
        catalog.all(kind)
    held = [id for segment in shard.segments for id in segment.ids.tolist()]
    live = sorted(id for id in held if id not in manifest.deleted)
    finished, unfinished = (
        [id for fields in entries for id in DrawingEntry(**fields).ids]
        for entries in (catalog.drawings(), catalog.all_json(Kind.UNFINISHED))
    )
    if sorted(finished + unfinished) != live or set(unfinished) != manifest.waiting:
        raise damaged(shard.folder, "the segments and the drawings hold different sheets")
    for kind in (Kind.SHEET, Kind.LABELS):
        if list(catalog.all(kind)) != [kind.key(id) for id in live]:
            raise damaged(shard.folder, "the segments and the catalog hold different sheets")
    for segment in shard.segments:
        catalog.get(Kind.WORDS.key(segment.number))
        ink_fits = len(segment.ink_file.read()) == segment.contents[:, Column.INK].sum()
        if not (ink_fits and all(map(_is_sound, segment.tables.values()))):
            raise damaged(shard.folder, f"segment {segment.number} does not fit the catalog")
    return _summary(shard)


def _is_sound(table: SegmentTable) -> bool:
    import faiss

    *codes, pointers, records = table.files
    indexes = (faiss.deserialize_index(file.read()) for file in codes)
    shapes = [(index.ntotal, index.d) for index in indexes]
    return (
        shapes == [(table.distinct, width) for width in table.layout.widths]
        and table.counts.sum() == table.rows == len(pointers.read()) / 4
        and int(pointers.read().view("<u4").max()) == table.distinct - 1
        and len(records.read()) == table.rows * table.layout.record.itemsize
    )
