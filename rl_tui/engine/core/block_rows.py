"""Rows of a large pool, read a block at a time, so that no task holds a copy of them all."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rl_tui.engine.core.linalg import LEAST_ROWS, SMALL_PRODUCT, row_blocks, summed_gram
from rl_tui.engine.core.types import Array

# A pool is large from this N (p + K) on, if it has this many rows a column.
LARGE_ENTRIES, TALL = 2e7, 4
BLOCK_ENTRIES = 1 << 19
LARGE_TABLE = 4e6  # scores


def is_large(N: int, p: int, K: int) -> bool:
    return N * (p + K) >= LARGE_ENTRIES and TALL * p <= N


def table_type(n: int, K: int) -> DTypeLike:
    """Of n × K scores. Single precision halves a large table, and is enough to rank classes."""
    return np.float32 if K > 2 and n * K >= LARGE_TABLE else np.float64


def block_size(width: int) -> int:
    return max(1, BLOCK_ENTRIES // width)


@dataclass(frozen=True, eq=False)
class BlockRows:
    """The matrix roots · (X[chosen] − origin). `chosen` ascends."""

    X: Array
    chosen: NDArray[np.intp]
    origin: Array | None = None
    roots: Array | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.chosen), self.X.shape[1]

    def __len__(self) -> int:
        return len(self.chosen)

    def __getitem__(self, rows: slice | NDArray) -> Array:
        block = self._stored(rows)
        block = block if self.origin is None else block - self.origin
        return block if self.roots is None else block * self.roots[rows][..., None]

    def blocks(self, outputs: int = 0) -> list[slice]:
        """For products with that many columns, or for a Gram matrix."""
        p = self.shape[1]
        in_place = SMALL_PRODUCT // (p * outputs) if outputs else 0
        size = in_place if in_place >= LEAST_ROWS else block_size(max(p, outputs))
        return row_blocks(len(self), min(size, block_size(p)))

    def only(self, rows: NDArray) -> "BlockRows":
        roots = None if self.roots is None else self.roots[rows]
        return replace(self, chosen=self.chosen[rows], roots=roots)

    def average(self, weights: Array | None) -> Array:
        c = np.ones(len(self)) if weights is None else weights
        return np.asarray(sum(c[block] @ self[block] for block in self.blocks(1)) / c.sum())

    def gram(self) -> Array:
        """Both triangles."""
        lower = summed_gram((self[block] for block in self.blocks()), self.X, lower=True)
        return np.asarray(lower + np.tril(lower, -1).T)

    def times(self, columns: Array, offset: Array | float = 0.0) -> Array:
        """self @ columns + roots · offset, for p × K columns."""
        n, K, columns = len(self), columns.shape[1], np.ascontiguousarray(columns)
        table = np.empty((n, K), table_type(n, K))
        offset = offset if self.origin is None else offset - self.origin @ columns
        for block in self.blocks(K):
            np.add(self._stored(block) @ columns, offset, out=table[block])
        if self.roots is not None:
            table *= self.roots[:, None]
        return table

    def pulls(self, table: Array) -> Array:
        """selfᵀ @ table."""
        total = np.zeros((table.shape[1], self.shape[1]))
        for block in self.blocks(table.shape[1]):
            total += table[block].T @ self[block]
        return total.T

    @cached_property
    def _plain(self) -> Array:
        """A mapped file is slower to slice."""
        return np.asarray(self.X)

    def _stored(self, rows: slice | NDArray) -> Array:
        is_all = len(self) == len(self.X)  # then a slice needs no copy
        return self._plain[rows if is_all else self.chosen[rows]]
