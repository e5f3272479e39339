"""A metric of one's own: its fits against scikit-learn, and its theory against the fits."""

import numpy as np
import pytest
import scipy.special
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import f1_score

import rl_tui
from rl_tui.plugins import draw
from tests.support.inline import make_plan, rows_of, run_inline


class Brier(rl_tui.Metric):
    """It sees the scores' scale, their shift and their spread, and each class."""

    name = "brier"

    def value(self, scores, labels):
        if scores.ndim == 1:
            return np.mean((scipy.special.expit(3 * scores) - (labels > 0)) ** 2)
        own = scipy.special.softmax(3 * scores, axis=1)[np.arange(len(labels)), labels]
        return np.mean((1 - own) ** 2)


class Spread(rl_tui.Metric):
    """Of the scores' mean, which only noise that the rows share can move."""

    name = "spread"

    def value(self, scores, labels):
        return abs(np.mean(scores if scores.ndim == 1 else scores[:, 0] - scores[:, 1]))


class Miss(rl_tui.Metric):
    name = "miss"

    def value(self, scores, labels):
        return np.mean(np.abs(scores - labels))


class MacroF1(rl_tui.Metric):
    name = "macro_f1"

    def value(self, scores, labels):
        return f1_score(labels, scores.argmax(axis=1), average="macro")


DIGITS = {"data": "digits", "features": "random:erf", "dim": 30, "n": 200, "bias": "learned"}


@pytest.mark.parametrize(
    "keys",
    [
        {"classes": "even/odd"},
        {"classes": "even/odd", "theory": "resolved-diagonal", "bias": 0.3},
        {"classes": "0-2/rest", "loss": "logistic", "label_noise": 0.1},
        {"classes": "even/odd", "loss": "hinge", "lam": 1},
        {"classes": "even/odd", "l1": 1},
        {"labels": "multiclass", "classes": "3,8", "n": 100},
        {"labels": "multiclass", "classes": "1,3,8,9"},
        {"labels": "multiclass", "classes": "3,8,9", "loss": "logistic", "lam": 1},
        {"labels": "target"},
        {"labels": "target", "bias": 4.0},
    ],
    ids=str,
)
def test_the_theory_of_any_metric_meets_its_fits(keys):
    metrics = [Miss()] if keys.get("labels") == "target" else [Brier(), Spread()]
    summary = run_inline(rl_tui.Config(**DIGITS | keys, metrics=metrics, seeds=40))
    for metric in metrics:
        [row] = rows_of(summary, metric.name)
        # The fits' mean score also varies with the rows that are left to test on.
        allowed = 0.005 + 3 * row["sem"] + (0.25 if metric.name == "spread" else 0.01) * row["mean"]
        assert row["theory"] == pytest.approx(row["mean"], abs=allowed)


def test_a_rare_class_s_constant_fits_count_too():
    rng = np.random.default_rng(0)
    y = np.arange(400) >= 12
    data = (rng.normal(size=(400, 5)) + y[:, None], y)
    keys = {"labels": "class", "bias": "learned", "lam": 5, "n": 15, "seeds": 60, "workers": 1}
    [row] = rows_of(rl_tui.run(data=data, metrics=[Miss()], **keys), "miss")
    assert row["theory"] == pytest.approx(row["mean"], abs=0.005 + 3 * row["sem"])


def test_a_fit_s_metric_is_scikit_learn_s_on_the_same_draw():
    config = rl_tui.Config(**DIGITS, labels="multiclass", metrics=MacroF1(), seeds=1)
    [case] = make_plan(config).cases
    X, y, drawn = case.pool.rows, case.pool.labels, draw(case, 200, 0).rows
    model, rest = RidgeClassifier(0.1 * 30).fit(X[drawn], y[drawn]), np.delete(range(len(y)), drawn)
    expected = f1_score(y[rest], model.predict(X[rest]), average="macro")
    assert rows_of(run_inline(config), "macro_f1")[0]["mean"] == pytest.approx(expected, abs=1e-9)


def shifted(by):
    class Shifted(rl_tui.Metric):
        name = "shifted"

        def value(self, scores, labels):
            return np.mean((scores + by) * labels < 0)

    return Shifted()


def test_one_that_is_defined_anew_is_neither_cached_nor_resumed(cli, tmp_path):
    keys = DIGITS | {"classes": "3/8", "seeds": 2, "workers": 1, "metric": "shifted"}
    first = rl_tui.run(**keys, metrics=[shifted(0)], out=tmp_path / "run")
    [own], [error] = rows_of(first, "shifted"), rows_of(first, "test_error")
    assert own["mean"] == error["mean"]
    assert own["theory"] == pytest.approx(error["theory"], abs=0.002)
    assert rows_of(rl_tui.predict(**keys, metrics=[shifted(9)]), "shifted")[0]["theory"] > 0.45
    with pytest.raises(rl_tui.InputError, match="'shifted' has been defined anew"):
        rl_tui.run(**keys, metrics=[shifted(9)], out=tmp_path / "run")


class Broken(rl_tui.Metric):
    name = "broken"

    def value(self, scores, labels):
        return scores[:, 1].mean()


class Taken(Miss):
    name = "risk"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metrics": [Broken()]}, "broken fails on these labels: IndexError"),
        ({"metrics": [Taken()]}, "another name than 'risk'"),
        ({"metrics": [Miss]}, r"give an instance, Miss\(\)"),
        ({"metrics": "test_mse"}, "needs real targets"),
        ({"metrics": "nothing"}, "unknown metric 'nothing'"),
        (
            {"metrics": [Miss()], "data": "two-clouds", "features": "none"},
            "needs a pool of samples",
        ),
    ],
)
def test_a_bad_one_is_refused_before_any_work(keys, message):
    with pytest.raises(rl_tui.InputError, match=message):
        rl_tui.predict(**DIGITS | {"classes": "3/8"} | keys)
