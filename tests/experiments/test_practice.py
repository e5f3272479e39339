"""Weights, a test file, groups, shots and the metrics, against scikit-learn on the same draws."""

from itertools import product

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict
from sklearn.utils.class_weight import compute_sample_weight

import rl_tui
from rl_tui.engine.config.config import Config
from rl_tui.engine.labels import draw
from rl_tui.runs.in_memory import with_data_saved
from rl_tui.views.probe import answer_lines
from tests.support.inline import make_plan, probe_inline, rows_of, run_inline

P, LAM = 12, 0.7


def classes(shares, size=400, seed=0, signal=0.45):
    rng = np.random.default_rng(seed)
    y = rng.permutation(
        np.repeat(np.arange(len(shares)), np.round(np.array(shares) * size).astype(int))
    )
    centres = signal * np.random.default_rng(99).normal(size=(len(shares), P))
    return centres[y] + rng.normal(size=(len(y), P)), y


def targets(size=400, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(size, P))
    return X, 300 + 40 * X[:, 0] + 25 * rng.normal(size=size)


def config_of(data, **keys):
    usual = {"data": data, "lam": LAM, "bias": "learned", "preprocess": "none", "seeds": 2}
    return Config(**with_data_saved(usual | keys))


def said(probe):
    return "\n".join(line.plain for line in answer_lines(probe))


def their_metrics(model, X, y):
    if isinstance(model, Ridge):
        return {
            "test_mse": metrics.mean_squared_error(y, model.predict(X)),
            "r2": metrics.r2_score(y, model.predict(X)),
        }
    scores, named = model.decision_function(X), model.predict(X)
    found = {
        "test_error": 1 - metrics.accuracy_score(y, named),
        "balanced_error": 1 - metrics.balanced_accuracy_score(y, named),
    }
    if scores.ndim == 1:
        return found | {"auc": metrics.roc_auc_score(y, scores)}
    if isinstance(model, LogisticRegression):
        auc = metrics.roc_auc_score(y, model.predict_proba(X), multi_class="ovr")
    else:
        auc = metrics.roc_auc_score(np.eye(scores.shape[1])[y], scores)
    return found | {"auc": auc, "top5_error": 1 - metrics.top_k_accuracy_score(y, scores, k=5)}


MODELS = {
    "square": lambda: RidgeClassifier(alpha=LAM * P),
    "logistic": lambda: LogisticRegression(C=1 / (LAM * P), tol=1e-12, solver="newton-cholesky"),
}
SEVEN = [0.3, 0.2, 0.15, 0.1, 0.1, 0.08, 0.07]
KINDS = {
    "two": ("class", lambda **keys: classes([0.88, 0.12], **keys)),
    "seven": ("multiclass", lambda **keys: classes(SEVEN, **keys)),
    "targets": ("target", targets),
}


@pytest.mark.parametrize("tested_on", ["the rest", "other groups", "a test file", "shots"])
@pytest.mark.parametrize(
    ("kind", "loss", "class_weight"),
    [
        *((k, loss, w) for k in ("two", "seven") for loss in MODELS for w in ("none", "balanced")),
        ("targets", "square", "none"),
    ],
)
def test_each_fit_has_scikit_learns_metrics(kind, loss, class_weight, tested_on):
    labels, make = KINDS[kind]
    X, y = make()
    groups = np.random.default_rng(1).integers(0, 90, len(y))
    keys = {
        "the rest": {"n": 150},
        "other groups": {"n": 150, "groups": groups},
        "a test file": {"n": 150, "test": make(size=200, seed=1)},
        "shots": {"shots": 9},
    }[tested_on]
    config = config_of((X, y), labels=labels, loss=loss, class_weight=class_weight, **keys)
    if (kind, tested_on) == ("targets", "shots"):
        with pytest.raises(rl_tui.InputError, match="no classes to draw from"):
            make_plan(config)
        return
    case, ours = make_plan(config).cases[0], list(run_inline(config).raw_rows())
    for repetition in range(2):
        train = draw(case, ours[0]["n"], repetition).rows
        model = Ridge(alpha=LAM * P) if kind == "targets" else MODELS[loss]()
        weighted = class_weight == "balanced" and tested_on != "shots"
        model.fit(
            X[train], y[train], compute_sample_weight("balanced", y)[train] if weighted else None
        )
        units = groups if tested_on == "other groups" else np.arange(len(y))
        rest = ~np.isin(units, units[train])
        found = {row["metric"]: row["value"] for row in ours if row["repetition"] == repetition}
        for name, value in their_metrics(model, *keys.get("test", (X[rest], y[rest]))).items():
            assert found[name] == pytest.approx(value, rel=1e-6, abs=1e-6), name
        if tested_on == "shots":
            assert set(np.bincount(y[train])) == {9}


