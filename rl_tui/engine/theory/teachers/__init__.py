"""Labels from a teacher, on one Gaussian. See docs/theory.md."""
