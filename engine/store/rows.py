"""What a sheet adds to the store."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes


class Rows(NamedTuple):
    """The rows of one table: a structured record each, and a vector for each FAISS index."""

    records: NDArray[Any]
    codes: tuple[
        Bytes, ...
    ]  # (rows, width) each: ridgelet levels, coarse first, then size functions


@dataclass(frozen=True, eq=False)
class Description:
    """Everything that is kept of a sheet's picture."""

    layers: bytes  # see `ridgefind.engine.layers`
    tables: dict[str, Rows]  # "regions" for `search` and "wholes" for `similar`; either may lack