@pytest.mark.parametrize("tested", [False, True])
@pytest.mark.parametrize(
    ("kind", "loss"),
    [
        ("two", "square"),
        ("two", "logistic"),
        ("two", "hinge"),
        ("seven", "square"),
        ("targets", "square"),
    ],
)
def test_the_theory_of_each_metric_meets_weighted_fits(kind, loss, tested):
    labels, make = KINDS[kind]
    keys = {"test": make(size=600, seed=1)} if tested else {}
    keys |= {} if kind == "targets" else {"class_weight": "balanced"}
    summary = run_inline(
        config_of(make(size=1000), labels=labels, loss=loss, n=450, seeds=40, **keys)
    )
    names = ("r2",) if kind == "targets" else ("test_error", "balanced_error", "auc")
    for name in (*names, *(["top5_error"] if kind == "seven" else [])):
        [row] = rows_of(summary, name)
        assert abs(row["theory"] - row["mean"]) < 0.005 + 3 * row["sem"], name


def visits(kind, count=500):
    """Groups of unequal size, whose rows are alike."""
    X, y = KINDS[kind][1](size=count)
    rng = np.random.default_rng(4)
    groups = rng.permutation(np.repeat(np.arange(len(y)), rng.integers(1, 6, len(y))))
    return (X[groups] + 0.2 * rng.normal(size=(len(groups), P)), y[groups]), groups


@pytest.mark.parametrize(
    ("kind", "lam", "tested"), [*product(KINDS, [LAM], [False, True]), ("two", 1000, False)]
)
def test_the_theory_of_each_metric_meets_fits_to_whole_groups(kind, lam, tested):
    labels, make = KINDS[kind]
    data, groups = visits(kind, 700)
    keys = {"test": make(size=600, seed=1)} if tested else {}
    keys |= {} if kind == "targets" else {"class_weight": "balanced"}
    keys |= {"labels": labels, "loss": "square", "lam": lam, "groups": groups}
    summary = run_inline(config_of(data, n=1400, seeds=40, **keys))
    errors = ("test_error", "balanced_error") if lam == LAM else ()
    for name in ("r2",) if kind == "targets" else (*errors, "auc"):
        [row] = rows_of(summary, name)
        assert abs(row["theory"] - row["mean"]) < 0.005 + 3 * row["sem"], name


@pytest.mark.parametrize("kind", KINDS)
def test_a_whole_pool_of_groups_is_left_out_group_by_group(kind):
    """One group has more rows than there are columns."""
    (X, y), groups = visits(kind, 100)
    groups = np.maximum(groups, 8)
    numbers = kind == "targets"
    keys = {} if numbers else {"class_weight": "balanced"}
    probe = probe_inline((X, y), n=len(y), lam=LAM, groups=groups, **keys)
    model = Ridge(alpha=LAM * P) if numbers else MODELS["square"]()
    weights = {} if numbers else {"sample_weight": compute_sample_weight("balanced", y)}
    found = cross_val_predict(model, X, y, groups=groups, cv=LeaveOneGroupOut(), params=weights)
    [row] = rows_of(probe, probe.answers[0].metric)
    exact = np.mean((found - y) ** 2 if numbers else found != y)
    assert [row["mean"], row["theory"]] == pytest.approx([exact] * 2, rel=1e-6)


