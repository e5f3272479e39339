"""Solvers for losses with a continuous slope."""
