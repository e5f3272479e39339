"""Rademacher complexity: the least training error on random labels, between two bounds."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from rl_tui.engine.core.options import number, option
from rl_tui.engine.core.rank import FAR_SCALES
from rl_tui.engine.core.results import Kind, Outcome, Point, Result
from rl_tui.engine.core.types import Array
from rl_tui.engine.experiments.base import Case, Cost, Experiment, Layout, scale_doubt
from rl_tui.engine.experiments.options import Alphas, Dims, SourceOptions
from rl_tui.engine.fits import fit
from rl_tui.engine.fits.samplers.min_error import STEPS, Classifier, chains_for, search_min_error
from rl_tui.engine.fits.samplers.min_error_exact import exact_min_error
from rl_tui.engine.labels import draw
from rl_tui.engine.theory.rademacher import CAPACITY, min_error_bound, one_step_bound

BOUNDS = (
    "theory is a lower bound on the least error as p → ∞, and simulation an upper bound; "
    "on the Rademacher complexity 1 − 2 × error, each is the opposite bound"
)
CONJECTURE = "that the theory holds beyond one Gaussian is a conjecture"
SYMMETRIC = "replica-symmetric"
MOST_RESIDUAL = 1e-4  # the bound itself is then right to its square
_SEARCH = 2  # the stream of randomness after the two that a draw spawns


class RademacherOptions(SourceOptions):
    dim: Dims = option(200, "LIST of p, for synthetic data and random features.", "dimension p")
    alpha: Alphas = option("1:6:11", "LIST of α = n/p, the samples for each dimension.", "α")
    exact_up_to: Annotated[int, number(0, 200, whole=True)] = option(
        30,
        "Check the search by an exact mixed-integer solve where n is at most this.",
        in_name=False,
    )


RademacherCase = Case[RademacherOptions]


class Rademacher(Experiment[RademacherOptions]):
    name = "rademacher"
    about = "The least training error on random labels: a replica lower bound against a search."
    Options = RademacherOptions
    ignores = frozenset(
        {"labels", "classes", "label_noise", "loss", "lam", "bias", "theory", "solver", "against"}
    )
    judged = False  # two bounds need not meet

    def axes(self, source: RademacherOptions) -> dict[str, Sequence[Any]]:
        return {"alpha": source.alpha}

    def layout(self, source: RademacherOptions) -> Layout:
        return Layout(
            x="alpha",
            metric="min_error",
            log_x=max(source.alpha) / min(source.alpha) > 50,
            beside=("exact_error", "hinge_error"),
            theory_label="lower bound",
            simulation_label="best found, an upper bound",
        )

    def kinks(self, source: RademacherOptions) -> Iterable[float]:
        return (CAPACITY,)

    def metrics(self, case: RademacherCase) -> tuple[str, ...]:
        small = any(
            point.get("n", np.inf) <= case.source.exact_up_to for point in self.points(case)
        )
        metrics = ("min_error", "rademacher", "hinge_error")
        return (*metrics, "exact_error") if small else metrics

    def theories(self, case: RademacherCase) -> tuple[str, ...]:
        return (SYMMETRIC, "1rsb")

    def continued_theories(self, case: RademacherCase, stored: Sequence[str]) -> tuple[str, ...]:
        """A run of version 0.1 keeps its one row for each point."""
        return tuple(stored) or self.theories(case)

    def predict(
        self, case: RademacherCase, theory: str, points: Sequence[Point]
    ) -> Iterable[Outcome]:
        data = case.data
        if data.loses_directions(0.0):
            return [Outcome(status="no-theory", note=FAR_SCALES)] * len(points)
        gaussian = not case.has_rows and len(case.model.weights) == 1
        note = BOUNDS if gaussian else f"{BOUNDS}; {CONJECTURE}"
        crowding = case.dim / data.rank  # α counts as n/rank
        return [_bound(theory, point["alpha"] * crowding, note) for point in points]

    def revision(self, kind: Kind, at: Point) -> int:
        return 2 if kind in ("theory", "line") else 1

    def doubt(self, source: RademacherOptions, outdated: Result) -> str | None:
        return scale_doubt(source)

    def why_skipped(self, case: RademacherCase, point: Point) -> str | None:
        return FAR_SCALES if case.data.loses_directions(0.0) else super().why_skipped(case, point)

    def simulate(
        self, case: RademacherCase, points: Sequence[Point], repetition: int
    ) -> Iterable[Outcome]:
        coin_flips = replace(case, source=case.source.model_copy(update={"labels": "random"}))
        for point in points:
            drawn = draw(coin_flips, point["n"], repetition)
            rng = case.rng(point["n"], repetition, _SEARCH)
            yield _least_error(drawn.X, drawn.y, rng, point["n"] <= case.source.exact_up_to)

    def cost(self, source: RademacherOptions, points: Sequence[Point]) -> Cost:
        n, p = points[0]["n"], points[0]["dim"]
        search = STEPS * (1e-4 + 1.2e-10 * chains_for(n, p) * n * (p + 30))
        exact = 0.3 * 1.25 ** (n - 30) if n <= source.exact_up_to else 0.0
        seconds = search + 1e-9 * n * p * min(n, p) + min(exact, 300)
        return Cost(seconds, 8 * (6 * n * p + 5 * p * p))


def _bound(theory: str, alpha: float, note: str) -> Outcome:
    if theory == SYMMETRIC:
        return Outcome(_with_complexity(min_error_bound(alpha)), note=note)
    bound, residual = one_step_bound(alpha)
    if not residual <= MOST_RESIDUAL:
        return Outcome(status="no-theory", note="the maximum of the 1RSB bound was not found")
    return Outcome(_with_complexity(bound), note=note, details={"residual": residual})


def _least_error(X: Array, y: Array, rng: np.random.Generator, exactly: bool) -> Outcome:
    n = len(y)
    hinge = fit(X, y, "hinge", 0.0)
    # Any θ bounds the least error from above, so here even an uncertified one may serve.
    best = Classifier.counted(X, y, hinge.theta)
    if best.errors:
        best = min(search_min_error(X, y, rng), best, key=lambda found: found.errors)
    found = _with_complexity(best.errors / n)
    if hinge.converged:
        found["hinge_error"] = hinge.train_error
    if not exactly:
        return Outcome(found)
    exact = exact_min_error(X, y, best)
    if not exact.proven:
        return Outcome(found, note="the exact solve gave up, so exact_error leaves this draw out")
    missed = "the exact solve beat the search" if exact.best.errors < best.errors else ""
    return Outcome(found | {"exact_error": exact.best.errors / n}, note=missed)


def _with_complexity(error: float) -> dict[str, float]:
    return {"min_error": error, "rademacher": 1 - 2 * error}
