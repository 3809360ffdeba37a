"""Re-ranking through a collection's own neighbours.

Two shapes of one family may look little alike, and yet be joined by a chain of shapes that do. A
short random walk on the graph of nearest neighbours spreads each shape over its family, and shapes
whose walks overlap are kin. Only the part of the graph near the example is ever built.
"""

from collections.abc import Callable

import numpy as np

from ridgefind.engine.arrays import Floats, Ints

COUNT = 12  # neighbours of a row: more bridge wider gaps, and also those between families
FEWEST_ROWS = 100  # in a smaller collection, nearly everything is everything's neighbour

_HOPS = 3  # from the example's best matches: more find farther kin, and look up more rows
_MOST_ROWS = 160  # no further hop is made once the graph is this large
_LINKS = np.exp(-1.5 * np.arange(COUNT) / COUNT).astype(np.float32)  # by a neighbour's rank
_ONE_SIDED = 0.1  # the worth of a link that is not returned: more lets a bland shape join families
_STEPS = 3  # of a walk, after its first
_FADE = 0.9  # of each step against the one before
_SOURCES = np.exp(-0.5 * np.arange(COUNT)).astype(np.float32)  # how each best match counts
_STRANGER = 0.02  # the share of its score that a row keeps without any kinship


def kinship(shortlist: Ints, neighbours_of: Callable[[Ints], Ints]) -> tuple[Ints, Floats]:
    """The sorted rows in and near a ranked shortlist, and the share of its score each may keep."""
    best = shortlist[:COUNT]
    rows = np.sort(best)
    for _ in range(_HOPS):
        if len(rows) < _MOST_ROWS:
            rows = np.union1d(rows, neighbours_of(rows))
    rows = np.union1d(rows, shortlist)
    walks = _walks(_transitions(rows, neighbours_of(rows)))
    own = np.sqrt(_SOURCES[: len(best)] @ walks[np.searchsorted(rows, best)] / _SOURCES.sum())
    overlap = np.sqrt(walks) @ own
    return rows, _STRANGER + (1 - _STRANGER) * overlap / overlap.max()


def _transitions(rows: Ints, nearest: Ints) -> Floats:
    """The chance of a step from each row to each other. One that leaves the graph is lost."""
    places = np.minimum(np.searchsorted(rows, nearest), len(rows) - 1)
    sources, ranks = np.nonzero(rows[places] == nearest)
    links = np.identity(len(rows), np.float32)
    links[sources, places[sources, ranks]] = _LINKS[ranks]
    links = np.minimum(links, links.T) + np.float32(_ONE_SIDED) * links
    return links / links.sum(axis=1, keepdims=True)


def _walks(transitions: Floats) -> Floats:
    """Where a walk from each row spends its time."""
    step, visits = transitions, transitions.copy()
    for _ in range(_STEPS):
        step = np.float32(_FADE) * step @ transitions
        visits += step
    return visits / visits.sum(axis=1, keepdims=True)
