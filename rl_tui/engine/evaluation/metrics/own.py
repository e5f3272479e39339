"""Metrics that are not ours: admitting them, checking them, and telling them apart."""

import math
import re
from collections.abc import Iterable

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.quantities import METRICS
from rl_tui.engine.data.cache.digests import digest
from rl_tui.engine.evaluation.metrics import POOL_METRICS, Metric
from rl_tui.engine.evaluation.truth import Truth


def admit(given: object) -> str:
    """The name of a metric. A `Metric` object is registered under its name."""
    if isinstance(given, type) and issubclass(given, Metric):
        raise InputError(f"give an instance, {given.__name__}(), and not its class", "metrics")
    if not isinstance(given, Metric):
        return POOL_METRICS.find(str(given).strip()).name
    kind, name = type(given).__name__, getattr(given, "name", None)
    if not isinstance(name, str) or not re.fullmatch(r"[^\W\d][\w@.-]*", name):
        raise InputError(f"{kind} needs a `name` of one word, such as 'my_metric'", "metrics")
    if type(given) is type(POOL_METRICS.built_in.get(name)):
        return name
    if name in METRICS or name in POOL_METRICS.built_in:
        raise InputError(f"{kind} needs another name than {name!r}, which is rl-tui's", "metrics")
    POOL_METRICS[name] = given
    return name


def check_metrics(names: Iterable[str], truth: Truth, option: str) -> dict[str, str]:
    """Refuse a metric that cannot judge these labels, before any work.

    Returns a digest of each one that is not ours, since it may be defined anew under its name.
    """
    digests = {}
    for name in names:
        metric, rng = POOL_METRICS[name], np.random.default_rng(0)
        if reason := metric.why_not_for(truth):
            raise InputError(f"{name} does not suit these labels: {reason}", option)
        if name not in POOL_METRICS.built_in:
            digests[name] = digest([f"{_tried(metric, truth, x, rng):.8g}" for x in (0.3, 1, 3)])
    return digests


def _tried(metric: Metric, truth: Truth, spread: float, rng: np.random.Generator) -> float:
    constant = truth.constant_scores()
    scores = constant + spread * rng.standard_normal(constant.shape)
    try:
        value = float(metric.value(*truth.for_a_metric(scores, rng)))
    except Exception as error:  # whatever the user's code may raise
        raise InputError(f"{metric.name} fails on these labels: {error!r}", "metrics") from error
    if not math.isfinite(value):
        raise InputError(f"{metric.name} gives {value} on these labels", "metrics")
    return value
