"""The fits of one draw to labels of ±1: which route takes a fit, and what the fits share."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rl_tui.engine.fits.certificate import certify, is_tight
from rl_tui.engine.fits.draw import HUGE_LAM, SLIGHT_LAM, Candidate, Draw
from rl_tui.engine.fits.hinge.active_set import active_set
from rl_tui.engine.fits.hinge.admm import admm
from rl_tui.engine.fits.hinge.augmented_lagrangian import augmented_lagrangian
from rl_tui.engine.fits.hinge.interior_point import interior_point
from rl_tui.engine.fits.hinge.least_norm import is_settled, least_norm
from rl_tui.engine.fits.hinge.working_set import working_set
from rl_tui.engine.fits.linalg.coordinates import Coordinates, Plain, Spanned, Whitened
from rl_tui.engine.fits.linalg.float32 import Float32Rows, is_well_conditioned
from rl_tui.engine.fits.linalg.problem import Problem, Solution
from rl_tui.engine.fits.result import Fit, Request
from rl_tui.engine.fits.smooth.newton import has_flat_direction, newton, separates
from rl_tui.engine.fits.smooth.quasi_newton import quasi_newton
from rl_tui.engine.fits.sparse.fitter import SparseFitter
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.losses.weighted import weights_of

# A sample whose loss curves less than this may be one that θ is running away from.
FLAT = 1e-7

NOT_SHORTEST = "θ minimises the loss, but may not be the minimiser of least norm"


class SignFitter:
    """Fits one draw. Each fit depends on its request alone, never on the fits before it."""

    def __init__(self, draw: Draw) -> None:
        self.draw, self._sparse = draw, SparseFitter(draw)
        self._built: dict[tuple[type[Coordinates], bool], Coordinates] = {}

    def fit(self, request: Request) -> Fit:
        if request.l1:
            return self._by_bias_alone(request) or self._sparse.fit(request)
        return self._by_bias_alone(request) or self._quick(request) or self._careful(request)

    def _quick(self, request: Request) -> Fit | None:
        """Mostly in single precision. Gives up wherever it cannot be sure of θ."""
        loss, lam = LOSSES[request.loss], self.draw.lam(request.lam)
        if lam > HUGE_LAM or not (loss.smooth or loss.anatomy.is_hinge):
            return None
        try:
            route = self._quick_smooth if loss.smooth else self._quick_hinge
            return route(request, lam < SLIGHT_LAM * self.draw.n)
        except (np.linalg.LinAlgError, ZeroDivisionError):
            return None

    def _quick_smooth(self, request: Request, slight: bool) -> Fit | None:
        draw, anatomy = self.draw, LOSSES[request.loss].anatomy
        may_run_away = slight and anatomy.keeps_falling
        # A slight λ is all that settles θ wherever the loss is flat.
        if slight and (anatomy.kinks or draw.has_far_scales):
            return None
        coordinates = self._coordinates(Plain, request)
        lam, float32 = coordinates.stand_in_lam(request), coordinates.float32()
        problem, few = coordinates.problem(request, lam), draw.n <= draw.p + 1

        def may_factor() -> bool:
            return not slight or few or float32.well_conditioned

        if slight and not may_run_away and (few or not may_factor()):
            return None
        if (solution := quasi_newton(problem, float32, may_factor, may_run_away)) is None:
            return None
        if may_run_away:
            if separates(problem, solution.u):
                return None if request.lam else self._separated(request)
            if few:
                return None
            curvature = problem.loss.curvature(problem.margins(solution.u))
            if curvature.min() < FLAT and not is_well_conditioned(float32.weighted_gram(curvature)):
                return None
        fit = certify(draw, request, coordinates.candidate(request, lam, solution))
        return fit if is_tight(fit) else None

    def _quick_hinge(self, request: Request, slight: bool) -> Fit | None:
        draw, learned = self.draw, request.learns_bias
        plain = self._coordinates(Plain, request).float32()
        kinds: list[type[Coordinates]] = [Plain]
        if plain.is_wide and not (learned and plain.dominated_by(draw.lam(request.lam))):
            kinds = [Spanned] if learned else [Plain, Spanned]
        del plain
        for kind in kinds:
            coordinates = self._coordinates(kind, request)
            if slight and kind is kinds[-1] and not coordinates.float32().well_conditioned:
                del coordinates
                coordinates = self._coordinates(Whitened, request)
            lam = coordinates.stand_in_lam(request)
            problem = coordinates.problem(request, lam)
            if not problem.penalty.size:
                return None
            is_even = type(coordinates) is Plain and not learned
            for solution in filter(None, _hinge_attempts(problem, coordinates.float32(), is_even)):
                fit = certify(draw, request, coordinates.candidate(request, lam, solution))
                if is_tight(fit) and is_settled(problem, solution):
                    return fit
        return None

    def _coordinates(self, kind: type[Coordinates], request: Request) -> Coordinates:
        key = kind, request.learns_bias
        if key not in self._built:
            # Keeping all would break the bound on memory. Only the whitened are dear to build.
            self._built = {
                old: held
                for old, held in self._built.items()
                if old[0] is Whitened or (kind is not Whitened and old[1] == key[1])
            }
            self._built[key] = kind(self.draw, request.learns_bias)
        return self._built[key]

    def _careful(self, request: Request) -> Fit:
        """In double precision and whitened coordinates, for any data and any λ."""
        draw, loss = self.draw, LOSSES[request.loss]
        coordinates = self._coordinates(Whitened, request)
        lam = draw.lam(request.lam)
        runs_away = lam == 0 and loss.anatomy.keeps_falling
        if lam == 0 or not loss.anatomy.keeps_falling:
            lam = coordinates.stand_in_lam(request)
        problem = coordinates.problem(request, lam)

        def judge(solution: Solution) -> Fit:
            return certify(draw, request, coordinates.candidate(request, lam, solution))

        if not problem.penalty.size:  # X = 0
            return judge(Solution(np.zeros(0), -loss.slope(problem.offset)))
        if loss.anatomy.is_hinge:
            solution = interior_point(problem)
            fit = judge(solution)
            if is_settled(problem, solution):
                return fit
            shortest = judge(least_norm(problem, solution))
            return shortest if shortest.converged else replace(fit, note=fit.note or NOT_SHORTEST)
        if loss.anatomy.jumps:
            solution, smooth = augmented_lagrangian(problem)
        else:
            solution, smooth = newton(problem, stop_if_separated=runs_away), problem
        if runs_away and separates(problem, solution.u):
            return self._separated(request)
        fit = judge(solution)
        if (
            loss.anatomy.keeps_falling
            and fit.train_error > 0
            and has_flat_direction(smooth, solution)
        ):
            fate = "diverges" if runs_away else "is only rough"
            note = f"some samples are separable from the rest, and θ {fate} in their directions"
            return replace(fit, diverges=runs_away, note=fit.note or note)
        if loss.anatomy.kinks and _penalty_is_lost(smooth, solution):
            return replace(fit, note=fit.note or NOT_SHORTEST)
        return fit

    def _separated(self, request: Request) -> Fit:
        loss = LOSSES[request.loss]
        if not loss.exponential_tail:
            raise ArithmeticError(f"the data are separable, and {loss.why_no_limit}")
        # A fixed bias is nothing beside a θ that grows without bound.
        widest = self.fit(Request("hinge", 0.0, "learned" if request.learns_bias else None))
        note = "the data are separable, so θ diverges; this is its direction, of maximum margin"
        return replace(widest, train_loss=loss.infimum, diverges=True, note=widest.note or note)

    def _by_bias_alone(self, request: Request) -> Fit | None:
        """θ = 0, if there is one class only and the bias leaves no loss to lower."""
        draw, loss = self.draw, LOSSES[request.loss]
        if abs(draw.y.sum()) < draw.n:
            return None
        theta, label = np.zeros(draw.p), float(draw.y[0])
        if request.learns_bias and loss.anatomy.keeps_falling:
            note = "there is one class only, so the learned bias diverges"
            return Fit(theta, label, loss.infimum, 0.0, 0.0, 0.0, True, note, diverges=True)
        bias = label * loss.anatomy.best_from if request.learns_bias else request.fixed_bias
        candidate = Candidate(theta, bias, np.zeros(draw.n), draw.lam(request.lam))
        fit = certify(draw, request, candidate)
        return fit if fit.gap == 0 else None


def _hinge_attempts(
    problem: Problem, float32: Float32Rows, is_even: bool
) -> Iterator[Solution | None]:
    """From the cheapest. Active sets need a penalty that is even: the same on every coordinate."""
    n, lam = len(problem.offset), float(problem.penalty[0])
    if is_even and float32.is_wide:
        a = np.minimum(np.full(n, lam), weights_of(problem.loss) / 2)
        yield active_set(problem, float32, a, np.ones(n, bool))
        return
    rough = admm(problem, float32)
    if is_even:
        yield active_set(problem, float32, rough.a, rough.near(rough.doubtful))
    del float32  # the next step needs the room
    yield working_set(problem, rough)


def _penalty_is_lost(problem: Problem, solution: Solution) -> bool:
    """Whether some direction is left to a penalty that is invisible beside the loss's forces."""
    forces = float(np.abs(solution.a).sum())
    invisible = solution.lam_factor * problem.penalty @ solution.u**2 < 1e-9 * forces
    return bool(invisible) and has_flat_direction(problem, solution)
