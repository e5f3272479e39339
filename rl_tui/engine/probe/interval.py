"""How well an error that was measured on a pool is known for fresh data."""

import math

Z = 1.645  # of a 90% interval


def rate_interval(error: float, count: float, sem: float) -> tuple[float, float]:
    """Wilson's interval, which holds at 0 too, widened by the fits' own standard error."""
    error = min(max(error, 0.0), 1.0)
    centre = (count * error + Z**2 / 2) / (count + Z**2)
    half = Z * math.sqrt(count * error * (1 - error) + Z**2 / 4) / (count + Z**2)
    below, above = error - (centre - half), centre + half - error
    low, high = error - math.hypot(below, Z * sem), error + math.hypot(above, Z * sem)
    return max(round(low, 12), 0.0), min(high, 1.0)


def mse_interval(error: float, sem: float) -> tuple[float, float]:
    """Symmetric in the logarithm, since squared errors have a long upper tail."""
    factor = math.exp(Z * sem / error) if error else 1.0
    return error / factor, error * factor
