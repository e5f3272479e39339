"""A search for the classifier with the fewest training errors. What it finds is an upper bound.

Several chains descend a sigmoid loss on the sphere while the sigmoid's width shrinks. Its centre
lies below the margin 0, so that the samples which are kept are pushed clear of the boundary, and
those far beyond it are given up. That roughly halves the errors of a centred sigmoid at α = 3.
"""

from dataclasses import dataclass

import numpy as np

from rl_tui.engine.core.rank import rounding
from rl_tui.engine.core.types import Array

STEPS = 1000
_OFFSETS = (0.9, 2.0)  # the range of the chains' centres below 0, in widths
_FIRST_WIDTHS = (0.15, 1.0)  # in standard deviations of a random θ's margins
_LAST_WIDTH = 0.003
_RATE, _MOMENTUM = 4.0, 0.8
_BALANCING_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class Classifier:
    theta: Array
    errors: int  # the samples with y θ·x ≤ 0, counted on the data as given

    @staticmethod
    def counted(X: Array, y: Array, theta: Array) -> "Classifier":
        return Classifier(theta, int(np.count_nonzero(~(y * (X @ theta) > 0))))


def chains_for(n: int, p: int) -> int:
    """Small problems are rougher, and extra chains cost them little."""
    return min(64, max(8, 400_000 // (n * p)))


def isotropic(X: Array, y: Array) -> tuple[Array, Array]:
    """The rows y·x, of one length and nearly white, and the map from their θ back to the data's.

    Neither a change of basis nor the length of a row changes a sign, so the search is free of the
    data's conditioning. Rows of zeros, on which every θ errs, are left out.
    """
    rows = (y[:, None] * X)[X.any(axis=1)]
    back = np.eye(X.shape[1])
    if not len(rows):
        return rows, back
    for _ in range(_BALANCING_ROUNDS):
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        _, singular, right = np.linalg.svd(np.linalg.qr(rows, mode="r"), full_matrices=False)
        kept = singular > singular[0] * rounding(*rows.shape)
        whiten = right[kept].T / singular[kept]
        rows, back = rows @ whiten, back @ whiten
    return rows * (np.sqrt(rows.shape[1]) / np.linalg.norm(rows, axis=1, keepdims=True)), back


def search_min_error(X: Array, y: Array, rng: np.random.Generator) -> Classifier:
    rows, back = isotropic(X, y)
    if not len(rows):
        return Classifier.counted(X, y, np.zeros(X.shape[1]))
    candidates = _anneal(rows.astype(np.float32), rng) @ back.T
    return min((Classifier.counted(X, y, theta) for theta in candidates), key=lambda c: c.errors)


def _anneal(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The best θ that each chain passed through."""
    n, p = rows.shape
    chains = chains_for(n, p)
    offsets = np.linspace(*_OFFSETS, chains, dtype=np.float32)[:, None]
    first = rng.permutation(np.geomspace(*_FIRST_WIDTHS, chains))
    widths = np.geomspace(first, _LAST_WIDTH, STEPS).astype(np.float32)[:, :, None]
    theta = rng.standard_normal((chains, p), np.float32)
    velocity, best, fewest = np.zeros_like(theta), theta.copy(), np.full(chains, n + 1)
    columns = np.ascontiguousarray(rows.T)
    for width in widths:
        theta /= np.linalg.norm(theta, axis=1, keepdims=True)
        margins = theta @ columns
        errors = np.count_nonzero(margins <= 0, axis=1)
        better = errors < fewest
        best[better], fewest[better] = theta[better], errors[better]
        if not fewest.all():
            break
        pull = (1 - np.tanh((margins / width + offsets) / 2) ** 2) @ rows
        pull -= theta * (pull * theta).sum(axis=1, keepdims=True)
        velocity = _MOMENTUM * velocity + (_RATE / n) * width * pull
        theta += velocity
    return best
