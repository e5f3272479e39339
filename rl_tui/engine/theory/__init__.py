"""Replica theory: what a fit will do, before any data are drawn. See docs/theory.md."""

from rl_tui.engine.theory.flat_minima.two_clouds import bayes_error, two_clouds_test_error
from rl_tui.engine.theory.mixtures.curve import solve_curve
from rl_tui.engine.theory.mixtures.mixture import Mixture
from rl_tui.engine.theory.pools.resolved import solve_resolved
from rl_tui.engine.theory.prediction import Prediction

__all__ = [
    "Mixture",
    "Prediction",
    "bayes_error",
    "solve_curve",
    "solve_resolved",
    "two_clouds_test_error",
]
