"""From one sheet's matched regions to aligned poses, through ever costlier tests.

Matches are tried in shells, the likeliest first, for as long as they turn up new copies. A sheet
that a hand drew gets a deeper first shell and easier tests.
"""

import numpy as np

from ridgefind.engine.arrays import Floats
from ridgefind.engine.regions.linework import Linework
from ridgefind.engine.regions.vectors import placements
from ridgefind.engine.search.align import MERIT, POSE, Scratch, align
from ridgefind.engine.search.propose import propose, screen
from ridgefind.engine.search.retrieve import Matches
from ridgefind.engine.search.suppress import suppress
from ridgefind.engine.template.probes import Probes
from ridgefind.engine.template.template import Template

# Each pair is for a plotted sheet and for a hand's. Lower merits find worse copies, more slowly.
_FIRST_SHELL = (0.012, 0.1)  # matches for each of the sheet's edges, lettering aside
_LEAST_MERITS = ((0.6, 0.55), (0.68, 0.48), (0.68, 0.54))  # after proposing, screening, aligning
_LIKELY = (0.9, 0.78)  # the merit of a pose that is probably a copy
_SPARE = (12, 110)  # poses that are measured, beyond three for each likely one
_PLAIN_TO_SEE = 0.87  # with this merit from screening, a pose is aligned however many others are
_PATIENCE = 2500  # matches that are worth trying for one more copy
_GROWTH = 4  # each shell reaches this many times as deep as the one before

_NO_POSES = np.zeros((0, POSE), np.float32)


def locate(
    template: Template,
    probes: Probes,
    linework: Linework,
    matches: Matches,
    scratch: Scratch,
    lenient: bool = False,
) -> Floats:
    """The aligned poses on a sheet. If `lenient`, the first shell's, however poor they are."""
    grid, maps, uneven = linework
    edges = grid.starts[grid.rows * grid.columns]
    proposed, screened, aligned = (
        0.01 if lenient else _blend(each, uneven) for each in _LEAST_MERITS
    )
    aligned, likely = aligned * template.attainable, _blend(_LIKELY, uneven) * template.attainable
    schedule = np.array([[5, 0], [4, aligned], [3, aligned], [2.5, 0]], np.float32)
    found, start, stop = _NO_POSES, 0, 80 + int(edges * _blend(_FIRST_SHELL, uneven**2))
    while start < len(matches.probes):
        discs, shell = probes.discs[matches.probes[start:stop]], matches.regions[start:stop]
        poses = propose(
            maps, template.keys[:24], discs, placements(shell), 0.6 if lenient else 0.25
        )
        poses = suppress(found, poses, proposed, 0.12, 6, 1.0)
        screen(grid, template.coarse, template.nearby, scratch.edges, poses)
        poses = suppress(found, poses, screened, 0.2, 4, 0.15 + 0.1 * uneven)
        poses = poses[: 30 + len(discs) // 12 + np.count_nonzero(poses[:, MERIT] >= _PLAIN_TO_SEE)]
        align(grid, template.coarse, scratch, poses, schedule, 4.0)
        fresh = suppress(found[found[:, MERIT] >= likely], poses, likely, 0.25, 1, 1.0)
        found = suppress(_NO_POSES, np.concatenate([found, poses]), aligned, 0.25, 2, 0.04)
        if lenient or len(fresh) * _PATIENCE < len(discs):
            break
        start, stop = stop, stop * _GROWTH
    return found[: int(_blend(_SPARE, uneven)) + 3 * np.count_nonzero(found[:, MERIT] >= likely)]


def _blend(pair: tuple[float, float], uneven: float) -> float:
    return pair[0] + (pair[1] - pair[0]) * uneven
