"""Text for terminals: without control characters, and in ASCII where that is all they show."""

import unicodedata

_SPELLINGS = str.maketrans(
    {
        "ℓ": "l", "−": "-", "–": "-", "—": "-", "±": "+/-", "×": "x", "·": "-", "…": "...",
        "≤": "<=", "≥": ">=", "≈": "~", "≠": "!=", "→": "->", "←": "<-", "↑": "up", "↓": "down",
        "√": "sqrt ", "∞": "inf", "‖": "|", "²": "^2", "ᵀ": "^T", "⁺": "+", "°": " deg",
        "‘": "'", "’": "'", "“": '"', "”": '"', "′": "'", "✓": "+", "✗": "x", "λ": "lambda",
        "▶": ">",
    }
)  # fmt: skip


def to_ascii(text: str) -> str:
    """Spell out Greek letters and symbols, and drop accents. What is left becomes "?"."""
    return text if text.isascii() else "".join(map(_spelt, text.translate(_SPELLINGS)))


def printable(text: str) -> str:
    """One line that cannot move the cursor or change colours."""
    return "".join(char if char.isprintable() else " " for char in text)


def _spelt(char: str) -> str:
    if char.isascii():
        return char
    name = unicodedata.name(char, "")
    if name.startswith("GREEK") and " LETTER " in name:
        word = name.partition(" LETTER ")[2].split()[0]
        return word.capitalize() if char.isupper() else word.lower()
    bare = unicodedata.normalize("NFKD", char).encode("ascii", "ignore").decode()
    return bare or ("" if unicodedata.combining(char) else "?")
