"""A damaged index, or one of a newer format, gets a clear error and never gives wrong answers."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from upkeep import built, draw, held, hits

from ridgefind import Index, StoreError
from ridgefind.engine.store.catalog import Kind
from ridgefind.engine.store.head import DESCRIPTORS, FORMAT, catalog_path
from ridgefind.engine.store.mapped import MappedFile, checksums
from ridgefind.indexer.transaction import Transaction


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    draw(folder / "plant/a.png", 0)
    draw(folder / "plant/set.tif", 1, pages=8)
    built(folder / "index", folder / "plant")
    return folder / "index"


@pytest.fixture
def copy(sound, tmp_path):
    def make():
        shutil.rmtree(tmp_path / "index", ignore_errors=True)
        return shutil.copytree(sound, tmp_path / "index")

    return make


def files(folder):
    found = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return [path for path in found if not path.name.endswith("lock")]


def overwrite(path, place, data):
    with path.open("r+b") as file:
        file.seek(place)
        file.write(data)


def answers(folder):
    """All that can be asked of an index, or None if it says that it is damaged."""
    try:
        return held(Index(folder)), hits(Index(folder))
    except StoreError as error:
        assert "is damaged" in str(error)
        return None


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b""), "halve"])
def test_a_lost_or_shortened_file_is_reported(sound, copy, harm):
    for name in files(sound):
        path = copy() / name
        if harm == "halve":
            path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        else:
            harm(path)
        with pytest.raises(StoreError, match="is damaged"):
            Index(path.parents[len(name.parts) - 1]).check()


def test_a_flipped_bit_in_a_segment_fails_the_check_and_changes_no_answer(sound, copy):
    rng, expected = np.random.default_rng(0), answers(sound)
    for name in files(sound / "segments"):
        data = (sound / "segments" / name).read_bytes()
        for place in (4, rng.integers(len(data)), len(data) - 1):
            folder = copy()
            overwrite(folder / "segments" / name, place, bytes([data[place] ^ 16]))
            assert answers(folder) in (None, expected)
            with pytest.raises(StoreError, match=f"{name} fails its checksum"):
                Index(folder).check()


def test_a_search_checks_what_it_reads(sound, copy):
    for name in (sound / "segments").glob("*.regions.0.faiss"):
        folder, size = copy(), name.stat().st_size
        overwrite(folder / "segments" / name.name, size // 2, bytes(size - size // 2))
        with pytest.raises(StoreError, match="fails its checksum"):
            hits(Index(folder))


def test_a_spoilt_page_of_the_catalog_changes_no_answer(sound, copy):
    rng, expected, noticed = np.random.default_rng(0), held(Index(sound)), 0
    pages = Transaction(sound).environment.used // 4096
    for page in range(pages):
        for place, junk in ((0, bytes(4096)), (0, rng.bytes(4096)), (rng.integers(200), b"\x55")):
            folder = copy()
            overwrite(catalog_path(folder, 0), 4096 * page + place, junk)
            try:
                assert held(Index(folder)) == expected
            except StoreError:
                noticed += 1
    assert noticed > pages


def test_check_sets_the_vectors_against_the_catalog(copy):
    folder = copy()
    catalog = Transaction(folder)
    catalog.delete(Kind.LABELS.key(3))
    catalog.commit()
    with pytest.raises(StoreError, match="hold different sheets"):
        Index(folder).check()


@pytest.mark.parametrize(
    "head",
    [{"format": FORMAT + 1}, {"format": FORMAT, "catalog": 0, "descriptors": DESCRIPTORS + 1}],
)
def test_a_newer_format_is_refused_and_left_alone(sound, copy, head):
    folder = copy()
    (folder / "index.json").write_text(json.dumps(head))
    before = {name: (folder / name).read_bytes() for name in files(folder)}
    add = partial(Index.add, paths=sound.parent / "plant")
    for use in (Index.sheets, Index.info, Index.compact, add, partial(add, rebuild=True)):
        with pytest.raises(StoreError, match=r"reads up to \d+; upgrade ridgefind"):
            use(Index(folder))
    assert {name: (folder / name).read_bytes() for name in files(folder)} == before


def test_a_writer_does_not_start_afresh_over_a_lost_head(copy):
    folder = copy()
    (folder / "index.json").unlink()
    with pytest.raises(StoreError, match=r"index\.json is missing"):
        Index(folder).add(folder.parent)
    assert files(folder / "segments")


def test_threads_that_check_one_file_together_find_it_sound(tmp_path):
    data = np.random.default_rng(0).integers(0, 256, 1 << 22, np.uint8)
    data.tofile(path := tmp_path / "file")
    sums = checksums(data)
    catalog = SimpleNamespace(folder=tmp_path, get=lambda key: sums)

    def read(file, rows):
        found = np.empty((len(rows), 4096), np.uint8)
        for count in (1, 2, len(rows)):
            file.read(rows[count - 1] * 4096)
            found[:count] = file.matrix(1024, 4096, rows[:count])[rows[:count]]
        return np.array_equal(found, data.reshape(1024, 4096)[rows])

    batches = np.arange(1023, 0, -1)[:1020].reshape(-1, 12).T
    with ThreadPoolExecutor(12) as threads:
        for _ in range(40):
            assert all(threads.map(partial(read, MappedFile(path, catalog)), batches))
