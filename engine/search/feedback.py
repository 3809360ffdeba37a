"""Relevance feedback: what a few right and wrong marks say of the other candidates.

A mark speaks only for what looks like it. Each candidate is compared with its nearest right mark
and its nearest wrong one, and the example itself counts as right. So a further right mark can
only raise a candidate, and a further wrong one can only lower it.
"""

import numpy as np

from ridgefind.engine.arrays import Doubles, Ints
from ridgefind.engine.fusion.weights import RANKING_FLOOR, in_weights
from ridgefind.engine.search import scoring
from ridgefind.engine.search.candidates import Candidates
from ridgefind.engine.search.rescore import LOOK_HARMONICS

_TRAITS = np.array([2.5, 2.5, 0.05, 0.35], np.float32)  # stretches, pen and size, beside a look
_NOISE = 0.004  # the squared distance between two looks at one symbol
_STRENGTH = 7.0  # the log-odds that a mark lends its exact copy


def refitted_weights(found: Candidates, right: Ints, wrong: Ints) -> Doubles:
    """The IN weights, refitted to the marked rows and to the example."""
    measures = np.vstack(
        [np.ones(len(scoring.MEASURES)), found.measures[right], found.measures[wrong]]
    )
    labels = np.arange(len(measures)) <= len(right)
    prior = scoring.weights()
    return in_weights(2 * measures - 1, labels, floor=RANKING_FLOOR, balanced=True, prior=prior)


def taught_odds(found: Candidates, right: Ints, wrong: Ints) -> Doubles:
    """The log-odds that the marks add to each candidate."""
    looks, traits = found.looks.astype(np.float32), found.traits * _TRAITS
    to_example = np.square(looks).sum(axis=1) + np.square(traits[:, :2]).sum(axis=1) + _NOISE
    to_right, to_wrong = (_nearest(looks, traits, rows) + _NOISE for rows in (right, wrong))
    for_it = np.exp(-np.square(3 * to_right / np.minimum(to_example, to_wrong)))
    against = np.exp(-np.square(2 * to_wrong / np.minimum(to_example, to_right)))
    return _STRENGTH * (for_it - against)


def _nearest(looks: np.ndarray, traits: np.ndarray, rows: Ints) -> Doubles:
    """Each candidate's squared distance to the nearest of some of them.

    Those may be mirrored or turned by quarters, since a symmetric symbol fits in several poses.
    """
    chosen = (
        looks[rows]
        .view(np.complex64)
        .reshape(len(rows), looks.shape[1] // (2 * LOOK_HARMONICS), LOOK_HARMONICS)
    )
    turns = (1j ** np.outer(np.arange(4), np.arange(LOOK_HARMONICS))).astype(np.complex64)
    posed = np.concatenate([chosen, chosen.conj()])[:, None] * turns[:, None]
    vectors = posed.reshape(-1, looks.shape[1] // 2).view(np.float32)
    squares = np.square(vectors).sum(axis=1) - 2 * looks @ vectors.T
    squares = squares.reshape(len(looks), 2, len(rows), 4).min(axis=(1, 3))
    sized = np.column_stack([np.hypot(*traits[:, :2].T), traits[:, 2:]])
    squares += np.square(looks).sum(axis=1)[:, None] + np.square(sized[:, None] - sized[rows]).sum(
        axis=2
    )
    return squares.min(axis=1, initial=1e3).clip(0).astype(float)
