"""The softmax's fits along λ, each from the nearest that is known."""

import math
from collections.abc import Sequence

import numpy as np

from rl_tui.engine.core.types import Array, Output
from rl_tui.engine.fits.api import fit_requests
from rl_tui.engine.fits.draw import HUGE_LAM, SLIGHT_LAM, Draw
from rl_tui.engine.fits.linalg.coordinates import plain_kind
from rl_tui.engine.fits.outputs.softmax import newton_softmax
from rl_tui.engine.fits.result import Fit, Request

SLACK = 2e-3  # it moves a test error by under 0.0005


class SoftmaxPath:
    """Uncertified, so it serves to choose λ, and never as a result. Y is one-hot."""

    def __init__(self, X: Array, Y: Array, learns_bias: bool, weights: Array | None = None) -> None:
        self._given = X, Y, weights
        self._unit = 1.0 if weights is None else float(weights.mean())
        self._draw = Draw(X, Y, Output.CLASSES, None if weights is None else weights / self._unit)
        self._coordinates = plain_kind(self._draw)(self._draw, learns_bias)
        self._fitted = (Y.sum(axis=0) > 0) | (not learns_bias)
        self._known: dict[float, Array] = {}

    def scores(self, X: Array, lams: Sequence[float]) -> Array:
        """λ × rows × K. NaN at a λ where no fit is found."""
        found = {lam: self._scores(X, lam) for lam in sorted(lams, reverse=True)}
        return np.array([found[lam] for lam in lams])

    @np.errstate(all="ignore")
    def _scores(self, X: Array, lam: float) -> Array:
        draw, scores = self._draw, np.full((len(X), len(self._fitted)), -np.inf)
        if (u := self._solved(draw.lam(lam / self._unit))) is None:
            fit = self._certified(lam)
            return fit.decision_function(X) if fit.converged else scores * np.nan
        theta, bias = self._coordinates.theta_and_bias(u)
        scores[:, self._fitted] = X @ (theta / draw.scale / math.sqrt(draw.p)) + bias
        return scores

    def _certified(self, lam: float) -> Fit:
        X, Y, weights = self._given
        request = Request("logistic", lam, "learned" if self._coordinates.learns_bias else None)
        return fit_requests(X, Y, [request], output=Output.CLASSES, weights=weights)[0]

    def _solved(self, lam: float) -> Array | None:
        """None where single precision cannot steer."""
        draw, plain = self._draw, self._coordinates
        if not SLIGHT_LAM * draw.n <= lam <= HUGE_LAM:
            return None
        nearest = min(self._known, key=lambda known: abs(math.log(known / lam)), default=lam)
        Y, start = draw.targets[:, self._fitted], self._known.get(nearest)
        try:
            self._known[lam] = newton_softmax(
                plain.rows, plain.float32().rows, lam * plain.metric, Y, draw.weights, start, SLACK
            ).u
        except np.linalg.LinAlgError:
            return None
        return self._known[lam]
