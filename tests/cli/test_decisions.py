"""From a probe to its suspect rows and its model, and from that to predictions for new rows."""

import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rl_tui
from rl_tui.engine.probe import suspects

STORED = Path(__file__).parents[1] / "stored" / "model-v1"
NAMES = np.array(["=cat", "dog", "émeu"])


def animals(n, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, n)
    X = (4 * np.eye(3, 4)[y] + rng.standard_normal((n, 4))) * [1, 50, 0.1, 1]
    frame = pd.DataFrame(X, columns=["size", "weight", "speed", "age"])
    return frame.assign(id=[f"a{seed}-{i}" for i in range(n)], label=NAMES[y])


def lines(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def probed(cli, tmp_path):
    """A table with two wrong labels and a row that lacks a value, its run and its answer."""
    frame = animals(150, 0)
    for row in (20, 90):
        frame.loc[row, "label"] = NAMES[frame.label[row] != NAMES][0]
    frame.loc[3, "age"] = np.nan
    frame.to_csv(tmp_path / "pool.csv", index=False)
    flags = ["--preprocess", "standardize", "--missing", "drop", "--loss", "square", "--n", "149"]
    flags += ["--seeds", "1", "--out", tmp_path / "run", "--format", "json"]
    [answer] = json.loads(cli("probe", tmp_path / "pool.csv", *flags).out)["answers"]
    return frame, tmp_path / "run", answer


def test_suspects_name_the_files_own_rows(cli, probed, tmp_path):
    frame, run, _ = probed
    ended = cli("export", run, "--suspects", "--to", tmp_path / "suspects.csv")
    rows = lines((tmp_path / "suspects.csv").read_text())
    assert list(rows[0]) == ["row", "label", "suggested", "score", "id"] and len(rows) == 149
    truth = animals(150, 0).label
    assert {(x["row"], x["id"], x["suggested"].lstrip("'")) for x in rows[:2]} == {
        (str(row), frame.id[row], truth[row]) for row in (20, 90)
    }
    assert not any(x[key].startswith("=") for x in rows for key in ("label", "suggested"))
    assert "look wrong" in ended.err
    found = rl_tui.open_runs(run).suspects()
    assert [x["row"] for x in found] == [int(x["row"]) for x in rows]
    assert found.wrong[0] <= 2 <= found.wrong[1] <= 6
    frame.iloc[::-1].to_csv(tmp_path / "pool.csv", index=False)
    ended = cli("export", run, "--suspects", "--to", tmp_path / "again.csv")
    assert ended.code == 2 and "has changed" in ended.err


def test_a_model_gives_scikit_learns_predictions_in_any_format(cli, probed, tmp_path):
    frame, run, answer = probed
    model, frame, new = tmp_path / "model.npz", frame.dropna(), animals(40, 1)
    assert cli("export", run, "--model", "--to", model).code == 0
    shutil.rmtree(run)
    (tmp_path / "pool.csv").unlink()
    peer = make_pipeline(StandardScaler(), RidgeClassifier(**answer["sklearn"]))
    scores = peer.fit(frame.iloc[:, :4], frame.label).decision_function(new.iloc[:, :4])
    labels, margins = peer.predict(new.iloc[:, :4]), np.diff(np.sort(scores))[:, -1] / 2
    new.to_csv(tmp_path / "labelled.csv", index=False)
    new.assign(label="").iloc[:, ::-1].to_csv(tmp_path / "blank.tsv", index=False, sep="\t")
    new.drop(columns="label").assign(more=1.5).to_parquet(tmp_path / "more.parquet")
    np.save(tmp_path / "bare.npy", new.iloc[:, :4].to_numpy())
    for name in ("labelled.csv", "blank.tsv", "more.parquet", "bare.npy"):
        rows = lines(cli("apply", model, tmp_path / name).out)
        assert [x["label"].lstrip("'") for x in rows] == list(labels), name
        assert [float(x["margin"]) for x in rows] == pytest.approx(margins, abs=1e-6)
    new[7:8].to_csv(tmp_path / "one.csv", index=False)
    [only] = lines(cli("apply", model, tmp_path / "one.csv").out)
    assert (only["id"], float(only["margin"])) == ("a1-7", pytest.approx(margins[7], abs=1e-6))
    unsure = lines(cli("apply", model, tmp_path / "labelled.csv", "--least-sure", "3").out)
    assert [int(x["row"]) for x in unsure] == list(np.argsort(margins)[:3])
    loaded = rl_tui.load_model(model)
    for given in (new.iloc[:, ::-1], new.iloc[:, :4].to_numpy(), tmp_path / "bare.npy"):
        assert list(loaded.predict(given)) == list(labels)
    new.drop(columns="speed").to_csv(tmp_path / "short.csv", index=False)
    ended = cli("apply", model, tmp_path / "short.csv")
    assert ended.code == 2 and "lacks the column 'speed'" in ended.err


def test_a_regression_has_residuals_and_a_model(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((100, 5))
    y = X.sum(axis=1) + 0.1 * rng.standard_normal(100) + 3 * (np.arange(100) == 42)
    probe = rl_tui.probe(X, y, n=100, seeds=1, labels="target")
    first = probe.suspects()[0]
    assert first["row"] == 42 and first["residual"] == pytest.approx(3, abs=0.4)
    probe.export(tmp_path / "model.npz", model=True)
    peer = Ridge(**probe.answers[0].sklearn).fit(X, y)
    assert rl_tui.load_model(tmp_path / "model.npz").predict(X) == pytest.approx(peer.predict(X))


def test_a_model_of_images_keeps_its_feature_map_and_its_test_error(tmp_path):
    X, y = load_digits(return_X_y=True)
    X = X.reshape(-1, 8, 8)
    keys = {"features": "fourier", "dim": 50, "classes": "3,8", "loss": "logistic", "lam": 0.1}
    keys |= {"n": int(np.isin(y[:600], (3, 8)).sum()), "seeds": 1, "theory": "exact"}
    probe = rl_tui.probe(X[:600], y[:600], test=(X[600:], y[600:]), **keys)
    probe.export(tmp_path / "model.npz", model=True)
    new = 600 + np.flatnonzero(np.isin(y[600:], (3, 8)))
    predicted = rl_tui.load_model(tmp_path / "model.npz").predict(X[new])
    assert 0 < np.mean(predicted != y[new]) == pytest.approx(probe.answers[0].error)


def test_a_stored_model_of_format_1_predicts_as_it_did(cli):
    rows = lines(cli("apply", STORED / "model.npz", STORED / "new.csv").out)
    expected = lines((STORED / "predictions.csv").read_text())
    assert [x["label"] for x in rows] == [x["label"] for x in expected]
    assert [float(x["margin"]) for x in rows] == pytest.approx(
        [float(x["margin"]) for x in expected]
    )


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda arrays: {"X": arrays["theta"]}, "is no model"),
        (lambda arrays: arrays | {"rl_tui_model": 2}, "Upgrade rl-tui"),
        (lambda arrays: arrays | {"check": -arrays["check"]}, "gives other features here"),
        (lambda arrays: arrays | {"classes": arrays["classes"].astype(object)}, "not a model"),
    ],
)
def test_a_file_that_is_no_sound_model_is_refused(tmp_path, spoil, words):
    with np.load(STORED / "model.npz") as file:
        np.savez(tmp_path / "model.npz", **spoil(dict(file)))
    with pytest.raises(rl_tui.InputError, match=words):
        rl_tui.load_model(tmp_path / "model.npz")


