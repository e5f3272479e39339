"""The standard error that any metric has because the rows that it is tested on are a sample."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation.evaluation import Evaluation
from rl_tui.engine.evaluation.truth import Rows

# As many resamples as hold this many scores, within bounds; fewer for a metric that is not judged.
SCORES, FEWEST, MOST = 2e7, 60, 200
OTHER_SCORES, OTHER_FEWEST = 2e6, 20


def replicates(
    evaluation: Evaluation, scores: Array, places: Rows, levels: Array | None
) -> dict[str, list[float]]:
    """Each metric on resamples of whole groups. Any scores of these places get the same ones."""
    units = np.unique(evaluation.tested_on.units[places], return_inverse=True)[1]
    count, rng, noise = int(units.max()) + 1, np.random.default_rng(0), np.random.default_rng(1)
    truth, others = evaluation.tested_truth[places], max(OTHER_SCORES / scores.size, OTHER_FEWEST)
    metrics = evaluation.metrics
    if scores.size >= SCORES:  # a rate has the binomial's standard error, which will do for these
        metrics = (metrics[0], *(each for each in metrics[1:] if not each.is_rate))
    by_row = {each.name: each.by_row(scores, truth) for each in metrics}
    samples: dict[str, list[float]] = {name: [] for name in by_row}
    for k in range(int(np.clip(SCORES / scores.size, FEWEST, MOST))):
        times = np.bincount(rng.integers(0, count, count), minlength=count)
        chosen = np.repeat(np.arange(len(places)), times[units])
        due = metrics if k < others else metrics[:1]
        found = {
            x.name: float(own[chosen].mean()) for x in due if (own := by_row[x.name]) is not None
        }
        if rest := tuple(each for each in due if each.name not in found):
            its_levels = None if levels is None else levels[chosen]
            of_rest = replace(evaluation, metrics=rest)
            found |= of_rest.of_scores(scores[chosen], places[chosen], noise, its_levels)
        for name, value in found.items():
            samples[name].append(value)
    return samples


def spread_of(samples: Sequence[float | None] | Array) -> float:
    """0 if fewer than two are defined."""
    known = np.ma.masked_invalid(np.array(samples, float))
    return float(known.std()) if known.count() > 1 else 0.0


def paired_sem(first: Sequence[float | None], second: Sequence[float | None]) -> float:
    """Of the difference between two metrics, from their replicates."""
    count = min(len(first), len(second))
    return spread_of(np.array(first[:count], float) - np.array(second[:count], float))
