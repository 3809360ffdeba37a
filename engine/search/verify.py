"""From one sheet's matched regions to the best measured pose at each spot."""

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Ints
from ridgefind.engine.kernels import kernel
from ridgefind.engine.layers import Layers
from ridgefind.engine.search import differences
from ridgefind.engine.search.poses import COLUMNS, Limits
from ridgefind.engine.search.surplus import measure_surplus
from ridgefind.engine.search.trials import COST, Matches, best_at_spot, try_all
from ridgefind.engine.template.frame import Template
from ridgefind.engine.template.patch import PATCH

MEASURED_COLUMNS = COLUMNS + differences.COLUMNS  # a pose and its differences

_HOPELESS = 0.2  # a trial that costs more could not score enough to be reviewed


@kernel
def verify(
    matches: Matches, earlier: Doubles, template: Template, limits: Limits, layers: Layers
) -> tuple[Doubles, Ints, Doubles, Floats, Ints]:
    """Try each match's poses, unless an `earlier` trial makes that pointless.

    Returns all the trials; which new ones are the best at their spots, with their differences and
    patches; and for each match the best trial at the spot that it led to, or −1.
    """
    trials, grid, leads_to = try_all(matches, earlier, template, limits, layers)
    kept, keeps = np.empty(len(trials), np.int64), 0
    best = np.full(len(trials) + 1, -1)
    for n in range(len(trials)):
        if np.isfinite(trials[n, COST]) and trials[n, COST] < _HOPELESS * limits.leniency:
            best[n] = best_at_spot(n, trials, grid, template)
            if best[n] == n >= len(earlier):
                kept[keeps] = n
                keeps += 1
    for match in range(len(leads_to)):
        leads_to[match] = best[leads_to[match]]
    measured, patches = (
        np.zeros((keeps, MEASURED_COLUMNS)),
        np.zeros((keeps, PATCH, PATCH), np.float32),
    )
    for k in range(keeps):
        for column in range(COST):
            measured[k, column] = trials[kept[k], column]
        pose = measured[k, :COLUMNS]
        measure_surplus(pose, template, layers, measured[k, COLUMNS:], patches[k])
    return trials, kept[:keeps], measured, patches, leads_to
