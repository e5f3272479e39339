"""The config, its file and its fields."""

from rl_tui.engine.config.config import Config, ConfigError, override, quickened

__all__ = ["Config", "ConfigError", "override", "quickened"]
