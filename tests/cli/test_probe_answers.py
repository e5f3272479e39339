"""What a probe tells the user of small files on which a plain answer would mislead."""

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.io

import rl_tui
from rl_tui.engine.data.readers.tables import samples
from rl_tui.views.charts import chart
from rl_tui.views.probe import answer_lines
from rl_tui.views.scales import panel_scales
from rl_tui.views.tables import summary_table
from tests.support.inline import probe_inline, rows_of

INPUTS = Path(__file__).parents[1] / "inputs"


def probed(name, target=None, **keys):
    probe = probe_inline(str(INPUTS / name), target, seeds=1, **keys)
    return probe, probe.answers[0], "\n".join(line.plain for line in answer_lines(probe))


def test_repeated_rows(cli):
    _, answer, said = probed("repeated_rows.npz", n=200)
    assert "100 rows repeat others" in said and "for fresh" not in said
    assert (answer.low, answer.high) == (None, None) and "repeated-rows" in answer.cautions
    assert "100 rows repeat others" in cli("inspect", INPUTS / "repeated_rows.npz").out
    _, answer, _ = probed("repeated_rows.npz", n=200, duplicates="group")
    assert answer.low < 0.5 < answer.high and "no-better-than-constant" in answer.cautions
    assert "repeated-rows" not in answer.cautions


def test_visits_of_one_patient(cli, tmp_path):
    _, _, said = probed("visits.csv", n=400)
    assert "near copies" in said and "--group-column patient_id" in said
    flags = ("--group-column", "patient_id", "--n", "100,400", "--format", "json")
    ended = cli("probe", INPUTS / "visits.csv", *flags, "--out", tmp_path / "run")
    [answer] = json.loads(ended.out)["answers"]
    assert answer["error"] == pytest.approx(0.33, abs=0.04)
    assert not {"repeated-rows", "possible-groups"} & set(answer["cautions"])
    assert "for fresh groups" in cli("show", tmp_path / "run").out
    assert rl_tui.open_runs(tmp_path / "run").answers[0].error == answer["error"]


def test_one_hot_categories():
    probe, answer, _ = probed("one_hot.npz", 0.05, n="10,16,20,25,80")
    assert rows_of(probe, "test_error")[0]["estimate"] == pytest.approx(0.20, abs=0.02)
    assert 20 <= answer.needed_n <= 23 and answer.basis == "fits"
    assert "theory-refuted" in answer.cautions and probe.verdicts[0]["verdict"] == "deviates"


def test_a_rare_class():
    probe, answer, said = probed("rare_class.npz", 0.05, n="10,100,1000")
    assert (answer.needed_n, answer.baseline, answer.never_predicted) == (None, 0.03, ["1"])
    assert "no better than always naming the larger class" in said
    [baseline] = [x for x in chart(probe).curves[0].series if x.label == "constant baseline"]
    assert baseline.lines[0].y == pytest.approx([0.03] * 3)
    # All are wrong every time, so the order is by the margin of the fit that left each out.
    with np.load(INPUTS / "rare_class.npz") as file:
        X, y = np.c_[file["X"], np.ones(1000)], 2.0 * file["y"] - 1
    penalty = np.diag([answer.sklearn["alpha"]] * 10 + [0])

    def margin(row):
        A, b = np.delete(X, row, axis=0), np.delete(y, row)
        return y[row] * X[row] @ np.linalg.solve(A.T @ A + penalty, A.T @ b)

    margins = [margin(each["row"]) for each in answer.hardest if each["error_chance"] == 1]
    assert len(margins) > 5 and margins == sorted(margins)


@pytest.mark.parametrize("loss", ["square", "hinge"])
def test_no_errors_in_sixty_rows(loss):
    probe, answer, said = probed("separable.npz", n="20,60", loss=loss)
    assert (answer.error, answer.low, answer.hardest) == (0, 0, [])
    assert answer.high == pytest.approx(1.645**2 / (60 + 1.645**2)) and "0 to 0.043" in said
    assert answer.pool_sem > 0.01
    assert all(row["pool_sem"] > 0.01 for row in rows_of(probe, "test_error"))


