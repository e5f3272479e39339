"""The config, its file and its fields."""
