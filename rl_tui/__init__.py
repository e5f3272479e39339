"""Replica theory against ERM fits, on real and synthetic data. docs/python.md is the guide."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rl_tui.engine.config.config import Config
    from rl_tui.engine.core.errors import InputError
    from rl_tui.engine.evaluation import Metric
    from rl_tui.engine.fits import Fit, fit
    from rl_tui.engine.losses import Loss
    from rl_tui.python.api import open_runs, predict, probe, run
    from rl_tui.python.estimator import LinearClassifier
    from rl_tui.python.model import load_model
    from rl_tui.python.summary import Summary
    from rl_tui.runs.errors import RunError
    from rl_tui.runs.in_memory import GaussianModel

__version__ = "0.2.0"
__all__ = [
    "Config",
    "Fit",
    "GaussianModel",
    "InputError",
    "LinearClassifier",
    "Loss",
    "Metric",
    "RunError",
    "Summary",
    "fit",
    "load_model",
    "open_runs",
    "predict",
    "probe",
    "run",
]

# Loaded on first use, so that `rl-tui --help` and the app's first frame do not wait for numpy.
_HOMES = {
    "Config": "engine.config.config",
    "Fit": "engine.fits",
    "GaussianModel": "runs.in_memory",
    "InputError": "engine.core.errors",
    "LinearClassifier": "python.estimator",
    "Loss": "engine.losses",
    "Metric": "engine.evaluation",
    "RunError": "runs.errors",
    "Summary": "python.summary",
    "fit": "engine.fits",
    "load_model": "python.model",
    "open_runs": "python.api",
    "predict": "python.api",
    "probe": "python.api",
    "run": "python.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rl_tui' has no attribute {name!r}")
    return getattr(import_module(f"rl_tui.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
