"""Arrays, tensors and sparse matrices as plain arrays of real numbers."""

from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError


def as_real_array(values: Any, name: str) -> np.ndarray:
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries; fill or drop them", "data")
    try:
        if hasattr(values, "detach"):  # a tensor, perhaps with gradients, on a GPU or in bfloat16
            values = values.detach().cpu()
            values = (
                values.float()
                if values.is_floating_point() and values.element_size() < 4
                else values
            )
        array = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"its type is {array.dtype}")
        array = array if array.dtype.kind in "biuf" else array.astype(float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} must hold real numbers ({str(error)[:80]})", "data") from None
    if not array.size:
        raise InputError(f"{name} is empty: its shape is {array.shape}", "data")
    return array
