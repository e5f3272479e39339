"""The parts of a file that are not used, and why."""

from dataclasses import dataclass
from enum import Enum


class Omission(Enum):
    """Each with its words. The names are stored in the cache."""

    TITLE = "a title"
    HEADER = "the header"
    COMMENT = "a comment"
    WORD_COUNTS = "the counts of words and of dimensions"
    MISSING_VALUE = "a value is missing"
    INDEX = "an index"
    ROW_NAMES = "names of rows"
    WORDS = "words, beside the label"
    ONE_WORD = "one word throughout"
    EMPTY = "empty"
    BESIDE_EMBEDDING = "beside the embedding"
    OTHER_TYPE = "of type {}"
    NOT_CHOSEN = "not chosen"
    NOT_IN_TRAINING = "not in the training data"
    OTHER_LABELS = "labels come from {}"


# The lines of a text table that were never samples.
HEADINGS_AND_COMMENTS = (Omission.TITLE, Omission.HEADER, Omission.COMMENT, Omission.WORD_COUNTS)


@dataclass(frozen=True)
class LeftOut:
    part: str  # a row, a column or an array, as a message names it
    reason: Omission
    detail: str = ""  # for the gap in the reason's words

    @staticmethod
    def row(number: int, reason: Omission) -> "LeftOut":
        return LeftOut(f"row {number}", reason)

    @property
    def why(self) -> str:
        return self.reason.value.format(self.detail)

    def __str__(self) -> str:
        return f"{self.part}: {self.why}"
