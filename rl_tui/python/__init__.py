"""What Python callers get: results that draw themselves, and a scikit-learn estimator."""
