"""The Typer app. A command's module loads only when that command is called, so help is quick."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import rl_tui

# name: (module in this package, help). The module holds a function or a Typer app of that name.
COMMANDS = {
    "tui": ("interactive", "Open the app on a config or preset."),
    "run": ("compute", "Theory and simulation, headless."),
    "theory": ("compute", "The theory alone."),
    "probe": ("compute", "A linear probe of labelled data: test error against n."),
    "inspect": ("inspection", "Show what would be read from a file, and why."),
    "list": ("manage", "List the runs."),
    "show": ("report", "Print runs: shards merged, others overlaid."),
    "export": ("report", "Write runs as CSV, JSON or a figure; or a probe's model or suspects."),
    "apply": ("applying", "Predict the labels of new rows with a saved model."),
    "watch": ("report", "Follow a run as it goes."),
    "cancel": ("manage", "Stop a run, on any host."),
    "resume": ("compute", "Finish a run, or extend it."),
    "delete": ("manage", "Delete runs."),
    "presets": ("listings", "List the presets, or print one."),
    "data": ("listings", "List or fetch data sets."),
    "cache": ("listings", "List or clear prepared features."),
    "doctor": ("doctor", "Report on this installation."),
}
SETTINGS: dict[str, Any] = {
    "context_settings": {"help_option_names": ["-h", "--help"]},
    "pretty_exceptions_enable": False,
}


class LazyCommands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, (_, summary) in COMMANDS.items():
            self.add_command(TyperCommand(name, help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in COMMANDS:
            self.add_command(_load(args[0]), args[0])
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        from rl_tui.cli.terminal import exit_codes

        with exit_codes():
            return super().invoke(ctx)


def _load(name: str) -> Any:
    module, summary = COMMANDS[name]
    found = getattr(import_module(f"rl_tui.cli.{module}"), f"{name}_command")
    if not isinstance(found, typer.Typer):
        function, found = found, typer.Typer(add_completion=False, **SETTINGS)
        found.command(name)(function)
    command = typer.main.get_command(found)
    command.help = f"{summary}\n\n{command.help or ''}".strip()
    return command


app = typer.Typer(cls=LazyCommands, **SETTINGS)


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    ascii: Annotated[bool, typer.Option("--ascii", help="Draw with plain ASCII.")] = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Replica theory against ERM fits. With no command, opens the app."""
    if version:
        print(f"rl-tui {rl_tui.__version__}")
        raise typer.Exit
    from rl_tui.cli import interactive, terminal

    terminal.choose_charset(ascii)
    if context.invoked_subcommand is None:
        if not interactive.has_terminal():
            print(context.get_help())
            raise typer.Exit(2)
        interactive.tui_command(ascii=ascii)
