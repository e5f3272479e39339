"""Prepared pools on disk, and the digests that name them."""
