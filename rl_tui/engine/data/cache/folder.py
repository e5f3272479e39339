"""The folder of prepared pools: finding, adding, listing and removing them.

rl-tui-KEY.h5            a pool, or the rows of a test file
rl-tui-KEY.json          the digests of the data's files, so that they need not be read again
rl-tui-KEY.lock          held while that pool is prepared
rl-tui-KEY.RANDOM.part   a file being written
"""

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.core.files import atomically, trying_to
from rl_tui.engine.core.limits import require_disk
from rl_tui.engine.data.cache import pool_file
from rl_tui.engine.data.cache.digests import digest, stamp
from rl_tui.engine.data.cache.locks import turn
from rl_tui.engine.data.spec import Callbacks

_OURS = re.compile(r"rl-tui-(?P<key>[0-9a-f]{32})\.(?:[0-9a-f]{8}\.)?(?P<kind>h5|json|lock|part)")
_DAY = 86_400


@dataclass(frozen=True)
class CacheEntry:
    key: str
    description: str
    bytes: int
    modified: float  # seconds since the epoch
    path: Path


def pool_path(folder: Path, key: str) -> Path:
    return folder.absolute() / f"rl-tui-{key}.h5"


def holds(folder: Path, key: str) -> bool:
    """Whether the pool is there, with every byte as it was written."""
    path = pool_path(folder, key)
    return _is_intact(path, key, stamp([path]))


@lru_cache(maxsize=256)
def _is_intact(path: Path, key: str, _stamp: str) -> bool:
    return pool_file.is_intact(path, key)


def add(
    folder: Path, key: str, size: int, write: Callable[[Path], None], callbacks: Callbacks
) -> None:
    """Have the file written, unless it is there or another process writes it first."""
    path = pool_path(folder, key)

    def waiting() -> None:
        callbacks.progress("waiting for another run that prepares the same features", 0, 1)

    if holds(folder, key):
        return
    with preparing(folder, key, waiting):
        if holds(folder, key):
            return
        if path.exists():
            callbacks.notice(f"The cache file {path} is damaged, so it is being rebuilt.")
            path.unlink(missing_ok=True)
        require_disk(size, folder, "caching these features", "cache-dir")
        with atomically(path) as part:
            write(part)


@contextmanager
def preparing(folder: Path, key: str, waiting: Callable[[], None]) -> Iterator[None]:
    """This process's turn to prepare a pool. Any failure to write becomes one clear error."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _sweep(folder)
        with turn(pool_path(folder, key).with_suffix(".lock"), waiting) as locked:
            _remove_parts(folder, key, locked)  # of a preparer that died while this one waited
            yield
    except BrokenPipeError:  # the caller's output, not the cache
        raise
    except OSError as error:
        raise InputError(
            f"cannot write to the cache folder {folder}: {error.strerror or error}. "
            "Make it writable or free some space, or choose another with --cache-dir.",
            "cache-dir",
        ) from error


def recall(folder: Path, key: str, form: int) -> Any:
    """None if there is no note, or it is damaged, or another version wrote it in another form."""
    try:
        check, value = json.loads(pool_path(folder, key).with_suffix(".json").read_bytes())
    except (OSError, ValueError, TypeError):
        return None
    return value if check == digest(key, form, value) else None


def remember(folder: Path, key: str, form: int, value: Any) -> None:
    """Only ever a saving of time, so a folder that cannot take it is no error."""
    with suppress(OSError), atomically(pool_path(folder, key).with_suffix(".json")) as part:
        part.write_text(json.dumps([digest(key, form, value), value]))


def list_cache(folder: Path) -> list[CacheEntry]:
    """The prepared pools, newest first."""
    entries = []
    for key, path in _ours(folder, "h5"):
        with suppress(FileNotFoundError):
            status = path.lstat()
            description = pool_file.description_of(path) or "damaged"
            entries.append(CacheEntry(key, description, status.st_size, status.st_mtime, path))
    return sorted(entries, key=lambda entry: -entry.modified)


def clear_cache(folder: Path, keys: Iterable[str] | None = None) -> list[CacheEntry]:
    """Remove the pools with these keys (or their unique beginnings), or all. Returns them."""
    entries = list_cache(folder)
    if keys is not None:
        entries = list(dict.fromkeys(_named(key, entries) for key in keys))
    paths = [entry.path for entry in entries]
    if keys is None:
        paths += [path for _, path in _ours(folder, "json")]
    for path in paths:
        with trying_to("remove", path, "cache-dir"):
            path.unlink(missing_ok=True)
    _sweep(folder)
    return entries


def _named(key: str, entries: list[CacheEntry]) -> CacheEntry:
    matches = [entry for entry in entries if key and entry.key.startswith(key)]
    if len(matches) > 1:
        raise InputError(f"{len(matches)} cache entries begin with {key!r}. Give more of the key.")
    if not matches:
        raise InputError(unknown("cache entry", key, (entry.key for entry in entries)))
    return matches[0]


def _ours(folder: Path, *kinds: str) -> list[tuple[str, Path]]:
    """The keys and paths of regular files, directly in the folder, with names that we give."""
    try:
        with os.scandir(folder) as entries:
            return [
                (name["key"], Path(entry.path))
                for entry in entries
                if (name := _OURS.fullmatch(entry.name))
                and name["kind"] in kinds
                and entry.is_file(follow_symlinks=False)
            ]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}.", "cache-dir") from error


def _sweep(folder: Path) -> None:
    """Remove what killed preparers left. A living one still holds its lock."""

    def give_up() -> None:
        raise BlockingIOError

    for key in {key for key, _ in _ours(folder, "lock", "part")}:
        lock = pool_path(folder, key).with_suffix(".lock")
        with suppress(OSError), turn(lock, give_up) as locked:
            _remove_parts(folder, key, locked)


def _remove_parts(folder: Path, key: str, locked: bool) -> None:
    for owner, path in _ours(folder, "part"):
        with suppress(OSError):
            if owner == key and (locked or time.time() - path.lstat().st_mtime > _DAY):
                path.unlink()
