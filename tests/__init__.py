"""A regular package, since some installed ones bring a `tests` that would hide this folder."""
