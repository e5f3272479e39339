"""The matrices that the solvers work on, and their products and factors."""
