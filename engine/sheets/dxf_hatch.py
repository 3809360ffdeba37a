"""The strokes of a hatch pattern.

ezdxf's own hatching moves the pattern at random, gives up by the clock, and lets upright lines leak
out of a hatch with islands. Only its dashing is used here.
"""

from collections.abc import Iterator

import numpy as np
from ezdxf.entities.polygon import DXFPolygon
from ezdxf.math import Vec2
from ezdxf.path import Path
from ezdxf.render.hatching import DenseHatchingLinesError, HatchBaseLine, pattern_baselines

from ridgefind.engine.arrays import Doubles

_MOST_STROKES = 200_000  # a pattern with more is drawn as a solid fill
_FLATNESS = 0.1  # of the pattern's spacing: how far a loop's polygon may stray from its curves


def hatch_strokes(hatch: DXFPolygon, loops: list[Path], finest: float) -> list[tuple[Vec2, Vec2]]:
    """The ends of each stroke, in the hatch's plane. Raises `DenseHatchingLinesError`."""
    strokes: list[tuple[Vec2, Vec2]] = []
    for baseline in pattern_baselines(hatch, finest):
        spacing = abs(baseline.normal_distance)
        flat = (list(loop.flattening(_FLATNESS * spacing)) for loop in loops)
        polygons = [np.array([(p.x, p.y) for p in points]) for points in flat if points]
        if not polygons:
            break
        starts = np.vstack(polygons)
        ends = np.vstack([np.roll(polygon, -1, axis=0) for polygon in polygons])
        width, height = np.ptp(starts, axis=0)
        period = sum(map(abs, baseline.line_pattern))
        if (width + height + (width * height / period if period else 0)) / spacing > _MOST_STROKES:
            raise DenseHatchingLinesError
        for distance, start, end in _spans(baseline, starts, ends):
            strokes += baseline.pattern_renderer(distance).render(start, end)
    return strokes


def _spans(
    baseline: HatchBaseLine, starts: Doubles, ends: Doubles
) -> Iterator[tuple[float, Vec2, Vec2]]:
    """Each stretch of a line that lies inside the edges, and the line's distance from the base.

    An edge holds its lower end and not its upper, so every line crosses an even number of edges.
    """
    along, spacing = np.array(tuple(baseline.direction)), abs(baseline.normal_distance)
    normal = np.array([-along[1], along[0]])
    first, last = (
        ((points - tuple(baseline.origin)) * normal).sum(axis=1) / spacing
        for points in (starts, ends)
    )
    lowest = np.ceil(np.minimum(first, last))
    counts = (np.ceil(np.maximum(first, last)) - lowest).astype(int)
    edges = np.repeat(np.arange(len(starts)), counts)
    lines = lowest[edges] + np.arange(len(edges)) - (counts.cumsum() - counts)[edges]
    shares = (lines - first[edges]) / (last - first)[edges]
    points = starts[edges] + shares[:, None] * (ends - starts)[edges]
    for a, b in np.lexsort((points @ along, lines)).reshape(-1, 2).tolist():
        start, end = Vec2(*points[a]), Vec2(*points[b])
        if not start.isclose(end):
            yield baseline.signed_distance(start), start, end
