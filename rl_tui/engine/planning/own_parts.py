"""The user's own losses and metrics, on their way to workers."""

import pickle

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import Source, named_by
from rl_tui.engine.core.registry import Registry
from rl_tui.engine.evaluation import POOL_METRICS
from rl_tui.engine.losses import LOSSES

REGISTRIES: dict[str, Registry] = {
    "loss": LOSSES,
    "metrics": POOL_METRICS,
    "judged_by": POOL_METRICS,
}


def pack(source: Source) -> dict[str, bytes]:
    """By option. A class from a script or a notebook goes by value."""
    packed = {}
    for option, registry in REGISTRIES.items():
        if own := registry.others(named_by(source, option)):
            import cloudpickle

            try:
                packed[option] = bytes(cloudpickle.dumps(own))
            except (pickle.PicklingError, TypeError) as error:
                problem = f"{', '.join(own)} cannot be sent to workers: {error}"
                raise InputError(problem, option) from None
    return packed


def unpack(packed: dict[str, bytes]) -> None:
    for option, parts in packed.items():
        REGISTRIES[option].update(pickle.loads(parts))
