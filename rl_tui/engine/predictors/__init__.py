"""The theories of learning curves. A new one is a file here and a line in the registry."""

from typing import Any

from rl_tui.engine.core.registry import Registry, by_name
from rl_tui.engine.predictors.base import Finding, Predictor
from rl_tui.engine.predictors.exact import ExactTheory
from rl_tui.engine.predictors.gaussian import MatchingGaussian
from rl_tui.engine.predictors.iid import Iid
from rl_tui.engine.predictors.mixture import ClassMixture
from rl_tui.engine.predictors.resolved import Resolved, ResolvedDiagonal

_ALL = by_name(
    ExactTheory(), Iid(), MatchingGaussian(), ClassMixture(), Resolved(), ResolvedDiagonal()
)
PREDICTORS = Registry[Predictor]("theory", "theory", Predictor, _ALL)
AUTO = "auto"

__all__ = ["AUTO", "PREDICTORS", "Finding", "Predictor", "chosen_predictors"]


def chosen_predictors(source: Any) -> list[Predictor]:
    default = next(each for each in PREDICTORS.values() if each.is_default(source))
    return list(
        dict.fromkeys(default if name == AUTO else PREDICTORS[name] for name in source.theory)
    )
