"""What takes a probe's data again, beside its results: its suspect rows, and its model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.core.results import Point
from rl_tui.engine.data import Case
from rl_tui.engine.data.prepare.recipe import Recipe
from rl_tui.engine.data.readers.contents import Decoded
from rl_tui.engine.evaluation import split_of
from rl_tui.engine.evaluation.truth import ClassTruth
from rl_tui.engine.experiments.curve.fits import counts, fit_all, request_at
from rl_tui.engine.experiments.curve.fitted_lam import NO_FIT, fitted_lam
from rl_tui.engine.labels import LABELS, TrainingSet, draw
from rl_tui.engine.predictors.best_lam import BEST
from rl_tui.engine.probe import suspects
from rl_tui.engine.probe.answers import Answer, Caution
from rl_tui.engine.probe.model import FittedModel, are_alike

Row = dict[str, Any]
CHECKED_ROWS = 8
POOL_COPIES, TABLES = 5, 20  # of N × p and of N × K, that the search for suspects holds


@dataclass(frozen=True)
class Suspects:
    rows: list[Row]  # the likeliest first
    # The fewest and the most that are estimated to be wrong, or for a target that are far out.
    count: tuple[int, int] | None  # None where the features tell too little


@dataclass(frozen=True, eq=False)
class WholePool:
    """Of one of a probe's curves."""

    case: Case
    file: Decoded
    answer: Answer
    facts: Row

    def suspects(self) -> Suspects:
        labels, pool = LABELS[self.case.source.labels], self._everything
        split, truth = labels.split(self.case), labels.truth(self.case, {})
        K = pool.y.size // split.size
        held = 8 * split.size * (POOL_COPIES * self.case.dim + TABLES * K)
        require_memory(held, f"finding the suspects among {split.size:,} rows", "suspects")
        if not np.ptp(pool.X, axis=0).any():
            raise InputError("all these rows are the same, so none stands out", "suspects")
        # A row's copies would vouch for its label.
        units = split_of(self.case.pool.with_copies_grouped(), split.usable).units
        if isinstance(truth, ClassTruth):
            found = suspects.of_classes(pool.X, truth.codes, units)
            names, own = np.array(self.facts["predicted"]), np.array(self.case.pool.class_names)
            given = own[np.asarray(self.case.pool.labels)[split.usable]]
            suggested = np.take(names, found.suggested.astype(int))
            more = {}
        else:
            found = suspects.of_targets(pool.X, pool.y, units)
            given, suggested, more = pool.y, found.suggested, {"residual": pool.y - found.suggested}
        columns = {"label": given, "suggested": suggested, "score": found.scores.round(6), **more}
        rows = self.file.named_rows(split.usable, columns)
        is_blind = Caution.NO_BETTER_THAN_CONSTANT in self.answer.cautions
        order = np.argsort(-found.scores, kind="stable")
        return Suspects([rows[i] for i in order], None if is_blind else (found.fewest, found.most))

    def model(self) -> FittedModel:
        case, answer, at = self.case, self.answer, self._at
        is_settled = answer.whole_pool or at["lam"] != BEST
        if (lam := answer.lam if is_settled else fitted_lam(case, at)) is None:
            raise InputError(NO_FIT, "model")
        [fit] = fit_all(case, self._everything, [request_at(at | {"lam": lam})])
        if not counts(case, fit):
            raise InputError(f"the fit to the whole pool failed: {fit.note}", "model")
        spec = case.source.data_spec(case.dim)
        preparation = Recipe(spec, self.file.contents.outline).preparation(self.file)
        again = preparation.features(self.file.values[:CHECKED_ROWS])
        if not are_alike(again, np.asarray(case.pool.rows[:CHECKED_ROWS])):
            problem = f"{spec.features} depends on the pool's own rows, so it cannot be saved"
            raise InputError(problem, "model")
        about = {"loss": at["loss"], "lam": lam, "l1": at.get("l1", 0.0), "n": at["n"]}
        about |= {"metric": answer.metric, "value": answer.error if answer.whole_pool else None}
        classes = tuple(self.facts.get("predicted", ()))
        return FittedModel(preparation, fit.theta, np.asarray(fit.bias), classes, about)

    @property
    def _at(self) -> Point:
        N = LABELS[self.case.source.labels].split(self.case).size
        return self.answer.curve | {"n": N, "alpha": N / self.case.dim, "label_noise": 0.0}

    @property
    def _everything(self) -> TrainingSet:
        return draw(self.case, self._at["n"], 0, self._at)
