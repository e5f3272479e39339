"""What a probe takes a file's labels for, where the user has not said."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rl_tui.engine.core import values
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import MODELS
from rl_tui.engine.labels import LABELS
from rl_tui.engine.labels.class_names import are_decimals, as_numbers, may_be_amounts

# Whole numbers are no classes if this share of them occurs only once.
LONE_VALUES = 0.1


def labels_by_options(keys: Mapping[str, Any]) -> str | None:
    """None if it depends on the data."""
    model = MODELS.get(str(keys.get("data")))
    if "labels" in keys:
        return str(keys["labels"])
    if model and model.own_labels:
        return model.own_labels
    split = "label_noise" in keys or "/" in values.as_text(keys.get("classes"))
    return "class" if split else None


def labels_by_data(keys: Mapping[str, Any], names: Sequence[str], counts: Sequence[int]) -> str:
    """`counts` holds the rows of each class."""
    listed = values.as_text(keys.get("classes"))
    losses = values.as_text(keys.get("loss", "square")).replace(" ", "").split(",")
    if not listed and are_decimals(names):
        if losses != ["square"]:
            raise _not_classes("decimal numbers", names, " with the square loss")
        return "target"
    if not listed and may_be_amounts(names) and np.mean(np.equal(counts, 1)) > LONE_VALUES:
        raise _not_classes("whole numbers, many of which occur only once", names)
    for_two_only = not set(losses) <= set(LABELS["multiclass"].losses) or _has_two_class_option(
        keys
    )
    words = listed.split(",")  # a range, such as 0-4, is no one class
    two = len(words) == 2 and not any("-" in x[1:] and x not in names for x in words)
    two = two if listed else len(names) == 2
    return "class" if for_two_only and two else "multiclass"


def _has_two_class_option(keys: Mapping[str, Any]) -> bool:
    usual = {"l1": ("", "0", "0.0"), "bias": ("", "none", "learned"), "solver": ("", "auto")}
    return any(
        word.strip() not in words
        for key, words in usual.items()
        for word in values.as_text(keys.get(key)).split(",")
    )


def _not_classes(what: str, names: Sequence[str], condition: str = "") -> InputError:
    numbers = as_numbers(names)
    return InputError(
        f"the labels take {len(names):,} values from {min(numbers):g} to {max(numbers):g}: {what}."
        f" For a regression, use --labels target{condition}; for classes, --labels multiclass",
        "labels",
    )
