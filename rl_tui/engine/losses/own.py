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
    loss = given if isinstance(given, Loss) else _named(str(given).strip())
    if any(type(loss) is type(ours) for ours in LOSSES.built_in.values()):
        return loss.name
    check_loss(loss)
    refusal = f"{type(loss).__name__} needs another name than {loss.name!r}"
    if loss.name in LOSSES.built_in:
        raise InputError(f"{refusal}, which one of rl-tui's own losses has", "loss")
    if "," in loss.name or loss.name != loss.name.strip():
        raise InputError(refusal, "loss")
    if loss is given:
        LOSSES[loss.name] = loss
    return loss.name


def check_names_differ(given: Iterable[object]) -> None:
    """Refuse losses that a session, which goes by their names, would take for another."""
    seen: dict[str, Loss] = {}
    for loss in (each for each in given if isinstance(each, Loss)):
        if (lower := loss.name.lower()) != loss.name and lower in LOSSES.built_in:
            raise InputError(
                f"{type(loss).__name__} needs another name than {loss.name!r}, which would be read"
                f" as rl-tui's own {lower!r}",
                "loss",
            )
        first = seen.setdefault(loss.name, loss)
        if first is not loss and _digest(first) != _digest(loss):
            raise InputError(
                f"two different losses, {type(first).__name__} and {type(loss).__name__}, are both"
                f" called {loss.name!r}; give each a name of its own",
                "loss",
            )


def digests(names: Iterable[str]) -> dict[str, str]:
    """Of the values of each loss that is not ours, since it may be defined anew under its name."""
    return {name: _digest(loss) for name, loss in _own(names).items()}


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


def _named(name: str) -> Loss:
    return LOSSES.find(name.lower() if name.lower() in LOSSES.built_in else name)


def _digest(loss: Loss) -> str:
    return hashlib.sha256((loss.value(_MARGINS) + 0.0).astype("<f4").data).hexdigest()[:32]


def _own(names: Iterable[str]) -> dict[str, Loss]:
    return {name: LOSSES[name] for name in names if name not in LOSSES.built_in}
