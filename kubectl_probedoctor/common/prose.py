"""Small helpers for sentences."""

import re
from collections.abc import Iterable


def count(number: int, noun: str) -> str:
    """`1 pod`, `2 pods`."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def agree(number: int, singular: str, plural: str) -> str:
    return singular if number == 1 else plural


def listed(items: Iterable[object], most: int = 3) -> str:
    """`a, b and c`, or `a, b, c and 9 more`."""
    words = [str(item) for item in items]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def placed(text: str, name: str, place: str) -> str | None:
    """With `place` after the first mention of the name, once. None if the text does not mention it."""
    # Not the start of a longer name.
    named = re.search(rf"{re.escape(name)}(?!\.?[\w-])(?:{re.escape(place)})?", text)
    return named and f"{text[: named.start()]}{name}{place}{text[named.end() :]}"
