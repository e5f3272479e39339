"""The errors that are the user's to mend, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches

LONGEST_QUOTE = 70


class InputError(ValueError):
    """Bad input. Its message names the cause; `field` is the option at fault, if one is."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message, field)
        self.message = message
        self.field = field

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


def quoted(text: str) -> str:
    """No more than a line of a user's value."""
    return repr(text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 1] + "…")


def unknown(what: str, name: str, allowed: Iterable[str], listed: bool = True) -> str:
    """Say that `name` is no known `what`, with the nearest match and, if `listed`, all values."""
    names = list(allowed)
    nearest = get_close_matches(name[:LONGEST_QUOTE].lower(), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listing = f" Allowed: {', '.join(names)}." if names and listed else ""
    return f"unknown {what} {quoted(name)}.{hint}{listing}"
