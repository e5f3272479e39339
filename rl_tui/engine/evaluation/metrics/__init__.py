"""Metrics of a fit's scores on a pool. A new one is a file here and a line in the registry."""

from collections.abc import Mapping
from typing import Any

from rl_tui.engine.core.registry import Registry, by_name
from rl_tui.engine.evaluation.metrics.auc import Auc
from rl_tui.engine.evaluation.metrics.balanced_error import BalancedError
from rl_tui.engine.evaluation.metrics.base import Metric
from rl_tui.engine.evaluation.metrics.mean_loss import TestError, TestMse
from rl_tui.engine.evaluation.metrics.r2 import R2
from rl_tui.engine.evaluation.metrics.top5_error import Top5Error
from rl_tui.engine.evaluation.scale import Scale

_ALL = by_name(TestError(), TestMse(), BalancedError(), Auc(), Top5Error(), R2())
POOL_METRICS = Registry[Metric]("metric", "metrics", Metric, _ALL, group="rl_tui.metrics")

__all__ = ["POOL_METRICS", "Metric", "scale_of"]


def scale_of(metric: str, facts: Mapping[str, Any]) -> Scale | None:
    """For a run's metric, given its source's facts. None unless it is a metric of test rows."""
    return _ALL[metric].scale if metric in _ALL else Scale.stored(facts, metric)
