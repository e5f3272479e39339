"""Read stored samples, check them, and identify them by their content."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.cache import folder as cache
from rl_tui.engine.data.cache.digests import digest, digest_numbers
from rl_tui.engine.data.prepare.brightness import Brightness, measure_brightness
from rl_tui.engine.data.readers.base import Outline, StoredSamples, as_samples
from rl_tui.engine.data.readers.classes import encode_labels, one_label_each
from rl_tui.engine.data.readers.gaps import complete, require_every_label
from rl_tui.engine.data.readers.groups import (
    digest_groups,
    encode_groups,
    one_group_each,
    repeating_id_notices,
)
from rl_tui.engine.data.readers.left_out import HEADINGS_AND_COMMENTS, LeftOut, Omission
from rl_tui.engine.data.readers.schema import Schema
from rl_tui.engine.data.spec import UNATTENDED, Callbacks

FAR_LARGER = 1e4
# Raise this when `Contents` is noted in another form. A note in any other form is passed over.
_NOTE_FORM = 3


@dataclass(frozen=True)
class Contents:
    """All that is needed to find a file's pools without reading it again."""

    outline: Outline
    digest: str
    label_digest: str
    places: str  # of its parts, in words
    warnings: tuple[str, ...]
    brightness: Brightness | None  # None for a table
    left_out: tuple[LeftOut, ...]
    unused_arrays: str
    label_origin: str
    label_problem: str
    large_columns: tuple[str, ...]  # on a far larger scale than the rest
    group_digest: str  # empty without groups
    group_origin: str
    repeating_ids: tuple[str, ...]
    names_digest: str  # of the classes' names, if `label_digest` has other ones
    group_names: tuple[str, ...]
    classes: int = 0  # the values that its labels take


@dataclass(frozen=True, eq=False)
class Decoded:
    values: np.ndarray  # N×d, N×H×W or N×H×W×3, in the type they were stored in
    labels: NDArray[np.int64] | None
    class_names: tuple[str, ...]
    contents: Contents
    groups: NDArray[np.int64] | None = None
    class_aliases: tuple[str, ...] = ()
    ids: Sequence[Any] = ()  # as in `Samples`
    kept: np.ndarray | None = None

    def named_rows(self, chosen: np.ndarray, columns: dict[str, Any]) -> list[dict[str, Any]]:
        """With their place among the file's samples, from 0, and any id that it gives them."""
        places = (chosen if self.kept is None else self.kept[chosen]).tolist()
        table = {"row": places} | {name: column.tolist() for name, column in columns.items()}
        if len(self.ids):
            table["id"] = [str(self.ids[place]) for place in places]
        return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def decode(stored: StoredSamples, callbacks: Callbacks) -> Decoded:
    if stored.outline.is_small:
        return _decode_small(stored)
    return _decode(stored, callbacks)


@lru_cache(maxsize=4)  # they are equal while their files are unchanged
def _decode_small(stored: StoredSamples) -> Decoded:
    return _decode(stored, UNATTENDED)


def _decode(stored: StoredSamples, callbacks: Callbacks) -> Decoded:
    samples = stored.read(callbacks)
    Outline.of_loaded(stored.name, samples.values.shape, samples.values.dtype)
    groups = one_group_each(stored.name, samples.groups, len(samples.values))
    samples = complete(
        stored, replace(samples, labels=one_label_each(samples.labels), groups=groups)
    )
    outline = Outline.of_loaded(stored.name, samples.values.shape, samples.values.dtype)
    values, warnings, problem = (
        as_samples(samples.values),
        list(samples.warnings),
        samples.label_problem,
    )
    labels, class_names, fingerprint_names = None, tuple[str, ...](), tuple[str, ...]()
    try:
        names = samples.class_names or stored.class_names
        require_every_label(stored, samples)
        labels, class_names = encode_labels(stored.name, samples.labels, outline.rows, names)
        names = samples.fingerprint_names or names
        fingerprint_names = encode_labels(stored.name, samples.labels, outline.rows, names)[1]
    except InputError as error:
        problem = error.message
    if problem:
        warnings.append(f"The labels are not used. {problem}")
    if values.ndim == 2 and len(values) == values.shape[1] > 2 and _is_symmetric(values):
        warnings.append(
            f"{stored.name} is square and symmetric, and its rows are read as samples. If it is a"
            " covariance, save it as a Gaussian model: np.savez(file, covariances=matrix[None])."
        )
    aliases = fingerprint_names if fingerprint_names != class_names else ()
    if samples.counts_from_one and labels is not None:
        aliases = encode_labels(stored.name, samples.labels, outline.rows, ())[1]
    groups = encode_groups(samples.groups)
    warnings += repeating_id_notices(stored.name, samples.repeating_ids)
    contents = Contents(
        replace(outline, schema=stored.outline.schema),
        digest_numbers(values),
        "" if labels is None else digest(digest_numbers(labels[None]), fingerprint_names),
        ", ".join(map(str, samples.places)),
        tuple(warnings),
        measure_brightness(values, samples.white) if outline.is_images else None,
        samples.left_out,
        samples.unused_arrays,
        "" if labels is None else samples.label_origin or "the data's own",
        problem,
        () if outline.is_images else _large_columns(values, samples.column_titles),
        digest_groups(groups),
        samples.group_origin,
        samples.repeating_ids,
        digest(class_names, aliases) if aliases else "",
        samples.group_names,
        len(class_names),
    )
    return Decoded(
        values, labels, class_names, contents, groups, aliases, samples.ids, samples.kept
    )


