"""The config as the form holds it: keys that may be invalid, and the edits that keys make."""

import copy
import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from rl_tui.engine.config.config import SESSION_KEYS, Table, rivals_of
from rl_tui.engine.config.fields import Option, all_options
from rl_tui.engine.core import values
from rl_tui.engine.experiments.options import TEST_FILES
from rl_tui.tui.state.form_options import OWN_KEYS

FIRST_LAMBDA = 0.001  # one step up from 0
OF_THE_DATA = (
    *("features", "scale_features", "preprocess", "classes"),
    *("label_column", "index_column", "labels_file", "array", "missing"),
    *("group_column", "duplicates", "literal_labels", *TEST_FILES),
)


class Draft:
    """`scope` is the position of the source being edited; None edits them all."""

    def __init__(self, table: Table) -> None:
        self.table = copy.deepcopy(table)
        self.scope: int | None = None
        self.options = all_options()
        self._other_experiments: dict[str, Table] = {}

    def snapshot(self) -> Table:
        return copy.deepcopy(self.table)

    @property
    def sources(self) -> list[Table]:
        """Each source's own keys."""
        return self.table.get("source", [{}])

    @property
    def in_scope(self) -> list[int]:
        return list(range(len(self.sources))) if self.scope is None else [self.scope]

    @property
    def experiment(self) -> str:
        name = self.table.get("experiment", self.options["experiment"].default)
        return values.as_text(name).strip().lower()

    def given(self, key: str, position: int) -> str | None:
        value = self.sources[position].get(key, self.table.get(key))
        return None if value is None else values.as_text(value)

    def set(self, key: str, text: str) -> None:
        """Empty text takes the key away, so that the shared value or the default counts."""
        if key == "data" and any(_is_own(x) for x in (text, *map(self._data, self.in_scope))):
            self._forget_the_data()
        elif key == "data" and any(text != self._data(at) for at in self.in_scope):
            self._forget(TEST_FILES)  # a test file fits one data set, and no model
        elif key == "test" and not text.strip():
            self._forget(["test_labels_file"])
        if key in SESSION_KEYS:
            tables = [self.table]
        elif self.scope is not None:
            tables = [self.sources[self.scope]]
        else:
            # Wherever the key stands now, so that it keeps its comments when it is saved.
            tables = [own for own in self.sources if key in own]
            if key in self.table or len(tables) < len(self.sources):
                tables.append(self.table)
        for table in tables:
            if text.strip():
                table[key] = _typed(self.options[key], text)
                for rival in rivals_of([key]):
                    table.pop(rival, None)
            else:
                table.pop(key, None)

    def _data(self, position: int) -> str:
        return self.given("data", position) or ""

    def _forget_the_data(self) -> None:
        """One's own file starts as it is: with no feature map, columns or classes of other data."""
        if self.given("classes", self.in_scope[0]) and not self.given("labels", self.in_scope[0]):
            self.set("labels", "class")  # which they implied
        self._forget(OF_THE_DATA)

    def _forget(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.set(key, "")
            if key in self.table:  # the other sources keep it
                self.sources[self.in_scope[0]][key] = self.options[key].default

    def switch_experiment(self, name: str) -> None:
        """Each experiment has sources of its own, which come back when it does."""
        if name == self.experiment:
            return
        lasting = [key for key in SESSION_KEYS if not self.options[key].traits.per_experiment]
        kept = {key: value for key, value in self.table.items() if key in lasting}
        self._other_experiments[self.experiment] = self.table
        self.table = self._other_experiments.get(name, {}) | {"experiment": name} | kept
        self.scope = None

    def add_source(self, data: str) -> None:
        if "source" not in self.table:
            self.table["source"] = [{k: self.table.pop(k) for k in OWN_KEYS if k in self.table}]
        self.sources.append({"data": data})
        self.scope = len(self.sources) - 1
        if _is_own(data):
            self._forget_the_data()
        else:
            self._forget(TEST_FILES)

    def remove_source(self) -> None:
        assert self.scope is not None and len(self.sources) > 1
        del self.sources[self.scope]
        self.scope = min(self.scope, len(self.sources) - 1) if len(self.sources) > 1 else None

    def step_lambda(self, direction: int, default: str) -> None:
        """Step every λ in scope, whether it is shared or a source's own."""
        tables = [self.sources[position] for position in self.in_scope]
        if self.scope is None and any("lam" not in own for own in tables):
            tables = [own for own in tables if "lam" in own] + [self.table]
        shared = self.table.get("lam", default)
        for table in tables:
            text = stepped(values.as_text(table.get("lam", shared)), direction)
            table["lam"] = _typed(self.options["lam"], text)


def _is_own(data: str) -> bool:
    """By its spelling alone, since a name that is half typed is no file."""
    return "/" in data or "." in data


def stepped(text: str, direction: int) -> str:
    """A LIST one step up or down: along 1, 2, 5, 10 if it lies there, else doubled or halved."""
    items = [item.strip().split(":") for item in text.split(",") if item.strip()]
    try:
        numbers = [float(end) for item in items for end in item[:2]]
    except ValueError:
        return text
    if not any(numbers):
        return values.as_text(FIRST_LAMBDA) if direction > 0 else text
    if not all(x == 0 or 1e-100 < x < 1e100 for x in numbers):
        return text
    ladder = all(x == 0 or x == _rung(round(3 * math.log10(x))) for x in numbers)
    factor = 2.0 if direction > 0 else 0.5

    def step(x: float) -> str:
        moved = _rung(round(3 * math.log10(x)) + direction) if x and ladder else x * factor
        return values.as_text(moved)

    return ",".join(
        ":".join([*(step(float(end)) for end in item[:2]), *item[2:]]) for item in items
    )


def _rung(index: int) -> float:
    return float(f"{(1, 2, 5)[index % 3]}e{index // 3}")


def _typed(option: Option, text: str) -> Any:
    """Text as a person would write it in TOML, wherever that means exactly the same."""
    if option.is_switch and text in ("true", "false"):
        return text == "true"
    parts = [_number(part) for part in text.split(",")]
    numeric = not any(isinstance(part, str) for part in parts)
    if (option.choices and option.choices.many) or (numeric and not option.is_text):
        return parts[0] if len(parts) == 1 else parts
    return text


def _number(text: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            number = kind(text)
            if values.as_text(number) == text and abs(number) < 2**63:
                return number
    return text
