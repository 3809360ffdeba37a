"""Size functions against their definition, and point selection against the paper's formulas."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from ridgefind import OptionError, descriptors
from ridgefind.engine.descriptors.size_functions import persistent_vector


def by_definition(values, cyclic, u, v):
    """Classes of points worth at most u, joined by paths on which no point is worth more than v."""
    low = values <= v
    steps = np.eye(len(values), k=1, dtype=bool)
    steps[-1, 0] |= cyclic
    _, component = connected_components(steps & low & low[:, None], directed=False)
    return len(set(component[values <= u]))


@pytest.mark.parametrize("cyclic", [False, True])
def test_angular_points_give_the_size_function_by_definition(cyclic):
    rng = np.random.default_rng(0)
    for _ in range(120):
        values = rng.integers(0, 5, rng.integers(1, 16))  # few heights, so many ties and plateaus
        points = descriptors.angular_points(values, cyclic)
        for u, v in zip(*np.triu_indices(6), strict=True):
            assert descriptors.size_function(points, u, v) == by_definition(values, cyclic, u, v)
        assert tuple(points[-1]) == (values.min(), values.max())
        assert (points[:-1, 1] > points[:-1, 0]).all()


def test_equal_teeth_are_one_point_with_a_multiplicity():
    points = descriptors.angular_points([0, 3, 1, 3, 1, 3, 1, 4], cyclic=True)
    distinct, counts = descriptors.multiplicities(points)
    assert distinct.tolist() == [[0, 4], [1, 3]]
    assert counts.tolist() == [1, 3]


def test_a_loop_has_no_start_and_no_direction():
    values = np.random.default_rng(1).random(40)
    expected = sorted(descriptors.angular_points(values, True).tolist())
    for shift in range(40):
        moved = np.roll(values, shift)[:: 1 if shift % 2 else -1]
        assert sorted(descriptors.angular_points(moved, True).tolist()) == expected


def test_the_distance_is_the_integral_of_the_squared_difference():
    rng = np.random.default_rng(2)
    first, second = (descriptors.angular_points(rng.random(20)) for _ in range(2))
    axis = (np.arange(600) + 0.5) / 600
    u, v = axis[:, None, None], axis[:, None]
    ours, theirs = (((p[:, 0] <= u) & (u < v) & (v < p[:, 1])).sum(-1) for p in (first, second))
    integral = np.mean((ours - theirs) ** 2)
    assert descriptors.size_distance(first, second) == pytest.approx(
        (2 * integral) ** 0.5, rel=0.02
    )
    assert descriptors.size_distance(first, first) == pytest.approx(0, abs=1e-6)


def test_the_vector_moves_little_when_the_values_do():
    rng = np.random.default_rng(3)
    for _ in range(200):
        values = rng.random(32)
        before, after = np.empty((2, 8), np.float32)
        points = descriptors.angular_points(values, True)
        persistent_vector(points, before)
        shaken = values + rng.uniform(-0.01, 0.01, 32)
        persistent_vector(descriptors.angular_points(shaken, True), after)
        assert before[:4] == pytest.approx(np.sort(points[:, 1] - points[:, 0])[::-1][:4])
        assert np.abs(before - after).max() <= 0.021


@pytest.mark.parametrize("values", [[], [1, np.nan], [[1, 2], [3, 4]]])
def test_a_bad_measuring_function_is_refused(values):
    with pytest.raises(OptionError):
        descriptors.angular_points(values)


def test_each_point_adds_one_to_a_matrix_and_spreads_more_far_from_the_diagonal():
    near, far = np.array([[0.4, 0.55]]), np.array([[0.2, 0.8]])
    one, other = descriptors.training_matrix([near]), descriptors.training_matrix([far])
    assert (one.shape, one.sum(), other.sum()) == ((32, 32), pytest.approx(1), pytest.approx(1))
    assert np.unravel_index(other.argmax(), (32, 32)) == (25, 6)
    assert other.max() < one.max()
    assert not np.triu(one, 1).any()
    both = descriptors.training_matrix([np.vstack([far, far]), near])
    assert both == pytest.approx(other + one / 2)


def test_points_on_the_diagonal_never_count_and_those_on_the_border_only_in_training():
    assert not descriptors.training_matrix([np.array([[0.5, 0.54]])]).any()
    border = np.array([[0.01, 0.5], [0.5, 1.0]])
    assert descriptors.training_matrix([border]).sum() == pytest.approx(2)
    assert not descriptors.testing_matrix(border).any()


def test_the_likelihood_is_the_papers_ratio():
    tests, classes = np.random.default_rng(4).random((2, 3, 32, 32))
    p = np.minimum(tests[:, None], classes).sum(axis=(2, 3))
    expected = p / ((tests[:, None] + classes).sum(axis=(2, 3)) - p)
    assert descriptors.likelihood(tests, classes) == pytest.approx(expected, abs=1e-6)
    assert descriptors.likelihood(0 * tests, 0 * classes).min() == 1


def test_a_stable_point_counts_for_more_than_a_stray_one():
    stable, strays = [0.2, 0.7], [[0.5, 0.9], [0.1, 0.3], [0.6, 0.75]]
    training = descriptors.training_matrix([np.array([stable, stray]) for stray in strays])
    tests = np.array([descriptors.testing_matrix(np.array([p])) for p in (stable, strays[0])])
    with_stable, with_stray = descriptors.likelihood(tests, training[None])[:, 0]
    assert with_stable > 2 * with_stray
