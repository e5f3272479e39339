"""Which of a pool's rows a fit trains on, and which it is tested on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Pool, too_few_rows
from rl_tui.engine.data.copies.sets import MANY
from rl_tui.engine.evaluation.truth import Mask, Rows

# The whole pool is cut into as many folds as make about this many training rows, within bounds.
FOLD_ROWS, FEWEST_FOLDS, MOST_FOLDS = 20_000, 10, 60


class Split:
    """Any n rows train, and the rest test.

    `usable` holds the pool's rows that the labels use. A *place* is a position among those.
    """

    why_no_theory: str | None = None
    draws_groups = False
    classes = 1  # that are drawn from equally

    def __init__(self, pool: Pool, usable: Rows) -> None:
        self.pool, self.usable = pool, usable

    @property
    def X(self) -> Array:
        return self.pool.rows

    @property
    def size(self) -> int:
        return len(self.usable)

    @cached_property
    def units(self) -> Rows:
        """For each place, a code 0 … G − 1 that it shares with those that are drawn with it."""
        return np.arange(self.size)

    @property
    def independent(self) -> float:
        """Kish's effective count: that of equal units whose mean would be as uncertain."""
        sizes = np.bincount(self.units)
        return self.size**2 / float(sizes @ sizes)

    @cached_property
    def copies_cross(self) -> bool:
        """Whether many rows have a copy that is not drawn with them."""
        sets = self.pool.copies.sets[self.usable]
        units_in_set = np.bincount(np.unique([sets, self.units], axis=1)[0])
        return bool(np.mean(units_in_set[sets] > 1) >= MANY)

    def why_too_many(self, n: float) -> str | None:
        return too_few_rows(self.size, self.pool.dim) if n > self.size else None

    def fewer(self, n: int, share: float) -> int:
        """n, or this share of the pool if that is less."""
        return min(n, max(1, int(share * self.size)))

    def draw(self, n: int, rng: np.random.Generator) -> Rows:
        """The pool's rows, in its order."""
        return np.sort(rng.choice(self.usable, n, replace=False))

    def places(self, rows: Rows) -> Rows:
        return np.searchsorted(self.usable, rows)

    def tested(self, drawn: Rows) -> Rows:
        """The places on which a fit to these of the pool's rows is tested."""
        seen = np.zeros(self.size, bool)
        seen[self.units[self.places(drawn)]] = True
        return np.flatnonzero(~seen[self.units])

    def folds(self, rng: np.random.Generator) -> Iterator[Mask]:
        """The places that each fold holds out."""
        units = int(self.units.max()) + 1
        count = min(units, int(np.clip(FOLD_ROWS / self.size, FEWEST_FOLDS, MOST_FOLDS)))
        folds = (rng.permutation(units) % count)[self.units]
        return (folds == fold for fold in range(count))


class WholeGroups(Split):
    """Groups are drawn whole, but for the last, which is cut to make n rows. The others test."""

    why_no_theory = "only the resolved theory of the square loss, without L1, draws whole groups"
    draws_groups = True

    def __init__(self, pool: Pool, usable: Rows, groups: Rows) -> None:
        super().__init__(pool, usable)
        self._groups = groups

    @cached_property
    def units(self) -> Rows:
        return np.unique(self._groups[self.usable], return_inverse=True)[1]

    def draw(self, n: int, rng: np.random.Generator) -> Rows:
        shuffled, turns = rng.permutation(self.usable), rng.permutation(self._groups.max() + 1)
        return np.sort(shuffled[np.argsort(turns[self._groups[shuffled]], kind="stable")[:n]])


class Shots(Split):
    """As many rows of each class train. The rest test, less any that share a group with those."""

    why_no_theory = "no theory here draws equally from each class"

    def __init__(self, plain: Split, classes: Rows) -> None:
        super().__init__(plain.pool, plain.usable)
        self.units = plain.units
        self._members = [self.usable[classes == k] for k in range(classes.max() + 1)]
        self.classes, self._fewest = len(self._members), min(map(len, self._members))

    def why_too_many(self, n: float) -> str | None:
        most = self._fewest if self.pool.test else self._fewest - 1  # one is left to test on
        if n <= most * self.classes:
            return None
        return f"the smallest class has only {self._fewest:,} rows, enough for {most:,} shots"

    def fewer(self, n: int, share: float) -> int:
        return min(n, max(1, int(share * self._fewest)) * self.classes)

    def draw(self, n: int, rng: np.random.Generator) -> Rows:
        shots = n // self.classes
        return np.sort(np.concatenate([rng.choice(x, shots, replace=False) for x in self._members]))


@dataclass(frozen=True, eq=False)
class TestFile:
    """Rows that are never drawn. Every fit is tested on all those that the labels use."""

    X: Array
    usable: Rows

    @property
    def size(self) -> int:
        return len(self.usable)

    @property
    def units(self) -> Rows:
        return np.arange(self.size)

    @property
    def independent(self) -> float:
        return self.size

    def tested(self, drawn: Rows) -> Rows:
        return np.arange(self.size)


def split_of(pool: Pool, usable: Rows) -> Split:
    return Split(pool, usable) if pool.groups is None else WholeGroups(pool, usable, pool.groups)
