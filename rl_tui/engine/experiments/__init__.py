"""The registry of experiments: a new one is one file and one line here."""

from rl_tui.engine.core.registry import Registry, by_name
from rl_tui.engine.experiments.base import Experiment
from rl_tui.engine.experiments.curve.experiment import Curve
from rl_tui.engine.experiments.flat_minima.entropy import Entropy
from rl_tui.engine.experiments.flat_minima.entropy_sgd import EntropySgd
from rl_tui.engine.experiments.flat_minima.landscape import Landscape
from rl_tui.engine.experiments.flat_minima.replicas import Replicated
from rl_tui.engine.experiments.homogeneity import Homogeneity
from rl_tui.engine.experiments.margins.experiment import Margins
from rl_tui.engine.experiments.rademacher import Rademacher

_ALL: list[Experiment] = [
    Curve(),
    Margins(),
    Homogeneity(),
    Rademacher(),
    Landscape(),
    Entropy(),
    Replicated(),
    EntropySgd(),
]
EXPERIMENTS = Registry[Experiment](
    "experiment", "experiment", Experiment, by_name(*_ALL), group="rl_tui.experiments"
)
