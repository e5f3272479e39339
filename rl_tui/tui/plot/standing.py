"""Whether a plot shows what its user takes it for."""

from enum import Enum, auto


class Standing(Enum):
    CURRENT = auto()
    PARTIAL = auto()  # some of its results are still to come
    BEHIND = auto()  # the form has changed, and the plot is about to follow
    OUT_OF_DATE = auto()  # the form has an error, so this is the plot of an earlier one
