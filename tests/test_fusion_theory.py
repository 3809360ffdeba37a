"""The thesis's claims about IN and DN, on its five families of synthetic classifiers (5.4.1)."""

import functools

import numpy as np
import pytest

from ridgefind.fusion import Fusion, dn_weights, expected_error, in_weights

INDEPENDENT_NORMAL = ["identical", "independent normal"]
NORMAL = [*INDEPENDENT_NORMAL, "dependent normal"]
FAMILIES = [*NORMAL, "independent mixed", "dependent mixed"]
SAMPLES = 2000
LABELS = np.repeat([1, -1], SAMPLES // 2)


def normal_law(rng, count, family):
    """The mean of a multivariate normal, and the matrix that colours its noise."""
    distinct = 1 if family == "identical" else count
    means = np.resize(rng.uniform(0.1, 1, distinct), count)
    colour = np.diag(np.resize(rng.uniform(0.2, 1.2, distinct), count))
    if family.startswith("dependent"):
        square = rng.normal(size=(count, count))
        colour = np.linalg.eigh(square + square.T)[1] @ colour
    return means, colour


@functools.cache
def draws(family, count):
    """Forty sets of classifiers, each with outputs to train on and outputs to test on."""
    rng = np.random.default_rng([FAMILIES.index(family), count])
    sets = []
    for _ in range(40):
        a, b, c = (normal_law(rng, count, family) for _ in range(3))
        quarters = {"independent mixed": (a, a, b, b), "dependent mixed": (a, a, b, c)}
        valid = [
            rng.normal(size=(2, SAMPLES // 4, count)) @ colour.T + means
            for means, colour in quarters.get(family, (a,) * 4)
        ]
        sets.append(np.concatenate(valid, axis=1) * LABELS[:, None])
    return sets


def disagreement(family, count):
    pairs = [(in_weights(z, LABELS), dn_weights(z, LABELS)) for z, _ in draws(family, count)]
    return np.mean([np.abs(ours - theirs).sum() / 2 for ours, theirs in pairs])


@functools.cache
def error_rate(family, count, rule):
    sets = draws(family, count)
    return np.mean([1 - Fusion(rule).fit(z, LABELS).score(fresh, LABELS) for z, fresh in sets])


def gap_to_theory(family, rule):
    """Measured error less that of equation 4.7, for three classifiers, which still err."""
    gaps = []
    for z, _ in draws(family, 3):
        fusion = Fusion(rule).fit(z, LABELS)
        theory = expected_error(z, LABELS, fusion.weights_[0], independent=rule == "in")
        gaps.append(abs(1 - fusion.score(z, LABELS) - theory))
    return np.mean(gaps)


@pytest.mark.parametrize("count", [3, 9, 20])
@pytest.mark.parametrize("family", INDEPENDENT_NORMAL)
def test_in_and_dn_agree_for_independent_normal_classifiers(family, count):
    assert disagreement(family, count) < 0.06
    assert disagreement("dependent normal", count) > 2.5 * disagreement(family, count)


@pytest.mark.parametrize(
    ("family", "rule"),
    [(family, "in") for family in INDEPENDENT_NORMAL] + [(family, "dn") for family in NORMAL],
)
def test_the_error_matches_equation_4_7_where_the_hypotheses_hold(family, rule):
    assert gap_to_theory(family, rule) < 0.006  # what 2,000 samples of a 13% error scatter by


@pytest.mark.parametrize("family", ["dependent normal", "dependent mixed"])
def test_the_error_departs_from_equation_4_7_where_independence_fails(family):
    assert gap_to_theory(family, "in") > 0.012


@pytest.mark.parametrize("count", [3, 9, 20])
@pytest.mark.parametrize("family", FAMILIES)
def test_in_and_dn_beat_median_and_max(family, count):
    linear = max(error_rate(family, count, rule) for rule in ("in", "dn"))
    assert linear < min(error_rate(family, count, rule) for rule in ("median", "max"))


@pytest.mark.parametrize("count", [3, 9, 20])
@pytest.mark.parametrize("family", FAMILIES)
def test_in_and_dn_beat_the_mean(family, count):
    learnt, mean = (
        max(error_rate(family, count, r) for r in ("in", "dn")),
        error_rate(family, count, "mean"),
    )
    if family == "identical":  # equal weights are the optimum here, so the rules can only find them
        assert learnt == pytest.approx(mean, abs=0.003)
    elif (family, count) == ("dependent mixed", 20):  # the thesis's own exception
        assert learnt < mean + 0.003
    else:
        assert learnt < mean


def test_no_positive_weights_beat_dn():
    rng = np.random.default_rng(0)
    for z, _ in draws("dependent normal", 3)[:10]:
        least = expected_error(z, LABELS, dn_weights(z, LABELS))
        assert all(least <= expected_error(z, LABELS, w) for w in rng.dirichlet([0.5] * 3, 100))
