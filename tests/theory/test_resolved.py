"""The sample-resolved theory against its equations, exact results and simulation."""

import numpy as np
import pytest
from scipy.linalg import hadamard

from benchmarks.theory import damped_resolved
from rl_tui.engine.data import DataSpec, Folders, load
from rl_tui.engine.fits import fit
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory import Mixture, solve_curve, solve_resolved
from rl_tui.engine.theory.pools.white_rows import covariance_root


def resolve(rows, loss, lam, alphas, full):
    rows.setflags(write=False)
    spectrum, basis = np.linalg.eigh(rows.T @ rows / len(rows))
    return list(solve_resolved(rows, spectrum, basis, loss, lam, alphas, full=full))


def uneven_pool(count, dim, spread=0.7):
    """Two clusters in different bases, with rows of very different norms."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(count, dim)) * np.logspace(0, -1, dim)
    rows[::2] = rows[::2] @ np.linalg.qr(rng.normal(size=(dim, dim)))[0]
    return rows * np.exp(spread * rng.normal(size=(count, 1)))


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
def test_it_matches_damped_iteration_in_double_precision(loss, full):
    rows = uneven_pool(300, 20, spread=0.4)
    spectrum, basis = np.linalg.eigh(rows.T @ rows / len(rows))
    for alpha, point in zip([1, 5], resolve(rows, loss, 0.02, [1, 5], full), strict=True):
        expected = damped_resolved(rows, spectrum, basis, loss, 0.02, alpha, full, tolerance=1e-6)
        assert point.values["train_loss"] == pytest.approx(expected, abs=2e-4 if full else 2e-5)


@pytest.mark.parametrize("shape", [(200, 40), (40, 60)])
def test_ridge_on_the_whole_pool_is_exact(shape):
    rows = uneven_pool(*shape)
    count, dim = shape
    left = np.linalg.inv(np.eye(count) + rows @ rows.T / dim / 0.05)
    (point,) = resolve(rows, "square", 0.05, [count / dim], True)
    assert point.values["train_loss"] == pytest.approx(np.sum(left**2) / count / 2, abs=3e-4)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_large_gaussian_pool_gives_the_gaussian_curve(loss):
    rows = np.random.default_rng(1).normal(size=(5000, 50))
    rows *= np.sqrt(50) / np.linalg.norm(rows, axis=1, keepdims=True)
    for lam in (0, 0.3, 1e6):
        gaussian = solve_curve(Mixture.gaussian([1.0]), loss, lam, [0.5, 3])
        for point, expected in zip(
            resolve(rows, loss, lam, [0.5, 3], False), gaussian, strict=True
        ):
            for name, value in point.values.items():
                assert value == pytest.approx(expected.values[name], abs=2e-3)


@pytest.mark.parametrize("loss", LOSSES)
def test_it_meets_the_simulation_that_the_matching_gaussian_misses(loss):
    rows, rng = uneven_pool(1000, 100), np.random.default_rng(2)
    fits = [
        fit(rows[rng.choice(1000, 150, replace=False)], rng.choice([-1, 1], 150), loss, 0.01)
        for _ in range(80)
    ]
    (point,) = resolve(rows, loss, 0.01, [1.5], True)
    (gaussian,) = solve_curve(
        Mixture.gaussian(np.linalg.eigvalsh(rows.T @ rows / 1000)), loss, 0.01, [1.5]
    )
    for name, value in point.values.items():
        samples = [getattr(result, name) for result in fits]
        assert value == pytest.approx(
            np.mean(samples), abs=3 * np.std(samples) / np.sqrt(80) + 0.002
        )
    losses = [result.train_loss for result in fits]
    assert abs(gaussian.values["train_loss"] - np.mean(losses)) > 3 * np.std(losses) / np.sqrt(80)


@pytest.mark.parametrize("full", [False, True])
def test_the_separability_threshold_is_resolved_or_refused(full):
    # Rows of equal norm and leverage have the Gaussian's equations, but for λ(1 − p/N).
    rows = hadamard(2048, dtype=float)[:, :16]
    (refused,) = resolve(rows, "hinge", 0, [2], full)
    assert (refused.converged, "threshold" in refused.note) == (False, True)
    (point,) = resolve(rows, "hinge", 1e-6, [2], full)
    (gaussian,) = solve_curve(Mixture.gaussian([1.0]), "hinge", 1e-6, [2])
    assert point.values["train_loss"] == pytest.approx(gaussian.values["train_loss"], abs=2e-4)


@pytest.mark.parametrize("full", [False, True])
def test_zero_rows_and_null_directions(full):
    rows = uneven_pool(200, 20)
    padded = np.zeros((400, 40))
    padded[::2, :20] = rows * np.sqrt(2)  # the same x/√p
    (plain,) = resolve(rows, "hinge", 0.1, [2], full)
    (point,) = resolve(padded, "hinge", 0.1, [2], full)
    expected = {name: (value + 1) / 2 for name, value in plain.values.items()}
    assert point.values == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("kind", ["heavy", "sparse", "wide"])
def test_hard_pools_converge(kind, full):
    rng = np.random.default_rng(3)
    rows = {
        "heavy": uneven_pool(200, 20, spread=1.5),
        "sparse": rng.normal(size=(200, 20)) * (rng.random((200, 20)) < 0.08),
        "wide": rng.normal(size=(30, 50)),
    }[kind]
    most = len(rows) / rows.shape[1]
    alphas = [alpha for alpha in (0.05, 0.5, 1, 2) if alpha < most]
    if full or kind != "wide":  # a documented limit of the diagonal form
        alphas.append(most)
    for loss, lam in (("square", 0), ("hinge", 0), ("hinge", 1e6), ("logistic", 1e-5)):
        curve = resolve(rows, loss, lam, alphas, full)
        if (loss, lam, kind) == ("hinge", 0, "heavy"):  # α = 2 is its very threshold
            assert "threshold" in curve.pop(3).note
        assert all(point.converged for point in curve), (loss, lam)
        assert np.diff([point.values["train_loss"] for point in curve]).min() > -1e-3


def test_an_alpha_beyond_the_pool_says_so():
    within, beyond = resolve(uneven_pool(50, 10), "square", 1, [5, 6], False)
    assert within.converged
    assert not beyond.converged
    assert "up to 5" in beyond.note


@pytest.mark.parametrize(
    ("spec", "cases"),
    [
        (
            DataSpec("cifar10", features="random:relu", dim=500),
            [("square", 10, 0.6, False, 0.0397), ("hinge", 10, 1, False, 0.1066)],
        ),
        (
            DataSpec("mnist"),
            [
                ("square", 0.001, 0.6, False, 0.0238),
                ("hinge", 0.001, 1, False, 0.0807),
                ("hinge", 0.001, 1, True, 0.1065),
            ],
        ),
        (
            DataSpec("fashion-mnist"),
            [("square", 0.01, 0.6, False, 0.0548), ("hinge", 0.01, 1, False, 0.1684)],
        ),
    ],
    ids=["cifar10", "mnist", "fashion-mnist"],
)
def test_reference_values_on_real_images(image_sets, tmp_path, spec, cases):
    pool = load(spec, Folders(image_sets, tmp_path))
    if pool.size != 10_000:
        pytest.skip("the reference values are for pools of 10,000 images")
    for loss, lam, alpha, full, expected in cases:
        (point,) = solve_resolved(
            pool.rows, pool.spectrum, pool.basis, loss, lam, [alpha], full=full
        )
        assert point.values["train_loss"] == pytest.approx(expected, abs=0.002)


def test_a_singular_covariance_has_a_root():
    rows = np.random.default_rng(0).standard_normal((5, 40)) * np.logspace(0, -6, 40)
    covariance = rows.T @ rows - 1e-9 * np.eye(40)
    found = covariance_root(covariance)
    assert found.T @ found == pytest.approx(covariance, abs=2e-9)
