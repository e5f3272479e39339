"""The rough time of a probe's tasks, in the seconds of `fits.cost`, and their memory."""

from dataclasses import dataclass

import numpy as np

from rl_tui.engine.core.block_rows import table_type
from rl_tui.engine.core.options import Source
from rl_tui.engine.core.results import Point
from rl_tui.engine.data import Shape
from rl_tui.engine.experiments.curve import fits, fitted_lam, forecasting, measurement, trials
from rl_tui.engine.experiments.curve.held_out.pool import COSTED_CLASSES
from rl_tui.engine.experiments.curve.held_out.tester import COSTLY_SOFTMAX_SECONDS
from rl_tui.engine.experiments.curve.options import LOGISTIC
from rl_tui.engine.fits.linalg.float32 import OUTPUTS_EXPONENT
from rl_tui.engine.labels import LABELS, reads_in_blocks
from rl_tui.engine.predictors.best_lam import BEST

GLANCE = "glance"
USUAL_CLASSES = 10  # until the file has been read
# A point's theory, λ and tests: an overhead, and for each of the pool's N·p, N·p², N·p·K and N·K.
POOL_SECONDS = (0.15, 1e-8, 2e-11, 1.1e-9, 4e-7)
# Times that: for a theory that is iterated row by row, for the point at n = N, and for a glance.
ITERATED, WHOLE_POOL, A_GLANCE = 3.0, 3.0, 2.0
RIDGE_SHARE = 0.5  # of `fits.cost`, which counts the tests too
# In fits: the search for λ, and at n = N the folds and the forecast.
SEARCH, FOLDS_AND_FORECAST = 8, 14
# In blocks: a pass, for each of N·p, N·p·K and N·K; then for each of N·p², of p³ and of N·K.
PASS_SECONDS = (3e-10, 2.2e-11, 3e-9)
GRAM_SECONDS, EIGH_SECONDS, METRIC_SECONDS = 1.3e-11, 1.3e-10, 1.5e-8
PATH_PASSES, PATH_GRAMS, FIT_PASSES = 55, 5, 4
POOL_COPIES, TABLES = 2, 12  # of N × p and of N × K
BLOCK_TABLES, BYTES_A_ROW, GRAMS = 8, 500, 16


def seconds(source: Source, shape: Shape, task: str, at: Point) -> float:
    N, p, K = shape.rows or 0, shape.dim, _outputs(source, shape)
    overhead, an_entry, a_product, an_output, a_score = POOL_SECONDS
    of_pool = overhead + N * p * (an_entry + a_product * p + an_output * K) + N * K * a_score
    in_blocks = _all_in_blocks(source, shape)
    if task == GLANCE:
        return _Blocks(N, p, K).path if in_blocks else A_GLANCE * of_pool
    if task != "theory":
        n = trials.affordable_rows(source, shape, K)
        fits_too = 2 * _fit(source, K, {"n": n, "dim": p, "loss": task}) * (task == LOGISTIC)
        return fits_too + (overhead + of_pool * n / N if in_blocks else of_pool)
    if at["n"] > N > 0:
        return 0.0
    if in_blocks:
        return _Blocks(N, p, K).point(at, source.seeds) + of_pool * ("resolved" in source.theory)
    is_whole, fit = at["n"] == N, _fit(source, K, at)
    repetitions = measurement.LEAST_SAMPLES / at["n"]
    repetitions = min(repetitions, measurement.MOST_FOR_RARE_EVENTS)
    repetitions = 1 if is_whole else max(repetitions, measurement.FEWEST_REPETITIONS)
    if at["loss"] == "square" and not at.get("l1"):
        solves = ITERATED if K == 1 else 1
        return of_pool * (solves + WHOLE_POOL * is_whole) + RIDGE_SHARE * repetitions * fit
    if not fits.is_softmax(source, at):
        of_pool *= ITERATED * (1 + (at["lam"] == BEST))
    elif at["lam"] == BEST:
        is_costly = fit > COSTLY_SOFTMAX_SECONDS
        repetitions = (measurement.FEWEST_IF_COSTLY if is_costly else repetitions) + SEARCH
    return of_pool + (repetitions + FOLDS_AND_FORECAST * is_whole) * fit


@dataclass(frozen=True)
class _Blocks:
    """The seconds of each kind of work on a pool that is read in blocks."""

    N: int
    p: int
    K: int

    @property
    def one_pass(self) -> float:
        an_entry, a_product, a_score = PASS_SECONDS
        return self.N * (self.p * (an_entry + a_product * self.K) + a_score * self.K)

    @property
    def gram(self) -> float:
        return GRAM_SECONDS * self.N * self.p**2

    @property
    def path(self) -> float:
        """Its penalties, and the forecast from them."""
        return PATH_PASSES * self.one_pass + PATH_GRAMS * self.gram

    def search(self, n: float) -> float:
        tests = SEARCH * min(1, fitted_lam.LARGE_TEST_ROWS / self.N) * self.one_pass
        draws = 1 if n >= fitted_lam.SAMPLES else fitted_lam.FEWEST_DRAWS
        return draws * (n / self.N * self.gram + EIGH_SECONDS * self.p**3 + tests)

    def point(self, at: Point, seeds: int) -> float:
        share, metrics = at["n"] / self.N, METRIC_SECONDS * self.N * self.K
        fit = share * (self.gram + FIT_PASSES * self.one_pass)
        search = self.search(at["n"]) if at["lam"] == BEST else 0.0
        if share < 1:
            fewest = measurement.fewest_on_a_large_pool(seeds)
            return search + metrics + fewest * (fit + (1 - share) * (self.one_pass + metrics))
        curve = sum(self.search(each * self.N) for each in forecasting.SHARES)
        return search + 2 * (fit + metrics + self.gram) + (self.path + curve if search else 0.0)


def memory(source: Source, shape: Shape) -> int:
    """Of the point at n = N, beyond its theory."""
    held = 8 * (shape.rows or 0) * (POOL_COPIES * shape.dim + TABLES * _outputs(source, shape))
    return block_memory(source, shape) or held


def block_memory(source: Source, shape: Shape) -> int | None:
    """Of any task, if all its fits read the pool in blocks."""
    if not _all_in_blocks(source, shape):
        return None
    N, p, K = shape.rows or 0, shape.dim, _outputs(source, shape)
    table = N * K * np.dtype(table_type(N, K)).itemsize
    return BLOCK_TABLES * table + BYTES_A_ROW * N + 8 * GRAMS * p * p


def _all_in_blocks(source: Source, shape: Shape) -> bool:
    is_ridge = set(source.loss) == {"square"} and not any(source.l1) and 0 not in source.lam
    return is_ridge and source.solver == "auto" and reads_in_blocks(source, shape)


def _outputs(source: Source, shape: Shape) -> int:
    if LABELS[source.labels].output != "classes":
        return 1
    listed = len(source.classes.split(",")) if "," in source.classes else 0
    return listed or shape.classes or USUAL_CLASSES


def _fit(source: Source, K: int, at: Point) -> float:
    factor = (K / COSTED_CLASSES) ** OUTPUTS_EXPONENT if fits.is_softmax(source, at) else 1.0
    return factor * fits.cost(source, [at]).seconds
