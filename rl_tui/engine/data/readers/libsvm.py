"""LIBSVM's sparse text format: a label, then index:value pairs."""

import io
import re
from pathlib import Path
from typing import Any

from rl_tui.engine.data.readers.base import Outline, ReadOptions, Samples, StoredSamples, reading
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
            X, y = load_svmlight_file(io.BytesIO(text.encode()))
        return X, y, Outline.of(path, X.shape, X.dtype)  # refuses what cannot be made dense

    def read(_: object) -> Samples:
        X, y, _ = parse()
        return Samples(X.toarray(), y, label_origin="the first value of each line")

    return StoredSamples(str(path), path.name, (path,), lambda: parse()[2], read, options.key)
