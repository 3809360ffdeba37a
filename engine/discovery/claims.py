"""Which group each spot belongs to, as the groups are found one after another."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgefind.engine.arrays import Doubles, Flags, Ints

CLAIM = np.dtype(
    [
        ("sheet", "i8"),
        ("box", "f8", 4),  # in fractions of the page
        ("score", "f8"),
        ("scale", "f8"),  # of the group's example
        ("figure", "f8"),  # inches of stroke that it explains, less any wires
        ("group", "i8"),
        ("hit", "i8"),  # its place among the group's hits
    ]
)
Claims = NDArray[Any]
COUNTED = -1  # the group of the spots that the user has counted already; it never gives way

_SAME_SPOT = 0.6  # of the smaller box, that the larger covers
_FULLER = 1.2  # a symbol with this many times the strokes of another on its spot contains it
_APART = 4.0  # with this many times its area, it may merely lie over it, as a fan over a socket
_SPREAD = 1.7  # and its area may grow this many times as much as its strokes do...
_SHRUNK = 0.6  # ...or by any amount, if the other is there only at this scale or less
_BETTER = 0.05  # by how much a newcomer that is as full must outscore the spot's owner
_ELABORATE = 1.1  # inches of stroke; a symbol with more is no mere part of one twice its area
_SURE = 0.9  # a score that leaves no room for a twin of about the same fullness
_MOSTLY = 0.7


class _Meetings(NamedTuple):
    """Pairs of a new claim and an old one on one spot, and the new one's area over the old's."""

    new: Ints
    old: Ints
    areas: Doubles


def claims_of(
    sheets: ArrayLike,
    boxes: Doubles,
    scores: ArrayLike,
    figures: ArrayLike,
    group: int,
    scales: ArrayLike = 1.0,
) -> Claims:
    """The claims of one group's hits, numbered in the order given."""
    claims = np.zeros(len(boxes), CLAIM)
    claims["sheet"], claims["box"], claims["score"] = sheets, boxes.reshape(-1, 4), scores
    claims["figure"], claims["scale"] = np.multiply(figures, scales), scales
    claims["group"], claims["hit"] = group, np.arange(len(boxes))
    return claims


def covered(claims: Claims, by: Claims) -> Flags:
    """Which of some claims share a spot with any of some others."""
    return np.isin(np.arange(len(claims)), _meetings(claims, by).new)


def explained(claims: Claims, by: Claims) -> Flags:
    """Which of some claims lie where another is sure, and is about as large and as full."""
    new, old, areas = _meetings(claims, by)
    alike = (claims["figure"][new] < _FULLER**1.5 * by["figure"][old]) & (areas > 1 / _APART)
    return np.isin(np.arange(len(claims)), new[alike & (by["score"][old] >= _SURE)])


def contest(held: Claims, claims: Claims) -> tuple[Flags, Flags]:
    """Which old claims stand, and which new ones, once a new group has bid for their spots."""
    new, old, areas = _meetings(claims, held)
    groups = held["group"][old]
    counts = np.bincount(held["group"] - COUNTED)
    fullness = claims["figure"][new] / held["figure"][old]
    better = claims["score"][new] > held["score"][old] + _BETTER
    # Of two that fit alike, a spot goes to the one that was cut out at its size.
    resized = abs(np.log(held["scale"][old])) > abs(np.log(claims["scale"][new])) + 0.2
    better |= resized & (claims["score"][new] > held["score"][old] - _BETTER / 2)
    real, wins = np.ones(len(new), bool), np.zeros(len(new), bool)
    for group in np.unique(groups).tolist():
        pairs, count = groups == group, counts[group - COUNTED]
        # A much smaller symbol is part of a larger only if most of the larger's copies have it.
        over, under = pairs & (areas > _APART), pairs & (areas < 1 / _APART)
        real[over] = len(np.unique(new[over])) > len(claims) / 2
        real[under] = len(np.unique(old[under])) > count / 2
        # Two groups on the same spots are one symbol, or a whole and its part, and never twins.
        mutual = len(np.unique(old[pairs])) > _MOSTLY * max(count, len(claims))
        full, area = np.median(fullness[pairs]), np.median(areas[pairs])
        # Strokes must grow with the area, or it is the same symbol with more of its wires.
        compact = area < _SPREAD * full or np.median(held["scale"][old[pairs]]) < _SHRUNK
        # A room with its fittings is several symbols, however often they stand so.
        if area > _APART / 2 and np.median(held["figure"][old[pairs]]) > _ELABORATE:
            continue
        if full > (_FULLER**3 if mutual else _FULLER) and area > 0.8 and compact:
            wins[pairs] = True
        elif not mutual and full > 1 / _FULLER and area < 2:
            wins[pairs] = better[pairs]
    stands, admitted = np.ones(len(held), bool), np.ones(len(claims), bool)
    admitted[new[real & ~(wins & (groups != COUNTED))]] = False
    stands[old[real & admitted[new]]] = False
    return stands, admitted


def superseded(held: Claims, claims: Claims) -> list[int]:
    """The groups that are the newcomer's own symbol, but whose examples found fewer copies."""
    new, old, areas = _meetings(claims, held)
    fullness = abs(np.log(claims["figure"][new] / held["figure"][old]))
    level = claims["score"][new] > held["score"][old] - _BETTER
    same = np.unique(old[level & (fullness < np.log(_FULLER)) & (abs(np.log2(areas)) < 1.5)])
    groups, shared = np.unique(held["group"][same], return_counts=True)
    counts = np.bincount(held["group"] - COUNTED)[groups - COUNTED]
    outdone = (shared > _MOSTLY * counts) & (counts < _MOSTLY * len(claims))
    return groups[outdone & (groups != COUNTED)].tolist()


def _meetings(new: Claims, old: Claims) -> _Meetings:
    """Find the pairs by a sweep across each sheet."""
    keys = 4 * old["sheet"] + old["box"][:, 0]
    order = np.argsort(keys)
    widest = (old["box"][:, 2] - old["box"][:, 0]).max(initial=0)
    first = np.searchsorted(keys[order], 4 * new["sheet"] + new["box"][:, 0] - widest)
    counts = np.searchsorted(keys[order], 4 * new["sheet"] + new["box"][:, 2]) - first
    one = np.repeat(np.arange(len(new)), counts)
    other = order[np.arange(len(one)) + (first - np.cumsum(counts) + counts)[one]]
    level = new["box"][:, 1][one] < old["box"][:, 3][other]
    level &= new["box"][:, 3][one] > old["box"][:, 1][other]
    one, other = one[level], other[level]
    a, b = new["box"][one], old["box"][other]
    shared = _area(np.hstack([np.maximum(a[:, :2], b[:, :2]), np.minimum(a[:, 2:], b[:, 2:])]))
    met = shared > _SAME_SPOT * np.minimum(_area(a), _area(b))
    return _Meetings(one[met], other[met], _area(a[met]) / _area(b[met]))


def _area(boxes: Doubles) -> Doubles:
    return (boxes[:, 2] - boxes[:, 0]).clip(0) * (boxes[:, 3] - boxes[:, 1]).clip(0)
