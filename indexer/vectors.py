"""Codes as FAISS files. They are stored exactly, so merging and retraining lose nothing."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import faiss
import numpy as np

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.store.coarse import padded

TRAINED_FROM_ROWS = 1 << 15  # below this, a flat scan is about as quick, and misses nothing

# More lists make a search scan fewer rows, and make each row dearer to place.
_LISTS_PER_ROOT_OF_ROWS = 1.0
_TRAINING_ROWS_PER_LIST = 40  # FAISS asks for at least 39
_TRAINING_ROUNDS = 8
_BATCH_ROWS = 1 << 16  # bounds the copy that is made in floating point


def coarse_file(codes: Bytes) -> Bytes:
    """Index 0: inverted lists trained on these codes or, for a few, a single list."""
    count, width = len(codes), padded(codes[:0]).shape[1]
    trained = count >= TRAINED_FROM_ROWS
    lists = min(count, math.ceil(_LISTS_PER_ROOT_OF_ROWS * math.sqrt(count))) if trained else 1
    centres = faiss.IndexFlatL2(width)
    index = faiss.IndexIVFScalarQuantizer(
        centres, width, lists, faiss.ScalarQuantizer.QT_8bit_direct, faiss.METRIC_L2, False
    )
    index.cp.niter, index.cp.min_points_per_centroid = _TRAINING_ROUNDS, 1
    chosen = min(count, lists * _TRAINING_ROWS_PER_LIST)
    sample = np.random.default_rng(0).choice(count, chosen, replace=False)
    index.train(padded(codes[sample]))
    for start in range(0, count, _BATCH_ROWS):
        index.add(padded(codes[start : start + _BATCH_ROWS]))
    return faiss.serialize_index(index)


def flat_file(codes: Bytes) -> Bytes:
    """An index whose codes are read by row."""
    index = faiss.IndexScalarQuantizer(codes.shape[1], faiss.ScalarQuantizer.QT_8bit_direct)
    index.add_sa_codes(codes)
    return faiss.serialize_index(index)


@contextmanager
def one_thread() -> Iterator[None]:
    """While workers have the cores, more threads would only wait for each other."""
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)
