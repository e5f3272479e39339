"""Fits whose labels are not signs: one-hot classes, and real targets. See docs/solvers.md."""
