"""The standard error that any metric has because the rows that it is tested on are a sample."""

from collections.abc import Sequence

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation.evaluation import Evaluation
from rl_tui.engine.evaluation.truth import Rows

# As many resamples as hold this many scores, within bounds.
SCORES, FEWEST, MOST = 2e7, 30, 200


def replicates(
    evaluation: Evaluation, scores: Array, places: Rows, levels: Array | None, fewest: int = FEWEST
) -> dict[str, list[float]]:
    """Each metric on resamples of whole groups. Any scores of these places get the same ones."""
    units = np.unique(evaluation.tested_on.units[places], return_inverse=True)[1]
    count, samples, rng = int(units.max()) + 1, [], np.random.default_rng(0)
    for _ in range(int(np.clip(SCORES / scores.size, fewest, MOST))):
        times = np.bincount(rng.integers(0, count, count), minlength=count)
        chosen = np.repeat(np.arange(len(places)), times[units])
        its_levels = None if levels is None else levels[chosen]
        samples.append(evaluation.of_scores(scores[chosen], places[chosen], rng, its_levels))
    return {name: [each[name] for each in samples] for name in samples[0]}


def spread_of(samples: Sequence[float | None] | Array) -> float:
    """0 if fewer than two are defined."""
    known = np.ma.masked_invalid(np.array(samples, float))
    return float(known.std()) if known.count() > 1 else 0.0


def paired_sem(first: Sequence[float | None], second: Sequence[float | None]) -> float:
    """Of the difference between two metrics, from their replicates."""
    count = min(len(first), len(second))
    return spread_of(np.array(first[:count], float) - np.array(second[:count], float))
