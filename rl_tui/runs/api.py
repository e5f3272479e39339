"""What the commands and the Python API do."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rl_tui.engine.config.config import Config
from rl_tui.engine.config.file import ConfigLike, load_config
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.probe.answers import Probe
from rl_tui.engine.report.summary import RunSummary
from rl_tui.runs import runner
from rl_tui.runs.in_memory import with_both_saved, with_data_saved
from rl_tui.runs.launch import create_run, idle_notices, make_job
from rl_tui.runs.probing import checked_target, probe_options
from rl_tui.runs.runner import Listener
from rl_tui.runs.storage.places import Places
from rl_tui.runs.storage.reading import read_runs
from rl_tui.runs.storage.store import RunStore

WARNINGS = Listener(notice=lambda message: warnings.warn(message, stacklevel=2))


def predict(
    config: ConfigLike = None, *, listener: Listener = WARNINGS, **options: Any
) -> RunSummary:
    """The theory alone. `config` is a Config, a path or a preset; `options` are a config's keys."""
    loaded = configure(config, options, listener)
    job, _ = make_job(loaded, Places.of(loaded.session), simulated=False)
    return runner.predict(job, listener)


def run(config: ConfigLike = None, *, listener: Listener = WARNINGS, **options: Any) -> RunSummary:
    """Theory and simulation, stored in a run folder as they arrive. Arguments as for `predict`."""
    loaded = configure(config, options, listener)
    pending = create_run(loaded, Places.of(loaded.session))
    for message in pending.notices:
        listener.notice(message)
    return pending.execute(listener)


def probe(
    X: Any,
    y: Any = None,
    target_error: float | None = None,
    *,
    listener: Listener = WARNINGS,
    **options: Any,
) -> Probe:
    """The test error of a linear probe against n, at the best λ: a run, with `.answers`.

    X is n×p and y holds its labels; or X names a file or a data set. `options` are those of `run`.
    """
    target = checked_target(target_error)
    given = with_data_saved({**options, "data": X if y is None else (X, y)}, notice=listener.notice)
    return Probe.of(run(listener=listener, **probe_options(given, listener)), target)


def open_runs(*runs: str | os.PathLike[str], runs_dir: Path | None = None) -> RunSummary:
    """Stored runs, by name or folder. Shards are merged, and other runs overlaid."""
    if not runs or not all(isinstance(each, str | os.PathLike) for each in runs):
        raise InputError("give each run's name or folder as an argument of its own", "run")
    store = RunStore(Places.find(runs=runs_dir).runs)
    return read_runs(store.find_all([os.fspath(each) for each in runs]))


def configure(config: ConfigLike, options: dict[str, Any], listener: Listener) -> Config:
    """Load a config, and give notice of options that change nothing."""
    if isinstance(config, Mapping):
        config, saved = with_both_saved(config, options, listener.notice)
    else:
        saved = with_data_saved(options, notice=listener.notice)
    loaded = load_config(config, **saved)
    for message in idle_notices(loaded, options):
        listener.notice(message)
    return loaded
