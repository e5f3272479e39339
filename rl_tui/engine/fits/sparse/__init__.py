"""Fits with an L1 penalty: lasso and elastic net, for every loss. See docs/solvers.md."""
