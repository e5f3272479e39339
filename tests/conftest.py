import os

# Before numpy loads: several BLAS threads for each test process only slow the suite.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

import csv  # noqa: E402
import socket  # noqa: E402
from importlib import import_module  # noqa: E402
from pathlib import Path  # noqa: E402

import pytest  # noqa: E402

pytest_plugins = ["tests.support.commands", "tests.support.clusters"]

IMAGE_SETS = os.environ.get("RL_TUI_DATA")


@pytest.fixture(scope="session")
def closed_port():
    """A loopback port of our own, on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch, closed_port):
    """No test touches the user's own runs, cache, queue or last session, or any real host."""
    monkeypatch.setenv("RL_TUI_MIRROR", f"http://127.0.0.1:{closed_port}")
    monkeypatch.setattr(import_module("rl_tui.engine.data.datasets.download"), "PAUSES", ())
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", None)
    for variable in ("RL_TUI_DATA", "RL_TUI_CACHE", "RL_TUI_RUNS", "RL_TUI_STATE"):
        monkeypatch.setenv(variable, str(tmp_path / variable.removeprefix("RL_TUI_").lower()))
    monkeypatch.setenv("RL_TUI_SETTINGS", str(tmp_path / "settings.toml"))


@pytest.fixture
def image_sets(private_folders, monkeypatch):
    """The folder that holds MNIST, Fashion-MNIST, CIFAR-10 and Tiny ImageNet."""
    if not IMAGE_SETS or not Path(IMAGE_SETS).is_dir():
        pytest.skip("needs the large image sets: point RL_TUI_DATA at their folder")
    folder = Path(IMAGE_SETS).resolve()
    monkeypatch.setenv("RL_TUI_DATA", str(folder))
    return folder


@pytest.fixture
def reference():
    """Read a table of reference values, by name, as a list of dicts of text."""

    def read(name):
        with (Path(__file__).parent / "reference" / f"{name}.csv").open() as file:
            return list(csv.DictReader(file))

    return read
