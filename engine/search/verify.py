"""From one sheet's proposed poses to the best measured pose at each spot."""

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Ints
from ridgefind.engine.bitmap import Bitmap
from ridgefind.engine.kernels import inlined, kernel
from ridgefind.engine.search import fit
from ridgefind.engine.search.poses import (
    ACROSS,
    ANGLE,
    COLUMNS,
    DOWN,
    MIRROR,
    Limits,
    X,
    Y,
    allows,
    axes,
)
from ridgefind.engine.search.surplus import PATCH, SURPLUS_MEASURES, add_to_patch, measure_surplus
from ridgefind.engine.search.template import Template

_SAME_POSE = 0.13  # of the size: poses that move no part of the body by more will refine alike
_SAME_SPOT = 0.25  # of the size: between the centres of rival poses for one symbol
_HOPELESS = 0.45  # an edge cost above this is not worth a closer look
_PLAINER = 0.004  # edge cost that a mirror or a half turn must save, to be reported


@inlined
def _same_pose(one: Doubles, other: Doubles, size: float) -> bool:
    scale = one[DOWN] * size
    if one[MIRROR] != other[MIRROR] or abs(one[X] - other[X]) + abs(one[Y] - other[Y]) > 2 * _SAME_POSE * scale:
        return False
    turn = (one[ANGLE] - other[ANGLE] + np.pi) % (2 * np.pi) - np.pi
    growth = abs(one[ACROSS] - other[ACROSS]) + abs(one[DOWN] - other[DOWN])
    moved = np.hypot(one[X] - other[X], one[Y] - other[Y]) / scale
    return moved + np.hypot(turn, growth / (2 * one[DOWN])) / 2 < _SAME_POSE


@inlined
def _same_spot(one: Doubles, other: Doubles, size: float) -> bool:
    ratio = one[ACROSS] * one[DOWN] / (other[ACROSS] * other[DOWN])
    near = (one[X] - other[X]) ** 2 + (one[Y] - other[Y]) ** 2 < (_SAME_SPOT * size * one[DOWN]) ** 2
    return near and 0.7 < ratio < 1.4


@inlined
def _edge_cost(measures: Doubles) -> float:
    return (
        measures[fit.MISSING]
        + 0.4 * measures[fit.MISSING_WORST]
        + 0.1 * measures[fit.ROUGH]
        + 0.1 * min(measures[fit.DETAILS], 1.0)
        + 0.5 * measures[fit.STRETCH] ** 2
    )


@kernel
def verify(
    proposed: Doubles,
    known: Doubles,
    template: Template,
    limits: Limits,
    linework: Bitmap,
    lettering: Bitmap,
    shade: Bitmap,
) -> tuple[Doubles, Doubles, Floats, Ints]:
    """Refine the proposed poses, most promising first, skipping any like one already `known`.

    Returns the kept poses, their measures, their patches beside the template's at the same pen,
    and for each proposed pose the kept one that it led to: −1 for none and −2 for a known one.
    """
    count, size = len(proposed), template.size
    refined, edges = proposed.copy(), np.zeros((count, fit.EDGE_MEASURES))
    costs, leads_to = np.full(count, np.inf), np.full(count, -1)
    tried, tries = np.empty(count, np.int64), 0
    for n in range(count):
        for other in range(len(known)):
            if _same_pose(proposed[n], known[other], size):
                leads_to[n] = -2
                break
        if leads_to[n] == -2:
            continue
        for other in tried[:tries]:
            if _same_pose(proposed[n], refined[other], size):
                leads_to[n] = other
                break
        else:
            pose, tried[tries], leads_to[n] = refined[n], n, n
            tries += 1
            window, left, top = fit.window_round(pose, 1.1 * size * pose[DOWN] + 4, linework, lettering, shade)
            pose[X], pose[Y] = pose[X] - left, pose[Y] - top
            if fit.refine(pose, template.fitted, size, template.pen, window) and allows(
                limits, np.sqrt(pose[ACROSS] * pose[DOWN]), pose[ANGLE], pose[MIRROR], 0.0
            ):
                fit.measure_edges(pose, template, window, edges[n])
                plain = (pose[MIRROR] < 0) + (1 - np.cos(pose[ANGLE] - 0.1)) / 2
                costs[n] = _edge_cost(edges[n]) + _PLAINER * plain
                pose[X], pose[Y] = pose[X] + left, pose[Y] + top
            else:
                for column in range(COLUMNS):
                    pose[column] = proposed[n, column]
    kept, keeps, kept_as = np.empty(count, np.int64), 0, np.full(count, -1)
    for n in np.argsort(costs, kind="mergesort"):
        if costs[n] > _HOPELESS:
            break
        for k in range(keeps):
            if _same_spot(refined[n], refined[kept[k]], size):
                kept_as[n] = k
                break
        else:
            kept[keeps], kept_as[n] = n, keeps
            keeps += 1
    for n in range(count):
        if leads_to[n] >= 0:
            leads_to[n] = kept_as[leads_to[n]]
    poses = refined[kept[:keeps]]
    measures = np.empty((keeps, fit.EDGE_MEASURES + SURPLUS_MEASURES))
    patches = np.zeros((keeps, 2, PATCH, PATCH), np.float32)
    reach = np.hypot(template.distance.shape[0], template.distance.shape[1]) / 2
    for k in range(keeps):
        pose = poses[k].copy()
        window, left, top = fit.window_round(pose, reach * max(pose[ACROSS], pose[DOWN]), linework, lettering, shade)
        pose[X], pose[Y] = pose[X] - left, pose[Y] - top
        for column in range(fit.EDGE_MEASURES):
            measures[k, column] = edges[kept[k], column]
        measure_surplus(pose, template, window, measures[k, fit.EDGE_MEASURES :], patches[k, 0])
        _draw_template(template, pose, patches[k, 1])
    return poses, measures, patches, leads_to


@kernel
def _draw_template(template: Template, pose: Doubles, patch: Floats) -> None:
    """The template as it would look in the sheet's pen."""
    distance, weight = template.distance.reshape(-1), template.ink_weight.reshape(-1)
    pen = max(pose[5] / np.sqrt(pose[ACROSS] * pose[DOWN]), 0.5 - template.pen / 2) + 0.5
    for pixel in range(len(distance)):
        if distance[pixel] < pen:
            add_to_patch(patch, template, pixel, weight[pixel] * min(pen - distance[pixel], 1.0))