def test_an_error_axis_starts_at_zero():
    found = rl_tui.run(
        data=str(INPUTS / "separable.npz"), labels="class", bias="learned", n="20,30", seeds=2
    )
    assert panel_scales(chart(found).curves[0])[1].low == 0
    assert found.plot().axes[0].get_ylim()[0] == 0


def test_decimal_targets_get_a_regression(cli):
    ended = cli("probe", INPUTS / "price.csv", "--n", 200)
    assert "test MSE" in ended.out and "--labels target" in ended.err
    ended = cli("probe", INPUTS / "price.csv", "--loss", "logistic")
    assert ended.code == 2 and "--labels target" in ended.err


def test_whole_amounts_are_refused_and_small_classes_are_not():
    X = np.random.default_rng(0).normal(size=(120, 4))
    with pytest.raises(rl_tui.InputError, match="--labels target"):
        rl_tui.probe(X, np.round(100 + 15 * X[:, 0]))
    assert probe_inline((X, np.arange(120) % 40), n=120, lam=1).answers[0].metric == "test_error"


def test_a_large_mse_keeps_its_digits():
    X = np.random.default_rng(0).normal(size=(100, 4))
    found = probe_inline((X[:, 1:], 55 * X[:, 0] + 0.5), n="50,100", lam=1)
    table = summary_table(found)
    printed = [float(line[table.headers.index("estimate")]) for line in table.rows]
    assert printed == pytest.approx([x["estimate"] for x in rows_of(found, "test_mse")], rel=1e-4)


def test_a_class_of_minus_one_may_be_unlabelled(cli, tmp_path):
    y = np.arange(80) % 4 - 1
    np.savez(tmp_path / "a.npz", X=np.random.default_rng(0).normal(size=(80, 3)), y=y)
    flags = ("--n", 60, "--lam", 1, "--seeds", 1, "--format", "json")
    advice = re.search(r"no label.*--classes (\S+)\.", cli("probe", tmp_path / "a.npz", *flags).err)
    ended = cli("probe", tmp_path / "a.npz", *flags, "--classes", advice[1])
    assert json.loads(ended.out)["data"][0]["predicted"] == ["0", "1", "2"]
    assert "no label" not in ended.err


def test_classes_as_the_file_spells_them(cli, tmp_path):
    rows = "".join(f"{'+1' if i % 2 else '-1'} 1:{i % 7} 2:{i % 5}.5\n" for i in range(30))
    (tmp_path / "a.libsvm").write_text(rows)
    ended = cli("theory", "--data", tmp_path / "a.libsvm", "--classes", "+1/-1", "--n", 10)
    assert "+1 for 1 and −1 for -1" in ended.out


def test_a_class_s_name_stays_text(cli, tmp_path):
    names = np.array(["a\x1b[2Jb", "c\nd"])[np.arange(40) % 2]
    np.savez(tmp_path / "a.npz", X=np.random.default_rng(0).normal(size=(40, 3)), y=names)
    ended = cli("probe", tmp_path / "a.npz", "--n", 40, "--lam", 1, "--out", tmp_path / "run")
    assert "c\nd" not in ended.out and "\x1b" not in ended.out
    cli("export", tmp_path / "run", "--per-row", "--to", tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open() as file:
        assert {row["label"] for row in csv.DictReader(file)} == {"a [2Jb", "c d"}


@pytest.mark.parametrize("present", [3, 4])
def test_matlab_s_classes_go_by_their_numbers_too(cli, tmp_path, present):
    X, y = np.random.default_rng(0).normal(size=(24, 3)), 1 + np.arange(24) % present
    names = np.array(["ant", "bee", "cat", "dog"], object)
    scipy.io.savemat(tmp_path / "a.mat", {"X": X, "y": y, "class_names": names})
    ended = cli("theory", "--data", tmp_path / "a.mat", "--classes", "1/2", "--n", 10)
    assert "+1 for ant and −1 for bee" in ended.out


def test_a_table_is_parsed_once(cli, tmp_path, monkeypatch):
    parsed, whole = [], samples._samples
    monkeypatch.setattr(samples, "_samples", lambda *given: parsed.append(1) or whole(*given))
    table = shutil.copy(INPUTS / "price.csv", tmp_path)
    assert cli("probe", table, "--n", 200, "--lam", 1).code == 0 and len(parsed) == 1
