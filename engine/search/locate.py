"""From one sheet's matched regions to aligned poses, through ever costlier tests.

Matches are tried in shells, the likeliest first, for as long as they turn up new copies. A sheet
that a hand drew gets a deeper first shell and easier tests.
"""

from typing import NamedTuple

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


class Effort(NamedTuple):
    """How hard a sheet is searched. Each setting trades the worst copies against time."""

    shell: float  # the matches that are always tried, for each of the sheet's edges
    patience: float  # the matches that are worth trying for one more copy
    misses: float  # the share of the key points that a proposed pose may miss
    proposed: float  # the least merit of a pose after proposing,
    screened: float  # after screening,
    aligned: float  # and after aligning
    likely: float  # the merit of a pose that is probably a copy
    spare: float  # the poses that are measured, beyond three for each likely one


PLOTTED = Effort(0.012, 1500, 0.25, 0.6, 0.68, 0.68, 0.9, 12)
BY_HAND = Effort(0.1, 2500, 0.25, 0.55, 0.48, 0.54, 0.78, 110)
LENIENT = Effort(0.0, 0, 0.8, 0.01, 0.01, 0.01, 1.0, 200)  # to make up a number of poor poses


def effort_for(linework: Linework) -> Effort:
    """Between the two, by how uneven the sheet is."""
    share = linework.unevenness**1.5
    return Effort(*(low + (high - low) * share for low, high in zip(PLOTTED, BY_HAND, strict=True)))


def locate(
    template: Template,
    probes: Probes,
    linework: Linework,
    matches: Matches,
    scratch: Scratch,
    effort: Effort,
) -> Floats:
    """The aligned poses on a sheet, the best first."""
    grid, maps, _ = linework
    aligned, likely = effort.aligned * template.attainable, effort.likely * template.attainable
    schedule = np.array([[5, 0], [4, aligned], [3, aligned], [2.5, 0]], np.float32)
    found = none = np.zeros((0, POSE), np.float32)
    start, stop = (
        0,
        int(80 + 4 * effort.spare + effort.shell * grid.starts[grid.rows * grid.columns]),
    )
    while start < len(matches.probes):
        discs, shell = probes.discs[matches.probes[start:stop]], matches.regions[start:stop]
        poses = propose(maps, template.keys[:24], discs, placements(shell), effort.misses)
        poses = suppress(found, poses, effort.proposed, 0.12, 6, 1.0)
        screen(grid, template.coarse, template.nearby, scratch.edges, poses)
        poses = suppress(found, poses, effort.screened, 0.2, 4, 0.2)
        plain = np.count_nonzero(poses[:, MERIT] >= 0.87)
        poses = poses[: plain + int(effort.spare) + len(discs) // 12]
        align(grid, template.coarse, scratch, poses, schedule, 4.0)
        fresh = suppress(found[found[:, MERIT] >= likely], poses, likely, 0.25, 1, 1.0)
        found = suppress(none, np.concatenate([found, poses]), aligned, 0.25, 2, 0.04)
        if len(fresh) * effort.patience < len(discs):
            break
        start, stop = stop, 4 * stop
    return found[: int(effort.spare) + 3 * np.count_nonzero(found[:, MERIT] >= likely)]
