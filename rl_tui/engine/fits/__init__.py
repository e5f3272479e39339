"""Certified fits of Σ ℓ(h_i) + (λ/2)‖θ‖². docs/solvers.md describes the methods."""

from rl_tui.engine.fits.api import fit, fit_requests
from rl_tui.engine.fits.outputs.fitter import NO_LIMIT
from rl_tui.engine.fits.result import Fit, Request
from rl_tui.engine.fits.solvers import SOLVERS, check_solver

__all__ = [
    "NO_LIMIT",
    "SOLVERS",
    "Fit",
    "Request",
    "check_solver",
    "fit",
    "fit_requests",
]
