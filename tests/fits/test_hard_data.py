"""Every loss in the registry certifies on awkward data, at every λ and bias."""

import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import load_digits

from rl_tui.engine.data import DataSpec, Folders, load
from rl_tui.engine.fits import Request, fit, fit_requests
from rl_tui.engine.losses import LOSSES

LAMS = (0, 1e-15, 1e-7, 0.1, 1e6)


def awkward_draws():
    rng = np.random.default_rng(0)

    def normal(*shape):
        return rng.standard_normal(shape)

    shapes = [(1, 1), (1, 6), (7, 1), (19, 20), (20, 20), (21, 20), (40, 20), (500, 5)]
    samples = {f"{n} by {p}": normal(n, p) for n, p in shapes}
    samples |= {
        "zero": np.zeros((9, 4)),
        "constant": np.full((9, 4), 0.3),
        "zero rows": normal(12, 20) * (np.arange(12) > 2)[:, None],
        "low rank": normal(40, 4) @ normal(4, 20),
        "tiny": normal(30, 10) * 1e-200,
        "huge": normal(15, 10) * 1e200,
        "far from the origin": normal(50, 15) + 1e3,
        "unequal rows": normal(50, 15) * np.exp(3 * normal(50, 1)),
        "twelve decades": normal(70, 30) * np.logspace(0, -6, 30) @ np.linalg.qr(normal(30, 30))[0],
        "digits": load_digits().data[:130] - 4.9,
    }
    draws = {name: (X, rng.choice([-1.0, 1.0], len(X))) for name, X in samples.items()}
    X, y = draws["19 by 20"]
    return draws | {
        "one class": (normal(50, 10), np.ones(50)),
        "repeated rows": (np.vstack([X, X]), np.append(y, y)),
        "some contradicted": (np.vstack([X, X[:4]]), np.append(y, -y[:4])),
        "all contradicted": (np.vstack([X, X]), np.append(y, -y)),
    }


DRAWS = awkward_draws()


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("name", DRAWS)
def test_certifies(name, loss):
    X, y = DRAWS[name]
    for bias in (None, -0.7, "learned"):
        fits = fit_requests(X, y, [Request(loss, lam, bias) for lam in LAMS], output="sign")
        assert [result.note for result in fits if not result.converged] == []
        assert np.all(np.diff([result.train_loss for result in fits]) > -1e-7)
        for result in fits:
            h = y * (X @ result.theta / np.sqrt(X.shape[1]) + result.bias)
            recomputed = LOSSES[loss].value(h).mean()
            assert result.diverges or result.train_loss == pytest.approx(recomputed, abs=1e-8)


@pytest.mark.parametrize("loss", ["square", "logistic", "hinge"])
@pytest.mark.parametrize("lam", [0, 1e-15])
def test_the_spectrum_does_not_matter_at_vanishing_lambda(loss, lam):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((240, 60)), rng.choice([-1.0, 1.0], 240)
    mixing = np.logspace(0, -4.5, 60)[:, None] * np.linalg.qr(rng.standard_normal((60, 60)))[0]
    white, mixed = fit(X, y, loss, lam), fit(X @ mixing, y, loss, lam)
    assert mixed.converged
    assert mixed.train_loss == pytest.approx(white.train_loss, abs=1e-8)
    np.testing.assert_allclose(mixing @ mixed.theta, white.theta, atol=1e-4)


def test_raw_mnist_with_its_rarely_lit_pixels(image_sets, tmp_path):
    pool = load(DataSpec("mnist"), Folders(image_sets, tmp_path))
    X, y = pool.rows[:800, ::2], np.random.default_rng(0).choice([-1.0, 1.0], 800)
    requests = [Request(loss, lam) for loss in ("square", "logistic", "hinge") for lam in LAMS[:2]]
    fits = fit_requests(X, y, requests, output="sign")
    assert [result.note for result in fits if not result.converged] == []
    assert [result.diverges for result in fits] == [False, False, True, False, False, False]
    residual = y - X @ np.linalg.lstsq(X, y)[0]
    assert fits[0].train_loss == pytest.approx(np.mean(residual**2) / 2, abs=1e-9)
    assert np.linalg.norm(fits[4].theta) == pytest.approx(np.linalg.norm(fits[5].theta), rel=1e-3)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("lam", "bias"), [(0.1, None), (0, "learned")])
def test_memory_is_within_three_matrices_and_a_square(loss, lam, bias):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((600, 200)) * np.logspace(0, -4, 200), rng.choice([-1.0, 1.0], 600)
    fit(X[:30, :5], y[:30], loss, lam, bias)  # loads scipy
    tracemalloc.start()
    result = fit(X, y, loss, lam, bias)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.converged
    assert peak <= 3 * X.nbytes + 8 * 200**2
