"""From a config and options, with any data that is held in memory, to a validated session."""

from collections.abc import Mapping
from typing import Any

from rl_tui.engine.config.config import Config
from rl_tui.engine.config.file import ConfigLike, load_config
from rl_tui.runs.in_memory import with_both_saved, with_data_saved
from rl_tui.runs.launch import idle_notices
from rl_tui.runs.runner import Listener


def configure(config: ConfigLike, options: dict[str, Any], listener: Listener) -> Config:
    """Load a config, and give notice of options that change nothing."""
    if isinstance(config, Mapping):
        config, saved = with_both_saved(config, options, listener.notice)
    else:
        saved = with_data_saved(options, notice=listener.notice)
    loaded = load_config(config, **saved)
    for message in idle_notices(loaded, options):
        listener.notice(message)
    return loaded
