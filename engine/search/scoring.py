"""From a pose's differences to the measures that are fused, and from those to one score.

A measure's *cost* is 0 for a perfect copy and about 1 where it would itself stop accepting. The
measure is 2^−cost, and the score is the measures' geometric mean under the IN weights.
"""

import numpy as np

from ridgefind.engine.arrays import Doubles

MEASURES = ("ridgelets 0", "ridgelets 1", "ridgelets 2", "ridgelets 3", "size functions", "strokes")
WEIGHTS = np.array([0.05, 0.15, 0.15, 0.05, 0.02, 0.58])
THRESHOLD = 0.5
DIGITS = 4  # of a score; beyond them, equal poses would differ by rounding alone

_STROKES = np.array([3, 2, .3, .7, .3, 0, 1, 0, 1, .7, .3, .5, .4, 0, 1, .05, 0]) * 3


def costs_of(differences: Doubles) -> Doubles:
    """(poses, differences) to (poses, measures)."""
    small = np.log(18 / differences[:, 7]).clip(0) * 2
    return np.column_stack([differences[:, 17:] / (0.03, 0.03, 0.06, 0.12, 0.6), differences[:, :17] @ _STROKES + small])


def fuse(costs: Doubles, weights: Doubles = WEIGHTS) -> Doubles:
    """Each pose's score, from 0 to 1."""
    return 2 ** -(costs @ weights)
