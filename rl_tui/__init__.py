"""Replica theory against ERM fits, on real and synthetic data."""

__version__ = "0.1.0"
