"""The last hidden layer of a pretrained timm model."""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.core.limits import require_torch_extra
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.features.base import FeatureMap, Inputs, Transform
from rl_tui.engine.data.features.device import computing_on, gpu
from rl_tui.engine.data.spec import DataSpec


class PretrainedFeatures(FeatureMap):
    summary = "the last hidden layer of a timm model, such as pretrained:resnet18.a1_in1k"
    needs_images = True
    preprocesses_itself = True
    needs_white = True
    slow = True

    def check(self, name: str) -> None:
        if _model_name(name) in ("", "NAME"):
            raise InputError("name a timm model, as in pretrained:resnet18.a1_in1k.", "features")
        require_torch_extra("timm", name, "features")

    def settings(self, spec: DataSpec) -> list[object]:
        return ["pretrained", _model_name(spec.features)]

    def working_bytes(self, shape: tuple[int, ...], dim: int) -> int:
        return 1_500_000_000

    def dim(self, shape: tuple[int, ...], spec: DataSpec) -> int:
        return _width(_model_name(spec.features))

    def build(self, inputs: Inputs, spec: DataSpec) -> Transform:
        name, device = _model_name(spec.features), gpu() or "cpu"
        _model(name, device)  # download the weights once, before the workers want them
        apply = partial(_embed, name=name, white=inputs.white, device=device)
        return Transform(apply, 16, in_workers=True) if device == "cpu" else Transform(apply, 128)


def _model_name(features: str) -> str:
    return features.partition(":")[2].removeprefix("timm/")


@lru_cache(maxsize=16)
def _width(name: str) -> int:
    """From the architecture alone, with no weights fetched or allocated."""
    import timm
    import torch

    known = timm.list_pretrained()
    if name not in known and name not in timm.list_models():
        nearest = [model for model in known if model.startswith(name[:4].lower())]
        message = unknown("timm model", name, nearest or known, listed=False)
        raise InputError(f"{message} timm.list_pretrained() lists them all.", "features")
    try:
        with torch.device("meta"):
            model = timm.create_model(name, pretrained=False)
    except (RuntimeError, NotImplementedError):  # a few architectures compute as they are built
        model = timm.create_model(name, pretrained=False)
    return int(getattr(model, "head_hidden_size", None) or model.num_features)


@lru_cache(maxsize=1)
def _model(name: str, device: str) -> Any:
    import timm

    try:
        model = timm.create_model(name, pretrained=True).eval()
    except Exception as error:  # the hub's client has many kinds, and no common base
        raise InputError(
            f"cannot load the weights of {name}: {str(error).partition(chr(10))[0]} Offline, copy "
            "the Hugging Face cache (HF_HOME) from a machine that has loaded this model.",
            "features",
        ) from error
    with computing_on(device):
        return model.to(device)


def _embed(images: Array, name: str, white: int, device: str) -> Array:
    """Resize whole images to the model's input, and normalise them as it was trained."""
    import torch

    model = _model(name, device)
    config = model.pretrained_cfg
    channels, *size = config["input_size"]
    with computing_on(device):
        x = torch.tensor(images / white, dtype=torch.float32, device=device)
        x = x.permute(0, 3, 1, 2) if x.ndim == 4 else x[:, None]
        x = torch.nn.functional.interpolate(x, size, mode="bicubic", antialias=True).clamp(0, 1)
        if x.shape[1] != channels:
            x = x.mean(dim=1, keepdim=True).expand(-1, channels, -1, -1)
        mean, std = (x.new_tensor(config[key]).view(1, -1, 1, 1) for key in ("mean", "std"))
        hidden = model.forward_head(model.forward_features((x - mean) / std), pre_logits=True)
        return np.asarray(hidden.flatten(1).cpu().numpy(), np.float64)
