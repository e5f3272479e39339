"""The matrices that each group of rows has under the square loss. No label enters them.

See docs/theory.md: Groups.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.linalg import Matrix, row_blocks
from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.numerics.mixing import Change, fixed_point
from rl_tui.engine.theory.pools.white_rows import BLOCK, Frame, WhiteRows, times

# k = I − Uw is resolved while it is this many roundings above 0.
RESOLVED_ROUNDINGS = 1e3


@dataclass(frozen=True, eq=False)
class Blocks:
    """A block-diagonal matrix, with a block for each group. Blocks of one shape are stacked."""

    stacks: list[Array]

    def map(self, function: Callable[[Array], Array]) -> "Blocks":
        return Blocks([function(stack) for stack in self.stacks])

    @property
    def T(self) -> "Blocks":
        return self.map(lambda stack: stack.mT)

    def __add__(self, other: "Blocks") -> "Blocks":
        return Blocks([a + b for a, b in zip(self.stacks, other.stacks, strict=True)])

    def __sub__(self, other: "Blocks") -> "Blocks":
        return Blocks([a - b for a, b in zip(self.stacks, other.stacks, strict=True)])

    def __matmul__(self, other: "Blocks") -> "Blocks":
        return Blocks([a @ b for a, b in zip(self.stacks, other.stacks, strict=True)])

    def __mul__(self, factor: float) -> "Blocks":
        return self.map(lambda stack: factor * stack)

    def inverse(self) -> "Blocks":
        return self.map(lambda stack: np.asarray(np.linalg.inv(stack), float))

    def scaled(self, columns: Array) -> "Blocks":
        """self @ diag(columns)."""
        return Blocks([stack * part.mT for stack, part in self._with(columns)])

    def around(self, middle: "Blocks") -> "Blocks":
        return self @ middle @ self.T

    def diagonal_around(self, middle: "Blocks") -> Array:
        """The diagonal of `around`, whose blocks may be too large to hold."""
        pairs = zip(self.stacks, middle.stacks, strict=True)
        return np.concatenate([np.vecdot(a @ b, a).ravel() for a, b in pairs])

    def diagonal(self) -> Array:
        return np.concatenate([stack.diagonal(0, 1, 2).ravel() for stack in self.stacks])

    def inner(self, other: "Blocks") -> float:
        """tr(selfᵀ other)."""
        return float(sum(np.vdot(a, b) for a, b in zip(self.stacks, other.stacks, strict=True)))

    def times(self, values: Matrix) -> Matrix:
        """self @ values along their first axis, in their precision."""
        height = sum(stack.shape[0] * stack.shape[1] for stack in self.stacks)
        result, first = np.empty((height, *values.shape[1:]), values.dtype), 0
        for stack, part in self._with(values):
            count, size, width = stack.shape
            out = result[first : first + count * size].reshape(count, size, -1)
            product = np.multiply if width == 1 else np.matmul
            product(stack.astype(values.dtype), part, out=out)
            first += count * size
        return result

    def outer(self, left: Matrix, right: Matrix) -> "Blocks":
        """The blocks of left @ rightᵀ, cut as this matrix's columns are."""
        pairs = zip(self._with(left), self._with(right), strict=True)
        return Blocks([(a @ b.mT).astype(float) for (_, a), (_, b) in pairs])

    def gram(self, rows: Matrix) -> "Blocks":
        """`outer` of the rows with themselves, in double precision, so that copies have rank 1."""
        parts = (part.astype(float) for _, part in self._with(rows))
        return Blocks([part @ part.mT for part in parts])

    def _with(self, values: Matrix) -> Iterator[tuple[Array, Matrix]]:
        first = 0
        for stack in self.stacks:
            count, _, width = stack.shape
            yield stack, values[first : first + count * width].reshape(count, width, -1)
            first += count * width


