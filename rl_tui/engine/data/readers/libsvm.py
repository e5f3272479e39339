"""LIBSVM's sparse text format: a label, then index:value pairs."""

import io
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.readers.base import Outline, ReadOptions, Samples, StoredSamples, reading
from rl_tui.engine.data.readers.schema import Schema, Training
from rl_tui.engine.data.readers.text import read_text, unpacked

_LINE = re.compile(
    rb"^(\xef\xbb\xbf)?[-+]?[\d.]+(e[-+]?\d+)?(\s+qid:\d+)?(\s+\d+:[-+.\de]+)+\s*(#.*)?$",
    re.M | re.I,
)


def is_libsvm(path: Path) -> bool:
    """Such files often have no ending."""
    with reading(path, "a data file"), unpacked(path) as file:
        start = file.read(1 << 14).replace(b"\t", b" ").replace(b"\r", b"\n")
    return _LINE.search(start.rpartition(b" ")[0]) is not None


def open_libsvm(path: Path, options: ReadOptions) -> StoredSamples:
    def parse() -> tuple[Any, Any, Outline]:
        from sklearn.datasets import load_svmlight_file

        text = io.StringIO(read_text(path), newline=None).read()
        with reading(path, "a LIBSVM file", OverflowError):
            X, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
        first = 1 if X.indices.size and X.indices.min() > 0 else 0
        if options.training:
            first = _first_index(path, first, X.shape[1], options.training)
        width = options.training.width if options.training else X.shape[1] - first
        X = type(X)((X.data, X.indices - first, X.indptr), (X.shape[0], width))
        outline = Outline.of(path, X.shape, X.dtype)  # refuses what cannot be made dense
        return X, y, replace(outline, schema=Schema(first_index=first))

    def read(_: object) -> Samples:
        X, y, outline = parse()
        warnings = []
        if options.training and options.training.schema.first_index is None:
            warnings.append(
                f"{path}: its features are taken to count from {outline.schema.first_index}."
            )
        origin = "the first value of each line"
        return Samples(X.toarray(), y, warnings=tuple(warnings), label_origin=origin)

    return StoredSamples(str(path), path.name, (path,), lambda: parse()[2], read, options.key)


def _first_index(path: Path, seeming: int, end: int, training: Training) -> int:
    """A test file counts as the training file does, though its first feature may be absent."""
    first = seeming if training.schema.first_index is None else training.schema.first_index
    last = first + training.width - 1
    if seeming < first or end - 1 > last:
        index = 0 if seeming < first else end - 1
        raise InputError(
            f"{path} has a feature {index}, and those of {training.name} run from {first} to"
            f" {last}. If both count alike, add {index}:0 to a line of the training file.",
            "data",
        )
    return first
