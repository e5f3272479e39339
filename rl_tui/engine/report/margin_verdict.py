"""A verdict for each histogram and theory, with the likely cause where they part."""

from collections.abc import Callable, Iterator, Sequence

from rl_tui.engine.config.config import Config
from rl_tui.engine.core.reasons import IMBALANCES, WEAKNESSES
from rl_tui.engine.core.results import CONTROL
from rl_tui.engine.experiments.margins.experiment import DISTANCE
from rl_tui.engine.experiments.margins.fits import TEST
from rl_tui.engine.experiments.options import SourceOptions
from rl_tui.engine.predictors import Finding
from rl_tui.engine.report.diagnosis import MOST_LEFT, controls_to_try, imbalance
from rl_tui.engine.report.margins import PooledMargins, Row
from rl_tui.engine.report.verdict import AGREES, DEVIATES

NOTABLE_SHARE = 0.25  # of a distance


def judge_margins(
    config: Config, margins: Sequence[PooledMargins], facts_at: Callable[[Row], Row]
) -> list[Row]:
    verdicts = []
    for each in margins:
        found = {name: distance.verdict() for name, distance in each.distances.items()}
        for name, verdict in found.items():
            if verdict["verdict"] == DEVIATES:
                facts, source = facts_at(each.at), _source_of(config, each)
                findings = list(_findings(config, each, name, facts))
                untried = controls_to_try(config.experiment, source, findings, facts)
                verdict |= _explained(findings, verdict, found, untried)
            twin = {key: x for key, x in each.scalars[0].items() if key == CONTROL}  # or the pool
            place = each.at | twin | {"side": each.side, "theory_kind": name}
            verdicts.append(place | {"metric": DISTANCE, "axis": "margin"} | verdict)
    return verdicts


def _findings(config: Config, margins: PooledMargins, theory: str, facts: Row) -> Iterator[Finding]:
    """Those of a learning curve, for the error on the same samples."""
    source = _source_of(config, margins)
    on_test = margins.side == TEST and margins.scalar("test_error", theory)
    row = on_test or margins.scalar("train_error", theory)
    reasons = margins.reasons[theory]
    if not reasons.isdisjoint(IMBALANCES) or _bias_sways(margins, theory):
        yield imbalance(source)
    yield from config.experiment.judging.findings(source, row, facts)
    yield from (Finding(cause) for reason, cause in WEAKNESSES.items() if reason in reasons)


def _bias_sways(margins: PooledMargins, theory: str) -> bool:
    """A shift of deviation s moves a law whose density peaks at d by about (sd)²."""
    sway, law = margins.scalar("fitted_bias", theory).get("std"), margins.theories[theory]
    if not (sway and len(law.shares)):
        return False
    moved = (sway * float(law.shares.max()) / law.width) ** 2
    return bool(moved > NOTABLE_SHARE * margins.distances[theory].value)


def _source_of(config: Config, margins: PooledMargins) -> SourceOptions:
    return next(each for each in config.sources if each.name == margins.at["source"])


def _explained(findings: list[Finding], own: Row, by_theory: dict[str, Row], untried: str) -> Row:
    near = MOST_LEFT * own["distance"]
    better = (k for k, x in by_theory.items() if x["verdict"] == AGREES and x["distance"] <= near)
    advice = [each.advice for each in findings if each.theory not in by_theory]
    if explained_by := next(better, None):
        advice = [f"the {explained_by} theory explains the gap"]
    return {
        "cause": "; ".join(each.cause for each in findings) or None,
        "advice": "; ".join(dict.fromkeys(filter(None, (*advice, untried)))) or None,
        "explained_by": explained_by,
    }
