"""The fits of one draw to one-hot classes or to real targets."""

from dataclasses import replace

import numpy as np
import scipy

from rl_tui.engine.core.linalg import Matrix, tall_times
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.certificate import certify, is_tight
from rl_tui.engine.fits.draw import HUGE_LAM, SLIGHT_LAM, Candidate, Draw
from rl_tui.engine.fits.linalg.coordinates import Coordinates, Plain, Whitened, plain_kind
from rl_tui.engine.fits.linalg.dense import Cholesky, gram
from rl_tui.engine.fits.linalg.problem import Solution
from rl_tui.engine.fits.outputs.losses import OUTPUT_LOSSES, OutputLoss
from rl_tui.engine.fits.outputs.softmax import easy_softmax, newton_softmax
from rl_tui.engine.fits.result import Fit, Request
from rl_tui.engine.fits.sparse.fitter import SparseFitter

REFINEMENTS = 4
# L-BFGS is the faster above this λ, for each class and in units of the mean eigenvalue.
EASY_LAM = 0.002

NO_LIMIT = "the softmax needs a λ above 0"


class OutputFitter:
    """The draw's signs are all +1, so that its rows are the samples themselves."""

    def __init__(self, draw: Draw) -> None:
        self.draw, self._sparse = draw, SparseFitter(draw)
        self._held: tuple[Coordinates, Array] | None = None
        self._gram: Matrix | None = None  # of the held rows
        self._plain: dict[tuple[type[Plain], bool], Plain] = {}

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
        y = self.draw.targets
        centre, unit = centre_and_unit(y, self.draw.weights, request)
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
            fit = self._solve(plain_kind(draw), Y, request)
            if fit.converged:
                return fit
        return self._solve(Whitened, Y, request)

    def _quick_softmax(self, Y: Array, request: Request) -> Fit | None:
        """Steered in single precision."""
        draw, lam = self.draw, self.draw.lam(request.lam)
        if lam > HUGE_LAM or Y.shape[1] < 2:
            return None
        try:
            solution = None
            if lam > EASY_LAM * Y.shape[1] * max(draw.n / draw.p, 1):
                plain = self._plain_rows(Plain, request.learns_bias)
                penalty = lam * plain.metric
                solution = easy_softmax(plain.rows, plain.float32(), penalty, Y, draw.weights)
            if solution is None:
                plain = self._plain_rows(plain_kind(draw), request.learns_bias)
                steering = plain.float32().rows
                solution = newton_softmax(plain.rows, steering, lam * plain.metric, Y, draw.weights)
        except np.linalg.LinAlgError:
            return None
        theta, bias = plain.theta_and_bias(solution.u)
        candidate = Candidate(theta, bias + np.zeros(Y.shape[1]), solution.a, lam)
        fit = certify(draw, request, candidate, Y)
        return fit if is_tight(fit) else None

    def _plain_rows(self, kind: type[Plain], learns_bias: bool) -> Plain:
        if (kind, learns_bias) not in self._plain:
            self._plain = {(kind, learns_bias): kind(self.draw, learns_bias)}
        return self._plain[kind, learns_bias]

    def _solve(self, kind: type[Coordinates], Y: Array, request: Request) -> Fit:
        coordinates, rows = self._coordinates(kind, request.learns_bias)
        weights = self.draw.weights
        loss = OUTPUT_LOSSES[request.loss](weights)
        lam = max(self.draw.lam(request.lam), coordinates.vanishing_lam)
        if not rows.size:  # X = 0
            zeros = np.zeros((self.draw.p, Y.shape[1]))
            candidate = Candidate(zeros, 0.0, loss.forces(0 * Y, Y), lam)
        else:
            penalty = lam * coordinates.metric
            if request.loss == "square":
                self._gram = gram(rows, weights) if self._gram is None else self._gram
                solution = _ridge(loss, rows, self._gram, penalty, Y)
            else:
                solution = newton_softmax(rows, rows, penalty, Y, weights)
            theta, bias = coordinates.theta_and_bias(solution.u)
            candidate = Candidate(theta, bias, solution.a, lam)
        fit = certify(self.draw, request, candidate, Y)
        return replace(fit, bias=fit.bias + np.zeros(Y.shape[1]))

    def _coordinates(self, kind: type[Coordinates], learns_bias: bool) -> tuple[Coordinates, Array]:
        held = self._held
        if held is None or (type(held[0]), held[0].learns_bias) != (kind, learns_bias):
            held = self._held = self._gram = None  # or two would be held at once
            coordinates = kind(self.draw, learns_bias)
            held = self._held = coordinates, coordinates.rows[:]
        return held


def _ridge(loss: OutputLoss, rows: Array, rows_gram: Matrix, penalty: Array, Y: Array) -> Solution:
    """The square loss: one Cholesky factor for all outputs, and refinement.

    The residuals are updated, not recomputed, so that they stay stationary at vanishing λ.
    """
    factor = Cholesky(rows_gram, penalty).factor
    u, A = np.zeros((len(penalty), Y.shape[1])), loss.c * Y
    for _ in range(REFINEMENTS):
        imbalance = (A.T @ rows).T - penalty[:, None] * u
        if np.linalg.norm(imbalance) <= 1e-13 * np.linalg.norm(A):
            break
        du = scipy.linalg.cho_solve((factor, True), imbalance, check_finite=False)
        u += du
        A -= loss.c * tall_times(rows, du)
    return Solution(u, A)


def centre_and_unit(y: Array, weights: Array | None, request: Request) -> tuple[float, float]:
    """Of real targets: where the bias puts them, and their spread about that."""
    centre = float(np.average(y, weights=weights)) if request.learns_bias else request.fixed_bias
    return centre, float(np.sqrt(np.average((y - centre) ** 2, weights=weights))) or 1.0
