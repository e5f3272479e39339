"""The registry of experiments: a new one is one file and one line here."""

from typing import Any

from rl_tui.engine.experiments.base import Experiment
from rl_tui.engine.experiments.curve import Curve

_ALL: list[Experiment[Any]] = [
    Curve(),
]
EXPERIMENTS = {experiment.name: experiment for experiment in _ALL}
