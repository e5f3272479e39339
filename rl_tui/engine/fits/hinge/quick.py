"""The quick routes to a hinge fit, from the cheapest. Each guesses the margin, then solves."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rl_tui.engine.fits.hinge.active_set import active_set
from rl_tui.engine.fits.hinge.admm import Sketch, admm
from rl_tui.engine.fits.hinge.augmented_lagrangian import Envelope
from rl_tui.engine.fits.hinge.working_set import working_set
from rl_tui.engine.fits.linalg.float32 import Float32Rows
from rl_tui.engine.fits.linalg.problem import Problem, Solution
from rl_tui.engine.fits.smooth.quasi_newton import quasi_newton

# In the draw's units. From this λ on, a smoothed hinge guesses the margin sooner than ADMM does.
LARGE_LAM = 0.5
SMOOTHING, ROUGH = 0.2, 0.03


def quick_hinge(problem: Problem, float32: Float32Rows, plain: bool) -> Iterator[Solution | None]:
    """`plain` says that the penalty is the same on every coordinate, as active sets need."""
    n, lam = len(problem.offset), float(problem.penalty[0])
    if plain and lam > LARGE_LAM and (sketch := _smoothed(problem, float32)):
        yield _from_sketch(problem, float32, sketch)
    if plain and float32.is_wide:
        yield active_set(problem, float32, np.full(n, min(lam, 0.5)), np.ones(n, bool))
        return
    sketch = admm(problem, float32)
    if plain:
        yield _from_sketch(problem, float32, sketch)
    del float32  # the next step needs the room
    yield working_set(problem, sketch)


def _from_sketch(problem: Problem, float32: Float32Rows, sketch: Sketch) -> Solution | None:
    return active_set(problem, float32, sketch.a, sketch.near(sketch.spare))


def _smoothed(problem: Problem, float32: Float32Rows) -> Sketch | None:
    """At a large λ, a few steps on the hinge with its kink rounded off need no Gram matrix."""
    smooth = replace(
        problem, loss=Envelope(problem.loss, SMOOTHING), offset=problem.offset - SMOOTHING / 2
    )
    rough = quasi_newton(smooth, float32, None, rough=ROUGH)
    if rough is None:
        return None
    return Sketch(rough.u, smooth.offset + float32.margins(rough.u), SMOOTHING, 5)
