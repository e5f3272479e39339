"""All that a plug-in needs. docs/extending.md is the guide.

These names, and those of `rl_tui` itself, keep working in later releases. All else is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rl_tui.engine.core.errors import InputError
    from rl_tui.engine.core.options import (
        Effect,
        NumberList,
        OptionModel,
        Positive,
        Share,
        Text,
        choice_of,
        listed,
        number,
        option,
    )
    from rl_tui.engine.core.quantities import Quantity
    from rl_tui.engine.core.results import Heatmap, Outcome, Point, Trace
    from rl_tui.engine.data.case import Case
    from rl_tui.engine.data.features.base import FeatureMap, Inputs, Transform, flat
    from rl_tui.engine.data.models.base import SyntheticModel, one_cluster
    from rl_tui.engine.data.pool import Pool
    from rl_tui.engine.evaluation.metrics.base import Metric
    from rl_tui.engine.experiments.base import Cost, Experiment, Layout
    from rl_tui.engine.experiments.options import SourceOptions
    from rl_tui.engine.fits.base import Solver
    from rl_tui.engine.fits.certificate import certify
    from rl_tui.engine.fits.reference import with_multipliers
    from rl_tui.engine.labels import draw
    from rl_tui.engine.labels.base import Labels
    from rl_tui.engine.losses.base import Loss
    from rl_tui.engine.predictors.base import Predictor
    from rl_tui.engine.predictors.stand_in import StandIn
    from rl_tui.engine.theory.mixtures.mixture import Mixture

__all__ = [
    "Case",
    "Cost",
    "Effect",
    "Experiment",
    "FeatureMap",
    "Heatmap",
    "InputError",
    "Inputs",
    "Labels",
    "Layout",
    "Loss",
    "Metric",
    "Mixture",
    "NumberList",
    "OptionModel",
    "Outcome",
    "Point",
    "Pool",
    "Positive",
    "Predictor",
    "Quantity",
    "Share",
    "Solver",
    "SourceOptions",
    "StandIn",
    "SyntheticModel",
    "Text",
    "Trace",
    "Transform",
    "certify",
    "choice_of",
    "draw",
    "flat",
    "listed",
    "number",
    "one_cluster",
    "option",
    "with_multipliers",
]

# Each is loaded on first use, since a registry may be asking for the very plug-in that wants it.
_HOMES = {
    "core.errors": ("InputError",),
    "core.options": (
        "Effect",
        "NumberList",
        "OptionModel",
        "Positive",
        "Share",
        "Text",
        "choice_of",
        "listed",
        "number",
        "option",
    ),
    "core.quantities": ("Quantity",),
    "core.results": ("Heatmap", "Outcome", "Point", "Trace"),
    "data.case": ("Case",),
    "data.features.base": ("FeatureMap", "Inputs", "Transform", "flat"),
    "data.models.base": ("SyntheticModel", "one_cluster"),
    "data.pool": ("Pool",),
    "evaluation.metrics.base": ("Metric",),
    "experiments.base": ("Cost", "Experiment", "Layout"),
    "experiments.options": ("SourceOptions",),
    "fits.base": ("Solver",),
    "fits.certificate": ("certify",),
    "fits.reference": ("with_multipliers",),
    "labels": ("draw",),
    "labels.base": ("Labels",),
    "losses.base": ("Loss",),
    "predictors.base": ("Predictor",),
    "predictors.stand_in": ("StandIn",),
    "theory.mixtures.mixture": ("Mixture",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"rl_tui.engine.{home}"), name)
    raise AttributeError(f"module 'rl_tui.plugins' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
