"""What a probe says of each class."""

from rl_tui.engine.core.options import Source
from rl_tui.engine.report.summary import Row

# A class is rare if it has under this share of the rows that equal classes would have.
RARE = 0.3


def recalls(measured: Row, facts: Row) -> list[Row]:
    """Worst first. A class that no fit was tested on has none."""
    pairs = zip(facts.get("predicted", ()), measured.get("recalls", ()), strict=False)
    found = [{"label": name, "recall": recall} for name, recall in pairs if recall is not None]
    return sorted(found, key=lambda each: each["recall"])


def confusions(measured: Row, facts: Row) -> list[Row]:
    """Commonest first. `share` is of the rows of the class `label`."""
    names = facts.get("predicted", ())
    return [
        {"label": names[own], "predicted": names[named], "share": share}
        for own, named, share in (measured.get("confusions", ()) if names else ())
    ]


def never_predicted(measured: Row, facts: Row) -> list[str]:
    named = zip(facts.get("predicted", ()), measured.get("named", ()), strict=False)
    return [name for name, count in named if not count]


def rarest(facts: Row) -> tuple[str, float] | None:
    """The smallest class and its share of the rows, if it is rare."""
    pairs = list(zip(facts.get("predicted", ()), facts.get("class_shares", ()), strict=False))
    name, share = min(pairs, key=lambda pair: pair[1], default=("", 1.0))
    return (name, share) if pairs and share * len(pairs) < RARE else None


def settings_for_a_rare_class(source: Source, metric: str) -> dict[str, str]:
    """Those that would heed it, and that are not yet set. An AUC needs none, nor do shots."""
    wanted = {"class_weight": "balanced", "judged_by": "balanced_error"}
    if source.shots or metric not in ("test_error", "balanced_error"):
        return {}
    return {key: value for key, value in wanted.items() if getattr(source, key) != value}
