"""Arguments that several commands take, with their shell completion."""

from pathlib import Path
from typing import Annotated

import typer


def complete_config(incomplete: str) -> list[str]:
    from rl_tui.engine.config.presets import presets

    return [*presets(), *complete_path(incomplete, ".toml")]


def complete_data(incomplete: str) -> list[str]:
    from rl_tui.engine.data import DATASETS

    return [*DATASETS, *complete_path(incomplete)]


def complete_run(incomplete: str) -> list[str]:
    from rl_tui.runs.storage import Places, RunStore

    names = RunStore(Places.find().runs).all()
    return [*filter(str.isprintable, names), *complete_path(incomplete, "/")]


def complete_path(incomplete: str, ending: str = "") -> list[str]:
    folder = incomplete[: incomplete.rfind("/") + 1]
    try:
        entries = sorted(Path(folder).expanduser().iterdir())
    except OSError:
        return []
    visible = (each for each in entries if each.name[0] != ".")
    names = (folder + each.name + ("/" if each.is_dir() else "") for each in visible)
    return [name for name in names if name.endswith(("/", ending)) and name.isprintable()]


ConfigName = Annotated[
    str | None,
    typer.Argument(
        metavar="[CONFIG]",
        help="A TOML file, a preset's name, or - for standard input.",
        autocompletion=complete_config,
    ),
]
RunName = Annotated[
    str, typer.Argument(metavar="RUN", help="A run's name or folder.", autocompletion=complete_run)
]
RunNames = Annotated[
    list[str],
    typer.Argument(metavar="RUN...", help="Runs' names or folders.", autocompletion=complete_run),
]
DataDir = Annotated[Path | None, typer.Option(help="The folder of data sets; else RL_TUI_DATA.")]
CacheDir = Annotated[Path | None, typer.Option(help="The feature cache; else RL_TUI_CACHE.")]
RunsDir = Annotated[Path | None, typer.Option(help="The folder of runs; else RL_TUI_RUNS.")]
Ascii = Annotated[bool, typer.Option("--ascii", help="Draw with plain ASCII.")]
