import csv
import io
import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import rl_tui
from rl_tui.cli.app import COMMANDS
from rl_tui.runs.storage.places import Places
from tests.support.commands import SMALL

HEADER = (
    "source,data,features,dim,labels,loss,lam,alpha,n,"
    "metric,theory_kind,theory,mean,std,sem,seeds,z,status"
)
STORED = Path(__file__).parents[1] / "stored" / "v1"


@pytest.fixture
def stored(tmp_path):
    """A copy of the version 1 run, in the folder of runs."""
    return Path(shutil.copytree(STORED / "run", Places.find().runs / "old"))


def test_run_prints_a_plot_a_table_and_verdicts_and_show_prints_the_same(cli, tmp_path):
    ran = cli("run", *SMALL, "--out", tmp_path / "run")
    assert ran.code == 0
    for part in ("●", "training loss", "tr Σ/p = 1", "simulation", "too few repetitions"):
        assert part in ran.out
    assert "18/18 fits" in ran.err
    assert cli("show", "run").out == ran.out
    assert cli("show", "run", "--ascii").out.isascii()


def test_csv_json_and_python_give_the_same_rows(cli):
    flags = ["--data", "two-clouds", "--alpha", "0.7,2", "--bias", "learned"]
    text = cli("theory", *flags, "--format", "csv").out
    document = json.loads(cli("theory", *flags, "--format", "json").out)
    rows = rl_tui.predict(data="two-clouds", alpha=[0.7, 2], bias="learned").rows
    assert text.startswith(HEADER + ",")
    assert document.keys() >= {"version", "config", "rows", "verdicts"}
    assert document["rows"] == rows
    as_text = [
        {key: "" if value is None else str(value) for key, value in row.items()} for row in rows
    ]
    assert list(csv.DictReader(io.StringIO(text))) == as_text
    assert not Places.find().runs.exists()


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "study.py"
    script.write_text(
        "import rl_tui\nprint(rl_tui.run(dim=10, alpha=2, seeds=2, workers=1).rows[0]['seeds'])"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "2\n"


def test_dry_run_counts_the_fits_and_makes_nothing(cli):
    ended = cli("run", "--data", "digits", "--alpha", "1,2,40", "--lam", "1,2", "--dry-run")
    assert "40 fits" in ended.out
    assert "largest possible α is 28.078" in ended.err
    assert not Places.find().runs.exists()


def test_a_flag_without_effect_is_pointed_out(cli):
    assert "dim has no effect" in cli("run", "--data", "digits", "--dim", 5, "--dry-run").err


@pytest.mark.parametrize(
    ("ending", "magic"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")]
)
def test_figures_follow_the_ending(cli, stored, tmp_path, ending, magic):
    assert cli("export", "old", "--to", tmp_path / f"figure.{ending}").code == 0
    assert (tmp_path / f"figure.{ending}").read_bytes().startswith(magic)


def test_raw_rows_average_to_the_summary(cli, stored, tmp_path):
    cli("export", "old", "--to", tmp_path / "raw.csv", "--raw")
    raw = list(csv.DictReader(io.StringIO((tmp_path / "raw.csv").read_text())))
    for row in cli("show", "old", "--format", "csv").rows():
        same = [
            each
            for each in raw
            if all(each[key] == row[key] for key in ("source", "loss", "n", "metric"))
        ]
        assert sum(float(each["value"]) for each in same) / 2 == pytest.approx(float(row["mean"]))
        assert all(float(each["gap"]) <= 1e-6 for each in same)


@pytest.mark.parametrize("name", ["=1+1", "@SUM(A1)", "-x [/b]", ' +"a",b'])
def test_names_stay_text(cli, name):
    flags = ["theory", f"--name={name}", "--alpha", 2, "--bias=-0.5"]
    [row] = cli(*flags, "--format", "csv").rows()
    assert (row["source"], row["bias"]) == ("'" + name.strip(), "-0.5")
    assert name.strip() in cli(*flags).out


def test_version_1_opens_whole(cli, stored):
    expected = list(csv.DictReader(io.StringIO((STORED / "summary.csv").read_text())))
    shown = list(csv.DictReader(io.StringIO(cli("show", "old", "--format", "csv").out)))
    assert [{column: row[column] for column in expected[0]} for row in shown] == expected
    assert rl_tui.predict(STORED / "session.toml").config == rl_tui.open_runs("old").config


def test_version_1_resumes_with_the_same_draws(cli, stored):
    before = cli("show", "old", "--format", "csv").numbers()
    journal = stored / "results.jsonl"
    journal.write_text(
        "".join(line for line in journal.read_text().splitlines(True) if '"variant":1' not in line)
    )
    assert cli("resume", "old", "--format", "csv").numbers() == pytest.approx(before, abs=1e-6)


def test_a_newer_run_format_is_refused_and_still_listed(cli, stored):
    manifest = stored / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 2}))
    for command in ("show", "resume", "delete"):
        ended = cli(command, "old")
        assert ended.code == 2
        assert "upgrade rl-tui" in ended.err
    assert "unreadable" in cli("list").out


