"""The regions of an example that are looked up in the index."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Floats
from ridgefind.engine.regions.vectors import is_round, placements
from ridgefind.engine.regions.views import hole_rows, joined, reduced, view_rows
from ridgefind.engine.store.rows import Rows
from ridgefind.engine.template.fields import WEIGHT
from ridgefind.engine.template.template import Template

MOST_PROBES = 48
_APART = 30.0  # a probe this near to a chosen one adds little


class Probes(NamedTuple):
    """Discs in the template's frame, and their vectors for each FAISS index."""

    discs: Floats
    codes: tuple[Bytes, ...]
    size: float  # the template's, in units


def find_probes(template: Template) -> Probes:
    """Regions of several redrawings: large ones, on the symbol itself, and unlike each other."""
    views, discs = [], []
    for rows, zoom, margin in _views(template):
        placed = placements(rows.records)
        placed[:, :2] -= margin
        placed[:, :3] /= zoom * template.unit
        placed[:, :2] -= np.array([template.origin.real, template.origin.imag]) / template.unit
        views.append(rows)
        discs.append(placed)
    placed, codes = np.vstack(discs), joined(views).codes
    placed[is_round(codes[0]), 4:] = 0  # its phases are noise, so every angle must be tried
    chosen = _diverse(codes[0].astype(np.float32), _merits(template, placed))
    return Probes(placed[chosen], tuple(each[chosen] for each in codes), template.size)


def _views(template: Template) -> Iterator[tuple[Rows, float, float]]:
    """The regions of each redrawing, with its pixels to one of the tracing's, and its margin."""
    tracing, side = template.tracing, template.size * template.unit
    ink, margin = tracing.ink, min(int(side / 2), 100)
    bare = ink & (template.chance_map() > 0.4)
    yield hole_rows(tracing.contours, ~tracing.cuts, ink), 1.0, 0
    wired, whole = (np.pad(each, margin, "edge") for each in (bare, ink))
    yield view_rows(wired), 1.0, margin
    if cv2.countNonZero(wired) > cv2.countNonZero(bare):
        yield view_rows(bare), 1.0, 0
    if cv2.countNonZero(whole) > 1.03 * cv2.countNonZero(wired):
        yield view_rows(whole), 1.0, margin
    for factor in (2, 3, 9):
        if side / factor > 11:
            yield view_rows(reduced(wired, factor), factor), 1.0, margin
    for zoom in (0.7, 1.6) if side < 150 else (0.7,):
        grey = cv2.resize(255 * wired, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
        yield view_rows((grey > 110).view(np.uint8)), zoom, margin * zoom


def _merits(template: Template, discs: Floats) -> Floats:
    """How much of the symbol each disc holds, less for what else it holds or cannot see."""
    points = template.coarse.points[:: 1 + len(template.coarse.points) // 120]
    x, y = (points[:, axis] - discs[:, axis, None] for axis in (0, 1))
    shown = (2 * (1 - (x * x + y * y) / discs[:, 2:3] ** 2)).clip(0, 1)
    own, radii = shown @ points[:, WEIGHT], discs[:, 2] / template.size
    purity = own / (shown.sum(axis=1) + 1e-6)
    size = np.minimum(radii, 0.45) / np.maximum(radii, 1) ** 2
    return size * own**0.3 * purity * np.where(np.isnan(discs[:, 3]), 1.6, 1)


def _diverse(vectors: Floats, merits: Floats) -> list[int]:
    """Greedily, the vectors with the most merit that are not near one chosen before."""
    order = np.argsort(-merits, kind="stable")[: 12 * MOST_PROBES]
    vectors, merits = vectors[order], merits[order]
    squares = (vectors**2).sum(axis=1)
    novelty = ((squares[:, None] + squares - 2 * vectors @ vectors.T) / _APART**2).clip(0, 1)
    least, chosen = 0.08 * merits.max(initial=0), list[int]()
    left = merits.copy()
    while len(chosen) < MOST_PROBES and left.max(initial=0) > least:
        chosen.append(int(left.argmax()))
        left = np.minimum(left, merits * novelty[chosen[-1]])
    return order[chosen].tolist()
