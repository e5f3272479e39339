"""The probe, from the command line and from Python."""

import csv
import json
import re
import shutil

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier

import rl_tui

NAMES = np.array(["cat", "=dog", "[emu]"])


@pytest.fixture
def planted():
    """Three digits under other names, with two rows given the wrong one."""
    X, digits = load_digits(return_X_y=True)
    X, y = X[digits < 3], digits[digits < 3]
    y[[7, 300]] = (y[[7, 300]] + 1) % 3
    return X, NAMES[y]


def test_it_answers_in_words_and_exports_each_row(cli, tmp_path, planted):
    np.savez(tmp_path / "pets.npz", X=planted[0], y=planted[1])
    ended = cli("probe", tmp_path / "pets.npz", "--target-error", 0.03, "--out", tmp_path / "run")
    assert ended.code == 0, ended.err
    assert "537 rows" in ended.out and "3 classes" in ended.out
    assert re.search(r"alpha = \d", ended.out) and "to reach 0.03: about n = " in ended.out
    assert set(re.search(r"from 0: (\d+) .*?%, (\d+) ", ended.out).groups()) == {"7", "300"}

    (tmp_path / "pets.npz").unlink()
    assert cli("export", tmp_path / "run", "--per-row", "--to", tmp_path / "rows.csv").code == 0
    rows = list(csv.DictReader((tmp_path / "rows.csv").open()))
    assert list(rows[0]) == ["source", "loss", "lam", "n", "row", "label", "error_chance"]
    shown = json.loads(cli("show", tmp_path / "run", "--format", "json").out)["rows"]
    for point in (each for each in shown if each["metric"] == "test_error" and each["seeds"]):
        own = [row for row in rows if int(row["n"]) == point["n"]]
        assert [row["label"].removeprefix("'") for row in own] == list(planted[1])
        mean = np.mean([float(row["error_chance"]) for row in own])
        assert mean == pytest.approx(point["theory"], abs=1e-5)


def test_rows_are_counted_in_the_whole_pool(cli, tmp_path):
    flags = ("--classes", "3/8", "--n", 50, "--seeds", 1, "--out", tmp_path / "run")
    assert "this pool" not in cli("probe", "digits", "--target-error", 1e-4, *flags).out
    cli("export", tmp_path / "run", "--per-row", "--to", tmp_path / "rows.json")
    rows, digits = json.loads((tmp_path / "rows.json").read_text())["rows"], load_digits().target
    assert [(row["row"], row["label"]) for row in rows] == [
        (i, str(digit)) for i, digit in enumerate(digits) if digit in (3, 8)
    ]


def test_a_run_with_no_chances_says_so(cli, tmp_path):
    cli("run", "--dim", 10, "--alpha", 1, "--seeds", 1, "--out", tmp_path / "run")
    ended = cli("export", tmp_path / "run", "--per-row", "--to", tmp_path / "rows.csv")
    assert ended.code == 2 and "resolved theory" in ended.err


def test_pure_noise_reaches_no_target(cli, tmp_path):
    rng = np.random.default_rng(0)
    np.savez(tmp_path / "noise.npz", X=rng.normal(size=(2000, 30)), y=rng.integers(0, 2, 2000))
    ended = cli("probe", tmp_path / "noise.npz", "--target-error", 0.45, "--seeds", 1)
    assert "this pool cannot reach it" in ended.out


def test_scikit_learn_gets_the_predicted_error_with_our_alpha_and_n():
    X, y = load_digits(return_X_y=True)
    [answer] = rl_tui.probe(X, y, target_error=0.09, n="100,200,400", seeds=1).answers
    rng = np.random.default_rng(0)

    def error(n):
        orders = [rng.permutation(len(X)) for _ in range(40)]
        model = RidgeClassifier(**answer.sklearn)
        return np.mean(
            [1 - model.fit(X[i[:n]], y[i[:n]]).score(X[i[n:]], y[i[n:]]) for i in orders]
        )

    assert error(400) == pytest.approx(answer.error, abs=0.005)
    assert error(answer.needed_n) == pytest.approx(0.09, abs=0.008)


def test_a_run_keeps_its_arrays_and_resumes_elsewhere(cli, tmp_path, planted):
    first = rl_tui.probe(*planted, n="30,100", seeds=2, out=tmp_path / "run")
    assert cli("cache", "clear").code == 0
    moved = shutil.move(tmp_path / "run", tmp_path / "moved")
    assert cli("resume", moved, "--seeds", 3).code == 0
    rows = rl_tui.open_runs(moved).rows
    assert [row["theory"] for row in rows] == [row["theory"] for row in first.rows]
    assert rows[0]["seeds"] == 3
    assert "n of 'arrays' was" in cli("resume", moved, "--alpha", 1).err
    assert cli("delete", moved, "--yes").code == 0 and not (tmp_path / "moved").exists()


def test_shards_each_find_the_best_lam(cli, tmp_path):
    flags = ("--data", "digits", "--classes", "3/8", "--lam", "best", "--n", "30,60", "--seeds", 2)
    for shard in (1, 2):
        places = ("--out", tmp_path / "all" / str(shard), "--cache-dir", tmp_path / str(shard))
        assert cli("run", *flags, "--shard", f"{shard}/2", *places).code == 0
    merged = cli("show", tmp_path / "all", "--format", "csv").out
    assert merged == cli("run", *flags, "--format", "csv").out


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.ones((30, 2)), np.ones(29), "30 rows"),
        (np.eye(30), None, "no labels"),
        (np.eye(30), 100 + np.arange(30), "use --labels target"),
        (np.eye(3), ["a", None, "b"], "row 2: the label is missing"),
        ([["a", "b"], ["c", "d"]], [0, 1], "real numbers"),
    ],
)
def test_bad_arrays(X, y, message):
    with pytest.raises(rl_tui.InputError, match=message):
        rl_tui.probe(X, y)
