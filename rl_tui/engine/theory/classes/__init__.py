"""What the theories for many classes share, and those of Gaussian clusters. See docs/theory.md."""
