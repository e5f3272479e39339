"""The theories of learning curves. A new one is a file here and a line in the registry."""

from rl_tui.engine.core.options import Source
from rl_tui.engine.core.registry import Registry, by_name
from rl_tui.engine.labels import LABELS
from rl_tui.engine.predictors.base import Finding, Predictor
from rl_tui.engine.predictors.exact import ExactTheory
from rl_tui.engine.predictors.gaussian import MatchingGaussian
from rl_tui.engine.predictors.iid import Iid
from rl_tui.engine.predictors.many_classes import ExactClasses, NoDiagonalClasses, ResolvedClasses
from rl_tui.engine.predictors.mixture import ClassMixture
from rl_tui.engine.predictors.resolved import (
    DiagonalNumbers,
    Resolved,
    ResolvedDiagonal,
    ResolvedNumbers,
)
from rl_tui.engine.predictors.teacher import ExactTeacher, GaussianTeacher

_ALL = by_name(
    ExactTheory(), Iid(), MatchingGaussian(), ClassMixture(), Resolved(), ResolvedDiagonal()
)
PREDICTORS = Registry[Predictor]("theory", "theory", Predictor, _ALL)
AUTO = "auto"
# For labels that need other equations, a theory is a class of its own under the same name.
SIBLINGS = (
    ExactTeacher(),
    GaussianTeacher(),
    ExactClasses(),
    ResolvedClasses(),
    NoDiagonalClasses(),
    ResolvedNumbers(),
    DiagonalNumbers(),
)

__all__ = ["AUTO", "PREDICTORS", "Finding", "Predictor", "chosen_predictors", "predictor_for"]


def predictor_for(name: str, source: Source) -> Predictor:
    """With no sibling for these labels, the theory itself says why it does not cover them."""
    labels = LABELS[source.labels]
    siblings = (each for each in SIBLINGS if each.name == name and each.is_for(labels))
    return next(siblings, PREDICTORS[name])


def chosen_predictors(source: Source, auto: str | None = None) -> list[Predictor]:
    """`auto` replaces the usual meaning of that word."""
    auto = auto or next(name for name, each in PREDICTORS.items() if each.is_default(source))
    names = dict.fromkeys(auto if name == AUTO else name for name in source.theory)
    return [predictor_for(name, source) for name in names]
