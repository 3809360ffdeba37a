"""Writing a segment, from new sheets or from other segments, and choosing what to merge."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Bytes, Ints
from ridgefind.engine.errors import StoreError
from ridgefind.engine.files import write_durably
from ridgefind.engine.store.catalog import Catalog, Kind
from ridgefind.engine.store.head import SEGMENTS
from ridgefind.engine.store.labels import pack_labels, unpack_labels
from ridgefind.engine.store.manifest import Column, Layout, Manifest, SegmentEntry
from ridgefind.engine.store.mapped import checksums
from ridgefind.engine.store.rows import Description
from ridgefind.engine.store.segment import RECORDS, Segment
from ridgefind.engine.store.vocabulary import pack_vocabulary
from ridgefind.indexer.folder import sync_names
from ridgefind.indexer.transaction import Transaction

# Larger segments are quicker to search, and take more memory and time to merge.
FULL_BYTES = 128 << 20
_SMALL_SEGMENTS = 16  # more of them slow a search during indexing; fewer mean more rewriting
_DELETED_SHARE = 0.2  # a segment is rewritten once this much of it is deleted
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, with its bits well mixed: 2⁶⁴ over the golden ratio
_MERGE_RATIO = 2  # a segment joins smaller ones if it is at most this many times their sum


class NewSheet(NamedTuple):
    """A sheet that waits for its segment."""

    id: int
    whole_only: bool
    description: Description


def write_sheets(catalog: Transaction, manifest: Manifest, sheets: Sequence[NewSheet]) -> None:
    """Add a segment of new sheets."""
    described = [sheet.description for sheet in sheets]
    for each in described:
        for name, rows in each.tables.items():
            if manifest.layouts.setdefault(name, Layout.of(rows)) != Layout.of(rows):
                raise StoreError(
                    f"the index at {catalog.folder} was made by a ridgefind that describes sheets "
                    "differently; run `ridgefind index --rebuild PATH`"
                )
    counts = {
        name: np.array([len(s.tables[name].records) if name in s.tables else 0 for s in described])
        for name in manifest.layouts
    }

    def read(name: str, index: int) -> Bytes:
        tables = [each.tables[name] for each in described if name in each.tables]
        if index == RECORDS:
            return np.frombuffer(b"".join(rows.records.tobytes() for rows in tables), np.uint8)
        return np.concatenate([rows.codes[index] for rows in tables], dtype=np.uint8)

    def ink() -> Bytes:
        return np.frombuffer(b"".join(each.layers for each in described), np.uint8)

    lines = [(sheet.id, sheet.whole_only, len(sheet.description.layers)) for sheet in sheets]
    _write(catalog, manifest, np.array(lines, np.int64), counts, read, ink)


def rewrite_words(catalog: Transaction, manifest: Manifest, ids: Collection[int]) -> None:
    """Bring the vocabularies up to date with the labels of some sheets."""
    for entry in manifest.segments:
        held = catalog.contents(entry)[:, Column.ID].tolist()
        if any(id in ids for id in held):
            _write_words(catalog, entry, held)


def merge(catalog: Transaction, manifest: Manifest, entries: Sequence[SegmentEntry]) -> None:
    """Replace committed segments by one, without the deleted sheets."""
    segments = [Segment(catalog, manifest, entry) for entry in entries]
    deleted = list(manifest.deleted)
    sources = [(segment, ~np.isin(segment.ids, deleted)) for segment in segments]
    counts = {
        name: np.concatenate([_counts(segment, name)[kept] for segment, kept in sources])
        for name in manifest.layouts
    }

    def read(name: str, index: int) -> Bytes:
        pieces = []
        for segment, kept in sources:
            if table := segment.tables.get(name):
                pieces.append(table.read(index, np.flatnonzero(np.repeat(kept, table.counts))))
                table.evict()
        return np.concatenate(pieces)

    def ink() -> Bytes:
        return np.concatenate([s.ink(int(n)) for s, kept in sources for n in np.flatnonzero(kept)])

    lines = np.concatenate([segment.contents[kept, : Column.ROWS] for segment, kept in sources])
    if len(lines):
        _write(catalog, manifest, lines, counts, read, ink)
    for entry, segment in zip(entries, segments, strict=True):
        manifest.segments.remove(entry)
        manifest.deleted.difference_update(segment.ids.tolist())
        catalog.delete(Kind.CONTENTS.key(entry.number))
        catalog.delete(Kind.WORDS.key(entry.number))
        for name in manifest.file_names(entry):
            catalog.delete(Kind.CHECKSUMS.key(name))


class Weight(NamedTuple):
    """The bytes in a segment's rows and ink: those that are still wanted, and all."""

    entry: SegmentEntry
    live: int
    total: int


def weigh(catalog: Catalog, manifest: Manifest) -> list[Weight]:
    """Every segment's weight, lightest first."""
    deleted, weights = np.array(list(manifest.deleted), np.int64), []
    for entry in manifest.segments:
        contents = catalog.contents(entry)
        row_bytes = np.array([manifest.layouts[name].row_bytes for name in entry.rows], np.int64)
        sizes = contents[:, Column.ROWS :] @ row_bytes + contents[:, Column.INK]
        kept = ~np.isin(contents[:, Column.ID], deleted)
        weights.append(Weight(entry, int(sizes[kept].sum()), int(sizes.sum())))
    return sorted(weights, key=lambda weight: weight.live)


