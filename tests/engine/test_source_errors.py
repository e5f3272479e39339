"""With several sources, an error says which one it is about."""

import pickle

import numpy as np
import pytest

from rl_tui import Config, InputError
from rl_tui.runs.preview import Previewer
from rl_tui.runs.storage.places import Places


@pytest.mark.parametrize(
    ("second", "start"),
    [
        ({"data": "digits", "lam": -1}, "lam: source 2 (digits): "),
        ({"name": "mine", "data": "digts"}, "data: source 2 (mine): unknown data"),
        ({"data": "digits", "features": "x"}, "features: source 2 (digits + x): unknown feature"),
        ({"data": "digits", "lamda": 1}, "source 2 (digits): unknown config key"),
        ({"data": 7.5, "workers": 1}, "workers: source 2 (7.5): is for the whole session"),
        ({"data": "digits", "target_sem": 0.1}, "target_sem: source 2 (digits): needs all"),
    ],
)
def test_in_a_config(second, start):
    with pytest.raises(InputError) as caught:
        Config(shard="1/2", source=[{"data": "gaussian"}, second])
    assert str(caught.value).startswith(start)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("data", ["digits", ["gaussian", "digits"]])
def test_a_fault_of_all_sources_blames_none(data):
    with pytest.raises(InputError) as caught:
        Config(data=data, lam=-1)
    assert caught.value.field == "lam" and "source" not in str(caught.value)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"features": "scattering"}, "needs images"),  # as it is described
        ({"preprocess": "center"}, "every sample is the same"),  # as it is loaded
        ({"data": "digits", "labels": "class", "classes": "3/cat"}, "unknown class"),  # planned
    ],
)
def test_in_a_run_and_a_preview(second, cause, cli, tmp_path):
    np.save(tmp_path / "ones.npy", np.ones((9, 3)))
    second = {"name": "mine", "data": str(tmp_path / "ones.npy")} | second
    lines = [f"{key} = {value!r}" for key, value in second.items()]
    file = tmp_path / "two.toml"
    file.write_text("\n".join(["[[source]]", "dim = 10", "[[source]]", *lines]))
    ended = cli("run", file, "--workers", 1)
    said = " ".join(ended.err.split())
    assert ended.code == 2 and "source 2 (mine): " in said and cause in said
    with pytest.raises(InputError, match=rf"source 2 \(mine\): .*{cause}"):
        Previewer(Places.find()).preview(Config(source=[{"dim": 10}, second]))
