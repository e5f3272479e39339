"""Certified fits of Σ ℓ(h_i) + (λ/2)‖θ‖². docs/solvers.md describes the methods."""

from rl_tui.engine.fits.api import SOLVERS, fit, fit_draw
from rl_tui.engine.fits.result import Fit, Request

__all__ = ["SOLVERS", "Fit", "Request", "fit", "fit_draw"]
