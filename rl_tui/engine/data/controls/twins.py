"""From a pool to its twin, which is a pool like any other, and is cached like one."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.core.results import NO_CONTROL
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.cache import folder as cache
from rl_tui.engine.data.cache import pool_file
from rl_tui.engine.data.cache.digests import digest, digest_numbers
from rl_tui.engine.data.case import content_key
from rl_tui.engine.data.controls.gaussian import gaussian_rows
from rl_tui.engine.data.controls.rescaling import equal_leverage_rows, equal_norm_rows
from rl_tui.engine.data.pool import Pool, open_pool
from rl_tui.engine.data.prepare.spectrum import eigen_decompose
from rl_tui.engine.data.spec import UNATTENDED, Callbacks

GAUSSIAN, EQUAL_NORM, EQUAL_LEVERAGE = "gaussian", "equal-norm", "equal-leverage"
CONTROLS = {
    NO_CONTROL: "the pool itself",
    GAUSSIAN: "Gaussian rows with its mean and covariance, class by class for real labels",
    EQUAL_NORM: "its rows, rescaled to one norm",
    EQUAL_LEVERAGE: "its rows, rescaled to one leverage",
}
_COPIES_HELD = 6  # of the rows, while a twin is made
_TINY_OPERATIONS = 2e8  # of N·p²: under a second


@dataclass(frozen=True, eq=False)
class Twin:
    """How to make one. The rows keep their places, labels and groups."""

    pool: Pool
    control: str
    name: str  # for messages
    used: NDArray[np.intp]  # the rows that are replaced; the labels use no others
    seed: int = 0
    by_class: bool = False
    targets: Array | None = None  # of the used rows

    @cached_property
    def fingerprint(self) -> str:
        given = (self.used, self.pool.labels if self.by_class else None, self.targets)
        digests = (None if each is None else digest_numbers(each[None]) for each in given)
        return digest(self.pool.fingerprint, self.control, self.seed, *digests)

    @cached_property
    def key(self) -> str:
        """Of its file in the cache."""
        return digest(content_key(self.pool), self._facts)

    def load(self, folder: Path, callbacks: Callbacks = UNATTENDED) -> Pool:
        size = pool_file.size_of(*self.pool.rows.shape)
        cache.add(folder, self.key, size, partial(self._write, callbacks=callbacks), callbacks)
        return self._cached(folder)

    def load_prepared(self, folder: Path) -> Pool | None:
        """None if it takes long work. Writes nothing."""
        if cache.holds(folder, self.key):
            return self._cached(folder)
        if self.pool.size * self.pool.dim**2 > _TINY_OPERATIONS:
            return None
        rows = self.rows()
        spectrum, basis = eigen_decompose(rows)
        own: dict[str, Any] = {"fingerprint": self.fingerprint, "file": None, "opened": None}
        return replace(self.pool, rows=rows, spectrum=spectrum, basis=basis, **own)

    def rows(self, callbacks: Callbacks = UNATTENDED) -> Array:
        require_memory(_COPIES_HELD * self.pool.rows.nbytes, f"making {self.name}", "control")
        progress = partial(callbacks.progress, f"making {self.name}")
        rows, used = np.array(self.pool.rows), self.used
        if self.control == EQUAL_NORM:
            rows[used] = equal_norm_rows(rows[used])
        elif self.control == EQUAL_LEVERAGE:
            rows[used] = equal_leverage_rows(rows[used], lambda _: progress(0, 0))
        else:
            rng, parts = np.random.default_rng(int(self.fingerprint, 16)), self._parts()
            for done, part in enumerate(parts):
                progress(done, len(parts))
                rows[part] = gaussian_rows(rows[part], rng, self.targets)
        rows.flags.writeable = False
        return rows

    def _parts(self) -> list[NDArray[np.intp]]:
        """The rows of each Gaussian."""
        if not self.by_class:
            return [self.used]
        classes = np.asarray(self.pool.labels)[self.used]
        return [self.used[classes == each] for each in np.unique(classes)]

    @property
    def _facts(self) -> dict[str, Any]:
        same = ("class_names", "class_aliases", "preprocess", "label_fingerprint")
        return {name: getattr(self.pool, name) for name in same} | {"fingerprint": self.fingerprint}

    def _write(self, path: Path, callbacks: Callbacks) -> None:
        pool, rows = self.pool, self.rows(callbacks)
        progress = partial(callbacks.progress, f"spectrum of {self.name}")
        spectrum, basis = eigen_decompose(rows, progress)
        file = pool_file.PoolWriter(
            path, (pool.size, pool.dim), pool.labels, self._facts, pool.groups
        )
        for name, array in {"rows": rows, "spectrum": spectrum, "basis": basis}.items():
            file.write(name, [array])
        file.seal(self.key, f"{self.name}, {pool.size:,} × {pool.dim:,}")

    def _cached(self, folder: Path) -> Pool:
        twin = open_pool(cache.pool_path(folder, self.key), self.pool.origin)
        found = self.pool.label_problem, self.pool.repeating_ids
        return replace(twin, label_problem=found[0], repeating_ids=found[1])
