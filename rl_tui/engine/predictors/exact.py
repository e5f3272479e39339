"""A model's own theory."""

import numpy as np

from rl_tui.engine.core.options import Source
from rl_tui.engine.core.results import Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case, is_model
from rl_tui.engine.labels import LABELS
from rl_tui.engine.predictors.stand_in import StandIn
from rl_tui.engine.theory import Mixture

# Dense covariances of more entries than this take too long for a live preview.
SLOW_ENTRIES = 50_000


class ExactTheory(StandIn):
    name = "exact"
    summary = "a model's own theory"

    def is_default(self, source: Source) -> bool:
        return is_model(source.data)

    def why_not_for(self, source: Source, at: Point) -> str | None:
        return None

    def why_not_on(self, case: Case, at: Point) -> str | None:
        if LABELS[case.source.labels].class_chances(case, at) is None:
            return f"the {self.name} theory does not cover {case.source.labels} labels"
        return self.why_no_clusters(case, at) or super().why_not_on(case, at)

    def why_no_clusters(self, case: Case, at: Point) -> str | None:
        return "the exact theory needs a Gaussian model" if case.has_rows else None

    def is_slow(self, case: Case) -> bool:
        covariances = np.empty(0) if case.has_rows else case.model.covariances
        return covariances.ndim == 3 and covariances.size > SLOW_ENTRIES and len(covariances) > 1

    def keeps_the_basis(self, case: Case) -> bool:
        return case.data.diagonals is not None

    def mixture(self, case: Case, at: Point) -> Mixture:
        model = case.model
        covariances = model.covariances if model.diagonals is None else model.diagonals
        return Mixture(
            model.weights, covariances, model.means, self.chances(case, at), model.scales
        )

    def chances(self, case: Case, at: Point) -> Array:
        plus = LABELS[case.source.labels].class_chances(case, at)
        assert plus is not None  # else the theory does not apply
        return plus
