"""Data that a Python caller holds in memory, as files that a run keeps, so that it resumes.

The files are named by their content, so the same arrays are the same source.
"""

import hashlib
import io
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np

from rl_tui.engine.config.config import Config, Table
from rl_tui.engine.core.files import atomically, trying_to
from rl_tui.engine.data.spec import SAVED_ARRAYS

_HOLDERS = ("data", "test")  # the options that may name such a file


def is_ours(path: str | Path) -> bool:
    return SAVED_ARRAYS.fullmatch(Path(path).name) is not None


def saved_in(cache_folder: Path) -> list[Path]:
    folder = cache_folder / "arrays"
    return [] if folder.is_symlink() else sorted(filter(is_ours, folder.glob("*")))


def save_arrays(arrays: dict[str, np.ndarray], cache_folder: Path) -> Path:
    state = hashlib.sha256()
    for name, each in arrays.items():
        state.update(f"{name} {each.dtype} {each.shape}".encode())
        state.update(np.ascontiguousarray(each).data)
    return _save(state.hexdigest(), "npz", lambda file: np.savez(file, **arrays), cache_folder)  # type: ignore[arg-type]


def save_table(table: Any, cache_folder: Path) -> Path:
    import pyarrow.feather

    pyarrow.feather.write_feather(table, content := io.BytesIO(), "uncompressed")
    feather = content.getbuffer()
    digest = hashlib.sha256(feather).hexdigest()
    return _save(digest, "feather", lambda file: file.write(feather), cache_folder)


def _save(
    digest: str, ending: str, write: Callable[[IO[bytes]], object], cache_folder: Path
) -> Path:
    path = cache_folder / "arrays" / f"arrays-{digest[:16]}.{ending}"
    with trying_to("write to", path.parent, "cache_dir"):
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            with atomically(path) as part, part.open("wb") as file:
                write(file)
    return path


def keep_with_run(config: Config, run: Path) -> None:
    for file in (getattr(source, key) for source in config.sources for key in _HOLDERS):
        kept = run / Path(file).name
        if is_ours(file) and not kept.exists():
            with atomically(kept) as part:
                shutil.copyfile(file, part)


def found_in_run(table: Table, run: Path) -> Table:
    """A stored config, with its arrays where the run folder now is."""

    def moved(own: Any) -> Any:
        for key in _HOLDERS if isinstance(own, dict) else ():
            file = own.get(key)
            if isinstance(file, str) and is_ours(file) and (kept := run / Path(file).name).exists():
                own = own | {key: os.fspath(kept.absolute())}
        return own

    sources = table.get("source")
    return table | {"source": list(map(moved, sources))} if isinstance(sources, list) else table
