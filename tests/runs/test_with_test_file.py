"""A test file on its way through configs, Python, workers and run folders."""

import json
import shutil
import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rl_tui
from rl_tui.engine.config.config import Config
from rl_tui.engine.config.file import load_config, save_config
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import DataSpec, Folders, content_key, load
from rl_tui.runs.configuring import configure
from rl_tui.runs.executors.local import LocalWorkers
from rl_tui.runs.runner import Listener
from rl_tui.tui.state.draft import Draft
from rl_tui.views.command import shell_command

RNG = np.random.default_rng(2)
X, Y = RNG.normal(size=(30, 3)), np.arange(30) % 2
XT, YT = RNG.normal(size=(8, 3)), np.arange(8) % 2
SMALL = {"labels": "class", "n": 10, "seeds": 1, "workers": 1}


@pytest.fixture
def files(tmp_path):
    np.savez(data := tmp_path / "train.npz", X=X, y=Y)
    np.savez(test := tmp_path / "test.npz", X=XT, y=YT)
    return data, test


@pytest.fixture
def folders(tmp_path):
    return Folders(tmp_path / "data", tmp_path / "cache")


def test_a_local_worker_maps_the_rows_after_the_cache_is_cleared(files, folders):
    pool = load(DataSpec(str(files[0]), test=str(files[1])), folders)
    shutil.rmtree(folders.cache)
    held = f"__import__('rl_tui.runs.executors.base', fromlist='_').HELD[{content_key(pool)!r}]"
    with LocalWorkers(1) as workers:
        workers.share(pool)
        asked = workers.submit(eval, f"type({held}.test.rows), {held}.test.rows.tolist()")
        assert asked.result(60) == (np.memmap, XT.tolist())
    assert not pool.is_on_disk() and not replace(pool, test=None).is_on_disk()


def test_frames_are_matched_by_name_and_lose_what_the_training_frame_lost(folders):
    training = pd.DataFrame(X, columns=list("abc")).assign(sick=Y, ward=np.arange(30) // 2)
    # Here `a` happens to equal the labels, and is a feature all the same.
    test = pd.DataFrame(XT, columns=list("abc")).assign(a=YT, sick=YT, ward=range(13, 21))
    notices = []
    options = {
        "data": (training, training.sick),
        "labels": "class",
        "groups": training.ward,
        "test": (test.iloc[:, ::-1], test.sick),
    }
    source = configure(None, options, Listener(notice=notices.append)).sources[0]
    found = load(source.data_spec(3), folders).test
    assert np.array_equal(found.rows, test[list("abc")]) and np.array_equal(found.labels, YT)
    assert "2 of its 8 groups are in the training data too" in notices[-1]


def test_a_run_keeps_arrays_from_python_and_resumes_elsewhere(tmp_path, cli):
    rl_tui.run(data=(X, Y), test=(XT, YT), out=tmp_path / "run", **SMALL)
    shutil.rmtree(tmp_path / "cache")
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    assert len(list(moved.glob("arrays-*"))) == 2
    assert cli("resume", moved).code == 0
    with pytest.raises(InputError, match=r"its test file .* has changed"):
        rl_tui.run(data=(X, Y), test=(XT + 1, YT), out=moved, **SMALL)
    shutil.copy(next(moved.glob("arrays-*")), moved / "mine.npz")
    cli("delete", moved, "--yes")
    assert [each.name for each in moved.iterdir()] == ["mine.npz"]


def test_a_moved_file_is_named_again_and_a_changed_one_is_refused(files, tmp_path, cli):
    run = rl_tui.run(data=files[0], test=files[1], **SMALL).folder
    moved = files[1].rename(tmp_path / "moved.npz")
    assert "name it again with --test" in " ".join(cli("resume", run).err.split())
    assert cli("resume", run, "--test", moved).code == 0
    np.savez(moved, X=XT, y=1 - YT)
    ended = cli("resume", run)
    assert ended.code == 2 and f"test file {moved} has changed" in " ".join(ended.err.split())


def test_no_output_replaces_it(tmp_path, cli):
    table = pd.DataFrame(X, columns=list("abc")).assign(label=Y)
    table[:20].to_csv(data := tmp_path / "train.csv", index=False)
    table[20:].to_csv(test := tmp_path / "test.csv", index=False)
    before = test.read_bytes()
    for flag in ("--to", "--save-config"):
        ended = cli("run", "--data", data, "--test", test, "--labels", "class", flag, test)
        assert "is the data of" in " ".join(ended.err.split()) and test.read_bytes() == before
    assert f"--test {test}" in shell_command(Config(data=data, test=test, labels="class"))


def test_its_path_in_a_config_is_relative_to_the_config(files, tmp_path):
    save_config(
        Config(data=files[0], test=files[1], labels="class"), path := tmp_path / "probe.toml"
    )
    assert tomllib.loads(path.read_text())["test"] == "./test.npz"
    assert load_config(path).test == str(files[1])
    with pytest.raises(InputError, match="is a Gaussian model"):
        load_config(path, data="gaussian")


def test_inspect_shows_what_is_read_from_it(files, cli):
    told = json.loads(cli("inspect", files[0], "--test", files[1], "--format", "json").out)["test"]
    assert (told["rows"], told["class_counts"]) == (8, {"0": 4, "1": 4})
    assert told["sum"] == pytest.approx(XT.sum())
    assert "test file" in cli("inspect", files[0], "--test", files[1]).out


@pytest.mark.parametrize("other", ["gaussian", "mnist", "./other.csv"])
def test_the_form_forgets_it_with_its_data(other):
    draft = Draft({"data": "digits", "test": "mine.npy", "test_labels_file": "y.npy"})
    draft.set("data", other)
    assert draft.table == {"data": other}
