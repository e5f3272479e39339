"""Readers of pools of samples, one file a format."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.readers.base import ReadOptions, StoredSamples
from rl_tui.engine.data.readers.hdf5 import open_hdf5
from rl_tui.engine.data.readers.idx import is_idx, open_idx
from rl_tui.engine.data.readers.images import open_image_folder, open_pages
from rl_tui.engine.data.readers.labels_file import with_labels_file
from rl_tui.engine.data.readers.libsvm import is_libsvm, open_libsvm
from rl_tui.engine.data.readers.matlab import open_matlab
from rl_tui.engine.data.readers.npz import open_npy, open_npz
from rl_tui.engine.data.readers.tables import TYPED_TABLES
from rl_tui.engine.data.readers.tables.delimited import read_delimited
from rl_tui.engine.data.readers.tables.samples import open_table
from rl_tui.engine.data.readers.tensors import open_safetensors, open_torch
from rl_tui.engine.data.readers.text import ending_of
from rl_tui.engine.data.readers.tiny_imagenet import is_tiny_imagenet, open_tiny_imagenet

_ARCHIVES: dict[str, Callable[[Path, ReadOptions], StoredSamples]] = {
    ".npz": open_npz,
    **dict.fromkeys((".h5", ".hdf5", ".hdf", ".h5ad"), open_hdf5),
    ".mat": open_matlab,
    ".safetensors": open_safetensors,
    **dict.fromkeys((".pt", ".pth"), open_torch),
}
_TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".vec")
_LIBSVM = (".libsvm", ".svm", ".svmlight")
_PAGES = (".tif", ".tiff")
ALL_ENDINGS = (".npy", *_ARCHIVES, *_TEXT, *TYPED_TABLES, *_LIBSVM, *_PAGES)
# Those under which a named data set is looked for.
ENDINGS = (".npy", ".npz", ".h5", ".hdf5", ".hdf", ".csv", ".tsv")


def open_path(path: Path, options: ReadOptions | None = None) -> StoredSamples:
    options = options or ReadOptions()
    if options.labels_file is None:
        stored = _open(path, options)
    else:  # the label column is that of the other file; so is the group's, if this one has none
        own, other = (
            (options.group_column, None) if _has_columns(path) else (None, options.group_column)
        )
        stored = _open(path, replace(options, label_column=None, group_column=own))
        labels = Path(options.labels_file)
        stored = with_labels_file(stored, labels, replace(options, group_column=other))
    return replace(stored, drops_missing=options.drops_missing)


def _has_columns(path: Path) -> bool:
    """Or named arrays."""
    if not path.is_file():
        return False
    ending = ending_of(path)
    is_text = ending in _TEXT and not is_libsvm(path)
    return path.suffix.lower() in _ARCHIVES or ending in TYPED_TABLES or is_text


def _open(path: Path, options: ReadOptions) -> StoredSamples:
    if not (path.is_dir() or path.is_file()):
        raise InputError(f"{path} is not a regular file. Save the data to one first.", "data")
    ending = "" if path.is_dir() else ending_of(path)
    if path.suffix.lower() in _ARCHIVES and ending:
        return _ARCHIVES[ending](path, options)
    # A header's names are compared in lower case.
    given = (options.label_column, options.index_column, options.group_column)
    label, index, group = (each and each.lower() for each in given)
    of_table = replace(options, label_column=label, index_column=index, group_column=group)
    if ending in TYPED_TABLES:
        return open_table(path, of_table, TYPED_TABLES[ending])
    if _has_columns(path):
        named = [label or "", index or "", of_table.chosen_group or ""]
        return open_table(path, of_table, partial(read_delimited, named=named))
    stored = _of_one_array(path, ending, options)
    if options.training:  # the options that choose were for the training file
        return stored
    problem = f"{path.name} has no columns or arrays to choose from"
    if options.chosen_group:
        advice = "Give the labels and the groups as two columns of a table, with --labels-file"
        raise InputError(f"{problem}. {advice}.", "group_column")
    if label not in (None, "none"):
        raise InputError(
            f"{problem}. For labels in a file of their own, use --labels-file.", "label_column"
        )
    return stored


def _of_one_array(path: Path, ending: str, options: ReadOptions) -> StoredSamples:
    if path.is_dir():
        return open_tiny_imagenet(path) if is_tiny_imagenet(path) else open_image_folder(path)
    if path.suffix.lower() == ".npy":
        return open_npy(path)
    if path.suffix.lower() in _PAGES:
        return open_pages(path)
    if ending not in _LIBSVM and is_idx(path):
        return open_idx(path)
    if ending in _LIBSVM or is_libsvm(path):
        return open_libsvm(path, options)
    raise InputError(
        f"{path} is in no format that can be read. Allowed: {', '.join(ALL_ENDINGS)}, idx, or a"
        " folder of images.",
        "data",
    )
