"""A probe's ranking in words."""

from collections.abc import Iterator

from rl_tui.engine.core import quantities
from rl_tui.engine.probe.answers import Probe
from rl_tui.engine.report.summary import Row
from rl_tui.views.naming import name_of
from rl_tui.views.phrases import digits, some_of


def ranking_words(probe: Probe) -> Iterator[tuple[str, str]]:
    """Headings and their text; nothing for a single curve."""
    if len(ranking := probe.ranking) < 2:
        return
    names = [name_of(each["curve"], probe.naming_keys) for each in ranking]
    best, label = ranking[0], quantities.label(probe.answers[0].metric)
    close = [name for name, each in zip(names, ranking, strict=True) if each["too_close"]]
    if close:
        yield "ranking", f"too close to call between {some_of([names[0], *close])}"
    else:
        yield "ranking", f"{names[0]} is clearly the best"
    for place, (name, each) in enumerate(zip(names, ranking, strict=True), 1):
        text = f"{label} {digits(each['error'])} at n = {each['n']:,}"
        yield f"{place}. {name}", text if each is best else f"{text}, {_gap(each)}"
    for name, each in zip(names, ranking, strict=True):
        if ahead := each["ahead_at"]:
            span = " to ".join(f"{n:,}" for n in sorted({ahead[0], ahead[-1]}))
            yield "the order changes", f"at n = {span}, {name} is clearly ahead of {names[0]}"
    if apart := [name for name, each in zip(names, ranking, strict=True) if not each["paired"]]:
        rows = f"{some_of(apart)} and {names[0]} do not share their rows and draws"
        yield "not paired", f"{rows}, so a gap may come from the rows, and not from the features"


def _gap(entry: Row) -> str:
    return f"behind by {digits(entry['gap'], 2)} ± {digits(entry['gap_sem'], 2)}"
