"""Random features: x = σ(zF), with F standard normal."""

from collections.abc import Callable
from math import prod, sqrt

import numpy as np
import scipy

from rl_tui.engine.core.options import OptionModel, option
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.features.base import Inputs, RandomMap, Transform, flat, normal_weights
from rl_tui.engine.data.spec import DataSpec

_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "erf": lambda t: scipy.special.erf(t),
    "tanh": np.tanh,
    "relu": lambda t: np.maximum(t, 0.0),
    "sign": np.sign,
}


class RandomFeatureOptions(OptionModel):
    scale_features: bool = option(
        False,
        "Divide the random matrix F by √d; the paper does not.",
        section="More",
        in_name=False,
    )


class RandomFeatures(RandomMap):
    Options = RandomFeatureOptions

    def __init__(self, activation: str) -> None:
        self.activation = _ACTIVATIONS[activation]
        self.summary = f"{activation}(zF), with F standard normal"

    def settings(self, spec: DataSpec) -> list[object]:
        # The sign is blind to the scale of F.
        scaled = bool(spec.scale_features) and self.activation is not np.sign
        return [spec.features, int(spec.dim), int(spec.seed), scaled]

    def build(self, inputs: Inputs, spec: DataSpec) -> Transform:
        d = prod(inputs.shape)
        F = normal_weights(spec, "F", d)
        if spec.scale_features:
            F /= sqrt(d)
        return Transform(lambda z: self.activation(flat(z) @ F))
