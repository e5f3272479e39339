"""A finite set of real samples, ready to draw from."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import scipy
from numpy.typing import NDArray

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.rank import NEGLIGIBLE, rounding
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.cache import pool_file
from rl_tui.engine.data.cache.digests import digest, digest_numbers
from rl_tui.engine.data.copies.sets import Copies, find_copies
from rl_tui.engine.data.prepare.spectrum import centred_spectrum, rank_in_own_units
from rl_tui.engine.data.readers.groups import digest_groups
from rl_tui.engine.data.test_file.rows import TestRows

NO_LABELS = (
    "this data has no labels. Name a table's column or an archive's array with --label-column, or"
    " give a file of labels with --labels-file."
)


@dataclass(frozen=True, eq=False)
class Pool:
    """N rows of p features, and the matching Gaussian: XᵀX/N = basis · diag(spectrum) · basisᵀ."""

    rows: Array  # read-only; mapped from `file`, so that processes share one copy
    labels: NDArray[np.int64] | None  # 0 … C − 1
    class_names: tuple[str, ...]
    spectrum: Array  # ascending; null directions are exactly 0
    basis: Array
    preprocess: str
    fingerprint: str  # of the samples and the settings that apply; labels do not enter
    label_fingerprint: str
    origin: str = ""
    file: Path | None = None
    opened: pool_file.OpenFile | None = None  # `file`, even after its name is removed
    label_problem: str = ""  # why the file's labels cannot be used
    groups: NDArray[np.int64] | None = None  # 0 … G − 1
    repeating_ids: tuple[str, ...] = ()  # columns that may be the groups, for --group-column
    class_aliases: Sequence[str] = ()  # other names that --classes takes, such as MATLAB's numbers
    test: TestRows | None = None  # no part of the pool: its other fields are the same without it

    # What a model may have, and a pool never does.
    diagonals: ClassVar[None] = None
    plus: ClassVar[None] = None
    teacher: ClassVar[None] = None

    @property
    def size(self) -> int:
        return int(self.rows.shape[0])

    @property
    def dim(self) -> int:
        return int(self.rows.shape[1])

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self.spectrum))

    @cached_property
    def group_fingerprint(self) -> str:
        """Empty without groups."""
        return digest_groups(self.groups)

    @cached_property
    def labelling(self) -> str:
        """A digest of the rows' classes and groups, whatever their names. Empty with no labels."""
        parts = (self.labels, self.groups, self.test and self.test.labels)
        known = (digest_numbers(np.asarray(each)[None]) for each in parts if each is not None)
        return "" if self.labels is None else digest(*known)

    def require_labels(self) -> None:
        if self.labels is None:
            raise InputError(self.label_problem or NO_LABELS, "labels")

    @cached_property
    def centred(self) -> tuple[Array, Array, Array]:
        """The mean, and the spectrum and basis of the covariance."""
        return centred_spectrum(self.rows)

    def spectrum_of(self, centred: bool) -> Array:
        return self.centred[1] if centred else self.spectrum

    @cached_property
    def copies(self) -> Copies:
        return find_copies(self.rows)

    def with_copies_grouped(self) -> "Pool":
        """Groups that share a copy become one. A pool without copies stays as it is."""
        sets, rows = self.copies.sets, np.arange(self.size)
        if sets.max() + 1 == self.size:
            return self
        groups = rows if self.groups is None else self.groups
        shape = (2 * self.size, 2 * self.size)
        links = scipy.sparse.coo_array((np.ones(self.size), (groups, self.size + sets)), shape)
        joined = scipy.sparse.csgraph.connected_components(links, directed=False)[1][groups]
        return replace(self, groups=np.unique(joined, return_inverse=True)[1])

    def loses_directions(self, lam: float) -> bool:
        """Whether a direction that matters at this λ is null only for its column's units."""
        null_below = rounding(*self.rows.shape) ** 2 * self.spectrum[-1]
        if self.rank == min(self.rows.shape) or null_below < NEGLIGIBLE * lam:
            return False
        return self._rank_in_own_units > self.rank

    @cached_property
    def _rank_in_own_units(self) -> int:
        return rank_in_own_units(self.rows)

    def is_on_disk(self) -> bool:
        """Whether another process on this host can map it, and its test rows, by name."""
        files = [self.file, *([self.test.file] if self.test else [])]
        return all(file and file.exists() for file in files)

    def in_memory(self) -> "Pool":
        """The same pool, pickled whole rather than as a reference to its file."""
        rows, basis = np.asarray(self.rows), np.asarray(self.basis)
        test = self.test and self.test.in_memory()
        return replace(self, rows=rows, basis=basis, file=None, opened=None, test=test)

    def outline(self) -> dict[str, Any]:
        """What `map_pool` needs besides the open file: small fields, and the large ones' places."""
        places = {name: pool_file.place_of(getattr(self, name)) for name in pool_file.MAPPED}
        return self._own_fields() | places | {"copies": vars(self).get("copies")}

    def _own_fields(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)} | {"opened": None}

    def __reduce__(self) -> tuple[Any, ...]:
        if self.file is None:
            return Pool, tuple(self._own_fields().values())
        if self.test is not None:
            return _with_test, (replace(self, test=None), self.test)
        if self.groups is None:
            return _reopen, (self.file, self.origin)
        return _reopen_with_groups, (self.file, self.origin, self.groups)


def open_pool(file: Path, origin: str) -> Pool:
    with pool_file.readable(file):
        return Pool(**pool_file.read(file), origin=origin, file=file)


def map_pool(descriptor: int, outline: dict[str, Any]) -> Pool:
    """Another process's pool, from a descriptor of its file. The descriptor is then closed."""
    found = dict(outline)
    with pool_file.readable(outline["file"]), open(descriptor, "rb") as raw:
        for name in pool_file.MAPPED:
            found[name] = pool_file.mapped(raw, *outline[name])
    copies = found.pop("copies")
    pool = Pool(**found)
    vars(pool).update({"copies": copies} if copies else {})  # or each worker would search again
    return pool


@lru_cache(maxsize=16)  # a file's name fixes its content, and a mapping outlives the file
def _reopen(file: Path, origin: str) -> Pool:
    return open_pool(file, origin)


def _reopen_with_groups(file: Path, origin: str, groups: NDArray[np.int64]) -> Pool:
    """A pool may have been given other groups than its file's."""
    pool = _reopen(file, origin)
    same = pool.groups is not None and np.array_equal(pool.groups, groups)
    return pool if same else replace(pool, groups=groups)


def _with_test(pool: Pool, test: TestRows) -> Pool:
    return replace(pool, test=test)
