"""Data held in memory, results that show themselves, and the scikit-learn estimator."""

import shutil
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
import scipy
from nbclient import NotebookClient
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import rl_tui
from rl_tui.engine.config.config import SESSION_KEYS, source_keys

X, Y = load_iris(return_X_y=True)
KEYS = {"labels": "multiclass", "n": 30, "name": "iris"}


def numbers(summary):
    return [(row["metric"], row["theory"], row["mean"]) for row in summary.rows]


def test_data_in_memory_is_the_same_as_in_a_file(tmp_path):
    np.savez(tmp_path / "iris.npz", X=X, y=Y)
    expected, frame = numbers(rl_tui.predict(data=tmp_path / "iris.npz", **KEYS)), pd.DataFrame(X)
    for keys in (
        {"data": (X, Y)},
        {"data": (X.tolist(), [f"c{y}" for y in Y])},
        {"data": (scipy.sparse.csr_matrix(X), pd.Categorical(Y))},
        {"data": (frame, pd.Series(Y, dtype="Int64"))},
        {"data": frame.assign(kind=Y, id=range(150)), "label_column": "kind"},
        {"source": [{"data": (np.asfortranarray(X), np.eye(3)[Y])}]},
    ):
        assert numbers(rl_tui.predict(**keys, **KEYS)) == expected
    with pytest.raises(rl_tui.InputError, match="different indices"):
        rl_tui.predict(data=(frame, pd.Series(Y)[::-1]))


@pytest.mark.parametrize("data", [pd.DataFrame(X), rl_tui.GaussianModel([np.arange(1.0, 9)])])
def test_a_run_keeps_it_and_resumes(cli, tmp_path, data):
    first = rl_tui.run(data=data, alpha=2, seeds=2, workers=1, out=tmp_path / "run")
    shutil.rmtree(tmp_path / "cache")
    assert cli("resume", shutil.move(tmp_path / "run", tmp_path / "moved"), "--seeds", 3).code == 0
    fits = list(rl_tui.open_runs(tmp_path / "moved").raw_rows())
    assert [each["value"] for each in fits if each["repetition"] < 2] == [
        each["value"] for each in first.raw_rows()
    ]


def test_a_summary_tabulates_plots_and_exports(tmp_path):
    summary = rl_tui.predict(name="<b>&", lam=0, alpha=[2, 4])
    assert isinstance(summary, rl_tui.Summary)
    frame = summary.to_pandas()
    assert list(frame[frame.metric == "train_loss"].theory) == pytest.approx([0.25, 0.375])
    summary.export(tmp_path / "rows.csv")
    pd.testing.assert_series_equal(pd.read_csv(tmp_path / "rows.csv").theory, frame.theory)
    [axes] = summary.plot().axes
    assert (axes.get_xlabel(), axes.lines[0].get_ydata()[-1]) == ("α = n/p", pytest.approx(0.375))
    assert "&lt;b&gt;&amp;" in summary._repr_html_() and "<b>" not in summary._repr_html_()
    with pytest.raises(rl_tui.InputError, match="Available"):
        summary.plot("test_mse")


def test_no_message_quotes_more_than_a_line():
    for value in ("x" * 20_000, "1:" * 10_000, [[0.5] * 3000, ["a"]], {"k" * 9000: 1}):
        for key in {*source_keys(), *SESSION_KEYS}:
            try:
                rl_tui.Config(**{"data": "digits", key: value})
            except rl_tui.InputError as error:
                assert len(str(error)) < 700, key
    with pytest.raises(rl_tui.InputError, match=r"^data: .{20,100}$"):
        rl_tui.Config(data=(X, Y))


def test_a_fit_predicts():
    y = np.where(Y == 1, 1, -1)
    found, theirs = (
        rl_tui.fit(X, y, "logistic", 0.5, "learned"),
        LogisticRegression(C=2, tol=1e-12, solver="newton-cg"),
    )
    theirs.fit(X / 2, y)
    assert found.decision_function(X) == pytest.approx(theirs.decision_function(X / 2), abs=1e-5)
    assert list(found.predict(X)) == list(theirs.predict(X / 2))
    with pytest.raises(rl_tui.InputError, match="4 columns"):
        found.predict(X.T)


@pytest.mark.parametrize(
    "keys", [{}, {"loss": "square", "class_weight": "balanced"}, {"loss": "hinge", "l1": 0.01}]
)
def test_the_estimator_passes_scikit_learns_checks(keys):
    check_estimator(rl_tui.LinearClassifier(**keys), on_skip=None)


@pytest.mark.parametrize("class_weight", [None, "balanced", {"a": 50, "b": 0.5}])
@pytest.mark.parametrize("rows", [slice(45, None), slice(45, 100)], ids=["three", "two"])
def test_the_estimator_weighs_rows_and_classes_as_scikit_learn_does(rows, class_weight):
    samples, names = X[rows], np.array(["a", "b", "c"])[Y[rows]]
    c = np.random.default_rng(0).uniform(0, 3, len(names))
    ours = rl_tui.LinearClassifier(lam=2, class_weight=class_weight).fit(samples, names, c)
    theirs = LogisticRegression(C=0.5, tol=1e-12, solver="newton-cg", class_weight=class_weight)
    theirs.fit(samples / 2, names, c)
    assert ours.predict_proba(samples) == pytest.approx(theirs.predict_proba(samples / 2), abs=1e-6)


@pytest.mark.parametrize(
    ("class_weight", "words"),
    [
        ("balance", "None, 'balanced' or a dict"),
        ({"0": 2}, "no class '0'"),
        ({0: -1}, "class '0' has '-1'"),
        ({0: "heavy"}, "class '0' has 'heavy'"),
        ({0: 0, 1: 0}, "two classes or more"),
    ],
)
def test_bad_class_weights_are_named(class_weight, words):
    with pytest.raises(rl_tui.InputError, match=f"^class_weight: .*{words}"):
        rl_tui.LinearClassifier(class_weight=class_weight).fit(X, Y)


def test_the_estimator_in_a_grid_search():
    names = np.array(["a", "b", "c"])[Y]
    search = GridSearchCV(rl_tui.LinearClassifier(), {"lam": [0.01, 1e4]}).fit(X, names)
    theirs = LogisticRegression(C=100, tol=1e-12, solver="newton-cg").fit(X / 2, names)
    assert search.best_params_ == {"lam": 0.01}
    assert search.predict_proba(X) == pytest.approx(theirs.predict_proba(X / 2), abs=1e-5)


def test_the_example_notebook_runs_in_a_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook, updates = nbformat.read(Path(__file__).parents[2] / "docs/example.ipynb", 4), []

    class Watching(NotebookClient):
        def process_message(self, message, *arguments):
            updates.append(str(message["content"]))
            return super().process_message(message, *arguments)

    Watching(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    shown = {cell.id: cell.outputs[-1].data for cell in notebook.cells if cell.cell_type == "code"}
    assert all(part in shown["probe"]["text/html"] for part in ("<img", "<table>", "to reach 0.1"))
    assert "image/png" in shown["model"] and any("<progress" in each for each in updates)
    assert "0.9" in shown["classifier"]["text/plain"]
