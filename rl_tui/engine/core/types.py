"""Type names that every layer of the engine uses."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]

# No bias, a fixed one, or a learned one.
Bias: TypeAlias = float | Literal["learned"] | None
