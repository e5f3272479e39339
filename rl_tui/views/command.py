"""The command that does what a config does."""

import shlex
from typing import Any

import tomlkit

from rl_tui.engine.config.config import VERSION, WHEN_QUICK, Config
from rl_tui.engine.core import values
from rl_tui.engine.experiments.options import SourceOptions
from rl_tui.runs.probing import DEFAULTS


def shell_command(config: Config) -> str:
    """Flags where they can say it all; else the config itself, piped in."""
    table = _without_idle_keys(config)
    sources = table.pop("source", [{}])
    # Flags apply to every source, so only sources that differ in their data alone fit them.
    shared = {key: value for own in sources for key, value in own.items() if key != "data"}
    flags = {**table, **shared, "data": [own.get("data", table.get("data")) for own in sources]}
    flags["data"] = [data for data in flags["data"] if data is not None]
    if not isinstance(flags.get("cluster"), dict) and _says(flags, config):
        data_first = sorted(flags, key=lambda key: key != "data")
        words = [word for key in data_first for word in _words(key, flags[key])]
        return shlex.join(["rl-tui", "run", *words])
    # Its paths are absolute, since a piped config has no folder of its own.
    text = tomlkit.dumps({"version": VERSION, **config.resolved()})
    return f"printf '%s\\n' {shlex.quote(text.rstrip())} | rl-tui run -"


def probe_command(source: SourceOptions, **changes: Any) -> str:
    """The probe of one source, with these options changed. What a probe chooses is left to it."""
    chosen = {"name", "data", "probe", "forecast", "paired", "try_instead", "alpha"}
    chosen |= {"n"} if getattr(source, "forecast", False) else set()
    usual = type(source).model_validate({**DEFAULTS, "labels": "multiclass"})
    own = {k: x for k, x in source.as_table().items() if getattr(source, k) != getattr(usual, k)}
    flags = {key: value for key, value in own.items() if key not in chosen} | changes
    words = [word for key, value in flags.items() for word in _words(key, value)]
    return shlex.join(["rl-tui", "probe", source.data, *words])


def _without_idle_keys(config: Config) -> dict[str, Any]:
    def kept(table: dict[str, Any]) -> dict[str, Any]:
        idle = {WHEN_QUICK, "description", *config.without_effect(table)}
        return {key: value for key, value in table.items() if key not in idle}

    table = kept(config.table)
    return table | {"source": [kept(own) for own in table.get("source", [{}])]}


def _says(flags: dict[str, Any], config: Config) -> bool:
    try:
        return Config(**{**flags, "data": flags["data"] or None}).sources == config.sources
    except ValueError:
        return False


def _words(key: str, value: Any) -> list[str]:
    flag = "--" + key.replace("_", "-")
    if isinstance(value, bool):
        return [flag] if value else []
    words: list[str] = []
    for text in value if key == "data" else [values.as_text(value)]:
        words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return words
