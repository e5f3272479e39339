"""The theories of the flat-minima paper, on two clouds."""
