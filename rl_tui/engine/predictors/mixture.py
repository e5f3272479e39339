"""One Gaussian for each class of a pool. For a Gaussian model it is the exact theory."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rl_tui.engine.core.options import Source
from rl_tui.engine.core.results import Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case, Pool, Shape, is_model
from rl_tui.engine.labels import LABELS
from rl_tui.engine.predictors import evidence
from rl_tui.engine.predictors.base import Finding, Row
from rl_tui.engine.predictors.exact import ExactTheory
from rl_tui.engine.predictors.gaussian import heavy_tails
from rl_tui.engine.theory import Mixture
from rl_tui.engine.theory.numerics.scales import GAUSSIAN

USUAL_CLASSES = 10
IN_SAMPLE = (
    "in-sample: the classes' Gaussians are tested on the rows that they were fitted to, so the"
    " theory is optimistic, more so as n/N and p/N grow"
)


class ClassMixture(ExactTheory):
    name = "mixture"
    summary = "one Gaussian for each class"

    def is_default(self, source: Source) -> bool:
        return False

    def why_not_for(self, source: Source, at: Point) -> str | None:
        if at.get("lam") == "best" and not is_model(source.data):
            return "the mixture theory is in-sample, so it cannot choose λ; resolved can"
        return None

    def why_no_clusters(self, case: Case, at: Point) -> str | None:
        if not case.has_rows:
            return None
        if case.pool.labels is None:
            return "the mixture theory needs a pool with classes"
        return _class_without_spread(case.pool, self.chances(case, at))

    def is_slow(self, case: Case) -> bool:
        return case.has_rows or super().is_slow(case)

    def memory(self, source: Source, shape: Shape) -> int:
        return 8 * 3 * USUAL_CLASSES * shape.dim**2 if shape.rows else 0

    def mixture(self, case: Case, at: Point) -> Mixture:
        if case.has_rows:
            return _class_mixture(case.pool, self.chances(case, at))
        return replace(super().mixture(case, at), scales=GAUSSIAN)

    def caveat(self, case: Case) -> str:
        informative = not LABELS[case.source.labels].are_coin_flips({})
        return IN_SAMPLE if informative and case.has_rows else ""

    def findings(self, source: Source, row: Row, facts: Row) -> Iterator[Finding]:
        coin_flips = LABELS[source.labels].are_coin_flips({})
        if "size" in facts and not coin_flips and row["mean"] > row["theory"]:
            shares = f"n/N = {row['n'] / facts['size']:.2g}, p/N = {row['dim'] / facts['size']:.2g}"
            cause = f"the theory is in-sample, and so optimistic ({shares})"
            yield Finding(cause, theory="resolved", control=evidence.GAUSSIAN)
        yield from heavy_tails(source, row)
        yield from evidence.unequal_leverage(facts)
        if coin_flips:
            yield from evidence.small_pool(row, facts)


def _class_mixture(pool: Pool, plus: Array) -> Mixture:
    """One Gaussian for each class of the split, with that class's mean and covariance."""
    assert pool.labels is not None
    counts = np.bincount(pool.labels, minlength=len(plus))
    used = np.flatnonzero(~np.isnan(plus) & (counts > 0))
    # In the pool's eigenbasis, squaring the rows keeps their thin directions.
    basis = pool.basis * (pool.spectrum > 0)
    means = np.empty((len(used), pool.dim))
    covariances = np.empty((len(used), pool.dim, pool.dim))
    for k, c in enumerate(used):
        members = np.array(pool.rows[pool.labels == c])
        first = members[0].copy()
        members -= first  # so that a constant column comes to exactly 0
        shift = members.mean(axis=0)
        members = (members - shift) @ basis
        means[k], covariances[k] = (first + shift) @ basis, members.T @ members / len(members)
    return Mixture(counts[used] / counts[used].sum(), covariances, means, plus[used])


def _class_without_spread(pool: Pool, plus: Array) -> str | None:
    assert pool.labels is not None
    for c in np.flatnonzero(~np.isnan(plus)):
        first, *others = np.flatnonzero(pool.labels == c)
        if not any(np.any(pool.rows[other] != pool.rows[first]) for other in others):
            has = f"{len(others) + 1} equal rows" if others else "one row"
            name = pool.class_names[c]
            return f"class {name!r} has {has}, so the mixture theory has no covariance for it"
    return None
