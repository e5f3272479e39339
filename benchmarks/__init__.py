"""Our speed beside that of peers, in one run on the same data. Start with `python -m benchmarks`.

Each module has `measure() -> list[Comparison]`.
"""
