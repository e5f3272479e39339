"""The experiments of the flat-minima paper."""