def notices_of(stored: StoredSamples, contents: Contents, can_choose: bool = True) -> list[str]:
    """The other arrays are worth a word only to one who `can_choose` them."""
    unused = f"{stored.name}: {contents.unused_arrays} not used. --array and --label-column choose."
    return [*([unused] if contents.unused_arrays and can_choose else []), *contents.warnings]


def origin_of(stored: StoredSamples, contents: Contents) -> str:
    """For reports."""
    outline = contents.outline
    count = f"{outline.rows:,} {'images' if outline.is_images else 'rows'}"
    gaps = sum(each.reason is Omission.MISSING_VALUE for each in contents.left_out)
    dropped = f"{gaps:,} dropped for missing values" if gaps else ""
    lines = sum(each.reason in HEADINGS_AND_COMMENTS for each in contents.left_out)
    other = f"{lines:,} line{'s' if lines > 1 else ''} of headings or comments" if lines else ""
    return ", ".join(filter(None, (stored.origin, count, contents.places, dropped, other)))


def _is_symmetric(matrix: np.ndarray) -> bool:
    rows = slice(None, None, 1 + len(matrix) // 200)
    return bool(np.allclose(matrix[rows], matrix.T[rows], rtol=1e-5, atol=0))


def _large_columns(values: np.ndarray, titles: Sequence[str]) -> tuple[str, ...]:
    sizes = np.abs(values[:: 1 + len(values) // 2000].astype(float)).max(axis=0)
    usual = np.quantile(sizes[sizes > 0], 0.5, method="lower") if sizes.any() else 0
    large = np.flatnonzero(sizes > FAR_LARGER * usual)
    return tuple(titles[j] if titles else f"column {j + 1}" for j in map(int, large))


def recall(stored: StoredSamples, folder: Path) -> Contents | None:
    """The contents, if they were noted at an earlier reading of the very same files."""
    noted = cache.recall(folder, stored.stamp, _NOTE_FORM)
    if noted is None:
        return None
    shape, schema = tuple(noted["outline"]["shape"]), Schema.from_json(noted["outline"]["schema"])
    outline = Outline(**noted["outline"] | {"shape": shape, "schema": schema})
    brightness = Brightness(**noted["brightness"]) if outline.is_images else None
    lists = {key: tuple(value) for key, value in noted.items() if isinstance(value, list)}
    left_out = tuple(
        LeftOut(part, Omission[why], detail) for part, why, detail in noted["left_out"]
    )
    rebuilt = {"outline": outline, "brightness": brightness, "left_out": left_out}
    return Contents(**noted | lists | rebuilt)


def known_contents(stored: StoredSamples, folder: Path) -> Contents | None:
    """Those that were noted, or that are quick to read."""
    if not stored.available:
        return None
    noted = recall(stored, folder)
    if noted is None and stored.outline.is_small:
        return decode(stored, UNATTENDED).contents
    return noted


def remember(stored: StoredSamples, contents: Contents, folder: Path) -> None:
    if not contents.outline.is_small:
        left_out = [(each.part, each.reason.name, each.detail) for each in contents.left_out]
        cache.remember(folder, stored.stamp, _NOTE_FORM, asdict(contents) | {"left_out": left_out})
