"""Random Fourier features: x·x'/p tends to the RBF kernel exp(−‖z − z'‖²/2ℓ²).

ℓ² is the data's total variance, so that a typical pair of samples has the kernel 1/e.
"""

from math import prod, sqrt

import numpy as np

from rl_tui.engine.data.features.base import Inputs, RandomMap, Transform, flat, normal_weights
from rl_tui.engine.data.spec import DataSpec


class FourierFeatures(RandomMap):
    title = "Fourier"
    summary = "random Fourier features of the RBF kernel"

    def build(self, inputs: Inputs, spec: DataSpec) -> Transform:
        F = normal_weights(spec, "F", prod(inputs.shape)) / inputs.spread
        phases = np.arctan2(*normal_weights(spec, "phases", 2))  # uniform on the circle
        return Transform(lambda z: sqrt(2) * np.cos(flat(z) @ F + phases))
