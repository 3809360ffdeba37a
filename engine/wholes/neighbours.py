"""Re-ranking through a collection's own neighbours.

Two shapes of one family may look little alike, and yet be joined by a chain of shapes that do. A
short random walk on the graph of nearest neighbours spreads each shape over its family, and shapes
whose walks overlap are kin. Only the part of the graph near the example is ever built.
"""

from collections.abc import Callable

import numpy as np

from ridgefind.engine.arrays import Floats, Ints

COUNT = 12  # Each row has this many neighbours. More bridge wider gaps, also between families.
FEWEST_ROWS = 100  # In a smaller collection, nearly all rows are neighbours of each other.

_HOPS = 3  # The graph grows by this many hops from the example's best matches.
_MOST_ROWS = 160  # No further hop is made once the graph is this large.
# A link is weaker the lower its neighbour ranks.
_LINKS = np.exp(-1.5 * np.arange(COUNT) / COUNT).astype(np.float32)
# A link that is not returned is worth this. More lets a bland shape join families.
_ONE_SIDED = 0.1
_STEPS = 3  # A walk takes this many steps after its first.
_FADE = 0.9  # Each step counts for this share of the one before.
# Each of the best matches counts for less than the one before it.
_SOURCES = np.exp(-0.5 * np.arange(COUNT)).astype(np.float32)
_STRANGER = 0.02  # A row with no link to the best matches keeps this share of its score.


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
