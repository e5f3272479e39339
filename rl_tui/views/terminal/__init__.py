"""A chart as terminal text."""
