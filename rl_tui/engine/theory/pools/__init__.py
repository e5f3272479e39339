"""The sample-resolved theory of a pool. See docs/theory.md."""
