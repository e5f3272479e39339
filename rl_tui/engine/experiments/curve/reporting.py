"""What is said of a learning curve's data, and marked on its plots."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any, cast

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import Source, named_by
from rl_tui.engine.core.results import Point
from rl_tui.engine.data import Case
from rl_tui.engine.data.cache.digests import digest, digest_numbers
from rl_tui.engine.evaluation import POOL_METRICS
from rl_tui.engine.evaluation.metrics.own import check_metrics
from rl_tui.engine.evaluation.truth import ClassTruth
from rl_tui.engine.experiments.curve.options import CurveOptions, layout_of
from rl_tui.engine.experiments.curve.repeats import repeat_facts
from rl_tui.engine.experiments.curve.theory import weakness_notices
from rl_tui.engine.experiments.policies import Reporting
from rl_tui.engine.labels import LABELS
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.predictors import chosen_predictors
from rl_tui.engine.predictors.best_lam import BEST


class CurveReporting(Reporting):
    def facts(self, case: Case) -> dict[str, Any]:
        facts = LABELS[case.source.labels].facts(case) | repeat_facts(case) | _evaluated(case)
        if case.has_rows and case.pool.groups is not None:
            facts["grouped"] = True
        # A swept model has no one scale.
        return facts | {"trace": None} if "delta" in case.source.model_axes() else facts

    def notices(self, case: Case, points: Sequence[Point]) -> Iterable[str]:
        reasons = (
            predictor.why_too_large(case, {"loss": loss})
            for predictor in chosen_predictors(case.source)
            for loss in case.source.loss
        )
        simulated = case.simulated and (case.source.probe or case.source.lam != (BEST,))
        rest = ". It is simulated all the same" if simulated else ""
        found = [reason + rest for reason in reasons if reason]
        found += LABELS[case.source.labels].notices(case)
        if not case.simulated:  # else the fits stand beside it
            found += weakness_notices(case, points)
        return [f"{case.source.name}: {notice}." for notice in found]

    def continued(self, metrics: Sequence[str], stored: Sequence[str]) -> tuple[str, ...]:
        """A run goes on without the metrics that its stored fits lack."""
        newer = {"risk", *POOL_METRICS.built_in}
        return tuple(each for each in metrics if each not in newer or each in stored)

    def has_row(self, metric: str, at: Point) -> bool:
        return at["lam"] == BEST if metric == "best_lam" else super().has_row(metric, at)

    def thresholds(self, source: Source, curve: Point) -> Iterable[float]:
        marked = layout_of(cast(CurveOptions, source)).x == "alpha" and not curve.get("l1")
        return exact_fit_limits(source, [curve["loss"]]) if marked else ()

    def holds_for_all_data(self, source: Source, theory: str) -> bool:
        return theory == "iid"


def exact_fit_limits(source: Source, losses: Iterable[str]) -> list[float]:
    """The α up to which each loss fits random labels exactly. A stored run's loss may be absent."""
    known = LOSSES.usable() if LABELS[source.labels].are_coin_flips({}) else {}
    return [limit for name in losses if name in known and (limit := known[name].threshold)]


def _evaluated(case: Case) -> dict[str, Any]:
    """Refuses what these labels cannot be evaluated by."""
    source, labels = case.source, LABELS[case.source.labels]
    for noisy in labels.axes(source).get("label_noise", ()) if case.has_rows else ():
        labels.weights(case, {"label_noise": noisy})
    if (evaluation := labels.evaluation(case, labels.first_point(source))) is None:
        if case.has_rows and named_by(source, "metrics", "judged_by"):
            raise InputError(f"{labels.name} labels do not say what each row's label is", "metrics")
        return {}
    facts: dict[str, Any] = {}
    for option in ("judged_by", "metrics"):
        if own := check_metrics(named_by(source, option), evaluation.tested_truth, option):
            facts.setdefault("own_metrics", {}).update(own)
            facts.setdefault("scales", {}).update({x: asdict(POOL_METRICS[x].scale) for x in own})
    if isinstance(evaluation.truth, ClassTruth):
        facts["class_shares"] = evaluation.truth.shares
    if source.probe and labels.come_with_the_data:  # by which a ranking pairs two curves
        facts["same_rows"] = digest(
            case.pool.labelling, digest_numbers(evaluation.split.usable[None])
        )
        facts["same_draws"] = digest(case.drawn_by, source.seed)
    if case.pool.test:
        facts["tested"] = evaluation.tested_on.size
    return facts
