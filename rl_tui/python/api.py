"""`predict`, `run`, `probe` and `open_runs`. docs/python.md is the guide."""

import os
from pathlib import Path
from typing import Any

from rl_tui.engine.config.file import ConfigLike
from rl_tui.engine.report import summary
from rl_tui.python.progress import listening
from rl_tui.python.summary import Probe, Summary
from rl_tui.runs import api
from rl_tui.runs.runner import Listener


def predict(
    config: ConfigLike = None, *, listener: Listener | None = None, **options: Any
) -> Summary:
    """The theory alone. `config` is a Config, a path or a preset; `options` are a config's keys."""
    with listening(listener) as chosen:
        return Summary.like(api.predict(config, listener=chosen, **options))


def run(config: ConfigLike = None, *, listener: Listener | None = None, **options: Any) -> Summary:
    """Theory and simulation, stored in a run folder as they arrive. Arguments as for `predict`."""
    with listening(listener) as chosen:
        return _shown(api.run(config, listener=chosen, **options))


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
    """
    with listening(listener) as chosen:
        return Probe.like(api.probe(X, y, target_error, listener=chosen, **options))


def open_runs(*runs: str | os.PathLike[str], runs_dir: Path | None = None) -> Summary:
    """Stored runs, by name or folder. Shards are merged, and other runs overlaid."""
    return _shown(api.open_runs(*runs, runs_dir=runs_dir))


def _shown(found: summary.RunSummary) -> Summary:
    """A probe's run has its answers, however it was started."""
    return (Probe if found.is_probe else Summary).like(found)
