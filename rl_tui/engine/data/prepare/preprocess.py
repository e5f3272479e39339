"""Grayscale, centring and scaling, applied block by block."""

from dataclasses import dataclass

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.cache.digests import blocks

PREPROCESSING = {
    "auto": "paper for images, none for anything else",
    "none": "the numbers as they are stored",
    "center": "subtract each column's mean",
    "standardize": "each column to mean 0 and variance 1",
    "paper": "grayscale, subtract each pixel's mean, divide by one standard deviation",
}

_LUMA = np.array([0.299, 0.587, 0.114])


def shape_after(choice: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    return shape[:2] if choice == "paper" else shape


@dataclass(frozen=True, eq=False)
class Preprocessor:
    gray: bool
    mean: Array | float
    scale: Array | float
    spread: float  # the root of the results' variance, summed over their columns

    def __call__(self, block: np.ndarray) -> Array:
        return (_floats(block, self.gray) - self.mean) / self.scale


def fit_preprocessor(choice: str, values: np.ndarray) -> Preprocessor:
    gray = choice == "paper" and values.ndim == 4
    parts = list(blocks(len(values), values[0].size))
    # Measured from the first sample, a constant column's mean is exact, and it centres to 0.
    first = _floats(values[:1], gray)[0]
    shift = sum((_floats(values[part], gray) - first).sum(axis=0) for part in parts)
    mean = first + shift / len(values)
    squares = sum(np.square(_floats(values[part], gray) - mean).sum() for part in parts)
    spread = float(np.sqrt(squares / len(values)))
    if not np.isfinite(spread):
        raise InputError("the values are too large to square. Rescale them.", "data")
    if spread == 0:
        raise InputError("every sample is the same, or too small to square.", "data")
    if choice == "standardize":  # a constant column comes to 0
        variances = sum(np.square(_floats(values[part], gray) - mean).sum(axis=0) for part in parts)
        scales = np.sqrt(np.where(variances > 0, variances / len(values), 1.0))
        return Preprocessor(gray, mean, scales, float(np.sqrt(np.count_nonzero(variances))))
    scale = spread / np.sqrt(mean.size) if choice == "paper" else 1.0
    return Preprocessor(gray, 0.0 if choice == "none" else mean, scale, spread / scale)


def _floats(block: np.ndarray, gray: bool) -> Array:
    if gray:  # not a matrix product, whose rounding may differ from row to row
        return np.asarray(sum(block[..., c] * _LUMA[c] for c in range(3)), np.float64)
    return np.ascontiguousarray(block, np.float64)
