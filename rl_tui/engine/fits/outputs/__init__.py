"""The fitters of each output: signs, one-hot classes and real targets. See docs/solvers.md."""