def test_only_the_square_loss_has_a_theory_of_groups():
    data, groups = visits("two", 60)
    keys = {"labels": "class", "loss": ["square", "hinge"], "groups": groups, "n": 60}
    square, hinge = rows_of(run_inline(config_of(data, **keys)), "test_error")
    assert square["theory"] is not None and "in effect under 30 groups" in square["note"]
    assert hinge["theory"] is None and "of the square loss" in hinge["note"]


def test_a_weighted_whole_pool_is_left_out_row_by_row():
    X, y = classes([0.9, 0.1], size=150)
    [answer] = probe_inline((X, y), n=150, lam=LAM, class_weight="balanced").answers
    weights = {"sample_weight": compute_sample_weight("balanced", y)}
    scores = cross_val_predict(
        MODELS["square"](), X, y, cv=LeaveOneOut(), method="decision_function", params=weights
    )
    values = {each["metric"]: each["value"] for each in answer.metrics}
    assert values["balanced_error"] == pytest.approx(
        1 - metrics.balanced_accuracy_score(y, scores > 0)
    )
    recalls = {each["label"]: each["recall"] for each in answer.recalls}
    assert recalls["1"] == pytest.approx(metrics.recall_score(y, scores > 0))


@pytest.mark.parametrize(
    ("loss", "class_weight", "lam"),
    [*product(["square"], ["none", "balanced"], [LAM, 3000]), ("logistic", "none", 3000)],
)
def test_the_whole_pools_auc_is_that_of_pairs_left_out_together(loss, class_weight, lam):
    """Scores pooled from fits with different biases would give nearly 0 at a large λ.

    There every loss ranks the rows as the square does.
    """
    X, y = classes([0.75, 0.25], size=160)
    c = compute_sample_weight(None if class_weight == "none" else class_weight, y)
    Z, wins = np.column_stack([X, np.ones(len(y))]), []
    for pair in product(np.flatnonzero(y), np.flatnonzero(y == 0)):
        weighted = Z.T * np.where(np.isin(np.arange(len(y)), pair), 0, c)
        theta = np.linalg.solve(weighted @ Z + np.diag([lam * P] * P + [0]), weighted @ y)
        wins.append((Z[pair[0]] - Z[pair[1]]) @ theta > 0)
    probe = probe_inline((X, y), n=len(y), lam=lam, loss=loss, class_weight=class_weight)
    [row] = rows_of(probe, "auc")
    assert [row["mean"], row["theory"]] == pytest.approx([np.mean(wins)] * 2, abs=0.02)


@pytest.mark.parametrize(
    ("kind", "loss", "theory"),
    [
        ("two", "square", "resolved"),
        ("two", "logistic", "resolved-diagonal"),
        ("seven", "square", "resolved"),
        ("seven", "logistic", "resolved"),
    ],
)
def test_the_theorys_auc_holds_where_the_bias_drowns_the_features(kind, loss, theory):
    labels, make = KINDS[kind]
    keys = {"labels": labels, "loss": loss, "theory": theory, "judged_by": "auc"}
    X, y = make()
    X = np.hstack([X, np.random.default_rng(2).normal(size=(len(y), 40 if kind == "two" else 0))])
    [row] = rows_of(run_inline(config_of((X, y), lam=1000, n=250, seeds=25, **keys)), "auc")
    assert abs(row["theory"] - row["mean"]) < 0.005 + 3 * row["sem"]