@pytest.mark.parametrize("share", [0.0, 0.1])
def test_flipped_digits_are_found_and_counted(share):
    (X, y), rng = load_digits(return_X_y=True), np.random.default_rng(0)
    X, y, flipped = X[:800], y[:800], rng.random(800) < share
    noisy = (y + flipped * rng.integers(1, 10, 800)) % 10
    found = suspects.of_classes(X, noisy, np.arange(800))
    assert found.fewest - 8 <= flipped.sum() <= found.most + 8 and found.most < flipped.sum() + 24
    if share:
        assert average_precision_score(flipped, found.scores) > 0.95
        assert np.mean(found.suggested[flipped] == y[flipped]) > 0.9


def test_noise_gets_no_count_of_wrong_labels():
    rng = np.random.default_rng(0)
    probe = rl_tui.probe(
        rng.standard_normal((100, 5)), rng.integers(0, 2, 100), n=100, loss="square"
    )
    with pytest.warns(UserWarning, match="Do not go by this order"):
        assert probe.suspects().wrong is None


@pytest.mark.parametrize("loss", ["square", "logistic"])
def test_the_estimators_best_lam_is_near_the_best_on_fresh_rows(loss):
    rng = np.random.default_rng(0)
    X = 1e3 * rng.standard_normal((5100, 100)) * np.arange(1, 101) ** -0.7
    y = X[:, :3].sum(axis=1) + 500 * rng.standard_normal(5100) > 0

    def accuracy(lam):
        return rl_tui.LinearClassifier(loss, lam).fit(X[:100], y[:100]).score(X[100:], y[100:])

    others = [accuracy(lam) for lam in np.logspace(-1, 8, 10)]
    assert accuracy("best") > max(others) - 0.02 > min(others)
