"""Each rule and classifier against its formula, and `Fusion` as scikit-learn's users expect it."""

import json
from dataclasses import asdict

import numpy as np
import pytest
from shapes import line_symbol

from ridgefind import OptionError, fusion
from ridgefind.engine.papers.recogniser import likeness
from ridgefind.engine.wholes.damage import distort, pose
from ridgefind.fusion import CLASSIFIERS, RULES, Fusion, Method, Recogniser

TRAINED = sorted(CLASSIFIERS.keys() - {"plain"})
LABELS = np.array([1, 1, -1, -1])


def outputs(*laws):
    """Four samples whose validation has exactly each (mean, variance)."""
    means, variances = np.transpose(laws)
    return (means + np.outer([1, -1, 1, -1], np.sqrt(variances))) * LABELS[:, None]


def distances(seed, classes=3, noise=(0.08, 0.15, 0.6)):
    """(samples, classes, parts), smaller for the true class, and the labels."""
    rng = np.random.default_rng(seed)
    truth = np.arange(300) % classes
    ideal = np.where(truth[:, None] == np.arange(classes), 0.3, 0.7)[..., None]
    return np.clip(ideal + rng.normal(0, noise, (300, classes, len(noise))), 0, 1), truth


def test_in_weighs_by_mean_over_variance_and_drops_what_is_worse_than_chance():
    weights = fusion.in_weights(outputs((1, 0.5), (0.6, 0.1), (-0.3, 0.1)), LABELS)
    assert weights == pytest.approx([0.25, 0.75, 0])


def test_dirac_classifiers_follow_propositions_2_and_3():
    assert fusion.in_weights(outputs((1, 0), (0.25, 0)), LABELS) == pytest.approx([0.8, 0.2])
    a, b = 4, 1
    mixed = np.array([a * (a - b), b * a]) / (2 * a - b)
    assert fusion.in_weights(outputs((1, 0.25), (1, 0)), LABELS) == pytest.approx(
        mixed / sum(mixed)
    )
    assert fusion.in_weights(outputs((0.5, 1), (1, 0)), LABELS) == pytest.approx([0, 1])


def test_a_near_perfect_classifier_takes_all_unless_it_counts_as_dirac():
    scores = outputs((1, 0.001), (1, 0.25))
    assert fusion.in_weights(scores, LABELS)[0] > 0.99
    assert fusion.in_weights(scores, LABELS, dirac=fusion.NEAR_DIRAC)[0] == pytest.approx(0.25)


def test_two_marks_move_the_weights_only_part_of_the_way_from_a_prior():
    options = {"floor": 0.1, "prior": [0.5, 0.5]}
    few = fusion.in_weights([[1, -1], [-1, 1]], [1, -1], **options)
    many = fusion.in_weights([[1, -1], [-1, 1]] * 50, [1, -1] * 50, **options)
    assert 0.5 < few[0] < 0.7 < 0.95 < many[0]
    assert fusion.in_weights([[-1, -1]], [1], prior=[3, 1]) == pytest.approx([0.75, 0.25])


def test_balancing_ignores_how_many_wrong_samples_there_are():
    right, wrong = [[0.9, 0.2]], [[-0.1, -0.8]]
    crowded = fusion.in_weights(right + wrong * 30, [1] + [-1] * 30, balanced=True)
    assert crowded == pytest.approx(fusion.in_weights(right + wrong, [1, -1]))


def test_dn_does_not_count_a_repeated_classifier_twice():
    scores = np.random.default_rng(0).normal(0.5, 1, (4000, 2))[:, [0, 0, 1]]
    assert fusion.dn_weights(scores, np.ones(4000)) == pytest.approx([0.25, 0.25, 0.5], abs=0.04)


def test_pyramids_use_no_finer_level_than_their_own():
    rng = np.random.default_rng(0)
    scores, labels, levels = rng.normal(0.6, 1, (500, 6)), np.ones(500), [0, 1, 1, 2, 3, 3]
    pin, pdn = (rule(scores, labels, levels) for rule in (fusion.pin_weights, fusion.pdn_weights))
    for pyramid in (pin, pdn):
        assert np.count_nonzero(pyramid, axis=1).tolist() == [3, 4, 6]
        assert pyramid.sum(axis=1) == pytest.approx(1)
    assert pin[1, :4] == pytest.approx(fusion.in_weights(scores[:, :4], labels))
    assert pdn[0, :3] == pytest.approx(fusion.dn_weights(scores[:, :3], labels))
    assert pdn[2, :4] / pdn[2, :4].sum() == pytest.approx(pdn[1, :4])


def test_cr_counts_votes_and_level_0_settles_a_tie():
    scores = np.array([[[0.1, 9, 9, 0], [0.2, 0, 0, 0.1]]])
    assert fusion.cr_vote(scores, np.arange(4)).argmax() == 1
    assert fusion.cr_vote(scores[..., :3], np.arange(3)).argmax() == 0


def test_fixed_rules_follow_their_definitions():
    scores = np.array([[[0.5, -0.9, 0.1], [0.2, 0.3, 0.7]]] * 2)
    product = np.prod(1 / (1 + np.exp(-2 * scores[0])), axis=1)
    expected = {
        "mean": [-0.1, 0.4],
        "median": [0.1, 0.3],
        "max": [-0.9, 0.7],
        "min": [-0.9, 0.2],
        "product": 2 * np.cbrt(product) - 1,
    }
    for rule, values in expected.items():
        assert Fusion(rule).fit(scores, [0, 1]).decision_function(scores)[0] == pytest.approx(
            values
        )


