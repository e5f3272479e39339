"""The standard error that any metric has because the rows that it is tested on are a sample."""

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation.evaluation import Evaluation
from rl_tui.engine.evaluation.truth import Rows

# As many resamples as hold this many scores, within bounds.
SCORES, FEWEST, MOST = 2e7, 30, 200


def bootstrap_sems(
    evaluation: Evaluation, scores: Array, places: Rows, levels: Array | None
) -> dict[str, float]:
    """From one fit's scores at these places, scaled to all the rows. Groups are resampled whole."""
    tested_on, rng = evaluation.tested_on, np.random.default_rng(0)
    units = np.unique(tested_on.units[places], return_inverse=True)[1]
    count, samples = int(units.max()) + 1, []
    for _ in range(int(np.clip(SCORES / scores.size, FEWEST, MOST))):
        times = np.bincount(rng.integers(0, count, count), minlength=count)
        chosen = np.repeat(np.arange(len(places)), times[units])
        its_levels = None if levels is None else levels[chosen]
        samples.append(evaluation.of_scores(scores[chosen], places[chosen], rng, its_levels))
    shrink = np.sqrt(len(places) / tested_on.size)
    columns = {name: np.ma.masked_invalid([each[name] for each in samples]) for name in samples[0]}
    return {name: float(x.std()) * shrink for name, x in columns.items() if x.count() > 1}
