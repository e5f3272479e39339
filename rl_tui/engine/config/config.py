"""The session config: the keys as the user gave them, and the sources that they resolve to."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from rl_tui.engine.config.fields import options_of, source_options
from rl_tui.engine.config.presets import without_stale_words
from rl_tui.engine.config.session import SessionOptions
from rl_tui.engine.config.wording import stem_of
from rl_tui.engine.core import values
from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.core.options import SECTIONS, Effect, traits_of
from rl_tui.engine.core.quantities import DECLARED, METRICS
from rl_tui.engine.data import as_path, check_data, check_features, check_test, is_model, is_path
from rl_tui.engine.experiments import EXPERIMENTS
from rl_tui.engine.experiments.base import Experiment
from rl_tui.engine.experiments.options import FURTHER_FILES, STORED, SourceOptions
from rl_tui.engine.losses.own import check_names_differ

VERSION = 1
MOST_SOURCES = 100

SESSION_KEYS = tuple(SessionOptions.model_fields)
# A table of the values that --quick takes in place of its own choices.
WHEN_QUICK = "when_quick"

Table = dict[str, Any]
T = TypeVar("T")
ModelT = TypeVar("ModelT", bound=BaseModel)


@dataclass(frozen=True)
class Complaint:
    field: str | None
    message: str
    source: int | None = None  # its position, for a problem of one source


class ConfigError(InputError):
    """Every problem of a config, for a form. Its message is the first one's."""

    def __init__(self, problems: list[Complaint], names: Sequence[str] = ()) -> None:
        """Given the `names` of several sources, the message says which one is at fault."""
        first = problems[0]
        where = ""
        if len(names) > 1 and first.source is not None:
            where = f"source {first.source + 1} ({names[first.source][:70]}): "
        super().__init__(where + first.message, first.field)
        self.problems, self._names = problems, names

    def __reduce__(self) -> tuple[Any, ...]:
        return ConfigError, (self.problems, self._names)


class Config:
    """A validated session. Its keys are those of the TOML file: `Config(data="digits", lam=1)`.

    `table` holds the keys as given, `session` the options of the whole session, and `sources` the
    full options of each source. A key can also be read as an attribute, if the sources agree on it.
    """

    def __init__(self, **keys: Any) -> None:
        self.table = normalise(keys)
        self.session = session_options(self.table)
        self.sources = _sources(self.experiment, self.table)
        check_names_differ(_losses_given(self.table))
        _check_metric(self.session.metric)
        of_preset = partial(_sources, self.experiment)
        current = without_stale_words(self.table, self.experiment, self.sources, of_preset)
        if current != self.table:
            self.table, self.session = current, session_options(current)
            self.sources = _sources(self.experiment, current)
        for source in self.sources:
            if self.session.shard and source.target_sem:
                message = "needs all repetitions in one run, so it cannot be combined with shard"
                with self.naming(source):
                    raise ConfigError([Complaint("target_sem", message)])

    @classmethod
    def stored(cls, resolved: Mapping[str, Any]) -> "Config":
        """The config of a stored run, which opens even where its files and extras are absent."""
        config = cls.__new__(cls)
        config.table = normalise(resolved)
        config.session = session_options(config.table)
        if not all("name" in own for own in config.table.get("source", [{}])):
            raise InputError("the run's config.toml has been edited: it must name each source")
        options = config.experiment.Options
        config.sources = tuple(
            _each_source(config.table, partial(validated, options, context=STORED))
        )
        return config

    @property
    def experiment(self) -> Experiment:
        return EXPERIMENTS[self.session.experiment]

    def __getattr__(self, key: str) -> Any:
        if key in SESSION_KEYS:
            return getattr(self.session, key)
        if (
            key in source_keys()
            and len(found := {getattr(each, key) for each in self.sources}) == 1
        ):
            return found.pop()
        raise AttributeError(f"{key!r} is no key that all sources share; see .sources")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Config) and self._meaning() == other._meaning()

    def _meaning(self) -> Table:
        """With every default, since a stored config lacks the options that came after it."""
        return self.resolved() | {"source": [each.model_dump() for each in self.sources]}

    def __repr__(self) -> str:
        return f"Config({', '.join(f'{key}={value!r}' for key, value in self.table.items())})"

    @contextmanager
    def naming(self, source: SourceOptions) -> Iterator[None]:
        """Make the errors of work on one of several sources say which it is."""
        try:
            yield
        except InputError as error:
            names = [each.name for each in self.sources]
            if len(names) == 1:
                raise
            raise ConfigError(_problems_of(error, names.index(source.name)), names) from error

    def resolved(self) -> Table:
        """Every option that applies, spelt out, so that no later default changes a stored run."""
        kept = {key for key in SESSION_KEYS if traits_of(SessionOptions, key).stored}
        session = self.session.model_dump(mode="json", include=kept, exclude_defaults=True)
        sources = [source.as_table() for source in self.sources]
        return {
            "version": VERSION,
            "experiment": self.experiment.name,
            **session,
            "source": sources,
        }

    def without_effect(self, keys: Iterable[str]) -> list[str]:
        """Those of `keys` that apply to no source."""
        used = {key for source in self.sources for key in source.model_fields_set}
        return [key for key in keys if key in source_keys() and key not in used]


