"""Which array of an archive holds the samples, and which the labels."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from rl_tui.engine.core.errors import InputError, quoted, unknown
from rl_tui.engine.data.readers.base import (
    Outline,
    Place,
    ReadOptions,
    Samples,
    StoredSamples,
    one_line,
)
from rl_tui.engine.data.readers.classes import as_text, lacks_label
from rl_tui.engine.data.readers.groups import distinct_names, ids_repeat
from rl_tui.engine.data.readers.left_out import LeftOut, Omission
from rl_tui.engine.data.readers.schema import Schema, Training
from rl_tui.engine.data.readers.split_names import LABELS, SAMPLES, counterpart
from rl_tui.engine.data.readers.tables.cells import INDEX_NAME
from rl_tui.engine.data.spec import SAVED_ARRAYS

_GROUPS = ("group", "groups")
_SPLITS = ("train", "test", "val")
MOST_LISTED = 12


@dataclass(frozen=True)
class Header:
    shape: tuple[int, ...]
    dtype: np.dtype

    @property
    def is_vector(self) -> bool:
        return len(self.shape) == 1 or (len(self.shape) == 2 and 1 in self.shape)


class NamedArrays(Protocol):
    names: list[str]
    counts_from_one: bool  # as MATLAB does, so that the label 1 has the first of the class names

    def header(self, name: str) -> Header:
        """Without reading the array."""

    def array(self, name: str) -> np.ndarray: ...


def open_named_arrays(
    path: Path,
    options: ReadOptions,
    opener: Callable[[Path], NamedArrays],
    linked: Sequence[Path] = (),
) -> StoredSamples:
    def survey() -> Outline:
        archive = opener(path)
        name = _samples_name(path, archive, _chosen(archive, options).array)
        header = archive.header(name)
        outline = Outline.of(f"{name} in {path}", header.shape, header.dtype)
        return replace(outline, schema=_schema(archive, name, _chosen(archive, options)))

    def read(_: object) -> Samples:
        archive = opener(path)
        chosen = _chosen(archive, options)
        name = _samples_name(path, archive, chosen.array)
        grouping, labelled = _groups_and_labels(archive, name, chosen)
        if grouping and grouping in (name, labelled):
            other = "samples" if grouping == name else "label"
            raise InputError(
                f"array {quoted(grouping)} cannot be both {other} and group.", "group_column"
            )
        classes = _first(["class_names"], archive.names)
        unused = [each for each in archive.names if each not in (name, labelled, classes, grouping)]
        offered = _test_arrays(archive, name, labelled, options)
        unused_arrays = _listing(archive, [each for each in unused if each not in offered])
        ids = _id_arrays(archive, name, unused)
        groups = archive.array(grouping) if grouping else None
        labels, problem = None, ""
        try:
            labels = archive.array(labelled) if labelled else None
        except InputError as error:
            problem = error.message
        samples = Samples(
            archive.array(name),
            labels,
            as_text(archive.array(classes)) if classes else (),
            places=(Place("samples", f"array {name}"),) if unused else (),
            unused_arrays=unused_arrays,
            left_out=tuple(
                LeftOut(f"array {quoted(each)}", Omission.NOT_CHOSEN) for each in unused
            ),
            label_origin=f"array {quoted(labelled)}" if labelled else "",
            label_problem=problem,
            groups=groups,
            group_names=() if groups is None else distinct_names(groups),
            warnings=_other_choices(path, name, labelled, options),
            group_origin=f"array {quoted(grouping)}" if grouping else "",
            repeating_ids=()
            if options.group_column
            else tuple(k for k, x in ids.items() if ids_repeat(x)),
            ids=as_text(max(ids.values(), key=lambda x: len(set(x.tolist())))) if ids else (),
        )
        from_zero = options.training and options.training.schema.has_label_zero
        from_one = archive.counts_from_one and not from_zero
        return _counted_from_one(path, samples) if from_one else samples

    return StoredSamples(str(path), path.name, (path, *linked), survey, read, options.key)


def _groups_and_labels(
    archive: NamedArrays, samples: str, options: ReadOptions
) -> tuple[str | None, str | None]:
    grouping = options.chosen_group and find_array(archive, options.chosen_group, "group_column")
    return grouping, _labels_name(archive, samples, grouping, options)


def _schema(archive: NamedArrays, samples: str, options: ReadOptions) -> Schema:
    labels, has_zero = None, False
    with suppress(InputError):  # reading says what is wrong with the labels
        labels = _groups_and_labels(archive, samples, options)[1]
        if labels and archive.counts_from_one:
            has_zero = "0" in distinct_names(archive.array(labels))
    return Schema(
        samples_array=samples,
        labels_array=labels or "",
        test_arrays=_test_arrays(archive, samples, labels, options),
        has_label_zero=has_zero,
    )


def _test_arrays(
    archive: NamedArrays, samples: str, labels: str | None, options: ReadOptions
) -> tuple[str, ...]:
    """The samples of the archive's own test set, and their labels if it has them."""
    if options.training or not (rows := counterpart(samples, archive.names, SAMPLES)):
        return ()
    its_labels = counterpart(labels, archive.names, LABELS) if labels else None
    return (rows, its_labels) if its_labels else (rows,)


