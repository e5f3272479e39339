"""The matrix of signed, scaled samples, used without ever being stored."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rl_tui.engine.core.linalg import row_blocks
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.dense import row_products, weighted_sum


class Rows(Protocol):
    """What the solvers ask of a matrix. An array will do; `rows[:]` is always one."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def __matmul__(self, u: Array, /) -> Array: ...
    def __rmatmul__(self, a: Array, /) -> Array: ...
    def __getitem__(self, samples: slice | NDArray[np.bool_], /) -> Array: ...


@dataclass(frozen=True, eq=False)
class SignedRows:
    """The rows y_i x_i/norm; or, given their `mean`, the centred rows and a column for the bias."""

    X: Array
    y: Array
    norm: float
    mean: Array | None = None

    __array_ufunc__ = None  # makes numpy leave `a @ rows` to us

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.X), self.X.shape[1] + (0 if self.mean is None else 1)

    def __matmul__(self, u: Array) -> Array:
        product = row_products(self.X, u[: self.X.shape[1]].T).T
        if self.mean is not None:
            product += self.norm * self.bias(u)
        np.multiply(product.T, self.y / self.norm, out=product.T)
        return product

    def __rmatmul__(self, a: Array) -> Array:
        force = weighted_sum(self.X, a * self.y) / self.norm
        if self.mean is None:
            return force
        total = (a @ self.y)[..., None]
        return np.hstack([force - total * self.mean, total / np.sqrt(len(self.y))])

    def __getitem__(self, samples: slice | NDArray[np.bool_]) -> Array:
        X, y = self.X[samples], self.y[samples, None]
        if self.mean is None:
            # A mask has made a copy already, and fresh memory costs more than the product.
            return np.multiply(X, y / self.norm, out=None if isinstance(samples, slice) else X)
        rows = np.empty((len(X), self.shape[1]))
        np.subtract(X, self.norm * self.mean, out=rows[:, :-1])
        rows[:, -1] = self.norm / np.sqrt(len(self.X))
        rows *= y / self.norm
        return rows

    def as_float32(self) -> NDArray[np.float32]:
        """A copy in single precision."""
        if self.mean is not None or not 1e-15 < self.norm < 1e15:
            return dense_copy(self, self.shape[1], np.float32, "C")
        copy = self.X.astype(np.float32, order="C")
        copy *= (self.y / self.norm).astype(np.float32)[:, None]
        return copy

    def bias(self, u: Array) -> Array:
        """The bias that u = (θ, last coordinate) stands for; it takes the mean back in."""
        assert self.mean is not None
        return u[-1] / np.sqrt(len(self.X)) - self.mean @ u[:-1]


def dense_copy(rows: Rows, width: int, dtype: DTypeLike, order: Literal["C", "F"]) -> NDArray[Any]:
    """A copy of the first `width` columns, made a few rows at a time."""
    copy = np.empty((rows.shape[0], width), dtype, order)
    for block in row_blocks(len(copy), max(8, 16_000 // width)):  # small enough to stay in cache
        copy[block] = rows[block][:, :width]
    return copy
