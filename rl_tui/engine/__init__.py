"""The numerics and their configuration, free of interfaces and processes."""
