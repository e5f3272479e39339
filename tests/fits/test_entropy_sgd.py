"""Entropy-SGD's end point, against the ridge minimiser that it should shrink."""

import numpy as np
import pytest

from rl_tui.engine.fits.samplers.entropy_sgd import entropy_sgd


@pytest.mark.parametrize(("alpha", "lam"), [(0.7, 0.86), (3, 0.7)])
def test_minibatches_do_not_bias_the_end_point(alpha, lam):
    rng, p, scope = np.random.default_rng(0), 300, 1.0
    y = rng.choice([-1.0, 1.0], round(alpha * p))
    X = rng.standard_normal((len(y), p)) + y[:, None] / np.sqrt(p)
    A = X / np.sqrt(p)
    best = (1 - lam / scope) * np.linalg.solve(A.T @ A + lam * np.eye(p), y @ A)
    theta = entropy_sgd(X, y, best @ best / p, scope, None, rng).theta
    assert np.linalg.norm(theta - best) < 0.025 * np.linalg.norm(best)