def source_keys() -> tuple[str, ...]:
    models = (each.Options for each in EXPERIMENTS.usable().values())
    return tuple(dict.fromkeys(key for model in models for key in model.model_fields))


def normalise(keys: Mapping[str, Any]) -> Table:
    """Check the version and the keys' names. Dashes count as underscores, and None as absent."""
    version = keys.get("version", VERSION)
    if type(version) is not int or version < 1:
        raise ConfigError([Complaint("version", f"must be {VERSION}, not {version!r}")])
    if version > VERSION:
        message = f"this config has format {version}, and we read up to {VERSION}: upgrade rl-tui"
        raise ConfigError([Complaint("version", message)])
    table = _known_keys(keys, (*source_keys(), *SESSION_KEYS, "source", "version", WHEN_QUICK))
    table.pop("version", None)
    if "source" in table:
        sources = table["source"]
        if not isinstance(sources, list | tuple) or not all(
            isinstance(s, Mapping) for s in sources
        ):
            raise ConfigError([Complaint("source", "write each source as a [[source]] table")])
        if not 1 <= len(sources) <= MOST_SOURCES:
            raise ConfigError([Complaint("source", f"give from 1 to {MOST_SOURCES} sources")])
        table["source"] = _each_source(
            table, lambda own: _known_keys(own, (*source_keys(), WHEN_QUICK))
        )
    if isinstance(table.get("data"), list):
        if "source" in table or not table["data"]:
            raise ConfigError([Complaint("data", "give one or more, or else [[source]] tables")])
        data = table.pop("data")
        table |= {"data": data[0]} if len(data) == 1 else {"source": [{"data": d} for d in data]}
    return table


def override(table: Mapping[str, Any], flags: Mapping[str, Any]) -> Table:
    """Apply flags: each overrides every source, and `data` replaces the sources."""
    merged, given = normalise(table), normalise(flags)
    if "data" in given or "source" in given:
        for key in ("source", "data", "name", "title", "description"):
            merged.pop(key, None)
    replaced = given.keys() | rivals_of(given)
    if "source" in merged:
        merged["source"] = [_without(own, replaced) for own in merged["source"]]
    return _without(merged, rivals_of(given)) | given


def rivals_of(keys: Iterable[str]) -> set[str]:
    """The options that these take the place of, as `n` does of `alpha`."""
    families: dict[str, set[str]] = {}
    for key, option in source_options().items():
        if rival := option.traits.rival:
            families[key] = families.setdefault(rival, {rival})
            families[key].add(key)
    return {rival for key in keys for rival in families.get(key, set()) - {key}}


def _without(table: Table, keys: set[str]) -> Table:
    return {key: value for key, value in table.items() if key not in keys}


def quickened(config: Config, keep: Iterable[str] = ()) -> Config:
    """A small version of the session. The keys in `keep` stay as they are."""
    table, kept = copy.deepcopy(config.table), set(keep)
    shared = table.pop(WHEN_QUICK, {})
    for own, source in zip(table.get("source", [table]), config.sources, strict=True):
        smaller = config.experiment.quick(source) | shared | own.pop(WHEN_QUICK, {})
        for key in smaller.keys() & source.model_fields_set - kept:
            if values.as_text(smaller[key]) != values.as_text(getattr(source, key)):
                own[key] = smaller[key]
    return Config(**table)


def _known_keys(keys: Mapping[str, Any], allowed: tuple[str, ...]) -> Table:
    table: Table = {}
    for spelling, value in keys.items():
        key = str(spelling).replace("-", "_")
        if key in SESSION_KEYS and key not in allowed:
            raise ConfigError(
                [Complaint(key, "is for the whole session: put it above any [[source]]")]
            )
        if key not in allowed:
            raise ConfigError([Complaint(None, unknown("config key", str(spelling), allowed))])
        if key == WHEN_QUICK:
            if not isinstance(value, Mapping):
                raise ConfigError([Complaint(key, "must be a table of options")])
            value = _known_keys(value, source_keys())
        named = value if isinstance(value, list | tuple) else [value]
        if (
            key in ("data", "test")
            and value is not None
            and not all(isinstance(x, str | Path | int | float) for x in named)
        ):
            message = "takes a name or a path here; give arrays to run, predict or probe"
            raise ConfigError([Complaint(key, message)])
        if value is not None:
            table[key] = _plain(value)
    return table


