"""The optimal linear weights for two-class classifiers (thesis 4.4).

A classifier's validation U is its output times the true label, ±1, so it is positive when the
classifier is right. The best weights maximise the mean of the fused U over its deviation.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from ridgefind.engine.arrays import Doubles
from ridgefind.engine.errors import OptionError

RANKING_FLOOR = 0.1  # This suits scores of about ±1. A higher floor spreads the weight more evenly.
PRIOR_SAMPLES = 6.0  # A prior is worth this many samples. More makes a refit steadier.

_NO_VARIANCE = 1e-12  # Rounding leaves a constant with about this variance.


def validation(scores: ArrayLike, labels: ArrayLike) -> Doubles:
    """U (samples, classifiers), from scores of that shape and labels of ±1 or true and false."""
    outputs, truth = np.asarray(scores, np.float64), np.asarray(labels)
    if outputs.ndim != 2 or truth.shape != outputs.shape[:1] or not outputs.size:
        raise OptionError("Give scores as (samples, classifiers), and one label a sample.")
    if not np.isfinite(outputs).all():
        raise OptionError("Scores must be finite numbers.")
    return np.where(truth > 0, 1.0, -1.0)[:, None] * outputs


def _shares(labels: ArrayLike, balanced: bool) -> Doubles:
    """How much each sample counts. They sum to 1."""
    right = np.asarray(labels) > 0
    shares = 1 / np.where(right, right.sum(), (~right).sum()) if balanced else np.ones(len(right))
    return shares / shares.sum()


def _unit_sum(weights: Doubles) -> Doubles:
    """Weights scaled to sum to 1, or equal ones if no classifier beats chance."""
    total = weights.sum()
    return weights / total if total > 0 else np.full(len(weights), 1 / len(weights))


def in_weights(
    scores: ArrayLike,
    labels: ArrayLike,
    *,
    dirac: float = 0.0,
    floor: float = 0.0,
    balanced: bool = False,
    prior: ArrayLike | None = None,
    prior_samples: float = PRIOR_SAMPLES,
) -> Doubles:
    """The IN rule, optimal for independent normal classifiers (algorithm 4.1). Weights sum to 1.

    `scores` is (samples, classifiers), positive for "yes", and `labels` are ±1. A classifier
    weighs μ/σ², or nothing if it is worse than chance. One whose variance is at most `dirac`
    counts as a Dirac distribution, weighs μ, and is mixed in by proposition 3.

    The rest is for ranking from a few samples, where that rule is too jumpy. Variances are raised
    to `floor`, right and wrong samples count equally if `balanced`, and the result is pulled
    towards the weights `prior` as though these came from `prior_samples` more samples.
    """
    valid, shares = validation(scores, labels), _shares(labels, balanced)
    mean = shares @ valid
    variance = np.maximum(shares @ (valid - mean) ** 2, floor)
    merit, certain = np.maximum(mean, 0), variance <= max(dirac, _NO_VARIANCE)
    normal = np.divide(merit, variance, out=np.zeros_like(merit), where=~certain)
    a, b = normal.sum(), merit[certain].sum()
    weights = np.where(certain, merit, normal * (1 - b / a) if a > b else 0)  # λN/λD = 1 − B/A
    if prior is None:
        return _unit_sum(weights)
    trust = len(valid) / (len(valid) + prior_samples) if weights.any() else 0.0
    return trust * _unit_sum(weights) + (1 - trust) * _unit_sum(np.asarray(prior, np.float64))


def dn_weights(scores: ArrayLike, labels: ArrayLike) -> Doubles:
    """The DN rule, optimal for dependent classifiers with a normal sum (algorithm 4.2).

    It maximises μ·α / √(αᵀΣα) over α ≥ 0. That ratio rises with μ·α / √(αᵀ(Σ + μμᵀ)α), so the
    answer is the non-negative least-squares fit of U·α to 1, which also holds where Σ is singular.
    """
    from scipy.optimize import nnls  # slow to import, and IN does without it

    valid = validation(scores, labels)
    samples, count = valid.shape
    # A trace of ridge shares the weight among identical classifiers, instead of picking one.
    ridge = np.eye(count) * math.sqrt(_NO_VARIANCE * samples) * np.abs(valid).max()
    system, target = np.vstack([valid, ridge]), np.append(np.ones(samples), np.zeros(count))
    return _unit_sum(nnls(system, target, maxiter=100 * count)[0])
