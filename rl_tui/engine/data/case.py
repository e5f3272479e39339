"""One source at one dimension and under one control, with its data loaded."""

import hashlib
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from rl_tui.engine.core.results import CONTROL, NO_CONTROL, Point
from rl_tui.engine.data.models import GaussianClusters
from rl_tui.engine.data.pool import Pool
from rl_tui.engine.data.prepare.recipe import TEST_MARK

OptionsT = TypeVar("OptionsT", bound=Any)


def content_key(data: GaussianClusters | Pool) -> str:
    """The fingerprint of the data, its classes, its groups and its test file.

    The draws go by the data alone.
    """
    key = f"{data.fingerprint}-{data.label_fingerprint}"
    key = f"{key}-{data.group_fingerprint}" if data.group_fingerprint else key
    return (
        f"{key}{TEST_MARK}{data.test.fingerprint}" if isinstance(data, Pool) and data.test else key
    )


@dataclass(frozen=True)
class Case(Generic[OptionsT]):
    source: OptionsT
    data: GaussianClusters | Pool
    simulated: bool = True  # False when only the theory is asked for
    control: str = NO_CONTROL  # with any other, `data` is a twin of the source's pool
    original: "Case[OptionsT] | None" = None  # the pool's own case, which workers are not sent

    @property
    def dim(self) -> int:
        return self.data.dim

    @property
    def has_rows(self) -> bool:
        """Whether its data is a pool, and not a model."""
        return isinstance(self.data, Pool)

    @property
    def pool(self) -> Pool:
        """Its data, for code that is reached only with a pool."""
        assert isinstance(self.data, Pool)
        return self.data

    @property
    def model(self) -> GaussianClusters:
        assert isinstance(self.data, GaussianClusters)
        return self.data

    @property
    def at(self) -> Point:
        twin = {} if self.control == NO_CONTROL else {CONTROL: self.control}
        return {"source": self.source.name, "dim": self.dim, **twin}

    @property
    def drawn_by(self) -> str:
        """The data's fingerprint; for a paired source, that of its labels."""
        is_paired = getattr(self.source, "paired", False) and self.has_rows
        return (is_paired and self.pool.labelling) or self.data.fingerprint

    def rng(self, *axes: int) -> np.random.Generator:
        """Randomness fixed by the base seed, the data's content and `axes`, such as (n, rep)."""
        content = int.from_bytes(hashlib.sha256(self.drawn_by.encode()).digest()[:16])
        return np.random.default_rng(
            np.random.SeedSequence([content, self.source.seed], spawn_key=axes)
        )


def too_few_rows(rows: int, dim: int) -> str:
    largest = rows * 1000 // dim / 1000  # rounded down, so that the α named is possible
    return f"the pool has only {rows:,} rows: the largest possible α is {largest:g}"
