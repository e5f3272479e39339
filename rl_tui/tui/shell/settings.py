"""The user's settings file, whose `[keys]` table gives commands other keys."""

import os
import re
from collections.abc import Iterable, Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import platformdirs
from textual.keys import Keys, key_to_character

from rl_tui.engine.config.file import read_toml
from rl_tui.engine.core.errors import InputError, quoted, unknown
from rl_tui.runs.storage.places import APP
from rl_tui.tui.toolkit.keys import DECLARED

ChosenKeys = dict[str, list[str]]


def settings_path() -> Path:
    usual = platformdirs.user_config_path(APP) / "settings.toml"
    return Path(os.environ.get("RL_TUI_SETTINGS") or usual).expanduser()


def read_keys(together: Iterable[list[str]]) -> ChosenKeys:
    """`together` lists the commands that work at the same time, and so can share no key."""
    if not (path := settings_path()).exists():
        return {}
    settings = read_toml(path)
    try:
        for table in settings.keys() - {"keys"}:
            raise InputError(unknown("table", table, ["keys"]))
        if not isinstance(given := settings.get("keys", {}), Mapping):
            raise InputError("keys must be a table, under the line [keys]")
        chosen = {name.replace("-", "_"): _keys(name, keys) for name, keys in given.items()}
        for names in together:
            _refuse_clashes(names, chosen)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return chosen


def as_keymap(chosen: ChosenKeys) -> dict[str, str]:
    return {
        name: ",".join("comma" if each == "," else each for each in keys)
        for name, keys in chosen.items()
    }


def _keys(name: str, given: Any) -> list[str]:
    if name.replace("-", "_") not in DECLARED:
        raise InputError(unknown("command", name, DECLARED))
    named = {"space", *(each.value for each in Keys)}
    keys = [str(each).strip() for each in (given if isinstance(given, list) else [given])]
    keys = [each if len(each) == 1 else each.lower() for each in keys]
    for each in keys or [""]:
        if not (each in named or re.fullmatch(r"\S|alt\+\w", each)):
            raise InputError(f"{quoted(each)} is no key; write it as x, X, ctrl+x, f5 or space")
    return keys


def _refuse_clashes(names: list[str], chosen: ChosenKeys) -> None:
    def keys_of(name: str) -> set[str]:
        keys = chosen.get(name) or DECLARED[name].key.split(",")
        return {key_to_character(each) or each for each in keys}

    for first, second in combinations(dict.fromkeys(names), 2):
        if chosen.keys() & {first, second} and keys_of(first) & keys_of(second):
            raise InputError(f"{first} and {second} have the same key; give each its own")
