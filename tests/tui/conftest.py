import gc
import time

import pytest

from rl_tui.runs.storage.places import Places
from rl_tui.runs.storage.store import RunStore


@pytest.fixture(autouse=True)
def short_collections():
    """As the app does on a terminal: collections skip all that is loaded, which saves seconds."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(autouse=True)
def quick_to_notice_runs(monkeypatch):
    monkeypatch.setattr("rl_tui.tui.state.monitor.IDLE_SECONDS", 0.5)


@pytest.fixture(autouse=True)
def with_colour(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture
def config_file(tmp_path):
    def write(text, name="session.toml"):
        path = tmp_path / name
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def store(private_folders):
    """The test's runs. A test that fails leaves no runner behind."""
    runs = RunStore(Places.find().runs)
    yield runs
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline and (
        active := [run for run in runs.all().values() if run.status().active]
    ):
        for run in active:
            run.cancel_path.touch()
        time.sleep(0.1)


@pytest.fixture(autouse=True)
def steady_estimates(monkeypatch):
    """The form's estimate of a run's time would otherwise depend on the machine."""
    monkeypatch.setattr("rl_tui.engine.planning.estimate.slowness", lambda: 1.0)
