"""Feature maps. A new one is a file here and a line in the registry."""

from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.data.features.base import FeatureMap
from rl_tui.engine.data.features.fourier import FourierFeatures
from rl_tui.engine.data.features.gradient import GradientFeatures
from rl_tui.engine.data.features.pretrained import PretrainedFeatures
from rl_tui.engine.data.features.random import RandomFeatures
from rl_tui.engine.data.features.raw import RawFeatures
from rl_tui.engine.data.features.scattering import ScatteringFeatures

# A key that ends in ":NAME" stands for a family, whose member the user names.
FEATURES: dict[str, FeatureMap] = {
    "none": RawFeatures(),
    "random:erf": RandomFeatures("erf"),
    "random:tanh": RandomFeatures("tanh"),
    "random:relu": RandomFeatures("relu"),
    "random:sign": RandomFeatures("sign"),
    "fourier": FourierFeatures(),
    "gradient": GradientFeatures(),
    "scattering": ScatteringFeatures(),
    "pretrained:NAME": PretrainedFeatures(),
}


def feature_map(name: str) -> FeatureMap:
    found = FEATURES.get(name) or FEATURES.get(f"{name.partition(':')[0]}:NAME")
    if found is None:
        raise InputError(unknown("feature map", name, FEATURES), "features")
    return found


def check_features(name: str) -> None:
    feature_map(name).check(name)
