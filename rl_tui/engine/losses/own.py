"""Losses that are not ours: admitting them, telling them apart, and sending them to workers."""

import hashlib
import pickle
from collections.abc import Iterable

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.losses import LOSSES, Loss, check_loss

# Margins on which two losses of one name are compared.
_MARGINS = np.sinh(np.linspace(-4, 4, 801))


def admit(given: object) -> str:
    """The name of a loss that we can handle. A `Loss` object is registered under its name."""
    if isinstance(given, type) and issubclass(given, Loss):
        raise InputError(f"give an instance, {given.__name__}(), and not its class", "loss")
    if not isinstance(given, Loss):
        name = str(given).strip()
        given = LOSSES.find(name.lower() if name.lower() in LOSSES.built_in else name)
    if any(type(given) is type(ours) for ours in LOSSES.built_in.values()):
        return given.name
    check_loss(given)
    if given.name in LOSSES.built_in or "," in given.name or given.name != given.name.strip():
        raise InputError(f"{type(given).__name__} needs another name than {given.name!r}", "loss")
    LOSSES[given.name] = given
    return given.name


def digests(names: Iterable[str]) -> dict[str, str]:
    """Of the values of each loss that is not ours, since it may be defined anew under its name."""
    return {
        name: hashlib.sha256((loss.value(_MARGINS) + 0.0).astype("<f4").data).hexdigest()[:32]
        for name, loss in _own(names).items()
    }


def pack(names: Iterable[str]) -> bytes:
    """The losses that a worker lacks. A class from a script or a notebook goes by value."""
    if not (own := _own(names)):
        return b""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(own))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"{', '.join(own)} cannot be sent to workers: {error}", "loss") from None


def unpack(packed: bytes) -> None:
    if packed:
        LOSSES.update(pickle.loads(packed))


def _own(names: Iterable[str]) -> dict[str, Loss]:
    return {name: LOSSES[name] for name in names if name not in LOSSES.built_in}
