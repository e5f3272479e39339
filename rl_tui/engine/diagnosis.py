"""The likely cause of a deviation from theory, and what to try."""

import math
from collections.abc import Mapping
from typing import Any

# Gaussian rows spread their leverage by √(2/rank); this many times that is far from Gaussian.
SPREAD_FACTOR = 2.0
SMALL_POOL_SHARE = 0.2
LOW_RANK_SHARE = 0.9


def diagnose(row: Mapping[str, Any], facts: Mapping[str, Any]) -> tuple[str, str]:
    """Explain a curve's worst row, from the facts of its data."""
    theory = row["theory_kind"]
    if row["status"] == "uncertified":
        return "the reference solver stopped short of the optimum", "use --solver auto"
    if row.get("bias") == "learned" and row["labels"] == "class" and "size" not in facts:
        cause = "a learned bias follows each sample's own class imbalance, a finite-size effect"
        return cause, "raise --dim, or fix the bias"
    if theory == "iid" and (row["lam"] or 0) > 1e-8:
        return "at λ > 0 the loss depends on Σ, which iid takes to be I", "use --theory auto"
    if theory in ("iid", "gaussian") and facts.get("clusters", 1) > 1:
        return "the clusters differ, so one Gaussian does not stand for them", "use --theory auto"
    if "size" not in facts or theory == "resolved":
        return "finite size", "give --dim a list, and see whether the gap falls as 1/p"
    if theory == "resolved-diagonal":
        return "rows weigh on different directions, which the diagonal form misses", (
            "try --theory resolved"
        )
    resolvable = row["labels"] == "random" and not row.get("bias")
    advice = (
        "try --theory resolved"
        if resolvable
        else "give --dim a list, to tell this from finite size"
    )
    return _pool_causes(row, facts), advice


def _pool_causes(row: Mapping[str, Any], facts: Mapping[str, Any]) -> str:
    causes = []
    gaussian_spread = math.sqrt(2 / max(facts["rank"], 1))
    if (spread := facts.get("leverage_spread", 0)) > SPREAD_FACTOR * gaussian_spread:
        causes.append(
            f"rows differ in leverage by {spread:.0%} (Gaussian rows: {gaussian_spread:.0%})"
            f" and in norm² by {facts['norm_spread']:.0%}"
        )
    if facts["rank"] < LOW_RANK_SHARE * row["dim"]:
        causes.append(f"low rank ({facts['rank']:,} of {row['dim']:,})")
    if (share := row["n"] / facts["size"]) > SMALL_POOL_SHARE:
        causes.append(f"a small pool (a draw takes {share:.0%} of it)")
    return "; ".join(causes) or "the rows are not Gaussian in some other way"
