"""The Gaussian averages of the softmax loss, and the unknowns that they depend on.

Adding a constant to all K predictions changes nothing, so vectors have D = K − 1 entries.

See docs/theory.md: Many classes.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.classes.largest import error_chances
from rl_tui.engine.theory.numerics.mixing import Change

MOST_CLASSES = 20
BLOCK_ENTRIES = 300_000
NEWTON_STEPS, HALVINGS = 60, 30


@cache
def contrasts(K: int) -> Array:
    """K×D: orthonormal columns, each of which sums to 0."""
    return np.asarray(scipy.linalg.helmert(K).T)


@dataclass(frozen=True)
class Fields:
    """m, √V and √q for each of n predictions. As one array x, they are the unknowns."""

    m: Array
    root_V: Array
    root_q: Array

    @classmethod
    def of(cls, x: Array) -> "Fields":
        D = x.shape[2]
        return cls(x[:, 0], x[:, 1 : D + 1], x[:, D + 1 :])

    @classmethod
    def isotropic(cls, V: Array, q: Array, D: int) -> "Fields":
        root_V, root_q = (np.sqrt(each)[:, None, None] * np.eye(D) for each in (V, q))
        return cls(np.zeros((len(V), D)), root_V, root_q)

    @property
    def x(self) -> Array:
        return np.concatenate([self.m[:, None], self.root_V, self.root_q], axis=1)

    @property
    def V(self) -> Array:
        return self.root_V @ self.root_V

    @property
    def q(self) -> Array:
        return self.root_q @ self.root_q

    def change(self, m: Array, V: Array, q: Array) -> Change:
        """From these fields to those. A matrix's unit is the size of its typical entry."""
        new, D = Fields(m, _root(V), _root(q)), m.shape[1]
        of_V, of_q = (np.linalg.norm(each, axis=(1, 2)) / D for each in (self.root_V, self.root_q))
        of_m = np.abs(self.m - self.m.mean(axis=0)).mean()
        of_q = of_q + 0.01 * (of_m + of_q.mean())
        units = np.column_stack([np.sqrt(D) * of_q + 0.3 * of_m, of_V, of_q]) + 1e-100
        return Change(new.x - self.x, np.repeat(units, [1, D, D], axis=1)[:, :, None])

    def test_errors(self, labels: NDArray[np.int64], points: int) -> Array:
        E = contrasts(self.m.shape[1] + 1)
        return error_chances(self.m @ E.T, E @ self.q @ E.T, labels, points)


@dataclass(frozen=True)
class Means:
    """Over ω: f, ffᵀ and −∂f/∂ω, and the loss and the error after training."""

    f: Array
    e: Array
    a: Array
    loss: Array
    error: Array


class Softmax:
    """Averages over the points ξ (n×M×D). Each prox starts from that of the call before."""

    def __init__(self, labels: NDArray[np.int64], xi: Array) -> None:
        self.labels, self.xi = labels, xi
        self._prox = np.zeros(xi.shape)

    def means(self, fields: Fields) -> Means:
        n, M, D = self.xi.shape
        step = max(1, BLOCK_ENTRIES // (M * D * D))
        parts = [self._block(fields, slice(first, first + step)) for first in range(0, n, step)]
        return Means(*map(np.concatenate, zip(*parts, strict=True)))

    def _block(self, fields: Fields, rows: slice) -> tuple[Array, ...]:
        """With prox = ω + √V u, minimise ‖u‖²/2 + ℓ(prox)."""
        xi, S = self.xi[rows], fields.root_V[rows]
        (n, M, D), E = xi.shape, contrasts(xi.shape[2] + 1)
        omega = fields.m[rows, None] + xi @ fields.root_q[rows]
        inverse = np.linalg.inv(S + 1e-50 * np.eye(D))
        C, labels = np.repeat(E @ S, M, axis=0), np.repeat(self.labels[rows], M)
        scores = (omega @ E.T).reshape(n * M, -1)
        warm = ((self._prox[rows] - omega) @ inverse).reshape(n * M, D)
        u = _minimise(scores, C, labels, warm)
        self._prox[rows] = omega + u.reshape(n, M, D) @ S
        scores = scores + np.vecdot(C, u[:, None])
        loss, p = _cross_entropy(scores, labels)
        f = ((np.eye(D + 1)[labels] - p) @ E).reshape(n, M, D)
        bend = _bend(C, p)
        held = np.linalg.solve(np.eye(D) + bend, bend).reshape(n, M, D, D).mean(axis=1)
        own = np.take_along_axis(scores, labels[:, None], axis=1)
        wrong = np.sum(scores >= own, axis=1) > 1
        a = inverse @ held @ inverse
        means = (each.reshape(n, M).mean(axis=1) for each in (loss, wrong))
        return f.mean(axis=1), f.mT @ f / M, (a + a.mT) / 2, *means


def _minimise(scores: Array, C: Array, labels: NDArray[np.int64], warm: Array) -> Array:
    """Newton's method with backtracking, on the points that are not yet settled."""

    def objective(points: NDArray[np.intp], u: Array) -> tuple[Array, Array]:
        loss, p = _cross_entropy(scores[points] + np.vecdot(C[points], u[:, None]), labels[points])
        return loss + np.vecdot(u, u) / 2, p

    live, D = np.arange(len(warm)), warm.shape[1]
    u = np.where((objective(live, warm)[0] < objective(live, 0 * warm)[0])[:, None], warm, 0.0)
    value, p = objective(live, u)
    for _ in range(NEWTON_STEPS):
        here = C[live]
        gradient = u[live] + ((p - np.eye(D + 1)[labels[live]])[:, None] @ here)[:, 0]
        step = -np.linalg.solve(np.eye(D) + _bend(here, p), gradient[:, :, None])[:, :, 0]
        # The loss is all but quadratic over a move this short, so the step ends the search.
        going = np.abs(np.vecdot(here, step[:, None])).max(axis=1) > 0.02
        u[live[~going]] += step[~going]
        live, step, value = live[going], step[going], value[going]
        if not live.size:
            break
        new, p = objective(live, u[live] + step)
        for _ in range(HALVINGS):
            if not (worse := np.flatnonzero(new > value)).size:
                break
            step[worse] /= 2
            new[worse], p[worse] = objective(live[worse], u[live[worse]] + step[worse])
        u[live], value = u[live] + step, new
    return u


def _cross_entropy(scores: Array, labels: NDArray[np.int64]) -> tuple[Array, Array]:
    scores = scores - scores.max(axis=1, keepdims=True)
    p = np.exp(scores)
    total = p.sum(axis=1)
    return np.log(total) - scores[np.arange(len(labels)), labels], p / total[:, None]


def _bend(C: Array, p: Array) -> Array:
    """Cᵀ(diag p − ppᵀ)C."""
    centred = C - p[:, None] @ C
    return (centred * p[:, :, None]).mT @ centred


def _root(matrices: Array) -> Array:
    values, axes = np.linalg.eigh((matrices + matrices.mT) / 2)
    floor = 1e-10 * np.abs(values[:, -1:])
    return (axes * np.sqrt(np.maximum(values, floor))[:, None]) @ axes.mT
