"""Rows that lack a value, their label or their group: refused, or dropped if the user says so."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.errors import InputError, quoted
from rl_tui.engine.data.cache.digests import blocks
from rl_tui.engine.data.readers.base import Samples, StoredSamples
from rl_tui.engine.data.readers.classes import lacks_label
from rl_tui.engine.data.readers.left_out import LeftOut, Omission

# Dropping this share of the rows, or more, gets a notice.
LARGE_SHARE = 0.1
MOST_NAMED = 5


def complete(stored: StoredSamples, samples: Samples) -> Samples:
    """Without the rows that have a gap, if so asked. Else a missing value or group is refused."""
    values, count = samples.values, len(samples.values)
    whole, by_column = _survey(values)
    if not stored.drops_missing:
        _refuse_missing_value(stored, samples, whole)
        _refuse_gap(stored, samples, samples.groups, "group", samples.group_gap_words)
        return samples
    labelled = samples.labels is not None and samples.labels.shape == (count,)
    lacking = {
        _title(samples, j): int(by_column[j])
        for j in np.argsort(-by_column, kind="stable")[: MOST_NAMED + 1].tolist()
    }
    warnings = list(samples.warnings)
    for what, entries, origin, words in (
        (
            "label",
            samples.labels if labelled else None,
            samples.label_origin,
            samples.label_gap_words,
        ),
        ("group", samples.groups, samples.group_origin, samples.group_gap_words),
    ):
        if entries is not None:
            whole &= ~(absent := lacks_label(entries))
            lacking[origin or f"the {what}s"] = int(absent.sum())
            if words:
                dropping = f"rows without a {what} are dropped"
                warnings.append(f"{stored.name}: {dropping}.{_how_to_keep(words, what)}")
    dropped: list[int] = np.flatnonzero(~whole).tolist()
    if not dropped:
        return samples
    if len(dropped) >= LARGE_SHARE * count:
        warnings.append(_large_loss(stored, count - len(dropped), count, lacking))
        if count - len(dropped) < stored.fewest_rows:
            raise InputError(f"{warnings[-1]} A pool needs two samples or more.", "data")
    return replace(
        samples,
        values=values[whole],
        kept=np.flatnonzero(whole),
        labels=samples.labels[whole] if labelled else samples.labels,  # type: ignore[index]
        groups=None if samples.groups is None else samples.groups[whole],
        warnings=tuple(warnings),
        left_out=(
            *samples.left_out,
            *(LeftOut.row(_number(samples, row), Omission.MISSING_VALUE) for row in dropped),
        ),
    )


def require_every_label(stored: StoredSamples, samples: Samples) -> None:
    if samples.labels is not None and samples.labels.shape == (len(samples.values),):
        _refuse_gap(stored, samples, samples.labels, "label", samples.label_gap_words)


def _survey(values: np.ndarray) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """Which rows have every value, and how many values each column lacks."""
    whole, by_column = np.ones(len(values), bool), np.zeros(values[0].size, np.int64)
    for block in blocks(len(values), values[0].size) if values.dtype.kind == "f" else ():
        finite = np.isfinite(values[block]).reshape(block.stop - block.start, -1)
        whole[block] = finite.all(axis=1)
        by_column += (~finite[~whole[block]]).sum(axis=0)
    return whole, by_column


def _refuse_missing_value(
    stored: StoredSamples, samples: Samples, whole: NDArray[np.bool_]
) -> None:
    for row in np.flatnonzero(~whole)[:1].tolist():
        values = samples.values[row].ravel()
        column = int(np.argmin(np.isfinite(values)))
        raise InputError(
            f"{stored.name}, row {_number(samples, row)}, column {column + 1} (counting from 1): "
            f"{values[column]} is not a finite number. Fill it in, remove that"
            " sample, or pass --missing drop.",
            "data",
        )


def _refuse_gap(
    stored: StoredSamples,
    samples: Samples,
    entries: np.ndarray | None,
    what: str,
    words: Sequence[str],
) -> None:
    for row in [] if entries is None else np.flatnonzero(lacks_label(entries))[:1].tolist():
        raise InputError(
            f"{stored.name}, row {_number(samples, row)}: the {what} is missing; --missing drop"
            f" leaves such rows out.{_how_to_keep(words, what)}",
            "data",
        )


def _how_to_keep(words: Sequence[str], what: str) -> str:
    if not words:
        return ""
    spelt = " or ".join(map(quoted, words[:MOST_NAMED]))
    return f" A {what} spelt {spelt} is read as missing; to keep it, pass --literal-labels."


def _large_loss(stored: StoredSamples, kept: int, count: int, lacking: dict[str, int]) -> str:
    worst = sorted((each for each in lacking.items() if each[1]), key=lambda each: -each[1])
    named = ", ".join(f"{gaps:,} in {title}" for title, gaps in worst[:MOST_NAMED])
    more = ", and more elsewhere" if len(worst) > MOST_NAMED else ""
    return (
        f"{stored.name}: --missing drop leaves {kept:,} of {count:,} rows. Values are missing:"
        f" {named}{more}. Fill them in, or leave a table's worst columns out with --index-column."
    )


def _title(samples: Samples, column: int) -> str:
    return samples.column_titles[column] if samples.column_titles else f"column {column + 1}"


def _number(samples: Samples, row: int) -> int:
    return samples.row_numbers[row] if samples.row_numbers else row + 1