def merge_when_crowded(weights: Sequence[Weight]) -> list[SegmentEntry]:
    """During a run: wait until small segments fill a whole one, so that rows are rewritten once."""
    small = [weight for weight in weights if weight.live < FULL_BYTES / 2]
    if sum(weight.live for weight in small) > FULL_BYTES:
        return merge_all(small[::-1])
    return merge_when_worthwhile(weights) if len(small) > _SMALL_SEGMENTS else []


def merge_when_worthwhile(weights: Sequence[Weight]) -> list[SegmentEntry]:
    """After a run: leave sizes that grow geometrically, so that few segments stay small."""
    group = _fitting(weights)
    while len(group) > 1 and group[-1].live > _MERGE_RATIO * sum(w.live for w in group[:-1]):
        group.pop()
    if len(group) > 1:
        return [weight.entry for weight in group]
    return [w.entry for w in weights if w.live < (1 - _DELETED_SHARE) * w.total][:1]


def merge_all(weights: Sequence[Weight]) -> list[SegmentEntry]:
    """For `compact`: whatever fits together, and whatever holds a deleted sheet."""
    group = _fitting(weights)
    if len(group) > 1:
        return [weight.entry for weight in group]
    return [weight.entry for weight in weights if weight.live < weight.total][:1]


def _fitting(weights: Sequence[Weight]) -> list[Weight]:
    """The first few that fit into one segment."""
    sums = np.cumsum([weight.live for weight in weights])
    return list(weights[: int(np.searchsorted(sums, FULL_BYTES, "right"))])


def _counts(segment: Segment, name: str) -> Ints:
    return segment.tables[name].counts if name in segment.tables else np.zeros_like(segment.ids)


def _write(
    catalog: Transaction,
    manifest: Manifest,
    lines: Ints,
    counts: dict[str, Ints],
    read: Callable[[str, int], Bytes],
    ink: Callable[[], Bytes],
) -> None:
    """Write a segment's files, and enter it in the manifest."""
    rows = {name: int(each.sum()) for name, each in counts.items() if each.any()}
    entry = SegmentEntry(manifest.next_segment, rows)
    folder = catalog.folder / SEGMENTS
    folder.mkdir(exist_ok=True)

    def save(file_name: str, data: Bytes) -> None:
        write_durably(folder / file_name, data.data)
        catalog.put(Kind.CHECKSUMS.key(file_name), checksums(data))

    save(entry.ink_name, ink())
    for name in rows:
        *faiss_files, pointers_file, records_file = entry.file_names(name, manifest.layouts[name])
        codes, pointers = distinct_rows([read(name, index) for index in range(len(faiss_files))])
        entry.distinct[name] = len(codes[0])
        for file_name, each in zip(faiss_files, codes, strict=True):
            save(file_name, _faiss_file(each))
        save(pointers_file, pointers.astype("<u4").view(np.uint8))
        save(records_file, read(name, RECORDS).reshape(-1))
    sync_names(folder)
    contents = np.column_stack([lines, *(counts[name] for name in rows)])
    catalog.put(Kind.CONTENTS.key(entry.number), contents.astype("<i8").tobytes())
    _write_words(catalog, entry, lines[:, Column.ID].tolist())
    manifest.segments.append(entry)
    manifest.next_segment += 1


def _write_words(catalog: Transaction, entry: SegmentEntry, ids: list[int]) -> None:
    packed = (catalog.find(Kind.LABELS.key(id)) or pack_labels(()) for id in ids)
    catalog.put(Kind.WORDS.key(entry.number), pack_vocabulary(map(unpack_labels, packed)))


def distinct_rows(matrices: Sequence[Bytes]) -> tuple[list[Bytes], Ints]:
    """Drop each row that repeats an earlier one in all the matrices, and say where each row went.

    Rows are grouped by a hash, which sorts much faster than they do, and then compared.
    """
    hashes = np.zeros(len(matrices[0]), np.uint64)
    for matrix in matrices:
        for words in np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % 8))).view(np.uint64).T:
            hashes = (hashes ^ hashes >> np.uint64(29) ^ words) * _MIXER
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    own, sources = np.arange(len(hashes)), firsts[groups]
    for matrix in matrices:
        sources = np.where((matrix == matrix[sources]).all(axis=1), sources, own)
    kept = sources == own
    return [matrix[kept] for matrix in matrices], (np.cumsum(kept) - 1)[sources]


def _faiss_file(codes: Bytes) -> Bytes:
    """A flat FAISS index that holds these codes exactly. Readers find them at the file's end."""
    import faiss

    index = faiss.IndexScalarQuantizer(codes.shape[1], faiss.ScalarQuantizer.QT_8bit_direct)
    index.add_sa_codes(codes)
    data: Bytes = faiss.serialize_index(index)
    if not np.array_equal(data[-codes.size :], codes.reshape(-1)):
        raise StoreError(f"FAISS {faiss.__version__} lays out its files anew; install version 1.16")
    return data
