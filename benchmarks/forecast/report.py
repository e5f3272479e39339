"""The back-test's tables, in Markdown. Misses are in thousandths."""

import numpy as np
import pandas as pd

from benchmarks.forecast.trials import DEFAULT
from rl_tui.engine.probe.outlook import Limit, limited_by

PEERS = ["last value", "power law", "mean of three"]
METHODS = [*PEERS, "forecast"]


def report(records: pd.DataFrame) -> str:
    pilots = records.drop_duplicates(["pool", "kind", "N", "pilot"])
    said = records[records["forecast"].notna()].astype({"factor": int})
    said["held"] = said["truth"].between(said["best"], said["worst"])
    usual, at_ten = said[said["kind"] == DEFAULT], said[said["factor"] == 10]
    pilots = pilots.reindex(columns=["N", "refusal"])  # a few trials may have had none
    refusals = pilots.groupby("N")["refusal"].value_counts().unstack(fill_value=0)
    refusals.insert(0, "pilots", pilots.groupby("N").size())
    tables = {
        "The default probe": usual.groupby(["N", "factor"]).apply(_over_pools),
        "Each pool, at 10 N": at_ten[at_ten["kind"] == DEFAULT]
        .groupby(["N", "pool"])
        .apply(_misses),
        "Other options, at 10 N": at_ten[at_ten["kind"] != DEFAULT]
        .groupby("kind")
        .apply(_over_pools),
        "Intervals that held, at any n": said.groupby("kind")["held"].agg(["mean", "size"]),
        "What limits you: as said, by what was true": _calls(at_ten),
        "Pilots with no forecast": refusals,
    }
    parts = [f"## {title}\n\n{_markdown(table)}" for title, table in tables.items()]
    return "\n\n".join([*parts, _limits(said), _regrets(said)])


def _misses(records: pd.DataFrame) -> pd.Series:
    """Root mean square, over one pool's pilots."""
    misses = 1000 * np.sqrt(records[METHODS].sub(records["truth"], axis=0).pow(2).mean())
    own = {"ratio": misses["forecast"] / misses["power law"], "held": records["held"].mean()}
    bias = 1000 * (records["forecast"] - records["truth"]).mean()
    return pd.Series(
        {"pilots": len(records), "truth": records["truth"].mean(), **misses, "bias": bias} | own
    )


def _over_pools(records: pd.DataFrame) -> pd.Series:
    """The mean of the pools' misses. A pool with under four forecasts is left out."""
    keys = ["pool", "N"] if "N" in records else "pool"
    pools = records.groupby(keys).apply(_misses).query("pilots >= 4")
    means = pools[METHODS].mean()
    ratios = {"ratio": means["forecast"] / means["power law"], "worst ratio": pools["ratio"].max()}
    return pd.Series({"pools": len(pools), **means, **ratios, "held": records["held"].mean()})


def _calls(records: pd.DataFrame) -> pd.DataFrame:
    """The truth is the gain from the true cost at N."""

    def calls(now: str, then: str) -> list[str]:
        pairs = zip(records[now], records[then], strict=True)
        return [(limited_by(*pair) or Limit.FEATURES).value for pair in pairs]

    return pd.crosstab(
        np.array(calls("last value", "forecast")), np.array(calls("truth at N", "truth"))
    )


def _limits(records: pd.DataFrame) -> str:
    told = records.dropna(subset="limit").drop_duplicates(["pool", "kind", "N", "pilot"])
    excess = told["limit"] - told["least truth"]
    return (
        f"{len(told)} pilots named a best possible value. The largest draws beat it for"
        f" {(excess > 0).sum()} of them, by {excess.max():.3f} at most."
    )


def _regrets(records: pd.DataFrame) -> str:
    regrets = records["regret"].dropna()
    return (
        f"The forecast λ loses {regrets.mean():.4f} to the best on average, under"
        f" {regrets.quantile(0.95):.4f} in 95% of the cases, and {regrets.max():.4f} at worst."
    )


def _markdown(table: pd.DataFrame) -> str:
    table = table.reset_index()
    lines = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    cells = ((f"{x:.3g}" if isinstance(x, float) else str(x) for x in line) for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)
