"""Between an example and its frame: the poses that filters allow, and measured poses as scores."""

from functools import cache

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats
from ridgefind.engine.search import differences as kinds
from ridgefind.engine.search import poses, rescore, scoring
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.found import Found
from ridgefind.engine.search.rivals import footprints
from ridgefind.engine.store.snapshot import StoredSheet
from ridgefind.engine.template.frame import Framed

_MIRRORS = {None: (1.0, -1.0), False: (1.0,), True: (-1.0,)}


class Assessor:
    """`dpi` is the example's."""

    def __init__(self, framed: Framed, dpi: float, filters: Filters) -> None:
        self.template, self.filters = framed.template, filters
        self.limits = cache(self._limits)
        self._framed = framed
        self._inch = dpi * framed.template.grain  # pixels of the frame to an inch
        self._references = rescore.describe(framed.template.patches)

    def assess(
        self, sheets: list[StoredSheet], counts: list[int], measured: Doubles, patches: Floats
    ) -> Found:
        """Rescore poses, of which each sheet in turn has its count."""
        placed, differences = measured[:, : poses.COLUMNS], measured[:, poses.COLUMNS :]
        steps = differences[:, kinds.PEN_STEP].astype(np.int64)
        distances, looks = rescore.compare(patches, self._references, steps)
        costs = scoring.costs_of(differences, distances)
        facts = np.array([(each.id, *each.pixels, each.dpi) for each in sheets]).reshape(-1, 4)
        ids, width, height, dpi = np.repeat(facts, counts, axis=0).T
        layout = self._framed.layout
        return Found(
            sheets=ids.astype(np.int64),
            boxes=(self.boxes(placed) / np.column_stack([width, height] * 2)).clip(0, 1),
            turns=self._turns(placed, dpi),
            bodies=footprints(placed, layout.half / layout.zoom),
            strokes=differences[:, kinds.STROKES] * differences[:, kinds.PIXELS],
            costs=costs,
            looks=looks,
            scores=scoring.fuse(costs),
        )

    def boxes(self, placed: Doubles) -> Doubles:
        """The box round the example in each pose, in pixels of the sheet."""
        x, y, angle, across, down, pen, mirror = placed.T[:, :, None]
        u, v = self._framed.hull.T
        points = x + 1j * y + (u * across * mirror + 1j * v * down) * np.exp(-1j * angle)
        corners = [points.real.min(1), points.imag.min(1), points.real.max(1), points.imag.max(1)]
        return np.column_stack(corners) + (0.5 + pen) * (-1, -1, 1, 1)

    def _turns(self, placed: Doubles, dpi: Doubles) -> Doubles:
        _, _, angle, across, down, _, mirror = placed.T
        degrees = np.degrees(angle - mirror * self._framed.upright).round(1) % 360
        scale = np.sqrt(across * down) * self._inch / dpi
        return np.column_stack([degrees.round(1), scale.round(3), mirror])

    def _limits(self, dpi: float, leniency: float) -> poses.Limits:
        filters, upright = self.filters, self._framed.upright
        least, greatest = (scale * dpi / self._inch for scale in filters.scale)
        # Poses that a symmetry makes alike are tried once, unless a filter tells them apart.
        symmetries = 0 if filters.angles else self.template.symmetries
        plain = filters.mirrored is None and symmetries & 3
        return poses.Limits(
            least_scale=max(least, self._framed.least_scale),
            greatest_scale=greatest,
            mirrors=np.array(_MIRRORS[False if plain else filters.mirrored]),
            angles=np.add.outer([upright, -upright], np.radians(np.array(filters.angles, float))),
            tolerance=float(np.radians(filters.angle_tolerance)),
            half_turn=symmetries & 4 > 0,
            leniency=leniency,
        )
