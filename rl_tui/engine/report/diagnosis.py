"""The likely causes of a deviation from theory, each only with its evidence, and what to try."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from rl_tui.engine.experiments.options import SourceOptions

# Gaussian rows spread their leverage by √(2/rank); this many times that is far from Gaussian.
SPREAD_FACTOR = 2.0
SMALL_POOL_SHARE = 0.2
NOTABLE_SHARE = 0.05
# A gap of up to this many times 1/min(n, p) may be finite size.
FINITE_SIZE_REACH = 2.0
VANISHING_LAM = 1e-8

Row = Mapping[str, Any]
Finding = tuple[str, str | None]  # a cause, and what removes it


def diagnose(row: Row, facts: Row, source: SourceOptions) -> tuple[str | None, str | None]:
    """The causes of a curve's worst row, and advice. Either is None where there is none to give."""
    findings = list(_findings(row, facts, source))
    advice = [remedy for _, remedy in findings if remedy]
    if not advice and "dim" in source.model_fields_set:
        advice = ["give --dim a list, and see whether the gap falls as 1/p"]
    causes = "; ".join(cause for cause, _ in findings)
    return causes or None, "; ".join(dict.fromkeys(advice)) or None


def _findings(row: Row, facts: Row, source: SourceOptions) -> Iterator[Finding]:
    if row["status"] == "uncertified":
        yield "the reference solver stopped short of the optimum", "use --solver auto"
        return
    if "class imbalance" in (row["note"] or ""):
        yield "a learned bias follows each sample's own class imbalance", "fix the bias"
    yield from _of_the_gaussian(row, facts)
    if "size" in facts:
        yield from _of_the_pool(row, facts)
    size = min(row["n"], row["dim"])
    if abs(row["mean"] - row["theory"]) < FINITE_SIZE_REACH / size * abs(row["theory"]):
        yield f"finite size (the gap is of order 1/{size})", None


def _of_the_gaussian(row: Row, facts: Row) -> Iterator[Finding]:
    """What one Gaussian, or N(0, I), leaves out of the data."""
    theory, dim = row["theory_kind"], row["dim"]
    penalised = (row["lam"] or 0) > VANISHING_LAM
    sampling = math.sqrt(dim / facts.get("size", math.inf))
    off_identity = facts.get("off_identity", 0) > NOTABLE_SHARE + SPREAD_FACTOR * sampling
    if theory == "iid" and penalised and off_identity:
        yield "at λ > 0 the loss depends on Σ, which is not the I of iid", "use --theory auto"
    if theory == "iid" and facts.get("rank", dim) < (1 - NOTABLE_SHARE) * dim:
        yield f"the rank is {facts['rank']:,}, and iid takes it to be p", "use --theory auto"
    if theory in ("iid", "gaussian") and facts.get("cluster_spread", 0) > NOTABLE_SHARE:
        yield "the clusters' covariances differ, unlike one Gaussian's", "use --theory auto"


def _of_the_pool(row: Row, facts: Row) -> Iterator[Finding]:
    theory, size = row["theory_kind"], facts["size"]
    if theory == "mixture" and row["labels"] == "class" and row["mean"] > row["theory"]:
        shares = f"n/N = {row['n'] / size:.2g}, p/N = {row['dim'] / size:.2g}"
        yield f"the theory is in-sample, and so optimistic ({shares})", None
    if theory == "resolved":
        return
    resolvable = row["labels"] == "random" and row.get("bias") is None
    remedy = "try --theory resolved" if resolvable else None
    gaussian_spread = math.sqrt(2 / max(facts["rank"], 1))
    if (spread := facts.get("leverage_spread", 0)) > SPREAD_FACTOR * gaussian_spread:
        yield (
            f"rows differ in leverage by {spread:.0%} (Gaussian rows: {gaussian_spread:.0%})",
            remedy,
        )
    depends_on_spectrum = theory in ("gaussian", "mixture") and (row["lam"] or 0) > VANISHING_LAM
    share = row["n"] / size
    if depends_on_spectrum and row["labels"] == "random" and share > SMALL_POOL_SHARE:
        yield f"a small pool (a draw takes {share:.0%} of it)", remedy