@pytest.mark.parametrize("probe", [False, True])
def test_the_best_lam_is_blind_to_the_test_rows(probe):
    pool, (X, y) = classes([0.6, 0.4]), classes([0.6, 0.4], seed=1)
    chosen, errors = [], []
    for test in ((X, y), (X, 1 - y)):
        keys = {"labels": "class", "lam": "best", "n": [20, 400], "test": test, "probe": probe}
        summary = run_inline(config_of(pool, **keys))
        chosen.append([row["theory"] for row in rows_of(summary, "best_lam")])
        errors.append(rows_of(summary, "test_error", n=400)[0]["mean"])
    assert chosen[0] == chosen[1]
    assert errors[0] < 0.3 and errors[1] == pytest.approx(1 - errors[0])


def test_a_probe_on_a_test_file_gives_the_error_of_the_one_fit():
    pool, test = classes(SEVEN), classes(SEVEN, size=300, seed=1)
    probe = probe_inline(pool, test=test, n=[100, 400], lam=LAM)
    [answer], named = probe.answers, MODELS["square"]().fit(*pool).predict(test[0])
    assert answer.error == pytest.approx(np.mean(named != test[1]), abs=1e-6)
    assert answer.low < answer.error < answer.high
    assert "on the 300 test rows" in said(probe)
    matrix = metrics.confusion_matrix(test[1], named)
    recalls = matrix.diagonal() / matrix.sum(axis=1)
    assert [each["recall"] for each in answer.recalls] == pytest.approx(sorted(recalls))
    first = answer.confusions[0]
    assert (
        matrix[int(first["label"]), int(first["predicted"])]
        == (matrix - np.diag(matrix.diagonal())).max()
    )


def test_test_rows_that_repeat_training_rows_are_called_out():
    X, y = classes([0.5, 0.5])
    probe = probe_inline((X, y), test=(X[:100], y[:100]), n=400)
    assert probe.answers[0].low is None
    assert "100 test rows have an exact or near copy among the training rows" in said(probe)


def test_a_higher_auc_is_the_better_one():
    """With many useless columns, too small a λ costs AUC, and the best λ must avoid that."""
    X, y = classes([0.8, 0.2], size=600)
    X = np.hstack([X, np.random.default_rng(2).normal(size=(600, 88))])
    keys = {"labels": "class", "loss": "square", "judged_by": "auc", "n": 110, "seeds": 20}
    summary = run_inline(config_of((X, y), lam=["best", 1e-3, 0.03, 1, 30], **keys))
    by_lam = {row["lam"]: row["mean"] for row in rows_of(summary, "auc")}
    assert by_lam["best"] > max(by_lam.values()) - 0.003 > by_lam[1e-3] + 0.1
    assert {each["metric"] for each in summary.verdicts} == {"auc"}

    [answer] = probe_inline((X, y), 0.8, judged_by="auc", n=[20, 60, 200, 600]).answers
    assert answer.baseline == 0.5 and answer.error > 0.8
    [at_that_n] = probe_inline((X, y), judged_by="auc", n=answer.needed_n).answers
    assert at_that_n.error == pytest.approx(0.8, abs=0.025)


@pytest.mark.parametrize("metric", ["auc", "balanced_error", "r2"])
def test_no_metric_finds_anything_in_noise(metric):
    rng = np.random.default_rng(3)
    y = rng.normal(size=300) if metric == "r2" else rng.random(300) < 0.1
    keys = {} if metric == "r2" else {"class_weight": "balanced"}
    target = 0.02 if metric == "r2" else 0.52 if metric == "auc" else 0.48
    [answer] = probe_inline(
        (rng.normal(size=(300, P)), y), target, judged_by=metric, n=[100, 300], **keys
    ).answers
    assert "no-better-than-constant" in answer.cautions and answer.needed_n is None


def test_the_advice_for_a_rare_class_finds_it():
    data = classes([0.97, 0.03], size=1000, signal=0.35)
    plain = probe_inline(data, n=1000)
    assert plain.answers[0].recalls[0] == {"label": "1", "recall": 0.0}
    assert "pass --class-weight balanced --judged-by balanced_error." in said(plain)
    [advised] = probe_inline(
        data, n=1000, class_weight="balanced", judged_by="balanced_error"
    ).answers
    assert advised.recalls[0]["recall"] > 0.5 and not advised.cautions
    assert advised.sklearn["class_weight"] == "balanced"


