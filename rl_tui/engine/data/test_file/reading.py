"""Find a test file, read it as the training data was read, and check that the two fit."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import prod
from pathlib import Path

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.names import as_path, is_path, short_name
from rl_tui.engine.data.readers import open_path
from rl_tui.engine.data.readers.base import Outline, ReadOptions, Samples, StoredSamples
from rl_tui.engine.data.readers.contents import Contents, notices_of
from rl_tui.engine.data.readers.groups import shared_group_notices
from rl_tui.engine.data.readers.npz import Archive
from rl_tui.engine.data.readers.schema import Training
from rl_tui.engine.data.readers.split_names import LABELS, counterpart
from rl_tui.engine.data.spec import SAVED_ARRAYS, Callbacks, DataSpec

_TEST_FIELDS = {"data": "test", "labels_file": "test_labels_file"}
# Sets of images on one scale differ less than this in their brightest pixel.
FAR_BRIGHTER = 4


@contextmanager
def blaming_the_test_file() -> Iterator[None]:
    """The readers take every file for the data."""
    try:
        yield
    except InputError as error:
        field = _TEST_FIELDS.get(error.field or "data", error.field)
        raise InputError(error.message, field) from error


def locate_test(spec: DataSpec, training: StoredSamples, outline: Outline) -> StoredSamples:
    """`outline` is that of the training data."""
    path = as_path(spec.test or "")
    is_same_file = any(path.samefile(file) for file in training.files[:1])
    if is_same_file and not outline.schema.test_arrays:
        what = "it" if SAVED_ARRAYS.fullmatch(path.name) else path
        raise InputError(
            f"{what} is the training data itself, with no test set such as X_test and y_test in"
            " it. Without a test file, each fit is tested on the rows that it did not train on.",
            "test",
        )
    _refuse_nested_folders(path, spec)
    labels_file = str(as_path(spec.test_labels_file)) if spec.test_labels_file else None
    told = Training(
        "the training data" if short_name(spec.data) == "arrays" else short_name(spec.data),
        outline.schema,
        prod(outline.shape),
        is_same_file,
        has_labels_file=bool(spec.labels_file),
        is_named_set=not is_path(spec.data),
    )
    options = replace(ReadOptions.of(spec), training=told)
    stored = open_path(path, _with_labels_file(options, labels_file))

    def read(callbacks: Callbacks) -> Samples:
        # Its groups are only compared with the training data's, so a gap in them is no fault.
        return replace(stored.read(callbacks), groups=None, repeating_ids=())

    # Numbered labels stand for a named data set's classes, as they do in its own files.
    return replace(
        stored, read=read, options=(*stored.options, "test"), class_names=training.class_names
    )


def _with_labels_file(options: ReadOptions, labels_file: str | None) -> ReadOptions:
    if labels_file and options.labels_file:
        path = Path(labels_file)
        if (
            path.is_file()
            and path.samefile(options.labels_file)
            and not (
                path.suffix.lower() == ".npz"
                and counterpart(options.label_column or "", Archive(path).names, LABELS)
            )
        ):
            raise InputError(f"{path} holds the training labels.", "test_labels_file")
    return replace(options, labels_file=labels_file)


def _refuse_nested_folders(path: Path, spec: DataSpec) -> None:
    if not (path.is_dir() and is_path(spec.data) and as_path(spec.data).is_dir()):
        return
    test, data = path.resolve(), as_path(spec.data).resolve()
    if test.is_relative_to(data) or data.is_relative_to(test):
        raise InputError(
            f"the folders {data} and {test} share their images, so fits would be tested on what"
            " they trained on. Give two separate folders, such as train and test.",
            "test",
        )


def check_shape(stored: StoredSamples, test: Outline, training: Outline) -> None:
    """Flat rows may stand for grey images. Those of colour images could be in either order."""
    shapes = (test.shape, training.shape)
    is_flattened = sorted(map(len, shapes)) == [1, 2] and prod(shapes[0]) == prod(shapes[1])
    if test.shape != training.shape and not is_flattened:
        raise InputError(
            f"{_called(stored)} has {_in_words(test)}, and the training data has"
            f" {_in_words(training)}.",
            "test",
        )


def check_labels(spec: DataSpec, stored: StoredSamples, test: Contents) -> None:
    if test.label_problem:
        raise InputError(test.label_problem, "test")
    if test.label_origin:
        return
    if SAVED_ARRAYS.fullmatch(stored.origin):
        advice = "Pass test=(X, y)."
    elif spec.labels_file:
        advice = (
            "--labels-file is for the training rows: give these theirs with --test-labels-file."
        )
    else:
        advice = (
            "Give it a column or an array of them, named as in the training data, or pass"
            " --test-labels-file."
        )
    raise InputError(f"{_called(stored)} has no labels to test against. {advice}", "test")


def offer_notices(spec: DataSpec, stored: StoredSamples, training: Contents) -> list[str]:
    """Of a test set that lies unused in the training archive."""
    arrays = training.outline.schema.test_arrays
    if not arrays or spec.test:
        return []
    path = shlex.quote(str(stored.files[0]))
    return [
        f"{stored.name} also holds {' and '.join(arrays)}, which are not used. To test on them,"
        f" pass --test {path}."
    ]


def notices_of_test(
    spec: DataSpec, stored: StoredSamples, test: Contents, training: Contents
) -> list[str]:
    name, notices = _called(stored), notices_of(stored, test, can_choose=False)
    if test.digest == training.digest:
        notices.append(f"{name} holds the very rows of the training data, so it tests nothing new.")
    if test.outline.shape != training.outline.shape:
        notices.append(
            f"{name} has {_in_words(test.outline)}, and the training data has"
            f" {_in_words(training.outline)}. The pixels are matched row by row."
        )
    if spec.labels_file and not (spec.test_labels_file or SAVED_ARRAYS.fullmatch(stored.origin)):
        notices.append(
            f"{name}: its labels are read from {test.label_origin}, and the training labels from"
            f" {training.label_origin}. If those differ in kind, pass --test-labels-file."
        )
    # An archive made from Python's arrays has numbered its groups anew.
    if not (SAVED_ARRAYS.fullmatch(Path(spec.data).name) and spec.data.endswith(".npz")):
        notices += shared_group_notices(name, test.group_names, training.group_names)
    if test.brightness and training.brightness:
        own, other = test.brightness.brightest, training.brightness.brightest
        if max(own, other) > FAR_BRIGHTER * min(own, other) > 0:
            notices.append(
                f"{name}: its brightest pixel is {own:g}, and that of the training data is"
                f" {other:g}. Both are read on one scale, so rescale one if their whites differ."
            )
    return notices


def _called(stored: StoredSamples) -> str:
    return "the test data" if SAVED_ARRAYS.fullmatch(stored.origin) else stored.name


def _in_words(outline: Outline) -> str:
    if outline.is_images:
        return f"images of {'×'.join(map(str, outline.shape))}"
    return f"{outline.shape[0]:,} feature{'s' * (outline.shape[0] != 1)}"
