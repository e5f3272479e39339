"""How far finite size may put a learning curve from its theory, and why else it deviates."""

import math
from collections.abc import Iterator
from dataclasses import replace

from rl_tui.engine.core.options import Source
from rl_tui.engine.core.quantities import unit_of
from rl_tui.engine.experiments.curve.theory import with_a_number
from rl_tui.engine.experiments.policies import RARE_EVENTS, Judging
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.predictors import predictor_for
from rl_tui.engine.predictors.base import Finding, Row


class CurveJudging(Judging):
    def allowance(self, source: Source, row: Row, facts: Row) -> float:
        """In the unit of the labels, where they have one."""
        unit = unit_of(row["metric"], facts)
        scaled = {**row, "theory": row["theory"] / unit, "mean": row["mean"] / unit}
        usual = super().allowance(source, scaled, facts) + _of_a_training_loss(scaled)
        return unit * (usual + predictor_for(row["theory_kind"], source).allowance(scaled, facts))

    def findings(self, source: Source, row: Row, facts: Row) -> Iterator[Finding]:
        if row["status"] == "uncertified":
            cause = f"the {source.solver} solver stopped short of the optimum"
            yield Finding(cause, "use --solver auto")
            return
        at = with_a_number(row)
        for found in predictor_for(row["theory_kind"], source).findings(source, at, facts):
            if found.theory and not predictor_for(found.theory, source).why_not_for(source, at):
                found = replace(found, advice=f"try --theory {found.theory}")
            yield found


def _of_a_training_loss(row: Row) -> float:
    if row["metric"] != "train_loss":
        return 0.0
    if row["mean"] >= row["theory"]:  # rare events that go unseen can only lower a loss
        return -RARE_EVENTS / min(row["n"], row["dim"])
    loss = LOSSES.usable().get(row["loss"])
    # Where the loss is linear, a learned bias gains the draw's whole class imbalance.
    linear = row["bias"] == "learned" and loss and not loss.smooth
    return 1 / math.sqrt(row["n"]) if linear else 0.0
