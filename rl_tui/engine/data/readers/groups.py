"""Groups of rows that belong together, such as the visits of one patient."""

import shlex
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.errors import InputError, quoted
from rl_tui.engine.data.cache.digests import digest_numbers
from rl_tui.engine.data.readers.classes import as_text, lacks_label


def one_group_each(where: str, groups: np.ndarray | None, rows: int) -> np.ndarray | None:
    """A column or a row of numbers or words, as a vector."""
    if groups is None:
        return None
    if groups.shape not in ((rows,), (rows, 1), (1, rows)) or groups.dtype.kind not in "biufSU":
        raise InputError(
            f"{where} has {rows:,} samples, which need one group each, but its groups have "
            f"shape {groups.shape} and type {groups.dtype}.",
            "group_column",
        )
    return (np.char.decode(groups, "latin1") if groups.dtype.kind == "S" else groups).ravel()


def encode_groups(groups: np.ndarray | None) -> NDArray[np.int64] | None:
    """As 0 … G − 1 in order of appearance, so that the ids' type and spelling do not matter."""
    if groups is None:
        return None
    _, firsts, codes = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[codes].astype(np.int64)


def distinct_names(groups: np.ndarray) -> tuple[str, ...]:
    return as_text(np.unique(groups.ravel()[~lacks_label(groups.ravel())]))


def digest_groups(groups: NDArray[np.int64] | None) -> str:
    return "" if groups is None else digest_numbers(groups[None])


def ids_repeat(ids: np.ndarray) -> bool:
    """Whether some rows share an id, and not all. Missing ids are not shared."""
    present = ids[~lacks_label(ids)]
    return 1 < len(np.unique(present)) < len(present)


def shared_group_notices(
    where: str, test: Iterable[object], training: Iterable[object]
) -> list[str]:
    """Of the groups of a test file."""
    own = set(test)
    if not (count := len(own.intersection(training))):
        return []
    return [
        f"{where}: {count:,} of its {len(own):,} groups {'is' if count == 1 else 'are'} in the"
        " training data too, so its error may be lower than that on new groups."
    ]


def repeating_id_notices(where: str, names: Sequence[str]) -> list[str]:
    return [
        f"{where}: the values of {quoted(name)} repeat, so it is probably each row's group."
        f" Pass --group-column {shlex.quote(name)} to keep a group's rows together, or"
        " --group-column none if they are unrelated."
        for name in names
    ]
