"""`presets`, `data` and `cache`."""

from pathlib import Path
from typing import Annotated

import typer

from rl_tui.cli.app import SETTINGS
from rl_tui.cli.arguments import CacheDir, DataDir
from rl_tui.cli.progress import reporting
from rl_tui.cli.terminal import err, out, write_data
from rl_tui.engine import data
from rl_tui.engine.config.file import read_toml
from rl_tui.engine.config.presets import presets
from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.core.machine import format_bytes
from rl_tui.runs.interrupts import interrupt_on_signals
from rl_tui.runs.storage import arrays
from rl_tui.runs.storage.places import Places
from rl_tui.runs.storage.theory_cache import TheoryCache


def presets_command(
    name: Annotated[
        str | None,
        typer.Argument(help="Print this one as TOML.", autocompletion=lambda: list(presets())),
    ] = None,
) -> None:
    known = presets()
    if name is None:
        titles = [[each, read_toml(path).get("title", "")] for each, path in known.items()]
        out.table(["preset", "what it shows"], titles, left=2)
    elif name in known:
        write_data(known[name].read_text(encoding="utf-8"))
    else:
        raise InputError(unknown("preset", name, known))


data_command = typer.Typer(add_completion=False, name="data", **SETTINGS)
cache_command = typer.Typer(add_completion=False, name="cache", **SETTINGS)


@data_command.callback(invoke_without_command=True)
def data_group(context: typer.Context, data_dir: DataDir = None) -> None:
    context.obj = data_dir
    if context.invoked_subcommand is None:
        list_data(context)


@data_command.command("list")
def list_data(context: typer.Context, data_dir: DataDir = None) -> None:
    """The data sets, and whether each is here."""
    places = Places.find(data=data_dir or context.obj)
    rows = [
        [each.name, _whereabouts(each), each.summary] for each in data.list_datasets(places.folders)
    ]
    rows += [[name, "synthetic", model.summary] for name, model in data.MODELS.items()]
    out.table(["data", "state", "what it is"], rows, left=3)
    out.say(f"data folder: {places.data}", "dim")


def _whereabouts(status: data.DatasetStatus) -> str:
    if status.available:
        return f"here: {status.origin}"
    return status.problem or f"to download, {format_bytes(status.download_bytes)}"


@data_command.command("fetch")
def fetch_data(
    context: typer.Context,
    names: Annotated[list[str], typer.Argument(autocompletion=lambda: list(data.DATASETS))],
    data_dir: DataDir = None,
) -> None:
    """Download data sets, unless they are here already."""
    interrupt_on_signals()
    folders = Places.find(data=data_dir or context.obj).folders
    for name in names:
        with reporting() as listener:
            where = data.fetch(name, folders, listener.callbacks)
        out.say(f"{name}: {where}")


@cache_command.callback(invoke_without_command=True)
def cache_group(context: typer.Context, cache_dir: CacheDir = None) -> None:
    context.obj = cache_dir
    if context.invoked_subcommand is None:
        list_cache(context)


@cache_command.command("list")
def list_cache(context: typer.Context, cache_dir: CacheDir = None) -> None:
    """The prepared features and slow theories, with their sizes."""
    folder = Places.find(cache=cache_dir or context.obj).cache
    entries = [(each.key[:8], each.description, each.bytes) for each in data.list_cache(folder)]
    for key, (what, paths) in _other_entries(folder).items():
        if paths:
            entries.append(
                (key, what.format(len(paths)), sum(each.stat().st_size for each in paths))
            )
    if entries:
        rows = [[key, what, format_bytes(size)] for key, what, size in entries]
        out.table(["key", "what it holds", "size"], rows, left=2)
    out.say(f"{format_bytes(sum(size for *_, size in entries))} in {folder}", "dim")


@cache_command.command("clear")
def clear_cache(
    context: typer.Context,
    keys: Annotated[list[str] | None, typer.Argument(help="As listed; all if none.")] = None,
    cache_dir: CacheDir = None,
) -> None:
    """Remove cached entries. Nothing else in the folder is touched."""
    folder = Places.find(cache=cache_dir or context.obj).cache
    others = _other_entries(folder)
    pools = data.clear_cache(folder, [key for key in keys if key not in others] if keys else None)
    freed = sum(each.bytes for each in pools)
    for path in (path for key in others if not keys or key in keys for path in others[key][1]):
        freed += path.stat().st_size
        path.unlink()
    err.say(f"freed {format_bytes(freed)}")


def _other_entries(folder: Path) -> dict[str, tuple[str, list[Path]]]:
    return {
        "theory": ("{:,} points of slow theories", TheoryCache(folder).entries()),
        "arrays": ("{:,} sets of arrays from Python; runs keep their own", arrays.saved_in(folder)),
    }
