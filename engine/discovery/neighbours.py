"""Ask the index whether some bodies really are alike, by the neighbours of their regions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Flags
from ridgefind.engine.discovery.bodies import Bodies
from ridgefind.engine.store.table import Table

_PROBES = 8  # of the first body's regions, the largest
_SHEETS = 6  # the members on so many sheets are enough to judge by
_DEPTH = 8  # neighbours of each probe for each member, since other symbols share some regions


def agreement(regions: Table, members: Bodies) -> float:
    """The share of the other members that hold a near neighbour of one of the first's regions.

    An outline is only a few numbers, so unlike bodies sometimes share one. This finds that out for
    a small part of the cost of a search.
    """
    first = members[0]
    rows = np.array(regions.rows(int(first["sheet"])), np.int64)
    records = regions.records(rows)
    own = np.flatnonzero(_holds(members[:1], records)[0]) if len(rows) else rows
    if not len(own):
        return 0.0
    probes = rows[own[np.argsort(-records["radius"][own], kind="stable")[:_PROBES]]]
    sheets = list(dict.fromkeys(members["sheet"].tolist()))[:_SHEETS]
    others = members[1:][np.isin(members["sheet"][1:], sheets)]
    _, near = regions.nearest(regions.codes(0, probes), _DEPTH * (len(others) + 3), sheets=sheets)
    near = np.unique(near[near >= 0])
    held = _holds(others, regions.records(near)) & (
        others["sheet"][:, None] == regions.sheets(near)
    )
    return float(held.any(axis=1).mean())


def _holds(bodies: Bodies, records: NDArray[Any]) -> Flags:
    """Whether each region is centred on each body, and is not much larger."""
    x0, y0, x1, y1 = bodies["box"].T[:, :, None]
    across = (records["x"] > x0 - 2) & (records["x"] < x1 + 2)
    down = (records["y"] > y0 - 2) & (records["y"] < y1 + 2)
    return across & down & (records["radius"] < 1.3 * np.maximum(x1 - x0, y1 - y0))
