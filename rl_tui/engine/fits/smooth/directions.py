"""The columns W of the square loss's hat matrices: held whole, or made from blocks of rows."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.block_rows import BlockRows, block_size
from rl_tui.engine.core.linalg import row_blocks, tall_times
from rl_tui.engine.core.types import Array

Rows = NDArray[np.intp]


class Directions(ABC):
    stacks: list[Rows]  # the groups' rows, as `stacked` gives them

    @abstractmethod
    def __getitem__(self, rows: Rows) -> Array: ...

    @abstractmethod
    def times(self, columns: Array) -> Array: ...

    @abstractmethod
    def pulls(self, table: Array) -> Array:
        """Wᵀ table."""

    @abstractmethod
    def leverages(self, gains: Array) -> Array:
        """The diagonal of W diag(gains) Wᵀ."""

    def expect(self, gains: Sequence[Array]) -> None:  # noqa: B027
        """These leverages may be asked for."""


class HeldDirections(Directions):
    def __init__(self, W: Array, bias: Array | None, units: Rows) -> None:
        self._W = W if bias is None else np.column_stack([W, bias])
        self.stacks = stacked(units)

    def __getitem__(self, rows: Rows) -> Array:
        return self._W[rows]

    def times(self, columns: Array) -> Array:
        return tall_times(self._W, columns)

    def pulls(self, table: Array) -> Array:
        return self._W.T @ table

    def leverages(self, gains: Array) -> Array:
        return self._squares @ gains

    @cached_property
    def _squares(self) -> Array:
        return np.square(self._W)


class BlockDirections(Directions):
    """W = Z T, with the bias's column after it if there is one."""

    def __init__(self, Z: BlockRows, T: Array, bias: Array | None, units: Rows) -> None:
        self._Z, self._T = Z, T
        self._bias = np.empty((len(Z), 0)) if bias is None else bias[:, None]
        self.stacks = stacked(units, block_size(Z.shape[1]))
        self._leverages: dict[bytes, Array] = {}

    def __getitem__(self, rows: Rows | slice) -> Array:
        Z = self._Z[rows]
        W = (Z.reshape(-1, len(self._T)) @ self._T).reshape(*Z.shape[:-1], -1)
        return np.concatenate([W, self._bias[rows]], axis=-1)

    def times(self, columns: Array) -> Array:
        own, of_bias = np.split(columns, [self._T.shape[1]])
        # The bias's column is the rows' roots over their norm.
        root = 1.0 if self._Z.roots is None else self._Z.roots[0]
        return self._Z.times(self._T @ own, self._bias[0] / root @ of_bias)

    def pulls(self, table: Array) -> Array:
        of_bias = np.einsum("ib,ik->bk", self._bias, table)
        return np.vstack([self._T.T @ self._Z.pulls(table), of_bias])

    def leverages(self, gains: Array) -> Array:
        if gains.tobytes() not in self._leverages:
            self._find_leverages([gains])
        return self._leverages[gains.tobytes()]

    def expect(self, gains: Sequence[Array]) -> None:
        if any(members.shape[1] == 1 for members in self.stacks):
            self._find_leverages(gains)

    def _find_leverages(self, gains: Sequence[Array]) -> None:
        """One pass finds them all, since most of its time goes on W."""
        stack, found = np.array(gains), np.empty((len(gains), len(self._Z)))
        for block in self._Z.blocks():
            found[:, block] = stack @ np.square(self[block]).T
        self._leverages |= zip((each.tobytes() for each in gains), found, strict=True)


def stacked(units: Rows, most_rows: int | None = None) -> list[Rows]:
    """Matrices with a line of rows for each group. Each holds groups of one size."""
    sizes = np.bincount(units)[units]
    order = np.lexsort((units, sizes))
    stacks = [order[sizes[order] == size].reshape(-1, size) for size in np.unique(sizes)]
    if most_rows is None:
        return stacks
    return [x[part] for x in stacks for part in row_blocks(len(x), -(-most_rows // x.shape[1]))]


def bias_column(count: int, weights: Array | None) -> Array:
    """What a learned bias adds to the W of the centred rows."""
    c = np.ones(count) if weights is None else weights
    return np.asarray(np.sqrt(c / c.sum()))
