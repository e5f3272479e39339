"""The simulations of the flat-minima experiments: fixed norms, shell sampling, replicated SGD."""

import math

import numpy as np
import pytest
from scipy import optimize, special

from rl_tui.engine.fits import fit
from rl_tui.engine.fits.samplers import metropolis
from rl_tui.engine.fits.samplers import replicated_sgd as sgd
from rl_tui.engine.fits.samplers.annealing import sample_local_entropy
from rl_tui.engine.fits.samplers.metropolis import ShellSampler, split_r_hat
from rl_tui.engine.fits.smooth import sphere
from rl_tui.engine.theory.flat_minima.replicated import Replicas


def two_clouds(n, p, rng, rho=0.5, delta=1.0):
    y = np.where(rng.random(n) < rho, 1.0, -1.0)
    return y[:, None] / math.sqrt(p) + math.sqrt(delta) * rng.standard_normal((n, p)), y


@pytest.mark.parametrize("bias", [-0.3, "learned"])
@pytest.mark.parametrize("n", [20, 60])
def test_the_norm_of_a_ridge_fit_gives_that_fit(n, bias):
    rng = np.random.default_rng(n)
    X, y = two_clouds(n, 30, rng, 0.3)
    ridge = fit(X, y, "square", 0.5, bias)
    found = sphere.SphereProblem(X, y, rng, bias == "learned").fit(np.mean(ridge.theta**2), -0.3)
    assert found.converged
    assert (found.lam, found.bias) == pytest.approx((0.5, ridge.bias), abs=1e-5)
    assert found.theta == pytest.approx(ridge.theta, abs=1e-5)


@pytest.mark.parametrize("learned", [False, True])
@pytest.mark.parametrize(("n", "Q"), [(20, 5), (6, 30), (4, 30)])
def test_no_local_search_beats_a_fit_beyond_the_unregularised_norm(n, Q, learned):
    rng = np.random.default_rng(n)
    X, y = two_clouds(n, 6, rng)
    found = sphere.SphereProblem(X, y, rng, learned).fit(Q, 0.2)
    assert found.converged and np.mean(found.theta**2) == pytest.approx(Q)

    def loss(direction):
        misses = y - X @ direction * math.sqrt(Q / (direction @ direction))
        return np.mean((misses - (misses.mean() if learned else 0.2)) ** 2) / 2

    best = min(optimize.minimize(loss, rng.standard_normal(6)).fun for _ in range(6))
    assert found.train_loss == pytest.approx(best, abs=1e-7)
    assert found.train_loss <= best + 1e-12


def test_every_fit_on_a_sphere_is_certified():
    rng = np.random.default_rng(0)
    for _ in range(150):
        n, p = rng.integers(1, 25, 2)
        X, y = two_clouds(n, p, rng, rng.uniform(), 10 ** rng.uniform(-2, 2))
        problem = sphere.SphereProblem(X, y, rng, rng.random() < 0.5)
        Q = 10 ** rng.uniform(-12, 6)
        found = problem.fit(Q, rng.choice([0, 1, rng.normal()]))
        assert found.converged and np.mean(found.theta**2) == pytest.approx(Q, rel=1e-9)


def test_the_certificate_refuses_a_wrong_multiplier(monkeypatch):
    rng = np.random.default_rng(0)
    root = sphere._secular_root
    monkeypatch.setattr(sphere, "_secular_root", lambda *given: 1.001 * root(*given))
    assert not sphere.SphereProblem(*two_clouds(20, 30, rng), rng).fit(0.1).converged


@pytest.fixture(scope="module", params=[(16, 24), (40, 12)], ids=["n<p", "n>p"])
def small_shell(request):
    """A shell small enough that independent points, drawn plainly, give its law of errors."""
    (n, p), d, rng = request.param, 0.35, np.random.default_rng(0)
    X, y = two_clouds(n, p, rng, 0.3)
    reference = fit(X, y, "square", 1, -0.1)
    theta, length = reference.theta, np.linalg.norm(reference.theta)
    z = rng.standard_normal((200_000, p))
    z -= np.outer(z @ theta, theta) / length**2
    z *= length / np.linalg.norm(z, axis=1, keepdims=True)
    shell = (1 - d) * theta + math.sqrt(1 - (1 - d) ** 2) * z
    errors = np.count_nonzero(y * (shell @ X.T / math.sqrt(p) - 0.1) <= 0, axis=1)
    law = np.bincount(errors) / len(errors)
    return (lambda seed: ShellSampler(X, y, theta, -0.1, d, np.random.default_rng(seed))), law, n, p