def test_shots_are_answered_by_fits_alone():
    X, y = classes(SEVEN, signal=0.9)
    probe = probe_inline((X, y), 0.3, shots=[1, 4, 16, 28])
    rows = rows_of(probe, "test_error")
    assert [(row["shots"], row["n"]) for row in rows] == [(1, 7), (4, 28), (16, 112), (28, 196)]
    assert [row["theory"] for row in rows] == [None] * 4
    assert "the smallest class has only 28 rows, enough for 27 shots" in rows[-1]["note"]
    assert rows[0]["estimate"] > rows[1]["estimate"] > rows[2]["estimate"]
    assert "at 16 shots (n = 112)" in said(probe) and "smaller-n" in probe.answers[0].cautions


def test_where_no_theory_draws_as_the_fits_do_they_choose_lam():
    keys = {"labels": "multiclass", "loss": "square", "shots": 2, "seeds": 60}
    summary = run_inline(config_of(classes(SEVEN, signal=0.9), lam=["best", 1e-4, 0.03, 1], **keys))
    by_lam = {row["lam"]: row["mean"] for row in rows_of(summary, "test_error")}
    assert by_lam["best"] < min(by_lam.values()) + 0.01 < by_lam[1e-4] - 0.1


@pytest.mark.parametrize(
    ("keys", "field", "words"),
    [
        ({"shots": 2, "n": 20}, "n", "takes the place of shots"),
        ({"shots": 2, "alpha": 2}, "shots", "takes the place of alpha"),
        ({"judged_by": "r2"}, "judged_by", "needs real targets"),
        ({"judged_by": "top5_error"}, "judged_by", "more than 5 classes"),
        ({"judged_by": "auc,r2"}, "judged_by", "give one metric"),
        ({"judged_by": "acu"}, "judged_by", "auc"),
        ({"class_weight": "balanced", "label_noise": [0, 0.1]}, "class_weight", "no label noise"),
        ({"class_weight": "balanced", "labels": "random"}, "class_weight", "labels to learn"),
        ({"shots": 2, "data": "two-clouds"}, "shots", "needs a pool"),
        ({"test": classes([0.4, 0.3, 0.3])}, "test", "not among the training rows'"),
        ({"test": classes([0.5, 0.5]), "labels": "random"}, "test", "the data's own labels"),
    ],
)
def test_what_does_not_go_together_is_refused_before_any_work(keys, field, words):
    keys = {"data": classes([0.5, 0.5]), "labels": "class"} | keys
    with pytest.raises(rl_tui.InputError, match=words) as refusal:
        make_plan(config_of(**keys)).opening_results()
    assert refusal.value.field == field


def test_a_softmax_has_an_auc_though_a_fold_lacks_a_class():
    rng = np.random.default_rng(0)
    y = np.r_[np.arange(30) % 3, 3]
    X = 5 * np.eye(4)[y] + rng.standard_normal((31, 4))
    keys = {"loss": "logistic", "lam": 1, "theory": "exact", "judged_by": "auc"}
    [answer] = probe_inline((X, y), n=31, seeds=1, **keys).answers
    assert answer.error == pytest.approx(3 / 4, abs=0.02)  # the lone row ranks last in its class


@pytest.mark.parametrize("shared", [0.0, 1.0])
def test_an_mse_is_as_uncertain_as_its_groups_share_their_noise(shared):
    rng, groups = np.random.default_rng(0), np.arange(2000) // 5
    noise = shared * rng.standard_normal(400)[groups] + (1 - shared) * rng.standard_normal(2000)
    X = rng.standard_normal((2000, 3))
    [answer] = probe_inline((X, X[:, 0] + noise), groups=groups, n=2000, seeds=1).answers
    assert answer.pool_sem == pytest.approx(np.sqrt(2 / (400 if shared else 2000)), rel=0.25)
