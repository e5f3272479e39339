"""Twins of a pool, each of which removes one way in which its rows are not Gaussian."""
