"""Gaussian models. A new synthetic one is a file here and a line in the registry."""

from dataclasses import replace

from pydantic import ValidationError

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.registry import Registry, by_name
from rl_tui.engine.data.models.base import SyntheticModel
from rl_tui.engine.data.models.clusters import Clusters
from rl_tui.engine.data.models.gaussian_clusters import GaussianClusters, Sample
from rl_tui.engine.data.models.power_law import PowerLaw
from rl_tui.engine.data.models.random_labels_paper import Blocks, Isotropic, MatchedBlocks, TwoMeans
from rl_tui.engine.data.models.student import Student
from rl_tui.engine.data.models.two_clouds import TwoClouds
from rl_tui.engine.data.spec import DataSpec

_ALL = by_name(
    Isotropic(),
    TwoMeans(),
    Blocks(),
    MatchedBlocks(),
    TwoClouds(),
    Clusters(),
    PowerLaw(),
    Student(),
)
MODELS = Registry[SyntheticModel]("model", "data", SyntheticModel, _ALL)

__all__ = [
    "MODELS",
    "GaussianClusters",
    "Sample",
    "SyntheticModel",
    "check_synthetic",
    "with_defaults",
]


def with_defaults(spec: DataSpec) -> DataSpec:
    """For the model's own options that the spec leaves out."""
    missing = [item for item in MODELS[spec.data].Options() if not hasattr(spec, item[0])]
    return replace(spec, declared=(*spec.declared, *missing))


def check_synthetic(spec: DataSpec) -> None:
    model, spec = MODELS[spec.data], with_defaults(spec)
    if spec.dim < model.least_dim:
        raise InputError(f"{spec.data} needs at least {model.least_dim}, not {spec.dim}.", "dim")
    try:
        model.Options(**{name: getattr(spec, name) for name in model.Options.model_fields})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(first["msg"].removeprefix("Value error, "), str(first["loc"][0])) from None
