"""The `rl-tui run` command that does what a config does."""

import shlex
from typing import Any

import tomlkit

from rl_tui.engine.config.config import VERSION, WHEN_QUICK, Config
from rl_tui.engine.core import values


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
