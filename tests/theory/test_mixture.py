"""General mixtures: dense and singular covariances, means, and a seeded sweep."""

import numpy as np
import pytest

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory import Mixture, solve_curve


def rotation(rng, p):
    return np.linalg.qr(rng.normal(size=(p, p)))[0]


def rotated(rng, spectra):
    """Covariances with these spectra, each in a basis of its own."""
    bases = [rotation(rng, len(spectrum)) for spectrum in spectra]
    return np.array([(U * spectrum) @ U.T for U, spectrum in zip(bases, spectra, strict=True)])


@pytest.mark.parametrize("name", LOSSES)
def test_rotating_and_rescaling_the_data_changes_nothing(name):
    rng = np.random.default_rng(0)
    spectra = rng.random((3, 20)) * (np.arange(20) > 3)
    means, U = rng.normal(size=(3, 20)) * np.sqrt(spectra) / 3, rotation(rng, 20)
    plain = Mixture([1, 2, 3], spectra, means, [1, 0, 0.7])
    turned = Mixture([1, 2, 3], 400 * (U * spectra[:, None]) @ U.T, 20 * means @ U.T, plain.plus)
    assert turned.geometry.dense is None
    for lam in (0, 0.1):
        first = solve_curve(plain, name, lam, [0.4, 6], "learned")
        second = solve_curve(turned, name, 400 * lam, [0.4, 6], "learned")
        for a, b in zip(first, second, strict=True):
            assert a.converged
            expected = {k: v / 400 if k == "Q" else v for k, v in a.values.items()}
            assert b.values == pytest.approx(expected, rel=1e-7, abs=1e-9)


def test_dense_solution_matches_plain_iteration_of_the_equations():
    rng = np.random.default_rng(1)
    p, lam, alpha, b = 48, 0.7, 1.5, -0.2
    S, mu = rotated(rng, rng.random((3, p)) ** 3), rng.normal(size=(3, p)) / 8
    rho, s = np.array([0.2, 0.3, 0.5]), np.array([1, -1, 0.4])
    V, q, m = np.ones(3), np.ones(3), np.zeros(3)
    for _ in range(400):
        f2 = (1 - 2 * s * (m + b) + (m + b) ** 2 + q) / (1 + V) ** 2
        G = np.linalg.inv(lam * np.eye(p) + np.tensordot(alpha * rho / (1 + V), S, 1))
        GBG = G @ np.tensordot(alpha * rho * f2, S, 1) @ G
        u = G @ (alpha * rho * (s - m - b) / (1 + V) @ mu)
        V += 0.3 * (np.tensordot(S, G) / p - V)
        q += 0.3 * (np.tensordot(S, GBG) / p + S @ u @ u - q)
        m += 0.3 * (mu @ u - m)
    values = solve_curve(Mixture(rho, S, mu, (1 + s) / 2), "square", lam, [alpha], b)[0].values
    expected = {
        "train_loss": rho @ f2 / 2,
        "V": rho @ V,
        "q": rho @ q,
        "Q": np.trace(GBG) / p + u @ u,
        "M": rho * s @ m / (rho @ np.abs(s)),
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("dense", [False, True])
def test_a_cluster_with_room_of_its_own_is_fitted_exactly(dense):
    # 0.1 × 2.5p samples have 0.5p directions to themselves, so the rank is 0.25p + 0.5p.
    spectra = np.array([np.ones(40), np.arange(40) < 20])
    covariances = rotated(np.random.default_rng(2), spectra) if dense else spectra
    model = Mixture([0.1, 0.9], covariances * 1.0, None, [0.5, 0.5])
    partial, whole = solve_curve(model, "square", 0, [2.5, 10])
    assert partial.values["train_loss"] == pytest.approx((1 - 0.75 / 2.5) / 2, abs=1e-8)
    assert "V" not in partial.values
    assert whole.values["train_loss"] == pytest.approx((1 - 1 / 10) / 2, abs=1e-8)


def test_singular_covariances_that_do_not_commute():
    rng = np.random.default_rng(3)
    model = Mixture(
        [0.1, 0.9], rotated(rng, [np.arange(40) < r for r in (28, 20)]), None, [0.5] * 2
    )
    assert model.geometry.dense is not None
    for lam in (0, 1e-15):
        (point,) = solve_curve(model, "square", lam, [2.5])
        assert point.values["train_loss"] == pytest.approx((1 - 0.75 / 2.5) / 2, abs=1e-7)


@pytest.mark.parametrize("seed", range(40))
def test_random_models_converge_and_lose_more_at_larger_lam(seed):
    rng = np.random.default_rng(seed)
    K, p, scale = rng.integers(2, 5), 12, rng.choice([1e-3, 1, 500])
    spectra = 10 ** -(rng.choice([0, 2, 9]) * rng.random(p)) * np.exp(rng.normal(size=(K, p)))
    means = rng.normal(size=(K, p)) * np.sqrt(spectra.mean(axis=0) / p) * rng.choice([0, 1, 10])
    plus = [np.full(K, 0.5), np.arange(K) % 2, rng.random(K)][rng.integers(3)]
    covariances = rotated(rng, spectra) if seed % 8 == 0 else spectra
    model = Mixture(rng.dirichlet(np.full(K, 2)), scale * covariances, scale**0.5 * means, plus)
    name, bias = rng.choice(list(LOSSES)), [None, "learned", -0.3, 1.0][rng.integers(4)]
    losses = []
    for lam in (0, 1e-15, 10 ** rng.uniform(-6, 2), 1e6):
        curve = solve_curve(model, name, lam, [0.01, 1, 2, 2.001, 100], bias)
        assert [point.note for point in curve if not point.converged] == []
        assert all(np.isfinite(list(point.values.values())).all() for point in curve)
        losses.append([point.values["train_loss"] for point in curve])
    assert np.diff(losses, axis=0).min() > -1e-8


@pytest.mark.parametrize(
    "fields",
    [
        ([1], [1.0], None, [0.5]),
        ([1, 1], [[1.0]], None, [0.5]),
        ([-1], [[1.0]], None, [0.5]),
        ([1], [[np.nan]], None, [0.5]),
        ([1], [[1.0, -1.0]], None, [0.5]),
        ([1], [[1.0]], [[1.0, 2.0]], [0.5]),
        ([1], [[1.0]], None, [2]),
        ([1], [[[1.0, 2.0], [2.0, 1.0]]], None, [0.5]),
        ([1], [[[1.0, 0.5], [0.0, 1.0]]], None, [0.5]),
    ],
)
def test_a_malformed_model_is_bad_input(fields):
    with pytest.raises(InputError):
        solve_curve(Mixture(*fields), "square", 1, [1])
