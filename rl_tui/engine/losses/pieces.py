"""Cut the line of margins into pieces on which a loss is nearly a polynomial."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.anatomy import beside
from rl_tui.engine.losses.averages import Pointwise, legendre

# No round number is an edge, so that a kink that was not declared falls inside a piece.
REACH = 1.0373 * 2.0 ** np.arange(60)
FIRST_EDGES = np.concatenate([-REACH, REACH]) + 0.0119
HALVINGS, MOST_PIECES = 26, 2000


@dataclass(frozen=True)
class Pieces:
    edges: Array  # ascending and finite; the kinks are among them
    narrowest: tuple[float, float]  # the width and the place of the finest cut that was needed
    unresolved: Array  # margins around which no piece is fine enough


def find_pieces(slope: Pointwise, curvature: Pointwise, kinks: Array) -> Pieces:
    """Halve each piece until a rule of four nodes integrates ℓ″ on it."""
    edges = np.union1d(FIRST_EDGES, kinks)
    low, high = edges[:-1], edges[1:]
    kept, narrowest = [kinks], (np.inf, 0.0)
    with np.errstate(all="ignore"):
        scale = abs(slope(np.zeros(1))[0])
        for _ in range(HALVINGS):
            resolved, curved = _judge(slope, curvature, low, high, scale)
            kept += [low[resolved & curved], high[resolved & curved]]
            low, high = low[~resolved], high[~resolved]
            if not 0 < low.size < MOST_PIECES:
                break
            middle = (low + high) / 2
            narrowest = min(narrowest, *zip((middle - low).tolist(), middle.tolist(), strict=True))
            low, high = np.append(low, middle), np.append(middle, high)
    return Pieces(np.unique(np.concatenate(kept)), narrowest, np.sort(low + high) / 2)


def _judge(
    slope: Pointwise, curvature: Pointwise, low: Array, high: Array, scale: float
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Whether each piece is fine enough, and whether the loss is more than a parabola on it."""
    width = high - low
    (few, few_weights), (many, many_weights) = legendre(4), legendre(11)
    rough, fine = (curvature(low[:, None] + width[:, None] * nodes) for nodes in (few, many))
    rise = width * (fine @ many_weights)
    first, last = slope(beside(low, 1)), slope(beside(high, -1))
    size, peak = np.maximum(np.abs(first), np.abs(last)), fine.max(axis=1)
    rounding = 1e-12 * (scale + size + peak * (1 + np.abs(low)))
    adds_up = np.abs(last - first - rise) <= 1e-6 * rise + rounding
    polynomial = np.abs(width * (rough @ few_weights) - rise) <= 1e-6 * rise
    # Far down a tail, a formula may be mostly rounding, which no halving would resolve.
    faint = (peak < 1e-8 * scale) & (width < np.abs(low) / 64)
    unreached = (size < 1e-40) | (np.minimum(np.abs(first), np.abs(last)) > 1e40)
    linear = np.maximum(rise, np.abs(last - first)) < 1e-15 * size
    ignored = unreached | (linear & np.isfinite(size))
    resolved = ignored | (adds_up & (polynomial | faint) & np.isfinite(size))
    return resolved, ~ignored & (np.ptp(fine, axis=1) > 0)
