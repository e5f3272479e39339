"""Run rl-tui from a checkout, with the feature cache in its `cache/` folder."""

import os
from pathlib import Path

from rl_tui.cli import main

if __name__ == "__main__":
    os.environ.setdefault("RL_TUI_CACHE", str(Path(__file__).resolve().parent / "cache"))
    main()