def _plain(value: Any) -> Any:
    """Python callers' arrays, ranges and paths, as TOML would hold them."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, range):
        return list(value[: values.LONGEST_LIST + 1])
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, Path) else value


def validated(model: type[ModelT], keys: Mapping[str, Any], context: str = "") -> ModelT:
    try:
        return model.model_validate(dict(keys), context=context)
    except ValidationError as error:
        problems = [
            Complaint(
                ".".join(map(str, each["loc"][:2])) or None,
                each["msg"].removeprefix("Value error, "),
            )
            for each in error.errors()
        ]
        raise ConfigError(problems) from None


def session_options(table: Table) -> SessionOptions:
    """The session's own options among the keys of `table`."""
    return validated(SessionOptions, {k: v for k, v in table.items() if k in SESSION_KEYS})


def _check_metric(metric: str) -> None:
    """Not for a stored run, which may hold metrics of parts that are not here."""
    if metric and metric not in METRICS | DECLARED:
        EXPERIMENTS.usable()  # a plug-in names its own metrics as it loads
    if metric and metric not in (known := METRICS | DECLARED):
        raise ConfigError([Complaint("metric", unknown("metric", metric, known))])


def _sources(experiment: Experiment, table: Table) -> tuple[SourceOptions, ...]:
    return _named(_each_source(table, partial(_source, experiment, table)))


def _losses_given(table: Table) -> Iterator[object]:
    for own in table.get("source", [{}]):
        given = own.get("loss", table.get("loss"))
        yield from given if isinstance(given, Iterable) else [given]


def _each_source(table: Table, read: Callable[[Table], T]) -> list[T]:
    """Read every source's own table, and gather the problems of all."""
    tables = table.get("source", [{}])
    found, problems = [], []
    for position, own in enumerate(tables):
        try:
            found.append(read(own))
        except ConfigError as error:
            problems += _problems_of(error, position)
        except InputError as error:
            problems.append(Complaint(error.field or "data", error.message, position))
    if not problems:
        return found
    first = problems[0]
    if all(replace(first, source=position) in problems for position in range(len(tables))):
        raise ConfigError(problems)  # no one source is to blame
    raise ConfigError(problems, [_given_name({**table, **own}) for own in tables])


def _problems_of(error: InputError, position: int) -> list[Complaint]:
    if isinstance(error, ConfigError):
        return [replace(problem, source=position) for problem in error.problems]
    return [Complaint(error.field, error.message, position)]


def _given_name(keys: Table) -> str:
    """Of a source whose keys may be invalid."""
    data, features = keys.get("data") or "default data", keys.get("features") or "none"
    return str(keys.get("name") or stem_of(str(data), str(features)))


def _source(experiment: Experiment, shared: Table, own: Table) -> SourceOptions:
    fields = experiment.Options.model_fields
    keys = _without(shared, rivals_of(own)) | own
    given = validated(experiment.Options, {k: v for k, v in keys.items() if k in fields})
    for key, option in options_of(experiment.Options).items():
        if key in keys and option.traits.rival and (rivals := rivals_of([key]) & keys.keys()):
            raise InputError(f"takes the place of {min(rivals)}, so give only one of the two", key)
    check_data(given.data)
    check_features(given.features)
    check_test(given.data, given.test, given.test_labels_file)
    if own.get("features", "none") != "none" and is_model(given.data):
        raise InputError(f"a feature map needs a pool, and {given.data} is a model", "features")
    applicable = {key: value for key, value in given if experiment.applies(key, given)}
    if is_path(given.data):
        applicable["data"] = str(Path(given.data).expanduser().absolute())
    for key in filter(applicable.get, FURTHER_FILES):
        applicable[key] = str(as_path(applicable[key]))
    source = validated(experiment.Options, applicable)
    for key in source.model_axes().keys() - experiment.axes(source).keys():
        raise InputError(f"{experiment.name} takes one value, not a list", key)
    experiment.check(source)
    return source


def _named(sources: list[SourceOptions]) -> tuple[SourceOptions, ...]:
    """Give each source a name of its own, which says what sets it apart."""
    stems = [source.name or stem_of(source.data, source.features) for source in sources]
    named: dict[str, SourceOptions] = {}
    for position, (source, stem) in enumerate(zip(sources, stems, strict=True)):
        if source.name in named:
            raise ConfigError(
                [Complaint("name", f"two sources are named {source.name!r}", position)]
            )
        twins = [other for other, its in zip(sources, stems, strict=True) if its == stem]
        marks = [
            f"{key}={values.as_text(getattr(source, key))}"
            for key in _naming_keys(source)
            if getattr(source, key) not in ("", None)
            and len({getattr(twin, key) for twin in twins}) > 1
        ]
        name = base = source.name or " ".join([stem, *marks])
        count = 1
        while name in named:
            count += 1
            name = f"{base} #{count}"
        named[name] = source.model_copy(update={"name": name})
    return tuple(named.values())


def _naming_keys(source: SourceOptions) -> list[str]:
    """The options of one value that make a source another model, in the form's order."""
    traits = {
        key: traits_of(type(source), key) for key, value in source if not isinstance(value, tuple)
    }
    return [
        key
        for section in SECTIONS
        for key, its in traits.items()
        if its.section == section
        and its.in_name
        and its.effect in (Effect.MODEL, Effect.SIMULATION)
    ]
