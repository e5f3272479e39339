"""Each run's options as text, so that a list of runs can say what tells them apart."""

from collections.abc import Sequence
from functools import cache

from rl_tui.engine.config.fields import all_options
from rl_tui.engine.config.file import read_toml
from rl_tui.engine.core import values
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import Effect
from rl_tui.engine.data import short_name
from rl_tui.runs.storage import RunFolder, RunStatus

Settings = tuple[tuple[str, str], ...]
LONGEST_LIST = 4


def settings_of(run: RunFolder) -> Settings:
    """In the form's order. Empty if the config cannot be read."""
    try:
        table = read_toml(run.config_path)
        tables = [table | own for own in table["source"]]
        found = {key: [_text(key, own[key]) for own in tables if key in own] for key in _labels()}
    except (InputError, KeyError, TypeError):
        return ()
    return tuple((key, " | ".join(dict.fromkeys(texts))) for key, texts in found.items() if texts)


def what_differs(runs: Sequence[RunStatus]) -> list[str]:
    """For each run, the options on which it differs from any that is about the same."""
    seen: dict[tuple[str, str], set[str]] = {}
    for run in runs:
        for key, text in run.settings:
            seen.setdefault((run.about, key), set()).add(text)
    alike = {about: [run for run in runs if run.about == about] for about, _ in seen}
    lacking = {
        (about, key)
        for about, key in seen
        if any(key not in dict(x.settings) for x in alike[about])
    }
    return [
        ", ".join(
            f"{_labels()[key]} {text}"
            for key, text in run.settings
            if text and (len(seen[run.about, key]) > 1 or (run.about, key) in lacking)
        )
        for run in runs
    ]


@cache
def _labels() -> dict[str, str]:
    idle = (Effect.DISPLAY, Effect.EXECUTION)
    return {
        key: each.label for key, each in all_options().items() if each.traits.effect not in idle
    }


def _text(key: str, value: object) -> str:
    if isinstance(value, list) and len(value) > LONGEST_LIST:
        return f"{len(value)} from {values.as_text(value[0])} to {values.as_text(value[-1])}"
    return short_name(str(value)) if key == "data" else values.as_text(value)
