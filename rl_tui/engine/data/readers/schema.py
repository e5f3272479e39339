"""How a training file was read, so that a test file is read the same way."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Schema:
    """Each format fills its own fields. All are plain values, since the cache notes them."""

    # Of a table: each column's names, one for each row of the header, and its role's name.
    column_names: tuple[tuple[str, ...], ...] = ()
    column_roles: tuple[str, ...] = ()
    has_embedding: bool = False
    # Of an archive: the arrays that are read, and the samples and labels of its own test set.
    samples_array: str = ""
    labels_array: str = ""
    test_arrays: tuple[str, ...] = ()
    has_label_zero: bool = False  # so its labels do not count from 1, even in a MATLAB file
    # Of a LIBSVM file: the index of the first feature.
    first_index: int | None = None

    @staticmethod
    def from_json(noted: dict[str, Any]) -> "Schema":
        found: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in noted.items()
        }
        found["column_names"] = tuple(map(tuple, noted["column_names"]))
        return Schema(**found)


@dataclass(frozen=True)
class Training:
    """What the reader of a test file is told of the training data."""

    name: str  # for messages
    schema: Schema
    width: int
    is_same_file: bool
    has_labels_file: bool
    is_named_set: bool  # so the reading options can only be meant for the test file
    only_predicts: bool = False  # the rows are new ones for a saved model, and need no labels
