"""`predict`, `run`, `probe` and `open_runs`. docs/python.md is the guide."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rl_tui.engine.config.config import Config
from rl_tui.engine.config.file import ConfigLike
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.report import summary
from rl_tui.python.progress import listening
from rl_tui.python.summary import Probe, Summary
from rl_tui.runs.configuring import configure
from rl_tui.runs.launch import create_run, predict_alone
from rl_tui.runs.probing import assemble_probe, checked_target
from rl_tui.runs.runner import Listener
from rl_tui.runs.storage.places import Places
from rl_tui.runs.storage.reading import read_runs
from rl_tui.runs.storage.store import RunStore


def predict(
    config: ConfigLike = None, *, listener: Listener | None = None, **options: Any
) -> Summary:
    """The theory alone. `config` is a Config, a path or a preset; `options` are a config's keys."""
    with listening(listener) as chosen:
        return Summary.like(predict_alone(configure(config, options, chosen), chosen))


def run(config: ConfigLike = None, *, listener: Listener | None = None, **options: Any) -> Summary:
    """Theory and simulation, stored in a run folder as they arrive. Arguments as for `predict`."""
    with listening(listener) as chosen:
        return _shown(_executed(configure(config, options, chosen), chosen))


def probe(
    X: Any,
    y: Any = None,
    target_error: float | None = None,
    *,
    listener: Listener | None = None,
    **options: Any,
) -> Probe:
    """The test error of a linear probe against n, at the best λ: a run, with `.answers`.

    X is n×p and y holds its labels; or X names a file or a data set. `options` are those of `run`.
    To compare several, give a list of them, or a dict of them by name.
    """
    target, several = checked_target(target_error), _several(X, y)
    data: dict[str, Any] = {"data": X if y is None else (X, y)}
    if several:
        pools = {name: each if y is None else (each, y) for name, each in several.items()}
        data = {"source": [{"name": name, "data": each} for name, each in pools.items()]}
    with listening(listener) as chosen:
        return Probe.of(_executed(assemble_probe(options | data, chosen), chosen), target)


def _several(X: Any, y: Any) -> dict[str, Any]:
    """Pools in memory, by name. A list of N images with N labels is one pool."""
    if isinstance(X, Mapping):
        return {str(name): each for name, each in X.items()}
    are_pools = isinstance(X, list | tuple) and y is not None and len(X) != len(y)
    if are_pools and all(len(getattr(x, "shape", ())) > 1 and x.shape[0] == len(y) for x in X):
        return {f"X[{place}]": each for place, each in enumerate(X)}
    return {}


def open_runs(*runs: str | os.PathLike[str], runs_dir: Path | None = None) -> Summary:
    """Stored runs, by name or folder. Shards are merged, and other runs overlaid."""
    if not runs or not all(isinstance(each, str | os.PathLike) for each in runs):
        raise InputError("give each run's name or folder as an argument of its own", "run")
    store = RunStore(Places.find(runs=runs_dir).runs)
    return _shown(read_runs(store.find_all([os.fspath(each) for each in runs])))


def _executed(config: Config, listener: Listener) -> summary.RunSummary:
    pending = create_run(config, Places.of(config.session))
    for message in pending.notices:
        listener.notice(message)
    return pending.execute(listener)


def _shown(found: summary.RunSummary) -> Summary:
    """A probe's run has its answers, however it was started."""
    return (Probe if found.is_probe else Summary).like(found)
