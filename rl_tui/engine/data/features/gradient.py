"""Gradient features of a random two-layer network: the lazy regime.

The network is Σ_k a_k relu(w_k·z/√d), with p hidden units, a_k = ±1 and w_k standard normal. Its
whole gradient has p(d + 1) entries, far too many. Feature k is its derivative along one standard
normal direction (c_k, u_k) in unit k's own parameters, so that x·x'/p still tends to the neural
tangent kernel. The sign a_k is absorbed in u_k.
"""

from math import prod, sqrt

from rl_tui.engine.core.types import Array
from rl_tui.engine.data.features.base import Inputs, RandomMap, Transform, flat, normal_weights
from rl_tui.engine.data.spec import DataSpec


class GradientFeatures(RandomMap):
    summary = "gradients of a random two-layer relu network (the neural tangent kernel)"

    def build(self, inputs: Inputs, spec: DataSpec) -> Transform:
        d = prod(inputs.shape)
        w, u = normal_weights(spec, "F", d), normal_weights(spec, "u", d)
        c = normal_weights(spec, "c", 1)

        def derivatives(samples: Array) -> Array:
            z = flat(samples) / sqrt(d)
            fields = z @ w
            return (fields > 0) * (c * fields + z @ u)

        return Transform(derivatives)
