"""A pool of samples in a basis where G⁻¹ and B are taken to be diagonal.

See docs/theory.md: The sample-resolved theory.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from rl_tui.engine.core.types import Array

# Rows are read and transformed this many at a time.
BLOCK = 2048
# A direction is a group of its own if it makes up this share of the rows that use it.
LONE_SHARE, MOST_LONE = 0.1, 96


@dataclass(frozen=True)
class Response:
    """U_i = x_iᵀGx_i/p and W_i = x_iᵀGBGx_i/p, with one row for each group of directions.

    `U_free` and `W_free` count only the share of G⁻¹ that comes from the data, not from λ.
    """

    U: Array
    W: Array
    U_free: Array
    W_free: Array


class Frame:
    """The nonzero rows x_i/√p times `transform`, in single precision.

    That precision is safe because the frame is always whitened: at first by the pool's spectrum,
    and after `align` by G itself.
    """

    def __init__(self, rows: Array, spectrum: Array, basis: Array, *, movable: bool) -> None:
        self.rows = rows
        self.whitening = basis[:, spectrum > 0] / np.sqrt(spectrum[spectrum > 0])
        self.coordinates = np.empty((len(rows), self.whitening.shape[1]), dtype=np.float32)
        self.squares = np.empty_like(self.coordinates) if movable else self.coordinates
        self.reset()

    def reset(self) -> None:
        """Move to the eigenbasis of XᵀX."""
        self.size = 0
        for first in range(0, len(self.rows), BLOCK):
            block = self.rows[first : first + BLOCK] @ self.whitening
            block = block[np.vecdot(block, block) > 1e-18] / np.sqrt(self.rows.shape[1])
            self.coordinates[self.size : self.size + len(block)] = block
            self.size += len(block)
        self.coordinates, self.squares = self.coordinates[: self.size], self.squares[: self.size]
        np.square(self.coordinates, out=self.squares)
        self._moved(self.whitening, np.ones(self.size))

    def respond(self, lam: float, w: Array, t: Array, with_lone: bool = False) -> Response:
        """O(Np), and exact if the frame is aligned with these weights.

        The directions form one group, less the lone ones if they are asked for.
        """
        scales = np.array([[w.max()], [t.max()]])
        data, B = (_float32(np.array([w, t]) / scales) @ self.squares) * scales
        G = 1 / (lam * self.metric + data)
        columns = np.array([G, G * B * G, G * (data * G), G * B * G * (data * G)])
        count = len(self.lone) if with_lone else 0
        lone = columns[:, self.lone[:count], None] * self.lone_squares[:count]
        columns[:, self.lone[:count]] = 0
        scales = columns.max(axis=1, keepdims=True) + 1e-200
        rest = (self.squares @ _float32(columns / scales).T).T * scales
        return Response(*np.concatenate([rest[:, None], lone], axis=1))

    def align(self, lam: float, w: Array, t: Array) -> None:
        """O(Np²). Move to the frame in which G⁻¹ is the identity and B is diagonal."""
        inverse = self._gram(w) + lam * (self.transform.T @ self.transform)
        B = self._gram(t)
        scale = 1 / np.sqrt(np.diag(inverse))
        inverse, B = (matrix * scale * scale[:, None] for matrix in (inverse, B))
        inverse[np.diag_indices_from(inverse)] += 1e-6  # the rounding of a single-precision sum
        rotation = scipy.linalg.eigh(B, inverse)[1]
        rotation = (scale[:, None] * rotation).astype(np.float32)
        for first in range(0, self.size, BLOCK):
            rows = slice(first, first + BLOCK)
            self.coordinates[rows] = self.coordinates[rows] @ rotation
            np.square(self.coordinates[rows], out=self.squares[rows])

        self._moved(self.transform @ rotation, w)

    def _moved(self, transform: Array, w: Array) -> None:
        """Find the lone directions: those, like a rarely lit pixel, that few rows use."""
        self.transform = transform
        self.metric = np.vecdot(transform.T, transform.T)  # the identity's diagonal in this frame
        weights = _float32(w / w.max())
        own, total = np.zeros((2, len(self.metric)))
        for first in range(0, self.size, BLOCK):
            block, weight = self.squares[first : first + BLOCK], weights[first : first + BLOCK]
            own += (weight / block.sum(axis=1)) @ np.square(block)
            total += weight @ block
        shares = own / total
        ranked = np.argsort(-shares)[:MOST_LONE]
        self.lone = ranked[shares[ranked] > LONE_SHARE]
        self.lone_squares = np.ascontiguousarray(self.squares[:, self.lone].T)

    def _gram(self, weights: Array) -> Array:
        roots = np.sqrt(_float32(weights / weights.max()))[:, None]
        total = np.zeros((len(self.metric),) * 2)
        for first in range(0, self.size, BLOCK):
            block = self.coordinates[first : first + BLOCK] * roots[first : first + BLOCK]
            total += block.T @ block
        return total * weights.max()


def _float32(shares: Array) -> Array:
    """Numbers up to 1 in single precision, kept clear of the slow subnormal range."""
    return np.maximum(shares, 1e-24).astype(np.float32)
