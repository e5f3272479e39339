"""The replica-symmetric least training error of a sign classifier on random labels.

Replica symmetry breaks above α = 2, so this is a lower bound on the least error, and an upper
bound on the Rademacher complexity 1 − 2 e_min.

See docs/theory.md: The least training error.
"""

import math

import scipy

CAPACITY = 2.0


def min_error_bound(alpha: float) -> float:
    """0 up to α = 2, and otherwise H(x) with α (Φ(x) − 1/2 − x φ(x)) = 1."""
    if alpha <= CAPACITY:
        return 0.0
    # Φ(x) − 1/2 − x φ(x) = ∫₀ˣ t² φ(t) dt is half the χ² distribution with three degrees of
    # freedom at x², so x needs no root finding.
    x = math.sqrt(2 * scipy.special.gammaincinv(1.5, CAPACITY / alpha))
    return float(scipy.special.ndtr(-x))
