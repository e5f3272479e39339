"""One clear message, exit code 2, no traceback and no half-made run."""

import gzip
import shlex

import numpy as np
import pytest

from rl_tui.runs.storage.places import Places


def assert_refused(ended, *words):
    assert (ended.code, ended.out) == (2, "")
    assert ended.err.count("error: ") == 1
    assert "run: /" not in ended.err
    assert "Traceback" not in ended.err
    for word in words:
        assert word in ended.err
    runs = Places.find().runs
    assert not runs.exists() or not list(runs.iterdir())


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--loss hing", ["loss", "Did you mean 'hinge'", "square, logistic, hinge"]),
        ("--data mnst", ["data", "Did you mean 'mnist'"]),
        ("--data digits --features random:erg", ["features", "Did you mean 'random:erf'"]),
        ("--experiment curves", ["experiment", "Did you mean 'curve'"]),
        ("--lam -1", ["lam", "0 or more"]),
        ("--lam nan", ["lam", "finite"]),
        ("--lam ''", ["lam", "empty"]),
        ("--alpha 0", ["alpha", "above 0"]),
        ("--alpha 1:5", ["alpha", "start:stop:count"]),
        ("--alpha 0:5:3:log", ["alpha", "log"]),
        ("--alpha 1:5:1000000000", ["alpha", "limit is 10,000"]),
        ("--alpha 1:5:1000 --lam 1:2:1000", ["limit is 100,000"]),
        ("--seeds 100000 --lam 1,2", ["seeds", "limit is 1,000,000"]),
        ("--dim 1000000", ["dim", "memory", "limit"]),
        ("--dim 1e30", ["dim", "limit"]),
        ("--dim 2.5", ["dim", "whole"]),
        ("--seeds 0", ["seeds", "from 1"]),
        ("--workers 0", ["workers"]),
        ("--bias learnt", ["bias", "Did you mean 'learned'"]),
        ("--data two-clouds --rho 1", ["rho", "below 1"]),
        ("--data two-clouds --label-noise 0.7", ["label_noise", "0 to 0.5"]),
        ("--labels class", ["labels", "two classes"]),
        ("--data digits --classes 3/11", ["classes", "'11'"]),
        ("--shard 3/2", ["shard", "I/N"]),
        ("--cluster somewhere", ["cluster", "tcp://HOST:PORT"]),
        ("--format xml", ["format", "table, csv, json"]),
        ("--metric loss", ["metric", "train_loss"]),
        ("--to figure.jpg", [".png"]),
        ("--data '[/no/such].npy'", ["data", "[/no/such].npy"]),
        ("--metric test_error", ["no test_error", "train_loss"]),
        ("--out ''", ["out", "empty"]),
        ("mnist", ["--data mnist"]),
        ("quikstart", ["Did you mean 'quickstart'"]),
        ("missing.toml", ["no file 'missing.toml'"]),
    ],
)
def test_flags(cli, flags, words):
    assert_refused(cli("run", *shlex.split(flags)), *words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("lamda = 1", ["'lamda'", "Did you mean 'lam'"]),
        ("[[source]]\n[[source]]\nlam = -1", ["lam", "source 2"]),
        ("[[source]]\nworkers = 2", ["workers", "above any [[source]]"]),
        ("[source]\ndata = 'digits'", ["[[source]]"]),
        ("data = 'mnst'", ["Did you mean 'mnist'"]),
        ("alpha = [1, 2", ["not valid TOML"]),
        ("", ["no options"]),
        ("loss = []", ["loss", "empty"]),
        ("lam = true", ["lam", "'true'"]),
        ("lam = {a = 1}", ["lam"]),
        ("version = 2\nnew_key = 1", ["format 2", "upgrade"]),
        ("[cluster]\nqeue = 'x'", ["cluster", "Did you mean 'queue'"]),
        ("[cluster]\njobs = 0", ["cluster.jobs"]),
        ("[[source]]\nname = 'a'\n[[source]]\nname = 'a'", ["two sources are named 'a'"]),
    ],
)
def test_configs(cli, tmp_path, text, words):
    (tmp_path / "bad.toml").write_text(text)
    assert_refused(cli("run", tmp_path / "bad.toml"), *words)


@pytest.mark.parametrize("name", ["pool.npy", "pool.npz", "images-idx3-ubyte.gz"])
def test_truncated_files(cli, tmp_path, name):
    path, images = (
        tmp_path / name,
        np.random.default_rng(0).integers(256, size=(200, 8, 8), dtype="u1"),
    )
    if name.endswith("gz"):
        path.write_bytes(
            gzip.compress(np.array([2051, 200, 8, 8], ">i4").tobytes() + images.tobytes())
        )
    else:
        np.save(path, images) if name.endswith("npy") else np.savez(path, images=images)
    path.write_bytes(path.read_bytes()[:6000])
    assert_refused(cli("run", "--data", path, "--out", tmp_path / "run"), name)
    assert not (tmp_path / "run").exists()


def test_out_overwrites_nothing_of_the_users(cli, tmp_path):
    (tmp_path / "config.toml").write_text("lam = 1  # mine")
    assert_refused(cli("run", "--out", tmp_path), "config.toml")
    assert_refused(cli("run", "--out", tmp_path / "config.toml"), "is a file")
    assert (tmp_path / "config.toml").read_text() == "lam = 1  # mine"


@pytest.mark.parametrize("command", ["show", "watch", "cancel", "resume", "delete"])
def test_unknown_runs(cli, command):
    assert_refused(cli(command, "nothing"), "unknown run 'nothing'")
