"""Users' text where it is compared or shown."""

import unicodedata


def composed(text: str) -> str:
    """Spell accents as a keyboard does, where macOS may have stored a letter and a mark."""
    return unicodedata.normalize("NFC", text)


def printable(value: object) -> str:
    r"""Escape the control characters with which a name could drive a terminal, and bytes that are no text.

    Examples
    --------
    >>> print(printable("café\x1b[2J"))
    café\x1b[2J
    """
    text = str(value)
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
