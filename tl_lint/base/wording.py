"""Counts, lists and users' text, as messages spell them."""

from collections.abc import Iterable


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(words: Iterable[str], conjunction: str = "or") -> str:
    *most, last = words
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def printable(text: str) -> str:
    """One line on which escape characters, line breaks and direction marks are spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in "\xa0\u3000" else ascii(char)[1:-1] for char in text)
