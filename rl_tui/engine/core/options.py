"""How an option is declared, once: its type, default, limit and help, and what it bears on.

Flags, TOML keys, the app's form, made-up source names, the theory cache's key and what `resume`
may change are all derived from these declarations.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from types import MappingProxyType
from typing import Annotated, Any, Protocol

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from rl_tui.engine.core import values
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.quantities import Quantity

# The headings of the form, in order.
SECTIONS = ("Data", "Learning", "Run", "More")


class Effect(Enum):
    """What an option's value bears on."""

    MODEL = auto()  # any result may depend on it; the default, since it is the safe one
    SIMULATION = auto()  # only fits do
    POINTS = auto()  # each of its values adds results, which name that value
    REPETITIONS = auto()
    DISPLAY = auto()
    EXECUTION = auto()  # where a run is done, and what is noted of it


@dataclass(frozen=True)
class Traits:
    effect: Effect = Effect.MODEL
    section: str | None = "Learning"  # None keeps it out of the form
    applies: Callable[[Any], bool] = lambda source: True
    in_name: bool = True  # of sources that differ in it, unless it is a list
    per_source: bool = False  # it tells sources apart, so the form never sets it for all
    per_experiment: bool = False  # it does not carry over when the form changes experiment
    stored: bool = True  # in a run's own config; unlike how one call prints, and where
    rival: str = ""  # an option that this one takes the place of, and the other way round
    when_empty: str = ""  # what no value means, where that needs saying


@dataclass(frozen=True, eq=False)
class Choices:
    """Marks an option whose values forms and shell completion can offer."""

    names: Iterable[str]
    many: bool = False  # a comma list of them
    closed: bool = True  # no other value is allowed
    meanings: Mapping[str, Any] = field(default_factory=dict)  # text, or what has a `summary`
    or_file: str = ""  # what a file given in their place would be

    def meaning(self, name: str) -> str:
        try:
            found = self.meanings.get(name, "")
        except InputError as broken_plug_in:
            return broken_plug_in.message
        return str(getattr(found, "summary", found))


class OptionModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True, defer_build=True)


def named_by(source: "Source", *options: str) -> tuple[str, ...]:
    """The names that these options hold, each once. A source need not have the options."""
    values = (getattr(source, option, ()) for option in options)
    names = (name for value in values for name in ([value] if isinstance(value, str) else value))
    return tuple(dict.fromkeys(filter(None, names)))


class Part:
    """What a registry holds. Its options apply to a source only while the source uses it."""

    name: str
    summary: str = ""
    title: str = ""  # what a caption calls it, if not by its name
    Options: type[OptionModel] = OptionModel
    quantities: Mapping[str, Quantity] = MappingProxyType({})  # the new metrics that it reports


class Source(Protocol):
    """A source's options as a part sees them: the shared ones, and any that a part declares."""

    @property
    def data(self) -> str: ...

    @property
    def labels(self) -> str: ...

    @property
    def loss(self) -> tuple[str, ...]: ...

    def __getattr__(self, option: str) -> Any: ...


def option(default: Any, help: str, label: str | None = None, **traits: Any) -> Any:
    """Declare an option. The default is written as a user would write it."""
    extra: dict[str, Any] = {"traits": Traits(**traits)}
    return Field(default=default, description=help, title=label, json_schema_extra=extra)


@cache
def traits_of(model: type[BaseModel], name: str) -> Traits:
    """Those of its first declaration: a subclass may change an option's default, not its nature."""
    declarations = (getattr(each, "model_fields", {}) for each in reversed(model.__mro__[:-2]))
    extra: Any = next(fields[name] for fields in declarations if name in fields).json_schema_extra
    return extra["traits"] if extra else Traits()


# What follows an option's type in `Annotated`: how its text is read, and what may be offered.


def number(*limits: float, **kind: bool) -> BeforeValidator:
    return BeforeValidator(values.number(*limits, **kind))


def listed(*limits: float, **kind: Any) -> BeforeValidator:
    """A LIST."""
    return BeforeValidator(values.numbers(*limits, **kind))


def one_or_more(*limits: float, **kind: Any) -> BeforeValidator:
    """A LIST that is an axis only if it has several values. A single value stays a number."""
    parse = values.numbers(*limits, **kind)
    return BeforeValidator(lambda given: found[0] if len(found := parse(given)) == 1 else found)


def one_of(what: str, allowed: Iterable[str]) -> BeforeValidator:
    return BeforeValidator(values.name(what, allowed))


def choice_of(
    what: str, names: Iterable[str], many: bool = False
) -> tuple[BeforeValidator, Choices]:
    """One of the names, or a comma list of `many`, on offer. A mapping says what each means."""
    reader = BeforeValidator(values.names(what, names)) if many else one_of(what, names)
    return reader, Choices(names, many, meanings=names if isinstance(names, Mapping) else {})


NumberList = tuple[float, ...]
Text = Annotated[str, BeforeValidator(values.text)]
Positive = Annotated[float, number(0, exclusive=True)]
Share = Annotated[float, number(0, 1, exclusive=True)]
