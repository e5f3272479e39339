"""Replica theory: what a fit will do, before any data are drawn. See docs/theory.md."""

from rl_tui.engine.theory.curve import solve_curve
from rl_tui.engine.theory.mixture import Mixture
from rl_tui.engine.theory.prediction import Prediction
from rl_tui.engine.theory.resolved import solve_resolved
from rl_tui.engine.theory.two_clouds import bayes_error, two_clouds_test_error

__all__ = [
    "Mixture",
    "Prediction",
    "bayes_error",
    "solve_curve",
    "solve_resolved",
    "two_clouds_test_error",
]
