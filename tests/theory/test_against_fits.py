"""The mixture theory against simulation, where covariances do not commute and means are large."""

import numpy as np
import pytest
from scipy.special import ndtr

from rl_tui.engine.fits import fit
from rl_tui.engine.theory import Mixture, solve_curve

P, REPETITIONS = 160, 16


@pytest.mark.parametrize(
    ("loss", "lam", "alpha", "bias"),
    [
        ("square", 0.1, 2, None),
        ("square", 0, 0.5, "learned"),
        ("hinge", 0.1, 2, "learned"),
        ("hinge", 0, 0.5, -0.3),
        ("hinge", 1e3, 2, "learned"),
        ("squared-hinge", 0.1, 2, None),
        ("squared-hinge", 0, 0.5, "learned"),
        ("logistic", 0.1, 2, -0.3),
        ("logistic", 0, 0.5, "learned"),
    ],
)
def test_fits_land_on_the_theory(loss, lam, alpha, bias):
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(3, P, P)) * np.exp(0.7 * rng.normal(size=(3, P, 1))) / np.sqrt(3 * P)
    means = 0.3 + 1.2 * rng.normal(size=(3, P)) / np.sqrt(P)
    model = Mixture([0.2, 0.6, 0.2], roots.mT @ roots, means, [1, 0, 0.75])
    counts = np.round(alpha * P * model.weights).astype(int)
    y = np.concatenate(
        [
            np.where(np.arange(n) < n * plus, 1, -1)
            for n, plus in zip(counts, model.plus, strict=True)
        ]
    )
    samples = []
    for _ in range(REPETITIONS):
        X = np.vstack([rng.normal(size=(n, P)) @ roots[c] + means[c] for c, n in enumerate(counts)])
        result = fit(X, y, loss, lam, bias)
        theta = result.theta / np.sqrt(P)
        says_minus = ndtr(-(means @ theta + result.bias) / np.linalg.norm(roots @ theta, axis=1))
        errors = model.plus * says_minus + (1 - model.plus) * (1 - says_minus)
        samples.append([result.train_loss, result.train_error, model.weights @ errors])
    (point,) = solve_curve(model, loss, lam, [alpha], bias)
    theory = [point.values[name] for name in ("train_loss", "train_error", "test_error")]
    sem = np.std(samples, axis=0, ddof=1) / np.sqrt(REPETITIONS)
    # Finite-size corrections are of order 1/p.
    assert np.all(np.abs(np.mean(samples, axis=0) - theory) < 3 * sem + 0.5 / P)