class Modes:
    """A group's rows, scaled by √c, are O times at most p *modes*, and OᵀO = I.

    `L` is O/√c. Its rows are the pool's in `order`, which keeps each group together.
    """

    def __init__(self, rows: WhiteRows, units: NDArray[np.intp], weights: Array | None) -> None:
        self.c = np.ones(rows.size) if weights is None else weights
        self.row_units, sizes = units, np.bincount(units)[units]
        self.order = np.lexsort((units, sizes))
        self._places = np.argsort(self.order)
        stacks, modes, owners = [], [], []
        for size in np.unique(sizes):
            groups = self.order[sizes[self.order] == size].reshape(-1, size)
            for some in row_blocks(len(groups), max(1, BLOCK // size)):
                members = groups[some]
                roots = np.sqrt(self.c[members])[:, :, None]
                scaled, basis = rows.Z[members] * roots, None
                if size > rows.Z.shape[1]:
                    basis, scaled = np.linalg.qr(scaled)
                stacks.append((np.eye(size) if basis is None else basis) / roots)
                modes.append(np.concatenate(scaled, dtype=rows.Z.dtype))
                owners.append(np.repeat(units[members[:, 0]], scaled.shape[1]))
        self.L, self.units = Blocks(stacks), np.concatenate(owners)
        self.frame = Frame(replace(rows, Z=np.concatenate(modes)))

    def turn(self, rotation: Blocks) -> None:
        self.L, self.frame.Y = self.L @ rotation, rotation.T.times(self.frame.Y)

    def of_rows(self, targets: Array) -> Array:
        """N × K targets, as those of the modes."""
        return np.asarray(self.L.T.times((self.c[:, None] * targets)[self.order]), float)

    def covariance(self, variances: Array) -> Blocks:
        """That of the modes' targets, given those of the rows, which are independent."""
        return self.L.T.scaled((self.c**2 * variances)[self.order]) @ self.L

    def to_rows(self, scores: Matrix) -> Matrix:
        return self.L.times(scores)[self._places]

    def variances(self, covariance: Blocks) -> Array:
        """Each row's, given the covariance of the modes' scores."""
        return np.maximum(self.L.diagonal_around(covariance), 0.0)[self._places]


class GroupResponse:
    """Each group's U, k and V, over modes that turn until V is diagonal. Then so is w.

    The unknowns are x = log(s/w), one for each mode.
    """

    def __init__(self, rows: WhiteRows, modes: Modes, s: float, lam: float) -> None:
        self.modes, self.frame, self.s = modes, modes.frame, s
        self.lam, self.precision = lam, lam * rows.metric
        self.identity = modes.L.map(
            lambda L: np.broadcast_to(np.eye(L.shape[2]), (len(L), L.shape[2], L.shape[2]))
        )
        n = s * rows.size
        G = 1 / (self.precision + n / (1 + rows.ridge_response(lam, n)))
        self.w = np.zeros(len(self.frame.Y))
        self.U = self.V = modes.L.gram(self.frame.Y * np.sqrt(G).astype(self.frame.Y.dtype))
        self.k_inverse = self._rotation = self.identity

    def solve(self, tolerance: float) -> float:
        x = self._diagonalise()
        if self.s < 0.5:
            x = self._by_diagonals(x, tolerance)
        found = fixed_point(self._full, x, tolerance, 25)
        if found.residual >= tolerance:
            found = fixed_point(self._full, found.x, tolerance, 100, 0.5)
        return found.residual

    @property
    def is_resolved(self) -> bool:
        """It is not where a group alone holds a direction, and neither λ nor 1 − s does."""
        largest = max(np.abs(stack).max() for stack in self.k_inverse.stacks)
        return bool(largest * RESOLVED_ROUNDINGS * np.finfo(self.frame.Y.dtype).eps < 1)

    @cached_property
    def a(self) -> Blocks:
        return (self.identity + self.V).inverse()

    @cached_property
    def gain(self) -> Blocks:
        """k⁻ᵀa, which turns a group's miss into its pull on the fit."""
        return self.k_inverse.T @ self.a

    @cached_property
    def held_by_lam(self) -> Blocks:
        """λ Z_g G² Z_gᵀ."""
        prior = self.frame.to_rows * np.sqrt(self.precision)[:, None]
        return self.U.gram(self.frame.Y @ prior.T.astype(self.frame.Y.dtype))

    def spread(self, t: Blocks) -> tuple[Blocks, Array]:
        """The q and the B that t gives."""
        Y = self.frame.Y
        B = Y.T @ t.times(Y)
        return self.k_inverse.around(t.outer(Y @ B, Y) - self.U.around(t)), B.astype(float)

    def _weights(self, x: Array) -> Array:
        return self.s * np.exp(-np.maximum(x, 0.0))

    def _diagonalise(self) -> Array:
        """The x of V's eigenvalues. The next step turns the modes to its eigenvectors."""
        found = [np.linalg.eigh(V) for V in self.V.stacks]
        self._rotation = Blocks([each.eigenvectors for each in found])
        # Where rounding takes k through 0, V comes back large and negative.
        V = np.abs(np.concatenate([each.eigenvalues.ravel() for each in found]))
        return np.log1p((1 - self.s) * V)

    def _by_diagonals(self, x: Array, tolerance: float) -> Array:
        """A cheap start, which takes G to be diagonal."""
        squares = np.square(self._rotation.T.times(self.frame.Y))

        def change(x: Array) -> Change:
            w = self._weights(x)
            U = times(squares, 1 / (self.precision + times(squares.T, w)))
            return Change(np.log1p(U * (1 - w) * self.s / w) - x)

        return fixed_point(change, x, tolerance, 40).x

    def _full(self, x: Array) -> Change:
        self.modes.turn(self._rotation)
        self._rotation, self.w = self.identity, self._weights(x)
        self.frame.align(self.precision, self.w)
        self.U = self.modes.L.gram(self.frame.Y)
        self.k_inverse = (self.identity - self.U.scaled(self.w)).inverse()
        self.V = self.k_inverse @ self.U
        return Change(self._diagonalise() - x, drift=self._askew())

    def _askew(self) -> float:
        """How far the w that V gives is from diagonal, relative to its size."""
        unit = np.sqrt((1 - self.s) / (1 + (1 - self.s) * np.abs(self.V.diagonal())))
        off = (self.V - self.identity.scaled(self.V.diagonal())).scaled(unit).T.scaled(unit)
        return float(np.sqrt(off.map(np.square).times(np.ones(len(unit)))).mean())
