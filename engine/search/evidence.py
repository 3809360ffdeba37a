"""What a ranking keeps of a search: its candidates as a user sees them, free of the index."""

from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Box, Doubles, Floats, Ints
from ridgefind.engine.search import scoring
from ridgefind.engine.search.found import Found, by_sheet
from ridgefind.engine.store.snapshot import Snapshot
from ridgefind.engine.text.tags import tag_hits

Place = tuple[str, int, Box, tuple[float, float], float, float, bool]  # a hit's first fields

_KEPT_SCORE = 0.2  # marks can still lift a candidate from here; weaker ones only cost time...
_KEPT_COUNT = 20  # ...unless there are fewer than this
_BOX_DIGITS = 6  # significant in the page's size, whatever its unit


class Evidence(NamedTuple):
    """The candidates, in order of path, page and box."""

    places: list[Place]
    texts: list[str | None]
    costs: Doubles
    looks: Floats
    handicaps: Doubles  # a factor on the score where another symbol fits the spot better
    like: Ints  # the candidates that stand for further examples...
    unlike: Ints  # ...and for counter-examples


def evidence_of(
    snapshot: Snapshot, found: Found, handicaps: Doubles, marks: Ints, top: int | None
) -> Evidence:
    """Keep the poses that could matter. `marks` is 1 or −1 where one stands for an example."""
    scores = found.scores * handicaps
    least = np.sort(scores)[::-1][: top or _KEPT_COUNT].min(initial=1)
    kept = np.flatnonzero((scores >= least) | (found.scores >= _KEPT_SCORE) | (marks != 0))
    kept = kept[np.argsort(found.sheets[kept], kind="stable")]
    places: list[Place] = []
    texts: list[str | None] = []
    for number, run in by_sheet(found.sheets[kept]):
        sheet, rows = snapshot.sheet(number), kept[run]
        digits = _BOX_DIGITS - 1 - int(np.log10(max(sheet.size)) // 1)
        boxes = (found.boxes[rows] * (*sheet.size, *sheet.size)).round(digits)
        texts += tag_hits(snapshot.labels(sheet.id), boxes, scores[rows] >= scoring.THRESHOLD)
        turns = found.turns[rows].tolist()
        for box, (angle, scale, mirror) in zip(boxes.tolist(), turns, strict=True):
            places.append(
                (sheet.path, sheet.page, tuple(box), sheet.size, angle, scale, mirror < 0)
            )
    order = sorted(range(len(places)), key=places.__getitem__)
    kept = kept[order]
    return Evidence(
        places=[places[n] for n in order],
        texts=[texts[n] for n in order],
        costs=found.costs[kept],
        looks=found.looks[kept],
        handicaps=handicaps[kept],
        like=np.flatnonzero(marks[kept] > 0),
        unlike=np.flatnonzero(marks[kept] < 0),
    )
