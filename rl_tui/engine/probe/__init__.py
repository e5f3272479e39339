"""A probe's reasoning. It reads results, and knows no interface."""
