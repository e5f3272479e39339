"""Every example in the guide to extending, run as a reader would."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rl_tui
from tests.support.commands import Ended

GUIDE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()
FILES = dict(re.findall(r"```(?:python|toml)\n# (\S+)\n(.*?)```", GUIDE, re.S))
OF_PACKAGE, OF_FILES = (each.splitlines() for each in re.findall(r"```sh\n(.*?)```", GUIDE, re.S))


def python(folder, *words):
    env = os.environ | {"PYTHONPATH": str(folder)}
    done = subprocess.run(
        [sys.executable, *words], cwd=folder, env=env, capture_output=True, text=True, timeout=200
    )
    return Ended(done.returncode, done.stdout, done.stderr)


def command(folder, line):
    return python(folder, "-m", "rl_tui", *shlex.split(line)[1:])


def assert_lands(ended, metric="train_loss"):
    assert ended.code == 0, ended.err
    [row] = ended.rows(metric)
    assert row["status"] == "ok"
    allowed = 0.005 + 3 * float(row["sem"])
    assert float(row["mean"]) == pytest.approx(float(row["theory"]), abs=allowed)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """Where pip has built and installed the guide's package, with a broken plug-in added."""
    source, site = tmp_path_factory.mktemp("my-lab"), tmp_path_factory.mktemp("site")
    (source / "my_lab.py").write_text(FILES["my_lab.py"])
    (source / "pyproject.toml").write_text(
        FILES["pyproject.toml"] + 'broken = "no_such_module:Broken"'
    )
    offline = ("--no-index", "--no-build-isolation", "--disable-pip-version-check")
    installed = python(source, "-m", "pip", "install", *offline, "--target", site, ".")
    assert installed.code == 0, installed.err
    return site


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy of rl-tui with the guide's files, each added to its registry."""
    root = tmp_path_factory.mktemp("checkout")
    shutil.copytree(Path(rl_tui.__file__).parent, root / "rl_tui")
    for name in (each for each in FILES if each.startswith("rl_tui/")):
        (root / name).write_text(FILES[name])
        part = re.findall(r"^class (\w+)", FILES[name], re.M)[-1]
        registry = (root / name).with_name("solvers.py" if "/fits/" in name else "__init__.py")
        module = name.removesuffix(".py").replace("/", ".")
        text = registry.read_text().replace("by_name(", f"by_name({part}(), ")
        registry.write_text(f"from {module} import {part}\n{text}")
    return root


def test_no_example_is_left_out():
    assert len(FILES) + 2 == GUIDE.count("```") / 2
    assert len(OF_PACKAGE) == len(OF_FILES) == 4


def test_the_scripts_loss_runs_in_workers_and_its_run_opens_without_it(tmp_path, cli):
    (tmp_path / "script.py").write_text(FILES["script.py"])
    ended = python(tmp_path, "script.py")
    assert "('huber', 'agrees')" in ended.out, ended.err
    folder = ended.out.split()[-1]
    rows = cli("show", folder, "--format", "csv").rows()
    assert [row["status"] for row in rows if row["loss"] == "huber"] == ["ok", "ok"]
    assert "huber loss" in cli("show", folder).out
    assert "'huber'" in cli("resume", folder).err


@pytest.mark.parametrize("line", OF_PACKAGE)
def test_the_packages_parts_meet_their_theory(package, line):
    named = re.search(r"--metrics? (\w+)", line)
    assert_lands(command(package, line), named[1] if named else "train_loss")


def test_the_script_s_metric_has_a_theory_and_its_run_opens_without_it(tmp_path, cli):
    (tmp_path / "metric.py").write_text(FILES["metric.py"])
    ended = python(tmp_path, "metric.py")
    assert ended.out.strip() in GUIDE, ended.err
    theory, mean, sem = map(float, re.findall(r"\d\.\d+", ended.out))
    assert theory == pytest.approx(mean, abs=0.005 + 3 * sem)
    [folder] = (tmp_path / "runs").iterdir()
    assert "missed positives:" in cli("show", folder, "--metric", "missed_positives").out


def test_a_metric_in_rl_tui_is_one_file_and_one_line(checkout):
    assert_lands(command(checkout, OF_FILES[3]), "worst_miss")


def test_a_broken_plug_in_fails_only_when_it_is_asked_for(package):
    ended = command(package, "rl-tui run --experiment broken")
    assert ended.code == 2
    assert "no_such_module" in ended.err and "Traceback" not in ended.err


def test_a_new_model_and_solver_meet_the_theory(checkout):
    assert_lands(command(checkout, OF_FILES[0]))
    refused = command(checkout, f"{OF_FILES[0]} --loss hinge")
    assert refused.code == 2 and "cannot fit hinge" in refused.err


def test_new_labels_are_simulated_and_borrow_no_other_labels_theory(checkout):
    every = "auto,iid,gaussian,mixture,resolved"
    rows = command(checkout, f"{OF_FILES[1]} --theory {every}").rows()
    assert {(row["status"], row["theory"]) for row in rows} == {("no-theory", "")}
    # Least squares leaves (1 − 1/α)/2 of the variance that a linear fit cannot explain, 1 − 2/π.
    assert float(rows[0]["mean"]) == pytest.approx(0.25 * (1 - 2 / 3.1416), abs=0.01)


def test_a_new_option_enters_the_caches_key_and_names_and_applies_only_to_its_part(checkout):
    half, most = (command(checkout, OF_FILES[2].replace("0.5", x)).rows() for x in ("0.5", "0.01"))
    assert float(half[0]["theory"]) < float(most[0]["theory"]) - 0.002
    sources = '[{"data": "spiked", "spike": 2}, {"data": "spiked"}]'
    script = f"import rl_tui; c = rl_tui.Config(source={sources}); print(c.resolved())"
    printed = python(checkout, "-c", script).out
    assert "spiked spike=2" in printed and "shrinkage" not in printed
