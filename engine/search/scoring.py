"""From a pose's differences to the measures that are fused, and from those to one score.

A measure is 2^−cost, where the cost is 0 for a perfect copy and 1 where true copies give way to
look-alikes. The score is the measures' geometric mean under the IN weights, which
`benchmarks/fit_search.py` writes to weights.json.

The same small difference means more in a plain symbol than in an elaborate one, more when the rest
of the fit is clean than when it is rough, and more when there are few pixels to show it.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Doubles
from ridgefind.engine.search import differences as kinds

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_FITTED: dict[str, float] = json.loads(WEIGHTS_FILE.read_bytes())
MEASURES, WEIGHTS = tuple(_FITTED), np.array(list(_FITTED.values())) / sum(_FITTED.values())
THRESHOLD = 0.5
DIGITS = 4  # of a score; beyond them, equal poses would differ by rounding alone

_USUAL_STROKES = 3.0  # a triangle's: differences are scaled down in symbols with more
_CLEAN = 0.2  # the roughness at which a local flaw counts half
_AMPLE_PIXELS = 40.0  # across a symbol; under this, slack begins to hide real differences
_LABELLED = 0.3  # with this much text inside, stray ink there counts half, as a letter of it
_PART = 0.25  # a part is missing or extra once this much ink is; more of it says little more

# Each distance at a cost of 1, for the ridgelet levels and the size functions.
_DISTANCES = np.array([0.04, 0.048, 0.032, 0.08, 2.4])
_COARSENESS = np.array([0, 0, 2.5, 0, 0])  # and how much more it counts on few pixels
_GAINS = np.array([2.7, 5.5])  # from the prices below to the cost of missing ink, and of extra ink


class _Setting(NamedTuple):
    """How much differences count for each pose."""

    plain: Doubles  # 1 for a symbol of the usual amount of ink
    clean: Doubles  # from 1 for a smooth fit down to 0
    coarse: Doubles  # from 0, with ample pixels, up
    unlabelled: Doubles  # from 1, with no text inside, down to 0


def costs_of(differences: Doubles, distances: Doubles) -> Doubles:
    """The cost of each of the MEASURES, for each pose."""
    columns = differences.T
    setting = _Setting(
        plain=_USUAL_STROKES / columns[kinds.STROKES].clip(_USUAL_STROKES / 2, 4 * _USUAL_STROKES),
        clean=1 / (1 + (columns[kinds.ROUGH] / _CLEAN) ** 2),
        coarse=np.log(_AMPLE_PIXELS / columns[kinds.PIXELS]).clip(0),
        unlabelled=1 / (1 + (columns[kinds.TEXT] / _LABELLED) ** 2),
    )
    emphasis = setting.plain[:, None] + setting.coarse[:, None] * _COARSENESS
    strokes = [each(columns, setting) for each in (_missing, _extra)]
    return np.column_stack([distances / _DISTANCES * emphasis, np.transpose(strokes) * _GAINS])


def fuse(costs: Doubles, weights: Doubles = WEIGHTS) -> Doubles:
    """Each pose's score, from 0 to 1."""
    return 2 ** -(costs @ weights)


def outputs(costs: Doubles) -> Doubles:
    """Costs as the outputs of classifiers, from 1 for "yes" to −1, as the IN rule takes them."""
    return 2 * 2**-costs - 1


def _missing(columns: Doubles, setting: _Setting) -> Doubles:
    """Each factor here and below is a price: higher rejects more twins, and more poor copies."""
    part = columns.clip(max=_PART)
    outline = 13 * columns[kinds.MISSING] * (0.17 + setting.clean + 0.7 * setting.coarse)
    flaw = 5 * columns[kinds.MISSING_WORST].clip(max=_PART / 2) * setting.clean
    outer = (3.7 * part[kinds.MISSING_LEADS] + 4.4 * part[kinds.MISSING_OUTER]) * setting.plain
    inner = 0.9 * columns[kinds.MISSING_INNER].clip(max=2 * _PART) * (0.4 + setting.unlabelled)
    hollow = 0.75 * columns[kinds.HOLLOW].clip(max=2)
    stretch = columns[kinds.STRETCH] * (1.35 * setting.plain + 2.3 * setting.coarse)
    pen = 0.08 * columns[kinds.THINNER].clip(0, 1.2) ** 2
    return outline + flaw + outer + inner + hollow + stretch + pen


def _extra(columns: Doubles, setting: _Setting) -> Doubles:
    part = columns.clip(max=_PART)
    inside = (
        2 * part[kinds.INSIDE] * (0.6 + setting.unlabelled)
        + 0.7 * part[kinds.LOOSE_INSIDE] * setting.unlabelled
    )
    joined = 2.1 * part[kinds.ATTACHED] + 0.45 * part[kinds.FOREIGN]
    joined += 3 * part[kinds.OVERSHOOT] * setting.clean
    beside = 2 * part[kinds.AROUND] + 3 * columns[kinds.SLANTED].clip(max=2 * _PART)
    beside += 0.6 * (columns[kinds.DASHES] - 0.4).clip(0, 1) * setting.clean
    bulk = 0.48 * columns[kinds.INSIDE] + 0.15 * (
        columns[kinds.ATTACHED] + columns[kinds.LOOSE_INSIDE]
    )
    small = 5 * (part[kinds.ATTACHED] + part[kinds.FOREIGN]) * setting.coarse
    clutter = 1.5 * columns[kinds.WORD] + 0.1 * columns[kinds.WIRES]
    return (inside + joined + beside) * setting.plain + bulk + small + clutter
