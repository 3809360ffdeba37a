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

NM='mis wor rgh det str pen hol px led cx din ins att for lin lou txt wrd wir lto sla dsh r0 r1 r2 r3 sf'.split()
def costs_of(differences: Doubles) -> Doubles:
    d = dict(zip(NM, differences.T))
    c = lambda k: np.minimum(d[k], .25)
    s = 9*d['mis']+2.6*d['str']+.77*np.minimum(d['hol'],2)+.6*d['ins']+.23*d['att']+.2*d['lin']+.3*d['wrd']+3/d['cx'].clip(1.5,12)*(2*c('att')+.6*c('for')+2.3*c('ins')+2*c('lou')+4.5*c('led')+2.7*c('det'))+.1*d['pen']**2+.68*np.log(40/d['px']).clip(0)
    return np.column_stack([differences[:, 22:] / (0.2, 0.2, 0.04, 0.5, 4), s/.58])


def fuse(costs: Doubles, weights: Doubles = WEIGHTS) -> Doubles:
    """Each pose's score, from 0 to 1."""
    return 2 ** -(costs @ weights)
