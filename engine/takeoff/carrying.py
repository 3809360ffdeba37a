"""Carry marks, areas and the checked count from a sheet over to its revision."""

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from ridgefind.engine.arrays import Box
from ridgefind.engine.revisions.changes import Changes
from ridgefind.engine.takeoff.count import Result
from ridgefind.engine.takeoff.following import Succession
from ridgefind.engine.takeoff.plan import Area, Mark, Plan, Revision
from ridgefind.engine.takeoff.records import Work
from ridgefind.engine.takeoff.spots import corners, same_spot


def carried(work: Work, succession: Succession) -> Plan:
    """The plan on the new sheet. A mark whose ink has changed stays behind, and is not lost."""
    (old, new, fit), plan = succession, work.plan
    before = work.counted.get(old, ())
    if fit:
        before = tuple(each._replace(box=fit.box(each.box)) for each in before)

        def mark_now(mark: Mark) -> Mark:
            stays = mark.sheet != old or not fit.same(mark.box)
            return mark if stays else mark._replace(sheet=new, box=fit.box(mark.box))

        def area_now(area: Area) -> Area:
            points = fit.points(np.array(area.polygon)).tolist()
            return area._replace(sheet=new, polygon=tuple((x, y) for x, y in points))

        areas = tuple(area_now(area) if area.sheet == old else area for area in plan.areas)
        plan = replace(plan.with_marks(mark_now), areas=areas)
    redrawn = tuple(each.box for each in fit.differences) if fit else None
    revision = Revision(old, new, tuple(symbol.key for symbol in plan.symbols), before, redrawn)
    earlier = (each for each in plan.revisions if each.old not in (old, new))
    return replace(plan, revisions=(*earlier, revision))


def held(work: Work, succession: Succession, results: Mapping[str, Result]) -> Plan:
    """Settle the spots whose ink is the same, but that the search now judges otherwise.

    A shifted plot or a new scan moves scores a little, which must not undo the user's checking.
    """
    (old, new, fit), plan = succession, work.plan
    if fit is None:
        return plan
    for symbol in plan.symbols:
        result = results[symbol.name]
        was = [each.box for each in work.counted.get(old, ()) if each.symbol == symbol.key]
        hits = [hit for hit in result.hits if (hit.path, hit.page) == new.place]
        before, now = [fit.box(box) for box in was], [hit.box for hit in hits]
        marked = [mark.box for mark in symbol.marks if mark.sheet == new]
        lost = [
            Mark(new, box, True, "settled")
            for origin, box in zip(was, before, strict=True)
            if same_spot(box, now + marked) is None and fit.same(origin)
        ]
        gained = [
            Mark(new, box, False, "settled")
            for box in now
            if same_spot(box, before + marked) is None and fit.same(_on_old_sheet(fit, box))
        ]
        plan = plan.with_symbol(replace(symbol, marks=(*symbol.marks, *lost, *gained)))
    return plan


def _on_old_sheet(fit: Changes, box: Box) -> Box:
    points = cv2.transform(np.array([corners(box)]), cv2.invertAffineTransform(fit.matrix))[0]
    (x0, y0), (x1, y1) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return x0, y0, x1, y1
