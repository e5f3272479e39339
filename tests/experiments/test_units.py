"""A column's units change no training loss at λ = 0; past what floats can hold, we say so."""

from pathlib import Path

import numpy as np
import pytest

import rl_tui
from rl_tui import Config
from rl_tui.engine.data import GaussianClusters
from tests.support.inline import rows_of, run_inline

INPUTS = Path(__file__).parents[1] / "inputs"
N, P = 200, 8
KINDS = ("one large", "one small", "all apart", "duplicate", "constant", "timestamp", "two stamps")


def theory(data, metric="train_loss", **keys):
    return rows_of(run_inline(Config(data=data, **keys), simulated=False), metric)


def classes_and_units(kind):
    rng = np.random.default_rng(KINDS.index(kind))
    y = rng.integers(2, size=N)
    X = rng.normal(size=(N, P)) @ (np.eye(P) + 0.2 * rng.normal(size=(P, P)))
    X = X * np.where(y[:, None], 1, rng.uniform(0.5, 2, P)) + 0.4 * y[:, None]
    units = np.array([1e-10 if kind == "one small" else 1e10, *[1.0] * (P - 1)])
    if kind in ("all apart", "duplicate"):
        units = 10 ** rng.uniform(-5, 5, P)
    if kind == "duplicate":
        X[:, 1] = X[:, 2]
    if kind == "constant":
        X[:, 0] = 1
    if kind == "timestamp":
        X[:, 0], units[0] = X[:, 0] + 1000, 1e7
    if kind == "two stamps":
        units[:2] = 1e10
    return X, y, units


def assert_same(plain, rescaled, tolerance):
    for row, other in zip(plain, rescaled, strict=True):
        assert other["theory"] == pytest.approx(row["theory"], abs=tolerance), other
    assert sum(row["theory"] is not None for row in rescaled) > len(rescaled) / 2


@pytest.mark.parametrize("kind", KINDS)
def test_rescaling_a_pools_columns_changes_no_theory(kind, tmp_path):
    X, y, units = classes_and_units(kind)
    paths = tmp_path / "plain.npz", tmp_path / "rescaled.npz"
    np.savez(paths[0], X=X, y=y)
    np.savez(paths[1], X=X * units, y=y)
    keys = {"lam": 0, "alpha": 8, "loss": "square,logistic"}
    for more, tolerance in [
        ({"theory": "gaussian,mixture", "bias": "none,0.3"}, 1e-6),
        ({"theory": "mixture", "labels": "class", "bias": "none,learned"}, 1e-6),
        ({"theory": "resolved"}, 5e-4),
    ]:
        assert_same(*(theory(path, **keys, **more) for path in paths), tolerance)


@pytest.mark.parametrize("kind", KINDS)
def test_rescaling_a_models_columns_changes_no_theory_and_no_rank(kind, tmp_path):
    X, y, units = classes_and_units(kind)
    found = []
    for name, rows in (("plain", X), ("rescaled", X * units)):
        covariances = np.array([np.cov(rows[y == c].T) for c in (0, 1)])
        means = np.array([rows[y == c].mean(axis=0) for c in (0, 1)])
        np.savez(tmp_path / name, covariances=covariances, means=means, plus=[0, 1])
        keys = {"lam": 0, "alpha": 8, "labels": "class", "bias": "none,learned"}
        found.append(theory(tmp_path / f"{name}.npz", **keys))
    assert_same(*found, 1e-6)
    model = GaussianClusters(np.full(2, 0.5), 0 * means, covariances)
    drawn = model.draw(np.random.default_rng(0), 100).X / units
    expected = P - (kind in ("duplicate", "constant"))
    assert np.linalg.matrix_rank(drawn, tol=1e-3) == model.rank == expected


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("loss", ["square", "hinge", "logistic"])
def test_rescaling_columns_changes_no_fit(kind, loss):
    X, y, units = classes_and_units(kind)
    for bias in (None, "learned"):
        plain, rescaled = (rl_tui.fit(rows, 2 * y - 1, loss, 0, bias) for rows in (X, X * units))
        assert rescaled.converged, rescaled.note
        assert rescaled.train_loss == pytest.approx(plain.train_loss, abs=1e-6)


@pytest.mark.parametrize("name", ["bigcol.csv", "steep_model.npz"])
def test_least_squares_has_its_closed_form(name):
    [row] = theory(INPUTS / name, lam=0, alpha=2)
    assert (row["status"], row["theory"]) == ("ok", pytest.approx(0.25, abs=1e-9))


@pytest.mark.parametrize(
    ("metric", "keys"),
    [("train_loss", {}), ("test_error", {"labels": "class", "theory": "mixture"})],
)
def test_a_column_that_the_penalty_already_spares_may_grow(metric, keys):
    [control], [large] = (
        theory(INPUTS / f"scale_{name}.csv", metric, alpha=3, **keys) for name in ("control", "1e7")
    )
    assert large["theory"] == pytest.approx(control["theory"], abs=1e-6)


@pytest.mark.parametrize("lam", [0, 0.1])
@pytest.mark.parametrize("form", ["pool", "diagonal", "dense"])
def test_scales_beyond_floats_give_a_reason_and_no_number(form, lam, tmp_path):
    X, _, _ = classes_and_units("one large")
    X[:, 0] *= 1e18
    arrays = {
        "pool": {"X": X},
        "diagonal": {"covariances": X.var(axis=0)},
        "dense": {"covariances": np.cov(X.T)[None]},
    }
    np.savez(tmp_path / "far.npz", **arrays[form])
    summary = run_inline(Config(data=tmp_path / "far.npz", lam=lam, alpha=4, seeds=1))
    [row] = rows_of(summary, "train_loss")
    assert (row["theory"], row["mean"]) == (None, None)
    assert "scales are so far apart" in row["note"]


def test_a_negligible_column_matters_only_at_vanishing_lambda(tmp_path):
    X, _, _ = classes_and_units("one small")
    for name, scale in (("zero", 0), ("tiny", 1e-20)):
        np.save(tmp_path / name, X * [scale, *[1] * (P - 1)])
    zero, tiny = (
        theory(tmp_path / f"{name}.npy", lam="0,0.1", alpha=4) for name in ("zero", "tiny")
    )
    assert zero[0]["theory"] == pytest.approx((1 - (P - 1) / (4 * P)) / 2)
    assert tiny[0]["status"] == "no-theory"
    assert tiny[1]["theory"] == pytest.approx(zero[1]["theory"])


@pytest.mark.parametrize("name", ["one_positive", "one_per_class"])
def test_a_class_of_one_row_is_named(name):
    keys = {"labels": "class", "loss": "hinge", "theory": "mixture", "alpha": 1}
    [row] = theory(INPUTS / f"{name}.npz", **keys)
    assert row["status"] == "no-theory"
    assert "class '" in row["note"] and "has one row" in row["note"]
