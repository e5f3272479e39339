"""A flag for each config option, made from the option's own declaration."""

import inspect
from collections.abc import Callable, Iterable
from typing import Annotated, Any, TypeVar

import typer
from rich.markup import escape

from rl_tui.cli.arguments import complete_path
from rl_tui.cli.terminal import choose_charset
from rl_tui.engine.config.config import session_options
from rl_tui.engine.config.fields import Option, options_of, source_options
from rl_tui.engine.config.session import SessionOptions
from rl_tui.engine.experiments.curve.options import CurveOptions
from rl_tui.views.figure.options import FigureOptions

CommandT = TypeVar("CommandT", bound=Callable[..., Any])

SOURCE, SESSION = source_options(), options_of(SessionOptions)
FIGURE = options_of(FigureOptions)
DISPLAY = ("metric", "view", "format", "ascii")
FOLDERS = ("data_dir", "cache_dir", "runs_dir")


def with_flags(names: Iterable[str]) -> Callable[[CommandT], CommandT]:
    """Replace a command's `**flags` by these options. Those not given arrive as None."""

    def decorate(command: CommandT) -> CommandT:
        own = list(inspect.signature(command).parameters.values())[:-1]
        added = [_parameter((SOURCE | SESSION | FIGURE)[name]) for name in names]
        command.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        command.__annotations__ |= {each.name: each.annotation for each in added}
        return command

    return decorate


def given(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None and value != []}


def session_of(flags: dict[str, Any]) -> SessionOptions:
    """The session's options among a command's flags. They also choose the characters to print."""
    session = session_options(given(flags))
    choose_charset(session.ascii)
    return session


def _parameter(option: Option) -> inspect.Parameter:
    # Values stay text here: the config parses them, so that files and forms get the same errors.
    kind: Any = bool if option.is_switch else list[str] if option.name == "data" else str
    help = option.help
    if option.choices:
        help += f" ({', '.join(option.choices.names)})"
    if option.name == "data":
        help += " Repeat it to compare several."
    flag = typer.Option(
        option.flag,
        help=escape(help),
        metavar=None if option.is_switch else _metavar(option),
        show_default=False if option.is_switch else option.default or False,
        rich_help_panel=_panel(option.name),
        autocompletion=_completer(option) if option.choices or option.is_path else None,
    )
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, flag],
    )


def _metavar(option: Option) -> str:
    if option.is_path:
        return "DIR"
    return "LIST" if "LIST" in option.help else "NAME" if option.choices else "VALUE"


def _panel(name: str) -> str:
    if name in FIGURE:
        return "Figure"
    if name in SESSION:
        return "Session"
    return (
        "Data, model and repetitions" if name in CurveOptions.model_fields else "Other experiments"
    )


def _completer(option: Option) -> Callable[[str], list[str]]:
    def complete(incomplete: str) -> list[str]:
        if option.choices is None:
            return complete_path(incomplete, "/")
        before = incomplete[: incomplete.rfind(",") + 1] if option.choices.many else ""
        files = complete_path(incomplete) if option.name == "data" and incomplete else []
        return [before + name for name in option.choices.names] + files

    return complete
