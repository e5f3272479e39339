"""Margins: a learning curve's fits and theories, compared by whole distributions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import option
from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.data import is_model
from rl_tui.engine.experiments.base import Cost, Layout
from rl_tui.engine.experiments.curve.experiment import Curve
from rl_tui.engine.experiments.curve.fits import where_fitted
from rl_tui.engine.experiments.curve.options import CurveCase, CurveOptions, case_at
from rl_tui.engine.experiments.curve.reporting import CurveReporting
from rl_tui.engine.experiments.margins import fits
from rl_tui.engine.experiments.margins.theory import with_margins
from rl_tui.engine.experiments.options import Alphas, Repetitions
from rl_tui.engine.labels import LABELS
from rl_tui.engine.predictors import predictor_for

# These come from all of a point's repetitions together, and the summary works them out.
DENSITY, DISTANCE, LIMIT = POOLED = ("density", "ks_distance", "ks_limit")
OF_A_CURVE = ("train_loss", "train_error", "test_error", "fitted_bias", "best_lam")
TEST_SECONDS = 2e-8  # for each entry of a test row


class MarginOptions(CurveOptions):
    alpha: Alphas = option(2, "LIST of α = n/p, the samples for each dimension.", "α")
    seeds: Repetitions = option(20, "Repetitions of each point.", "repetitions", section="Run")


class MarginReporting(CurveReporting):
    def has_row(self, metric: str, at: Point) -> bool:
        return metric not in POOLED and super().has_row(metric, at)


class Margins(Curve):
    name = "margins"
    about = "Histograms of training and test margins against the theory's density."
    Options = MarginOptions
    ignores = frozenset(
        {"probe", "forecast", "try_instead", "judged_by", "metrics", "target_sem", "max_seeds"}
    )
    columns = (*Curve.columns, "side", "margin", "width")
    takes_test_file = False
    reporting = MarginReporting()

    def check(self, source: CurveOptions) -> None:
        if LABELS[source.labels].output != "sign":
            raise InputError(f"a margin needs labels ±1, and not {source.labels} labels", "labels")
        super().check(source)

    def layout(self, source: CurveOptions) -> Layout:
        """The axis is that of the other metrics. The density has a panel for each point."""
        return replace(super().layout(source), metric=DENSITY, beside=())

    def metrics(self, case: CurveCase) -> tuple[str, ...]:
        return (*POOLED, fits.ATOM, *(x for x in super().metrics(case) if x in OF_A_CURVE))

    def line_points(self, case: CurveCase, theory: str) -> list[Point]:
        return []

    def predict(self, case: CurveCase, theory: str, points: Sequence[Point]) -> Iterable[Outcome]:
        curve = list(super().predict(case, theory, points))
        return with_margins(predictor_for(theory, case.source), case, points, curve)

    def simulate(
        self, case: CurveCase, points: Sequence[Point], repetition: int
    ) -> Iterable[Outcome]:
        case = case_at(case, points[0])
        return where_fitted(points, lambda rest: fits.simulate(case, rest, repetition))

    def cost(self, source: CurveOptions, points: Sequence[Point]) -> Cost:
        usual, p = super().cost(source, points), points[0]["dim"]
        testing = TEST_SECONDS * fits.TEST_ROWS * p * (1 if is_model(source.data) else 0.2)
        return Cost(usual.seconds + testing, usual.memory + 8 * 3 * fits.AT_ONCE * p)