@pytest.mark.parametrize("name", TRAINED)
@pytest.mark.parametrize("spread", [0, 0.01, 0.12])
def test_a_classifier_says_yes_to_near_and_no_to_far(name, spread):
    found, truth = distances(0, 2, [spread])
    model = Fusion("mean", name).fit(found[:, 1], truth)
    assert np.sign(model.decision_function([[0], [0.3], [0.7], [9]])).tolist() == [1, 1, -1, -1]
    assert model.score(found[:, 1], truth) >= (0.92 if spread > 0.1 else 1)


@pytest.mark.parametrize("name", TRAINED)
def test_a_constant_distance_gets_no_weight(name):
    found, truth = distances(0, 2)
    found[..., 2] = 0.5
    assert Fusion("in", name).fit(found, truth).weights_[:, 2].max() < 0.01


def test_boosting_grades_its_steps_by_the_log_odds():
    rng = np.random.default_rng(0)
    truth = np.arange(4000) % 2
    found = rng.normal(0.6 - 0.2 * truth, 0.1)[:, None]
    probes = np.linspace(0.3, 0.7, 50)  # for equal variances the log-odds fall in a straight line
    answers = Fusion("mean", "dab").fit(found, truth).decision_function(probes[:, None])
    assert 4 <= len(np.unique(answers.round(6))) <= 9
    assert np.corrcoef(answers, probes)[0, 1] < -0.95


def test_linclass_switches_where_the_tangents_cross():
    found, truth = np.array([[0.2], [0.4], [0.4], [0.8]]), [1, 1, 0, 0]
    crossing = 0.44  # (2 − (d − 0.3)/0.1)/0.1 = (2 + (d − 0.6)/0.2)/0.2
    at = [[0.2], [crossing - 1e-9], [crossing + 1e-9], [0.8]]
    answers = Fusion("mean", "linclass").fit(found, truth).decision_function(at)
    assert answers == pytest.approx(np.array([30, 6, -6, -15]) / 30, abs=1e-6)


def test_cnormal_makes_skewed_distances_normal_about_plus_and_minus_one():
    rng = np.random.default_rng(0)
    near, far = rng.exponential(0.02, 300), 1 - rng.exponential(0.05, 900)
    model = Fusion("mean", "cnormal").fit(np.r_[near, far][:, None], np.arange(1200) < 300)
    for side, centre in ((near, 1), (far, -1)):
        answers = model.decision_function(side[:, None])
        assert answers.mean() == pytest.approx(centre, abs=0.01)
        assert answers.var() == pytest.approx(side.var() / side.mean(), rel=0.15)
        assert abs(np.mean((answers - centre) ** 3)) < 0.2 * answers.std() ** 3


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_every_rule_works_over_every_classifier(rule, classifier):
    (found, truth), (fresh, _) = (distances(seed, noise=(0.08, 0.1, 0.15)) for seed in (0, 1))
    names = np.array(["a", "b", "c"])[truth]
    assert Fusion(rule, classifier).fit(found, names).score(fresh, names) > 0.95
    assert (
        Fusion(rule, classifier).fit(found[:, 0], truth == 0).score(fresh[:, 0], truth == 0) > 0.9
    )


def test_each_class_has_its_own_weights():
    found, truth = distances(0)
    found[:, 1] = found[:, 1, ::-1]
    assert Fusion("in", "cnormal").fit(found, truth).weights_.argmax(axis=1).tolist() == [0, 2, 0]


def test_parameters_can_be_read_set_and_cloned():
    model = Fusion(**Fusion("dn", "dab").get_params()).set_params(levels=[0, 0])
    assert model.get_params() == {"rule": "dn", "classifier": "dab", "levels": [0, 0]}


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: Fusion("best").fit([[1], [-1]], [1, 0]),
        lambda: Fusion().fit([[1], [np.nan]], [1, 0]),
        lambda: Fusion().fit([[1], [-1]], [1, 1]),
        lambda: Fusion(levels=[0, 1]).fit([[1], [-1]], [1, 0]),
        lambda: Fusion().predict([[1]]),
        lambda: Fusion().fit([[1], [-1]], [1, 0]).predict([[1, 2]]),
        lambda: Method(("zernike",)),
        lambda: Recogniser().fit([line_symbol(0)], ["a"]),
    ],
)
def test_a_mistake_gets_a_clear_error(mistake):
    with pytest.raises(OptionError):
        mistake()


def test_one_example_a_class_is_enough_and_a_class_can_be_added_and_saved(tmp_path):
    rng, symbols = np.random.default_rng(0), [line_symbol(seed) for seed in range(4)]
    method = Method(("smoothed", "art", "size-invariant"))
    recogniser = Recogniser(method).fit(symbols[:3], ["a", "b", "c"])
    copies = [pose(distort(ink, rng), rng.uniform(0, 360)) for ink in symbols]
    before = recogniser.decision_function(copies)
    after = recogniser.add("d", symbols[3:]).decision_function(copies)
    assert recogniser.predict(copies) == ["a", "b", "c", "d"]
    assert after[:, :3] == pytest.approx(before, abs=1e-3)
    np.savez(tmp_path / "model", **recogniser.to_arrays())
    method = Method(**json.loads(json.dumps(asdict(method))))
    reopened = Recogniser.from_arrays(method, np.load(tmp_path / "model.npz"))
    assert reopened.decision_function(copies) == pytest.approx(after)


@pytest.mark.parametrize(
    ("classifier", "rule"), [("cnormal", "in"), ("dab", "dn"), ("plain", "cr")]
)
def test_likeness_puts_a_turned_copy_first(classifier, rule):
    symbols = [line_symbol(seed) for seed in range(8)]
    scores = likeness(pose(symbols[5], 70), symbols, Method(("smoothed",), classifier, rule))
    assert scores.argmax() == 5
    assert 0 <= scores.min() < 0.5 < scores.max() <= 1
