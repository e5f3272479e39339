"""Pretrained models see images at their true brightness."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import DataSpec, load
from rl_tui.engine.data.features import pretrained
from rl_tui.engine.data.features.base import Transform
from rl_tui.engine.data.prepare import recipe

MODEL = "pretrained:resnet18.a1_in1k"


@pytest.fixture(autouse=True)
def transparent_model(monkeypatch):
    """Its features are the last 8 pixels that it is shown. It needs no torch."""

    def embed(images, name, white, device):
        return images.reshape(len(images), -1)[:, -8:] / white

    monkeypatch.setattr(pretrained, "require_torch_extra", lambda *_: None)
    monkeypatch.setattr(pretrained, "_width", lambda name: 8)
    monkeypatch.setattr(pretrained, "_model", lambda name, device: None)
    monkeypatch.setattr(pretrained, "_embed", embed)
    monkeypatch.setattr(pretrained, "Transform", lambda apply, *_, **__: Transform(apply))


def ramp(brightest, dtype, rows=4):
    return np.linspace(0, brightest, rows * 16).astype(dtype).reshape(rows, 4, 4)


@pytest.mark.parametrize(
    ("brightest", "dtype", "white", "dark"),
    [
        (1, "f4", 1, False),
        (1.03, "f8", 1, False),
        (0.1, "f8", 1, True),
        (1, "?", 1, False),
        (1, "u1", 1, False),
        (16, "f8", 16, False),
        (16, "i8", 16, False),
        (16, "u1", 255, True),
        (40, "u1", 255, True),
        (12, "f4", 255, True),
        (200, "i8", 255, False),
        (255, "u2", 255, False),
        (4095, "u2", 4095, False),
        (3000, ">u2", 65535, True),
        (65535, "u2", 65535, False),
        (60000, "i4", 65535, False),
    ],
)
def test_white_follows_the_convention(brightest, dtype, white, dark, saved, pool_of, notices):
    images = ramp(brightest, dtype)
    pool = pool_of(saved(images), features=MODEL)
    assert np.allclose(pool.rows, images.reshape(4, -1)[:, -8:] / white)
    [notice] = notices
    assert f"a pixel of {white:,} is taken as white" in notice and ("dark" in notice) == dark


@pytest.mark.parametrize("images", [ramp(2, "f8") - 1, ramp(300, "f8"), ramp(1e6, "i4")])
def test_pixels_of_no_convention_are_refused(images, saved, pool_of):
    with pytest.raises(InputError, match="must know which value is white"):
        pool_of(saved(images), features=MODEL)
    assert pool_of(saved(images)).size == 4


def test_digits_run_to_16(pool_of):
    assert np.array_equal(pool_of("digits", features=MODEL).rows, load_digits().data[:, -8:] / 16)


def test_a_large_source_keeps_its_white_without_being_read(saved, pool_of, notices, monkeypatch):
    path = saved(ramp(4095, "u2", rows=70_000))
    first = pool_of(path, features=MODEL)
    monkeypatch.delattr("rl_tui.engine.data.loading.decode")
    assert pool_of(path, features=MODEL).file == first.file and notices[0] == notices[1]


@pytest.mark.parametrize(
    ("images", "released"),
    [
        (ramp(255, "u1"), "cfde0eff05af547f9a89c3ed6fc64103"),
        (ramp(16, "u1"), "fbf66bae1e9aa9a4b8d19e399c6263ea"),
        (ramp(1, "f8"), "b72ecc8fbd461370fc5720113caf5ee5"),
    ],
)
def test_unchanged_features_keep_their_released_fingerprint(images, released, saved, pool_of):
    assert pool_of(saved(images), features=MODEL).fingerprint == released


def test_a_run_on_black_digits_opens_and_does_not_resume(cli, tmp_path, monkeypatch, folders):
    """As released: white at 255, and the fingerprint of that."""
    out, spec = tmp_path / "old", DataSpec("digits", features=MODEL)
    with monkeypatch.context() as released:
        released.setattr(recipe.Recipe, "_brightness", lambda *_: recipe.Brightness(0.0, 16.0, 255))
        stale = load(spec, folders)
        options = ["--features", MODEL, "--alpha", 2, "--seeds", 1, "--workers", 1]
        assert cli("run", "--data", "digits", *options, "--out", out).code == 0
    assert stale.fingerprint == "c9114269395a1d7f2a8825b37bfd54be" and stale.rows.max() == 16 / 255
    assert load(spec, folders).rows.max() == 1
    stored = (out / "results.jsonl").read_bytes()
    ended = cli("resume", out, "--seeds", 2)
    assert ended.code == 2 and "white at 255, and white is at 16" in " ".join(ended.err.split())
    assert (out / "results.jsonl").read_bytes() == stored
    assert cli("show", out, "--format", "csv").numbers()
