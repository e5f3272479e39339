"""Configs as TOML files and presets. Paths in a file are relative to that file."""

import json
import os
import tomllib
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from rl_tui.engine.config.config import VERSION, Config, Table, normalise, override, quickened
from rl_tui.engine.config.fields import all_options, options_of
from rl_tui.engine.config.presets import presets
from rl_tui.engine.config.session import SessionOptions
from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.core.files import trying_to, write_atomically
from rl_tui.engine.data import ALL_ENDINGS, is_path
from rl_tui.engine.experiments.options import FURTHER_FILES

STANDARD_INPUT = Path("/dev/stdin")
ConfigLike = Config | Mapping[str, Any] | str | os.PathLike[str] | None

DATA_ENDINGS = {*ALL_ENDINGS, ".gz"} - {".txt"}
FOLDER_KEYS = [name for name, option in options_of(SessionOptions).items() if option.is_path]


def load_config(config: ConfigLike = None, **flags: Any) -> Config:
    """A Config, a TOML file or a preset, with `flags` applied. `quick=True` shrinks it."""
    if isinstance(config, Config):
        table = dict(config.table)
    elif isinstance(config, Mapping):
        table = dict(config)
    else:
        table = {} if config is None else read_table(find_config(config))
    quick = flags.pop("quick", None) or table.pop("quick", False)
    table.pop("quick", None)
    loaded = Config(**override(table, flags))
    return quickened(loaded, keep=normalise(flags)) if quick else loaded


def find_config(name: str | os.PathLike[str]) -> Path:
    if not isinstance(name, str | os.PathLike):
        raise InputError(
            "must be a Config, a dict, a path or a preset; arrays go in data=", "config"
        )
    path, known = Path(name).expanduser(), presets()
    if name == "-":
        return STANDARD_INPUT
    if not path.is_file() and str(name) in known:
        return known[str(name)]
    if (path / "manifest.json").is_file():
        raise InputError(f"{name} is a run; `rl-tui resume` continues one", "config")
    if path.suffix.lower() in DATA_ENDINGS or path.is_dir() or not is_path(str(name)):
        raise InputError(f"{name} is no config or preset. Did you mean --data {name}?", "config")
    if path.exists():
        return path
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"there is no file {str(name)!r}", "config")
    raise InputError(f"{unknown('preset', str(name), known)} Or give a TOML file.", "config")


def read_table(path: Path) -> Table:
    """The keys of a TOML file, with its paths made absolute."""
    if not (table := read_toml(path)):
        raise InputError(f"{path} holds no options", "config")
    quick = table.pop("quick", False)
    if not isinstance(quick, bool):
        raise InputError(f"must be true or false, not {quick!r}", "quick")
    folder = Path.cwd() if path == STANDARD_INPUT else path.absolute().parent
    table = _map_paths(normalise(table), lambda name: str(folder / Path(name).expanduser()))
    return {**table, "quick": True} if quick else table


def read_toml(path: Path) -> Table:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", "config") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8", "config") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}", "config") from None


def save_config(config: Config, path: Path, template: Path | None = None) -> None:
    """Write the session, keeping the comments and layout of `template`, or of the file replaced."""
    import tomlkit

    folder = path.absolute().parent
    table = _typed(_map_paths(config.table, lambda name: _relative(name, folder)))
    if path.suffix.lower() != ".toml" and path.is_file():
        try:
            read_toml(path)
        except InputError:
            raise InputError(f"{path} is no config, so it is not replaced", "save_config") from None
    try:
        document = tomlkit.parse((template or path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        document = tomlkit.document()
    _update(document, {"version": VERSION, **table})
    with trying_to("write", path, "save_config"):
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(path, tomlkit.dumps(document))


def _typed(table: Table) -> Table:
    """Flags arrive as text; in a file, a number is written as one."""
    options = all_options()
    typed = dict(table)
    for key, value in table.items():
        if key == "source":
            typed[key] = [_typed(own) for own in value]
        elif isinstance(value, str) and key in options and not options[key].is_text:
            with suppress(ValueError):
                number = json.loads(f"[{value}]" if "," in value else value)
                typed[key] = number if isinstance(number, int | float | list) else value
    return typed


def _update(document: MutableMapping[str, Any], table: Mapping[str, Any]) -> None:
    """Change only what differs, so that the rest keeps its comments and its spelling."""
    spelling = {key.replace("-", "_"): key for key in document}
    for key in spelling.keys() - table.keys():
        del document[spelling[key]]
    for key, value in table.items():
        written = spelling.get(key, key)
        old = document.get(written)
        if key == "source" and isinstance(old, list):
            _update_sources(old, value)
        elif isinstance(value, Mapping) and isinstance(old, MutableMapping):
            _update(old, value)
        elif old != value:
            document[written] = value


def _update_sources(written: list[Any], sources: list[Table]) -> None:
    # When a source was removed, its comments go with it rather than to its neighbour.
    for position in range(len(sources)):
        while len(written) > len(sources) and any(
            written[position].get(key) != sources[position].get(key) for key in ("data", "name")
        ):
            del written[position]
    del written[len(sources) :]
    for old, source in zip(written, sources, strict=False):
        _update(old, source)
    for source in sources[len(written) :]:
        written.append(source)


def _map_paths(table: Table, change: Callable[[str], str]) -> Table:
    changed = dict(table)
    for key in ("data", *FURTHER_FILES, *FOLDER_KEYS):
        name = table.get(key)
        if isinstance(name, str) and name and (key != "data" or is_path(name)):
            moved = change(name)
            # A misspelt data set stays a name, and gets "did you mean".
            if key != "data" or Path(name).suffix or "/" in name or os.path.lexists(moved):
                changed[key] = moved
    if "source" in table:
        changed["source"] = [_map_paths(own, change) for own in table["source"]]
    return changed


def _relative(name: str, folder: Path) -> str:
    """Relative to the config's folder if it lies inside it, so that the two can move together."""
    path = Path(name).expanduser().absolute()
    if not path.is_relative_to(folder):
        return str(path)
    return f"./{path.relative_to(folder).as_posix()}"
