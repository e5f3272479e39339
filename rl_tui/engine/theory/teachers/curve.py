"""Learning curves of a teacher's labels, λ = 0 included.

See docs/theory.md: Teachers.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rl_tui.engine.core.reasons import Reason
from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import LOSSES, Loss
from rl_tui.engine.theory.margins import MarginLaw
from rl_tui.engine.theory.mixtures.continuation import solve_system
from rl_tui.engine.theory.mixtures.observables import ALL_ZERO, COLLAPSED, DIVERGING
from rl_tui.engine.theory.prediction import Prediction
from rl_tui.engine.theory.separable import separable_limit
from rl_tui.engine.theory.teachers.equations import TeacherEquations
from rl_tui.engine.theory.teachers.model import Teacher

# In units of the spectrum's harmonic mean, this λ stands for any smaller one.
VANISHING_LAM = 1e-16
NO_WEIGHTS = 1e-6


def solve_teacher(
    teacher: Teacher,
    loss: str,
    lam: float,
    alphas: Sequence[float],
    l1: float = 0.0,
    bias: float = 0.0,
) -> list[Prediction]:
    """The bias is fixed. The labels are symmetric, so a learned one is 0."""
    if teacher.flips is None:  # a bias is a miss that no θ can mend, as the noise is
        teacher = replace(teacher, noise=teacher.noise + bias**2)
    chosen, alpha = LOSSES[loss], np.asarray(alphas, dtype=float)
    with np.errstate(all="ignore"):
        if lam or l1 or not chosen.anatomy.keeps_falling:
            return _solve(teacher, chosen, lam, alpha, l1, bias)
        # A fixed bias is negligible beside a θ that diverges.
        hinge = _solve(teacher, LOSSES["hinge"], 0.0, alpha, 0.0, 0.0)
        limits = [separable_limit(chosen, point) for point in hinge]
        rest = [i for i, limit in enumerate(limits) if limit is None]
        own = iter(_solve(teacher, chosen, 0.0, alpha[rest], 0.0, bias))
    return [limit or next(own) for limit in limits]


def _solve(
    teacher: Teacher, loss: Loss, lam: float, alpha: Array, l1: float, bias: float
) -> list[Prediction]:
    """In units in which the spectrum has mean 1, and the teacher's ν variance 1."""
    scale, rho = float(teacher.spectrum.mean()), teacher.signal + teacher.noise
    spectrum, unit = teacher.spectrum / scale, np.sqrt(rho) if teacher.flips is None else 1.0
    standard = replace(
        teacher,
        spectrum=spectrum,
        weights=teacher.weights * np.sqrt(scale / rho),
        noise=teacher.noise / rho,
    )
    equations = TeacherEquations(standard, loss, l1 / np.sqrt(scale) / unit, bias)
    least = VANISHING_LAM / np.mean(1 / spectrum[spectrum > 0])
    if not len(alpha):
        return []
    found = solve_system(equations, equations.linearise, alpha, max(lam / scale, least), 1.0)
    V, root, m = np.exp(found.x).T
    table = {name: column * unit**2 for name, column in equations.channel.metrics(found.x).items()}
    table |= {
        "V": V,
        "q": (root**2 + m**2 / standard.signal) * unit**2,
        "m": m * np.sqrt(rho) * unit,
        "Q": found.extras[:, 0] * unit**2 / scale,
        "L1": found.extras[:, 1] * unit / np.sqrt(scale),
        "nonzero": found.extras[:, 2],
    }
    curve = []
    for i, rates in enumerate(-found.by_lam):
        values, note = {name: float(column[i]) for name, column in table.items()}, ""
        if values["nonzero"] < NO_WEIGHTS:
            values, note = _without_weights(values, bias), COLLAPSED if bias else ALL_ZERO
        elif lam / scale < least and rates[0] > DIVERGING:
            values, note = _fitted_exactly(values, rates, loss), Reason.EXACT_FIT
        failed = Prediction.failed("the fixed point was not found")
        law = MarginLaw.of_teacher(standard, found.x[i], teacher.scales.nodes, bias)
        curve.append(
            Prediction(values, float(found.residual[i]), True, margins=law).noted(note)
            if found.converged[i]
            else failed
        )
    return curve


def _without_weights(values: dict[str, float], bias: float) -> dict[str, float]:
    """A bias alone is right half of the time, and a score of 0 counts as an error."""
    errors = dict.fromkeys(values.keys() & {"train_error", "test_error"}, 0.5 if bias else 1.0)
    return values | errors | dict.fromkeys(("V", "q", "m", "Q", "L1", "nonzero"), 0.0)


def _fitted_exactly(values: dict[str, float], rates: Array, loss: Loss) -> dict[str, float]:
    """`rates` are those at which the unknowns grow with log(1/λ)."""
    diverging = {"V"} | ({"q", "Q", "test_mse"} if rates[1] > DIVERGING else set())
    diverging |= {"m", "q", "Q"} if rates[2] > DIVERGING else set()
    exact = {"train_loss": loss.infimum, "train_error": 0.0}
    return {name: exact.get(name, value) for name, value in values.items() if name not in diverging}
