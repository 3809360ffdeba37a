"""Which group each spot belongs to, as the groups are found one after another."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Doubles, Flags, Ints

CLAIM = np.dtype(
    [("sheet", "i8"), ("box", "f8", 4), ("score", "f8"), ("group", "i8"), ("hit", "i8")]
)
Claims = NDArray[Any]  # records of CLAIM, with boxes in fractions of the page
COUNTED = -1  # the group of the spots that the user has counted already; it never gives way

_SAME_SPOT = 0.6  # of the smaller box, that the larger covers
_FULLER = 1.6  # a symbol with this many times the area of another on its spot contains it
_APART = 3.0  # with so many, it may also merely lie over it, as a fan does over a socket
_BETTER = 0.05  # by how much a newcomer of the same size must outscore the spot's owner


class _Meetings(NamedTuple):
    """Pairs of a new claim and an old one on one spot, and the new one's area over the old's."""

    new: Ints
    old: Ints
    ratios: Doubles


def claims_of(sheets: Sequence[int] | Ints, boxes: Doubles, scores: Any, group: int) -> Claims:
    """The claims of one group's hits, numbered in the order given."""
    claims = np.zeros(len(sheets), CLAIM)
    claims["sheet"], claims["box"], claims["score"] = sheets, np.reshape(boxes, (-1, 4)), scores
    claims["group"], claims["hit"] = group, np.arange(len(sheets))
    return claims


def owners_scores(held: Claims, bodies: Claims) -> Doubles:
    """For each body, the score of the claim that covers it: 0 if none does, and 1 for a larger."""
    new, old, ratios = _meetings(bodies, held, of_new=True)
    scores = np.zeros(len(bodies))
    covering = np.where(
        (ratios < 1 / _APART) | (held["group"][old] == COUNTED), 1, held["score"][old]
    )
    np.maximum.at(scores, new, covering)
    return scores


def contest(held: Claims, claims: Claims) -> tuple[Flags, Flags]:
    """Which old claims stand, and which new ones, once a new group has bid for their spots."""
    new, old, ratios = _meetings(claims, held)
    groups = held["group"][old]
    counts = np.bincount(held["group"] - COUNTED)
    real = np.ones(len(new), bool)
    for group in np.unique(groups).tolist():
        # A much smaller symbol is part of a larger only if most of the larger's copies have it.
        over, under = (
            (groups == group) & (ratios > _APART),
            (groups == group) & (ratios < 1 / _APART),
        )
        real[over] = len(np.unique(new[over])) > len(claims) / 2
        real[under] = len(np.unique(old[under])) > counts[group - COUNTED] / 2
    better = claims["score"][new] > held["score"][old] + _BETTER
    wins = ((ratios > _FULLER) | (better & (ratios > 1 / _FULLER))) & (groups != COUNTED)
    stands, admitted = np.ones(len(held), bool), np.ones(len(claims), bool)
    admitted[new[real & ~wins]] = False
    stands[old[real & admitted[new]]] = False
    return stands, admitted


def _meetings(new: Claims, old: Claims, *, of_new: bool = False) -> _Meetings:
    """Find the pairs by a sweep across each sheet. With `of_new`, the new box must be covered."""
    keys = 4 * old["sheet"] + old["box"][:, 0]
    order = np.argsort(keys)
    widest = (old["box"][:, 2] - old["box"][:, 0]).max(initial=0)
    first = np.searchsorted(keys[order], 4 * new["sheet"] + new["box"][:, 0] - widest)
    counts = np.searchsorted(keys[order], 4 * new["sheet"] + new["box"][:, 2]) - first
    one = np.repeat(np.arange(len(new)), counts)
    other = order[np.arange(len(one)) + (first - np.cumsum(counts) + counts)[one]]
    a, b = new["box"][one], old["box"][other]
    shared = _area(np.hstack([np.maximum(a[:, :2], b[:, :2]), np.minimum(a[:, 2:], b[:, 2:])]))
    met = shared > (0.8 * _area(a) if of_new else _SAME_SPOT * np.minimum(_area(a), _area(b)))
    return _Meetings(one[met], other[met], _area(a[met]) / _area(b[met]))


def _area(boxes: Doubles) -> Doubles:
    return (boxes[:, 2] - boxes[:, 0]).clip(0) * (boxes[:, 3] - boxes[:, 1]).clip(0)
