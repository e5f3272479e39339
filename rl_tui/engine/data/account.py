"""What would be read from a file or a data set, and what is left out, for a user to check."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.copies.sets import find_copies
from rl_tui.engine.data.loading import locate
from rl_tui.engine.data.names import check_data, check_test, is_model
from rl_tui.engine.data.prepare.spectrum import eigen_decompose
from rl_tui.engine.data.readers.base import StoredSamples
from rl_tui.engine.data.readers.contents import Decoded, decode, notices_of
from rl_tui.engine.data.spec import Callbacks, DataSpec, Folders
from rl_tui.engine.data.test_file.preparing import TestFile
from rl_tui.engine.data.test_file.reading import offer_notices

# The rank of a larger matrix is left to the run, which needs its spectrum anyway.
MOST_RANKED = 4_000


@dataclass(frozen=True)
class Account:
    """Of the numbers as they are stored, before any preprocessing."""

    source: str  # its path or its name; a key of `inspect`'s JSON
    rows: int
    dim: int
    shape: tuple[int, ...]  # of one sample
    sum: float
    rank: int | None
    label: str  # where the labels are; empty if there are none
    classes: int
    class_counts: dict[str, int]
    left_out: tuple[str, ...]
    large_columns: tuple[str, ...]
    notices: tuple[str, ...]
    group: str = ""  # where the groups are; empty if there are none
    groups: int = 0
    group_sizes: tuple[int, ...] = ()  # the rows of the smallest group and of the largest
    repeating_ids: tuple[str, ...] = ()
    exact_copies: int = 0  # rows that repeat an earlier row
    near_copies: int = 0
    many_copies: bool = False  # enough to flatter a test error
    has_unusable_labels: bool = False  # a notice says why
    test: "Account | None" = None  # of the test file


def account_of(spec: DataSpec, folders: Folders, callbacks: Callbacks) -> Account:
    check_data(spec.data)
    if is_model(spec.data):
        raise InputError(f"{spec.data} is a Gaussian model, so it has no rows to inspect", "data")
    check_test(spec.data, spec.test, spec.test_labels_file)
    stored = locate(spec, folders)
    stored.outline  # noqa: B018 (it refuses what is too large, before anything is unpacked)
    decoded = decode(stored, callbacks)
    training = decoded.contents
    notices = [*notices_of(stored, training), *offer_notices(spec, stored, training)]
    account = _account(stored, decoded, notices)
    if not spec.test:
        return account
    file = TestFile(spec, stored, training.outline)
    test = file.decoded(callbacks)
    return replace(account, test=_account(file.stored, test, file.notices(test.contents, training)))


def _account(stored: StoredSamples, decoded: Decoded, notices: list[str]) -> Account:
    contents, values = decoded.contents, decoded.values.reshape(len(decoded.values), -1)
    counts: Any = [] if decoded.labels is None else np.bincount(decoded.labels).tolist()
    sizes = [] if decoded.groups is None else np.bincount(decoded.groups).tolist()
    copies = find_copies(values)
    return Account(
        stored.name,
        *values.shape,
        contents.outline.shape,
        float(values.sum(dtype=float)),
        _rank(values),
        contents.label_origin,
        len(decoded.class_names),
        dict(zip(decoded.class_names, counts, strict=True)),
        tuple(map(str, contents.left_out)),
        contents.large_columns,
        tuple(notices),
        contents.group_origin,
        len(sizes),
        (min(sizes), max(sizes)) if sizes else (),
        contents.repeating_ids,
        copies.exact,
        copies.near,
        copies.are_many,
        bool(contents.label_problem),
    )


def _rank(values: np.ndarray) -> int | None:
    if min(values.shape) > MOST_RANKED:
        return None
    if not values.any():
        return 0
    tall = values if len(values) >= values.shape[1] else values.T
    return int(np.count_nonzero(eigen_decompose(tall, recast=lambda block: block.astype(float))[0]))
