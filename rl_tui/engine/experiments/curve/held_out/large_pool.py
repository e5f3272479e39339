"""The same fits and tests on a large pool, with no copy of its rows."""

import math
from collections.abc import Sequence

from rl_tui.engine.core.block_rows import BlockRows
from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation.truth import Rows
from rl_tui.engine.experiments.curve.held_out.pool import PoolTester
from rl_tui.engine.experiments.curve.held_out.tester import Path
from rl_tui.engine.fits import Fit
from rl_tui.engine.fits.smooth.ridge_path import RidgePath


class LargePoolTester(PoolTester):
    is_large = True

    def path(self, repetition: int) -> Path:
        if not self._is_ridge:
            return super().path(repetition)
        training, shift = self._training(repetition), self._request.fixed_bias
        drawn, unseen, outputs = training.rows, self._unseen(training), training.y.shape[1:]
        Y = training.y.reshape(self.at["n"], -1) - shift
        ridge = RidgePath(training.samples, Y, self._request.learns_bias, training.weights)

        def cost(lam: float) -> float:
            [weights], [bias] = ridge.fits([lam])
            scores = self._rows(unseen).times(weights, bias + shift).reshape(len(unseen), *outputs)
            return self._cost(self._judged(drawn, self._sampled[unseen], scores))

        def costs(lams: Sequence[float]) -> list[float]:
            return [cost(lam) for lam in lams]

        return costs

    def _scores(self, fit: Fit, unseen: Rows) -> Array:
        weights = fit.theta.reshape(self.case.dim, -1) / math.sqrt(self.case.dim)
        outputs = fit.theta.shape[1:]
        return self._rows(unseen).times(weights, fit.bias).reshape(len(unseen), *outputs)

    def _rows(self, unseen: Rows) -> BlockRows:
        tested_on = self.evaluation.tested_on
        return BlockRows(tested_on.X, tested_on.usable[self._sampled[unseen]])
