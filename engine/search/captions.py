"""The text nearest to each hit."""

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Ints
from ridgefind.engine.kernels import borrowing
from ridgefind.engine.store.snapshot import Snapshot


def nearest_texts(snapshot: Snapshot, sheet: int, boxes: Doubles) -> list[str | None]:
    """For each box on a sheet, the nearest label; None if the sheet has no text layer."""
    texts, places = snapshot.labels(sheet)
    if not texts:
        return [None] * len(boxes)
    nearest = np.empty(len(boxes), np.int64)
    _nearest(boxes, places, nearest)
    return [texts[n] for n in nearest.tolist()]


@borrowing
def _nearest(boxes: Doubles, labels: Floats, nearest: Ints) -> None:
    """The label whose box comes closest to each box's centre."""
    for n in range(len(boxes)):
        x, y, least = (boxes[n, 0] + boxes[n, 2]) / 2, (boxes[n, 1] + boxes[n, 3]) / 2, np.inf
        nearest[n] = 0
        for label in range(len(labels)):
            dx = max(labels[label, 0] - x, x - labels[label, 2], 0.0)
            dy = max(labels[label, 1] - y, y - labels[label, 3], 0.0)
            if dx * dx + dy * dy < least:
                nearest[n], least = label, dx * dx + dy * dy
