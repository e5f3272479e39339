"""The theories for many classes, against references, the matrix equations and the binary theory."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from rl_tui import Config
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory import Mixture, solve_curve
from rl_tui.engine.theory.classes.largest import error_chances
from rl_tui.engine.theory.classes.softmax_clusters import solve_softmax
from rl_tui.engine.theory.pools.one_hot import predict_one_hot
from rl_tui.engine.theory.pools.outputs import SignOutput
from rl_tui.engine.theory.pools.scalar import predict_signs
from rl_tui.engine.theory.pools.softmax_rows import predict_softmax
from tests.support.inline import rows_of, run_inline
from tests.theory.test_real_labels import DIGITS, EVEN, PIXELS, white


def theory(metric, **keys):
    [row] = rows_of(run_inline(Config(**keys), simulated=False), metric)
    return row["theory"]


def test_the_reference_values_of_clusters(reference):
    for expected in reference("clusters"):
        keys = {key: expected[key] for key in list(expected)[:6]}
        for metric, accuracy in (("train_loss", 1e-7), ("test_error", 1e-3), ("train_error", 1e-3)):
            found = theory(metric, data="clusters", **keys)
            assert found == pytest.approx(float(expected[metric]), abs=accuracy)


def test_the_reference_value_of_the_softmax():
    keys = {"data": "clusters", "delta": 0.5, "loss": "logistic", "lam": 0.1, "alpha": 2}
    assert theory("train_loss", **keys) == pytest.approx(0.3344, abs=2e-4)
    assert theory("test_error", **keys) == pytest.approx(0.374, abs=1e-3)


def test_the_chance_of_error_is_an_orthant_probability():
    rng = np.random.default_rng(0)
    m, roots = rng.normal(size=(4, 4)), rng.normal(size=(4, 4, 4))
    q = roots @ roots.mT
    for label, found in enumerate(error_chances(m, q, np.arange(4), 4096)):
        leads = np.delete(np.eye(4), label, axis=0) - np.eye(4)[label]
        right = multivariate_normal(leads @ m[label], leads @ q[label] @ leads.T, seed=0)
        assert found == pytest.approx(1 - right.cdf(np.zeros(3)), abs=2e-3)


@pytest.mark.parametrize("dense", [False, True])
def test_the_softmax_of_two_clusters_is_the_logistic_loss_at_half_the_lam(dense):
    rng = np.random.default_rng(1)
    roots = rng.normal(size=(2, 30, 60)) / np.sqrt(60)
    covariances = roots @ roots.mT if dense else rng.uniform(0.3, 2, (2, 30))
    model = Mixture([0.3, 0.7], covariances, rng.normal(size=(2, 30)) / 6, [1, 0])
    [binary] = solve_curve(model, "logistic", 0.1, [2], "learned")
    found = solve_softmax(model, 0.2, 2, True)
    for metric in ("train_loss", "train_error", "test_error"):
        assert found.values[metric] == pytest.approx(binary.values[metric], abs=1e-3)


def test_two_classes_of_a_pool_give_the_binary_theory():
    rows, labels = white(PIXELS[:400] / 6), EVEN[:400].astype(int)
    for many, loss, lam in ((predict_one_hot, "square", 0.2), (predict_softmax, "logistic", 0.1)):
        binary = predict_signs(rows, SignOutput(LOSSES[loss], EVEN[:400]), lam, 100, True)
        found = many(rows, labels, 0.2, 100)
        assert found.values["test_error"] == pytest.approx(binary.values["test_error"], abs=2e-3)


@pytest.mark.parametrize(("lam", "n"), [(0.3, 100), (1e-3, 55)])
def test_the_samples_meet_the_equations_with_whole_matrices(lam, n):
    X, labels = PIXELS[:500] / 6, DIGITS[:500]
    Z, Y, s = np.column_stack([X / 8, np.ones(500)]), np.eye(10)[labels], n / 500
    V = np.ones(500)
    for _ in range(400):
        w = s / (1 + (1 - s) * V)
        H = Z @ np.linalg.solve(np.diag([lam] * 64 + [0]) + (Z.T * w) @ Z, Z.T)
        k = 1 - w * H.diagonal()
        V = H.diagonal() / k
    np.fill_diagonal(H, 0)
    m = H @ (w[:, None] * Y) / k[:, None]
    feedback = H**2 * (s * (1 - s) / ((1 + V) * k) ** 2) / k[:, None] ** 2
    source = feedback @ np.einsum("ia,ib->iab", Y - m, Y - m).reshape(500, -1)
    q = np.linalg.solve(np.eye(500) - feedback, source).reshape(500, 10, 10)
    exact, found = error_chances(m, q, labels, 2048), predict_one_hot(white(X), labels, lam, n)
    assert found.values["test_error"] == pytest.approx(exact.mean(), abs=3e-3)
    assert np.abs(found.row_errors - exact).mean() < 0.025


@pytest.mark.parametrize("loss", ["square", "logistic"])
def test_a_model_file_with_dense_covariances_meets_its_fits(tmp_path, loss):
    rng = np.random.default_rng(2)
    roots = rng.normal(size=(3, 80, 120)) / np.sqrt(200)
    arrays = {"covariances": roots @ roots.mT, "means": rng.normal(size=(3, 80)) / 8}
    np.savez(tmp_path / "model.npz", weights=[0.5, 0.3, 0.2], **arrays)
    keys = {"labels": "multiclass", "loss": loss, "bias": "learned", "alpha": 3, "seeds": 30}
    summary = run_inline(Config(data=tmp_path / "model.npz", **keys))
    for metric in ("train_loss", "train_error", "test_error"):
        [row] = rows_of(summary, metric)
        assert row["mean"] == pytest.approx(row["theory"], abs=0.005 + 3 * row["sem"])


def test_the_softmax_on_a_pool_meets_its_fits():
    keys = {"labels": "multiclass", "classes": "1,3,8,9", "loss": "logistic", "bias": "learned"}
    summary = run_inline(Config(data="digits", n=200, seeds=40, **keys))
    for metric in ("train_loss", "test_error"):
        [row] = rows_of(summary, metric)
        assert row["mean"] == pytest.approx(row["theory"], abs=0.006 + 3 * row["sem"])
