"""Our own solvers: which one takes a fit, and what the fits of a draw share."""

from dataclasses import replace

import numpy as np

from rl_tui.engine.fits.certificate import certify
from rl_tui.engine.fits.coordinates import Whitened
from rl_tui.engine.fits.draw import Candidate, Draw
from rl_tui.engine.fits.interior_point import interior_point
from rl_tui.engine.fits.least_norm import least_norm
from rl_tui.engine.fits.newton import newton
from rl_tui.engine.fits.problem import Solution, never_flat
from rl_tui.engine.fits.result import Fit, Request
from rl_tui.engine.losses import LOSSES


class Auto:
    """Fits one draw. Each fit depends on its request alone, never on the fits before it."""

    def __init__(self, draw: Draw) -> None:
        self.draw = draw
        self._whitened: dict[bool, Whitened] = {}

    def fit(self, request: Request) -> Fit:
        draw, loss = self.draw, LOSSES[request.loss]
        if needless := self._by_bias_alone(request):
            return needless
        if request.learns_bias not in self._whitened:
            self._whitened[request.learns_bias] = Whitened(draw, request.learns_bias)
        coordinates = self._whitened[request.learns_bias]
        lam = draw.lam(request.lam)
        runs_away = lam == 0 and never_flat(loss)
        if lam == 0 or not never_flat(loss):
            lam = max(lam, coordinates.vanishing_lam)
        problem = coordinates.problem(request, lam)
        if not problem.rows.size:  # X = 0
            solution = Solution(np.zeros(0), -loss.slope(problem.offset))
        elif loss.smooth:
            solution = newton(problem, stop_if_separated=runs_away)
        else:
            solution = least_norm(problem, interior_point(problem))
        if runs_away and np.all(problem.rows @ solution.u > 0):
            return self._separated(request)
        candidate = coordinates.candidate(request, lam, solution)
        return certify(draw, request, candidate)

    def _separated(self, request: Request) -> Fit:
        # A fixed bias is nothing beside a θ that grows without bound.
        widest = self.fit(Request("hinge", 0.0, "learned" if request.learns_bias else None))
        note = "the data are separable, so θ diverges; this is its direction, of maximum margin"
        return replace(widest, train_loss=0.0, diverges=True, note=widest.note or note)

    def _by_bias_alone(self, request: Request) -> Fit | None:
        """θ = 0, if there is one class only and the bias leaves no loss to lower."""
        draw, loss = self.draw, LOSSES[request.loss]
        if abs(draw.y.sum()) < draw.n:
            return None
        theta, label = np.zeros(draw.p), float(draw.y[0])
        if request.learns_bias and never_flat(loss):
            note = "there is one class only, so the learned bias diverges"
            return Fit(theta, label, 0.0, 0.0, 0.0, 0.0, True, note, diverges=True)
        bias = label if request.learns_bias else request.fixed_bias
        candidate = Candidate(theta, bias, np.zeros(draw.n), draw.lam(request.lam))
        fit = certify(draw, request, candidate)
        return fit if fit.gap == 0 else None
