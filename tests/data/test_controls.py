"""The rows of a twin, against their definitions."""

import numpy as np
import pytest
import scipy

from rl_tui.engine.data.controls.gaussian import gaussian_rows
from rl_tui.engine.data.controls.rescaling import (
    count_unequal,
    equal_leverage_rows,
    equal_norm_rows,
    leverages,
)


def skewed(count, dim, seed=0):
    """Correlated rows with a mean, and with norms far apart."""
    rng = np.random.default_rng(seed)
    mixing = np.eye(dim) + rng.normal(size=(dim, dim)) / (2 * dim**0.5)
    return rng.exponential(size=(count, dim)) @ mixing * rng.lognormal(size=(count, 1))


def hat(X):
    return np.einsum("ij,ji->i", X, np.linalg.pinv(X))


def equalised(X):
    return equal_leverage_rows(X, lambda done: None)


def factors(twin, X):
    """Each row's, which must be all that has changed."""
    found = np.linalg.norm(twin, axis=1) / np.linalg.norm(X, axis=1)
    np.testing.assert_allclose(twin, found[:, None] * X, rtol=1e-12)
    assert np.sum(twin**2) == pytest.approx(np.sum(X**2))
    return found


@pytest.mark.parametrize("shape", [(300, 8), (9, 8), (6, 20), (3, 1)])
def test_gaussian_rows_are_others_with_the_same_moments(shape):
    X = skewed(*shape)
    twin = gaussian_rows(X, np.random.default_rng(1))
    np.testing.assert_allclose(twin.mean(axis=0), X.mean(axis=0), atol=1e-10)
    np.testing.assert_allclose(np.cov(twin.T), np.cov(X.T), atol=1e-8)
    assert not np.isclose(twin, X).any()


def test_gaussian_rows_are_normal_along_any_direction():
    X, direction = skewed(2000, 6), np.arange(6) - 2
    twin = gaussian_rows(X, np.random.default_rng(1))
    assert scipy.stats.normaltest(X @ direction).pvalue < 1e-50
    assert scipy.stats.normaltest(twin @ direction).pvalue > 0.01
    assert hat(twin - twin.mean(axis=0)).std() * 2000 / 6 == pytest.approx((2 / 6) ** 0.5, rel=0.1)


def test_gaussian_rows_keep_null_directions_constants_and_far_scales():
    free = skewed(200, 3) * [1e-12, 1, 1e9]
    X = np.column_stack([free, np.full(200, 0.1), 2 * free[:, 1]])
    twin = gaussian_rows(X, np.random.default_rng(1))
    assert (twin[:, 3] == 0.1).all()
    np.testing.assert_allclose(twin[:, 4], 2 * twin[:, 1], atol=1e-11)
    np.testing.assert_allclose(np.cov(twin[:, :3].T), np.cov(free.T), rtol=1e-8)


def test_rows_without_spread_stay_as_they_are():
    for X in (skewed(1, 4), np.tile(skewed(1, 4), (5, 1))):
        assert (gaussian_rows(X, np.random.default_rng(1)) == X).all()


def test_gaussian_rows_keep_the_regression_on_their_targets():
    X = skewed(200, 5)
    y = np.sqrt(np.abs(X[:, 0])) + X[:, 1]
    twin = gaussian_rows(X, np.random.default_rng(1), y)
    (theta, rss, *_), (own, own_rss, *_) = (
        np.linalg.lstsq(np.column_stack([each, np.ones(200)]), y) for each in (X, twin)
    )
    np.testing.assert_allclose([*own, *own_rss], [*theta, *rss], rtol=1e-8)


def test_equal_norms_leave_a_row_of_zeros():
    X = np.vstack([skewed(50, 4), np.zeros(4)])
    twin = equal_norm_rows(X)
    factors(twin[:-1], X[:-1])
    assert np.ptp(np.linalg.norm(twin[:-1], axis=1)) < 1e-12 and not twin[-1].any()


@pytest.mark.parametrize("outlier", [1, 1e6])
def test_equal_leverage_makes_the_hat_matrix_diagonal_rank_over_n(outlier):
    X = skewed(300, 20)
    X = np.column_stack([X, X[:, 0] - X[:, 1]])
    X[0] *= outlier
    np.testing.assert_allclose(leverages(X), hat(X), rtol=1e-5)
    twin = equalised(X)
    factors(twin, X)
    assert hat(X).std() > 20 / 300
    np.testing.assert_allclose(hat(twin), 20 / 300, rtol=2e-3)


def test_rows_that_cannot_be_equalised_are_bounded_and_counted():
    X = np.column_stack([np.random.default_rng(0).normal(size=(400, 12)), np.zeros((400, 2))])
    X[0, 12] = X[1:4, 13] = 1.0  # one row has a column to itself, and three share one
    X[4] = 0.0
    X[300:] = X[300]  # these hold one direction at most between them
    twin, free = equalised(X), np.arange(5, 300)
    found = hat(twin)
    assert found[0] == pytest.approx(1) and found[1:4].sum() >= 1 and found[300:].sum() <= 1
    np.testing.assert_allclose(found[free], np.median(found), rtol=2e-3)
    assert count_unequal(leverages(twin)) == 105
    lengths = np.linalg.norm(np.delete(twin, 4, axis=0), axis=1)
    assert lengths.min() > np.median(lengths) / 5 and lengths.max() < 5 * np.median(lengths)
