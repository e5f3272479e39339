"""The fits of one draw to one-hot classes or to real targets."""

from dataclasses import replace

import numpy as np
import scipy

from rl_tui.engine.core.linalg import Matrix
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.certificate import certify, is_tight
from rl_tui.engine.fits.draw import HUGE_LAM, SLIGHT_LAM, Candidate, Draw
from rl_tui.engine.fits.linalg.coordinates import Coordinates, Plain, Spanned, Whitened
from rl_tui.engine.fits.linalg.dense import Cholesky, gram
from rl_tui.engine.fits.linalg.problem import Solution
from rl_tui.engine.fits.outputs.losses import OUTPUT_LOSSES, OutputLoss
from rl_tui.engine.fits.outputs.softmax import careful_softmax, quick_softmax
from rl_tui.engine.fits.result import Fit, Request
from rl_tui.engine.fits.sparse.fitter import SparseFitter

REFINEMENTS = 4

NO_LIMIT = "the softmax needs a λ above 0"
# With more, quasi-Newton is no faster than Newton, and at small λ runs out of steps.
MOST_QUICK_CLASSES = 50


class OutputFitter:
    """The draw's signs are all +1, so that its rows are the samples themselves."""

    def __init__(self, draw: Draw) -> None:
        self.draw, self._sparse = draw, SparseFitter(draw)
        self._held: tuple[Coordinates, Array, Matrix] | None = None
        self._plain: dict[bool, Plain] = {}

    def classes(self, request: Request) -> Fit:
        Y = self.draw.targets
        if request.loss == "logistic" and request.lam == 0:
            raise ArithmeticError(NO_LIMIT)
        present = Y.any(axis=0)
        if request.loss != "logistic" or not request.learns_bias or present.all():
            return self._fit(Y, request)
        # The bias of a class with no sample falls without bound, and takes the class away.
        fit, K = self._fit(Y[:, present], request), Y.shape[1]
        theta, bias = np.zeros((self.draw.p, K)), np.full(K, -np.inf)
        theta[:, present], bias[present] = fit.theta, fit.bias
        return replace(fit, theta=theta, bias=bias, train_error=np.nan_to_num(fit.train_error))

    def numbers(self, request: Request) -> Fit:
        """The certificate is for the targets in units of their own spread."""
        y, c = self.draw.targets, self.draw.weights
        centre = float(np.average(y, weights=c)) if request.learns_bias else request.fixed_bias
        unit = float(np.sqrt(np.average((y - centre) ** 2, weights=c))) or 1.0
        if request.l1:  # (y − ŷ)²/2 is the square loss of the margin ŷ + 1 − y
            scaled = Request(
                "square", request.lam, "learned" if request.learns_bias else None, request.l1 / unit
            )
            fit = self._sparse.fit(scaled, 1 - (y - centre) / unit)
        else:
            fit = self._fit((y - centre)[:, None] / unit, request)
        bias = centre + unit * float(np.ravel(fit.bias)[0])
        theta, loss = unit * fit.theta.ravel(), unit**2 * fit.train_loss
        return replace(fit, theta=theta, bias=bias, train_loss=loss)

    def _fit(self, Y: Array, request: Request) -> Fit:
        draw = self.draw
        if draw.lam(request.lam) >= SLIGHT_LAM * draw.n:
            if request.loss == "logistic" and (quick := self._quick_softmax(Y, request)):
                return quick
            fit = self._solve(Plain if draw.n >= draw.p else Spanned, Y, request)
            if fit.converged:
                return fit
        return self._solve(Whitened, Y, request)

    def _quick_softmax(self, Y: Array, request: Request) -> Fit | None:
        lam, learned = self.draw.lam(request.lam), request.learns_bias
        if lam > HUGE_LAM or not 2 <= Y.shape[1] <= MOST_QUICK_CLASSES:
            return None
        if learned not in self._plain:
            self._plain = {learned: Plain(self.draw, learned)}
        plain = self._plain[learned]
        try:
            solution = quick_softmax(
                plain.rows, plain.float32(), lam * plain.metric, Y, self.draw.weights
            )
        except np.linalg.LinAlgError:
            return None
        if solution is None:
            return None
        theta, bias = plain.theta_and_bias(solution.u)
        candidate = Candidate(theta, bias + np.zeros(Y.shape[1]), solution.a, lam)
        fit = certify(self.draw, request, candidate, Y)
        return fit if is_tight(fit) else None

    def _solve(self, kind: type[Coordinates], Y: Array, request: Request) -> Fit:
        coordinates, rows, rows_gram = self._coordinates(kind, request.learns_bias)
        loss = OUTPUT_LOSSES[request.loss](self.draw.weights)
        solve = _ridge if request.loss == "square" else careful_softmax
        lam = max(self.draw.lam(request.lam), coordinates.vanishing_lam)
        if not rows.size:  # X = 0
            zeros = np.zeros((self.draw.p, Y.shape[1]))
            candidate = Candidate(zeros, 0.0, loss.forces(0 * Y, Y), lam)
        else:
            solution = solve(loss, rows, rows_gram, lam * coordinates.metric, Y)
            theta, bias = coordinates.theta_and_bias(solution.u)
            candidate = Candidate(theta, bias, solution.a, lam)
        fit = certify(self.draw, request, candidate, Y)
        return replace(fit, bias=fit.bias + np.zeros(Y.shape[1]))

    def _coordinates(
        self, kind: type[Coordinates], learns_bias: bool
    ) -> tuple[Coordinates, Array, Matrix]:
        held = self._held
        if held is None or (type(held[0]), held[0].learns_bias) != (kind, learns_bias):
            held = self._held = None  # or two would be held at once
            coordinates = kind(self.draw, learns_bias)
            rows = coordinates.rows[:]
            held = self._held = (
                coordinates,
                rows,
                gram(rows, self.draw.weights) if rows.size else rows,
            )
        return held


def _ridge(loss: OutputLoss, rows: Array, rows_gram: Matrix, penalty: Array, Y: Array) -> Solution:
    """The square loss: one Cholesky factor for all outputs, and refinement.

    The residuals are updated, not recomputed, so that they stay stationary at vanishing λ.
    """
    factor = Cholesky(rows_gram, penalty).factor
    u, A = np.zeros((len(penalty), Y.shape[1])), loss.c * Y
    for _ in range(REFINEMENTS):
        imbalance = rows.T @ A - penalty[:, None] * u
        if np.linalg.norm(imbalance) <= 1e-13 * np.linalg.norm(A):
            break
        du = scipy.linalg.cho_solve((factor, True), imbalance, check_finite=False)
        u += du
        A -= loss.c * (rows @ du)
    return Solution(u, A)
