"""Metrics of a fit's scores on a pool. A new one is a file here and a line in the registry."""

from rl_tui.engine.core.registry import Registry, by_name
from rl_tui.engine.evaluation.metrics.base import Metric
from rl_tui.engine.evaluation.metrics.mean_loss import TestError, TestMse

_ALL = by_name(TestError(), TestMse())
POOL_METRICS = Registry[Metric]("metric", "metrics", Metric, _ALL, group="rl_tui.metrics")

__all__ = ["POOL_METRICS", "Metric"]
