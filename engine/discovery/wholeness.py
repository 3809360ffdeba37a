"""Tell whole symbols from their parts, and from neighbours that often stand side by side."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ridgefind.engine.arrays import Doubles, Flags, Ints
from ridgefind.engine.discovery.bodies import Bodies, windings

_SAMPLE = 12  # members of a set whose contents are looked at
_SLACK = 3  # pixels by which a box may stick out of one that holds it
_RICH, _ELABORATE = 8, 300  # windings (see `bodies.windings`), and pixels of stroke
# Shares of a body's strokes. One other symbol makes it up at the first, and several at the second.
_NEARLY_ALL, _MOST = 0.9, 0.65


def whole_sets(bodies: Bodies, sets: Sequence[Ints], merits: Doubles) -> Flags:
    """Which sets of likes are neither made of other symbols, nor mostly found inside one."""
    counts = np.array([len(members) for members in sets])
    set_of = np.full(len(bodies), -1)
    for number, members in enumerate(sets):
        set_of[members] = number
    placed, owners = bodies[set_of >= 0], set_of[set_of >= 0]
    sheets = np.ascontiguousarray(placed["sheet"])
    whole = np.ones(len(sets), bool)
    within: defaultdict[int, dict[int, float]] = defaultdict(dict)  # a part's share in each holder
    for number, members in enumerate(sets):
        sample = bodies[members[:: max(1, len(members) // _SAMPLE)]]
        held: Counter[int] = Counter()
        composites = 0
        for body in sample:
            start, stop = np.searchsorted(sheets, [body["sheet"], body["sheet"] + 1])
            inside = start + np.flatnonzero(_inside(placed["box"][start:stop], body["box"]))
            inside = inside[owners[inside] != number]
            held.update(owners[inside].tolist())
            times = np.bincount(owners[inside])[owners[inside]]
            # A symbol in its own right also occurs outside this one. A body is a group of
            # neighbours if such symbols make it up, or if it holds an elaborate and much commoner
            # one, as a table does a chair.
            free = placed[inside[counts[owners[inside]] > 1.5 * counts[number] * times]]
            common = placed[inside[counts[owners[inside]] > 2.5 * counts[number]]]
            elaborate = (windings(common) > _RICH) & (common["figure"] > _ELABORATE)
            elaborate &= common["figure"] < body["figure"] / 4
            composites += elaborate.any() or _is_made_of(body, free)
        whole[number] = composites <= len(sample) / 2
        for part, total in held.items():
            within[part][number] = total / len(sample) * counts[number] / counts[part]
    for part in np.argsort([-bodies["length"][members[0]] for members in sets]).tolist():
        rich = windings(bodies[sets[part][:1]])[0] > _RICH
        least = merits[part] * (1 if rich else 0.5)
        likely = (n for n in within[part] if whole[n] and merits[n] > least)
        whole[part] &= sum(within[part][n] for n in likely) <= 0.7
    return whole


def _inside(boxes: Any, box: Any) -> Flags:
    x0, y0, x1, y1 = box + _SLACK * np.array([-1, -1, 1, 1])
    return (boxes[:, 0] >= x0) & (boxes[:, 1] >= y0) & (boxes[:, 2] <= x1) & (boxes[:, 3] <= y1)


def _is_made_of(body: Any, parts: Bodies) -> bool:
    """Whether some parts side by side make up most of a body, or one makes up nearly all."""
    boxes, figures = parts["box"], parts["figure"] / max(body["figure"], 1)
    chosen: list[int] = []
    for n in np.argsort(-figures)[: np.count_nonzero(figures > 0.05)].tolist():
        low = np.maximum(boxes[chosen, :2], boxes[n, :2])
        high = np.minimum(boxes[chosen, 2:], boxes[n, 2:])
        if not (high - low > _SLACK).all(axis=1).any():
            chosen.append(n)
    return bool(figures[chosen].sum() > (_NEARLY_ALL if len(chosen) == 1 else _MOST))
