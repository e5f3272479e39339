"""The wavelet scattering transform of order two, by kymatio."""

from functools import lru_cache, partial
from math import prod
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.features.base import FeatureMap, Inputs, Transform, flat
from rl_tui.engine.data.features.device import computing_on, gpu
from rl_tui.engine.data.spec import DataSpec

_ANGLES = 8


class ScatteringFeatures(FeatureMap):
    summary = "the wavelet scattering transform (J = 3, L = 8)"
    needs_images = True
    slow = True

    def working_bytes(self, shape: tuple[int, ...], dim: int) -> int:
        return 200_000_000

    def dim(self, shape: tuple[int, ...], spec: DataSpec) -> int:
        J = _scales(shape)
        paths = 1 + J * _ANGLES + J * (J - 1) // 2 * _ANGLES**2
        return paths * (shape[0] >> J) * (shape[1] >> J) * prod(shape[2:])

    def build(self, inputs: Inputs, spec: DataSpec) -> Transform:
        device = gpu()
        pixels = 1 << (20 if device else 16)
        batch = max(1, pixels // prod(inputs.shape))
        return Transform(partial(scatter, device=device), batch, in_workers=not device)


def scatter(images: Array, device: str | None) -> Array:
    """On a torch device, or in numpy, which is the faster on a CPU. Colours go one by one."""
    shape = images.shape[1:3]
    images = np.ascontiguousarray(np.moveaxis(images, 3, 1) if images.ndim == 4 else images)
    if device is None:
        return flat(_network(shape, None)(images))
    import torch

    with computing_on(device):
        network = _network(shape, device)
        return flat(network(torch.tensor(images, device=device)).cpu().numpy())


def _scales(shape: tuple[int, ...]) -> int:
    """J = 3 where it fits: the padding needs 2^J to be less than the image's side."""
    side = min(shape[:2])
    if side < 3:
        raise InputError(f"scattering needs images of 3×3 or more, not {shape[:2]}.", "features")
    return min(3, (side - 1).bit_length() - 1)


@lru_cache(maxsize=2)
def _network(shape: tuple[int, ...], device: str | None) -> Any:
    import kymatio

    frontend = "numpy" if device is None else "torch"
    network = kymatio.Scattering2D(J=_scales(shape), shape=shape, L=_ANGLES, frontend=frontend)
    return network if device is None else network.double().to(device)
