"""Numerical tools that several theories share."""
