"""One example on a batch of sheets: retrieve, locate, measure and rescore."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Ints
from ridgefind.engine.example import Example
from ridgefind.engine.regions.linework import unpack_linework
from ridgefind.engine.search import rescore
from ridgefind.engine.search.align import POSE, XX, XY, YX, YY, Scratch
from ridgefind.engine.search.locate import LENIENT, effort_for, locate
from ridgefind.engine.search.measure import DIFFERENCES, PATCH, measure
from ridgefind.engine.search.retrieve import retrieve
from ridgefind.engine.store.snapshot import Snapshot
from ridgefind.engine.template.fields import X, Y
from ridgefind.engine.template.probes import Probes, find_probes
from ridgefind.engine.template.template import Template, build_template


class Query(NamedTuple):
    """An example, prepared once for all sheets."""

    template: Template
    probes: Probes
    patch: rescore.Described

    @classmethod
    def of(cls, example: Example, letters: bool | None = None) -> "Query":
        """Prepare an example. `letters` is as for `build_template`."""
        template = build_template(example, letters)
        patch = rescore.describe_template(template.fine, template.radius)
        return cls(template, find_probes(template), patch)


class Examined(NamedTuple):
    """Aligned poses, a row each, with the raw evidence on them by name."""

    sheets: Ints
    poses: Floats
    evidence: dict[str, Floats]
    looks: Floats  # see `rescore.compare`


def examine(
    snapshot: Snapshot, query: Query, sheets: Sequence[int], lenient: bool = False
) -> Examined:
    """Every pose that passes the tests on some sheets or, if `lenient`, the best there are."""
    template, probes, patch = query
    scratch = Scratch.sized(template.fine)
    shapes = (0,), (0, POSE), (0, len(DIFFERENCES)), (0, PATCH, PATCH)
    found = [tuple(np.zeros(shape, np.float32) for shape in shapes)]
    for matches in retrieve(snapshot.table("regions"), probes, sheets, 1.5 if lenient else 1):
        linework = unpack_linework(snapshot.layers(matches.sheet).edges)
        effort = LENIENT if lenient else effort_for(linework)
        poses = locate(template, probes, linework, matches, scratch, effort)
        if len(poses):
            differences, patches = measure(
                linework.grid, template.fine, template.depths, template.radius, scratch, poses
            )
            found.append((np.full(len(poses), matches.sheet), poses, differences, patches))
    ids, poses, facts, patches = map(np.concatenate, zip(*found, strict=True))
    distances, looks = rescore.compare(patches, patch)
    sound = np.isfinite(facts).all(axis=1) & np.isfinite(poses).all(axis=1)
    columns = np.hstack([facts, distances])[sound].T
    evidence = dict(zip((*DIFFERENCES, *rescore.DISTANCES), columns, strict=True))
    return Examined(ids[sound].astype(np.int64), poses[sound], evidence, looks[sound])


def placed(poses: Floats, points: np.ndarray) -> np.ndarray:
    """Where each pose puts each of some points of the template's frame, as complex pixels."""
    origins, across, down = (
        poses[:, [x]] + 1j * poses[:, [y]] for x, y in ((X, Y), (XX, YX), (XY, YY))
    )
    return origins + across * points.real + down * points.imag


def boxes_of(template: Template, poses: Floats) -> Doubles:
    """The box round the symbol in each pose, in pixels of the sheet."""
    points = placed(poses, template.outline)
    sides = [points.real.min(1), points.imag.min(1), points.real.max(1), points.imag.max(1)]
    return np.column_stack(sides) + np.array([-1.0, -1.0, 1.0, 1.0])


def bodies_of(template: Template, poses: Floats) -> Doubles:
    """Each pose's body, as `suppress.winners` takes it: a centre, and two half axes from it."""
    centre, *ends = placed(poses, template.axes).T
    return np.column_stack([centre, *(end - centre for end in ends)]).astype(complex).view(float)
