"""Run folders and caches: their formats, and reading and writing them safely."""
