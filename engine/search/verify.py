"""From one sheet's matched regions to the best measured pose at each spot."""

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Ints
from ridgefind.engine.kernels import kernel
from ridgefind.engine.layers import Layers
from ridgefind.engine.search.poses import ACROSS, COLUMNS, DOWN, Limits
from ridgefind.engine.search.surplus import SURPLUS_MEASURES, measure_surplus
from ridgefind.engine.search.template import PATCH, Template
from ridgefind.engine.search.trials import COST, Matches, same_spot, try_all
from ridgefind.engine.search.window import Window, cut_window, side_for

NOTHING, KNOWN = -1, -2  # what a match led to, unless it is the number of a new pose
MEASURED = COST + SURPLUS_MEASURES  # a pose, its edge measures and its surplus measures

_HOPELESS = 0.2  # a trial that costs more could not score enough to be reviewed


@kernel
def verify(
    matches: Matches, known: Doubles, template: Template, limits: Limits, layers: Layers
) -> tuple[Doubles, Floats, Ints]:
    """Try each match's poses, but none at a spot where a good one is `known`.

    Returns the new poses with their measures, their patches, and what each match led to.
    """
    trials, leads_to = try_all(matches, known, template, limits, layers)
    kept, keeps = np.empty(len(trials), np.int64), 0
    kept_as = np.full(len(trials) + 1, NOTHING)
    for n in np.argsort(trials[:, COST].copy()):
        if n < len(known):
            kept_as[n] = KNOWN
        elif trials[n, COST] < (np.inf if limits.lenient else _HOPELESS):
            for k in range(keeps):
                if same_spot(trials[n], trials[kept[k]], template.size):
                    kept_as[n] = k
                    break
            else:
                kept[keeps], kept_as[n] = n, keeps
                keeps += 1
    for match in range(len(leads_to)):
        leads_to[match] = kept_as[leads_to[match]]
    measured, patches = np.zeros((keeps, MEASURED)), np.zeros((keeps, PATCH, PATCH), np.float32)
    reach = np.hypot(template.distance.shape[0], template.distance.shape[1]) / 2
    for k in range(keeps):
        for column in range(COST):
            measured[k, column] = trials[kept[k], column]
        pose = measured[k, :COLUMNS]
        side = side_for(reach * max(pose[ACROSS], pose[DOWN]))
        pixels = np.empty(side * side, np.uint8)
        window = Window(pixels, side, *cut_window(pose, layers, pixels, side))
        measure_surplus(pose, template, window, measured[k, COST:], patches[k])
    return measured, patches, leads_to
