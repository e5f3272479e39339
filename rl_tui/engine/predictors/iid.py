"""N(0, I), whatever the data."""

import math
from collections.abc import Iterator

import numpy as np

from rl_tui.engine.core.options import Source
from rl_tui.engine.core.results import Point
from rl_tui.engine.data import Case
from rl_tui.engine.predictors import evidence
from rl_tui.engine.predictors.base import Finding, Row
from rl_tui.engine.predictors.gaussian import MatchingGaussian, heavy_tails
from rl_tui.engine.theory import Mixture


class Iid(MatchingGaussian):
    name = "iid"
    summary = "N(0, I), whatever the data"

    def is_default(self, source: Source) -> bool:
        return False

    def why_not_on(self, case: Case, at: Point) -> str | None:
        return None

    def mixture(self, case: Case, at: Point) -> Mixture:
        return Mixture.gaussian(np.ones(1))

    def findings(self, source: Source, row: Row, facts: Row) -> Iterator[Finding]:
        dim = row["dim"]
        by_sampling = evidence.SPREAD_FACTOR * math.sqrt(dim / facts.get("size", math.inf))
        off_identity = facts.get("off_identity", 0) > evidence.NOTABLE_SHARE + by_sampling
        if off_identity and row["lam"] > evidence.VANISHING_LAM:
            cause = "at λ > 0 the loss depends on Σ, which is not the I of iid"
            yield Finding(cause, evidence.USE_AUTO)
        if facts.get("rank", dim) < (1 - evidence.NOTABLE_SHARE) * dim:
            cause = f"the rank is {facts['rank']:,}, and iid takes it to be p"
            yield Finding(cause, evidence.USE_AUTO)
        yield from heavy_tails(source, row)
        yield from evidence.unequal_covariances(facts)
        yield from evidence.unequal_leverage(facts)
