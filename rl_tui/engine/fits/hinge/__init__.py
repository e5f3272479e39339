"""Solvers for losses whose slope jumps."""
