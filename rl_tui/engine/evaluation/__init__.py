"""How a fit is evaluated: which rows train and test it, how much each counts, and by what metric.

The fits and a pool's theory both go through one `Evaluation`.
"""

from rl_tui.engine.evaluation.evaluation import Evaluation
from rl_tui.engine.evaluation.metrics import POOL_METRICS, Metric, scale_of
from rl_tui.engine.evaluation.splits import Split, split_of
from rl_tui.engine.evaluation.truth import Truth
from rl_tui.engine.evaluation.weights import WEIGHTS, Weights

__all__ = [
    "POOL_METRICS",
    "WEIGHTS",
    "Evaluation",
    "Metric",
    "Split",
    "Truth",
    "Weights",
    "scale_of",
    "split_of",
]
