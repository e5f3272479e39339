"""The pixel value that means white, which few files state."""

from dataclasses import dataclass

import numpy as np

_WHITE_8_BIT, _WHITE_16_BIT = 255, 65_535
# scikit-learn's digits, and sensors of 10, 12 and 14 bits, none of which has a type of its own.
_WHITE_IF_REACHED = (16, 1023, 4095, 16_383)
_DARK = 0.25  # of white; few sets of images have no pixel above it


@dataclass(frozen=True)
class Brightness:
    """Of a whole set of images."""

    darkest: float
    brightest: float
    white: int | None  # None if the pixels follow no known convention

    @property
    def is_dark(self) -> bool:
        return self.white is not None and self.brightest < _DARK * self.white


def measure_brightness(images: np.ndarray, stated_white: int | None = None) -> Brightness:
    darkest, brightest = float(images.min()), float(images.max())
    white = None if darkest < 0 else stated_white or _white(brightest, images.dtype)
    return Brightness(darkest, brightest, white)


def _white(brightest: float, dtype: np.dtype) -> int | None:
    """A convention, and not just the brightest pixel: a dark set must stay dark."""
    if brightest < 2:  # resampling may overshoot 1
        return 1
    if brightest in _WHITE_IF_REACHED and dtype.itemsize > 1:
        return int(brightest)
    if brightest <= _WHITE_8_BIT:
        return _WHITE_8_BIT
    is_16_bit = dtype.kind == "u" and dtype.itemsize == 2
    if is_16_bit or _DARK * _WHITE_16_BIT <= brightest <= _WHITE_16_BIT:
        return _WHITE_16_BIT
    return None
