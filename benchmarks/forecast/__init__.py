"""The back-test of the forecast beyond the pool."""
