"""The margins of a draw's fits: on their own samples, and on samples that they have not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rl_tui.engine.core.linalg import row_blocks
from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case, Sample
from rl_tui.engine.experiments.curve.fits import fit_all, outcomes_of, request_at
from rl_tui.engine.experiments.margins.histogram import Histogram, special_margins
from rl_tui.engine.fits import Fit
from rl_tui.engine.labels import LABELS, TrainingSet, draw
from rl_tui.engine.losses import LOSSES

TRAINING, TEST = SIDES = ("training", "test")
ATOM = "atom"
TEST_ROWS, AT_ONCE = 4_000, 500
UNBOUNDED = "θ diverges at λ = 0, and the margins with it; give a λ above 0"
NO_TEST = "the draw leaves no rows to test on"
_TESTING = 2  # the stream of randomness after the two that a draw spawns


def simulate(case: Case, points: Sequence[Point], repetition: int) -> Iterator[Outcome]:
    """The draws and the fits are those of a learning curve."""
    first = points[0]
    training = draw(case, first["n"], repetition, first)
    fits = fit_all(case, training, [request_at(at) for at in points])
    rng = case.rng(first["n"], repetition, _TESTING)
    tested = [_margins(X, y, fits) for X, y in _unseen(case, first, training, rng)]
    trained = _margins(training.X, training.y, fits)
    for i, outcome in enumerate(outcomes_of(case, points, training, fits)):
        if not outcome.values:
            yield outcome
        elif fits[i].diverges:
            yield outcome.noted(UNBOUNDED)
        else:
            special = special_margins(LOSSES[points[i]["loss"]])
            found = {TRAINING: Histogram.of_samples(trained[i], special)}
            if tested:
                found[TEST] = Histogram.of_samples(np.concatenate([each[i] for each in tested]))
            yield with_histograms(outcome, found).noted("" if tested else NO_TEST)


def with_histograms(outcome: Outcome, found: dict[str, Histogram]) -> Outcome:
    stored = {side: histogram.stored() for side, histogram in found.items()}
    whole = replace(outcome, details={**outcome.details, "margins": stored})
    return whole.extended("", **{ATOM: sum(found[TRAINING].atoms.values())})


def _margins(X: Array, y: Array, fits: list[Fit]) -> list[Array]:
    """Fit by fit, so that no fit's rounding depends on which others share its draw."""
    return [y * fit.decision_function(X) for fit in fits]


def _unseen(
    case: Case, at: Point, training: TrainingSet, rng: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    """A model's fresh samples, or a pool's other rows, with labels as noisy as the training's."""
    labels = LABELS[case.source.labels]
    if case.has_rows:
        pool, rows = case.pool, rng.permutation(labels.unseen_rows(case, training))[:TEST_ROWS]
        classes = np.zeros(pool.size, int) if pool.labels is None else pool.labels
        parts = (np.sort(rows[block]) for block in row_blocks(len(rows), AT_ONCE))
        samples = (Sample(np.asarray(pool.rows[part]), classes[part]) for part in parts)
    else:
        samples = (case.model.draw(rng, AT_ONCE) for _ in range(TEST_ROWS // AT_ONCE))
    return ((sample.X, labels.label(case, sample, at, rng)) for sample in samples)
