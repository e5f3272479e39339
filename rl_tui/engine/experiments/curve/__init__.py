"""Learning curves: their options, theory and fits, and the checks that a probe adds."""
