"""The problem that the solvers take: its matrices, and their products and factors."""
