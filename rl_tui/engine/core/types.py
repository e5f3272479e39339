"""Type names that every layer of the engine uses."""

from enum import StrEnum
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]

# No bias, a fixed one, or a learned one.
Bias: TypeAlias = float | Literal["learned"] | None


class Output(StrEnum):
    """What a fit predicts."""

    SIGN = "sign"  # labels of ±1
    CLASSES = "classes"  # n×K one-hot labels
    NUMBER = "number"  # real targets
