"""The Bayes error of two clouds under label noise."""

import numpy as np
import pytest

import rl_tui
from rl_tui.engine.theory import bayes_error, two_clouds_test_error


def posterior_mean_error(rng, p, alpha, delta, rho, noise):
    """Gibbs sampling of v and of each sample's cloud, on one draw."""
    n, v = round(alpha * p), rng.normal(size=p)
    v *= np.sqrt(p) / np.linalg.norm(v)
    y = np.where(rng.random(n) < rho, 1, -1)
    X = np.outer(y, v) / np.sqrt(p) + np.sqrt(delta) * rng.normal(size=(n, p))
    clouds = shown = np.where(rng.random(n) < noise, -y, y)
    prior = (np.log(rho / (1 - rho)) + shown * np.log((1 - noise) / noise)) / 2
    precision, means = 1 + alpha / delta, []
    for _ in range(250):
        means.append(clouds @ X / (delta * np.sqrt(p) * precision))
        drawn = means[-1] + rng.normal(size=p) / np.sqrt(precision)
        plus = (1 + np.tanh(prior + X @ drawn / (delta * np.sqrt(p)))) / 2
        clouds = np.where(rng.random(n) < plus, 1, -1)
    theta, b = np.mean(means[30:], axis=0), delta / 2 * np.log(rho / (1 - rho))
    clean = two_clouds_test_error(theta @ v / p, theta @ theta / p, b, delta, rho)
    return noise + (1 - 2 * noise) * clean


@pytest.mark.parametrize("case", [(0.7, 0.5, 0.5, 0.2), (1.5, 0.7, 0.3, 0.3)])
def test_the_posterior_mean_reaches_it(case):
    rng = np.random.default_rng(0)
    errors = [posterior_mean_error(rng, 300, *case) for _ in range(16)]
    allowed = 0.001 + 3 * np.std(errors, ddof=1) / 4
    assert np.mean(errors) == pytest.approx(bayes_error(*case), abs=allowed)
    # Flipping only the test labels would flatter it.
    *clouds, noise = case
    assert np.mean(errors) - allowed > noise + (1 - 2 * noise) * bayes_error(*clouds)


@pytest.mark.parametrize("rho", [0.5, 0.2, 0.01])
def test_it_runs_from_the_clean_error_to_a_half_below_every_fit(rho):
    keys = {"lam": "0.1,10", "bias": "learned", "alpha": "0.05,1,50", "rho": rho, "delta": 0.3}
    rows = rl_tui.predict(data="two-clouds", label_noise="0,1e-9,0.2,0.5", **keys).rows
    bayes, fitted = ([r for r in rows if r["metric"] == m] for m in ("bayes_error", "test_error"))
    for least, fit in zip(bayes, fitted, strict=True):
        assert least["theory"] <= fit["theory"] + 1e-9
        known = {1e-9: bayes_error(least["alpha"], 0.3, rho), 0.5: 0.5}
        if least["label_noise"] in known:
            assert least["theory"] == pytest.approx(known[least["label_noise"]], abs=1e-6)
