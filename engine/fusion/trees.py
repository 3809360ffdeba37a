"""Boosted decision trees: the classifiers that weigh a search's raw evidence.

`benchmarks/fit_search.py` fits them on generated sheets, and writes them to the `fitted` folder.
"""

import functools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgefind.engine.arrays import Bytes, Floats
from ridgefind.engine.kernels import borrowing

FOLDER = Path(__file__).with_name("fitted")


class Trees(NamedTuple):
    """Complete trees of one depth, a row each. Node n leads to 2n + 1 or 2n + 2."""

    inputs: list[str]
    columns: Bytes  # which input each node tests
    cuts: Floats
    leaves: Floats

    def log_odds(self, evidence: Mapping[str, ArrayLike]) -> Floats:
        """The sum of the trees' leaves, for evidence that is given as a column by name."""
        table = np.array(np.broadcast_arrays(*(evidence[name] for name in self.inputs)), np.float32)
        totals = np.zeros(table.shape[1], np.float32)
        _add_leaves(np.ascontiguousarray(table.T), self.columns, self.cuts, self.leaves, totals)
        return totals

    def chances(self, evidence: Mapping[str, ArrayLike]) -> Floats:
        """The same as probabilities."""
        return logistic(self.log_odds(evidence))

    def save(self, name: str) -> None:
        """Write these as the trees that `fitted` gives for a name."""
        arrays: dict[str, Any] = {
            "columns": self.columns,
            "cuts": self.cuts,
            "leaves": self.leaves.astype("f2"),
        }
        np.savez_compressed(_file(name), inputs=json.dumps(self.inputs), **arrays)
        fitted.cache_clear()


@functools.cache
def fitted(name: str) -> Trees:
    """The trees of one classifier."""
    with np.load(_file(name)) as file:
        inputs = json.loads(str(file["inputs"]))
        return Trees(inputs, file["columns"], file["cuts"], file["leaves"].astype(np.float32))


def _file(name: str) -> Path:
    return FOLDER / f"{name.replace(' ', '-')}.npz"


def logistic(log_odds: NDArray[Any]) -> NDArray[Any]:
    """Log-odds as probabilities."""
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


@borrowing
def _add_leaves(
    table: Floats, columns: Bytes, cuts: Floats, leaves: Floats, totals: Floats
) -> None:
    inner, one = np.uint64(columns.shape[1]), np.uint64(1)
    for tree in range(len(leaves)):
        for row in range(len(table)):
            node = np.uint64(0)
            while node < inner:
                node += node + one + np.uint64(table[row, columns[tree, node]] > cuts[tree, node])
            totals[row] += leaves[tree, node - inner]