def _chosen(archive: NamedArrays, options: ReadOptions) -> ReadOptions:
    """For a test file, the options that choose the arrays which answer to the training data's."""
    if (training := options.training) is None:
        return options
    schema, group = training.schema, options.chosen_group
    if training.is_same_file:
        samples, labels, *_ = (*schema.test_arrays, "none")
        labels = "none" if training.has_labels_file else labels
        group = group and counterpart(group, archive.names)
        return replace(options, array=samples, label_column=labels, group_column=group)
    if training.is_named_set and (options.array or options.label_column):
        return options
    found = _answering(archive, schema.samples_array or options.array, SAMPLES, True)
    is_split = "test" in (found or "").lower()
    labels_found = _answering(archive, _labels_wanted(options, training), LABELS, is_split)
    # Beside a training set's samples, labels that do not say "test" are that set's.
    others = (name for name in archive.names if name != found)
    if is_split and any(counterpart(name, [found or ""], SAMPLES) for name in others):
        labels_found = labels_found if "test" in (labels_found or "").lower() else "none"
    elif is_split and "train" in (labels_found or "").lower():
        labels_found = None
    group = group and _answering(archive, group, (), is_split)
    return replace(options, array=found, label_column=labels_found, group_column=group)


def _labels_wanted(options: ReadOptions, training: Training) -> str | None:
    own = "" if training.has_labels_file else training.schema.labels_array
    return own or options.label_column


def _answering(
    archive: NamedArrays, name: str | None, usual: Sequence[str], of_test_split: bool
) -> str | None:
    paired = counterpart(name or "", archive.names, usual) if of_test_split else None
    return paired or _first([(name or "").lower()], archive.names)


def _other_choices(
    path: Path, samples: str, labels: str | None, options: ReadOptions
) -> tuple[str, ...]:
    """Notices of a test file that lacks an array which the user chose for the training data."""
    if options.training is None or options.training.is_named_set:
        return ()
    pairs = ((options.array, samples, SAMPLES), (options.label_column, labels, LABELS))
    return tuple(
        f"{path}: array {quoted(read)} is read in the place of {quoted(asked)}."
        for asked, read, usual in pairs
        if asked
        and read
        and not SAVED_ARRAYS.fullmatch(path.name)
        and asked.lower() != read.lower()
        and not counterpart(asked, [read], usual)
    )


def _counted_from_one(path: Path, samples: Samples) -> Samples:
    """With the first class name for the label 1, unless some label is 0."""
    labels, names = samples.labels, samples.class_names
    if labels is None or not names or labels.dtype.kind not in "iuf":
        return samples
    present = labels[~lacks_label(labels.ravel()).reshape(labels.shape)]
    if not (present.size and np.isin(present, range(1, len(names) + 1)).all()):
        return samples
    samples = replace(samples, class_names=("", *names), counts_from_one=True)
    if present.max() == len(names):
        return replace(samples, fingerprint_names=tuple(map(str, range(len(names) + 1))))
    notice = (
        f"{path}: the labels are taken to count from 1, as in MATLAB, so 1 is {quoted(names[0])}."
        " If they count from 0, add 1 to them."
    )
    return replace(samples, warnings=(*samples.warnings, notice))


def _id_arrays(archive: NamedArrays, samples: str, unused: list[str]) -> dict[str, np.ndarray]:
    rows, found = archive.header(samples).shape[0], {}
    for name in unused:
        header = archive.header(name)
        named = INDEX_NAME.fullmatch(name.lower().removesuffix("s")) or name.lower() in _GROUPS
        if named and header.is_vector and max(header.shape) == rows:
            with suppress(InputError):  # an array that is not used need not be readable
                found[name] = archive.array(name).ravel()
    return found


def find_array(archive: NamedArrays, name: str, field: str) -> str:
    found = name if name in archive.names else _first([name.lower().lstrip("/")], archive.names)
    if found is None:
        raise InputError(unknown("array", name, map(one_line, archive.names[:50])), field)
    return found


def _first(wanted: Sequence[str], names: list[str]) -> str | None:
    return next((name for want in wanted for name in names if name.lower() == want), None)


def _listing(archive: NamedArrays, names: list[str]) -> str:
    shapes = (f"{one_line(name[:60])} {archive.header(name).shape}" for name in names[:MOST_LISTED])
    more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    return ", ".join(shapes) + more


def _samples_name(path: Path, archive: NamedArrays, chosen: str | None) -> str:
    if chosen:
        return find_array(archive, chosen, "array")
    names = archive.names
    if found := _first(SAMPLES, names):
        return found
    matrices = [
        n for n in names if len(names) == 1 or (not (h := archive.header(n)).is_vector and h.shape)
    ]
    matrices = [n for n in matrices if n.lower() not in LABELS]  # one-hot labels
    if len(matrices) == 1 and not matrices[0].lower().startswith(("cov", "sigma")):
        return matrices[0]
    raise InputError(
        f"{path} holds {_listing(archive, names) or 'no arrays'}. Choose the samples with --array."
        " A Gaussian model is an .npz with an array named covariances.",
        "data",
    )


def _labels_name(
    archive: NamedArrays, samples: str, grouping: str | None, options: ReadOptions
) -> str | None:
    if options.label_column:
        chosen = options.label_column.lower() != "none"
        return find_array(archive, options.label_column, "label_column") if chosen else None
    rows, splits = archive.header(samples).shape[0], [s for s in _SPLITS if s in samples.lower()]
    # The labels of one split never go with the samples of another.
    others = [
        name
        for name in archive.names
        if name not in (samples, grouping, "class_names")
        and not (splits and any(s in name.lower() for s in _SPLITS if s not in splits))
    ]
    if found := _first(LABELS, others):
        return found
    headers = {name: archive.header(name) for name in others}
    vectors = [name for name, its in headers.items() if its.is_vector and max(its.shape) == rows]
    return vectors[0] if len(vectors) == 1 else None
