"""When results may be added to a run, or two runs merged: only more points and repetitions."""

from collections.abc import Iterator
from typing import Any

from rl_tui.engine.config.config import Config
from rl_tui.engine.core import values
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import Effect
from rl_tui.engine.data import is_path
from rl_tui.engine.experiments.base import Experiment
from rl_tui.engine.experiments.options import FURTHER_FILES, TEST_FILES, SourceOptions

# Options with these effects change no result that is already there.
FREE = (Effect.POINTS, Effect.REPETITIONS, Effect.DISPLAY)


def differences(
    experiment: Experiment, old: SourceOptions, new: SourceOptions
) -> Iterator[tuple[str, str]]:
    """The options that make two sources different models, each with the change in words."""
    for key, value in old:
        other = getattr(new, key)
        if value == other or all(experiment.effect(key, each) in FREE for each in (old, new)):
            continue
        if not all(experiment.applies(key, each) for each in (old, new)) and key == "alpha":
            continue  # `n` has taken its place, and says so
        # A file may move; its fingerprint tells whether it is the same.
        moved = (
            is_path(value) and is_path(other)
            if key == "data"
            else key in FURTHER_FILES and value and other
        )
        if not moved:
            yield key, _change(value, other)


def check_same(stored: Config, asked: Config, run_name: str) -> None:
    """Raise InputError unless `asked` would compute just what the stored session does."""
    refusal = f"{run_name} holds another config"
    _check_extends(stored, asked, refusal)
    for old, new in zip(stored.sources, asked.sources, strict=True):
        for key, was in old:
            now = getattr(new, key)
            same = set(was) == set(now) if isinstance(was, tuple) else was == now
            if (
                not same
                and key not in ("data", *TEST_FILES)
                and stored.experiment.effect(key, old) is not Effect.DISPLAY
            ):
                change = _change(was, now)
                raise InputError(f"{refusal}: {key} {change}. `rl-tui resume` extends a run")


def extended(stored: Config, asked: Config, run_name: str) -> Config:
    """The stored session with the points and repetitions of `asked` added."""
    _check_extends(stored, asked, f"cannot resume {run_name}")
    table = asked.resolved()
    pairs = zip(stored.sources, asked.sources, strict=True)
    table["source"] = [joined(old, new).as_table() for old, new in pairs]
    return Config.stored(table)


def joined(old: SourceOptions, new: SourceOptions) -> SourceOptions:
    """One source with the lists and repetitions of both."""
    grown: dict[str, Any] = {"name": old.name}
    for key in new.model_fields_set:
        value, other = getattr(old, key), getattr(new, key)
        if isinstance(value, tuple):
            grown[key] = tuple(dict.fromkeys(value + other))
    grown["seeds"] = max(old.seeds, new.seeds)
    return new.model_copy(update=grown)


def _check_extends(stored: Config, asked: Config, refusal: str) -> None:
    for key in ("experiment", "shard"):
        if (was := getattr(stored.session, key)) != (now := getattr(asked.session, key)):
            raise InputError(f"{refusal}: {key} {_change(was, now)}")
    if len(stored.sources) != len(asked.sources):
        was, now = (", ".join(each.name for each in config.sources) for config in (stored, asked))
        raise InputError(f"{refusal}: its data {_change(was, now)}")
    for old, new in zip(stored.sources, asked.sources, strict=True):
        for key, change in differences(stored.experiment, old, new):
            raise InputError(f"{refusal}: {key} of {old.name!r} {change}")
        if not set(new.dim) & set(old.dim):
            change = _change(old.dim, new.dim)
            raise InputError(
                f"{refusal}: dim of {old.name!r} {change}. To add a p, list an old one too"
            )


def _change(was: Any, now: Any) -> str:
    return f"was {values.as_text(was)!r}, and is now {values.as_text(now)!r}"
