"""A source in words, as a caption would put it: "MNIST, erf features, random labels"."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import DATASETS, MODELS, feature_map, short_name
from rl_tui.engine.experiments.base import Experiment
from rl_tui.engine.experiments.options import SourceOptions
from rl_tui.engine.labels import LABELS


def words_of(
    experiment: Experiment, source: SourceOptions, facts: Mapping[str, Any] | None = None
) -> tuple[str, str, str]:
    """Its data, features and labels; each empty where it goes without saying."""
    known: Any = DATASETS.get(source.data) or MODELS.get(source.data)
    features, labels = "" if source.features == "none" else f"{source.features} features", ""
    with suppress(InputError):  # a stored run's plug-in may be absent
        features = feature_map(source.features).in_words(source.features)
    own = source.data in MODELS and MODELS[source.data].own_labels == source.labels
    if "labels" not in experiment.ignores and not own:
        labels = LABELS[source.labels].in_words(source, facts or {})
    return (known and known.title) or short_name(source.data), features, labels


def stem_of(data: str, features: str) -> str:
    """What a made-up name starts with."""
    return short_name(data) if features == "none" else f"{short_name(data)} + {features}"
