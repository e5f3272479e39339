"""The theory for draws of whole groups, against the ungrouped one and scikit-learn's fits."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from rl_tui.engine.data.prepare.spectrum import centred_spectrum, eigen_decompose
from rl_tui.engine.evaluation.splits import WholeGroups
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory.pools.group_limits import effective_groups, group_weakness, tilt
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


@pytest.mark.parametrize(
    ("lam", "n", "learned"), [(0.3, 20, True), (0.01, 200, False), (0.0, 15, False)]
)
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


@pytest.mark.parametrize(
    ("p", "lam", "learned"), [(6, 0.0, True), (6, 0.5, False), (200, 0.01, True)]
)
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
        assert found.values["train_loss"] == pytest.approx(np.sum(c @ misses**2) / N / 2, abs=1e-6)


def draws_of(units, n, count, rng):
    split = WholeGroups(None, np.arange(len(units)), units)
    return [(drawn, split.tested(drawn)) for drawn in (split.draw(n, rng) for _ in range(count))]


@pytest.mark.parametrize("task", ["signs", "numbers", "classes"])
def test_it_meets_fits_to_unequal_groups_with_weights_and_noise(task):
    rng, lam, n = np.random.default_rng(2), 0.5, 900
    X, units, y, codes = visits(rng.geometric(0.25, 600), 40)
    rows, N, p, c = white(X), *X.shape, np.array([0.5, 1.0, 2.0])[codes]
    assert not group_weakness(units, n, p, codes)
    plus, y = np.where(y > 0, 0.9, 0.1), y / y.std()
    if task == "signs":
        found = predict_grouped_signs(rows, units, SignOutput(SQUARE, plus, weights=c), lam, n)
    elif task == "numbers":
        found = predict_grouped_numbers(rows, units, TargetOutput(y, 0.5), lam, n, weights=c)
    else:
        found = predict_grouped_one_hot(rows, units, codes, lam, n, weights=c)
    fits = []
    for drawn, tested in draws_of(units, n, 100, rng):
        targets = {
            "signs": np.where(rng.random(N) < plus, 1.0, -1.0),
            "numbers": y + np.sqrt(0.5) * rng.normal(size=N),
            "classes": np.eye(3)[codes],
        }[task]
        ridge = Ridge(lam).fit(X[drawn] / np.sqrt(p), targets[drawn], c[drawn])
        scores = ridge.predict(X / np.sqrt(p))
        squares = np.sum((targets - scores).reshape(N, -1) ** 2, axis=1)
        wrong = scores.argmax(axis=1) != codes if task == "classes" else scores * targets <= 0
        fits.append(
            {
                "train_loss": np.mean((c * squares)[drawn]) / 2,
                "train_error": wrong[drawn].mean(),
                "test_error": wrong[tested].mean(),
                "test_mse": squares[tested].mean(),
                "Q": np.sum(ridge.coef_**2) / p,
            }
        )
    for name, value in found.values.items():
        each = np.array([fit[name] for fit in fits])
        assert value == pytest.approx(each.mean(), abs=0.005 + 3 * each.std() / 10), name


@pytest.mark.parametrize("n", [40, 100, 200])
@pytest.mark.parametrize("lam", [0.0, 0.2])
def test_groups_of_exact_copies_are_single_rows_of_that_weight(lam, n):
    X, units, y, _ = visits([4] * 60, 30, spread=0.0)
    first, plus = np.unique(units, return_index=True)[1], 1.0 * (y > 0)
    found = predict_grouped_signs(white(X), units, SignOutput(SQUARE, plus), lam, n)
    single = predict_signs(white(X[first]), SignOutput(SQUARE, plus[first]), lam / 4, n / 4, True)
    assert found.values == pytest.approx(single.values, rel=2e-3, abs=2e-4)


def test_the_tilt_is_that_of_real_draws():
    units = np.repeat(np.arange(401), [100] + [2] * 400)
    tests = draws_of(units, 700, 2000, np.random.default_rng(0))
    large = np.mean([np.mean(units[tested] == 0) for _, tested in tests])
    assert tilt(units, 700) == pytest.approx(100 / 900 - large, abs=0.01)
    assert group_weakness(units, 700, 5)


def test_few_groups_of_a_class_and_the_peak_are_left_to_the_fits():
    units = np.repeat(np.arange(200), 5)
    labels = (units < 40).astype(np.int64)
    assert effective_groups(units, labels) == 40
    assert not group_weakness(units, 500, 10) and group_weakness(units, 500, 10, labels)
    assert group_weakness(units, 500, 100)
    assert group_weakness(units, 998, 10)  # no group is left for the test
    assert not group_weakness(units, 1000, 200, labels)
