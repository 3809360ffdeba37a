"""A table gives what brute force gives, however its rows are spread over segments and shards."""

import numpy as np
import pytest

from ridgefind.engine.layers import Layers
from ridgefind.engine.store.drawing import DrawingEntry
from ridgefind.engine.store.labels import pack_labels
from ridgefind.engine.store.rows import Description, Rows
from ridgefind.engine.store.snapshot import Snapshot
from ridgefind.indexer import segments
from ridgefind.indexer.jobs import DescribedSheet
from ridgefind.indexer.writer import writing

RECORD = np.dtype([("place", "<f4", 2), ("phase", "u1"), ("size", "<f2")])
WIDTHS = (29, 36, 7)
MIXING = np.random.default_rng(0).normal(size=(6, 29))


def random_rows(rng, count):
    records = np.frombuffer(rng.bytes(count * RECORD.itemsize), RECORD)
    coarse = 128 + 12 * rng.normal(size=(count, 6)) @ MIXING + 4 * rng.normal(size=(count, 29))
    finer = (rng.integers(0, 256, (count, width), np.uint8) for width in WIDTHS[1:])
    codes = (coarse.clip(0, 255).astype(np.uint8), *finer)
    sources = rng.integers(count // 2 + 1, size=count)  # so that over half the rows are repeats
    return Rows(records, tuple(each[sources] for each in codes))


def put(writer, path, rows):
    facts = {"page": 1, "size": [8, 8], "dpi": 300, "pixels": [8, 8], "block": None}
    description = Description(Layers.of(np.eye(8, dtype=np.uint8)).to_bytes(), {"regions": rows})
    entry = DrawingEntry(writer.stored_path(path), [0, 0, 0, 0], digest=path, sheets=[None])
    writer.add_sheet(path, entry, DescribedSheet(facts, pack_labels(()), description))
    writer.finish(path, entry)


def never_merge(_):
    return []


def build(folders, rng, policy=never_merge, most=300):
    """Twelve sheets a shard, in uneven segments, with some of them deleted."""
    truth = {}
    for folder in folders:
        with writing(folder, create=True) as writer:
            for number in range(12):
                path = f"{folder.as_posix()}-{number}.png"
                truth[path] = random_rows(rng, int(rng.integers(1, most)) * (number != 5))
                put(writer, path, truth[path])
                if rng.random() < 0.3:
                    writer.commit(policy)
            for path in rng.choice(list(writer.drawings), 3, replace=False).tolist():
                writer.remove(path)
                del truth[path]
            writer.commit(policy)
    return truth


def all_distances(table, sheets, queries, index=0):
    rows = np.concatenate([np.array(table.rows(id), np.int64) for id in sheets])
    gaps = table.codes(index, rows).astype(np.int64) - queries[:, None]
    return rows, (gaps**2).sum(axis=2)


@pytest.mark.parametrize("policy", [never_merge, segments.merge_all])
def test_rows_come_back_as_they_were_given(tmp_path, policy):
    rng, folders = np.random.default_rng(1), [tmp_path / "a", tmp_path / "b"]
    truth = build(folders, rng, policy)
    with Snapshot(folders) as snapshot:
        table, sheets = snapshot.table("regions"), snapshot.sheets()
        assert [sheet.path for sheet in sheets] == sorted(truth)
        assert len(table) == sum(len(rows.records) for rows in truth.values())
        rows = np.concatenate([np.array(table.rows(sheet.id), np.int64) for sheet in sheets])
        order, given = rng.permutation(len(rows)), [truth[sheet.path] for sheet in sheets]
        owners = np.repeat([sheet.id for sheet in sheets], [len(each.records) for each in given])
        assert (table.sheets(rows[order]) == owners[order]).all()
        records = np.concatenate([each.records for each in given])
        assert table.records(rows[order]).tobytes() == records[order].tobytes()
        for index in range(len(WIDTHS)):
            codes = np.concatenate([each.codes[index] for each in given])
            assert (table.codes(index, rows[order]) == codes[order]).all()


@pytest.mark.parametrize("seed", range(4))
def test_searches_equal_brute_force(tmp_path, seed):
    rng, folders = np.random.default_rng(seed), [tmp_path / "a", tmp_path / "b"]
    build(folders, rng)
    with Snapshot(folders) as snapshot:
        table, ids = snapshot.table("regions"), [sheet.id for sheet in snapshot.sheets()]
        queries = random_rows(rng, 5).codes
        for sheets in (None, ids[::3]):
            for index, k in ((0, 1), (0, 400), (0, 9000), (1, 20), (2, 9000)):
                rows, truth = all_distances(table, sheets or ids, queries[index], index)
                distances, found = table.nearest(queries[index], k, index, sheets)
                count = min(k, len(rows))
                assert (distances[:, :count] == np.sort(truth)[:, :count]).all()
                assert (found[:, count:] == -1).all()
                codes = table.codes(index, found[:, :count]).astype(np.int64)
                gaps = codes - queries[index][:, None]
                assert ((gaps**2).sum(axis=2) == distances[:, :count]).all()
            rows, truth = all_distances(table, sheets or ids, queries[0])
            radius = np.sort(truth, axis=None)[100]
            expected = {(n, rows[m], truth[n, m]) for n, m in np.argwhere(truth <= radius)}
            assert set(zip(*table.within(queries[0], radius, sheets), strict=True)) == expected


def test_neighbours_may_all_lie_in_one_small_segment(tmp_path):
    rng = np.random.default_rng(0)
    twins = random_rows(rng, 300)
    twins.codes[0][:] = 7
    with writing(tmp_path, create=True) as writer:
        for name, rows in (("/many.png", random_rows(rng, 5000)), ("/twins.png", twins)):
            put(writer, name, rows)
            writer.commit(never_merge)
    distances, _ = Snapshot([tmp_path]).table("regions").nearest(twins.codes[0][:1], 300)
    assert not distances.any()


@pytest.mark.parametrize(("count", "width"), [(1, 1), (48, 32), (1100, 32), (5, 250)])
def test_a_range_search_gives_every_pair_in_order_with_its_exact_distance(tmp_path, count, width):
    rng = np.random.default_rng(count)
    codes = rng.choice(np.array([0, 1, 127, 254, 255], np.uint8), (4500, width))
    with writing(tmp_path, create=True) as writer:
        put(writer, str(tmp_path / "a.png"), Rows(np.zeros(len(codes), RECORD), (codes,)))
        writer.commit()
    vectors, exact = rng.choice([0, 128, 255], (count, width)), codes.astype(np.int64)
    truth = (exact**2).sum(axis=1)[:, None] - 2 * exact @ vectors.T + (vectors**2).sum(axis=1)
    table = Snapshot([tmp_path]).table("regions")
    for radius in (*np.quantile(truth, [0.02, 0.2], method="lower"), -1):
        numbers, rows, distances = table.within(vectors, radius)
        assert np.array_equal(np.c_[rows, numbers], np.argwhere(truth <= radius))
        assert np.array_equal(distances, truth[rows, numbers])


def test_a_sheet_gives_the_same_pairs_whatever_shares_its_segment(tmp_path):
    rng = np.random.default_rng(2)
    own, queries, found = random_rows(rng, 2000), random_rows(rng, 40).codes[0], []
    for others in (0, 77, 50_000):
        folder, path = tmp_path / str(others), str(tmp_path / "own.png")
        with writing(folder, create=True) as writer:
            put(writer, str(tmp_path / "other.png"), random_rows(rng, others))
            put(writer, path, own)
            writer.commit()
        with Snapshot([folder]) as snapshot:
            table, id = snapshot.table("regions"), snapshot.find(path, 1).id
            numbers, rows, distances = table.within(queries, 15_000)
            pairs = np.c_[numbers, rows - table.rows(id).start, distances]
            found.append(pairs[table.sheets(rows) == id].tolist())
    assert len(found[0]) > 500
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize("colliding", [False, True])
def test_repeated_rows_are_stored_once_and_no_others_are_confused(monkeypatch, colliding):
    if colliding:
        monkeypatch.setattr(segments, "_MIXER", np.uint64(0))
    rng = np.random.default_rng(0)
    matrices = [rng.integers(0, 2, (500, width), np.uint8) for width in (3, 1, 2)]
    kept, pointers = segments.distinct_rows(matrices)
    assert np.array_equal(np.hstack(kept)[pointers], np.hstack(matrices))
    assert colliding or len(kept[0]) == len(np.unique(np.hstack(matrices), axis=0))


def test_empty_questions_get_empty_answers(tmp_path):
    build([tmp_path / "a"], np.random.default_rng(0))
    snapshot, query = Snapshot([tmp_path / "a"]), np.zeros((1, 29))
    assert len(snapshot.table("wholes")) == 0
    for table, sheets in ((snapshot.table("wholes"), None), (snapshot.table("regions"), [])):
        assert table.nearest(query, 2, sheets=sheets)[1].tolist() == [[-1, -1]]
        assert len(table.within(query, 1e9, sheets)[1]) == 0
    table = snapshot.table("regions")
    assert len(table.within(query, 0)[1]) == 0
    assert table.nearest(query[:0], 3)[1].shape == (0, 3)
    assert table.codes(1, []).shape == (0, 36)
    assert table.records([]).dtype == RECORD
    with pytest.raises(IndexError):
        table.records([-1])
