"""A chart as a figure file."""
