"""A probe's answers on pools where its theory fails, against scikit-learn on other draws."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict

import rl_tui
from rl_tui.engine.core.results import Outcome
from rl_tui.engine.predictors.resolved import RowTheory
from tests.support.inline import probe_inline, rows_of


def copies(rng):
    X, y = rng.normal(size=(40, 30)), rng.integers(0, 2, 40)
    return np.repeat(X, 3, axis=0) + rng.normal(0, 0.05, (120, 30)), np.repeat(y, 3)


def one_hot(rng):
    category = rng.integers(0, 15, 120)
    return np.c_[np.eye(15)[category], rng.normal(0, 0.1, (120, 2))], category % 2


def rare_class(rng):
    y = np.arange(150) < 9
    return rng.normal(size=(150, 6)) + 2.0 * y[:, None], y


def few_a_class(rng):
    y = np.arange(120) % 20
    return rng.normal(size=(20, 25))[y] + 1.2 * rng.normal(size=(120, 25)), y


def other_units(rng):
    X = rng.normal(size=(120, 5))
    return X * [1e3, 1, 1, 1e-2, 1], X.sum(axis=1) > 0


def simulated(X, y, n, alpha, draws=300):
    """The mean error and its standard error. Least squares, since scikit-learn is slow to call."""
    rng, Y, errors = np.random.default_rng(n), np.unique(y) == y[:, None], []
    for _ in range(draws):
        train, test = np.split(rng.permutation(len(X)), [n])
        Z = X - X[train].mean(axis=0)
        padded = np.r_[Z[train], np.sqrt(alpha) * np.eye(X.shape[1])]
        targets = np.r_[Y[train], np.zeros((X.shape[1], Y.shape[1]))]
        scores = Z[test] @ np.linalg.lstsq(padded, targets)[0] + Y[train].mean(axis=0)
        errors.append(1 - Y[test, scores.argmax(axis=1)].mean())
    return np.mean(errors), np.std(errors) / np.sqrt(draws)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("pool", [copies, one_hot, rare_class, few_a_class, other_units])
def test_no_answer_is_further_from_a_simulation_than_it_claims(pool, seed):
    X, y = pool(np.random.default_rng(seed))
    sizes = [20, 30, 45, 70, len(X)]
    probe = probe_inline((X, y), n=sizes, seeds=1)
    rows, lams = rows_of(probe, "test_error"), rows_of(probe, "best_lam")
    for row, lam in zip(rows[:-1], lams, strict=False):
        error, sem = simulated(X, y, row["n"], lam["theory"] * X.shape[1])
        assert row["sem"] <= 0.0051
        assert row["estimate"] == pytest.approx(error, abs=4 * np.hypot(sem, row["sem"]) + 1e-3)
    # No other λ is much better than the one chosen.
    alphas = lams[0]["theory"] * X.shape[1] * np.array([0.01, 0.1, 1, 10, 100])
    errors = [simulated(X, y, 20, alpha, 100)[0] for alpha in alphas]
    assert errors[2] < min(errors) + 0.02

    target = (rows[1]["estimate"] + rows[2]["estimate"]) / 2
    [answer] = type(probe).of(probe, target).answers
    held_out = cross_val_predict(RidgeClassifier(**answer.sklearn), X, y, cv=LeaveOneOut())
    assert answer.error == pytest.approx(np.mean(held_out != y), abs=2e-3)
    if answer.needed_n and answer.needed_n < len(X):
        lam = min(lams, key=lambda each: abs(each["n"] - answer.needed_n))["theory"]
        assert simulated(X, y, answer.needed_n, lam * X.shape[1])[0] < target + 0.02
    [verdict] = probe.verdicts
    assert verdict["verdict"] != "too few repetitions"
    assert all(abs(row["mean"] - row["theory"]) <= verdict["resolution"] for row in rows)


@pytest.mark.parametrize(
    ("pool", "cause"), [(copies, "copies"), (one_hot, "one-hot"), (few_a_class, "under 30")]
)
def test_the_theory_alone_warns(pool, cause):
    keys = {"labels": "multiclass", "bias": "learned", "n": 30}
    with pytest.warns(UserWarning, match=f"can run low.*{cause}"):
        found = rl_tui.predict(data=pool(np.random.default_rng(0)), **keys)
    assert cause in rows_of(found, "test_error")[0]["note"]


@pytest.mark.filterwarnings("error")
def test_it_does_not_warn_on_ordinary_images():
    found = rl_tui.predict(data="digits", classes="even/odd", n=100)
    assert rows_of(found, "test_error")[0]["note"] is None


def ordinary(rng, size=400):
    y = np.arange(size) % 2
    return rng.normal(size=(size, 20)) + 0.4 * y[:, None], y


def test_a_sound_theory_is_the_basis():
    [answer] = probe_inline(ordinary(np.random.default_rng(0)), n=[200, 400]).answers
    assert (answer.basis, answer.cautions) == ("theory", [])


@pytest.mark.parametrize("fault", ["low", "failed"])
def test_fits_take_over_from_a_theory_that_is_wrong_or_fails(monkeypatch, fault):
    def predict(self, case, curves):
        wrong = Outcome({"test_error": 0.01}) if fault == "low" else Outcome({}, "failed", "no")
        return (wrong for curve in curves for _ in curve)

    monkeypatch.setattr(RowTheory, "predict", predict)
    X, y = ordinary(np.random.default_rng(0))
    probe = probe_inline((X, y), 0.05, n=[200, 400])
    [answer] = probe.answers
    held_out = cross_val_predict(RidgeClassifier(**answer.sklearn), X, y, cv=LeaveOneOut())
    assert (answer.n, answer.basis, answer.needed_n) == (400, "fits", None)
    assert answer.error == pytest.approx(np.mean(held_out != y))
    assert ("theory-refuted" in answer.cautions) == (fault == "low") and not probe.failures


def test_an_answer_for_a_smaller_n_says_so():
    probe = probe_inline(ordinary(np.random.default_rng(0)), n=[100, 400], lam=1)
    kept = type(probe.results)(x for x in probe.results if x["at"].get("n") != 400)
    [answer] = type(probe)(probe.config, kept).answers
    assert (answer.n, answer.whole_pool, answer.cautions) == (100, False, ["smaller-n"])


@pytest.mark.parametrize("labels", ["multiclass", "target"])
def test_noise_seldom_passes_for_signal(labels):
    def cautions(seed):
        rng = np.random.default_rng(seed)
        y = rng.integers(0, 2, 60) if labels == "multiclass" else rng.normal(size=60)
        found = probe_inline((rng.normal(size=(60, 30)), y), 0.9, labels=labels, n=60, seeds=1)
        return found.answers[0].cautions

    assert sum("no-better-than-constant" not in cautions(seed) for seed in range(20)) <= 1


@pytest.mark.parametrize("p", [8, 90])
def test_the_whole_pool_s_mse_is_scikit_learn_s(p):
    rng = np.random.default_rng(p)
    X = rng.normal(size=(50, p))
    y = 1e3 * (X[:, 0] + rng.normal(size=50))
    probe = probe_inline((X, y), n=50, lam=0.3)
    held_out = cross_val_predict(Ridge(0.3 * p), X, y, cv=LeaveOneOut())
    assert rows_of(probe, "test_mse")[0]["mean"] == pytest.approx(np.mean((held_out - y) ** 2))
    assert probe.answers[0].baseline == pytest.approx(y.var())


def test_two_classes_under_the_softmax_get_scikit_learn_s_c():
    X, y = ordinary(np.random.default_rng(0), 60)
    probe = probe_inline((X, y), n=60, lam=2, loss="logistic", save_weights=True, seeds=1)
    model, [fit] = LogisticRegression(**probe.answers[0].sklearn, tol=1e-9), probe.weights()
    ours = np.diff(fit["theta"]).ravel() / np.sqrt(20)
    assert ours == pytest.approx(model.fit(X, y).coef_[0], abs=1e-4)


def test_groups_of_unequal_size_are_tested_on_the_others():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), rng.integers(1, 8, 40))
    centres = rng.normal(size=(40, 25))
    X = centres[groups] + 0.3 * rng.normal(size=(len(groups), 25))
    y = (centres[:, 0] + rng.normal(size=40) > 0)[groups]
    probe = probe_inline((X, y), groups=groups, n=[60, len(X)], lam=1)
    model = RidgeClassifier(alpha=25)
    held_out = cross_val_predict(model, X, y, groups=groups, cv=LeaveOneGroupOut())
    [answer], errors = probe.answers, []
    assert answer.error == pytest.approx(np.mean(held_out != y))
    assert answer.high - answer.low > 2 * 1.645 * np.sqrt(answer.error * (1 - answer.error) / 45)
    for _ in range(200):
        train = np.argsort(rng.permutation(40)[groups], kind="stable")[:60]
        test = ~np.isin(groups, groups[train])
        errors.append(1 - model.fit(X[train], y[train]).score(X[test], y[test]))
    assert rows_of(probe, "test_error")[0]["estimate"] == pytest.approx(np.mean(errors), abs=0.025)


def test_one_huge_group_is_refused():
    with pytest.raises(rl_tui.InputError, match="largest of the 2 groups holds 200"):
        probe_inline(ordinary(np.random.default_rng(0)), groups=np.arange(400) // 200)


@pytest.mark.parametrize(
    ("keys", "baseline"),
    [
        ({"data": "two-clouds", "rho": 0.8}, 0.2),
        ({"data": "two-clouds", "rho": 0.8, "label_noise": 0.1}, 0.26),
        ({"data": "gaussian", "labels": "teacher-linear", "teacher_noise": 0.5}, 1.5),
    ],
)
def test_a_model_s_baseline(keys, baseline):
    [answer] = probe_inline(**keys, dim=10, n=200, lam=1, seeds=1).answers
    assert answer.baseline == pytest.approx(baseline) and answer.low <= answer.error <= answer.high
