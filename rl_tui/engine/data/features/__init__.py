"""Feature maps. A new one is a file here and a line in the registry."""

from rl_tui.engine.core.registry import Registry
from rl_tui.engine.data.features.base import FeatureMap
from rl_tui.engine.data.features.fourier import FourierFeatures
from rl_tui.engine.data.features.gradient import GradientFeatures
from rl_tui.engine.data.features.pretrained import PretrainedFeatures
from rl_tui.engine.data.features.random import RandomFeatures
from rl_tui.engine.data.features.raw import RawFeatures
from rl_tui.engine.data.features.scattering import ScatteringFeatures

# A key that ends in ":NAME" stands for a family, whose member the user names.
_ALL = {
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
FEATURES = Registry[FeatureMap]("feature map", "features", FeatureMap, _ALL, "rl_tui.features")


def feature_key(name: str) -> str:
    """Its name in the registry, which may be that of its family."""
    family = f"{name.partition(':')[0]}:NAME"
    return family if name not in FEATURES and family in FEATURES else name


def feature_map(name: str) -> FeatureMap:
    return FEATURES.find(feature_key(name))


def check_features(name: str) -> None:
    feature_map(name).check(name)
