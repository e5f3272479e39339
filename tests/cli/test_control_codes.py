"""Users' text never steers the terminal."""

import json
import sys

import pytest

from rl_tui.cli.arguments import complete_run

CODES = "\x1b]0;x\x07\x1b[2J\x9b31m\u202e"


def is_inert(text):
    return text.replace("\n", "").isprintable()


@pytest.fixture
def run(cli, tmp_path):
    config, folder = tmp_path / "config.toml", tmp_path / f"run{CODES}"
    title, name = json.dumps(f"my{CODES}\ntitle"), json.dumps(f"my{CODES}source")
    config.write_text(f'title = {title}\n[[source]]\ndata = "gaussian"\nname = {name}\n')
    ended = cli("run", config, "--dim", 10, "--alpha", 2, "--seeds", 1, "--out", folder)
    assert ended.code == 0, ended.err
    return folder, ended


def test_every_command_prints_them_inert(run, cli, monkeypatch):
    folder, made = run
    listed = cli("list")
    assert listed.out.count("\n") == 3
    assert all(map(is_inert, complete_run("")))
    shown = [cli(command, folder) for command in ("show", "watch", "cancel")]
    doctor = cli("doctor", "--runs-dir", folder)
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda question, err: print(question) is None)
    for ended in (made, listed, *shown, doctor, cli("delete", folder)):
        assert "[2J" in ended.out + ended.err
        assert is_inert(ended.out + ended.err)


def test_csv_is_exact_in_a_pipe_and_inert_on_a_terminal(run, cli, monkeypatch):
    assert CODES in cli("list", "--format", "csv").out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = cli("list", "--format", "csv").out
    assert "[2J" in shown
    assert is_inert(shown)
