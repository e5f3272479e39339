"""Named parts of one kind: ours, and those that installed packages add by entry point."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from functools import cache, cached_property
from typing import Any, TypeVar

from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.core.options import Part
from rl_tui.engine.core.quantities import DECLARED

PartT = TypeVar("PartT", bound=Part)


class Registry(MutableMapping[str, PartT]):
    """A plug-in is listed without being imported, and is imported when it is first used."""

    def __init__(
        self,
        what: str,
        option: str,
        kind: type[Any],
        built_in: Mapping[str, PartT],
        group: str = "",
    ) -> None:
        self.what, self.option, self.built_in = what, option, built_in
        self._kind, self._group, self._loaded = kind, group, dict(built_in)
        self._given: dict[str, PartT] = {}  # by the caller's own code
        for part in built_in.values():
            DECLARED.update(part.quantities)

    def find(self, name: object) -> PartT:
        """The part, or an error for the user."""
        if not isinstance(name, str) or name not in self:
            raise InputError(unknown(self.what, str(name), self), self.option)
        return self[name]

    def usable(self) -> dict[str, PartT]:
        """Every part. A plug-in that is broken is left out, and fails only when it is asked for."""
        found = {}
        for name in self:
            try:
                found[name] = self[name]
            except InputError:
                continue
        return found

    def clash(self, name: str) -> str:
        """A notice if several parts go by this name, else nothing."""
        ours, given = self.built_in.get(name), self._given.get(name)
        # Our names are found in any case, so they hide those that differ only in that.
        points = [x for x in self._points if (x.name.lower() if ours else x.name) == name]
        # The one in use comes first. A package that is on the path twice lists its parts twice.
        rivals = list({x.value: _described(x) for x in reversed(points)}.values())
        if ours:
            rivals.insert(0, "rl-tui's own")
        if given and given is not ours and (ours or not self._is_plug_in(name, given)):
            rivals.insert(0, f"your {_class_name(given)}")
        if len(rivals) < 2:
            return ""
        return (
            f"More than one {self.what} is called {name!r}. The one in use is {rivals[0]}, and not"
            f" {' or '.join(rivals[1:])}. Give each a name of its own."
        )

    def __getitem__(self, name: str) -> PartT:
        if name not in self._loaded:
            self._loaded[name] = self._load(self._plug_ins[name])
            DECLARED.update(self._loaded[name].quantities)
        return self._loaded[name]

    def __setitem__(self, name: str, part: PartT) -> None:
        self._loaded[name] = self._given[name] = part
        DECLARED.update(part.quantities)

    def others(self, names: Iterable[str]) -> dict[str, PartT]:
        """Those of these parts that are not ours, and that a worker would lack."""
        return {name: self[name] for name in names if name not in self.built_in}

    def __delitem__(self, name: str) -> None:
        del self._loaded[name]
        self._given.pop(name, None)

    def __contains__(self, name: object) -> bool:
        return name in self._loaded or name in self._plug_ins

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self.built_in, *self._plug_ins, *self._loaded]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @cached_property
    def _points(self) -> list[Any]:
        points = _entry_points().select(group=self._group) if self._group else ()
        return sorted(points, key=lambda point: point.name)

    @cached_property
    def _plug_ins(self) -> dict[str, Any]:
        return {point.name: point for point in self._points}

    def _is_plug_in(self, name: str, part: PartT) -> bool:
        with suppress(KeyError, InputError):
            return type(self._load(self._plug_ins[name])) is type(part)
        return False

    def _load(self, point: Any) -> PartT:
        refusal = f"the {self.what} {point.name!r}, from {point.value},"
        try:
            found = point.load()
            part: PartT = found() if isinstance(found, type) else found
        except Exception as error:  # whatever another package's code may raise
            raise InputError(f"{refusal} does not load: {error!r}", self.option) from error
        if not isinstance(part, self._kind):
            raise InputError(f"{refusal} is no {self._kind.__name__}", self.option)
        if (name := getattr(part, "name", point.name)) != point.name:
            raise InputError(f"{refusal} calls itself {name!r}", self.option)
        return part


def by_name(*parts: PartT) -> dict[str, PartT]:
    named = {part.name: part for part in parts}
    for part in parts:
        if (kept := named[part.name]) is not part:
            warnings.warn(
                f"More than one part is called {part.name!r}. The one in use is"
                f" {_class_name(kept)}, and not {_class_name(part)}. Give each a name of its own.",
                stacklevel=2,
            )
    return named


def _class_name(part: object) -> str:
    return f"{type(part).__module__}.{type(part).__name__}"


def _described(point: Any) -> str:
    return f"{point.value} of the package {point.dist.name}" if point.dist else point.value


@cache
def _entry_points() -> Any:
    from importlib.metadata import entry_points

    return entry_points()
