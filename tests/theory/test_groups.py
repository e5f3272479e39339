"""The theory for draws of whole groups, against the ungrouped one and scikit-learn's fits."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from rl_tui.engine.data.prepare.spectrum import centred_spectrum, eigen_decompose
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory.pools.groups import (
    predict_grouped_numbers,
    predict_grouped_one_hot,
    predict_grouped_signs,
)
from rl_tui.engine.theory.pools.one_hot import predict_one_hot
from rl_tui.engine.theory.pools.outputs import SignOutput, TargetOutput
from rl_tui.engine.theory.pools.scalar import predict_numbers, predict_signs
from rl_tui.engine.theory.pools.white_rows import WhiteRows

SQUARE = LOSSES["square"]


def white(X, learned=True):
    if learned:
        mean, spectrum, basis = centred_spectrum(X)
        return WhiteRows.of(X, spectrum, basis, mean)
    return WhiteRows.of(X, *eigen_decompose(X))


def visits(sizes, p, spread=0.4):
    """Shuffled rows about their group's centre, with a real target and one of three classes."""
    rng = np.random.default_rng(0)
    units = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = rng.normal(size=(len(sizes), p))[units] + spread * rng.normal(size=(len(units), p))
    scores = X[:, :3] + 0.7 * rng.normal(size=(len(sizes), 3))[units]
    return X, units, scores[:, 0] + 0.5, scores.argmax(axis=1)


def ridge_scores(X, y, lam, drawn, weights, learned=True):
    Z = X / np.sqrt(X.shape[1])
    fitted = Ridge(lam, fit_intercept=learned).fit(Z[drawn], y[drawn], weights[drawn])
    return fitted.predict(Z)


@pytest.mark.parametrize(("lam", "n"), [(0.3, 20), (0.01, 200), (0.0, 15), (0.0, 120)])
@pytest.mark.parametrize("learned", [False, True])
def test_groups_of_one_row_give_the_ungrouped_theory(lam, n, learned):
    X, _, y, codes = visits([1] * 300, 30)
    rows, units, shift = white(X, learned), np.arange(300), 0.0 if learned else 0.2
    c = np.where(y > 0, 0.6, 2.0)
    signs, numbers = SignOutput(SQUARE, np.where(y > 0, 0.9, 0.1), shift, c), TargetOutput(y, 0.3)
    for grouped, plain in [
        (
            predict_grouped_signs(rows, units, signs, lam, n),
            predict_signs(rows, signs, lam, n, True),
        ),
        (
            predict_grouped_numbers(rows, units, numbers, lam, n, shift),
            predict_numbers(rows, numbers, lam, n, True, shift=shift),
        ),
        (
            predict_grouped_one_hot(rows, units, codes, lam, n, weights=c),
            predict_one_hot(rows, codes, lam, n, weights=c),
        ),
    ]:
        assert grouped.converged
        assert grouped.values == pytest.approx(plain.values, rel=2e-3, abs=2e-4)
        for test in (None, rows.Z[:5]):
            draws = zip(grouped.scores.draws(2, test), plain.scores.draws(2, test), strict=True)
            for (_, ours), (_, theirs) in draws:
                assert ours == pytest.approx(theirs, abs=0.02)


@pytest.mark.parametrize(("p", "lam"), [(6, 0.0), (6, 0.5), (200, 0.01)])
@pytest.mark.parametrize("learned", [False, True])
def test_the_whole_pool_gives_the_scores_of_leaving_each_group_out(p, lam, learned):
    X, units, y, codes = visits([1, 1, 2, 3, 3, 3, 6, 7, 8, 20, 20, 24], p)
    rows, N, c = white(X, learned), len(X), np.random.default_rng(1).uniform(0.2, 3, len(X))
    signs = SignOutput(SQUARE, 1.0 * (y > 0), weights=c)
    for found, targets in [
        (predict_grouped_numbers(rows, units, TargetOutput(y), lam, N, weights=c), y),
        (predict_grouped_signs(rows, units, signs, lam, N), np.sign(y)),
        (predict_grouped_one_hot(rows, units, codes, lam, N, weights=c), np.eye(3)[codes]),
    ]:
        left_out = np.empty_like(targets)
        for group in np.unique(units):
            out = units == group
            left_out[out] = ridge_scores(X, targets, lam, ~out, c, learned)[out]
        for _, scores in found.scores.draws(2):
            assert scores == pytest.approx(left_out, abs=1e-6)
        misses = (targets - ridge_scores(X, targets, lam, units >= 0, c, learned)).reshape(N, -1)
        assert found.values["train_loss"] == pytest.approx(
            np.mean(c @ misses**2) * misses.shape[1] / N / 2, abs=1e-6
        )
