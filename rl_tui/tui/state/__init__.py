"""What the app knows apart from its widgets: the session being edited, and the runs."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Start:
    """What the command line asks of the app. Here, since it is needed before the engine loads."""

    config: str | None = None
    ascii: bool = False
    folders: dict[str, Path] = field(default_factory=dict)  # data_dir, cache_dir and runs_dir
