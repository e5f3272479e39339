"""What the command line asks of the app."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Start:
    config: str | None = None
    ascii: bool = False
    folders: dict[str, Path] = field(default_factory=dict)  # data_dir, cache_dir and runs_dir
