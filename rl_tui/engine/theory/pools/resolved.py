"""The sample-resolved training loss and error of random labels, for rows given as arrays.

See docs/theory.md: The sample-resolved theory.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.rank import without_nulls
from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.mixtures.curve import checked_request
from rl_tui.engine.theory.pools.outputs import SignOutput
from rl_tui.engine.theory.pools.scalar import predict_signs
from rl_tui.engine.theory.pools.white_rows import WhiteRows
from rl_tui.engine.theory.prediction import Prediction


def solve_resolved(
    rows: Array,
    spectrum: Array,
    basis: Array,
    loss: str,
    lam: float,
    alphas: Sequence[float],
    *,
    full: bool,
) -> Iterator[Prediction]:
    """Yield the training loss and error at each α, for n = αp of these N rows.

    `basis` holds the eigenvectors of XᵀX/N as columns, and `spectrum` their eigenvalues.
    """
    chosen, alpha = checked_request(loss, lam, alphas)
    if rows.ndim != 2 or basis.shape != (rows.shape[1], len(spectrum)):
        raise InputError("the rows, spectrum and basis must be N×p, p and p×p.", "data")
    (N, p), spectrum = rows.shape, without_nulls(np.asarray(spectrum, dtype=float), *rows.shape)
    if not spectrum.any():
        return iter([Prediction.failed("the data have no variance")] * len(alpha))
    white, signs = WhiteRows.of(rows, spectrum, basis), SignOutput(chosen, np.full(N, 0.5))

    def point(n: float) -> Prediction:
        if round(n) > N:
            return Prediction.failed(f"the pool has rows only for α up to {N / p:.4g}")
        return predict_signs(white, signs, lam, n, full).only("train_loss", "train_error")

    return map(point, alpha * p)