@pytest.mark.parametrize("beta", [0, 0.6, 1.2])
def test_chains_sample_the_boltzmann_law(small_shell, beta):
    sampler, law, n, _ = small_shell
    levels = np.arange(len(law))
    expected = np.average(levels, weights=law * np.exp(-beta * levels)) / n
    chains = sampler(1)
    chains.sweeps = 200
    rung = chains.rung(beta)
    assert rung.mixed and rung.error_sem < 0.003
    assert rung.error == pytest.approx(expected, abs=4 * rung.error_sem)


def test_annealing_gives_the_entropy_within_its_error_bar(small_shell):
    sampler, law, n, p = small_shell
    levels, cutoff = np.arange(len(law)), 0 if n < p else 5
    exact = min(
        special.logsumexp(-beta * (levels - cutoff), b=law) for beta in np.linspace(0, 30, 1001)
    )
    runs = [sample_local_entropy(sampler(seed), cutoff) for seed in range(12)]
    assert all(len(run.rungs) > 1 for run in runs)
    found, bar = np.array([run.value for run in runs]), np.mean([run.sem for run in runs])
    assert found.mean() == pytest.approx(exact / p, abs=4 * bar / math.sqrt(len(runs)))
    assert 0.5 < found.std(ddof=1) / bar < 2
    # It bounds the share itself, and equals it only where no error is allowed.
    above = found.mean() - math.log(law[: cutoff + 1].sum()) / p
    assert (above > 4 * bar) == (cutoff > 0) and above > -4 * bar


def test_a_cutoff_out_of_reach_gives_no_number():
    rng = np.random.default_rng(0)
    X, y = two_clouds(10, 20, rng)
    X[1], y[1] = X[0], -y[0]  # one of the two is always wrong
    found = sample_local_entropy(ShellSampler(X, y, fit(X, y, "square").theta, 0, 0.2, rng), 0)
    assert found.value is None and "do not reach" in found.note and "are 1" in found.note


def test_chains_that_do_not_mix_give_no_number(monkeypatch):
    monkeypatch.setattr(metropolis, "MOST_SWEEPS", 60)
    rng = np.random.default_rng(0)
    X, y = two_clouds(200, 20, rng)
    found = sample_local_entropy(ShellSampler(X, y, fit(X, y, "square").theta, 0, 0.3, rng), 15)
    assert found.value is None and "do not mix" in found.note


def test_r_hat_sees_stuck_chains_and_drift():
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((200, 8))
    assert split_r_hat(noise) < 1.02
    assert split_r_hat(noise + np.arange(8)) > 2
    assert split_r_hat(noise + np.linspace(0, 4, 200)[:, None]) > 1.2
    assert split_r_hat(np.zeros((200, 8)) + np.arange(8)) == math.inf


@pytest.mark.parametrize(
    ("n", "delta", "replicas", "bias"),
    [
        (112, 1, Replicas(3, 0.5, 60), None),
        (112, 1, Replicas(8, 2, 85), "learned"),
        (112, 5, Replicas(2, 0.01, 5), -0.05),
        (112, 1, Replicas(3, 0.1, 0), None),
        (48, 0.2, Replicas(3, 0.3, 110), 0.1),
        (112, 1, Replicas(2, 1, 170), None),
        (640, 1, Replicas(1, 0.1, 0), "learned"),
    ],
)
def test_sgd_finds_the_fixed_norm_minimiser_of_its_sample(n, delta, replicas, bias):
    rng, p = np.random.default_rng(0), 160
    X, y = two_clouds(n, p, rng, 0.2, delta)
    found = sgd.replicated_sgd(X, y, replicas, bias, rng)
    assert found.converged

    gram = found.thetas @ found.thetas.T / p
    assert np.diag(gram) == pytest.approx(replicas.norm)
    pairs = gram[np.triu_indices(replicas.count, 1)] / replicas.norm
    assert np.degrees(np.arccos(pairs.clip(max=1))) == pytest.approx(replicas.angle, abs=0.3)
    assert found.angle == (pytest.approx(replicas.angle, abs=0.1) if pairs.size else None)

    Q, learned = replicas.norm * replicas.shrinkage, bias == "learned"
    exact = sphere.SphereProblem(X, y, rng, learned).fit(Q, 0 if learned else bias or 0)
    assert found.barycentre @ exact.theta / (p * Q) == pytest.approx(1, abs=0.005)
    assert found.bias == pytest.approx(exact.bias * math.sqrt(replicas.shrinkage), abs=0.002)


def test_sgd_owns_up_when_it_misses_the_angle(monkeypatch):
    monkeypatch.setattr(sgd, "STEPS", 2)
    rng = np.random.default_rng(0)
    assert not sgd.replicated_sgd(*two_clouds(30, 40, rng), Replicas(3, 1, 20), None, rng).converged
