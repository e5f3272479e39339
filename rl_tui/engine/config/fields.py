"""The options as flags and forms need them, derived from their one declaration."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from rl_tui.engine.config.session import SessionOptions
from rl_tui.engine.core import values
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import Choices, Traits, traits_of
from rl_tui.engine.experiments import EXPERIMENTS


@dataclass(frozen=True)
class Option:
    name: str
    label: str
    help: str
    default: str  # as it would be typed
    is_switch: bool
    is_path: bool
    is_text: bool  # even where it looks like a number
    choices: Choices | None
    traits: Traits

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


def options_of(model: type[BaseModel]) -> dict[str, Option]:
    return {
        name: Option(
            name=name,
            label=declared.title or name.replace("_", " "),
            help=declared.description or "",
            default=values.as_text(declared.default),
            is_switch=declared.annotation is bool,
            is_path=Path in get_args(declared.annotation),
            is_text=declared.annotation is str or Path in get_args(declared.annotation),
            choices=next((each for each in declared.metadata if isinstance(each, Choices)), None),
            traits=traits_of(model, name),
        )
        for name, declared in model.model_fields.items()
    }


def source_options() -> dict[str, Option]:
    """The options of every experiment, each as the first experiment that has it declares it."""
    found: dict[str, Option] = {}
    for experiment in EXPERIMENTS.usable().values():
        for name, option in options_of(experiment.Options).items():
            found.setdefault(name, option)
    return found


def all_options() -> dict[str, Option]:
    return source_options() | options_of(SessionOptions)


def applicable(experiment_name: str, keys: dict[str, Any]) -> list[str]:
    """The options that apply to a source, even while some of its `keys` are invalid."""
    experiment = EXPERIMENTS[experiment_name]
    fields = experiment.Options.model_fields
    valid = {key: value for key, value in keys.items() if key in fields}
    try:
        source = experiment.Options(**valid)
    except ValidationError as error:
        wrong = {each["loc"][0] for each in error.errors() if each["loc"]} or set(valid)
        return applicable(experiment_name, {k: v for k, v in valid.items() if k not in wrong})
    try:
        return [name for name in fields if experiment.applies(name, source)]
    except InputError:
        return applicable(experiment_name, {k: v for k, v in valid.items() if k != "data"})
