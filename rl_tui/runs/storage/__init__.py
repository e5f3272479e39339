"""Run folders and caches: their formats, and reading and writing them safely."""

from rl_tui.runs.storage.claim import Progress
from rl_tui.runs.storage.folder import RunFolder, RunStatus, check_replaceable
from rl_tui.runs.storage.places import Places
from rl_tui.runs.storage.reading import RunReader, combine, read_runs
from rl_tui.runs.storage.store import RunStore
from rl_tui.runs.storage.theory_cache import TheoryCache

__all__ = [
    "Places",
    "Progress",
    "RunFolder",
    "RunReader",
    "RunStatus",
    "RunStore",
    "TheoryCache",
    "check_replaceable",
    "combine",
    "read_runs",
]