def test_delete_removes_only_what_is_ours(cli, stored, tmp_path):
    foreign = tmp_path / "project"
    foreign.mkdir()
    for name in ("manifest.json", "config.toml"):
        (foreign / name).write_text("{}")
    for target in (foreign, tmp_path, stored.parent, "../project", ""):
        assert cli("delete", target).code == 2
    assert len(list(foreign.iterdir())) == 2

    (stored / "notes.txt").write_text("mine")
    shutil.rmtree(stored / "runners", ignore_errors=True)
    (stored / "runners").symlink_to(foreign)
    assert "left notes.txt" in cli("delete", "old").err
    assert [path.name for path in stored.iterdir()] == ["notes.txt"]
    assert len(list(foreign.iterdir())) == 2


def test_cache_lists_and_clears_only_its_own(cli):
    cli("theory", "--data", "digits", "--features", "random:erf", "--dim", 20, "--alpha", 1)
    cache = Places.find().cache
    (cache / "mine.h5").write_text("mine")
    assert "digits" in cli("cache").out
    assert cli("cache", "clear", "mine.h5").code == 2
    assert cli("cache", "clear").code == 0
    assert [path.name for path in cache.iterdir()] == ["mine.h5"]


def test_listings(cli):
    assert "quickstart" in cli("presets").out
    assert 'data = "digits"' in cli("presets", "quickstart").out
    assert "to download" in cli("data").out
    assert cli("data", "fetch", "mnist").code == 2
    report = cli("doctor").out
    assert all(
        word in report for word in ("numpy", "BLAS", "torch", str(Places.find().runs), "colours")
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(cli, command):
    assert f"rl-tui {command}" in cli(command, "--help").out


def test_without_a_terminal_the_app_gives_help_and_loads_no_numerics():
    code = "import sys, rl_tui.cli\ntry: rl_tui.cli.main()\nfinally: print('numpy' in sys.modules)"
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ended.returncode == 2
    assert "Usage" in ended.stdout
    assert ended.stdout.endswith("False\n")


def test_a_config_needs_no_heavy_library():
    heavy = "{'scipy.linalg', 'scipy.special', 'sklearn', 'h5py', 'matplotlib', 'torch'}"
    code = f"import sys, rl_tui.cli.compute; rl_tui.Config(); print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("run qu", "quickstart"),
        ("run --data fa", "fashion-mnist"),
        ("run --loss square,h", "square,hinge"),
        ("show o", "old"),
    ],
)
def test_completion(cli, stored, monkeypatch, tmp_path, line, offered):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("_RL_TUI_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"rl-tui {line}")
    monkeypatch.setenv("COMP_CWORD", str(len(line.split())))
    assert cli().out.split() == [offered]


def test_outputs_never_replace_data_or_a_runs_own_files(cli, stored, tmp_path):
    pool, notes = tmp_path / "pool.csv", tmp_path / "notes.txt"
    pool.write_text("1,2\n3,5\n4,4\n")
    notes.write_text("my notes")
    before = {path: path.read_bytes() for path in (pool, notes, *stored.glob("*.*"))}
    for words in (
        ["run", "--data", pool, "--to", pool],
        ["run", "--data", pool, "--save-config", pool],
        ["run", "--save-config", notes],
        ["run", "--save-config", stored / "config.toml"],
        ["run", "--out", tmp_path / "new", "--save-config", tmp_path / "new" / "config.toml"],
        ["export", "old", "--to", stored / "manifest.json"],
    ):
        assert cli(*words).code == 2
    assert {path: path.read_bytes() for path in before} == before
    assert not (tmp_path / "new").exists()


def test_saved_flags_are_numbers_where_they_mean_numbers(cli, tmp_path):
    flags = ["--seeds", 4, "--lam", "0.1,1", "--alpha", "1:2:3", "--name", 7]
    cli("run", *flags, "--dry-run", "--save-config", tmp_path / "saved.toml")
    saved = tomllib.loads((tmp_path / "saved.toml").read_text())
    assert saved == {"version": 1, "seeds": 4, "lam": [0.1, 1], "alpha": "1:2:3", "name": "7"}
