"""Why a curve deviates from its theory, what would test that, and what the run's own tests show."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from rl_tui.engine.core.reasons import IMBALANCES, WEAKNESSES
from rl_tui.engine.core.results import CONTROL
from rl_tui.engine.data.controls.twins import GAUSSIAN
from rl_tui.engine.experiments.base import Experiment
from rl_tui.engine.experiments.controls import why_no_twin
from rl_tui.engine.experiments.options import SourceOptions
from rl_tui.engine.predictors import AUTO, Finding, chosen_predictors
from rl_tui.engine.predictors.evidence import USE_AUTO
from rl_tui.engine.predictors.resolved import Resolved, ResolvedDiagonal

# A gap of up to this many times |theory|/min(n, p) may be finite size.
FINITE_SIZE_REACH = 2.0
# Another theory explains a gap if it agrees, and leaves no more than this share of it.
MOST_LEFT = 0.5

Row = dict[str, Any]


@dataclass(frozen=True)
class Neighbour:
    """The same point under another theory or control."""

    row: Row
    agrees: bool  # along its whole curve


@dataclass(frozen=True)
class Deviation:
    """The worst point of a curve that deviates."""

    experiment: Experiment
    source: SourceOptions
    row: Row
    facts: Row
    reasons: set[str]  # of its theory and its fits
    neighbour: Callable[[str, str], Neighbour | None]  # with this value on that axis

    def explained(self) -> dict[str, str | None]:
        """Its causes, each only with its evidence, and advice that suits its source."""
        findings, source = list(self._findings()), self.source
        shown, explained_by = self._under_other_theories(findings)
        advice = [*shown, *self._controls(findings)]
        for each in findings:
            theory = self._theory_of(each)
            if each.advice and not (theory and (explained_by or theory in self.facts["theories"])):
                advice.append(each.advice)
        if not advice and "dim" in source.model_fields_set and len(source.dim) == 1:
            advice = ["give --dim a list, and see whether the gap falls as 1/p"]
        return {
            "cause": "; ".join(each.cause for each in findings) or None,
            "advice": "; ".join(dict.fromkeys(advice)) or None,
            "explained_by": explained_by,
        }

    def _findings(self) -> Iterator[Finding]:
        row, source = self.row, self.source
        if row["status"] != "uncertified" and not self.reasons.isdisjoint(IMBALANCES):
            yield imbalance(source)
        yield from self.experiment.judging.findings(source, row, self.facts)
        size = min(row["n"] or row["dim"], row["dim"])
        if weaknesses := [cause for reason, cause in WEAKNESSES.items() if reason in self.reasons]:
            advice = "the estimate follows the fits" if row.get("basis") else "go by the fits"
            yield Finding(weaknesses[0], advice)
        elif abs(_gap(row)) < FINITE_SIZE_REACH / size * abs(row["theory"]):
            yield Finding(f"finite size (the gap is of order 1/{size})", control=GAUSSIAN)

    def _theory_of(self, finding: Finding) -> str:
        if finding.advice != USE_AUTO:
            return finding.theory
        return chosen_predictors(self.source.model_copy(update={"theory": (AUTO,)}))[0].name

    def _under_other_theories(self, findings: list[Finding]) -> tuple[list[str], str | None]:
        """What those of the run that allow for more make of the gap, and which one explains it."""
        resolved = Resolved if Resolved.name in self.facts["theories"] else ResolvedDiagonal
        said = []
        for theory in dict.fromkeys([*map(self._theory_of, findings), resolved.name]):
            if other := self.neighbour("theory_kind", theory):
                if other.agrees and abs(_gap(other.row)) <= MOST_LEFT * abs(_gap(self.row)):
                    return [f"the {theory} theory explains the gap"], theory
                said.append(f"under the {theory} theory the gap there is {_gap(other.row):+.2g}")
        return said, None

    def _controls(self, findings: list[Finding]) -> Iterator[str]:
        """What the twins that test these causes show, or else how to add them."""
        chosen = self.experiment.controls(self.source)
        for control in dict.fromkeys(each.control for each in findings if each.control in chosen):
            if twin := self.neighbour(CONTROL, control):
                noise = f" ± {twin.row['sem']:.1g}" if twin.row["sem"] else ""
                yield f"on the {control} twin the gap there is {_gap(twin.row):+.2g}{noise}"
        if advice := controls_to_try(self.experiment, self.source, findings, self.facts):
            yield advice


def imbalance(source: SourceOptions) -> Finding:
    cause = "a learned bias follows each sample's own class imbalance"
    is_fixed_too = any(each != "learned" for each in source.bias)
    return Finding(cause, "" if is_fixed_too else "fix the bias")


def controls_to_try(
    experiment: Experiment, source: SourceOptions, findings: list[Finding], facts: Row
) -> str:
    """Advice to add those that would test these causes, are not on, and would not be refused."""
    if not experiment.applies(CONTROL, source):
        return ""
    chosen, grouped = experiment.controls(source), facts.get("grouped", False)
    wanted = dict.fromkeys(each.control for each in findings if each.control)
    lacking = [x for x in wanted if x not in chosen and not why_no_twin(source, x, grouped)]
    return f"try --control {','.join((*chosen, *lacking))} to test that" if lacking else ""


def _gap(row: Row) -> float:
    return float(row["mean"] - row["theory"])
