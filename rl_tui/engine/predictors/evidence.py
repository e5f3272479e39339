"""Ways in which data differs from a theory's stand-in. Each is named only if the facts show it."""

import math
from collections.abc import Iterator

from rl_tui.engine.data.controls.twins import EQUAL_LEVERAGE, GAUSSIAN
from rl_tui.engine.predictors.base import Finding, Row

# Gaussian rows spread their leverage by √(2/rank); this many times that is far from Gaussian.
SPREAD_FACTOR = 2.0
SMALL_POOL_SHARE = 0.2
NOTABLE_SHARE = 0.05
VANISHING_LAM = 1e-8
USE_AUTO = "use --theory auto"


def unequal_covariances(facts: Row) -> Iterator[Finding]:
    if facts.get("cluster_spread", 0) > NOTABLE_SHARE:
        yield Finding("the clusters' covariances differ, unlike one Gaussian's", USE_AUTO)


def unequal_leverage(facts: Row) -> Iterator[Finding]:
    spread, usual = facts.get("leverage_spread", 0), math.sqrt(2 / max(facts.get("rank", 1), 1))
    if spread > SPREAD_FACTOR * usual:
        cause = f"rows differ in leverage by {spread:.0%} (Gaussian rows: {usual:.0%})"
        yield Finding(cause, theory="resolved", control=EQUAL_LEVERAGE)


def small_pool(row: Row, facts: Row) -> Iterator[Finding]:
    """Its spectrum holds its own sampling noise, which matters only under a penalty."""
    share = row["n"] / facts.get("size", math.inf)
    if share > SMALL_POOL_SHARE and row["lam"] > VANISHING_LAM:
        cause = f"a small pool (a draw takes {share:.0%} of it)"
        yield Finding(cause, theory="resolved", control=GAUSSIAN)
